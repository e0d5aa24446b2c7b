import type { DeployResult } from '../../../src/actions/deploy/deploy';
import { IcebergOwnership } from '../../../src/construct/table-props';
import { currentSchema } from '../../../src/iceberg/metadata';
import { addressOf, idsOf, Lake, type Tables } from '../../harness/lake';

const namesIn = (lake: Lake, table: string) => currentSchema(lake.metadataOf(table)).fields.map(({ name }) => name);

/** Two checkouts of one deployed commit, whose account answers each call only after `before`. */
async function twoCheckouts(start: Tables) {
  const first = await new Lake().ship(start);
  const hooks: { before?: () => unknown } = {};
  const account = new Proxy(first.simulated, {
    get: (target: any, name) =>
      target[name] &&
      (async (...args: unknown[]) => {
        await hooks.before?.();
        return target[name](...args);
      }),
  });
  const second = Object.assign(first.clone(), { account });
  second.deployer.before = () => hooks.before?.();
  return { first, second, hooks };
}

const CHANGES: Record<string, (name: string) => object> = {
  'adds a column': (name) => ({ columns: ['id', name] }),
  'edits the comment': (name) => ({ comment: name }),
};

describe.each([[undefined], [IcebergOwnership.ADOPTED]])('with ownership %s', (ownership) => {
  test.each([
    ['adds a column', 'adds a column'],
    ['edits the comment', 'adds a column'],
    ['adds a column', 'edits the comment'],
  ])('a deploy that %s, started at any point of one that %s, never wins as well', async (ofFirst, ofSecond) => {
    const t = { ownership, columns: ['id'] };
    const { first, second, hooks } = await twoCheckouts({ t, other: t });
    first.declare({ t: { ...t, ...CHANGES[ofFirst]('phone') }, other: { ...t, columns: ['id', 'extra'] } });
    second.declare({ t: { ...t, ...CHANGES[ofSecond]('nickname') }, other: t });
    const { stacks } = first.simulated.cloudFormation;
    const [stack, tables] = [
      stacks.get('Tables')!,
      ['t', 'other'].map((name) => [name, first.metadataOf(name)] as const),
    ];

    const winners = new Set<string>();
    for (let offset = 0; ; offset++) {
      if (stack) stacks.set('Tables', stack);
      for (const [name, metadata] of tables) first.simulated.glue.storage.save(addressOf(name), metadata);
      let [calls, other] = [0, undefined as DeployResult | undefined];
      hooks.before = async () => {
        if (calls++ === offset) other = await first.deploy();
      };
      const own = await second.deploy();
      if (!other) break;
      expect([other.outcome, own.outcome].filter((outcome) => outcome === 'deployed')).toHaveLength(1);
      const hasLost = other.outcome === 'deployed';
      winners.add(hasLost ? 'first' : 'second');
      const text = JSON.stringify(first.metadataOf('t'));
      expect([text.includes('phone'), text.includes('nickname')]).toEqual([hasLost, !hasLost]);
      expect(namesIn(first, 'other')).toEqual(hasLost ? ['id', 'extra'] : ['id']);
    }
    expect([...winners]).toEqual(['first', 'second']);
  });
});

test.each(['prepare', 'execute'])(
  'a deploy that is overtaken before it can %s changes nothing, and says so',
  async (at) => {
    const { first, second } = await twoCheckouts({ t: { columns: ['id'] } });
    second.deployer.before = (half) => half === at && first.ship({ t: { columns: ['id', 'phone'] } });
    const unverified = { names: [] };
    const { outcome, laterFindings } = await second
      .declare({ t: { columns: ['id', 'nickname'] } })
      .deploy({ unverified });
    expect([outcome, idsOf(laterFindings), unverified.names]).toEqual(['refused', ['deploy-overtaken'], []]);
  },
);

