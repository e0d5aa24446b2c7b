import os from 'node:os';
import { DuckDbEngine } from '../../../src/engine/duckdb';
import { writeFiles } from '../../harness/folders';
import { Checkout } from './checkout';

afterEach(() => jest.restoreAllMocks());

test('tables that are rehearsed side by side give the report and the rows that they give one at a time', async () => {
  const checkout = new Checkout();
  for (const name of 'cdefghi') checkout.columns[name] = { id: 'long' };
  checkout.app();
  // The first table takes longest, so the tables do not finish in their order.
  for (const name of ['one', 'two']) {
    checkout.columns.a[name] = 'string';
    checkout.app();
  }
  writeFiles(checkout.folder, {
    'samples/shop/b.csv': 'id\n1\n',
    'samples/shop/i.csv': 'id\n1\n2\n',
    'smoke/only-in-i.sql': 'SELECT id FROM shop.i EXCEPT SELECT id FROM shop.b',
  });
  const append = jest.spyOn(DuckDbEngine.prototype, 'append');
  const onCores = async (cores: number) => {
    jest.spyOn(os, 'availableParallelism').mockReturnValue(cores);
    append.mockClear();
    return { ...(await checkout.rehearseCold()), writers: new Set(append.mock.contexts).size };
  };

  const [alone, together] = [await onCores(1), await onCores(2)];
  expect([alone.writers, alone.report.tables.length, alone.report.findings.length]).toEqual([1, 9, 1]);
  expect(together).toEqual({ ...alone, writers: 2 });
});
