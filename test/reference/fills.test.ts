import type { DeployOptions } from '../../src/actions/deploy/deploy';
import { lateWriterFindings } from '../../src/actions/health/late-writers';
import { SdkAccount } from '../../src/aws/sdk-account';
import { AwsSession } from '../../src/aws/session';
import { IcebergType } from '../../src/construct/iceberg-type';
import { IcebergPartitionTransform } from '../../src/construct/partitioning';
import { IcebergOwnership } from '../../src/construct/table-props';
import { type Engine, QueryError } from '../../src/engine/engine';
import { readLock } from '../../src/evolution/lock/lock-file';
import { currentLayout } from '../../src/iceberg/metadata';
import { REPOSITORY } from '../harness/folders';
import { idsOf, Lake, type Tables } from '../harness/lake';
import { Sandbox } from '../harness/sandbox/sandbox';
import { JavaPeer } from './iceberg-java/peer';

let aws: Sandbox;
let lake: Lake;
let sent: string[];
/** What the engine makes of a statement of the deploy's. */
let distort: (sql: string) => string | Promise<string>;
const engine: Engine = {
  name: 'athena',
  async query(sql) {
    sent.push(sql);
    return aws.query(await distort(sql));
  },
  close: async () => {},
};
const rows = async (sql: string) => (await aws.query(sql)).rows;
const deploy = (more: Partial<DeployOptions> = {}) => lake.deploy({ openEngine: async () => engine, ...more });
const ship = async (tables: Tables = lake.tables) => {
  lake.declare(tables);
  expect(await deploy()).toMatchObject({ outcome: 'deployed', laterFindings: [] });
  expect(await lake.check()).toMatchObject({ findings: [], changed: [] });
};
const stopped = async () => {
  const { outcome, findings, laterFindings } = await deploy();
  return [outcome, ...[...findings, ...laterFindings].map(({ id, message }) => `${id}: ${message}`)];
};
const listed = (fix: string) => /'(SELECT .*)'\n/.exec(fix)![1].replaceAll(`'\\''`, `'`);

const { INT, LONG, DATE, DOUBLE, FLOAT, TIMESTAMP } = IcebergType;
const id = { name: 'id', type: INT };
const asDate = { name: 'day', type: DATE, convert: 'CAST(day AS date)' };

beforeEach(async () => {
  aws = await new Sandbox().start();
  Object.assign(process.env, aws.env);
  lake = new Lake(aws.account, new SdkAccount(new AwsSession({ projectDir: REPOSITORY })));
  [sent, distort] = [[], (sql) => sql];
});
afterEach(() => aws.stop());

test('a stage that is three revisions behind converts 250 partitions, some bucketed, within the limit of 100', async () => {
  const partitionSpec = [
    { sourceColumn: 'at', transform: IcebergPartitionTransform.DAY },
    { sourceColumn: 'id', transform: IcebergPartitionTransform.bucket(64) },
  ];
  const first = [id, { name: 'at', type: DATE }];
  await ship({ t: { columns: [...first, 'day', 'email'], partitionSpec: partitionSpec.slice(0, 1) } });
  const insert = (from: number, to: number, day: string) =>
    rows(
      `INSERT INTO shop.t SELECT n, DATE '2026-01-01' + INTERVAL '1' DAY * ${day}, '2020-01-01', 'a@b.c' FROM UNNEST(sequence(${from}, ${to})) AS t (n)`,
    );
  await insert(1, 93, 'n');
  await insert(94, 186, 'n');
  await ship({ t: { ...lake.tables.t, partitionSpec } });
  await insert(187, 1000, '0');
  expect(await rows('SELECT count(*) FROM shop."t$files"')).toEqual([[250n]]);

  const domain = { name: 'domain', backfill: "split_part(mail, '@', 2) || CAST(year(day) AS varchar)" };
  const mail = { name: 'mail', renamedFrom: 'email' };
  lake.declare({ t: { columns: [...first, 'day', mail], partitionSpec } });
  lake.declare({ t: { columns: [...first, asDate, mail], partitionSpec } });
  await ship({ t: { columns: [...first, asDate, mail, domain], partitionSpec } });
  expect(await rows('SELECT CAST(day AS varchar), domain, count(*) FROM shop.t GROUP BY 1, 2')).toEqual([
    ['2020-01-01', 'b.c2020', 1000n],
  ]);
  expect(sent.filter((sql) => sql.startsWith('UPDATE'))).toHaveLength(10);
}, 600_000);

