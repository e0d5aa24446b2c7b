import * as fs from 'node:fs';
import * as path from 'node:path';
import { CfnWaitConditionHandle, Stack } from 'aws-cdk-lib';
import { lockTables } from '../../../src/actions/lock/lock';
import { planTables } from '../../../src/actions/lock/plan';
import type { AppStage } from '../../../src/assembly/app';
import { checkText } from '../../../src/cli/check-report';
import { IcebergDeliveryStream } from '../../../src/construct';
import { currentLayout } from '../../../src/iceberg/metadata';
import { putHiveTable } from '../../harness/aws/hive';
import { LoopbackAws } from '../../harness/aws/server';
import { lakehouse } from '../../harness/cli';
import { ImportProject, idsOf } from '../../harness/import-project';
import { TableProject } from '../../harness/table-project';
import { partitionedBy, pinned } from '../../simulator/inputs';

const running: LoopbackAws[] = [];
afterEach(() => Promise.all(running.splice(0).map((aws) => aws.stop())));

/** An account with one database, whose tables someone else makes. */
async function account(database = 'sales', id = '111111111111') {
  const aws = await new LoopbackAws({ account: id }).start();
  running.push(aws);
  const { glue } = aws.account;
  glue.createDatabase(id, database);
  const at = (table: string) => ({ catalogId: id, database, table });
  return Object.assign(aws, {
    at,
    /** With exactly these ids, as after years of changes. */
    put(table: string, columns: Parameters<typeof pinned>[0], more = {}) {
      const input = pinned(columns, { Location: `s3://${database}-${id}/${table}`, ...more });
      if (glue.getTable(at(table)).kind === 'absent') glue.createTable(at(table), pinned({ a: 1 }));
      glue.updateTable(at(table), input);
    },
    metadata: (table: string) => glue.storage.load(at(table))!.metadata,
    ids(table: string) {
      return Object.fromEntries(currentLayout(this.metadata(table)).columns.map(({ name, id }) => [name, id]));
    },
  });
}

const existing = (name: string, database = 'sales') => ({ name, existing: { databases: { sales: database } } });
const adopt = (project: ImportProject, table = 'sales/orders') =>
  project.edit(table, 'IcebergOwnership.WATCHED', 'IcebergOwnership.ADOPTED');
const statuses = ({ tables }: any) => Object.fromEntries(tables.map(({ table, status }: any) => [table, status]));

async function watchedOrders(columns: Parameters<typeof pinned>[0] = { id: 3, note: 7 }, more = {}) {
  const [aws, project] = [await account(), new ImportProject([existing('prod')])];
  aws.put('orders', columns, more);
  const result = await project.import({ glue: 'sales' }, aws);
  return { aws, project, result };
}

test('reads every page of a database, and explains every entry that it leaves out', async () => {
  const [aws, project] = [await account(), new ImportProject()];
  for (let n = 0; n < 230; n++) {
    if (n % 10 === 0) aws.put(`t${n}`, { id: 1 });
    else aws.account.glue.createPlainTable(aws.at(`t${n}`));
  }
  aws.editEntry = (entry) => {
    if (entry.Name === 't1') entry.TableType = 'VIRTUAL_VIEW';
    if (entry.Name === 't2') entry.Parameters = { table_type: 'ICEBERG' };
    if (entry.Name === 't0') entry.StorageDescriptor.Columns.push({ Name: 'gone' });
  };
  aws.fail('s3:GetObject', { kind: 'denied', matching: '/t90/' });
  const result = await project.import({ glue: 'sales' }, aws);
  const summaryOf = (name: string) => result.tables.find(({ table }) => table === `sales.${name}`)?.summary;
  expect(result.tables).toHaveLength(230);
  expect(result.tables.filter(({ status }) => status === 'imported')).toHaveLength(22);
  expect(['t0', 't1', 't2', 't99', 't90'].map(summaryOf)).toEqual([
    'watched, with 1 column',
    'it is a view',
    'it is marked as Iceberg but has no metadata_location',
    'it is a Hive table, not Iceberg; to make an Iceberg table like it, give --hive',
    expect.stringContaining('access was denied'),
  ]);
  expect(idsOf(result)).toEqual(['import-failed sales.t90', 'database-not-listed']);
  expect(result.findings[1].fix).toContain("existing: { databases: { 'sales': 'sales' } }");
  project.expectUnchanged();
});

