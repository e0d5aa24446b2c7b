import * as fs from 'node:fs';
import * as path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { AFTER_SYNTH } from '../../src/assembly/after-synth';
import { loadApp } from '../../src/assembly/load-app';
import { listFiles } from '../../src/support/files';
import { lakehouse, run } from '../harness/cli';
import { writeFiles } from '../harness/folders';
import { synthProject } from '../harness/lakehouse-project';
import { LocalTables } from '../harness/local-tables';
import { errorsByTable, hazardousProject, TableProject } from '../harness/table-project';

async function query({ folder }: TableProject, sql: string) {
  const local = await LocalTables.open(path.join(folder, '.lakehouse'));
  return local.rows(sql).finally(() => local.engine.close());
}

describe('a project whose tables have changed safely', () => {
  const items = (fields: string) => `column('items', T.list(T.struct([${fields}])))`;
  const others = {
    customers: `columns: [id, column('name', T.STRING)]`,
    events: `columns: [id], formatVersion: require('projen-lakehouse/construct').IcebergFormatVersion.V1`,
  };
  const orders = `
    columns: [id, column('total', T.decimal(12, 2), { renamedFrom: 'amount' }), column('at', T.TIMESTAMPTZ),
      ${items("column('code', T.STRING, { renamedFrom: 'sku' }), column('count', T.LONG)")}, column('gift', T.BOOLEAN)],
    droppedColumns: ['note'],
    partitionSpec: [{ sourceColumn: 'at', transform: P.MONTH }],
    tableProperties: { 'write.data.path': 's3://elsewhere/orders' }`;
  let project: TableProject;
  const git = (...args: string[]) =>
    run('git', ['-c', 'user.name=t', '-c', 'user.email=t@example.com', ...args], project.folder);

  beforeAll(async () => {
    project = new TableProject({
      'samples/orders.csv': 'id,amount,note,at\n1,12.50,x,2026-01-31 10:00:00\n2,7.00,y,2026-02-01 10:00:00\n',
      'samples/legacy.csv': 'id\n1\n',
      'smoke/totals.sql': 'SELECT o.id FROM shop.orders o CROSS JOIN shop.customers WHERE total <= 0',
    });
    await project.lock({
      ...others,
      legacy: 'columns: [id]',
      orders: `
        columns: [id, column('amount', T.decimal(9, 2)), column('note', T.STRING), column('at', T.TIMESTAMPTZ),
          ${items("column('sku', T.STRING), column('count', T.INT)")}],
        partitionSpec: [{ sourceColumn: 'at', transform: P.DAY }]`,
    });
    await git('init', '-q', '-b', 'main');
    await git('add', '.');
    await git('commit', '-qm', 'Start');
    await project.lock({ ...others, orders }, '--retire', 'legacy');
  });

  test('with --base on a fresh clone, rehearses the changed table and loads what its checks read', async () => {
    const report = await project.rehearse('--base', 'main');
    expect(report.tables.map(({ table }: any) => table)).toEqual(['shop.customers', 'shop.orders']);
    expect(report.checks.map(({ name, status }: any) => [name, status])).toEqual([
      ['shop.orders', 'passed'],
      ['smoke/totals.sql', 'passed'],
    ]);
  });

  test('passes, leaves only the sample rows, and says the same a second time', async () => {
    const first = await lakehouse(project.folder, ['rehearse']);
    expect(first).toEqual({ status: 0, stderr: '', stdout: expect.any(String) });
    expect(first.stdout).toMatchInlineSnapshot(`
"Rehearsal of stage default, on DuckDB
  passed  shop.customers  5 generated rows
  passed  shop.events     5 generated rows
  passed  shop.orders     2 rows from samples/orders.csv; 58 values from 2 revisions read back right, also through 9 filters and after compaction
  passed  smoke/totals.sql

note [sample-table-retired] shop.legacy: samples/legacy.csv is for a retired table
  Why: Its rows are not loaded.
  Fix: Delete the file.

note [sample-column-dropped] shop.orders: samples/orders.csv still has the dropped column note
  Why: Its values are skipped.
  Fix: Remove it from the file when convenient.

Tables: 3 passed, 0 failed. Smoke checks: 4 passed, 0 failed.
The rows are in .lakehouse/ for lakehouse sql.
"
`);
    const local = await LocalTables.open(path.join(project.folder, '.lakehouse'));
    await local.engine.query('DELETE FROM shop.orders');
    await local.engine.close();

    expect(await lakehouse(project.folder, ['rehearse'])).toEqual(first);
    expect(await query(project, 'SHOW TABLES')).toEqual([['shop.customers'], ['shop.events'], ['shop.orders']]);
    expect(await query(project, 'SELECT id, total FROM shop.orders ORDER BY id')).toEqual([
      [1n, '12.50'],
      [2n, '7.00'],
    ]);
    expect(await query(project, 'SELECT count(*) FROM shop."orders$snapshots"')).toEqual([[1n]]);
    expect(local.load('shop.orders').metadata.properties).not.toHaveProperty(['write.data.path']);
  });

  test('killed while it writes, leaves the tables as they were', async () => {
    const running = lakehouse(project.folder, ['rehearse']);
    const isWriting = () => fs.existsSync(path.join(project.folder, '.lakehouse/tables/rehearsal-of-shop/orders'));
    while (!isWriting() && running.child.exitCode === null) await sleep(5);
    running.child.kill('SIGKILL');
    expect((await running).status).toBeNull();
    expect(await query(project, 'SHOW TABLES')).toEqual([['shop.customers'], ['shop.events'], ['shop.orders']]);
    expect(await query(project, 'SELECT count(*) FROM shop.orders')).toEqual([[2n]]);
  });

  test('with --table, keeps the other tables', async () => {
    expect((await project.rehearse('--table', 'events')).tables).toEqual([
      {
        table: 'shop.events',
        status: 'passed',
        revisions: 1,
        valuesCompared: 0,
        filtersCompared: 0,
        notTested: [],
        rows: 5,
      },
    ]);
    expect(await query(project, 'SELECT count(*) FROM shop.orders')).toEqual([[2n]]);
  });

  test('reports every bad sample file, and changes nothing', async () => {
    const warehouse = () => listFiles(path.join(project.folder, '.lakehouse'));
    const before = warehouse();
    writeFiles(project.folder, { 'samples/customers.csv': 'id\n1\nten\n', 'samples/events.jsonl': '{"id":null}' });
    const report = await project.rehearse();
    expect([report.status, report.tables]).toEqual([1, []]);
    expect(errorsByTable(report)).toEqual({
      'shop.customers': ['sample-file-invalid'],
      'shop.events': ['sample-file-invalid'],
    });
    expect(JSON.stringify(report)).toContain('samples/customers.csv, line 3, column id');
    expect(warehouse()).toEqual(before);
    for (const file of ['customers.csv', 'events.jsonl']) fs.rmSync(path.join(project.folder, 'samples', file));
  });

  test('says so when nothing has changed since the base', async () => {
    await git('add', '.');
    await git('commit', '-qm', 'Change');
    expect(await lakehouse(project.folder, ['rehearse', '--base', 'main'])).toEqual({
      status: 0,
      stdout: 'No table has changed since main, so there is nothing to rehearse.\n',
      stderr: '',
    });
  });
});

