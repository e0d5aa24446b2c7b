/** A safety guard, the edit that takes it out, and the test that must then fail. */
export interface Guard {
  readonly name: string;
  /** Below `src`. */
  readonly file: string;
  readonly code: string;
  readonly without: string;
  /** Below `test`, and a part of the test's title. */
  readonly heldBy: readonly [string, string];
}

const MISBEHAVIOUR = 'actions/deploy/misbehaviour.test.ts';
const COMMIT = 'aws/commit.test.ts';
const STORED_ROWS = 'actions/deploy/stored-rows.test.ts';
const OVERLAP = 'actions/deploy/overlap.test.ts';
const VIEWS = 'actions/deploy/views.test.ts';
const SNAPSHOT = 'actions/snapshot/snapshot.test.ts';
const OTHER_SNAPSHOT = 'evolution/live/other-snapshot.ts';
const JUDGE_ROWS = 'planning/judge/stored-rows.ts';
const LIVE_ROWS = 'evolution/live/stored-rows.ts';
const NO_EQUALITY_RULE = ['...equalityDeleteFindings(lock, live, keys, layout, compactCommand(table)),', ''] as const;
const NO_MAPPING_RULE = ['if (mapping === undefined)', 'if (true)'] as const;

function guard(name: string, file: string, code: string, without: string, ...heldBy: [string, string]): Guard {
  return { name, file, code, without, heldBy };
}

const verifies = (what: string, code: string, without: string) =>
  guard(`verification compares ${what}`, 'planning/judge/verify.ts', code, without, MISBEHAVIOUR, `changes ${what}`);

const ofSnapshots = (name: string, file: string, code: string, without: string, title: string) =>
  guard(name, file, code, without, SNAPSHOT, title);