test('refuses a database that is absent or denied, and the wrong account', async () => {
  const aws = await account();
  const project = new ImportProject([{ name: 'dev' }, { name: 'prod', account: '222222222222', region: 'us-east-1' }]);
  await expect(project.import({ glue: 'sales' }, aws)).rejects.toThrow('say which stage with --stage: dev, prod');
  await expect(project.import({ glue: 'sales', stage: 'prod' }, aws)).rejects.toThrow('is in account 222222222222');
  await expect(project.import({ glue: 'sale', stage: 'dev' }, aws)).rejects.toThrow("no Glue database 'sale'");
  aws.fail('glue:GetTables', { kind: 'denied' });
  await expect(project.import({ glue: 'sales', stage: 'dev' }, aws)).rejects.toThrow('needs glue:GetTables');
});

test('the plan tells of each change of ownership', async () => {
  const { project } = await watchedOrders();
  const planned = (from: string | RegExp, to: string) => {
    project.edit('sales/orders', from, to);
    return project
      .lock()
      .tables.flatMap(({ changes }) => changes.map(({ kind, description }) => `${kind}: ${description}`));
  };
  expect([
    ...planned('.WATCHED', '.ADOPTED'),
    ...planned('.ADOPTED', '.STACK'),
    ...planned('.STACK', '.WATCHED'),
  ]).toEqual([
    'ownership-changed: adopt it: deploys change it by commits, and create it in a stage that lacks it',
    'ownership-changed: let its stack own it, which the live check refuses in a stage that has it already',
    'ownership-changed: take it out of its stack, and watch it: no deploy changes it',
  ]);
  project.expectUnchanged();
});

test('a stage that is added later is told that it never had a watched table, not that it lost one', async () => {
  const { aws, project } = await watchedOrders();
  project.setStages([existing('prod'), { name: 'eu' }]);
  const check = await project.check('eu', aws);
  expect(checkText({ name: 'eu' } as AppStage, check, []).at(-1)).toBe('Tables of stage eu: 1 missing.');
  expect(check.findings).toMatchObject([
    {
      id: 'table-missing',
      message: 'this stage has no such table, and no deploy creates a watched one',
      fix: expect.stringContaining("list the others in its 'stages'"),
    },
  ]);
});

describe('adoption takes nothing that nobody asked for', () => {
  const follow = async (project: ImportProject, aws: LoopbackAws, options: object) => {
    fs.rmSync(path.join(project.folder, 'src/tables/sales/orders.ts'));
    await project.import({ glue: 'sales', ...options }, aws);
  };

  test("columns that another stage's owner dropped", async () => {
    const [dev, prod] = [await account('sales_dev'), await account('sales', '222222222222')];
    const project = new ImportProject([existing('dev', 'sales_dev'), existing('prod')]);
    for (const aws of [dev, prod]) aws.put('orders', { id: 1, note: 2, legacy: 3 });
    await project.import({ glue: 'sales', stage: 'prod' }, prod);
    await project.import({ glue: 'sales_dev', stage: 'dev' }, dev);
    dev.put('orders', { id: 1, note: 4 });
    await follow(project, dev, { glue: 'sales_dev', stage: 'dev' });
    adopt(project);
    project.lock();
    const { outcome, findings } = await project.deploy('prod', prod);
    expect([outcome, ...findings.map(({ field }) => field)]).toEqual(['refused', 'note', 'legacy']);
    expect(findings[0].fix).toMatch(/pull --stage prod --table sales.orders --discard legacy$/);
    await project.pull('prod', prod, { tables: ['orders'], discard: ['legacy'] });
    expect((await project.deploy('prod', prod)).outcome).toBe('deployed');
    expect(prod.ids('orders')).toEqual({ id: 1, note: 2 });
  });

  test('the files of an imported table whose catalog entry has gone', async () => {
    const { aws, project } = await watchedOrders();
    adopt(project);
    project.lock();
    aws.account.glue.deleteTable(aws.at('orders'));
    expect(idsOf(await project.deploy('prod', aws))).toEqual(['table-missing sales.orders']);
    await project.pull('prod', aws, { tables: ['orders'], recreate: true });
    const recreated = await project.deploy('prod', aws);
    expect([recreated.outcome, ...idsOf(recreated)]).toEqual(['deployed', 'data-loss sales.orders']);
  });

  test('a property that left the file while it was watched; one that leaves later is listed and removed', async () => {
    const { aws, project } = await watchedOrders(undefined, { Properties: { 'gc.enabled': 'false', team: 'a' } });
    project.edit('sales/orders', /.*'gc.enabled'.*\n/, '');
    await project.import({ glue: 'sales' }, aws);
    adopt(project);
    project.edit('sales/orders', /.*'team'.*\n/, '');
    project.lock();
    const { check } = await project.deploy('prod', aws);
    expect(check.tables[0].changes.map(({ description }) => description)).toEqual([expect.stringContaining('team')]);
    expect(aws.metadata('orders').properties).toMatchObject({ 'gc.enabled': 'false' });
    expect(aws.metadata('orders').properties).not.toHaveProperty('team');
  });

  test("the first column's doc, when the identifier fields change", async () => {
    const { aws, project } = await watchedOrders();
    const metadata = aws.metadata('orders');
    const doc = 'long '.repeat(80);
    for (const { fields } of metadata.schemas) Object.assign(fields[0], { doc, required: true });
    aws.account.glue.storage.save(aws.at('orders'), metadata);
    await follow(project, aws, {});
    adopt(project);
    project.edit('sales/orders', '  columns:', "identifierFieldNames: ['id'], columns:");
    project.lock();
    expect((await project.deploy('prod', aws)).outcome).toBe('deployed');
    expect(currentLayout(aws.metadata('orders'))).toMatchObject({ columns: [{ doc }, {}], identifierIds: [3] });
  });
});

