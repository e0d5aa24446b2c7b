import { Duration, RemovalPolicy } from 'aws-cdk-lib';
import { Role, ServicePrincipal, UnknownPrincipal } from 'aws-cdk-lib/aws-iam';
import type { Entry } from '../../../src/actions/plan/entry';
import { IcebergPartitionTransform, IcebergType, type TableDefinition } from '../../../src/construct';
import { formatLock, parseLock } from '../../../src/evolution/lock/lock-file';
import { type Commit, EMAIL, ID, type Merged, merge, printed, reviewOf } from '../../harness/reviewed-lake';

const STAGES = [
  { name: 'dev', account: '111111111111', region: 'eu-west-1' },
  { name: 'prod', account: '222222222222', region: 'eu-west-1' },
];
const TWO_QUERIES = 'SELECT 1 FROM sales.orders WHERE id < 0;\nSELECT 1 FROM sales.orders WHERE id > 9';
const CHECKS = { 'smoke/orders.sql': TWO_QUERIES, 'smoke/events.sql': 'SELECT 1 FROM events WHERE id < 0' };
const MAIN: Commit = { project: { stages: STAGES }, tables: { orders: {}, events: { stream: {} } }, files: CHECKS };

const orders = (definition: Partial<TableDefinition>): Commit => ({ tables: { ...MAIN.tables, orders: definition } });
const files = (more: Record<string, string>): Commit => ({ files: { ...CHECKS, ...more } });
const prodFile = (entry: object, more: object = {}): Commit =>
  files({
    'locks/prod.stage.json': JSON.stringify({ stageFileVersion: 1, tables: { 'sales/orders': entry }, ...more }),
  });
const discard = (liveRevision: string) =>
  prodFile({ decided: { uuid: 'u', liveRevision, discarded: [{ id: 7, column: 'vat' }] } });
const jobMay = (method: 'grantRead' | 'grantWrite'): Commit => ({
  extend: (stack, stage) =>
    stage
      .table('sales.orders')
      [method](new Role(stack, 'Job', { assumedBy: new ServicePrincipal('glue.amazonaws.com') })),
});

let main: Merged;
beforeAll(() => {
  main = merge(MAIN);
});
const plan = (branch: Commit, base = main, changed: string[] = []) => reviewOf(base, { ...MAIN, ...branch }, changed);
const inBrief = ({ json }: ReturnType<typeof plan>): string[] =>
  json.entries.map(({ subjects, stages, description, risk, danger }: Entry) =>
    [subjects.join(' '), description, stages, risk, danger].filter(Boolean).join(' | '),
  );

test('a branch that only spells out defaults and lays out a check anew changes nothing', () => {
  const { text } = plan({
    ...orders({ removalPolicy: RemovalPolicy.RETAIN, maintenance: { snapshotRetention: { days: 5 } } }),
    ...files({ 'smoke/orders.sql': `-- Why.\n${TWO_QUERIES.replaceAll(' WHERE', '\n WHERE')}` }),
    project: { stages: STAGES.map((stage) => ({ ...stage, scanLimitGib: 10 })) },
  });
  expect(text).toBe('No changes.\n\nNo table changes.');
});

test('a discard in prod comes right after the verdict, and the comment that came with it last', () => {
  const { text, markdown } = plan({ ...orders({ comment: 'Tidy.' }), ...discard('r') });
  expect(text.split('\n')).toEqual([
    'High risk: 1 change can lose data.',
    '',
    'Can lose data or widen access:',
    '',
    'sales.orders: 1 change, high risk',
    '  - in stage prod, discard column vat (field 7) [high risk, can lose data]',
    '      The deploy takes it out of the live table, and its stored values can no longer be read.',
    '',
    'Other changes:',
    '',
    'sales.orders: 1 change, low risk',
    "  - change the table's comment [low risk]",
    '',
    'Tables: 1 changed, 1 unchanged.',
  ]);
  expect(markdown).toMatch(
    /^## Lakehouse plan: High risk: 1 change can lose data\.\n\n### Can lose.*discard column vat.*### Other changes.*comment/s,
  );
});