export const GUARDS: Guard[] = [
  ofSnapshots(
    'no rollback empties a struct',
    OTHER_SNAPSHOT,
    '...this.structFindings(snapshot, stored, known, fix),',
    '',
    'none of a struct',
  ),
  ofSnapshots(
    'a ref commit asserts what it read',
    'iceberg/commit/ref-commit.ts',
    '[...changes.keys(), ...unmoved]',
    '[]',
    'racing writer',
  ),
  ofSnapshots(
    'a rollback asserts the schema that it was judged by',
    'iceberg/commit/ref-commit.ts',
    '[...commit.requirements, schema]',
    'commit.requirements',
    'racing deploy',
  ),
  ofSnapshots(
    'no ref is set to an expired snapshot',
    'iceberg/commit/apply.ts',
    '!hasWhatRefsName(next, updates)',
    'false',
    'expires meanwhile',
  ),
  ofSnapshots(
    'a rollback is logged for time travel',
    'iceberg/commit/apply.ts',
    "'snapshot-log': log, ",
    '',
    'can be undone',
  ),
  ofSnapshots(
    'main stays while a fill is open',
    'actions/snapshot/table.ts',
    '?.endsWith(OPEN)',
    '?.endsWith("never")',
    'fill is open',
  ),
  ofSnapshots(
    'a watched table gets no commit',
    'actions/snapshot/table.ts',
    '!driverOf(table).canChange',
    'false',
    'watched table',
  ),
  ofSnapshots('no rollback passes a fill', OTHER_SNAPSHOT, 'if (ofFills.length > 0)', 'if (false)', 'before a fill'),
  ofSnapshots(
    'no rollback passes a required column',
    OTHER_SNAPSHOT,
    'placed.field.required &&',
    'false &&',
    'became required',
  ),
  ofSnapshots(
    'no rollback brings back deletes on a dropped column',
    OTHER_SNAPSHOT,
    'named.has(id) &&',
    'false &&',
    'dropped column',
  ),
  ofSnapshots(
    'no rollback brings back files that Trino misreads',
    OTHER_SNAPSHOT,
    '!isWidened && !isReused',
    'true',
    'would misread',
  ),
  ofSnapshots(
    'no rollback publishes a branch',
    'actions/snapshot/target.ts',
    'branch !== undefined',
    'false',
    'round the audit',
  ),
  ofSnapshots(
    'no rollback publishes a branch that was dropped',
    'actions/snapshot/target.ts',
    'if (!isRecent)',
    'if (true)',
    'round the audit',
  ),
  ofSnapshots(
    'no rollback passes new ids',
    OTHER_SNAPSHOT,
    'schemas.some(sharesNoColumn)',
    'false',
    'replaced the table',
  ),
  ofSnapshots(
    'no rollback passes a change of type',
    OTHER_SNAPSHOT,
    'other === undefined',
    'true',
    'replaced the table',
  ),
  ofSnapshots(
    'no rollback brings back rows that a fill never saw',
    'evolution/live/fill-marks.ts',
    'String(newest)',
    "String(snapshot['timestamp-ms'])",
    'rolled back before a fill',
  ),
  ofSnapshots(
    'a branch that fails its audit is not published',
    'actions/snapshot/publish.ts',
    'hasErrors(audited.findings)',
    'false',
    'audits the head',
  ),
  ofSnapshots(
    'a published branch builds on main',
    'actions/snapshot/publish.ts',
    "commits.at(-1)!['parent-snapshot-id'] !== main",
    'false',
    'behind main',
  ),
  ofSnapshots(
    "a published branch has today's schema",
    'actions/snapshot/publish.ts',
    "commits[0]['schema-id'] !== metadata['current-schema-id']",
    'false',
    'older schema',
  ),
  guard(
    'a Hive table keeps its name in Glue',
    'sql/relocate.ts',
    'isAsWritten(sql, tokens, reference.first)',
    'false',
    'import/hive.test.ts',
    'is pointed at a stage',
  ),
  verifies('an id', ' with id ${field.id}', ''),
  verifies('the column order', '[...fieldsOf(layout).keys()]', '0'),
  verifies('the key', '[...identifierIds].sort((a, b) => a - b)', '0'),
  verifies('the spec', '=> partitionFields,', '=> 0,'),
  verifies('the sort order', '=> sortFields,', '=> 0,'),
  verifies('a property', 'actual.properties[key] !== value', 'false'),
  guard(
    'a failed verification stops the deploy',
    'actions/deploy/side-by-side.ts',
    ' || hasErrors(findings)',
    '',
    MISBEHAVIOUR,
    'before the next stack',
  ),
  guard(
    'the deployed template has the checked ids',
    'actions/deploy/checked-synthesis.ts',
    '!sameJson(input, inputs[table.constructPath])',
    'false',
    MISBEHAVIOUR,
    'ignores the live ids',
  ),
  guard(
    'the deployed app has the checked tables',
    'actions/deploy/checked-synthesis.ts',
    'if (!isSame)',
    'if (false)',
    MISBEHAVIOUR,
    'puts a table elsewhere',
  ),
  guard(
    "a copy's map of fields is distrusted",
    'evolution/live/live-keys.ts',
    'describesThisTable(recorded, live, liveRevisionOf(lock, live))',
    'true',
    MISBEHAVIOUR,
    'is not believed',
  ),
  guard(
    'a live struct is not emptied',
    'evolution/live/assess.ts',
    '...emptiedInTable(layout, live),',
    '',
    MISBEHAVIOUR,
    'keeps none of its stored fields',
  ),
  guard(
    'a release names a UUID',
    'planning/judge/removed-tables.ts',
    ' && each.uuid === uuid',
    '',
    MISBEHAVIOUR,
    'released by its UUID',
  ),
  guard(
    'a retired lock is known by its fields',
    'planning/judge/removed-tables.ts',
    'known.has(key)',
    'true',
    MISBEHAVIOUR,
    'not taken for a retired table',
  ),
  guard(
    'a table is not moved onto another',
    'planning/judge/table.ts',
    'if (!isAddressTaken)',
    'if (true)',
    MISBEHAVIOUR,
    'not moved onto another',
  ),
  guard(
    'an adopted table is not left in a database that goes',
    'planning/drivers/commit.ts',
    ' && !formerAddress',
    '',
    'planning/plan.test.ts',
    'does not go down',
  ),
  guard(
    'an S3 table that has data is never recreated',
    'planning/drivers/s3-tables.ts',
    "facts.live.kind === 'absent' ?",
    'true ?',
    'actions/deploy/s3-tables.test.ts',
    'still has its data',
  ),
  guard(
    'a commit asserts the last field id',
    'iceberg/commit/commit-for.ts',
    "{ type: 'assert-last-assigned-field-id', 'last-assigned-field-id': metadata['last-column-id'] },",
    '',
    COMMIT,
    'used and given up',
  ),
  guard(
    'a commit asserts the schema',
    'iceberg/commit/commit-for.ts',
    "{ type: 'assert-current-schema-id', 'current-schema-id': metadata['current-schema-id'] },",
    '',
    COMMIT,
    'racing change of the schema',
  ),
  guard(
    'a commit asserts the table',
    'iceberg/commit/commit-for.ts',
    "uuid ? [{ type: 'assert-table-uuid'",
    "false ? [{ type: 'assert-table-uuid'",
    COMMIT,
    'another table of the same name',
  ),
  guard(
    "Glue's entry is swapped by its version",
    'aws/glue-catalog.ts',
    'TableInput, VersionId,',
    'TableInput,',
    COMMIT,
    "racing writer's snapshot",
  ),
  guard(
    'a lost answer is settled by the log',
    'aws/glue-catalog.ts',
    'written.has(url)',
    'false',
    COMMIT,
    'answer was lost counts',
  ),
  guard(
    'a resource link is refused',
    'aws/glue-entry.ts',
    'if (entry.TargetTable)',
    'if (false)',
    COMMIT,
    'resource link',
  ),
  guard(
    'a filtered entry is refused',
    'aws/glue-entry.ts',
    'hidden.length === 0',
    'true',
    COMMIT,
    'as Lake Formation shows it',
  ),
  guard(
    'a commit makes nothing current that is gone',
    'iceberg/commit/apply.ts',
    '!hasWhatIsCurrent(next)',
    'false',
    COMMIT,
    'has expired',
  ),
  guard('equality deletes keep their column', JUDGE_ROWS, ...NO_EQUALITY_RULE, STORED_ROWS, 'past key column'),
  guard(
    "a tag's equality deletes keep their column",
    JUDGE_ROWS,
    '...taggedDeleteFindings(lock, live, keys, layout, dropTag),',
    '',
    STORED_ROWS,
    'while a tag has them',
  ),
  guard(
    'a fill keeps a column that comes back later',
    'planning/fills/route.ts',
    'revisions.slice(index + 1).flatMap((each) => each.columns)',
    'revisions.slice(index + 1).slice(-1).flatMap((each) => each.columns)',
    'actions/deploy/fills.test.ts',
    'dropped, restored and then converted',
  ),
  guard(
    'a fill keeps a nested field that comes back later',
    'planning/fills/shapes.ts',
    'fields: withFieldsOf(field.fields, inside, isWanted)',
    'fields: withFieldsOf(field.fields, inside, () => false)',
    'actions/deploy/fills.test.ts',
    'dropped before a fill and restored after it',
  ),
  guard(
    'a default is not lost',
    JUDGE_ROWS,
    'defaultFindings(live, layout, deployed?.isRetained ?? true)',
    '[]',
    STORED_ROWS,
    'a default',
  ),
  guard('the name mapping follows', LIVE_ROWS, ...NO_MAPPING_RULE, STORED_ROWS, 'follows renames'),
  guard('a mapped name is not reused', JUDGE_ROWS, '...ofMapping,', '', STORED_ROWS, 'used again'),
  guard(
    'a stage waits for its writers to stop',
    JUDGE_ROWS,
    '...liveWriterFindings(facts, live, verdict.changes),',
    '',
    STORED_ROWS,
    'must be stopped',
  ),
  guard(
    'the stack is read again once the change set exists',
    'actions/deploy/account-target.ts',
    'await expected.confirmStackAndTables(stack);',
    '',
    OVERLAP,
    'template alone',
  ),
  guard(
    'the first stack that sends tables is verified before any other is sent',
    'planning/stack-order.ts',
    'later === trial || earlier === trial || ',
    '',
    'actions/deploy/side-by-side.test.ts',
    'first stack that sends tables',
  ),
  guard(
    'a fault in one stack stops the changes in the others',
    'actions/deploy/side-by-side.ts',
    '{ ...target, isStopped }',
    'target',
    'actions/deploy/side-by-side.test.ts',
    'starts no other change',
  ),
  guard(
    'a table is compared with the checked one',
    'planning/judge/overlap.ts',
    '!sameJson(definitionOf(live), definitionOf(check.live))',
    'false',
    OVERLAP,
    'uses and drops again',
  ),
  guard(
    "a view follows its tables' columns",
    'actions/check/read-views.ts',
    'view.description, shapes,',
    'view.description,',
    VIEWS,
    'replaces its views',
  ),
  guard(
    'a view follows the views that it reads',
    'actions/check/read-views.ts',
    'sources.get(each)',
    '0',
    VIEWS,
    'replaces its views',
  ),
  guard(
    "another's view is not replaced",
    'planning/views/judge.ts',
    "live.kind === 'view' && isClaimed && !live.mark",
    "live.kind === 'view'",
    VIEWS,
    'is never replaced',
  ),
  guard(
    "another stage's mark is not ours",
    'planning/views/judge.ts',
    'stackName === live.mark?.owner',
    'true',
    VIEWS,
    'is never replaced',
  ),
  guard(
    'a table is not dropped as a view',
    'planning/views/judge.ts',
    "mark ? 'drop' : 'none'",
    "'drop'",
    VIEWS,
    'still ours',
  ),
  guard(
    'a view is read again before it is put',
    'actions/deploy/views.ts',
    '!sameJson(await views.read(address), live)',
    'false',
    VIEWS,
    'after the check stands',
  ),
  guard(
    'a broken view stops a deploy',
    'actions/check/read-views.ts',
    'viewFindings(views, app.locksDir)',
    '[]',
    VIEWS,
    'would break',
  ),
];

