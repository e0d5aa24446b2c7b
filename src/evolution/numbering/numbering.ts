import { inCreationOrder } from '../../iceberg/fields';
import type { NumberedPartitionField } from '../../iceberg/layout';
import { FIRST_PARTITION_ID } from '../../iceberg/transforms';
import { headOf, keysByPath, type Lock, type Revision } from '../lock/lock';

/** The ids of one deployed table. They belong to that table, and another stage's copy may have others. */
export interface Numbering {
  /** By key: every field that this table has had, dropped ones too. */
  readonly fieldIds: Readonly<Record<string, number>>;
  readonly lastFieldId: number;
  /** Every partition field that this table has had. */
  readonly partitions: readonly NumberedPartitionField[];
  readonly lastPartitionId: number;
  readonly everSorted: boolean;
  /** The table has had this revision's fields with another key, which the lock does not show. See `markIdentifiers`. */
  readonly keyMarked?: true;
}

/** A table that does not exist yet. Its first revision gets the ids that Glue gives on create. */
export const NO_IDS: Numbering = {
  fieldIds: {},
  lastFieldId: 0,
  partitions: [],
  lastPartitionId: FIRST_PARTITION_ID - 1,
  everSorted: false,
};

/**
 * The numbering after a table receives a revision. This is the only place that issues ids.
 * @param assumed ids that new fields take if they still can, so that a plain synthesis agrees with the table
 */
export function receive(before: Numbering, revision: Revision, assumed: Numbering = NO_IDS): Numbering {
  const newKeys = inCreationOrder(revision.columns)
    .map(({ key }) => key)
    .filter((key) => before.fieldIds[key] === undefined);
  const newIds = issueIds(
    newKeys.map((key) => assumed.fieldIds[key]),
    before.lastFieldId,
  );
  const fieldIds = { ...before.fieldIds, ...Object.fromEntries(newKeys.map((key, index) => [key, newIds[index]])) };

  const keys = revision.partitionSpec.length > 0 ? keysByPath(revision) : new Map<string, string>();
  const newPartitions = revision.partitionSpec
    .map(({ source, transform, name }) => ({ key: keys.get(source)!, transform, name }))
    .filter(({ key, transform }) => !findPartition(before, fieldIds[key], transform));
  const partitionIds = issueIds(
    newPartitions.map(({ key, transform }) => findPartition(assumed, assumed.fieldIds[key], transform)?.id),
    before.lastPartitionId,
  );
  const partitions = newPartitions.map(({ key, transform, name }, index) => {
    const id = partitionIds[index];
    // Another branch or an engine may have given the name to another partition field of this table.
    const isTaken = before.partitions.some((other) => other.name.toLowerCase() === name.toLowerCase());
    return { id, sourceId: fieldIds[key], transform, name: isTaken ? `${name}_${id}` : name };
  });

  return {
    fieldIds,
    lastFieldId: highest(before.lastFieldId, newIds),
    partitions: [...before.partitions, ...partitions],
    lastPartitionId: highest(before.lastPartitionId, partitionIds),
    everSorted: before.everSorted || revision.sortOrder.length > 0,
  };
}

export function findPartition(
  numbering: Numbering,
  sourceId: number | undefined,
  transform: string,
): NumberedPartitionField | undefined {
  return numbering.partitions.find((other) => other.sourceId === sourceId && other.transform === transform);
}

/** Ids that `pull` or `import` saved for a stage, as they are once the table has that revision. */
export interface SavedNumbering extends Numbering {
  readonly revision: string;
}

/** The numbering with no look at the table: from saved ids, else as if it had received every revision in turn. */
export function assumedNumbering(lock: Lock, saved?: SavedNumbering): Numbering {
  const index = saved ? lock.revisions.findIndex(({ id }) => id === saved.revision) : -1;
  // Ids saved for a revision that has since been amended are still spent, and the amended one follows them.
  const later = saved && index < 0 ? [headOf(lock)] : lock.revisions.slice(index + 1);
  return later.reduce<Numbering>(receiveOnce, saved ?? NO_IDS);
}

/** A rehearsal asks for the numbering at each revision in turn, and each stage asks again. */
const RECEIVED = new WeakMap<Revision, { before: Numbering; after: Numbering }>();

function receiveOnce(before: Numbering, revision: Revision): Numbering {
  if (RECEIVED.get(revision)?.before !== before) RECEIVED.set(revision, { before, after: receive(before, revision) });
  return RECEIVED.get(revision)!.after;
}

/** Each takes its wished-for id if that is unspent; the rest follow the highest, so that none falls on another's. */
function issueIds(wishes: readonly (number | undefined)[], lastSpent: number): number[] {
  const granted = wishes.map((wish) => (wish !== undefined && wish > lastSpent ? wish : undefined));
  let last = highest(lastSpent, granted);
  return granted.map((id) => id ?? ++last);
}

function highest(floor: number, ids: readonly (number | undefined)[]): number {
  return ids.reduce<number>((top, id) => Math.max(top, id ?? top), floor);
}
