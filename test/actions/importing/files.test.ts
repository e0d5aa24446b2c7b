import * as fs from 'node:fs';
import * as path from 'node:path';
import { planTables } from '../../../src/actions/lock/plan';
import { CONTEXT } from '../../../src/assembly/context';
import { templateSizeOf } from '../../../src/assembly/template-size';
import { created } from '../../../src/simulator/glue';
import { listFiles } from '../../../src/support/files';
import { lakehouse } from '../../harness/cli';
import { folderWith } from '../../harness/folders';
import { ImportProject, idsOf } from '../../harness/import-project';
import { pinned } from '../../simulator/inputs';

const METADATA = JSON.stringify(created(pinned({ a: 1 }, { Location: 's3a://lake/shop.db/my-orders' }), '2', {}));

describe('in a project', () => {
  test('a bad table writes nothing and stops no other, and no file is ever overwritten', async () => {
    const project = new ImportProject();
    const other = `import { IcebergType } from 'projen-lakehouse/construct';
      export default { tableName: 'other', columns: [{ name: 'a', type: IcebergType.INT }] };`;
    project.write({
      'src/tables/shop/orders.ts': other,
      't.sql': `CREATE TABLE shop.orders (a int); CREATE TABLE shop.twins (a int, A int);
        CREATE TABLE shop.other (b int); CREATE TABLE \`../my-table\` (a int); CREATE TABLE \${DB}.t (a int)`,
    });
    project.lock();
    const result = await project.import({ paths: ['t.sql'] });
    expect(result.tables.map(({ table, status }) => `${status} ${table}`)).toEqual([
      'imported shop.orders',
      'failed shop.twins',
      'skipped shop.other',
      'failed /my-table',
      'failed ${db}.t',
    ]);
    expect(listFiles(path.join(project.folder, 'src'))).toEqual(['tables/shop/orders.ts', 'tables/shop/orders_2.ts']);
    expect(project.read('src/tables/shop/orders.ts')).toBe(other);
    project.expectUnchanged();
    expect(await project.import({ paths: ['t.sql'], tables: ['orders'] })).toMatchObject({
      tables: [{ status: 'unchanged' }],
      written: [],
    });
  });

  test('a new table keeps a lock from before, and says that it needs locking', async () => {
    const project = new ImportProject();
    project.write({ 'a.sql': 'CREATE TABLE shop.t (a int)', 'b.sql': 'CREATE TABLE shop.t (a int, b int)' });
    await project.import({ paths: ['a.sql'] });
    const lock = project.read('locks/shop/t.json');
    fs.rmSync(path.join(project.folder, 'src/tables/shop/t.ts'));
    expect(idsOf(await project.import({ paths: ['b.sql'] }))).toEqual(['lock-kept shop.t']);
    expect(project.read('locks/shop/t.json')).toBe(lock);
  });

  test("--out may be a database's folder, and a new table gets a name that every engine takes", async () => {
    const project = new ImportProject();
    project.write({ 't.sql': 'CREATE TABLE old.`Line-Items` (a int)' });
    const result = await project.import({ paths: ['t.sql'], out: 'src/tables/shop/legacy' });
    expect(idsOf(result)).toEqual(['name-changed shop.line_items']);
    expect(listFiles(path.join(project.folder, 'src'))).toEqual(['tables/shop/legacy/line_items.ts']);
    project.expectUnchanged();
  });

  test('a metadata file is watched in the stage that is named, and otherwise starts a new table', async () => {
    const project = new ImportProject([{ name: 'dev' }, { name: 'prod' }]);
    project.write({ 'v1.metadata.json': METADATA });
    const unstaged = await project.import({ paths: ['v1.metadata.json'], name: 'fresh' });
    expect(idsOf(unstaged)).toEqual(['ids-not-kept shop.fresh']);
    await project.import({ paths: ['v1.metadata.json'], stage: 'prod' });
    expect(project.synth().stages[1].tables).toMatchObject([
      { table: 'fresh', ownership: 'stack' },
      { table: 'my-orders', ownership: 'watched', location: 's3://lake/shop.db/my-orders/' },
    ]);
    expect(project.synth({ [CONTEXT.personalStage]: 'personal-me' }).stages[2].tables).toHaveLength(2);
    project.expectUnchanged();
  });

  test('with S3 Tables, a new table is locked there and a watched one in Glue', async () => {
    const project = new ImportProject([{ name: 'prod' }], { s3Tables: true });
    project.write({ 't.sql': 'CREATE TABLE shop.t (a int)', 'v1.metadata.json': METADATA });
    await project.import({ paths: ['t.sql', 'v1.metadata.json'], stage: 'prod' });
    expect(project.synth().stages[0].tables.map(({ table, tableBucket }) => [table, tableBucket])).toEqual([
      ['my-orders', undefined],
      ['t', 'my-lake-prod'],
    ]);
    project.expectUnchanged();
  });

  test('a table that is too wide for any stack gets one of its own', async () => {
    const project = new ImportProject();
    const columns = Array.from({ length: 9000 }, (_, n) => `c${n} int`);
    project.write({ 't.sql': `CREATE TABLE db.wide (${columns}); CREATE TABLE db.next (a int);` });
    await project.import({ paths: ['t.sql'] });
    expect(project.read('src/tables/db/next.ts')).toContain('stack: 2,');
  });

  test('wide tables are spread over stacks that have room for them', async () => {
    const project = new ImportProject();
    const columns = Array.from({ length: 300 }, (_, n) => `column_${n} string COMMENT 'number ${n}'`);
    project.write({ 't.sql': Array.from({ length: 20 }, (_, n) => `CREATE TABLE db.t${n} (${columns});`).join('\n') });
    await project.import({ paths: ['t.sql'] });
    expect(project.read('src/tables/db/t19.ts')).toMatch(/stack: [23],/);
    expect(planTables(project.declarations(), { base: new Map() }).findings).toEqual([]);
  });
});