test('fails on every hazard, by its own checks where DuckDB reads on', async () => {
  const report = await (await hazardousProject()).rehearse();
  expect(report.status).toBe(1);
  expect(errorsByTable(report)).toEqual({
    'shop.emptied': ['stored-struct-emptied'],
    'shop.int_to_string': ['stored-type-changed', 'stored-value-misread'],
    'shop.lost_source': ['partition-source-missing'],
    'shop.new_id': ['stored-value-misread'],
    'shop.new_required': ['stored-value-missing'],
    'shop.reused_id': ['stored-value-misread'],
    'shop.reused_id_other_type': ['stored-rows-unreadable'],
  });
  expect(report.findings.find(({ table }: any) => table === 'shop.reused_id').message).toMatch(
    /^in a row written under revision 1, note should read NULL, but reads secret-\d+$/,
  );
});

test('takes an app with no locks from its templates, nested ones too', async () => {
  const project = new TableProject(
    { 'smoke/renamed.sql': 'SELECT other FROM shop.nested WHERE other IS NOT NULL' },
    {},
  );
  project.declare({
    nested: `scope: new NestedStack(stack, 'Inner'), columns: [id, column('name', T.STRING)],
      overrides: { 'Schema.Fields.1.Name': 'other' }`,
  });
  const report = await project.rehearse();
  expect(report.checks.find(({ kind }: any) => kind === 'sql').status).toBe('passed');
  expect(errorsByTable(report)).toEqual({ 'shop.nested': ['smoke-table-unreadable'] });
});

test('goes on without a stack that needs something from outside the app', async () => {
  const project = new TableProject({}, {});
  project.declare({ orders: `columns: [id], location: Fn.join('', ['s3://', Fn.importValue('Bucket'), '/orders/'])` });
  const report = await project.rehearse();
  expect([report.status, report.tables[0].rows]).toEqual([0, 5]);
  expect(report.findings.map(({ id }: any) => id)).toEqual(['stack-not-simulated']);
});

