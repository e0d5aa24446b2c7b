import fc from 'fast-check';
import { ConnectedStage } from '../../../src/actions/connected-stage';
import { listSnapshots } from '../../../src/actions/snapshot/list';
import { publish } from '../../../src/actions/snapshot/publish';
import { createRef, dropRef, tagTables } from '../../../src/actions/snapshot/refs';
import { rollBack } from '../../../src/actions/snapshot/rollback';
import { type OpenTable, stageTables } from '../../../src/actions/snapshot/table';
import { parseDuration, parseTime, requireRefName } from '../../../src/actions/snapshot/typed';
import { SdkAccount } from '../../../src/aws/sdk-account';
import { AwsSession } from '../../../src/aws/session';
import { rollbackLines } from '../../../src/cli/snapshot-output';
import { IcebergOwnership, IcebergRule, IcebergType } from '../../../src/construct';
import type { Engine } from '../../../src/engine/engine';
import { applyUpdates } from '../../../src/iceberg/commit/apply';
import { commitFor } from '../../../src/iceberg/commit/commit-for';
import { currentLayout, type TableMetadata } from '../../../src/iceberg/metadata';
import { DAY_MS } from '../../../src/iceberg/retention';
import { LakehouseError } from '../../../src/support/errors';
import { snapshotAsOf } from '../../../src/warehouse/snapshots';
import { LoopbackAws } from '../../harness/aws/server';
import { REPOSITORY, writeFiles } from '../../harness/folders';
import { addressOf, idsOf, Lake, type Tables } from '../../harness/lake';
import { type Added, withSnapshot } from '../../harness/snapshots';

const { DATE, FLOAT, DOUBLE } = IcebergType;
const START = Date.parse('2026-01-01T00:00:00Z');
const HOUR = DAY_MS / 24;
/** Neighbouring ids that a double cannot tell apart. */
const idOf = (number: number) => 2n ** 62n + BigInt(number);
let written = 0;
beforeEach(() => (written = 0));

/** With one more commit, an hour after the one before. */
function withCommit(
  metadata: TableMetadata,
  { branch = 'main', ...added }: Added & { branch?: string } = {},
): TableMetadata {
  const parent = metadata.refs?.[branch]?.['snapshot-id'];
  const made = withSnapshot({ ...metadata, 'current-snapshot-id': parent }, added).snapshots!.at(-1)!;
  const entry = { 'snapshot-id': idOf(++written), 'timestamp-ms': START + written * HOUR };
  return {
    ...metadata,
    snapshots: [...(metadata.snapshots ?? []), { ...made, ...entry }],
    refs: { ...metadata.refs, [branch]: { type: 'branch', 'snapshot-id': entry['snapshot-id'] } },
    ...(branch === 'main' && {
      'current-snapshot-id': entry['snapshot-id'],
      'snapshot-log': [...(metadata['snapshot-log'] ?? []), entry],
    }),
  };
}

function without(metadata: TableMetadata, ...numbers: number[]): TableMetadata {
  const stays = (each: { 'snapshot-id': bigint }) => !numbers.map(idOf).includes(each['snapshot-id']);
  return {
    ...metadata,
    snapshots: metadata.snapshots!.filter(stays),
    'snapshot-log': metadata['snapshot-log']!.filter(stays),
  };
}

/** PyIceberg's expiry also erases the id of a parent that it removes. */
function withoutAsPyIceberg(metadata: TableMetadata, ...numbers: number[]): TableMetadata {
  const expired = without(metadata, ...numbers);
  const snapshots = expired.snapshots!.map((each) =>
    numbers.map(idOf).includes(each['parent-snapshot-id']!) ? { ...each, 'parent-snapshot-id': undefined } : each,
  );
  return { ...expired, snapshots };
}

/** As CREATE OR REPLACE TABLE, whose snapshot has no parent. */
function replaced(metadata: TableMetadata, change: object): TableMetadata {
  const layout = currentLayout(metadata);
  const columns = layout.columns.map((column) => ({ ...column, ...change }));
  return withCommit({ ...applyUpdates(metadata, commitFor(metadata, { ...layout, columns }).updates), refs: {} });
}