test("a copy's other type is called a widening only if it is one", async () => {
  const [dev, prod] = [await account(), await account('sales', '222222222222')];
  prod.put('orders', { a: [1, 'int'], b: [2, 'long'], c: [3, 'date'] });
  dev.put('orders', { a: [1, 'long'], b: [2, 'int'], c: [3, 'string'] });
  const project = new ImportProject([existing('dev'), existing('prod')]);
  await project.import({ glue: 'sales', stage: 'prod' }, prod);
  const { findings } = await project.import({ glue: 'sales', stage: 'dev' }, dev);
  expect(findings[0].message.split('; ')).toEqual([
    'to be as declared, the copy in dev would have to change column a from long to int',
    'widen column b from int to long',
    'change column c from string to date',
  ]);
});

test('three stages keep their own ids, buckets and columns, through adoption and a rename', async () => {
  const dev = await account('sales_dev', '111111111111');
  const test = await account('sales_test', '222222222222');
  const prod = await account('sales_prod', '333333333333');
  dev.put('orders', { id: 1, note: 2, beta: 3 }, partitionedBy([1, 'bucket[4]', 1000]));
  test.put('orders', { id: 2, note: 1 }, partitionedBy([2, 'bucket[4]', 1001]));
  prod.put('orders', { id: 5, note: 9, beta: 4, legacy: 6 }, partitionedBy([5, 'bucket[4]', 1003]));
  prod.put('audit', { id: 1 });
  const accounts = Object.entries({ dev, test, prod });
  const project = new ImportProject(accounts.map(([name]) => existing(name, `sales_${name}`)));

  const results = [];
  for (const [stage, aws] of accounts) results.push(await project.import({ glue: `sales_${stage}`, stage }, aws));
  expect(results.map(statuses)).toEqual([
    { 'sales.orders': 'imported' },
    { 'sales.orders': 'recorded' },
    { 'sales.audit': 'imported', 'sales.orders': 'recorded' },
  ]);
  expect(results.map(({ findings }) => findings.map(({ message }) => message))).toEqual([
    [],
    [expect.stringMatching(/^to be as declared, the copy in test would have to add .*beta/)],
    [expect.stringMatching(/^to be as declared, the copy in prod would have to drop .*legacy/)],
  ]);
  expect(results[1].tables[0].summary).toBe(
    'its ids and location in test are recorded; unlike in dev, id has id 2 (not 1), note has id 1 (not 2)',
  );
  expect(project.read('src/tables/sales/audit.ts')).toContain("stages: ['prod'],");
  expect(project.read('src/tables/sales/orders.ts')).not.toMatch(/s3:|\bid: /);
  expect(project.synth().stages.map(({ tables }) => tables.at(-1)?.location)).toEqual([
    's3://sales_dev-111111111111/orders/',
    's3://sales_test-222222222222/orders/',
    's3://sales_prod-333333333333/orders/',
  ]);
  project.expectUnchanged();

  adopt(project);
  project.edit('sales/orders', "name: 'note',", "name: 'remark', renamedFrom: 'note',");
  project.lock();
  expect(idsOf(await project.deploy('prod', prod))).toEqual(['unknown-column sales.orders']);
  project.edit('sales/orders', '  ],', "{ name: 'legacy', type: IcebergType.STRING }],");
  project.lock();
  await project.import({ glue: 'sales_prod', stage: 'prod' }, prod);
  for (const [stage, aws] of accounts) expect((await project.deploy(stage, aws)).outcome).toBe('deployed');
  expect(accounts.map(([, aws]) => aws.ids('orders'))).toEqual([
    { id: 1, remark: 2, beta: 3, legacy: 4 },
    { id: 2, remark: 1, beta: 3, legacy: 4 },
    { id: 5, remark: 9, beta: 4, legacy: 6 },
  ]);
  expect(accounts.map(([, aws]) => aws.calls.filter((call) => call === 'glue:UpdateTable').length)).toEqual([1, 1, 1]);
  expect(currentLayout(prod.metadata('orders')).partitionFields).toMatchObject([{ id: 1003, name: 'p1003' }]);
});