describe.each([undefined, IcebergOwnership.ADOPTED])('with ownership %s', (ownership) => {
  const table = (columns: unknown[], more = {}) => ({ t: { ownership, columns: [id, ...columns], ...more } });

  test('a value that fails or is lost stops a convert before anything changes, and each printed way on works', async () => {
    await ship(table(['day']));
    await rows(`INSERT INTO shop.t VALUES (1, '2026-01-31'), (2, 'soon'), (3, ''), (4, NULL)`);
    const before = lake.metadataOf('t');
    lake.declare(table([asDate]));
    const { outcome, laterFindings } = await deploy();
    expect([outcome, laterFindings[0].message, lake.metadataOf('t')]).toEqual([
      'refused',
      "the convert of column 'day' fails in 2 rows",
      before,
    ]);
    expect(await rows(`${listed(laterFindings[0].fix)} ORDER BY id`)).toEqual([
      [2, 'soon'],
      [3, ''],
    ]);

    const lenient = { ...asDate, convert: 'TRY_CAST(day AS date)' };
    lake.declare(table([lenient]));
    expect(await stopped()).toEqual([
      'refused',
      "fill-value-lost: the convert of column 'day' turns a value to NULL in 2 rows",
    ]);
    await ship(table([lenient], { lossyColumns: ['day'] }));
    expect(await rows('SELECT id, day FROM shop.t WHERE day IS NOT NULL')).toEqual([[1, '2026-01-31']]);
  });

  test('a deploy that is killed before any one of its statements and commits is finished by the next', async () => {
    await ship(table([{ name: 'day', required: true }]));
    await rows(`INSERT INTO shop.t VALUES (1, '2026-01-31')`);
    lake.declare(
      table([
        { ...asDate, required: true },
        { name: 'twice', type: LONG, backfill: 'id * 2' },
      ]),
    );
    const commit = lake.account.commit.bind(lake.account);
    let kills = 0;
    for (let outcome = ''; outcome !== 'deployed'; kills++) {
      let left = kills;
      const survive = () => {
        if (left-- === 0) throw new Error('killed');
      };
      distort = (sql) => survive() ?? sql;
      lake.account.commit = async (...request) => survive() ?? commit(...request);
      ({ outcome } = await deploy());
      expect(await rows('SELECT CAST(day AS varchar) FROM shop.t')).toEqual([['2026-01-31']]);
    }
    expect(kills).toBeGreaterThan(4);
    expect(currentLayout(lake.metadataOf('t')).columns[1]).toMatchObject({ type: 'date', required: true });
    expect([await rows('SELECT twice FROM shop.t'), (await lake.check()).findings]).toEqual([[[2n]], []]);
  });

  test('a backfill keeps what writers gave, runs once, and its source is dropped only when no row waits for it', async () => {
    const domain = { name: 'domain', backfill: "split_part(email, '@', 2)" };
    await ship(table(['email', 'domain']));
    await rows(`INSERT INTO shop.t VALUES (1, 'a@b', NULL), (2, 'a@b', 'own'), (3, 'none', NULL)`);
    await ship(table(['email', domain]));
    await rows(`INSERT INTO shop.t VALUES (4, 'a@late', NULL)`);
    await ship(table(['email', domain], { comment: 'edited' }));
    expect((await rows('SELECT domain FROM shop.t ORDER BY id')).flat()).toEqual(['b', 'own', null, null]);

    lake.declare(table([domain], { droppedColumns: ['email'], comment: 'edited' }));
    const [{ id: found, fix }] = (await deploy()).laterFindings;
    expect(found).toBe('fill-value-lost');
    await rows(/'(UPDATE .*)'\n/.exec(fix)![1].replaceAll(`'\\''`, `'`));
    await ship();
    expect(await rows('SELECT domain FROM shop.t WHERE id = 4')).toEqual([['late']]);
  });
});