/** An Athena on which no row is in the way, unless `answer` says so. */
const athena = (answer: (sql: string) => unknown = () => {}): Engine => ({
  name: 'athena',
  async query(sql) {
    const bad = answer(sql) === 'bad';
    const rows = /^SELECT count_if/.test(sql) ? [Array(9).fill(Number(bad))] : bad ? [[1]] : [];
    return { columns: [{ name: 'a', type: 'integer' }], rows, warnings: [] };
  },
  close: async () => {},
});

class Shop extends Lake {
  static async with(tables: Tables, commits = 1): Promise<Shop> {
    const shop = await new Shop().ship(tables);
    for (const name of Object.keys(tables)) for (let at = 0; at < commits; at++) shop.add({}, name);
    return shop;
  }

  change(edit: (metadata: TableMetadata) => TableMetadata, name = 't'): void {
    this.tamper(name, (metadata) => Object.assign(metadata, edit(metadata)));
  }

  add(added: Parameters<typeof withCommit>[1] = {}, name = 't'): void {
    this.change((metadata) => withCommit(metadata, added), name);
  }

  async release(tables: Tables, answer?: (sql: string) => unknown): Promise<void> {
    const result = await this.declare(tables).deploy({ openEngine: async () => athena(answer) });
    expect(result).toMatchObject({ outcome: 'deployed', laterFindings: [] });
  }

  async open(more: object = {}): Promise<OpenTable> {
    const app = this.synth();
    const open = await stageTables(app, new ConnectedStage(app.stages[0], this.account))(app.stages[0].tables[0]);
    return { ...open, table: { ...open.table, ...more } };
  }

  /** The ids of what refuses it, or else its outcome. */
  async tryRollback(to: number | string): Promise<string> {
    const { findings, outcome } = await rollBack(
      await this.open(),
      String(typeof to === 'number' ? idOf(to) : to),
      false,
    );
    return idsOf(findings).join() || outcome;
  }

  async branch(): Promise<void> {
    expect((await createRef(await this.open(), { name: 'load', type: 'branch' }, true)).outcome).toBe('done');
  }

  async publish(answer?: (sql: string) => unknown, more?: object) {
    const open = await this.open(more);
    return publish(open, 'load', async () => ({ stage: open.app.stages[0], engine: athena(answer) }), true);
  }

  get head(): bigint | undefined {
    return this.metadataOf('t')['current-snapshot-id'];
  }
}