/** Rules whose absence a real engine shows: the edit that takes each out, and the histories that then fail. */
export const ENGINE_GUARDS = [
  {
    name: 'no rollback passes a fill',
    file: OTHER_SNAPSHOT,
    edits: [['if (ofFills.length > 0)', 'if (false)']],
    seeds: '5',
  },
  { name: 'equality deletes keep their column', file: JUDGE_ROWS, edits: [NO_EQUALITY_RULE], seeds: '1,6' },
  { name: 'the name mapping follows', file: LIVE_ROWS, edits: [NO_MAPPING_RULE], seeds: '2,7' },
  {
    name: 'a struct keeps a field',
    file: 'evolution/rules/fields.ts',
    edits: [["placed.field.type !== 'struct' || isInMapKey(placed)", 'true']],
    seeds: '3,8',
  },
  {
    name: 'a deploy confirms what it checked',
    file: 'actions/deploy/expected-state.ts',
    edits: [
      ['if (!this.knows(stack)) return undefined;', 'return undefined;'],
      ['if (change) throw', 'if (false) throw'],
    ],
    seeds: '4,9',
  },
  {
    name: 'a close asserts the snapshot that was proved',
    file: 'actions/deploy/fills/live-table.ts',
    edits: [['atSnapshot(commit, proved.snapshot)', 'commit']],
    seeds: '5,10',
  },
] as const;