test.each<[string, IcebergType, string, IcebergType, string, boolean]>([
  ['decimals', IcebergType.STRING, `'1.005'`, IcebergType.decimal(9, 2), 'decimal(9, 2)', true],
  ['nothing but a spelling', IcebergType.STRING, `'01.5'`, IcebergType.decimal(9, 2), 'decimal(9, 2)', false],
  ['microseconds', IcebergType.STRING, `'2026-01-31 10:00:00.678901'`, TIMESTAMP, 'timestamp', true],
  ['a zone', IcebergType.STRING, `'2026-01-31 10:00:00+02:00'`, TIMESTAMP, 'timestamp(6)', true],
  ['nothing of a time', IcebergType.STRING, `'2026-01-31 10:00'`, TIMESTAMP, 'timestamp(6)', false],
  [
    'the decimals of a long number',
    IcebergType.STRING,
    `'123456789012345678901.239'`,
    IcebergType.decimal(38, 2),
    'decimal(38, 2)',
    true,
  ],
  ['the last digits', LONG, '9223372036854775807', DOUBLE, 'double', true],
  ['a fraction', DOUBLE, '1.5e0', LONG, 'bigint', true],
])('a bare CAST that drops %s is judged by that', async (_, from, value, to, type, isLossy) => {
  await ship({ t: { columns: [{ name: 'x', type: from }] } });
  await rows(`INSERT INTO shop.t VALUES ${value}`);
  lake.declare({ t: { columns: [{ name: 'x', type: to, convert: `CAST(x AS ${type})` }] } });
  expect(await stopped()).toEqual(
    isLossy ? ['refused', "fill-value-lost: the convert of column 'x' loses precision in 1 row"] : ['deployed'],
  );
});

test('a stage that a convert has stopped keeps its values when the convert is undone', async () => {
  const at = { name: 'at', type: IcebergType.TIMESTAMPTZ };
  await ship({ t: { columns: ['day', at, id] } });
  await rows(`INSERT INTO shop.t VALUES ('soon', TIMESTAMP '2026-01-31 23:30:00 UTC', NULL)`);
  lake.declare({ t: { columns: [asDate, at, id] } });
  const [back, wide] = [
    { name: 'day', convert: 'CAST(day AS varchar)' },
    { ...id, type: LONG, backfill: `day(at AT TIME ZONE 'Europe/Oslo') * 5000000000` },
  ];
  await ship({ t: { columns: [back, at, wide], restoredColumns: ['day'] } });
  expect(await rows('SELECT day, id FROM shop.t')).toEqual([['soon', 5000000000n]]);
});

test('a swap and a widened float are refused until rewrittenColumns names them, and filters then find the rows', async () => {
  const [lat, lon] = ['lat', 'lon'].map((name) => ({ name, type: INT }));
  await ship({ t: { columns: [lat, lon, { name: 'f', type: FLOAT }] } });
  await rows('INSERT INTO shop.t VALUES (60, 10, 0.5)');
  const columns = [
    { ...lon, renamedFrom: 'lat' },
    { ...lat, renamedFrom: 'lon' },
    { name: 'f', type: DOUBLE },
  ];
  expect(idsOf((await lake.declare({ t: { columns } }).check()).refusals)).toEqual([
    'reused-name-misread',
    'reused-name-misread',
    'widened-type-misread',
  ]);
  await ship({ t: { columns, rewrittenColumns: ['lon', 'f'] } });
  expect(await rows('SELECT * FROM shop.t WHERE lon = 60 AND lat = 10 AND f < 1')).toEqual([[60, 10, 0.5]]);
});

test('where Athena cuts microseconds, a table with a timestamp is filled only if lossyColumns names it', async () => {
  const columns = [{ name: 'at', type: TIMESTAMP }, 'day'];
  await ship({ t: { columns } });
  await rows(`INSERT INTO shop.t VALUES (TIMESTAMP '2026-01-31 10:00:00.123456', '2026-01-31')`);
  distort = (sql) => sql.replace('SET n = 2', 'SET stamp = CAST(stamp AS timestamp(3))');
  lake.declare({ t: { columns: [columns[0], asDate] } });
  expect(await stopped()).toEqual(['refused', expect.stringContaining('fill-value-lost: Athena cuts timestamps')]);
  expect(await rows('SHOW TABLES FROM shop')).toEqual([['t']]);
  await ship({ t: { ...lake.tables.t, lossyColumns: ['at'] } });
});