test('fails on a table that Glue would refuse', async () => {
  const project = new TableProject({}, {});
  project.declare({ orders: `columns: [id, column('a', T.INT)], overrides: { 'Schema.Fields.1.Id': 1 }` });
  const report = await project.rehearse();
  expect([report.status, errorsByTable(report)]).toEqual([1, { '': ['deploy-refused'] }]);
  expect(report.findings[0].message).toContain('Cannot use field id more than once: 1');
});

test('fails on an override that refuses the sample rows', async () => {
  const project = new TableProject({ 'samples/strict.csv': 'id,note\n1,\n' }, {});
  project.declare({
    strict: `columns: [id, column('note', T.STRING)], overrides: { 'Schema.Fields.1.Required': true }`,
  });
  const report = await project.rehearse();
  expect([report.status, errorsByTable(report)]).toEqual([1, { 'shop.strict': ['sample-rows-refused'] }]);
});

test('fails on a template that gives a new partition field the id of an earlier one', async () => {
  const project = new TableProject();
  const by = (transform: string) => ({
    orders: `columns: [id, column('at', T.TIMESTAMP)], partitionSpec: [{ sourceColumn: 'at', transform: P.${transform} }]`,
  });
  await project.lock(by('MONTH'));
  await project.lock(by('DAY'));
  project.tamper((inputOf) => {
    inputOf('orders').PartitionSpec.Fields[0].FieldId = 1000;
  });
  const report = await project.rehearse();
  expect([report.status, errorsByTable(report)]).toEqual([1, { 'shop.orders': ['partition-id-reused'] }]);
});

test('warns of source records that no stream takes, and of a check that Athena may judge differently', async () => {
  const files = {
    'samples/orders.stream.jsonl': '{"id":1}\n',
    'smoke/rounded.sql': 'SELECT id FROM shop.orders WHERE ifnull(id, 0) IS NULL',
  };
  const project = new TableProject(files, {});
  project.declare({ orders: 'columns: [id]' });
  const report = await project.rehearse();
  expect([report.status, report.findings.map(({ id }: any) => id)]).toEqual([
    0,
    ['sample-file-unused', 'smoke-engine-warning'],
  ]);
});

test('reads back the types of format version 3, and a table that no stack owns', async () => {
  const project = new TableProject();
  const types = ['TIMESTAMP_NS', 'TIMESTAMPTZ_NS', 'VARIANT', 'UNKNOWN', 'geometry()'].map(
    (type, at) => `column('c${at}', T.${type})`,
  );
  const tables = (more: string) => ({
    modern: `formatVersion: require('projen-lakehouse/construct').IcebergFormatVersion.V3, columns: [id, ${types}, ${more}]`,
    watched: `ownership: require('projen-lakehouse/construct').IcebergOwnership.WATCHED, columns: [id]`,
  });
  await project.lock(tables(''));
  await project.lock(tables("column('late', T.STRING)"));
  const report = await project.rehearse();
  expect(report.findings).toEqual([]);
  expect(report.tables.map(({ valuesCompared, rows }: any) => [valuesCompared, rows])).toEqual([
    [70, 5],
    [0, 5],
  ]);
});

test('a table with a variant inside a struct passes, and is said to be untried', async () => {
  const project = new TableProject({ 'smoke/a.sql': 'SELECT id FROM shop.events' });
  const version = "formatVersion: require('projen-lakehouse/construct').IcebergFormatVersion.V3";
  await project.lock({ events: `columns: [id, column('body', T.struct([column('v', T.VARIANT)]))], ${version}` });
  expect(await project.rehearse()).toMatchObject({
    status: 0,
    tables: [{ status: 'passed', rows: 0, notTested: ['rows'] }],
    findings: [{ id: 'rows-not-rehearsed', message: expect.stringContaining("'body.v' is nested") }],
  });
  await expect(query(project, 'INSERT INTO shop.events (id) VALUES (1)')).rejects.toThrow('takes no rows here');
});

test('in a build, straight after the synth, it reads that assembly', async () => {
  const project = new TableProject();
  await project.lock({ orders: 'columns: [id]' });
  fs.cpSync(loadApp({ cwd: project.folder }).assemblyDir, path.join(project.folder, 'out'), { recursive: true });
  writeFiles(project.folder, {
    'cdk.json': JSON.stringify({ app: 'node app.js', output: 'out', context: { 'lakehouse:locks': 'locks' } }),
    'app.js': `throw new Error('the app ran')`,
    '.projen/tasks.json': synthProject().text('.projen/tasks.json'),
  });

  expect(await lakehouse(project.folder, ['rehearse'], AFTER_SYNTH)).toMatchObject({
    status: 0,
    stdout: expect.stringContaining('passed  shop.orders'),
  });
  expect((await lakehouse(project.folder, ['rehearse'])).stderr).toContain('the app ran');
});
