// What stands in the way of a live table's fills, and of a change that needs one.

import { hashOf, OPEN, PROVED_PREFIX, parseFillMarks } from '../../evolution/live/fill-marks';
import type { LiveSchemas } from '../../evolution/live/live-keys';
import type { Decisions } from '../../evolution/live/stage-file';
import { fieldsByKey, headOf, type PlacedFill } from '../../evolution/lock/lock';
import type { Change } from '../../evolution/rules/changes';
import { changesEncoding, filterFaults } from '../../evolution/rules/engine-faults';
import {
  cannotFill,
  convertObstacle,
  fillObstacle,
  type Obstacle,
  unwritableColumn,
  versionObstacle,
} from '../../evolution/rules/fills';
import { writerFindings, writersStoppedFrom } from '../../evolution/rules/writers';
import { type Finding, finding } from '../../findings/finding';
import { allFields, ancestors } from '../../iceberg/fields';
import { NAME_MAPPING } from '../../iceberg/name-mapping';
import { isUpserted, schemasWith } from '../../iceberg/stored-files';
import { quoteName } from '../../sql/quote';
import { tokenize } from '../../sql/tokens';
import { stageCommand } from '../../support/command-line';
import { sourceLiteral } from '../../support/words';
import type { TableFacts } from '../facts';
import { compactCommand } from '../judge/stored-rows';
import { keyedColumns, type Route } from './route';
import { FillValues, type RowRule } from './values';

type Keys = ReadonlyMap<number, string>;

/** Why the rows of this live table cannot be rewritten now, if they cannot. */
function liveObstacle(
  { lock, table, writers = {} }: TableFacts,
  { metadata, layout }: LiveSchemas,
): Obstacle | undefined {
  const [branch] = Object.entries(metadata.refs ?? {}).filter(
    ([name, { type }]) => type === 'branch' && name !== 'main',
  );
  if (writers.byKey) return fillObstacle(lock, writers);
  if (schemasWith('equality-deletes', metadata).length > 0) {
    const fix = `Stop the writers that upsert into it, run this, twice if once leaves deletes, and deploy again: ${compactCommand(table)}`;
    return { reason: 'the table has equality deletes, on which an UPDATE fails', fix };
  }
  if (branch)
    return {
      reason: `the rows of its branch '${branch[0]}' would not be filled`,
      fix: `Publish that branch if you need its rows. Then run this, and deploy again: ${stageCommand('snapshot drop', table, table.name, branch[0], '--allow-writes')}`,
    };
  return versionObstacle(metadata['format-version']) ?? unwritableColumn(layout.columns);
}

/** For a table with rows. */
export function pendingFindings(
  facts: TableFacts,
  route: Route,
  live: LiveSchemas,
  changes: readonly Change[],
): Finding[] {
  const { lock, writers = {} } = facts;
  const obstacle = route.pending.length > 0 ? liveObstacle(facts, live) : undefined;
  const required = route.toRequire.map(({ key }) =>
    lock.revisions.map(({ requires }) => requires?.includes(key)).lastIndexOf(true),
  );
  const first = Math.min(...route.pending.map(({ fill }) => fill.index), ...required);
  // A rewrite is the second of two revisions that one change made.
  const isRewrite = lock.revisions[first].fills?.some(({ expression }) => expression === undefined);
  const key = live.layout.identifierIds.flatMap((id) => live.current.get(id)?.path ?? []);
  const byKey = writers.byKey ?? (isUpserted(live.metadata) ? 'a writer of equality deletes' : undefined);
  return [
    ...(obstacle ? [cannotFill(route.pending[0].target.name, obstacle)] : []),
    ...writerFindings(
      changes,
      key,
      { ...writers, byKey },
      writersStoppedFrom(lock.revisions, isRewrite ? first - 1 : first),
    ),
  ];
}

/** The fills that have written values here by another expression than the lock's. A convert that is open starts again. */
export function editedFills(route: Route, live: LiveSchemas): PlacedFill[] {
  const marks = parseFillMarks(live.metadata.properties);
  const started = [...route.closed, ...route.pending.flatMap(({ fill }) => (fill.from ? [] : fill))];
  const copied = hashOf({ id: '', key: '' });
  return started
    .filter(({ id }) => marks.get(id)?.hash !== copied)
    .filter(
      (fill) =>
        marks.has(fill.id) && marks.get(fill.id)!.state !== 'empty' && marks.get(fill.id)!.hash !== hashOf(fill),
    );
}

export function editedFinding({ stage, table }: TableFacts, column: string, isAccepted: boolean): Finding {
  const message = `column '${column}' was filled in this stage by another expression than its lock now has`;
  const fix = `Put the earlier expression back. Or, to keep this stage's values as they are, run: ${stageCommand('pull', stage, '--table', table.name)}`;
  return finding(
    'fill-edited',
    message,
    isAccepted ? "The stage's file keeps those values. To change them, run an UPDATE." : fix,
    { field: column, ...(isAccepted && { severity: 'warning' }) },
  );
}