test('says which line to write when a stage lacks a table, or has one that its file leaves out', async () => {
  const [dev, prod] = [await account(), await account('sales', '222222222222')];
  prod.put('audit', { id: 1 });
  const project = new ImportProject([existing('dev'), existing('prod')]);
  await project.import({ glue: 'sales', stage: 'prod' }, prod);
  const importDev = async () => (await project.import({ glue: 'sales', stage: 'dev' }, dev)).findings;
  expect(await importDev()).toMatchObject([{ id: 'table-not-in-stage', fix: expect.stringMatching(/\['prod'\],$/) }]);
  project.edit('sales/audit', 'columns', "stages: ['prod'], columns");
  dev.put('audit', { id: 4 });
  expect(await importDev()).toMatchObject([{ id: 'stage-not-listed', fix: expect.stringMatching(/'prod', 'dev'/) }]);
});

test('one live table cannot be imported into two stages, which the app would refuse', async () => {
  const [aws, project] = [await account(), new ImportProject([existing('dev'), existing('prod')])];
  aws.put('orders', { id: 1 });
  await project.import({ glue: 'sales', stage: 'prod' }, aws);
  const { tables, written } = await project.import({ glue: 'sales', stage: 'dev' }, aws);
  expect([tables[0].summary, written]).toEqual([expect.stringContaining('overlaps that of sales.orders'), []]);
});

