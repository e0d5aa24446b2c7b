import * as fs from 'node:fs';
import * as path from 'node:path';
import * as fc from 'fast-check';
import { DuckDbEngine } from '../../../src/engine/duckdb';
import { listFiles } from '../../../src/support/files';
import { writeFiles } from '../../harness/folders';
import { Checkout } from './checkout';

afterEach(() => jest.restoreAllMocks());

test('a second rehearsal writes only the table that has changed', async () => {
  const checkout = new Checkout();
  await checkout.rehearse();
  checkout.columns.b.note = 'string';
  const append = jest.spyOn(DuckDbEngine.prototype, 'append');
  const { report } = await checkout.rehearse();
  expect(new Set(append.mock.calls.map(([name]) => name.table))).toEqual(new Set(['b']));
  expect(report.tables.map(({ status }: any) => status)).toEqual(['passed', 'passed']);
});

const EDITS: Record<string, (checkout: Checkout, table: string, step: number) => unknown> = {
  'add a column': ({ columns }, table, step) => Object.assign(columns[table], { [`c${step}`]: 'int' }),
  'write samples': ({ folder }, table, step) => writeFiles(folder, { [`samples/shop/${table}.csv`]: `id\n${step}\n` }),
  'delete samples': ({ folder }, table) => fs.rmSync(path.join(folder, `samples/shop/${table}.csv`), { force: true }),
  'write a failing check': ({ folder }, table) =>
    writeFiles(folder, { 'smoke/a.sql': `SELECT count(*) FROM ${table}` }),
  'delete rows': (checkout, table) => checkout.query(`DELETE FROM shop.${table}`),
  'lose files': ({ warehouse }, table) => {
    const data = path.join(warehouse, 'tables/shop', table, 'data');
    for (const file of listFiles(data)) fs.truncateSync(path.join(data, file));
  },
  'damage the cache': ({ warehouse }) => {
    const file = path.join(warehouse, 'cache/rehearsed.json');
    fs.writeFileSync(file, fs.readFileSync(file, 'utf8').replaceAll('"rows":', '"rows":9'));
  },
};

test('after any edits, a rehearsal gives the report and the rows of a cold one', async () => {
  const names = Object.keys(EDITS);
  const order = fc.shuffledSubarray(names, { minLength: names.length });
  const tables = fc.array(fc.constantFrom('a', 'b'), { minLength: names.length, maxLength: names.length });
  const property = fc.asyncProperty(order, tables, async (edits, targets) => {
    const checkout = new Checkout();
    await checkout.rehearse();
    for (const [step, edit] of edits.entries()) {
      await EDITS[edit](checkout, targets[step], step);
      expect([edit, await checkout.rehearse()]).toEqual([edit, await checkout.rehearseCold()]);
    }
  });
  await fc.assert(property, { seed: 23, numRuns: 2, endOnFailure: true });
});
