import { RemovalPolicy } from 'aws-cdk-lib';
import { IcebergType } from '../../../src/construct/iceberg-type';
import { IcebergPartitionTransform } from '../../../src/construct/partitioning';
import { IcebergFormatVersion, IcebergOwnership } from '../../../src/construct/table-props';
import { currentSchema } from '../../../src/iceberg/metadata';
import { SimulatedAccount } from '../../../src/simulator/account';
import { addressOf, idsOf, Lake } from '../../harness/lake';
import { withSnapshot } from '../../harness/snapshots';

const required = (name: string) => ({ name, required: true });
const refusalsOf = async (lake: Lake) => idsOf((await lake.check()).refusals);
const KINDS: [IcebergOwnership | undefined][] = [[undefined], [IcebergOwnership.ADOPTED]];

describe.each(KINDS)('equality deletes (ownership: %s)', (ownership) => {
  const byEmail = { ownership, columns: [required('uid'), required('email'), 'note'], identifierFieldNames: ['email'] };
  const byUid = { ...byEmail, identifierFieldNames: ['uid'] };
  const without = (name: string, from: typeof byEmail) => ({
    t: { ...from, columns: from.columns.filter((each: any) => (each.name ?? each) !== name), droppedColumns: [name] },
  });

  test('keep a past key column until the table is compacted', async () => {
    const lake = await new Lake().ship({ t: byEmail });
    lake.write('t', { equalityDeletes: 1 });
    await lake.ship({ t: byUid });
    expect(idsOf(lake.lock(without('email', byUid)).findings)).toEqual(['past-key-dropped']);
    expect((await lake.check()).refusals).toMatchObject([
      {
        id: 'equality-column-dropped',
        field: 'email',
        fix: expect.stringContaining("--allow-writes 'OPTIMIZE shop.t"),
      },
    ]);
    lake.write('t', { compacts: true });
    expect((await lake.deploy()).outcome).toBe('deployed');
  });

  test('show a writer that must be stopped before the key that it uses goes, though none is left', async () => {
    const lake = await new Lake().ship({ t: byEmail });
    lake.write('t', { equalityDeletes: 1 });
    lake.write('t', { compacts: true });
    expect(await refusalsOf(lake.declare(without('email', byUid)))).toEqual(['stream-key-dropped']);
    await lake.ship({ t: { ...without('email', byUid).t, writersStopped: true } });
  });

  test('do not keep a column that was never part of the key', async () => {
    const lake = await new Lake().ship({ t: byEmail });
    lake.write('t', { equalityDeletes: 1 });
    expect(await refusalsOf(lake.declare(without('note', byEmail)))).toEqual([]);
  });

  test('may name any column of a table that had no key when they were written', async () => {
    const keyless = { ...byEmail, identifierFieldNames: [] };
    const lake = await new Lake().ship({ t: keyless });
    lake.write('t', { equalityDeletes: 1 });
    expect(await refusalsOf(lake.declare(without('note', keyless)))).toEqual(['equality-column-dropped']);
  });

  test('count on a branch, and where the writer kept no count', async () => {
    const lake = await new Lake().ship({ t: byEmail });
    lake.write('t', { equalityDeletes: 1 });
    lake.tamper('t', ({ refs }) => Object.assign(refs, { audit: refs.main }));
    lake.write('t', { compacts: true });
    await lake.ship({ t: byUid });
    expect(await refusalsOf(lake.declare(without('email', byUid)))).toEqual(['equality-column-dropped']);
    lake.tamper('t', ({ refs }) => delete refs.audit);
    expect(await refusalsOf(lake)).toEqual([]);
    lake.tamper('t', ({ snapshots }) => delete snapshots[1].summary);
    expect(await refusalsOf(lake)).toEqual(['equality-column-dropped']);
  });

  test('keep their column while a tag has them', async () => {
    const lake = await new Lake().ship({ t: byEmail });
    const tag = (name: string) =>
      lake.tamper('t', ({ refs }) => Object.assign(refs, { [name]: { ...refs.main, type: 'tag' } }));
    lake.write('t', { equalityDeletes: 1 });
    tag('close');
    lake.write('t', { compacts: true });
    tag('compacted');
    await lake.ship({ t: byUid });
    expect(await refusalsOf(lake.clone().declare(without('note', byUid)))).toEqual([]);
    expect((await lake.declare(without('email', byUid)).check()).refusals).toMatchObject([
      {
        id: 'equality-column-dropped',
        message: expect.stringMatching(/in 1 tag may name it: close$/),
        fix: expect.stringMatching(/restoredColumns: \['email'\].*snapshot drop .*shop.t close --allow-writes/s),
      },
    ]);
    const restored = { t: { ...byUid, columns: [required('uid'), 'email', 'note'], restoredColumns: ['email'] } };
    expect(await refusalsOf(lake.clone().declare(restored))).toEqual([]);
    lake.tamper('t', ({ refs }) => delete refs.close);
    expect(await refusalsOf(lake)).toEqual([]);
  });

  test('in a tag keep a column from a convert too', async () => {
    const lake = await new Lake().ship({ t: byEmail });
    lake.write('t', { equalityDeletes: 1 });
    lake.tamper('t', ({ refs }) => Object.assign(refs, { close: { ...refs.main, type: 'tag' } }));
    lake.write('t', { compacts: true });
    await lake.ship({ t: byUid });
    const converted = { ...required('email'), type: IcebergType.INT, convert: 'length(email)' };
    lake.declare({ t: { ...byUid, columns: [required('uid'), converted, 'note'] } });
    expect((await lake.check()).refusals).toMatchObject([
      {
        message: expect.stringContaining('replaced by a convert'),
        fix: expect.not.stringContaining('restoredColumns'),
      },
    ]);
  });

  test('of a column that is renamed and then dropped ask for its last name to be restored', async () => {
    const lake = await new Lake().ship({ t: byEmail });
    lake.write('t', { equalityDeletes: 1 });
    await lake.ship({ t: byUid });
    const renamed = { ...byUid, columns: [required('uid'), { ...required('mail'), renamedFrom: 'email' }, 'note'] };
    lake.declare({ t: renamed }).declare(without('mail', renamed));
    expect((await lake.check()).refusals).toMatchObject([
      { fix: expect.stringContaining("restoredColumns: ['mail']") },
    ]);
  });

  test('in a tag do not keep a column that was added after it', async () => {
    const keyless = { ...byEmail, identifierFieldNames: [] };
    const lake = await new Lake().ship({ t: keyless });
    lake.write('t', { equalityDeletes: 1 });
    lake.tamper('t', ({ refs, snapshots }) => {
      refs.close = { ...refs.main, type: 'tag' };
      delete snapshots[0].summary;
    });
    lake.write('t', { compacts: true });
    await lake.ship({ t: { ...keyless, columns: [...keyless.columns, 'later'] } });
    expect(await refusalsOf(lake.declare({ t: { ...keyless, droppedColumns: ['later'] } }))).toEqual([]);
  });

  test('that arrive after the check stop the deploy', async () => {
    const lake = await new Lake().ship({ t: byEmail });
    lake.declare(without('email', byUid));
    const result = await lake.deploy({ onChecked: () => lake.write('t', { equalityDeletes: 1 }) });
    expect([result.outcome, idsOf(result.laterFindings)]).toEqual(['refused', ['deploy-overtaken']]);
  });

  test('show a writer that the app does not declare, which must be stopped for new partitions', async () => {
    const lake = await new Lake().ship({ t: byUid });
    lake.write('t', { equalityDeletes: 1 });
    const by = (buckets: number, more = {}) => ({
      t: {
        ...byUid,
        partitionSpec: [{ sourceColumn: 'uid', transform: IcebergPartitionTransform.bucket(buckets) }],
        ...more,
      },
    });
    expect(await refusalsOf(lake.declare(by(4)))).toEqual(['stream-upsert-repartitioned']);
    await lake.ship(by(4, { writersStopped: true }));
    expect((await lake.declare(by(8, { writersStopped: true })).check()).refusals[0].fix).toContain(
      'from an earlier change',
    );
    await lake.declare(by(8)).ship(by(8, { writersStopped: true }));
  });
});

