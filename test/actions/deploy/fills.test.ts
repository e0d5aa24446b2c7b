import * as path from 'node:path';
import { lockTables } from '../../../src/actions/lock/lock';
import { CONTEXT } from '../../../src/assembly/context';
import { IcebergType } from '../../../src/construct/iceberg-type';
import { IcebergFormatVersion, IcebergOwnership } from '../../../src/construct/table-props';
import { type Engine, QueryError } from '../../../src/engine/engine';
import { hasErrors } from '../../../src/findings/finding';
import { currentLayout } from '../../../src/iceberg/metadata';
import { followMapping, NAME_MAPPING } from '../../../src/iceberg/name-mapping';
import { describeStep } from '../../../src/planning/steps';
import { SimulatedAccount } from '../../../src/simulator/account';
import { listFiles, readText } from '../../../src/support/files';
import { idsOf, Lake } from '../../harness/lake';

const asDate = { name: 'day', type: IcebergType.DATE, convert: 'CAST(day AS date)' };
/** The column `s`. A field is an int unless it says otherwise. */
const struct = (...fields: (string | object)[]) => ({
  name: 's',
  type: IcebergType.struct(
    fields.map((field) => ({ type: IcebergType.INT, ...(typeof field === 'string' ? { name: field } : field) }) as any),
  ),
});
const stepsOf = async (lake: Lake) => (await lake.check()).steps.map((step) => describeStep(step).kind);
const columnsOf = (lake: Lake) =>
  currentLayout(lake.metadataOf('t')).columns.map(({ id, name, type }) => `${id} ${name} ${type}`);

/** An engine that finds no row in the way, and none pending. `before` sees each statement. */
const withNoRowsInTheWay = (before: (sql: string) => unknown = () => {}) => ({
  openEngine: async (): Promise<Engine> => ({
    name: 'athena',
    async query(sql) {
      await before(sql);
      return { columns: [], rows: [Array(9).fill(0n)], warnings: [] };
    },
    close: async () => {},
  }),
});

