import * as fs from 'node:fs';
import * as path from 'node:path';
import { CONTEXT } from '../../src/assembly/context';
import { SimulatedAccount } from '../../src/simulator/account';
import { TestLakehouse } from '../../src/testing';
import { Warehouse } from '../../src/warehouse/warehouse';
import { cdkProject, run } from '../harness/cli';
import { folderWith, REPOSITORY } from '../harness/folders';
import { recordedApp } from '../harness/recorded-app';
import { SHOP, SHOP_TEST } from '../harness/shop';
import { TableProject } from '../harness/table-project';

const deploy = (files = {}) => TestLakehouse.deploy({ projectDir: recordedApp({ dev: SHOP }, files) });

test("runs in a project's own jest, loads neither projen nor CDK, and leaves no file behind", async () => {
  const bans = "for (const name of ['projen', 'aws-cdk-lib']) jest.doMock(name, () => { throw new Error(name); });";
  const project = recordedApp(
    { dev: SHOP },
    { 'package.json': '{}', 'a.test.js': bans + SHOP_TEST, 'b.test.js': SHOP_TEST },
  );
  const temporary = folderWith();
  const jest = [
    path.join(REPOSITORY, 'node_modules/jest/bin/jest.js'),
    '--cacheDirectory=.cache',
    '--transform={}',
    '-i',
  ];
  const result = await run(process.execPath, jest, project, { TMPDIR: temporary, EXPECTED_ENGINE: 'duckdb' });
  expect(result).toMatchObject({ status: 0, stderr: expect.stringContaining('2 passed, 2 total') });
  expect(fs.readdirSync(temporary)).toEqual([]);
});

test('gives each deploy its own tables', async () => {
  const [one, other] = [await deploy({ 'samples/people.csv': 'Name\nAda\n' }), await deploy()];
  await one.insertSamples('people');
  expect([await one.query('TABLE people'), await other.query('TABLE people')]).toEqual([[{ name: 'Ada' }], []]);
  await expect(other.insertSamples('people')).rejects.toThrow('crm.people has no sample file');
  await one.close();
  await expect(one.query('SELECT 1')).rejects.toThrow('this TestLakehouse is closed');
});

test('makes a table once, when calls that run together first name it', async () => {
  const lake = await deploy();
  await Promise.all([1, 2, 3].map((id) => lake.insert('orders', [{ id }])));
  const joined = 'SELECT count(*) AS n FROM orders a JOIN orders b ON a.id = b.id LEFT JOIN people ON true';
  expect(await lake.query(joined)).toEqual([{ n: 3n }]);
});

test('runs calls in their order, though only the earlier must wait for a table', async () => {
  const lake = await deploy();
  await lake.insert('orders', [{ id: 1 }]);
  const deleted = lake.execute('DELETE FROM orders WHERE NOT EXISTS (SELECT 1 FROM people)');
  expect(await Promise.all([deleted, lake.query('SELECT id FROM orders')])).toEqual([1, []]);
});

test('leaves no folder behind when it is closed while a table is being made', async () => {
  const create = jest.spyOn(Warehouse, 'create');
  const project = new TableProject();
  await project.lock({ orders: 'columns: [id]' });
  const lake = await TestLakehouse.deploy({ projectDir: project.folder });
  await Promise.all([expect(lake.query('TABLE orders')).rejects.toThrow('closed'), lake.close()]);
  expect(fs.existsSync(create.mock.lastCall![0])).toBe(false);
});

test('simulates each stack once, however many tables and lakehouses there are, and keeps its overrides', async () => {
  const cdkDeploy = jest.spyOn(SimulatedAccount.prototype, 'cdkDeploy');
  const project = new TableProject({}, {});
  project.declare({ a: 'columns: [id]', b: "columns: [id], overrides: { 'Schema.Fields.0.Name': 'other' }" });
  for (const _ of [1, 2]) {
    const lake = await TestLakehouse.deploy({ projectDir: project.folder });
    expect([await lake.query('SELECT id FROM a'), await lake.query('SELECT other FROM b')]).toEqual([[], []]);
  }
  expect(cdkDeploy.mock.calls.map(([stackName]) => stackName)).toEqual(['Shared', 'Tables']);
});

test('does not deploy a stage with a table that Glue would refuse, though no test names it', async () => {
  const project = new TableProject({}, {});
  project.declare({ orders: "columns: [id, column('a', T.INT)], overrides: { 'Schema.Fields.1.Id': 1 }" });
  await expect(TestLakehouse.deploy({ projectDir: project.folder })).rejects.toThrow('Cannot use field id more than');
});

test('asks the app for the templates of the stage that it deploys', () => {
  const app = `const { env } = process;
    console.error(require(env.CONTEXT_OVERFLOW_LOCATION_ENV)['${CONTEXT.outline}'], 'is whole');
    process.exit(1);`;
  const projectDir = cdkProject({ 'app.js': app });
  expect(() => TestLakehouse.hasTable('sales.orders', { projectDir, stage: 'prod' })).toThrow('prod is whole');
});

test('inserts no row if one does not fit', async () => {
  const lake = await deploy();
  await expect(lake.insert('orders', [{ id: 1 }, { id: 2, notes: 'x' }])).rejects.toThrow(
    "row 2 does not fit sales.orders: notes: matches no column; did you mean 'note'?",
  );
  await expect(lake.insert('order', [])).rejects.toThrow("the app has no table 'order'; did you mean 'orders'?");
  expect(await lake.snapshots('orders')).toEqual([]);
});

test.each([
  ['DROP TABLE orders', "this starts with DROP; change the table's source instead"],
  ['EXPLAIN ANALYZE UPDATE dev_sales.orders SET id = 1', 'this starts with EXPLAIN'],
  ["UNLOAD (SELECT 1) TO 's3://dev-bucket/x'", 'this starts with UNLOAD'],
  ['SELECT 1; SELECT 2', 'run one statement at a time'],
  ['INSERT INTO orders SELECT * FROM prod_sales.orders', "the app has no table 'prod_sales.orders'"],
  ['DELETE FROM other.sales.orders', 'the app has no table'],
  ['SHOW DATABASES', "name one of the app's tables"],
])('refuses %s', async (sql, message) => {
  await expect((await deploy()).execute(sql)).rejects.toThrow(message);
});