describe.each([
  ['Glue', addressOf('t'), 'glue:UpdateTable', {}],
  [
    'S3 Tables',
    { ...addressOf('t'), catalogId: '111111111111:s3tablescatalog/lake' },
    'iceberg:POST',
    { tableBucket: 'lake' },
  ],
])('in %s, through the SDK', (catalog, address, call, more) => {
  let aws: LoopbackAws;
  let first: OpenTable;
  const load = () => aws.entries.load(address)!.metadata;
  const open = async (): Promise<OpenTable> => {
    const account = new SdkAccount(new AwsSession({ projectDir: REPOSITORY }));
    const { metadata } = (await account.readTable(address)) as { metadata: TableMetadata };
    return { ...first, metadata, commit: (commit) => account.commit(address, commit) };
  };
  const race = (edit: (metadata: TableMetadata) => TableMetadata) => {
    aws.beforeCall = (each) => {
      if (each !== call) return;
      aws.beforeCall = undefined;
      aws.entries.save(address, edit(load()));
    };
  };
  beforeEach(async () => {
    aws = await new LoopbackAws().start();
    Object.assign(process.env, aws.env);
    aws.account.s3Tables.buckets.add('arn:aws:s3tables:us-east-1:111111111111:bucket/lake');
    first = await (await Shop.with({ t: { columns: ['a'] } }, 3)).open(more);
    aws.entries.save(address, first.metadata);
  });
  afterEach(() => aws.stop());

  test('a rollback is one commit that changes only refs and logs, and can be undone', async () => {
    const rest = ({ refs, ...metadata }: TableMetadata) => ({
      ...metadata,
      ...{ 'current-snapshot-id': 0, 'snapshot-log': 0, 'metadata-log': 0, 'last-updated-ms': 0 },
    });
    const before = load();
    const back = await rollBack(await open(), String(idOf(1)), true);
    expect(back.undone!.map(({ id }) => id)).toEqual(['4611686018427387907', '4611686018427387906']);
    expect([rest(load()), load()['metadata-log']!.length]).toEqual([rest(before), 1]);
    expect([load().refs!.main['snapshot-id'], snapshotAsOf(load(), Date.now() + 2000)!['snapshot-id']]).toEqual([
      idOf(1),
      idOf(1),
    ]);

    const { refs } = listSnapshots(load());
    if (catalog === 'Glue')
      expect(refs).toMatchObject([
        { snapshotId: String(idOf(3)), endsAt: new Date(first.now + 7 * DAY_MS).toISOString() },
      ]);
    else expect([refs, back.undo!.until]).toEqual([[], '2026-01-06T03:00:00.000Z']);
    const forward = await rollBack(await open(), /--to (\S+)/.exec(back.undo!.command)![1], true);
    expect([forward.restored!.length, forward.undone, load()['current-snapshot-id']]).toEqual([2, [], idOf(3)]);
  });

  test('a rollback whose answer is lost lands once', async () => {
    aws.fail(call, { kind: 'answer-lost', times: 1 });
    expect((await rollBack(await open(), String(idOf(1)), true)).outcome).toBe('done');
    expect(load()['snapshot-log']).toHaveLength(4);
  });

  const widen = (metadata: TableMetadata) => {
    const layout = currentLayout(metadata);
    const columns = [...layout.columns, { id: 9, name: 'b', type: 'string', required: false }];
    return applyUpdates(metadata, commitFor(metadata, { ...layout, columns }).updates);
  };
  test.each([
    ['a racing writer', (metadata: TableMetadata) => withCommit(metadata), 4],
    ['a racing deploy', widen, 3],
  ])('a rollback gives way to %s', async (_, edit, head) => {
    race(edit);
    const { findings } = await rollBack(await open(), String(idOf(1)), true);
    expect([idsOf(findings), load().refs]).toEqual([
      ['snapshot-overtaken'],
      { main: { type: 'branch', 'snapshot-id': idOf(head) } },
    ]);
  });

  test('a rollback is not made to a target that expires meanwhile', async () => {
    race((metadata) => without(metadata, 1));
    const result = await rollBack(await open(), String(idOf(1)), true).then(({ findings }) => findings[0]?.id, String);
    expect([result, load()['current-snapshot-id']]).toEqual([
      expect.stringMatching(/snapshot-overtaken|unknown snapshot/),
      idOf(3),
    ]);
  });

  if (catalog === 'Glue') {
    test('a tag and a racing writer both land', async () => {
      race(withCommit);
      await createRef(await open(), { name: 'close', type: 'tag' }, true);
      expect(load().refs).toMatchObject({ main: { 'snapshot-id': idOf(4) }, close: { 'snapshot-id': idOf(3) } });
    });
  }
});

