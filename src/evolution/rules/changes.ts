import type { TableShape } from '../../iceberg/declaration';
import { describeType, type Placed } from '../../iceberg/fields';
import { describeTransform } from '../../iceberg/transforms';
import { isSameType, isWidening } from '../../iceberg/types';
import { ownMember, sameJson } from '../../support/json';
import {
  convertedKey,
  type Fill,
  fieldsByKey,
  fillsOf,
  headOf,
  type KeyedField,
  type KeyedIdentity,
  keysByPath,
  type Lock,
  lastSeenFields,
} from '../lock/lock';
import { changesEncoding } from './engine-faults';

/** How likely a change is to break a reader or a writer. */
export type Risk = 'low' | 'medium' | 'high';

export interface Change {
  readonly kind: ChangeKind;
  readonly field?: string;
  readonly risk: Risk;
  readonly description: string;
  readonly readers: string;
  readonly writers: string;
}

export const UNAFFECTED = 'Not affected.';

/** Each kind of change: its risk, and what it means for readers and for writers. */
const EFFECTS = {
  'column-added': ['low', 'Stored rows read it as null.', 'An INSERT with no column list must now give it a value.'],
  'column-restored': [
    'medium',
    'Its old values show again, in stages that stored them. Rows written while it was dropped read null.',
    'An INSERT with no column list must now give it a value.',
  ],
  'column-renamed': [
    'medium',
    'Stored values follow the new name. Queries and views that use the old one fail.',
    'Must use the new name; Firehose silently skips a key that matches no column.',
  ],
  'name-reused': [
    'high',
    'A query that uses this name keeps running, and gets the values of another field.',
    'A writer that uses this name keeps running, and fills another field.',
  ],
  'column-dropped': [
    'high',
    'Queries and views that use it fail. Its values are hidden, not erased: they stay in files and old snapshots.',
    'Must stop sending it.',
  ],
  'type-widened': ['low', 'Stored values read the same, in the wider type.', 'May send larger values.'],
  'column-made-optional': ['medium', 'May now meet nulls.', 'May leave it out.'],
  'column-made-required': [
    'high',
    'Not affected. A deploy first counts its nulls, and may compact the table.',
    'Must always give it a value, and must be stopped during the deploy: one null that slips in can make a file unreadable.',
  ],
  'column-backfilled': [
    'medium',
    'A deploy rewrites each stored row in which it is null, 50 partitions at a time. A rollback to an earlier snapshot makes it null again.',
    'Must give it a value from the deploy on, as it is filled only once. An INSERT with no column list fails during the fill.',
  ],
  'column-converted': [
    'high',
    'A deploy rewrites every stored row, 50 partitions at a time, and queries then get the new type. Time travel that filters on it fails, or finds nothing.',
    'Must be stopped during the deploy, and then send the new type. What a writer with the old schema commits afterwards reads null.',
  ],
  'column-rewritten': [
    'high',
    'A deploy rewrites every stored row, 50 partitions at a time, and filters on it may be wrong until that ends. Time travel that filters on it fails, or finds nothing.',
    'Must be stopped during the deploy. What a writer with the old schema commits afterwards reads null.',
  ],
  'fill-corrected': ['medium', 'It applies in the stages that have yet to run it.', UNAFFECTED],
  'loss-allowed': ['high', 'A fill may turn its values to null, or cut their precision, for good.', UNAFFECTED],
  'columns-reordered': [
    'medium',
    'SELECT * returns them in the new order.',
    'An INSERT with no column list, or a ROW value, fills them in the new order.',
  ],
  'doc-changed': ['low', UNAFFECTED, UNAFFECTED],
  'partition-added': [
    'medium',
    'Filters prune new files by it; stored files keep their layout. Its column can never be dropped.',
    'New files are split by it. An Athena statement can write to at most 100 partitions. Upserts from Firehose or Flink miss the rows in stored files.',
  ],
  'partition-removed': [
    'medium',
    'Filters no longer prune new files by it.',
    'New files are no longer split by it. Upserts from Firehose or Flink may miss the rows in stored files.',
  ],
  'partitions-reordered': ['low', UNAFFECTED, 'New files get other folder names.'],
  'sort-order-changed': ['low', 'Stored files keep their order until they are compacted.', 'Sort new files that way.'],
  'key-changed': [
    'medium',
    'Not affected. Nothing checks that stored rows are unique by the new key.',
    'Upserts from Firehose or Flink match rows by the new key.',
  ],
  'property-changed': ['low', UNAFFECTED, 'Engines that honour it apply it from their next write.'],
  'retention-changed': ['medium', 'Time travel reaches only as far as the snapshots that are kept.', UNAFFECTED],
  'ownership-changed': ['medium', UNAFFECTED, UNAFFECTED],
  'format-version-lowered': ['low', 'It applies only where the table is created from now on.', UNAFFECTED],
  'format-version-raised': [
    'medium',
    'No deploy upgrades a table. Until an engine has upgraded it in a stage, no other change reaches it there.',
    'Must know the new version.',
  ],
  'stage-left': ['high', 'In that stage it is no longer changed, checked or maintained.', 'Lose their grants there.'],
  'stage-joined': ['low', 'It starts empty there.', UNAFFECTED],
} as const satisfies Record<string, readonly [Risk, string, string]>;