describe.each([undefined, IcebergOwnership.ADOPTED])('with ownership %s', (ownership) => {
  const table = (columns: unknown[], more = {}) => ({ t: { ownership, columns, ...more } });
  const withRows = async (columns: unknown[]) => {
    const lake = await new Lake().ship(table(columns));
    lake.write('t');
    return lake;
  };

  test('an empty table needs no query, and its commit asserts that it is still empty', async () => {
    const next = table([asDate, { name: 'n', required: true, backfill: `'x'` }]);
    const lake = (await new Lake().ship(table(['day']))).declare(next);
    expect(await stepsOf(lake)).toEqual(['commit-revision', 'deploy-stack', 'verify']);
    expect(columnsOf(await lake.ship(next))).toEqual(['2 day date', '3 n string']);

    const raced = (await new Lake().ship(table(['day']))).declare(next);
    const commit = raced.simulated.commit.bind(raced.simulated);
    raced.simulated.commit = async (...request) => raced.write('t') ?? commit(...request);
    expect([idsOf((await raced.deploy()).laterFindings), columnsOf(raced)]).toEqual([
      ['deploy-overtaken'],
      ['1 day string'],
    ]);
  });

  test.each([
    [IcebergFormatVersion.V2, /Or give the column a backfill/],
    [IcebergFormatVersion.V1, /Or make the column optional again.* cannot have a backfill, as it has format version 1/],
  ])(
    'for NULLs in a required column of format %s, a backfill is offered only if it can run',
    async (formatVersion, fix) => {
      const lake = await new Lake().ship(table(['note'], { formatVersion }));
      lake.write('t');
      lake.declare(table([{ name: 'note', required: true }], { formatVersion }));
      const query = async () => ({ columns: [], rows: [[1n]], warnings: [] });
      const { findings, laterFindings } = await lake.deploy({
        openEngine: async () => ({ name: 'athena', query, close: async () => {} }),
      });
      expect([...findings, ...laterFindings]).toMatchObject([
        { id: 'required-has-nulls', fix: expect.stringMatching(fix) },
      ]);
    },
  );

  test('a writer that commits after the proof makes the fill go round again', async () => {
    const lake = (await withRows(['day'])).declare(table([asDate]));
    const sent: string[] = [];
    const { outcome } = await lake.deploy(
      withNoRowsInTheWay((sql) => sent.push(sql.split(' ')[0]) === 3 && lake.write('t')),
    );
    expect([outcome, sent]).toEqual(['deployed', ['SELECT', 'UPDATE', 'SELECT', 'UPDATE', 'SELECT']]);
    expect([columnsOf(lake), await stepsOf(lake)]).toEqual([['2 day date'], ['deploy-stack']]);
  });

  test('a column that someone renames during the fill is not closed', async () => {
    const lake = (await withRows(['day'])).declare(table([asDate]));
    const rename = ({ schemas }: any) => Object.assign(schemas.at(-1).fields[0], { name: 'theirs' });
    const { laterFindings } = await lake.deploy(
      withNoRowsInTheWay((sql) => sql.startsWith('UPDATE') && lake.tamper('t', rename)),
    );
    expect([idsOf(laterFindings), columnsOf(lake)[0]]).toEqual([['deploy-overtaken'], '1 theirs string']);
  });

  test('an expression that is corrected after it has run here needs a decision, and does not run again', async () => {
    const lake = (await withRows(['day'])).declare(table([asDate]));
    await lake.deploy(withNoRowsInTheWay());
    lake.declare(table([{ ...asDate, convert: 'date(day)' }]));
    expect(idsOf((await lake.check()).refusals)).toEqual(['fill-edited']);
    await lake.pull({ tables: ['t'] });
    await lake.ship(lake.tables);
    expect((await lake.check()).findings).toEqual([]);
  });

  test('check notices a rollback to before a fill', async () => {
    const lake = (await withRows(['day'])).declare(table([asDate]));
    await lake.deploy(withNoRowsInTheWay((sql) => sql.startsWith('UPDATE') && lake.write('t')));
    lake.write('t');
    expect((await lake.check()).findings).toEqual([]);
    lake.tamper('t', (metadata) => Object.assign(metadata, { 'current-snapshot-id': 1n }));
    expect(idsOf((await lake.check()).findings)).toEqual(['fill-rolled-back']);
  });

  test('equality deletes and branches stop a fill, and a fill whose column is dropped later is not run', async () => {
    const lake = (await withRows(['day', 'x'])).declare(table([asDate, 'x']));
    lake.write('t', { equalityDeletes: 1 });
    expect((await lake.check()).refusals).toMatchObject([
      { id: 'fill-impossible', fix: expect.stringContaining('OPTIMIZE') },
    ]);
    lake.write('t', { compacts: true });
    lake.tamper('t', ({ refs }) => Object.assign(refs, { audit: refs.main }));
    expect((await lake.check()).refusals[0].message).toContain("branch 'audit'");
    await lake.ship(table(['x'], { droppedColumns: ['day'] }));
  });

  test('a name does not go to a column that was never filled here, and restoredColumns is the way back', async () => {
    const lake = await withRows(['day']);
    lake.declare(table(['day', 'ts']));
    lake.declare(table([{ name: 'day', renamedFrom: 'ts' }], { droppedColumns: ['day'] }));
    expect(idsOf((await lake.check()).refusals)).toEqual(['replacement-unfilled']);
    await lake.ship(table(['day', { name: 'ts', renamedFrom: 'day' }], { restoredColumns: ['day'] }));
    expect(columnsOf(lake)).toEqual(['1 day string', '2 ts string']);
  });

  test.each([
    ['converted', { name: 'code', type: IcebergType.LONG, convert: 'CAST(code AS bigint)' }],
    ['widened', { name: 'code', type: IcebergType.LONG }],
  ])('a column that is dropped, restored and then %s keeps its values through the fills between', async (_, last) => {
    const code = { name: 'code', type: IcebergType.INT, ...('convert' in last && { type: IcebergType.STRING }) };
    const [first, second] = ['first', 'second'].map((name) => ({ name, backfill: 'id' }));
    const lake = await withRows(['id', code]);
    lake.declare(table(['id', first], { droppedColumns: ['code'] }));
    lake.declare(table(['id', first, code], { restoredColumns: ['code'] }));
    lake.declare(table(['id', first, code, second]));
    lake.declare(table(['id', first, last, second]));
    const hadIt: boolean[] = [];
    const { outcome } = await lake.deploy(
      withNoRowsInTheWay(() => hadIt.push(columnsOf(lake).some((each) => each.startsWith('2 ')))),
    );
    expect([outcome, new Set(hadIt)]).toEqual(['deployed', new Set([true])]);
  });

  test('nested names that a name mapping refuses on the way to a fill do not stop it once they are changed', async () => {
    const lake = await new Lake(new SimulatedAccount({ omitted: 'cleared' })).ship(
      table(['id', struct({ name: 'x' })]),
    );
    const mapping = [
      { 'field-id': 1, names: ['id'] },
      { 'field-id': 2, names: ['s'], fields: [{ 'field-id': 3, names: ['x'] }] },
    ];
    lake.tamper('t', ({ properties }) => Object.assign(properties, { [NAME_MAPPING]: JSON.stringify(mapping) }));
    lake.write('t');
    const filled = { name: 'n', backfill: 'CAST(s.passing AS varchar)' };
    lake.declare(table(['id', struct({ name: 'passing', renamedFrom: 'x' })]));
    lake.declare(table(['id', struct({ name: 'passing' }, { name: 'x' }), filled]));
    expect(idsOf((await lake.check()).refusals)).toContain('mapped-name-reused');

    lake.declare(table(['id', struct({ name: 'y', renamedFrom: 'passing' }, { name: 'z', renamedFrom: 'x' }), filled]));
    const nested = () => currentLayout(lake.metadataOf('t')).columns[1].fields!.map(({ name }) => name);
    const seen = new Set<string>();
    const { outcome } = await lake.deploy(withNoRowsInTheWay(() => seen.add(nested()[0])));
    expect([outcome, [...seen], nested()]).toEqual(['deployed', ['x', 'passing'], ['y', 'z']]);
  });

  test.each([
    ['names it', 'CAST(s.id AS varchar)'],
    ['writes its name into the value', 'json_format(CAST(s AS json))'],
  ])('a nested field under its temporary name keeps its own for an expression that %s', async (_, backfill) => {
    const lake = await new Lake(new SimulatedAccount({ omitted: 'cleared' })).ship(table(['id', struct('x')]));
    const { text } = followMapping('[]', [], currentLayout(lake.metadataOf('t')).columns);
    lake.tamper('t', ({ properties }) => Object.assign(properties, { [NAME_MAPPING]: text }));
    lake.write('t');
    const filled = { name: 'n', backfill };
    lake.declare(table(['id', struct({ name: 'id', renamedFrom: 'x' })]));
    lake.declare(table(['id', struct({ name: 'id' }), filled]));
    lake.declare(table(['id', struct({ name: 'code', renamedFrom: 'id' }), filled]));
    const sent: string[] = [];
    expect((await lake.deploy(withNoRowsInTheWay((sql) => sent.push(sql)))).outcome).toBe('deployed');
    const named = backfill.replace(/\bs\b/, 'CAST("s" AS row("id" integer))');
    expect(sent.filter((sql) => !sql.includes(named))).toEqual([]);
  });

  test('a nested field that is dropped before a fill and restored after it is there while the rows are rewritten', async () => {
    const filled = { name: 'n', backfill: 'json_format(CAST(s AS json))' };
    const lake = await withRows([struct('a', 'b')]);
    lake.declare(table([struct('a')], { droppedColumns: ['s.b'] }));
    lake.declare(table([struct('a'), filled]));
    lake.declare(table([struct('a', 'b'), filled], { restoredColumns: ['s.b'] }));
    const seen: unknown[] = [];
    const look = (sql: string) => {
      const fields = currentLayout(lake.metadataOf('t')).columns[0].fields!.map(({ name }) => name);
      if (sql.startsWith('UPDATE')) seen.push(fields, sql.includes('AS row("a" integer)'));
      if (seen.length === 2) throw new Error('killed');
    };
    await lake.deploy(withNoRowsInTheWay(look)).catch(() => {});
    // The next deploy goes on with the open fill.
    expect((await stepsOf(lake)).slice(0, 2)).toEqual(['count-rows', 'fill']);
    seen.push('again');
    expect((await lake.deploy(withNoRowsInTheWay(look))).outcome).toBe('deployed');
    expect(seen).toEqual([['a', 'b'], true, 'again', ['a', 'b'], true]);
  });

  describe('with a struct', () => {
    const filled = { name: 'n', backfill: 'CAST(s.b AS varchar)' };
    const sentBy = async (lake: Lake) => {
      const sent: string[] = [];
      expect((await lake.deploy(withNoRowsInTheWay((sql) => sent.push(sql)))).outcome).toBe('deployed');
      return sent;
    };

    test('the rows that wait for a backfill are counted before its nested source goes, in the type that it has by then', async () => {
      const lake = await withRows([struct('a', 'b', 'c')]);
      await sentBy(lake.declare(table([struct('a', 'b', 'c'), filled])));
      const wide = { name: 'b', type: IcebergType.LONG };
      expect(await sentBy(lake.declare(table([struct('a', wide), filled], { droppedColumns: ['s.c'] })))).toEqual([]);
      const sent = await sentBy(lake.declare(table([struct('a'), filled], { droppedColumns: ['s.b'] })));
      expect(sent).toEqual([expect.stringContaining('row("a" integer, "b" bigint, "c" integer)')]);
    });

    test('lossyColumns lets the nested source of a backfill go with no count', async () => {
      const lake = await withRows([struct('a', 'b')]);
      await sentBy(lake.declare(table([struct('a', 'b'), filled])));
      const markers = { droppedColumns: ['s.b'], lossyColumns: ['n'] };
      expect(await sentBy(lake.declare(table([struct('a'), filled], markers)))).toEqual([]);
    });

    test('its sort order stays whole while it is backfilled, though the sorted field is renamed', async () => {
      const sortedBy = (sourceColumn: string) => ({ sortOrder: [{ sourceColumn }] });
      const lake = await new Lake().ship(table([struct('a', 'b')], sortedBy('s.a')));
      lake.write('t');
      const backfill = 'CAST(ROW(1, 2) AS row(x integer, b integer))';
      await sentBy(
        lake.declare(table([{ ...struct({ name: 'x', renamedFrom: 'a' }, 'b'), backfill }], sortedBy('s.x'))),
      );
      const sources = lake
        .metadataOf('t')
        ['sort-orders'].flatMap(({ fields }) => fields.map((field) => field['source-id']));
      expect(sources).toEqual([2]);
    });

    const lendName = (lake: Lake) => {
      lake.declare(table([struct('a')], { droppedColumns: ['s.b'] }));
      lake.declare(table([struct({ name: 'b', renamedFrom: 'a' })]));
      lake.declare(table([struct('b'), filled]));
      lake.declare(table([struct({ name: 'z', renamedFrom: 'b' }), filled]));
      return lake.declare(table([struct('z', 'b'), filled], { restoredColumns: ['s.b'] }));
    };

    test('a table with a name mapping keeps a field whose name another has during a fill', async () => {
      const lake = await new Lake(new SimulatedAccount({ omitted: 'cleared' })).ship(table([struct('a', 'b')]));
      const { text } = followMapping('[]', [], currentLayout(lake.metadataOf('t')).columns);
      lake.tamper('t', ({ properties }) => Object.assign(properties, { [NAME_MAPPING]: text }));
      lake.write('t');
      await sentBy(lendName(lake));
      expect(currentLayout(lake.metadataOf('t')).columns[0].fields).toMatchObject([{ id: 2 }, { id: 3, name: 'b' }]);
    });

    test('a fill that would write files with another field under a name is refused until a rewrite follows', async () => {
      const lake = lendName(await withRows([struct('a', 'b')]));
      expect(idsOf((await lake.check()).refusals)).toEqual(['reused-name-misread']);
      await sentBy(lake.declare(table([struct('z', 'b'), filled], { rewrittenColumns: ['s'] })));
    });
  });

  test('a required column that is optional only between two revisions stays required through a fill there', async () => {
    const [email, filled] = [
      { name: 'email', required: true },
      { name: 'n', backfill: 'id' },
    ];
    const lake = await withRows(['id', email]);
    lake.declare(table(['id', 'email']));
    lake.declare(table(['id', 'email', filled]));
    lake.declare(table(['id', email, filled]));
    expect(await stepsOf(lake)).not.toContain('require');
    expect((await lake.deploy(withNoRowsInTheWay())).outcome).toBe('deployed');
    expect(currentLayout(lake.metadataOf('t')).columns[1].required).toBe(true);
  });

  test('a stage that has a misread change already is only warned of it', async () => {
    const [narrow, wide] = [IcebergType.FLOAT, IcebergType.DOUBLE].map((type) => [{ name: 'f', type }]);
    const lake = await (await new Lake().ship(table(narrow))).ship(table(wide));
    lake.write('t');
    expect((await lake.check()).findings).toEqual([]);
    lake.tamper('t', ({ snapshots }) => Object.assign(snapshots[0], { 'schema-id': 0 }));
    expect(await lake.check()).toMatchObject({
      findings: [{ id: 'widened-type-misread', severity: 'warning' }],
      refusals: [],
    });
  });
});