describe('a watched table', () => {
  test('checks clean, is never sent anything, and cannot be edited', async () => {
    const { aws, project } = await watchedOrders(undefined, { Properties: { 'write.format.default': 'PARQUET' } });
    const before = aws.metadata('orders');
    expect(await project.deploy('prod', aws)).toMatchObject({ outcome: 'deployed', findings: [] });
    expect(aws.metadata('orders')).toBe(before);
    expect(await project.import({ glue: 'sales' }, aws)).toMatchObject({ written: [], findings: [] });
    project.edit('sales/orders', "name: 'note',", "name: 'note', doc: 'mine',");
    expect(idsOf(project.lock())).toEqual(['table-watched sales.orders']);
    expect((await project.import({ glue: 'sales' }, aws)).written).toEqual([]);
  });

  const keysOf = (project: ImportProject) =>
    JSON.parse(project.read('locks/sales/orders.json')).revisions.map(({ columns }: any) =>
      columns.map((c: any) => c.key),
    );

  test("follows its owner's change when the file is made to say what import prints", async () => {
    const { aws, project } = await watchedOrders();
    const file = 'src/tables/sales/orders.ts';
    const original = project.read(file);
    aws.put('orders', { id: 3, remark: 7, extra: 8 });
    const { findings } = await project.check('prod', aws);
    expect(findings).toMatchObject([
      { id: 'unknown-column', fix: expect.stringContaining('import --stage prod --glue') },
    ]);

    const [{ id, fix }] = (await project.import({ glue: 'sales', tables: ['orders'] }, aws)).findings;
    expect([id, project.read(file)]).toEqual(['copy-differs', original]);
    project.write({ [file]: `// Mine.\n${fix.slice(fix.indexOf('import {'))}` });
    expect(statuses(await project.import({ glue: 'sales' }, aws))).toEqual({ 'sales.orders': 'followed' });
    const [first, second] = keysOf(project);
    expect(second).toEqual([...first, expect.any(String)]);
    project.expectUnchanged();
    expect((await project.check('prod', aws)).findings).toEqual([]);
  });

  test('is written again when its file is deleted, and a column that came back is a new one', async () => {
    const { aws, project } = await watchedOrders();
    aws.put('orders', { id: 3, note: [8, 'date'] });
    fs.rmSync(path.join(project.folder, 'src/tables/sales/orders.ts'));
    expect(statuses(await project.import({ glue: 'sales' }, aws))).toEqual({ 'sales.orders': 'followed' });
    const [first, second] = keysOf(project);
    expect(second.map((key: string) => first.includes(key))).toEqual([true, false]);
    project.expectUnchanged();
    expect((await project.check('prod', aws)).findings).toEqual([]);
  });
});

test("a change that the rules would refuse starts a watched table's history again, with the same keys", async () => {
  const { aws, project } = await watchedOrders(undefined, partitionedBy([7, 'identity', 1000]));
  const file = 'locks/sales/orders.json';
  const merged = project.read(file);
  aws.put('orders', { id: 3 }, partitionedBy());
  fs.rmSync(path.join(project.folder, 'src/tables/sales/orders.ts'));
  await project.import({ glue: 'sales' }, aws);
  const [before] = JSON.parse(merged).revisions;
  expect(JSON.parse(project.read(file)).revisions).toMatchObject([
    { replaces: [before.id], columns: [before.columns[0]] },
  ]);
  const plan = planTables(project.declarations(), { base: new Map([['sales/orders.json', merged]]) });
  expect(plan).toMatchObject({ tables: [{ status: 'changed' }], findings: [], outdated: [] });
  expect((await project.check('prod', aws)).findings).toEqual([]);
});