export type ChangeKind = keyof typeof EFFECTS;

type Shape = TableShape<KeyedIdentity>;

export function ownershipChanges({ ownership: before }: Lock, { ownership: after }: Lock): Change[] {
  if (before === after) return [];
  const description = {
    watched: 'watch it: no deploy changes it',
    adopted: 'adopt it: deploys change it by commits, and create it in a stage that lacks it',
    stack: 'let its stack own it, which the live check refuses in a stage that has it already',
  }[after ?? 'stack'];
  return [change('ownership-changed', before ? description : `take it out of its stack, and ${description}`)];
}

export function versionChanges({ formatVersion: before }: Lock, { formatVersion: after }: Lock): Change[] {
  const kind = after > before ? 'format-version-raised' : 'format-version-lowered';
  return after === before ? [] : [change(kind, `declare format version ${after} (was ${before})`)];
}

export function stageChanges(left: readonly string[], joined: readonly string[]): Change[] {
  return [
    ...left.map((stage) => change('stage-left', `leave it out of stage ${stage}`)),
    ...joined.map((stage) => change('stage-joined', `add it to stage ${stage}`)),
  ];
}

export function highestRisk(changes: readonly { readonly risk: Risk }[]): Risk {
  return (['high', 'medium'] as const).find((risk) => changes.some((each) => each.risk === risk)) ?? 'low';
}

/** @param dropped the keys of fields that the table had before `before` */
export function changesBetween(
  before: Shape,
  after: Shape,
  dropped: ReadonlySet<string> = new Set(),
  fills: readonly Fill[] = [],
): Change[] {
  const now = fieldsByKey(after);
  // To those who use it, a converted column is the one that it replaces.
  const columns = before.columns.map((column) => {
    const last = fills.filter(({ key }) => convertedKey(column.key, fills) === convertedKey(key, fills));
    const successor = now.get(convertedKey(column.key, fills))?.field;
    if (!successor || successor.key === column.key) return column;
    const keepsType = last.every(({ expression }) => expression === undefined) && !column.fields;
    return {
      ...successor,
      name: column.name,
      required: column.required,
      doc: column.doc,
      ...(keepsType && { type: column.type }),
    };
  });
  const same = { ...before, columns };
  const ofFills = fills.flatMap(({ key, from, expression }): Change[] => {
    const column = now.get(convertedKey(key, fills))?.field;
    if (!column) return [];
    if (expression === undefined)
      return [change('column-rewritten', `rewrite the stored values of column ${column.name}`, column.name)];
    const [kind, what] = from
      ? (['column-converted', `convert column ${column.name} to ${describeType(column)}`] as const)
      : (['column-backfilled', `fill column ${column.name} in stored rows`] as const);
    return [change(kind, `${what} by ${expression.replace(/\s+/g, ' ')}`, column.name)];
  });
  const isFilled = (path: string | undefined): boolean => ofFills.some(({ field }) => field === path);
  const ofFields = fieldChanges(same, after, dropped).map((each) =>
    each.kind === 'column-added' && isFilled(each.field)
      ? { ...each, readers: 'Stored rows get it from its backfill.' }
      : each,
  );
  const required = after.columns
    .filter((column) => column.required && !fieldsByKey(before).has(column.key) && isFilled(column.name))
    .filter(({ name }) => !ofFields.some(({ kind, field }) => kind === 'column-made-required' && field === name))
    .map(({ name }) =>
      change('column-made-required', `make column ${name} required once it is filled; until then it is optional`, name),
    );
  return [...ofFields, ...ofFills, ...required, ...useChanges(same, after), ...propertyChanges(before, after)];
}