describe('a rollback is refused', () => {
  const asDate = { t: { columns: [{ name: 'day', type: DATE, convert: 'CAST(day AS date)' }] } };

  test('to before a fill, also once the snapshots that show the order have expired', async () => {
    const shop = await Shop.with({ t: { columns: ['day'] } });
    await shop.release(asDate, (sql) => sql.startsWith('UPDATE') && shop.add());
    for (let at = 0; at < 3; at++) shop.add();
    expect((await rollBack(await shop.open(), String(idOf(1)), true)).findings).toMatchObject([
      { id: 'snapshot-before-fill', field: 'day', fix: expect.stringContaining(`complete in snapshot ${idOf(2)}`) },
    ]);
    expect(await shop.tryRollback(2)).toBe('planned');
    shop.change((metadata) => without(metadata, 2, 3));
    expect([await shop.tryRollback(1), await shop.tryRollback(4)]).toEqual(['snapshot-before-fill', 'planned']);
  });

  test('to before a fill that found the table emptied', async () => {
    const shop = await Shop.with({ t: { columns: ['day'] } }, 2);
    shop.tamper(
      't',
      ({ snapshots }) => (snapshots[1].summary = { 'total-data-files': '0', 'total-delete-files': '0' }),
    );
    await shop.release(asDate);
    shop.add();
    expect([await shop.tryRollback(1), await shop.tryRollback(2)]).toEqual(['snapshot-before-fill', 'planned']);
  });

  test('to rows that were rolled back before a fill that had nothing to write', async () => {
    const shop = await Shop.with({ t: { columns: ['a', 'day'] } }, 2);
    await rollBack(await shop.open(), String(idOf(1)), true);
    await shop.release({ t: { columns: ['a', ...asDate.t.columns] } });
    shop.add();
    shop.add();
    expect(await Promise.all([1, 2, 3].map((to) => shop.tryRollback(to)))).toEqual([
      'planned',
      'snapshot-before-fill',
      'planned',
    ]);
  });

  test.each([
    [{ type: 'long' }, 'snapshot-misread'],
    [{ id: 9 }, 'snapshot-misread'],
    [{}, 'planned'],
  ])('past a job that replaced the table, only if its columns changed: %j is %s', async (change, outcome) => {
    const shop = await Shop.with({ t: { columns: ['a'] } }, 2);
    shop.change((metadata) => replaced(metadata, change));
    expect(await shop.tryRollback('2026-01-01 02:30')).toBe(outcome);
  });

  test('while a fill is open, as are a branch and its publication', async () => {
    const shop = await Shop.with({ t: { columns: ['day'] } }, 2);
    const stop = (sql: string) => {
      if (sql.startsWith('UPDATE')) throw new LakehouseError('cut off');
    };
    await shop.declare(asDate).deploy({ openEngine: async () => athena(stop) });
    const others = [await createRef(await shop.open(), { name: 'b', type: 'branch' }, true), await shop.publish()];
    expect([await shop.tryRollback(1), ...others.flatMap(({ findings }) => idsOf(findings))]).toEqual(
      Array(3).fill('snapshot-fill-open'),
    );
  });

  test('to before a column became required, but not to the snapshot at which it did', async () => {
    const shop = await Shop.with({ t: { columns: ['a'] } }, 2);
    await shop.release({ t: { columns: [{ name: 'a', required: true }, 'added'] } });
    shop.add();
    expect([await shop.tryRollback(1), await shop.tryRollback(2)]).toEqual(['snapshot-before-required', 'planned']);
  });

  test('to equality deletes on a dropped column', async () => {
    const [a, b] = ['a', 'b'].map((name) => ({ name, required: true }));
    const shop = await Shop.with({ t: { columns: [a, b, 'c'], identifierFieldNames: ['a'] } });
    shop.add({ equalityDeletes: 1 });
    await shop.release({
      t: { columns: [a, b], identifierFieldNames: ['b'], droppedColumns: ['c'], writersStopped: true },
    });
    shop.add({ compacts: true });
    expect(await shop.tryRollback(2)).toBe('planned');
    await shop.release({
      t: { columns: [b], identifierFieldNames: ['b'], droppedColumns: ['a', 'c'], writersStopped: true },
    });
    expect([await shop.tryRollback(1), await shop.tryRollback(2)]).toEqual(['planned', 'snapshot-deletes-unreadable']);
    // Time travel fails on those deletes too.
    const { findings } = await rollBack(await shop.open(), String(idOf(2)), false);
    expect(findings[0].fix).toBe('Choose a later snapshot.');
  });

  test('to files that Trino would misread, and that compaction had replaced', async () => {
    const shop = await Shop.with({ t: { columns: ['a'] } });
    await shop.release({ t: { columns: [{ name: 'b', renamedFrom: 'a' }] } });
    shop.add({ compacts: true });
    await shop.release({ t: { columns: ['b', 'a'] } });
    shop.add();
    expect([await shop.tryRollback(1), await shop.tryRollback(2)]).toEqual(['snapshot-misread', 'planned']);
  });

  test('to narrower files that Trino would misread, and it warns of a rollback that has no way back', async () => {
    const shop = await Shop.with({ t: { columns: [{ name: 'f', type: FLOAT }] } }, 2);
    shop.tamper(
      't',
      ({ snapshots }) => (snapshots[1].summary = { 'total-data-files': '0', 'total-delete-files': '0' }),
    );
    await shop.release({ t: { columns: [{ name: 'f', type: DOUBLE }] } });
    expect(await shop.tryRollback(1)).toBe('snapshot-misread');
    shop.change((metadata) => ({ ...metadata, 'current-snapshot-id': idOf(1) }));
    expect(await rollBack(await shop.open(), String(idOf(2)), true)).toMatchObject({
      outcome: 'done',
      findings: [{ id: 'rollback-final' }],
      undo: undefined,
    });
  });

  test("to files that have none of a struct's fields", async () => {
    const withFields = (...names: string[]) => ({
      name: 's',
      type: IcebergType.struct(names.map((name) => ({ name, type: DATE }))),
    });
    const shop = await Shop.with({ t: { columns: [withFields('a')] } });
    await shop.release({ t: { columns: [withFields('a', 'b'), 'c'] } });
    shop.add({ compacts: true });
    expect(await rollBack(await shop.open(), String(idOf(1)), false)).toMatchObject({
      outcome: 'planned',
      newerColumns: ['c'],
    });
    // As another engine may do. The lock would refuse it.
    shop.change((metadata) => {
      const {
        columns: [struct, other],
        ...layout
      } = currentLayout(metadata);
      const columns = [{ ...struct, fields: struct.fields!.slice(1) }, other];
      return applyUpdates(metadata, commitFor(metadata, { ...layout, columns }).updates);
    });
    shop.add();
    expect([await shop.tryRollback(1), await shop.tryRollback(2)]).toEqual(['snapshot-misread', 'planned']);
  });

  test('as a way round the audit of a branch', async () => {
    const shop = await Shop.with({ t: { columns: ['a'] } });
    await shop.branch();
    shop.add({ branch: 'load' });
    shop.add({ branch: 'load' });
    expect([await shop.tryRollback('load'), await shop.tryRollback(2)]).toEqual(Array(2).fill('snapshot-unpublished'));
    expect((await rollBack(await shop.open(), 'load', false)).findings[0].fix).toContain('snapshot publish');
    await dropRef(await shop.open(), 'load', true);
    expect(await shop.tryRollback(3)).toBe('snapshot-unpublished');
    shop.tamper('t', ({ refs }) => (refs.staged = { type: 'tag', 'snapshot-id': idOf(3) }));
    expect(await shop.tryRollback('staged')).toBe('snapshot-unpublished');
  });
});