test.each<[string, Commit, string[]]>([
  [
    'a recreation',
    prodFile({ decided: { recreate: true } }),
    ['sales.orders | in stage prod, replace it by an empty table | high | loses-data'],
  ],
  [
    'a release, a binding and a restoration',
    prodFile(
      { decided: { bound: [{ id: 3, column: 'a', key: 'k' }], restored: [{ id: 4 }] } },
      { released: [{ table: 'old.t' }] },
    ),
    [
      'old.t | in stage prod, let it leave its stack | high | loses-data',
      'sales.orders | in stage prod, take the live column a (field 3) for a declared one | high',
      'sales.orders | in stage prod, bring back field 4 | medium',
    ],
  ],
  [
    'a table that is no longer retained',
    orders({ removalPolicy: RemovalPolicy.DESTROY }),
    ['sales.orders | set removalPolicy to DESTROY (was RETAIN) | high | loses-data'],
  ],
  [
    'retention cut to a day',
    orders({ maintenance: { snapshotRetention: { days: 1 } } }),
    ['sales.orders | set maintenance.snapshotRetention.days to 1 (was 5) | high | loses-data'],
  ],
  [
    'longer retention',
    orders({ maintenance: { snapshotRetention: { days: 30 } } }),
    ['sales.orders | set maintenance.snapshotRetention.days to 30 (was 5) | low'],
  ],
  [
    'retention cut by a property',
    orders({ tableProperties: { vacuum_max_snapshot_age_seconds: '86400' } }),
    [
      'sales.orders | set maintenance.snapshotRetention.days to 1 (was 5) | high | loses-data',
      'sales.orders | set vacuum.days to 1 (was 5) | high | loses-data',
      'sales.orders | set property vacuum_max_snapshot_age_seconds to 86400 | low',
    ],
  ],
  [
    'maintenance switched off',
    orders({ maintenance: { enabled: false } }),
    ['compaction', 'snapshotRetention', 'orphanRemoval'].map(
      (part) => `sales.orders | turn off maintenance.${part} | medium`,
    ),
  ],
  ['a deleted check', { files: { 'smoke/orders.sql': TWO_QUERIES } }, ['smoke/events.sql | delete the file | high']],
  [
    'a check that loses a query',
    files({ 'smoke/orders.sql': TWO_QUERIES.split(';')[0] }),
    ['smoke/orders.sql | remove 1 query | high'],
  ],
  [
    'a check that is edited, and kept from Athena',
    files({ 'smoke/events.sql': '-- lakehouse:engines duckdb\nSELECT 1 FROM events WHERE false' }),
    ['smoke/events.sql | edit 1 query | medium', 'smoke/events.sql | run it only on duckdb | high'],
  ],
  [
    'a check that is commented out',
    files({ 'smoke/events.sql': '-- SELECT 1 FROM events' }),
    ['smoke/events.sql | leave it unable to run | high'],
  ],
  [
    'the guard switched off',
    files({ 'cdk.json': '{ "context": { "lakehouse:guard": false } }' }),
    ['cdk.json | turn off lakehouse:guard | high | loses-data'],
  ],
  [
    'a writer from another account, in prod alone',
    {
      extend: (stack, stage) => {
        const role = Role.fromRoleArn(stack, 'Vendor', 'arn:aws:iam::999999999999:role/vendor');
        if (stage.stageName === 'prod') stage.table('sales.orders').grantWrite(role);
      },
    },
    ['sales.orders | let arn:aws:iam::999999999999:role/vendor write to it | prod | high | widens-access'],
  ],
  ["a reader of the app's own", jobMay('grantRead'), ['sales.orders | let Own/Job read it | medium | widens-access']],
  [
    'a grantee that cannot say who it is',
    {
      extend: (stack, stage) => stage.stream('sales.events').grantPutRecords(new UnknownPrincipal({ resource: stack })),
    },
    ['sales/events/Stream | let a principal that the app cannot name put records into it | high | widens-access'],
  ],
  [
    'a new producer',
    { extend: (stack, stage) => stage.stream('sales.events').grantPutRecords(Role.fromRoleName(stack, 'P', 'web')) },
    ['sales/events/Stream | let arn:aws:iam::${AWS::AccountId}:role/web put records into it | high | widens-access'],
  ],
  [
    'a table kept to dev, with the checks that prod then skips',
    orders({ stages: ['dev'] }),
    [
      'sales.orders | leave it out of stage prod | high',
      'smoke/orders.sql:1 smoke/orders.sql:2 | stop running it, as sales.orders is gone | prod | high',
    ],
  ],
  [
    'a new databasePrefix',
    { project: { stages: [STAGES[0], { ...STAGES[1], databasePrefix: 'p_' }] } },
    ['prod | set databasePrefix to p_ (was my_lake_prod_) | high | loses-data'],
  ],
  [
    'a pipeline for a repository',
    { project: { stages: STAGES, github: { repository: 'acme/lake', branch: 'main' } } },
    [
      'dev prod | set githubRepository to acme/lake | high | widens-access',
      'dev prod | set defaultReleaseBranch to main | low',
    ],
  ],
  ['a stage that goes', { project: { stages: [STAGES[0]] } }, ['prod | remove the stage | high']],
  [
    "a stream's settings",
    {
      tables: {
        orders: {},
        events: { stream: { retryDuration: Duration.minutes(1), bufferInterval: Duration.minutes(1) } },
      },
    },
    [
      'sales/events/Stream | set retryDuration to 60 s (was 7200 s) | high | loses-data',
      'sales/events/Stream | set bufferInterval to 60 s (was 300 s) | low',
    ],
  ],
  [
    'a stream that goes',
    { tables: { orders: {}, events: {} } },
    [
      'sales.events | set maintenance.orphanRemoval.days to 3 (was 14) | high | loses-data',
      'sales/events/Stream | remove the stream | high | loses-data',
    ],
  ],
  [
    'a dropped column',
    orders({ columns: [ID], droppedColumns: ['email'] }),
    ['sales.orders | drop column email (string) | high | loses-data'],
  ],
])('the plan grades %s, in every format', (_, branch, expected) => {
  const result = plan(branch);
  expect(inBrief(result)).toEqual(expected);
  for (const { description } of result.json.entries) {
    expect(result.text).toContain(description);
    expect(result.markdown.replace(/\\|&#8203;/g, '')).toContain(description);
  }
});

test('an existing database replaces tables only if the stage had that folder', () => {
  const stages = [STAGES[0], { ...STAGES[1], existing: { databases: { sales: 'old_sales', crm: 'old_crm' } } }];
  expect(inBrief(plan({ project: { stages }, ...files({ 'tables/crm/README.md': '' }) }))).toEqual([
    'prod | set existing.databases.sales to old_sales | high | loses-data',
    'dev prod | add database crm | low',
    'prod | set existing.databases.crm to old_crm | low',
  ]);
});

test("a stage's first account and region lose no data, and a later move does", () => {
  const unplaced = merge({ project: { stages: [{ name: 'dev' }] } });
  const placed = { project: { stages: [STAGES[0]] } };
  expect(inBrief(reviewOf(unplaced, placed))).toEqual([
    'dev | set account to 111111111111 | medium',
    'dev | set region to eu-west-1 | medium',
  ]);
  expect(inBrief(reviewOf(merge(placed), { project: { stages: [{ ...STAGES[0], region: 'us-east-1' }] } }))).toEqual([
    'dev | set region to us-east-1 (was eu-west-1) | high | loses-data',
  ]);
});

test("an ARN that its stage's first account and region spell out has not changed", () => {
  const streamed = (stage: object, kinesisStream: string): Commit => ({
    project: { stages: [{ name: 'dev', ...stage }] },
    tables: { events: { stream: { kinesisStreams: { dev: kinesisStream } } } },
  });
  const unplaced = merge(streamed({}, 'clicks'));
  const ofSource = (name: string) =>
    inBrief(reviewOf(unplaced, streamed(STAGES[0], name))).filter((line) => line.includes('set source'));
  expect([ofSource('clicks').length, ofSource('views').length]).toEqual([0, 1]);
});

test('live columns that are taken for those of their names are one entry, of low risk in an import', () => {
  const { columns } = parseLock(main.locks['sales/orders.json'], 'sales/orders.json', 'lock').revisions[0];
  const bound = columns.map(({ key, name }, at) => ({ id: at + 1, column: name, key }));
  const sameNames = `sales.orders | in stage prod, take the live ${columns.map(({ name }) => name).join(', ')} for the declared fields of those names`;
  expect(inBrief(plan(prodFile({ decided: { bound } })))).toEqual([`${sameNames} | high`]);
  expect(inBrief(plan(prodFile({ decided: { bound: [{ ...bound[0], column: 'other' }] } })))).toEqual([
    `sales.orders | in stage prod, take the live column other (field 1) for the declared ${bound[0].column} | high`,
  ]);

  const before = merge({ ...MAIN, tables: { events: { stream: {} } }, files: {} });
  const imported = { ...before, locks: { ...before.locks, 'sales/orders.json': main.locks['sales/orders.json'] } };
  expect(inBrief(plan(prodFile({ decided: { bound } }), imported))).toContain(`${sameNames} | low`);
});

test('a merged decision is no news until it is made for another state of the table, or withdrawn', () => {
  const base = merge({ ...MAIN, ...discard('r') });
  expect([discard('r'), discard('later'), {}].map((branch) => inBrief(plan(branch, base)))).toEqual([
    [],
    ['sales.orders | in stage prod, discard column vat (field 7) | high | loses-data'],
    ['sales.orders | in stage prod, no longer discard column vat (field 7) | low'],
  ]);
});

test("a damaged stage file stops the plan with its fix, unless it is the base's", () => {
  const damaged = files({ 'locks/prod.stage.json': '{' });
  expect(() => plan(damaged)).toThrow(/prod.stage.json is damaged.*restore it with git/);
  const { json } = plan(discard('r'), merge({ ...MAIN, ...damaged }));
  expect([json.risk, json.unknown]).toEqual(['high', [expect.stringContaining("the base's copy is damaged")]]);
});

test('a writer that becomes a reader only loses access', () => {
  const base = merge({ ...MAIN, ...jobMay('grantWrite') });
  expect(inBrief(plan(jobMay('grantRead'), base))).toEqual([
    'sales.orders | no longer let Own/Job write to it | medium',
  ]);
});

test('a new table lists its columns, and says that its partition column stays for good', () => {
  const partitionSpec = [{ sourceColumn: 'email', transform: IcebergPartitionTransform.IDENTITY }];
  const forGood = 'Cannot be undone: Column email can never be dropped';
  const added = plan({ tables: { ...MAIN.tables, people: { partitionSpec, removalPolicy: RemovalPolicy.DESTROY } } });
  expect(inBrief(added)).toEqual([
    'sales.people | set removalPolicy to DESTROY | high | loses-data',
    'sales.people | A table with 2 columns, partitioned by email. | low',
    'sales.people | partition by email | medium',
  ]);
  for (const output of [added.text, added.markdown]) {
    expect(output).toContain('Columns: id (long, required), email (string)');
    expect(output).toContain(forGood);
  }
  expect(plan(orders({ partitionSpec })).text).toContain(forGood);
});

test('retiring a table names the checks that stop, and says so if the table is then deleted', () => {
  const base = merge({ ...MAIN, ...orders({ removalPolicy: RemovalPolicy.DESTROY }) });
  expect(inBrief(plan({ tables: { events: { stream: {} } }, retire: ['orders'] }, base))).toEqual([
    'sales.orders | delete the table, as its removalPolicy is DESTROY | high | loses-data',
    expect.stringContaining('It leaves the app at the next deploy'),
    'smoke/orders.sql:1 smoke/orders.sql:2 | stop running it, as sales.orders is gone | high',
  ]);
});

test('a table that joins a stage is told of once, even where the lock of an earlier release is silent', () => {
  const base = merge({ ...MAIN, ...orders({ stages: ['dev'] }) });
  const lock = parseLock(base.locks['sales/orders.json'], 'sales/orders.json', '');
  const earlier = {
    ...base,
    locks: { ...base.locks, 'sales/orders.json': formatLock({ ...lock, stages: undefined }) },
  };
  for (const each of [base, earlier]) {
    expect(inBrief(plan({}, each)).filter((line) => line.includes('add it'))).toEqual([
      'sales.orders | add it to stage prod | low',
    ]);
  }
});

test('an edited transform, a deleted test and changed packages are told of', () => {
  const branch = orders({ stream: { transform: { entry: 'src/index.ts' } } });
  const result = plan(branch, merge({ ...MAIN, ...branch }), ['src/index.ts', 'test/a.test.ts', 'package-lock.json']);
  expect(inBrief(result)).toEqual([
    'sales/orders/Stream | edit its transform, src/index.ts | medium',
    'test/a.test.ts | delete the file | high',
  ]);
  expect(result.json.unknown).toEqual([expect.stringContaining('package-lock.json')]);
});

test('one column on 22 tables is one entry, even where a table changes further', () => {
  const names = Array.from({ length: 22 }, (_, at) => `t${at + 10}`);
  const all = (definition: Partial<TableDefinition>) => Object.fromEntries(names.map((name) => [name, definition]));
  const columns = [ID, EMAIL, { name: 'audited_at', type: IcebergType.DATE }];
  const { text, markdown, json } = reviewOf(merge({ tables: all({}) }), {
    tables: { ...all({ columns }), t10: { columns, comment: 'New.' } },
  });
  expect(json.entries.map(({ subjects }: Entry) => subjects.length)).toEqual([22, 1]);
  for (const output of [text, markdown]) {
    expect(output).toMatch(/22 tables: 1 change, low risk\s+Each of: sales.t10, .*sales.t31/);
    expect(output.match(/audited_at/g)).toHaveLength(1);
  }
});

describe('the comment', () => {
  const entry = (at: number, more: Partial<Entry>): Entry => ({
    kind: 'column-dropped',
    about: 'table',
    subjects: [`sales.t${at}`],
    description: `drop column c${at}`,
    risk: 'high',
    danger: 'loses-data',
    consequence: 'Long words. '.repeat(20),
    ...more,
  });
  const many = (length: number, more: Partial<Entry> = {}) => Array.from({ length }, (_, at) => entry(at, more));
  const commentOf = (entries: Entry[]) =>
    printed({
      tables: [],
      findings: [],
      notes: [],
      outdated: [],
      locks: new Map(),
      affected: [],
      risk: 'high',
      unknown: ['Something.'],
      entries,
    }).markdown;
  const grant = entry(0, { kind: 'access-granted', description: 'let vendor write to it', danger: 'widens-access' });

  test.each([
    ['many harmless changes', many(2000, { danger: undefined }), 'more entries did not fit'],
    ['many dangers', many(500), 'drop column c499'],
    ['more dangers than lines', many(5000), '5,000 changes such as: drop column c0'],
    ['one endless text', [entry(1, { description: 'x'.repeat(70_000) })], 'xxx...'],
  ])('fits GitHub and keeps every kind of danger, with %s', (_, entries, words) => {
    const comment = commentOf([...entries, grant]);
    expect(comment.length).toBeLessThan(61_000);
    for (const part of [words, 'let vendor write to it', '- Something.']) expect(comment).toContain(part);
  });

  test("keeps users' text as text wherever it stands", () => {
    const text = '<b>@team|`x`\n# [a](https://b.c)';
    const wherever = { subjects: [text], stages: [text], description: text, consequence: text, details: [text] };
    const entries = [entry(1, wherever), entry(2, { ...wherever, kind: 'table-new', subjects: [text, text] })];
    for (const comment of [commentOf(entries), commentOf([...entries, ...many(500)])]) {
      expect(comment).toContain('&lt;b&gt;');
      expect(comment).not.toMatch(/<b>|@team|[^\\]`x|\n# |[^\\]\[a|https:/);
    }
  });
});