describe('an adopted table', () => {
  test.each([1, 2])('of format %i keeps what no file can say, and spends no id twice', async (version) => {
    const [aws, project] = [await account(), new ImportProject([existing('prod')])];
    const meta = { type: 'struct', fields: [{ id: 3, name: 'ts', type: 'timestamp', required: false }] };
    aws.put('orders', { id: 1, meta: [2, meta] }, partitionedBy([3, 'hour', 1000], [20, 'void', 1001]));
    const metadata: any = structuredClone(aws.metadata('orders'));
    Object.assign(metadata, { 'format-version': version, 'last-column-id': 20, schemas: metadata.schemas.slice(-1) });
    metadata.schemas[0].fields[0].doc = 'd'.repeat(400);
    metadata.properties = { 'schema.name-mapping.default': '[]', owner: 'them', old: 'x' };
    aws.account.glue.storage.save(aws.at('orders'), metadata);
    expect(idsOf(await project.import({ glue: 'sales' }, aws))).toEqual(Array(4).fill('not-expressed sales.orders'));
    expect((await project.check('prod', aws)).findings).toEqual([]);

    adopt(project);
    project.edit('sales/orders', "'old': 'x',", '');
    project.edit('sales/orders', /^ {2}\],/m, "{ name: 'extra', type: IcebergType.INT }],");
    project.lock();
    expect(await project.deploy('prod', aws)).toMatchObject({ outcome: 'deployed', findings: [], laterFindings: [] });
    const after = currentLayout(aws.metadata('orders'));
    expect(aws.ids('orders')).toEqual({ id: 1, meta: 2, extra: 21 });
    expect([after.columns[0].doc?.length, after.partitionFields.length]).toEqual([400, 2]);
    expect(Object.keys(after.properties).slice(0, 3)).toEqual([
      'schema.name-mapping.default',
      'owner',
      'write.format.default',
    ]);
    expect((await project.check('prod', aws)).tables).toMatchObject([{ action: 'none', findings: [] }]);
  });

  test('is not overwritten when a writer changes it between the check and the commit', async () => {
    const { aws, project } = await watchedOrders();
    adopt(project);
    project.edit('sales/orders', /^ {2}\],/m, "{ name: 'ours', type: IcebergType.INT }],");
    project.lock();
    aws.beforeCall = (call) => void (call === 'glue:UpdateTable' && aws.put('orders', { id: 3, note: 7, theirs: 8 }));
    const { outcome, laterFindings } = await project.deploy('prod', aws);
    expect([outcome, laterFindings[0].message]).toEqual(['failed', 'another change reached sales.orders first']);
    expect(aws.ids('orders')).toEqual({ id: 3, note: 7, theirs: 8 });
  });

  test('is created where it is absent: after its database, and before a stack that needs it', async () => {
    const { project } = await watchedOrders();
    const dev = await account('my_lake_dev_sales', '222222222222');
    dev.account.glue.deleteDatabase('222222222222', 'my_lake_dev_sales');
    project.setStages([{ name: 'dev' }, existing('prod')]);
    adopt(project);
    project.extend = (_, [stage]) => {
      new IcebergDeliveryStream(new Stack(stage, 'Ingest'), 'Stream', {
        table: stage.table('sales.orders'),
      });
    };
    const ingest = project.synth().stages[0].stacks.find(({ stackName }) => stackName === 'dev-Ingest');
    expect(ingest?.dependsOn).toContain('my-lake-dev-db-sales');
    project.extend = undefined;
    expect(await project.deploy('dev', dev)).toMatchObject({ outcome: 'deployed', laterFindings: [] });
    expect(dev.ids('orders')).toEqual({ id: 1, note: 2 });

    // With its database there, it need not wait for its own stack, which may hold its optimizers.
    dev.account.glue.deleteTable(dev.at('orders'));
    project.extend = (_, [stage]) => {
      for (const stack of stage.node.children.filter(Stack.isStack)) new CfnWaitConditionHandle(stack, 'Changed');
    };
    const seen: Record<string, string> = {};
    await project.deploy('dev', dev, (stack) => {
      seen[stack] = dev.account.glue.getTable(dev.at('orders')).kind;
    });
    expect(seen).toEqual({ 'my-lake-dev-storage': 'absent', 'my-lake-dev-db-sales': 'iceberg' });
  });
});