describe.each([
  ['keeps', without],
  ['erases', withoutAsPyIceberg],
])("after an expiry that %s a parent's id", (_, expire) => {
  test.each(['main', 'load'])(
    'an old snapshot is not taken for the expired one before a commit to %s',
    async (branch) => {
      const shop = await Shop.with({ t: { columns: ['a'] } }, 2);
      await shop.branch();
      shop.add({ branch });
      await shop.publish();
      shop.change((metadata) => expire(metadata, 2));
      expect(await shop.tryRollback('2026-01-01 02:30')).toBe('snapshot-missing');
      expect(listSnapshots(shop.metadataOf('t')).snapshots.map(({ isOutsideMain }) => isOutsideMain)).toEqual([
        false,
        false,
      ]);
      expect(await rollBack(await shop.open(), String(idOf(1)), false)).toMatchObject({
        restored: [],
        passesExpired: true,
      });
    },
  );
});

test('a time finds the snapshot that was current, and never an older one in place of an expired one', async () => {
  const shop = await Shop.with({ t: { columns: ['a'] } }, 4);
  const result = await rollBack(await shop.open(), '2026-01-01 02:30', false);
  expect(rollbackLines(result).slice(0, 2)).toEqual([
    'A time with no zone is in UTC: 2026-01-01 02:30:00.000 UTC.',
    `Would roll shop.t back to snapshot ${idOf(2)} of 2026-01-01 02:00:00.000 UTC.`,
  ]);
  expect([shop.head, (await rollBack(await shop.open(), '2026-01-01T02:30+01:00', false)).target!.id]).toEqual([
    idOf(4),
    String(idOf(1)),
  ]);
  await expect(shop.tryRollback('2999-01-01')).rejects.toThrow('is in the future; a time with no zone is in UTC');
  shop.change((metadata) => without(metadata, 2));
  const targets = ['2026-01-01 02:30', '2026-01-01', 2, 'nightly', 'constructor'];
  expect(await Promise.all(targets.map((to) => shop.tryRollback(to)))).toEqual(Array(5).fill('snapshot-missing'));
  shop.change((metadata) => without(metadata, 3));
  expect(await rollBack(await shop.open(), String(idOf(1)), false)).toMatchObject({
    undone: [{ id: String(idOf(4)) }],
    restored: [],
    passesExpired: true,
  });
});