/** A checkout that does not know an open fill can only abandon it, by giving up the column that it was filling. */
export function openFindings(
  { lock, stage, table }: TableFacts,
  live: LiveSchemas,
  keys: Keys,
  decisions?: Decisions,
): Finding[] {
  const id = live.revisionId?.endsWith(OPEN) ? live.revisionId.replace(OPEN, '') : undefined;
  if (!id || lock.revisions.some((each) => each.id === id || (each.fills && each.replaces?.includes(id)))) return [];
  const known = fieldsByKey(headOf(lock));
  const unknown = live.layout.columns.filter((column) => !known.has(keys.get(column.id) ?? ''));
  if (decisions && unknown.every((column) => decisions.discarded?.some((each) => each.id === column.id))) return [];
  const abandon = stageCommand(
    'pull',
    stage,
    '--table',
    table.name,
    ...unknown.flatMap(({ name }) => ['--discard', name]),
  );
  const fix = `If this checkout is behind, update it, and deploy to finish the fill. To abandon the fill, run: ${abandon}`;
  return [finding('table-ahead', 'the live table is in the middle of a fill that its lock here does not know', fix)];
}

/** A writer that does not know a backfilled column leaves it NULL, and once its source is gone nothing can fill it. */
export function unfilledRules({ lock, table }: TableFacts, route: Route, live: LiveSchemas, keys: Keys): RowRule[] {
  const present = keyedColumns(live, keys);
  const [today, head] = [fieldsByKey({ ...headOf(lock), columns: [...present.values()] }), fieldsByKey(headOf(lock))];
  return route.closed.flatMap((fill): RowRule[] => {
    const [values, column] = [new FillValues(fill, lock.revisions), route.atHead(fill.key)?.name];
    const sources = [...values.sources.values()];
    const words = fill.from ? [] : tokenize(values.expression).map(({ value }) => value.toLowerCase());
    const dropped = allFields(sources).find(
      ({ field: { key, name }, parent }) =>
        today.has(key) && !head.has(key) && (!parent || words.includes(name.toLowerCase())),
    );
    const isWhole = [values.target, ...sources].every(({ key }) => present.has(key));
    if (fill.from || !column || !dropped || !isWhole || headOf(lock).lossyColumns?.includes(column)) return [];
    const [set, pending] = [values.assignment(present), values.pending(present, { mayFail: true })];
    const update = stageCommand(
      'sql',
      table,
      '--allow-writes',
      `UPDATE ${quoteName(table.database, table.table)} SET ${set} WHERE ${pending}`,
    );
    return [
      {
        id: 'fill-value-lost',
        column,
        condition: values.pending(present, { mayFail: false }),
        fault: `column '${column}' has been left NULL since its backfill, whose source '${today.get(dropped.field.key)!.path}' would be dropped or converted,`,
        otherwise: `This fills them: ${update}\nTo leave them NULL, add ${sourceLiteral(column)} to the table's lossyColumns, and run lock.`,
      },
    ];
  });
}

/** A reused name or a widened type, where this table has files that Trino would misread for it. */
export function misreadFindings(facts: TableFacts, route: Route, live: LiveSchemas, keys: Keys): Finding[] {
  const { lock } = facts;
  if (lock.revisions.length === 1 || !live.hasRows || facts.isRehearsed) return [];
  const [head, ids] = [fieldsByKey(headOf(lock)), new Map([...keys].map(([id, key]) => [key, id]))];
  return filterFaults(lock.revisions).flatMap(({ key, cause, finding: fault }) => {
    const { name, type } = head.get(key)!.field;
    const isAtFault = (stored?: { name: string; type: string }): boolean =>
      stored !== undefined &&
      (key === cause ? changesEncoding(stored.type, type) : stored.name.toLowerCase() === name.toLowerCase());
    // A fill on the way writes files under the revisions in between.
    if (
      route.pending.length === 0 &&
      !live.withRows.some((schema) => isAtFault(schema.get(ids.get(cause) ?? 0)?.field))
    )
      return [];
    const now = live.current.get(ids.get(key) ?? 0)?.field;
    const isReceived = key === cause ? now !== undefined && !changesEncoding(now.type, type) : now?.name === name;
    const column = [head.get(cause)!, ...ancestors(head.get(cause)!)].at(-1)!.field;
    const obstacle =
      NAME_MAPPING in live.metadata.properties
        ? { reason: 'the table has files without field ids' }
        : (fillObstacle(lock, facts.writers ?? {}) ?? convertObstacle(lock.revisions, column.key));
    const isMadeWorse = route.pending.some(({ fill }) =>
      isAtFault(fieldsByKey(route.opened(fill.index)).get(cause)?.field),
    );
    if (!obstacle) return [{ ...fault, severity: isReceived && !isMadeWorse ? 'warning' : 'error' }];
    return [
      {
        ...fault,
        fix: `No deploy can rewrite it, as ${obstacle.reason}. Use Spark's rewrite_data_files, with the option rewrite-all.`,
      },
    ];
  });
}

/** After a rollback to a snapshot from before a fill, the table says that the column is filled, and its rows do not. */
export function rollbackFindings(route: Route, { metadata }: LiveSchemas): Finding[] {
  const snapshots = new Map(metadata.snapshots?.map((each) => [String(each['snapshot-id']), each]));
  return route.closed.flatMap(({ id, key }) => {
    const [proved, column] = [snapshots.get(metadata.properties[PROVED_PREFIX + id]), route.atHead(key)?.name];
    let ancestor = snapshots.get(String(metadata['current-snapshot-id']));
    while (proved && ancestor && ancestor['timestamp-ms'] > proved['timestamp-ms'])
      ancestor = snapshots.get(String(ancestor['parent-snapshot-id']));
    if (!proved || !column || !ancestor || ancestor === proved) return [];
    const message = `its rows were rolled back to before column '${column}' was filled`;
    return finding(
      'fill-rolled-back',
      message,
      `Roll the table forward to snapshot ${proved['snapshot-id']}, or a later one.`,
      { field: column },
    );
  });
}