/** From a merged lock to the same with more revisions. */
export function revisionChanges(settled: Lock, lock: Lock): Change[] {
  const [before, after, merged] = [headOf(settled), headOf(lock), fillsOf(settled.revisions)];
  const fills = fillsOf(lock.revisions);
  const corrected = fills.filter(({ expression }, at) => at < merged.length && expression !== merged[at].expression);
  return [
    ...changesBetween(before, after, new Set(lastSeenFields(settled.revisions).keys()), fills.slice(merged.length)),
    ...corrected.map(({ key, expression }) => {
      const { path } = fieldsByKey(after).get(key)!;
      return change('fill-corrected', `correct the expression of column ${path} to ${expression}`, path);
    }),
    ...(after.lossyColumns ?? [])
      .filter((path) => !before.lossyColumns?.includes(path))
      .map((path) => change('loss-allowed', `let a fill lose values of column ${path}`, path)),
  ];
}

function change(kind: ChangeKind, description: string, field?: string): Change {
  const [risk, readers, writers] = EFFECTS[kind];
  return { kind, ...(field !== undefined && { field }), risk, description, readers, writers };
}

function fieldChanges(before: Shape, after: Shape, dropped: ReadonlySet<string>): Change[] {
  const [old, now, oldKeys] = [fieldsByKey(before), fieldsByKey(after), keysByPath(before)];
  const changes: Change[] = [];
  for (const { field, path, parent } of old.values()) {
    if (now.has(field.key) || (parent && !now.has(parent.field.key))) continue;
    changes.push(change('column-dropped', `drop column ${path} (${describeType(field)})`, path));
  }
  changes.push(...reordering(before.columns, after.columns, 'columns'));
  for (const placed of now.values()) {
    const { field, path, parent } = placed;
    const was = old.get(field.key);
    if (!was && parent && !old.has(parent.field.key)) continue;
    if (was) changes.push(...edits(was, placed));
    else if (dropped.has(field.key)) changes.push(change('column-restored', `restore column ${path}`, path));
    else changes.push(change('column-added', `add column ${path} (${describeType(field)})`, path));
    if (was?.field.name !== field.name && (oldKeys.get(path) ?? field.key) !== field.key) {
      changes.push(change('name-reused', `the name ${path} now means another field`, path));
    }
  }
  return changes;
}

function edits(was: Placed<KeyedField>, { field, path }: Placed<KeyedField>): Change[] {
  const old = was.field;
  return [
    old.name !== field.name && change('column-renamed', `rename column ${was.path} to ${path}`, path),
    !isSameType(old.type, field.type) && widening(old.type, field.type, path),
    old.required && !field.required && change('column-made-optional', `make column ${path} optional`, path),
    !old.required && field.required && change('column-made-required', `make column ${path} required`, path),
    old.doc !== field.doc && change('doc-changed', `change the doc of column ${path}`, path),
    ...reordering(old.fields ?? [], field.fields ?? [], `fields of ${path}`, path),
  ].filter((each) => each !== false);
}