describe('Hive tables', () => {
  const HITS = { columns: { id: 'bigint', event: 'struct<detail-type:string>' }, keys: { day: 'date' } };

  test('come in with the flag, beside the Hive table under another name, and their copy runs only on a stage', async () => {
    const [aws, project] = [await account(), new ImportProject([existing('prod')])];
    const add = putHiveTable(aws, 'sales.hits', HITS);
    for (let day = 0; day < 250; day++) add([new Date(day * 864e5).toISOString().slice(0, 10)], []);
    const parameters = { 'projection.enabled': 'true', 'projection.day.type': 'injected' };
    putHiveTable(aws, 'sales.projected', { ...HITS, parameters })(['2026-01-01'], []);
    putHiveTable(aws, 'sales.delta', { ...HITS, parameters: { 'spark.sql.sources.provider': 'delta' } });
    putHiveTable(aws, 'sales.odd', { columns: { u: 'uniontype<int,string>' } });
    const result = await project.import({ glue: 'sales', hive: true }, aws);
    expect(statuses(result)).toEqual({
      'sales.hits_iceberg': 'imported',
      'sales.projected_iceberg': 'imported',
      'sales.delta': 'skipped',
      'sales.odd': 'failed',
    });
    expect(result.findings.find(({ id }) => id === 'rows-to-copy')?.fix).toMatch(
      /sql --stage prod .*--allow-writes .*hits_iceberg.sql\n/,
    );
    expect(idsOf(result)).toContain('copy-needs-filter sales.projected_iceberg');
    const inserts = (table: string) => project.read(`copies/sales/${table}_iceberg.sql`).match(/^INSERT/gm)!.length;
    expect([inserts('hits'), inserts('projected')]).toEqual([4, 1]);
    expect(await project.deploy('prod', aws)).toMatchObject({ outcome: 'deployed' });
    const local = await lakehouse(project.folder, ['sql', '--file', 'copies/sales/hits_iceberg.counts.sql']);
    expect([local.status, local.stderr]).toEqual([2, expect.stringContaining('give --stage')]);
  });

  test('one whose partitions cannot be listed is not imported, and an edited copy is never overwritten', async () => {
    const [aws, project] = [await account(), new ImportProject()];
    putHiveTable(aws, 'sales.hits', HITS);
    project.write({ 'copies/sales/hits.sql': 'Mine' });
    const { written } = await project.import({ glue: 'sales', hive: true }, aws);
    expect([project.read('copies/sales/hits.sql'), written.map((file) => path.basename(file))]).toEqual([
      'Mine',
      ['hits.ts', 'hits.json', 'hits_2.sql', 'hits.counts.sql'],
    ]);
    aws.fail('glue:GetPartitions', { kind: 'denied' });
    expect(await project.import({ glue: 'sales', hive: true, name: 'other' }, aws)).toMatchObject({
      tables: [{ status: 'failed', summary: expect.stringContaining('glue:GetPartitions') }],
      written: [],
    });
  });

  test.each(['renaming', 'copying'])('a declared name that one has is refused, and %s gets past that', async (way) => {
    const [aws, project] = [await account(), new ImportProject([existing('prod')])];
    putHiveTable(aws, 'sales.hits', HITS);
    project.write({ 'a.sql': 'CREATE TABLE sales.hits (id bigint)' });
    await project.import({ paths: ['a.sql'] });
    const [{ id, fix }] = (await project.check('prod', aws)).findings;
    expect([id, fix]).toEqual([
      'table-outside-stack',
      expect.stringMatching(/another tableName.*\n.*--table hits --hive$/),
    ]);
    if (way === 'renaming') project.edit('sales/hits', "'hits'", "'new_hits'");
    else fs.rmSync(path.join(project.folder, 'src/tables/sales/hits.ts'));
    expect(lockTables(project.declarations(), { base: new Map() }).findings).toEqual([]);
    if (way === 'copying')
      await project.import({ glue: 'sales', database: 'sales', tables: ['hits'], hive: true }, aws);
    expect(await project.deploy('prod', aws)).toMatchObject({ outcome: 'deployed' });
    expect(aws.ids(way === 'renaming' ? 'new_hits' : 'hits_iceberg')).toMatchObject({ id: 1 });
  });
});

test('a live column whose name Iceberg reserves is to be renamed by an engine, and not declared', async () => {
  const { aws, project, result } = await watchedOrders({ id: 1, _deleted: 2 });
  const advice = { fix: expect.stringContaining('Rename it in the live table') };
  expect(result.findings).toMatchObject([advice]);
  aws.put('orders', { id: 1, deleted: 2 });
  expect(statuses(await project.import({ glue: 'sales' }, aws))).toEqual({ 'sales.orders': 'imported' });
  adopt(project);
  project.lock();
  aws.put('orders', { id: 1, deleted: 2, _pos: 3 });
  expect((await project.check('prod', aws)).findings).toMatchObject([{ id: 'unknown-column', ...advice }]);
});