describe.each(KINDS)('a name mapping (ownership: %s)', (ownership) => {
  const MAPPING = 'schema.name-mapping.default';
  const struct = (...fields: object[]) => ({
    name: 's',
    type: IcebergType.struct(fields.map((each: any) => ({ type: IcebergType.INT, ...each }))),
  });
  const mapped = async (hasRows = true) => {
    const lake = await new Lake(new SimulatedAccount({ omitted: 'cleared' })).ship({
      t: { ownership, columns: ['a', 'größe', struct({ name: 'x' })] },
    });
    const mapping = [
      ...[
        { 'field-id': 1, names: ['a'] },
        { 'field-id': 2, names: ['größe'] },
      ],
      { 'field-id': 3, names: ['s'], fields: [{ 'field-id': 4, names: ['x'] }] },
    ];
    lake.tamper('t', ({ properties }) => Object.assign(properties, { [MAPPING]: JSON.stringify(mapping) }));
    if (hasRows) lake.write('t');
    return lake;
  };
  const mappingOf = (lake: Lake) => JSON.parse(lake.metadataOf('t').properties[MAPPING]);

  test('follows renames and new fields in the same change, and is then left alone', async () => {
    const columns = [{ name: 'b', renamedFrom: 'a' }, 'größe', struct({ name: 'y', renamedFrom: 'x' }), 'c'];
    const lake = await (await mapped()).ship({ t: { ownership, columns } });
    const followed = [
      ...[
        { 'field-id': 1, names: ['a', 'b'] },
        { 'field-id': 2, names: ['größe'] },
      ],
      { 'field-id': 3, names: ['s'], fields: [{ 'field-id': 4, names: ['x', 'y'] }] },
      { 'field-id': 5, names: ['c'] },
    ];
    expect(mappingOf(lake)).toEqual(followed);
    const before = lake.metadataOf('t');
    await lake.ship({ ...lake.tables, other: { columns: ['a'] } });
    expect([lake.metadataOf('t'), (await lake.check()).findings]).toEqual([before, []]);
  });

  test('that the source edits keeps the names that stored files have', async () => {
    const named = (name: string, renamedFrom?: string) => ({
      t: {
        ownership,
        columns: [{ name, renamedFrom }],
        tableProperties: { [MAPPING]: `[{"field-id":1,"names":["${name}"]}]` },
      },
    });
    const lake = await new Lake().ship(named('a'));
    lake.write('t');
    expect(mappingOf(await lake.ship(named('z', 'a')))).toEqual([{ 'field-id': 1, names: ['z', 'a'] }]);
  });

  test('keeps a name from being used again, unless the table is empty', async () => {
    const [full, empty] = [await mapped(), await mapped(false)];
    const rest = ['größe', struct({ name: 'x' })];
    for (const lake of [full, empty]) {
      lake.declare({ t: { ownership, columns: rest, droppedColumns: ['a'] } });
      lake.declare({ t: { ownership, columns: [...rest, 'a'], recreatedColumns: ['a'] } });
    }
    expect(await refusalsOf(full)).toEqual(['mapped-name-reused']);
    await full.ship({ t: { ownership, columns: [...rest, { name: 'fresh', renamedFrom: 'a' }] } });
    await empty.ship(empty.tables);
    expect(mappingOf(empty).map(({ names }: any) => names)).toEqual([[], ['größe'], ['s'], ['a']]);
  });
});