test('a batch that is too large is halved, one that loses a race is tried again, and endless races end the deploy', async () => {
  const partitionSpec = [{ sourceColumn: 'id', transform: IcebergPartitionTransform.IDENTITY }];
  await ship({ t: { columns: [id, 'day'], partitionSpec } });
  await rows(`INSERT INTO shop.t VALUES (1, '2026-01-31'), (2, '2026-01-31'), (NULL, '2026-01-31')`);
  const failing = (error: string, test: (sql: string) => boolean) => (sql: string) => {
    if (sql.startsWith('UPDATE') && test(sql)) throw new QueryError(error);
    return sql;
  };
  distort = failing('ICEBERG_COMMIT_ERROR', () => true);
  lake.declare({ t: { columns: [id, asDate], partitionSpec } });
  expect(await stopped()).toEqual([
    'failed',
    expect.stringContaining('fill-unfinished: its fill does not come to an end'),
  ]);
  distort = failing('ICEBERG_TOO_MANY_OPEN_PARTITIONS', (sql) => sql.includes(') OR ('));
  await ship();
  expect(await rows('SELECT count(day) FROM shop.t')).toEqual([[3n]]);
});

test('an older checkout cannot take over an open fill by a plain pull, but can abandon it', async () => {
  await ship({ t: { columns: [id, 'day'] } });
  await rows(`INSERT INTO shop.t VALUES (1, '2026-01-31')`);
  const older = lake.clone().declare({ t: { columns: [id, 'day'], comment: 'edited' } });
  distort = (sql) => sql.replace('UPDATE', 'KILLED');
  await lake.declare({ t: { columns: [id, asDate] } }).deploy({ openEngine: async () => engine });
  await older.pull({});
  const { refusals } = await older.check();
  expect(idsOf(refusals)).toEqual(['table-ahead']);
  await older.pull({ tables: ['t'], discard: [/--discard (\w+)/.exec(refusals[0].fix)![1]] });
  await older.ship(older.tables);
  expect(await rows('SELECT * FROM shop.t')).toEqual([[1, '2026-01-31']]);
});

describe("with Iceberg's Java library", () => {
  let peer: JavaPeer;
  const java = (action: string, more?: object) => peer.ask(action, { database: 'shop', table: 't' }, more);
  beforeEach(() => {
    peer = new JavaPeer(aws);
  });
  afterEach(() => peer.stop());

  test('a column is required once no row is NULL and no file lacks it', async () => {
    await ship({ t: { columns: [id] } });
    await rows('INSERT INTO shop.t VALUES 1, 2');
    await ship({ t: { columns: [id, 'note'] } });
    lake.declare({ t: { columns: [id, { name: 'note', required: true }], identifierFieldNames: ['note'] } });
    expect(await stopped()).toEqual([
      'refused',
      "required-has-nulls: column 'note', which is to be required, is NULL in 2 rows",
    ]);
    await rows(`UPDATE shop.t SET note = 'n' WHERE id = 1`);
    await rows('DELETE FROM shop.t WHERE id = 2');
    distort = (sql) => sql.replace('OPTIMIZE', 'UNSUPPORTED');
    expect(await stopped()).toEqual([
      expect.anything(),
      expect.stringMatching(/^required-lacks-files: .* 1 data file/),
    ]);
    distort = (sql) => sql;
    await ship();
    expect(await java('read', { filters: [{}] })).toEqual([[{ id: '1', note: 'n' }]]);
    expect(lake.metadataOf('t').properties).not.toHaveProperty('optimize_rewrite_delete_file_threshold');
  });

  test('health finds the file of a writer that held the old schema, and its repair brings the value back', async () => {
    await ship({ t: { columns: [id, 'day'] } });
    await rows(`INSERT INTO shop.t VALUES (1, '2026-01-31'), (2, NULL)`);
    await java('hold', { rows: [{ id: '3', day: '2026-02-01' }] });
    await ship({ t: { columns: [id, asDate] } });
    await rows('INSERT INTO shop.t VALUES (4, NULL)');
    const health = () => {
      const { locksDir, stages } = lake.synth();
      const [table] = stages[0].tables;
      return lateWriterFindings(
        engine,
        table,
        { database: 'shop' },
        readLock(locksDir!, table.path)!,
        lake.metadataOf('t'),
      );
    };
    expect(await health()).toEqual([]);
    await java('release');
    const [{ message, fix }] = await health();
    expect(message).toContain('1 row of 1 file');

    const [restored, backfill] = [/'(_lh_\w+)'/.exec(fix)![1], /backfill: '(.*)'\. Run/.exec(fix)![1]];
    const day = { name: 'day', type: DATE, backfill };
    await ship({ t: { columns: [id, day, restored], restoredColumns: [restored] } });
    await ship({ t: { columns: [id, day], droppedColumns: [restored] } });
    expect([await rows('SELECT day FROM shop.t WHERE id = 3'), await health()]).toEqual([[['2026-02-01']], []]);
  });
});