test('opening a fill cancels the update that another deploy has prepared', async () => {
  const lake = await new Lake().ship({ t: { columns: ['day'] } });
  lake.write('t');
  const other = lake.clone().declare({ t: { columns: ['day', 'phone'] } });
  const kill = (sql: string) => sql.startsWith('UPDATE') && Promise.reject(new Error('killed'));
  other.deployer.before = (half) =>
    half === 'execute' && lake.declare({ t: { columns: [asDate] } }).deploy(withNoRowsInTheWay(kill));
  expect([(await other.deploy()).outcome, columnsOf(lake)]).toEqual([
    'refused',
    ['1 day string', expect.stringMatching(/^2 _lh_\w+ date$/)],
  ]);
});

describe('a stage that has a branch deployed', () => {
  /** Locks the tables as a branch does, on top of the locks that `main` has. */
  const onBranch = (lake: Lake, main: Lake, columns: unknown[]) => {
    lake.tables = { t: { columns } };
    const folder = main.synth().locksDir!;
    const files = new Map(listFiles(folder).map((name) => [name, readText(path.join(folder, name))]));
    expect(hasErrors(lockTables(lake.synth({ [CONTEXT.lenient]: true }), { base: files }).findings)).toBe(false);
    return lake;
  };

  test('still runs the fills that main has gained meanwhile', async () => {
    const main = await new Lake().ship({ t: { columns: ['day', 'b'] } });
    main.write('t');
    const branch = onBranch(main.clone(), main, ['day', 'b', 'note']);
    await branch.deploy();
    main.declare({ t: { columns: ['day', { name: 'b', backfill: 'day' }] } });
    expect(await stepsOf(onBranch(branch, main, [...main.tables.t.columns, 'note']))).toContain('fill');
  });

  test('runs a convert again, from the old values, once its type is amended', async () => {
    const main = await new Lake().ship({ t: { columns: ['day'] } });
    main.write('t');
    const branch = onBranch(main.clone(), main, [asDate]);
    await branch.deploy(withNoRowsInTheWay());
    onBranch(branch, main, [{ name: 'day', type: IcebergType.LONG, convert: 'length(day)' }]);
    await branch.pull({ tables: ['t'], discard: ['day'] });
    const sent: string[] = [];
    await branch.deploy(withNoRowsInTheWay((sql) => sent.push(sql)));
    expect([columnsOf(branch), sent[1]]).toEqual([['3 day long'], expect.stringMatching(/^UPDATE .*length\("day"\)/)]);
  });
});

test.each([true, false])(
  "with pii: %s, a value in the error of a deploy's OPTIMIZE is hidden or shown",
  async (pii) => {
    const lake = await new Lake().ship({ t: { columns: [{ name: 'email', pii }] } });
    lake.write('t');
    lake.declare({
      t: {
        columns: [
          { name: 'email', pii },
          { name: 'n', required: true, backfill: `'x'` },
        ],
      },
    });
    const engine: Engine = {
      name: 'athena',
      async query(sql) {
        if (sql.startsWith('OPTIMIZE'))
          throw new QueryError('ICEBERG_CANNOT_OPEN_SPLIT: data/email=a@b.example/1.parquet');
        return { columns: [], rows: [Array(9).fill(sql.includes('$files') ? 1n : 0n)], warnings: [] };
      },
      close: async () => {},
    };
    const [{ id, message }] = (await lake.deploy({ openEngine: async () => engine })).laterFindings;
    expect([id, message.includes('a@b.example')]).toEqual(['required-lacks-files', !pii]);
  },
);