test('a default that an engine gave a column stops the stack from sending the table, and adoption keeps it', async () => {
  const props = { formatVersion: IcebergFormatVersion.V3, removalPolicy: RemovalPolicy.RETAIN };
  const lake = await new Lake().ship({ t: { ...props, columns: ['a'] } });
  lake.write('t');
  const currency = { id: 2, name: 'currency', type: 'string', required: false, 'initial-default': 'EUR' };
  lake.tamper('t', (metadata) => currentSchema(Object.assign(metadata, { 'last-column-id': 2 })).fields.push(currency));
  await lake.declare({ t: { ...props, columns: ['a', 'currency'] } }).pull({});
  expect((await lake.check()).refusals).toMatchObject([
    { id: 'default-lost', message: expect.stringContaining('"EUR"') },
  ]);

  await lake.ship({ t: { ...props, columns: ['a', 'currency', 'b'], ownership: IcebergOwnership.ADOPTED } });
  expect(currentSchema(lake.metadataOf('t')).fields.slice(1)).toMatchObject([currency, { name: 'b' }]);
});

test('a table with such a default that is not retained is first retained, from the commit that the stage has', async () => {
  const props = { formatVersion: IcebergFormatVersion.V3, removalPolicy: RemovalPolicy.DESTROY };
  const [lake, earlier] = [new Lake(), { ...props, columns: ['a'] }];
  (await lake.ship({ t: earlier })).write('t');
  const currency = { id: 2, name: 'currency', type: 'string', required: false, 'initial-default': 'EUR' };
  lake.tamper('t', (metadata) => currentSchema(Object.assign(metadata, { 'last-column-id': 2 })).fields.push(currency));
  const checkout = lake.clone();
  await lake.declare({ t: { ...props, columns: ['a', 'currency'] } }).pull({});
  expect((await lake.check()).refusals[0].fix).toContain('the commit that this stage last received');

  await checkout.ship({ t: { ...earlier, removalPolicy: RemovalPolicy.RETAIN } });
  await lake.ship({ t: { ...lake.tables.t, ownership: IcebergOwnership.ADOPTED } });
  expect(currentSchema(lake.metadataOf('t')).fields[1]).toMatchObject(currency);
});