function widening(from: string, to: string, path: string): Change {
  // A live table's type can differ from the declared one in any way.
  const verb = isWidening(from, to) ? 'widen' : 'change';
  const widened = change('type-widened', `${verb} column ${path} from ${from} to ${to}`, path);
  if (!changesEncoding(from, to)) return widened;
  const values =
    from === 'float' ? 'A stored 0.1 reads as 0.10000000149011612, and no longer equals 0.1.' : widened.readers;
  return {
    ...widened,
    risk: 'high',
    readers: `${values} Filters on it can fail until the stored files are rewritten.`,
  };
}

function reordering(
  before: readonly KeyedField[],
  after: readonly KeyedField[],
  what: string,
  path?: string,
): Change[] {
  const keysOf = (fields: readonly KeyedField[]): string[] => fields.map(({ key }) => key);
  if (isSameOrder(keysOf(before), keysOf(after))) return [];
  return [change('columns-reordered', `reorder the ${what}: ${after.map(({ name }) => name).join(', ')}`, path)];
}

/** Whether the items that both lists have are in the same order. */
function isSameOrder(before: readonly string[], after: readonly string[]): boolean {
  const [old, now] = [new Set(before), new Set(after)];
  return sameJson(
    before.filter((item) => now.has(item)),
    after.filter((item) => old.has(item)),
  );
}

/** Terms are compared by key, so that renaming a column changes no partition, sort order or key. */
function termsOf(shape: Shape) {
  const keys = keysByPath(shape);
  const term = (source: string, transform: string, suffix = '') => ({
    identity: `${keys.get(source)} ${transform}${suffix}`,
    text: describeTransform(source, transform) + suffix,
    source,
  });
  return {
    partitions: shape.partitionSpec.map(({ source, transform }) => term(source, transform)),
    sort: shape.sortOrder.map((by) =>
      term(by.source, by.transform, ` ${by.direction} ${by.nullOrder.replace('-', ' ')}`),
    ),
    key: shape.identifiers.map((path) => term(path, 'identity')),
  };
}

function useChanges(before: Shape, after: Shape): Change[] {
  const [old, now] = [termsOf(before), termsOf(after)];
  type Terms = typeof old.key;
  const identities = (terms: Terms): string[] => terms.map(({ identity }) => identity);
  const list = (terms: Terms): string => terms.map(({ text }) => text).join(', ') || 'none';
  const onlyIn = (these: Terms, those: Terms): Terms =>
    these.filter((term) => !identities(those).includes(term.identity));
  return [
    ...onlyIn(old.partitions, now.partitions).map(({ text, source }) =>
      change('partition-removed', `stop partitioning by ${text}`, source),
    ),
    ...onlyIn(now.partitions, old.partitions).map(({ text, source }) =>
      change('partition-added', `partition by ${text}`, source),
    ),
    !isSameOrder(identities(old.partitions), identities(now.partitions)) &&
      change('partitions-reordered', `reorder the partitions: ${list(now.partitions)}`),
    !sameJson(identities(old.sort), identities(now.sort)) &&
      change('sort-order-changed', `change the sort order from ${list(old.sort)} to ${list(now.sort)}`),
    !sameJson(identities(old.key).sort(), identities(now.key).sort()) &&
      change('key-changed', `change the key from ${list(old.key)} to ${list(now.key)}`),
  ].filter((each) => each !== false);
}

function propertyChanges({ properties: old }: Shape, { properties: now }: Shape): Change[] {
  return [...new Set([...Object.keys(old), ...Object.keys(now)])]
    .map((key) => ({ key, before: ownMember(old, key), after: ownMember(now, key) }))
    .filter(({ before, after }) => before !== after)
    .map(({ key, before, after }) => {
      if (key === 'comment') return change('doc-changed', "change the table's comment");
      const was = before === undefined ? '' : ` (was ${before})`;
      const description =
        after === undefined ? `remove property ${key}${was}` : `set property ${key} to ${after}${was}`;
      return change(key.startsWith('history.expire.') ? 'retention-changed' : 'property-changed', description);
    });
}