test('after any commits and rollbacks, what is said to be undone and restored is the difference in main', async () => {
  const first = await (await Shop.with({ t: { columns: ['a'] } })).open();
  const property = fc.asyncProperty(fc.array(fc.option(fc.nat()), { maxLength: 25 }), async (steps) => {
    written = 1;
    let { metadata } = first;
    let main = [String(idOf(1))];
    const lines = new Map([[main[0], main]]);
    for (const step of [null, ...steps].flatMap((each) => (each === null || each % 2 ? [null] : [each / 2]))) {
      if (step === null) {
        metadata = withCommit(metadata);
        main = [String(idOf(written)), ...main];
        lines.set(main[0], main);
        continue;
      }
      const next = [...lines.values()][step % lines.size];
      const commit: OpenTable['commit'] = async ({ updates }) => {
        metadata = applyUpdates(metadata, updates);
      };
      const { undone = [], restored = [] } = await rollBack({ ...first, metadata, commit }, next[0], true);
      expect([undone, restored].map((each) => each.map(({ id }) => id))).toEqual([
        main.filter((id) => !next.includes(id)),
        next.filter((id) => !main.includes(id)),
      ]);
      main = next;
      expect(listSnapshots(metadata).snapshots.flatMap(({ id, isOutsideMain }) => (isOutsideMain ? [] : id))).toEqual(
        main,
      );
    }
  });
  await fc.assert(property, { seed: 21, numRuns: 60 });
});

test('a watched table is never changed', async () => {
  const shop = await Shop.with({ t: { columns: ['a'] } }, 2);
  await shop.branch();
  shop.add({ branch: 'load' });
  const [open, before] = [await shop.open({ ownership: 'watched' }), shop.metadataOf('t')];
  const results = [
    await rollBack(open, String(idOf(1)), true),
    await createRef(open, { name: 'x', type: 'tag' }, true),
    await dropRef(open, 'load', true),
    await shop.publish(undefined, { ownership: 'watched' }),
  ];
  expect([results.flatMap(({ findings }) => idsOf(findings)), shop.metadataOf('t')]).toEqual([
    Array(4).fill('snapshot-watched'),
    before,
  ]);
});

test('a tag of many tables reports each, and a second run completes it and moves none', async () => {
  const columns = ['a'];
  const shop = await Shop.with({
    ...{ t: { columns }, adopted: { columns, ownership: IcebergOwnership.ADOPTED }, denied: { columns } },
    ...{ people: { columns: [{ name: 'a', pii: true }] }, s3: { columns }, watched: { columns } },
  });
  await shop.ship({ ...shop.tables, empty: { columns } });
  const { app } = await shop.open();
  const kinds: Record<string, object> = { s3: { tableBucket: 'lake' }, watched: { ownership: 'watched' } };
  const tables = app.stages[0].tables.map((table) => ({ ...table, ...kinds[table.table] }));
  const opener = stageTables(app, new ConnectedStage(app.stages[0], shop.account), () => START + 100 * DAY_MS);
  const run = async (keepMs?: number) => {
    const open = async (table: (typeof tables)[number]) => {
      if (table.table === 'denied' && !keepMs) throw new LakehouseError('denied');
      return opener(table);
    };
    const results = await tagTables(open, tables, { name: 'close', keepMs }, true);
    return Object.fromEntries(
      results.map((each) => [each.table.slice(5), ('findings' in each && each.findings[0]?.id) || each.outcome]),
    );
  };
  const always = { s3: 'ref-stops-expiry', watched: 'skipped', empty: 'skipped' };
  expect(await run()).toEqual({ ...always, t: 'done', adopted: 'done', denied: 'failed', people: 'ref-needs-end' });
  shop.add();
  expect(await run(30 * DAY_MS)).toEqual({
    ...always,
    t: 'unchanged',
    adopted: 'unchanged',
    denied: 'done',
    people: 'done',
  });
  expect(['t', 'people'].map((name) => listSnapshots(shop.metadataOf(name)).refs)).toMatchObject([
    [{ snapshotId: String(idOf(1)), endsAt: undefined }],
    [{ endsAt: new Date(START + 130 * DAY_MS).toISOString() }],
  ]);
  expect(idsOf((await createRef(await shop.open(), { name: 'close', type: 'branch' }, true)).findings)).toEqual([
    'ref-name-taken',
  ]);
  expect((await shop.check()).findings).toEqual([]);
});

test('a tag of a table whose writer kept no refs keeps main beside it', async () => {
  const shop = await Shop.with({ t: { columns: ['a'] } });
  shop.tamper('t', (metadata) => delete metadata.refs);
  await createRef(await shop.open(), { name: 'constructor', type: 'tag' }, true);
  expect(Object.keys(shop.metadataOf('t').refs!)).toEqual(['main', 'constructor']);
});