describe.each(KINDS)('a column that an engine dropped (ownership: %s)', (ownership) => {
  const dropped = async (hasRows = true) => {
    const lake = await new Lake().ship({ t: { ownership, columns: ['a', 'secret'] } });
    if (hasRows) lake.write('t');
    lake.tamper('t', (metadata) => {
      metadata.schemas.push({ type: 'struct', 'schema-id': 1, fields: metadata.schemas[0].fields.slice(0, 1) });
      metadata['current-schema-id'] = 1;
    });
    return lake;
  };
  const edited = { t: { ownership, columns: ['a', 'secret'], comment: 'edited' } };
  const idsIn = (lake: Lake) => currentSchema(lake.metadataOf('t')).fields.map(({ id }) => id);

  test('fails the check, and stops only a deploy that would bring it back', async () => {
    const lake = await dropped();
    expect(await lake.check()).toMatchObject({
      findings: [{ id: 'column-dropped-outside', severity: 'error' }],
      refusals: [],
    });
    await lake.declare(edited).pull({});
    expect(await refusalsOf(lake)).toEqual(['column-dropped-outside']);
  });

  test.each([
    ['restore', [1, 2]],
    ['discard', [1, 3]],
  ])('comes back after pull --%s', async (flag, ids) => {
    const lake = (await dropped()).declare(edited);
    expect((await lake.check()).refusals[0].fix).toContain(`--table shop.t --${flag} secret`);
    await lake.pull({ tables: ['t'], [flag === 'restore' ? 'discard' : 'restore']: ['secret'] });
    await lake.pull({ tables: ['t'], [flag]: ['secret'] });
    expect(idsIn(await lake.ship(edited))).toEqual(ids);
  });

  test('takes a decision after the schemas that had it have expired too', async () => {
    const lake = (await dropped()).declare(edited);
    lake.tamper('t', ({ schemas }) => schemas.shift());
    expect(await refusalsOf(lake)).toEqual(['column-dropped-outside']);
    await lake.pull({ tables: ['t'], restore: ['secret'] });
    expect(idsIn(await lake.ship(edited))).toEqual([1, 2]);
  });

  test('can be dropped in the source too', async () => {
    const lake = await (await dropped()).ship({ t: { ownership, columns: ['a'], droppedColumns: ['secret'] } });
    expect([idsIn(lake), (await lake.check()).findings]).toEqual([[1], []]);
  });

  test('needs no decision in an empty table, though the check fails', async () => {
    const lake = await dropped(false);
    expect((await lake.check()).findings).toMatchObject([{ id: 'table-drifted', severity: 'error' }]);
    await expect(lake.pull({ tables: ['t'], restore: ['secret'] })).rejects.toThrow('no engine has dropped');
    expect(idsIn(await lake.ship(edited))).toEqual([1, 2]);
  });
});

describe('a table that an engine has upgraded', () => {
  const at = (formatVersion: string, more = {}) => ({ t: { columns: ['a'], formatVersion, ...more } });
  const sentVersion = (lake: Lake) =>
    /"Version":"(\d)"/.exec(JSON.stringify(lake.simulated.cloudFormation.stacks.get('Tables')!.template))![1];

  test('is sent its own version, before and after the source declares it', async () => {
    const lake = await new Lake().ship(at('1'));
    lake.tamper('t', (metadata) => Object.assign(metadata, { 'format-version': 2 }));
    await lake.ship(at('1', { comment: 'edited' }));
    expect([sentVersion(lake), lake.metadataOf('t').properties['format-version']]).toEqual(['2', undefined]);
    lake.tamper('t', (metadata) => Object.assign(metadata, { 'format-version': 3 }));
    expect(lake.lock(at('3', { comment: 'edited' })).tables[0].changes).toMatchObject([
      { kind: 'format-version-raised' },
    ]);
    await lake.ship(lake.tables);
    expect([sentVersion(lake), (await lake.check()).tables[0].action]).toEqual(['3', 'none']);
  });

  test('is left as it was deployed in a stage where none has', async () => {
    const lake = await (await new Lake().ship(at('1'))).ship({ ...at('2'), other: { columns: ['a'] } });
    expect([sentVersion(lake), idsOf((await lake.check()).findings)]).toEqual(['1', ['format-version-changed']]);
    expect(lake.lock({ ...lake.tables, ...at('1', { comment: 'edited' }) }).findings).toMatchObject([
      { id: 'format-version-changed', severity: 'warning' },
    ]);
    await lake.ship(lake.tables);
    expect([sentVersion(lake), (await lake.check()).findings]).toEqual(['1', []]);
  });
});