test('an update that fell between the check and the change set shows in the template alone', async () => {
  const { first, second } = await twoCheckouts({ t: { columns: ['id'] } });
  const prepare = second.deployer.prepare.bind(second.deployer);
  second.deployer.prepare = async (...request) => {
    await first.ship({ t: { columns: ['id'] }, added: { columns: ['id'] } });
    return prepare(...request);
  };
  expect((await second.declare({ t: { columns: ['id', 'nickname'] } }).deploy()).outcome).toBe('refused');
  expect(namesIn(first, 'added')).toEqual(['id']);
});

test("a column that an engine adds before the stack's update is not removed, and new rows stop nothing", async () => {
  const lake = (await new Lake().ship({ t: { columns: ['id'] } })).declare({ t: { columns: ['id', 'b'] } });
  const before = lake.metadataOf('t');
  const theirs = { id: 2, name: 'theirs', type: 'string', required: false };
  lake.deployer.before = () => lake.tamper('t', (metadata) => currentSchema(metadata).fields.splice(1, 1, theirs));
  expect([(await lake.deploy()).outcome, namesIn(lake, 't')]).toEqual(['refused', ['id', 'theirs']]);

  lake.simulated.glue.storage.save(addressOf('t'), before);
  lake.deployer.before = () => lake.write('t');
  expect((await lake.deploy()).outcome).toBe('deployed');
});

test("an id that an engine uses and drops again before the stack's update is not given to a new column", async () => {
  const lake = (await new Lake().ship({ t: { columns: ['id'] } })).declare({ t: { columns: ['id', 'b'] } });
  lake.deployer.before = () => lake.tamper('t', (metadata) => Object.assign(metadata, { 'last-column-id': 2 }));
  expect([(await lake.deploy()).outcome, namesIn(lake, 't')]).toEqual(['refused', ['id']]);
});

test('a stack that another deploy is busy with is left alone', async () => {
  const lake = (await new Lake().ship({ t: { columns: ['id'] } })).declare({ t: { columns: ['id', 'b'] } });
  const { stacks } = lake.simulated.cloudFormation;
  lake.deployer.before = () => stacks.set('Tables', { ...stacks.get('Tables')!, status: 'UPDATE_IN_PROGRESS' });
  expect((await lake.deploy()).laterFindings).toMatchObject([
    { message: expect.stringContaining('another operation') },
  ]);
});

test("a recreation cancels an update that was prepared with the old table's ids", async () => {
  const { first, second } = await twoCheckouts({ t: { columns: ['a', 'b'] } });
  first.declare({ t: { columns: ['b'], droppedColumns: ['a'] } });
  first.tamper('t', (metadata) =>
    metadata['partition-specs'].push({
      'spec-id': 1,
      fields: [{ name: 'a', transform: 'identity', 'source-id': 1, 'field-id': 1000 }],
    }),
  );
  await first.pull({ tables: ['t'], recreate: true });
  // The first deploy is cut off after the recreation, so that only the cancelling can stop the second.
  first.deployer.before = () => Promise.reject(new Error('cut off'));
  second.deployer.before = (half) => half === 'execute' && first.deploy();
  const { laterFindings } = await second.declare({ t: { columns: ['a', 'b'], comment: 'edited' } }).deploy();
  expect([idsOf(laterFindings), namesIn(first, 't')]).toEqual([['deploy-overtaken'], ['b']]);
});

test('check reports an id that two deploys each gave to a column, and not one that was renamed', async () => {
  const lake = await new Lake().ship({ t: { columns: ['id', 'old'] } });
  await lake.ship({ t: { columns: ['id', { name: 'new', renamedFrom: 'old' }, 'nickname'] } });
  expect((await lake.check()).findings).toEqual([]);
  lake.tamper('t', ({ schemas }) => schemas[0].fields.push({ id: 3, name: 'phone', type: 'string', required: false }));
  expect((await lake.check()).findings).toMatchObject([{ id: 'id-shared', field: 'nickname' }]);
  lake.declare({ t: { columns: ['id', 'new', { name: 'nickname', renamedFrom: 'phone' }] } });
  expect((await lake.check()).findings).toEqual([]);
});