describe('table-outside-stack ends in an adopted table', () => {
  const DDL = 'CREATE TABLE sales.orders (id string, gone string, note string) USING iceberg';

  async function followRefusal(project: ImportProject, aws: LoopbackAws, glue: string) {
    const { outcome, findings } = await project.deploy('prod', aws);
    expect([outcome, findings.map(({ id }) => id)]).toEqual(['refused', ['table-outside-stack']]);
    expect(findings[0].fix).toContain(`import --stage prod --glue ${glue} --database sales --table orders`);
    project.edit('sales/orders', 'import { ', 'import { IcebergOwnership, ');
    project.edit('sales/orders', 'columns:', 'ownership: IcebergOwnership.WATCHED, columns:');
    const result = await project.import({ glue, database: 'sales', tables: ['orders'] }, aws);
    expect(result).toMatchObject({ tables: [{ status: 'recorded' }], findings: [] });
    project.expectUnchanged();
    expect(await project.deploy('prod', aws)).toMatchObject({ outcome: 'deployed', findings: [] });
    adopt(project);
    project.edit('sales/orders', "name: 'note',", "name: 'remark', renamedFrom: 'note',");
    project.lock();
    expect(await project.deploy('prod', aws)).toMatchObject({ outcome: 'deployed', findings: [] });
  }

  test('for a table that DDL declared and an engine had made', async () => {
    const [aws, project] = [await account(), new ImportProject([existing('prod')])];
    aws.put('orders', { id: 4, gone: 2, note: 9 });
    project.write({ 'orders.sql': DDL });
    await project.import({ paths: ['orders.sql'] });
    await followRefusal(project, aws, 'sales');
    expect(aws.ids('orders')).toEqual({ id: 4, gone: 2, remark: 9 });
  });

  test('for a retained table whose stack is gone', async () => {
    const [aws, project] = [await account('my_lake_prod_sales'), new ImportProject()];
    aws.account.glue.deleteDatabase('111111111111', 'my_lake_prod_sales');
    project.write({ 'orders.sql': DDL });
    await project.import({ paths: ['orders.sql'] });
    await project.deploy('prod', aws);
    project.edit('sales/orders', /.*'gone'.*\n(.*\n.*\],)/, "$1 droppedColumns: ['gone'],");
    project.lock();
    await project.deploy('prod', aws);
    const uuid = aws.metadata('orders')['table-uuid'];

    aws.account.cloudFormation.destroy('my-lake-prod-db-sales');
    project.setStages([existing('prod', 'my_lake_prod_sales')]);
    await followRefusal(project, aws, 'my_lake_prod_sales');
    expect([aws.metadata('orders')['table-uuid'], aws.ids('orders')]).toEqual([uuid, { id: 1, remark: 3 }]);
  });

  test('in an app with no LakehouseStage, through the command', async () => {
    const [aws, project] = [await account('shop'), new TableProject()];
    aws.put('orders', { note: 4 });
    aws.put('other', { a: 1 });
    await project.lock({ orders: "ownership: 'watched', columns: [column('note', T.STRING)]" });
    const { status, stdout } = await lakehouse(project.folder, ['import', '--glue', 'shop'], aws.env);
    expect([status, stdout]).toEqual([1, expect.stringMatching(/^recorded +shop.orders.*no LakehouseStage.*--out/s)]);
    const check = await lakehouse(project.folder, ['check', '--format', 'json'], aws.env);
    const findings = [{ id: 'database-outside-stack', fix: expect.stringContaining('Database.fromDatabaseArn') }];
    expect(JSON.parse(check.stdout)).toMatchObject({ tables: [{ action: 'none' }], findings });
  });
});

test('names that mean something to JavaScript, SQL or a shell stay names, from import to a rename', async () => {
  const names = ['constructor', '__proto__', "it's", 'a.b', 'größe'];
  // CDK prints its warnings on the names that Athena does not support.
  jest.spyOn(console, 'error').mockImplementation(() => {});
  const [aws, project] = [await account(), new ImportProject([existing('prod')])];
  const columns = Object.fromEntries(names.map((name, index) => [name, 10 - index]));
  aws.put('constructor', { a: 1 });
  aws.put('orders', columns, { Properties: { constructor: 'x', toString: 'y' } });
  expect(idsOf(await project.import({ glue: 'sales' }, aws))).toEqual(['import-failed sales.constructor']);
  project.expectUnchanged();

  const file = 'sales/orders';
  adopt(project, file);
  project.edit(file, "name: 'a.b'", "name: 'valueOf', renamedFrom: 'a.b'");
  project.edit(file, "'constructor': 'x',", '');
  expect(project.lock().tables[0].changes.map(({ kind }) => kind)).toEqual([
    'ownership-changed',
    'column-renamed',
    'property-changed',
  ]);
  expect(await project.deploy('prod', aws)).toMatchObject({ outcome: 'deployed', findings: [], laterFindings: [] });
  expect(Object.entries(aws.ids('orders'))).toEqual(names.map((name, n) => [name.replace('a.b', 'valueOf'), 10 - n]));
  expect(Object.keys(aws.metadata('orders').properties)).not.toContain('constructor');
});