describe('the command, with no project', () => {
  test('writes sources and locks below --out, and reports every table', async () => {
    const folder = folderWith({
      'in/t.sql': 'CREATE TABLE shop.a (n int DEFAULT 1);\nCREATE TABLE shop.b (at timestamp);\nSELECT 1',
      'in/v1.metadata.json': METADATA,
    });
    const { status, stdout, stderr } = await lakehouse(folder, ['import', 'in', '--out', 'out', '--stage', 'prod']);
    expect([status, stderr]).toEqual([1, '']);
    expect(stdout.split('\n').filter((line) => /^\S/.test(line))).toEqual([
      'imported  shop.my-orders -> out/shop/my_orders.ts: watched, with 1 column',
      'imported  shop.a -> out/shop/a.ts: a new table of 1 column',
      'failed    shop.b',
      'skipped   in/t.sql: 1 statement with no table to import: SELECT',
      "warning [not-expressed] shop.a: column 'n' has the default 1",
      expect.stringMatching(/^error \[import-failed\] shop.b: in\/t.sql:2:25: a timestamp has a zone in Spark/),
      '2 imported, 1 failed, 1 skipped. Wrote 5 files, to review and commit.',
      expect.stringMatching(/^No app reads out\./),
    ]);

    fs.appendFileSync(path.join(folder, 'out/shop/a.ts'), '// Mine.\n');
    const flags = ['--out', 'out', '--stage', 'prod', '--dialect', 'spark', '--format', 'json'];
    const again = await lakehouse(folder, ['import', 'in', ...flags]);
    expect([again.status, JSON.parse(again.stdout).written]).toEqual([0, ['out/shop/b.ts', 'out/locks/shop/b.json']]);
    expect(fs.readFileSync(path.join(folder, 'out/shop/a.ts'), 'utf8')).toMatch(/Mine\.\n$/);
  });

  test('prints like notes as one, and lists each in JSON', async () => {
    const columns = Array.from({ length: 4 }, (_, n) => `c${n} varchar(${n + 1})`);
    const tables = Array.from(
      { length: 11 },
      (_, n) => `CREATE TABLE s.t${n} (${columns}${n === 0 ? ', b tinyint' : ''});`,
    );
    const folder = folderWith({ 't.sql': tables.join('\n') });
    const { stdout } = await lakehouse(folder, ['import', 't.sql', '--out', 'a']);
    expect(stdout.split('\n').slice(12, -4)).toEqual([
      'note [type-converted] 45 times',
      expect.stringMatching(/^ {2}- s.t0.c0, .* and 34 more: each is varchar\(n\), and becomes string, of any length$/),
      "  - s.t0: column 'b' is tinyint, and becomes int",
      expect.stringContaining('Why: '),
      expect.stringContaining('Fix: '),
    ]);
    const json = await lakehouse(folder, ['import', 't.sql', '--out', 'b', '--format', 'json']);
    expect(JSON.parse(json.stdout).findings).toHaveLength(45);
  });

  test.each([
    [[], 'say what to import'],
    [['t.sql'], 'say where the files go, with --out <dir>'],
    [['nothing.sql', '--out', 'o'], 'there is no file or folder nothing.sql'],
    [['t.sql', '--out', 'o', '--database', '../x'], "'../x' would name a database's folder"],
    [['t.sql', '--out', 'o', '--table', 'c'], "no table matches 'c'"],
    [['t.sql', '--out', 'o', '--name', 'c'], '--name applies to one table'],
    [['t.sql', '--out', 't.sql'], 't.sql is a file; --out takes a folder'],
  ])('%j is wrong usage', async (args, message) => {
    const folder = folderWith({ 't.sql': 'CREATE TABLE a (n int); CREATE TABLE b (n int)' });
    const { status, stderr } = await lakehouse(folder, ['import', ...args]);
    expect([status, stderr, listFiles(folder)]).toEqual([2, expect.stringContaining(message), ['t.sql']]);
  });
});

test('150 tables of one database are spread over stacks that each deploy', async () => {
  const project = new ImportProject();
  const statements = Array.from(
    { length: 150 },
    (_, n) => `CREATE TABLE shop.t${n} (id bigint, note string) USING iceberg;`,
  );
  project.write({ 'all.sql': statements.join('\n') });
  await project.import({ paths: ['all.sql'] });
  const sizes = project.synth().stages[0].stacks.map((stack) => templateSizeOf(stack));
  expect(sizes.map(({ resources }) => resources <= 400)).toEqual([true, true, true]);
});
