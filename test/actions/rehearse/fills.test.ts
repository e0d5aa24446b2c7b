import * as path from 'node:path';
import { lockTables } from '../../../src/actions/lock/lock';
import { rehearse } from '../../../src/actions/rehearse/rehearse';
import { loadApp } from '../../../src/assembly/load-app';
import { DuckDbEngine } from '../../../src/engine/duckdb';
import type { Declaration } from '../../../src/iceberg/declaration';
import { WAREHOUSE_FOLDER, Warehouse } from '../../../src/warehouse/warehouse';
import { field, struct, table } from '../../evolution/shapes';
import { REPOSITORY, writeFiles } from '../../harness/folders';
import { recordedApp } from '../../harness/recorded-app';

const id = field('id', 'int', { required: true });
const [day, email] = [field('day', 'string', { required: true }), field('email', 'string')];
const byFormat = field('day', 'date', { required: true, convert: `date(date_parse(day, '%d.%m.%Y'))` });
const domain = field('domain', 'string', { backfill: `split_part(email, '@', 2)` });

async function rehearsed(history: Declaration[], files: Record<string, string> = {}) {
  const apps = history.map((each) => loadApp({ cwd: recordedApp({ dev: { 'shop.t': each } }) }));
  const app = { ...apps.at(-1)!, locksDir: apps[0].locksDir };
  for (const each of apps) expect(lockTables({ ...each, locksDir: app.locksDir }).written).not.toEqual([]);
  writeFiles(app.projectDir, files);
  const { findings, tables } = await rehearse({ app, stage: app.stages[0], engine: 'duckdb' });
  const stored = async () => {
    const engine = await DuckDbEngine.open(Warehouse.open(path.join(app.projectDir, WAREHOUSE_FOLDER)), REPOSITORY);
    return (await engine.query('SELECT * FROM shop.t').finally(() => engine.close())).rows;
  };
  return { findings: findings.map(({ id: kind, message }) => `${kind}: ${message}`), ...tables[0], stored };
}

afterEach(() => jest.restoreAllMocks());

test('a sample file in the old type needs no edit: its rows are converted, filled, and shown before and after', async () => {
  const history = [
    table([id, day, email]),
    table([id, byFormat, email, domain]),
    table([id, byFormat, domain], { droppedColumns: ['email'] }),
  ];
  const { findings, fills, stored } = await rehearsed(history, {
    'samples/t.csv': 'id,day,email\n1,31.01.2026,ann@shop.example\n',
  });
  expect([findings, await stored()]).toEqual([[], [[1, '2026-01-31', 'shop.example']]]);
  expect(fills).toEqual([
    { column: 'day', examples: [{ before: '"31.01.2026"', after: '2026-01-31' }] },
    { column: 'domain', examples: [{ before: '"ann@shop.example"', after: '"shop.example"' }] },
  ]);
});

test('generated text fails no good expression, and the report says if no row could try it', async () => {
  const byCast = { ...byFormat, convert: 'CAST(day AS date)' };
  expect(await rehearsed([table([id, day]), table([id, byCast])])).toMatchObject({
    findings: [],
    notTested: [],
    fills: [{ column: 'day' }],
  });
  expect(await rehearsed([table([id, day]), table([id, byFormat])])).toMatchObject({
    findings: [],
    notTested: [expect.stringContaining('filling day')],
  });
});

test('a sample value that a convert fails on, and a function that does not exist, fail the rehearsal', async () => {
  const bad = await rehearsed([table([id, day]), table([id, byFormat])], {
    'samples/t.csv': 'id,day\n1,31.01.2026\n2,soon\n',
  });
  expect(bad.findings).toEqual([
    expect.stringMatching(/^sample-file-invalid: .*row 2: the convert of column 'day' fails/),
  ]);
  const unknown = await rehearsed([
    table([id, email]),
    table([id, email, { ...domain, backfill: 'split_prat(email)' }]),
  ]);
  expect(unknown.findings).toEqual([expect.stringMatching(/^fill-failed: .*no function split_prat/)]);
});

test('rewrites, required columns and nested converts read back right, and leave no warning', async () => {
  const [lat, lon] = [field('lat', 'int'), field('lon', 'int')];
  const swapped = [
    { ...lon, renamedFrom: 'lat' },
    { ...lat, renamedFrom: 'lon' },
  ];
  const [narrow, wide] = ['float', 'double'].map((type) => struct('s', [field('f', type)]));
  const text = { ...struct('s', [field('f', 'string')]), convert: 'CAST(s AS row(f varchar))' };
  const { findings, valuesCompared } = await rehearsed([
    table([id, lat, lon, narrow, email]),
    table([id, ...swapped, wide, { ...email, required: true }], { rewrittenColumns: ['lon', 's'] }),
    table([id, ...swapped, text, { ...email, required: true }]),
  ]);
  expect([findings, valuesCompared > 40]).toEqual([[], true]);
});

test('a fill that writes other values than its expression gives fails the rehearsal', async () => {
  const { query } = DuckDbEngine.prototype;
  jest.spyOn(DuckDbEngine.prototype, 'query').mockImplementation(function (this: DuckDbEngine, sql, options) {
    return query.call(this, sql.includes('rehearsal-of') ? sql.replaceAll(`'@', 2`, `'@', 1`) : sql, options);
  });
  expect((await rehearsed([table([id, email]), table([id, email, domain])])).findings[0]).toMatch(
    /^stored-value-misread/,
  );
});

describe('a fill in a revision that changes more', () => {
  const code = field('code', 'string');
  const restoring = (...columns: Parameters<typeof table>[0]) => [
    table([id, code]),
    table([id], { droppedColumns: ['code'] }),
    table([id, code, ...columns], { restoredColumns: ['code'] }),
  ];
  const [a, b, c] = ['a', 'b', 'c'].map((name) => field(name, 'string'));
  const reshaping = (...fields: (typeof a)[]) => {
    const [values, type] = [fields.map(({ name }) => `'${name}'`), fields.map(({ name }) => `${name} varchar`)];
    return [
      table([id, struct('s', [a, b])]),
      table([id, { ...struct('s', fields), backfill: `CAST(ROW(${values}) AS row(${type}))` }]),
    ];
  };

  test.each([
    ['restores another column', restoring(field('twice', 'int', { backfill: 'id % 100 * 2' }))],
    ['restores its source', restoring(field('upper', 'string', { backfill: 'upper(code)' }))],
    ['adds a field to its struct', reshaping(a, b, c)],
    ['renames a field of its struct', reshaping({ ...c, renamedFrom: 'a' }, b)],
    ['reorders its struct', reshaping(b, a)],
    ['drops a field of its struct', reshaping(a).map((each, at) => (at ? { ...each, droppedColumns: ['s.b'] } : each))],
  ])('reads back right if that %s', async (_, history) => {
    expect(await rehearsed(history)).toMatchObject({ findings: [], notTested: [], fills: [expect.anything()] });
  });

  test('is reported as not tested if a source that it restores has rows in its way', async () => {
    const history = restoring(field('upper', 'string', { required: true, backfill: 'upper(code)' }));
    expect(await rehearsed(history)).toMatchObject({
      findings: [],
      notTested: [expect.stringContaining('filling upper, as it reads a restored column')],
    });
  });
});