describe('publish', () => {
  const table = (...columns: unknown[]) => ({ t: { columns, rules: [IcebergRule.notNull('a')] } });
  const loaded = async () => {
    const shop = await Shop.with(table('a'));
    await shop.branch();
    shop.add({ branch: 'load' });
    return shop;
  };

  test('audits the head of the branch, through views too, and leaves other tables and times alone', async () => {
    const shop = await loaded();
    await shop.ship({ ...shop.tables, other: { columns: ['a'] } });
    writeFiles(shop.folder, {
      'views/shop/v.sql': 'TABLE t',
      'smoke/c.sql': "SELECT 'check' FROM v, other o, t FOR VERSION AS OF 1; SELECT 'unrelated' FROM other",
    });
    for (const failing of ['count_if', "'check'"]) {
      const { outcome, findings } = await shop.publish((sql) => sql.includes(failing) && 'bad');
      expect([outcome, findings.length, shop.head]).toEqual(['refused', 1, idOf(1)]);
    }
    const sent: string[] = [];
    expect([(await shop.publish((sql) => sent.push(sql))).outcome, shop.head]).toEqual(['done', idOf(2)]);
    expect(sent.filter((sql) => !sql.includes(`FOR VERSION AS OF ${idOf(2)} `))).toEqual([]);
    expect(sent.find((sql) => sql.includes("'check'"))).toMatch(/other o, "shop".t FOR VERSION AS OF 1$/);
    expect((await shop.publish()).outcome).toBe('unchanged');
  });

  test.each(['main', 'load'])('gives way to a racing writer of %s', async (branch) => {
    const shop = await loaded();
    const { findings } = await shop.publish((sql) => sql.includes('count_if') && shop.add({ branch }));
    expect([idsOf(findings), shop.head]).toEqual([['snapshot-overtaken'], idOf(branch === 'main' ? 3 : 1)]);
  });

  test('refuses a branch that is behind main', async () => {
    const shop = await loaded();
    shop.add();
    expect([idsOf((await shop.publish()).findings), shop.head]).toEqual([['branch-behind'], idOf(3)]);
  });

  test('refuses a branch of an older schema, and one whose earlier commits may lack a required value', async () => {
    const shop = await loaded();
    await shop.release(table({ name: 'a', required: true }));
    expect(idsOf((await shop.publish()).findings)).toEqual(['branch-schema-old']);
    shop.add({ branch: 'load' });
    expect(idsOf((await shop.publish()).findings)).toEqual(['snapshot-before-required']);
  });

  test('does not take rules that Athena cannot run for passed', async () => {
    const shop = await Shop.with({ t: { ...table('a').t, formatVersion: 3 } });
    await shop.branch();
    shop.add({ branch: 'load' });
    expect(await shop.publish()).toMatchObject({
      outcome: 'refused',
      findings: [{ id: 'smoke-skipped' }, { id: 'branch-unaudited' }],
    });
  });
});

test.each([
  ['12h', 0.5],
  ['30 days', 30],
  [' 2W', 14],
  ['13mo', 403],
  ['1 year', 366],
])('--keep %s is %d days', (text, days) => expect(parseDuration(text)).toBe(days * DAY_MS));

test.each(['30', '3m', '0d', '-1d', '1.5y', ''])("--keep '%s' is refused", (text) =>
  expect(() => parseDuration(text)).toThrow('such as 12h'),
);

test.each([
  ['2026-01-31 09:30', false],
  ['2026-01-31T09:30:00Z', true],
  ['2026-01-31 09:30:00.000 UTC', true],
  ['2026-1-31 10:30:00,0+0100', true],
  ['2026-01-31 04:30 -05:00', true],
])('%s is half past nine in UTC', (text, hasZone) =>
  expect(parseTime(text)).toEqual({ milliseconds: Date.parse('2026-01-31T09:30:00Z'), hasZone }),
);

test.each(['2026-02-30', '2026-01-31 09:30 CET', '2026-01-31 9pm'])('the time %s is refused', (text) =>
  expect(() => parseTime(text)).toThrow(text),
);

test.each(['Main', '202601', '2026-01-31', "it's", '__proto__', ''])("'%s' names no new ref", (name) =>
  expect(() => requireRefName(name)).toThrow(`'${name}'`),
);