describe('verification', () => {
  const deployWith = async (edit: (metadata: any) => unknown) => {
    const lake = await new Lake().ship({ t: { columns: ['a'] } });
    lake.write('t');
    lake.tamper('t', ({ refs }) => Object.assign(refs, { audit: { ...refs.main, type: 'tag' } }));
    lake.write('t');
    lake.simulated.cloudFormation.beforeStep = ({ action }) => void (action === 'finish' && lake.tamper('t', edit));
    return (await lake.declare({ t: { columns: ['a', 'b'] } }).deploy()).laterFindings.map(({ message }) => message);
  };

  test.each<[string, (metadata: any) => unknown, string]>([
    ['the UUID', (m) => Object.assign(m, { 'table-uuid': 'other' }), 'it is another table'],
    ['the format version', (m) => Object.assign(m, { 'format-version': 1 }), 'its format version is 1'],
    ['the snapshots', (m) => Object.assign(m, { snapshots: [], 'current-snapshot-id': undefined }), 'snapshot 2'],
    ['the current snapshot', (m) => Object.assign(m, { 'current-snapshot-id': 1n }), 'snapshot 2'],
    ['a tag', (m) => delete m.refs.audit, 'its tag audit is gone'],
  ])('fails when an update loses %s', async (_, edit, message) => {
    expect(await deployWith(edit)).toEqual([expect.stringContaining(message)]);
  });

  test('passes when a writer commits and the checked snapshot expires', async () => {
    const expire = (metadata: any) => Object.assign(metadata, withSnapshot(metadata)).snapshots.splice(1, 1);
    expect(await deployWith(expire)).toEqual([]);
  });
});

test('check lists a retired table for as long as it exists, with the commands that delete it', async () => {
  const lake = await new Lake().ship({
    t: { columns: ['a'] },
    old: { columns: ['a'], removalPolicy: RemovalPolicy.RETAIN },
  });
  await lake.declare({ t: { columns: ['a'] } }, ['old']).deploy();
  expect((await lake.check()).findings).toMatchObject([
    {
      ...{ id: 'table-retired', severity: 'note', table: 'shop.old' },
      fix: expect.stringMatching(/aws glue delete-table .* --name old && aws s3 rm .* s3:\/\/lake\/shop\/old\/\n/),
    },
  ]);
  lake.simulated.glue.deleteTable(addressOf('old'));
  expect((await lake.check()).findings).toEqual([]);
});

test('members of a column that have no effect are reported, at any depth', () => {
  const inner = IcebergType.list(IcebergType.struct([{ name: 'x', type: IcebergType.INT, default: 1 } as any]));
  const { findings } = new Lake().lock({
    t: {
      columns: [
        { name: 'a', nullable: false, comment: 'c' },
        { name: 'l', type: inner },
      ],
    },
  });
  expect(findings.map(({ severity, message }) => `${severity}: ${message}`)).toEqual([
    "warning: the member 'nullable' of column 'a' has no effect; a column is optional unless it says required: true",
    "warning: the member 'comment' of column 'a' has no effect; use doc",
    "warning: the member 'default' of column 'l.element.x' has no effect; a declaration cannot give a default",
  ]);
});

test('a deploy whose commit loses a race at the last moment is overtaken', async () => {
  const adopted = (...columns: string[]) => ({ t: { ownership: IcebergOwnership.ADOPTED, columns } });
  const lake = await new Lake().ship(adopted('a'));
  const other = lake.clone().declare(adopted('a', 'phone'));
  jest.spyOn(lake.simulated, 'commit').mockImplementationOnce(async (...request) => {
    await other.deploy();
    return lake.simulated.commit(...request);
  });
  expect(idsOf((await lake.declare(adopted('a', 'nickname')).deploy()).laterFindings)).toEqual(['deploy-overtaken']);
});