describe('a fill beside changes to what it reads or writes', () => {
  const struct = (...names: string[]) => IcebergType.struct(names.map((name) => ({ name, type: IcebergType.STRING })));
  const nested = (...names: string[]) => [
    { name: 's', type: struct(...names) },
    { name: 'l', type: IcebergType.list(struct(...names)) },
    { name: 'm', type: IcebergType.map(IcebergType.STRING, struct(...names)) },
  ];

  test('a stage that is behind keeps the nested fields that are dropped before a fill and restored after it', async () => {
    await ship({ t: { columns: [id, ...nested('a', 'b')] } });
    await rows(
      `INSERT INTO shop.t VALUES (1, ROW('A', 'B'), ARRAY[ROW('C', 'D')], MAP(ARRAY['k'], ARRAY[ROW('E', 'F')])), (2, NULL, NULL, NULL)`,
    );
    const paths = ['s.b', 'l.element.b', 'm.value.b'];
    const [s, ...others] = nested('a');
    const seen = { name: 'seen', backfill: 'json_format(CAST(ROW(s, l, m) AS json))' };
    lake.declare({ t: { columns: [id, s, ...others], droppedColumns: paths } });
    lake.declare({ t: { columns: [id, s, ...others, seen] } });
    lake.declare({ t: { columns: [id, { ...s, backfill: `CAST(ROW('X') AS row(a varchar))` }, ...others, seen] } });
    await ship({ t: { columns: [id, ...nested('a', 'b'), seen], restoredColumns: paths } });
    expect(await rows(`SELECT s.a, s.b, l[1].b, m['k'].b, seen FROM shop.t ORDER BY id`)).toEqual([
      ['A', 'B', 'D', 'F', '{"":{"a":"A"},"":[{"a":"C"}],"":{"k":{"a":"E"}}}'],
      ['X', null, null, null, '{"":null,"":null,"":null}'],
    ]);
  });

  test('a struct gains a field and is backfilled, and a required column is backfilled from a restored one', async () => {
    const s = { name: 's', type: struct('a', 'b') };
    await ship({ t: { columns: [id, s, 'code'] } });
    await rows(`INSERT INTO shop.t VALUES (1, ROW('A', 'B'), 'abc'), (2, NULL, 'def')`);
    await ship({ t: { columns: [id, s], droppedColumns: ['code'] } });
    const backfill = `CAST(ROW('x', 'y', 'z') AS row(a varchar, b varchar, c varchar))`;
    const loud = { name: 'loud', required: true, backfill: 'upper(code)' };
    await ship({
      t: { columns: [id, { ...s, type: struct('a', 'b', 'c'), backfill }, 'code', loud], restoredColumns: ['code'] },
    });
    expect(await rows('SELECT s.a, s.b, s.c, code, loud FROM shop.t ORDER BY id')).toEqual([
      ['A', 'B', null, 'abc', 'ABC'],
      ['x', 'y', 'z', 'def', 'DEF'],
    ]);
  });
});
