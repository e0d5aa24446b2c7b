import { type Finding, finding } from '../../findings/finding';
import { applyUpdates } from '../../iceberg/commit/apply';
import { asJudged, refCommit } from '../../iceberg/commit/ref-commit';
import { currentSchema, type SnapshotJson, type SnapshotRefJson, type TableMetadata } from '../../iceberg/metadata';
import { Lineage, MAIN, refsOf } from '../../iceberg/refs';
import { DAY_MS } from '../../iceberg/retention';
import { driverOf } from '../../planning/drivers';
import { quoteName } from '../../sql/quote';
import { retentionOf } from '../health/measure';
import { type SnapshotEntry, snapshotEntry } from './list';
import { refTo } from './refs';
import {
  accessFindings,
  applyChange,
  type Change,
  changeCommand,
  commandFor,
  judgeOf,
  type OpenTable,
  openFillFindings,
  refused,
} from './table';
import { findTarget, type Target } from './target';

const UNDO_MS = 7 * DAY_MS;

/** Its members appear in JSON output. One that is refused has only those of a `Change`. */
export interface Rollback extends Change {
  readonly target?: SnapshotEntry;
  readonly asOf?: Target['asOf'];
  /** The commits that leave main, and those that come back to it. The newest is first. */
  readonly undone?: readonly SnapshotEntry[];
  readonly restored?: readonly SnapshotEntry[];
  /** Whether there are further commits between the two, which have expired and cannot be listed. */
  readonly passesExpired?: boolean;
  /** The columns that were added after the target, and read NULL in it. */
  readonly newerColumns?: readonly string[];
  /** How to get the old head back, and until when. S3 Tables have no tag. */
  readonly undo?: { readonly command: string; readonly until: string; readonly tag?: string };
}

/** Makes another snapshot current, under today's schema. */
export async function rollBack(open: OpenTable, to: string, mayWrite: boolean): Promise<Rollback> {
  const { table, metadata } = open;
  const lineage = new Lineage(metadata);
  const obstacles = [...accessFindings(open), ...openFillFindings(open)];
  if (obstacles.length > 0) return refused(open, obstacles);
  const found = findTarget(open, lineage, to);
  if ('fix' in found) return refused(open, [found]);
  const [{ snapshot, asOf }, { head }] = [found, lineage];
  const about = { target: snapshotEntry(snapshot), asOf };
  if (snapshot === head) return { table: table.name, outcome: 'unchanged', findings: [], ...about };
  const judge = judgeOf(open, lineage);
  const otherwise = judge.canTravelTo(snapshot) ? ` ${howToRead(open, snapshot)}` : '';
  const faults = judge.findings(snapshot, `Choose a later snapshot.${otherwise}`);
  if (faults.length > 0) return refused(open, faults);

  const main: SnapshotRefJson = {
    ...refsOf(metadata).get(MAIN),
    'snapshot-id': snapshot['snapshot-id'],
    type: 'branch',
  };
  const changes = new Map([[MAIN, main]]);
  const tag = head && !driverOf(table).storage.refsStopExpiry ? undoTagName(open) : undefined;
  if (tag) changes.set(tag, refTo(head!, 'tag', open.now, UNDO_MS));
  const commit = asJudged(refCommit(metadata, changes), metadata);
  const warnings = head ? finalFindings(open, new Lineage(applyUpdates(metadata, commit.updates, open.now)), head) : [];
  const change = await applyChange(open, commit, mayWrite);
  if (change.outcome === 'refused') return change;
  const undo = head && warnings.length === 0 ? undoOf(open, head, tag) : undefined;
  return {
    ...change,
    findings: warnings,
    ...about,
    ...commitsBetween(lineage, head, snapshot),
    newerColumns: columnsAddedSince(metadata, snapshot),
    undo,
  };
}

function columnsAddedSince(metadata: TableMetadata, snapshot: SnapshotJson): string[] {
  const then = metadata.schemas.find((schema) => schema['schema-id'] === snapshot['schema-id']);
  const ids = new Set(then?.fields.map(({ id }) => id));
  return currentSchema(metadata).fields.flatMap(({ id, name }) => (then && !ids.has(id) ? name : []));
}

function howToRead(open: OpenTable, snapshot: SnapshotJson): string {
  const { database, table } = open.table;
  const query = `SELECT * FROM ${quoteName(database, table)} FOR VERSION AS OF ${snapshot['snapshot-id']}`;
  return `Or copy the rows that you need from this query, which has the columns of that time: ${commandFor(open, 'sql', query)}`;
}

function undoTagName({ metadata, now }: OpenTable): string {
  const [refs, first] = [refsOf(metadata), `before-rollback-${new Date(now).toISOString().replace(/[-:]|\.\d+/g, '')}`];
  let name = first;
  for (let number = 2; refs.has(name); number++) name = `${first}-${number}`;
  return name;
}

function undoOf(open: OpenTable, head: SnapshotJson, tag: string | undefined): Rollback['undo'] {
  const until = tag ? open.now + UNDO_MS : head['timestamp-ms'] + retentionOf(open.table, open.now).days * DAY_MS;
  const command = changeCommand(open, 'rollback', '--to', tag ?? String(head['snapshot-id']));
  return { command, until: new Date(until).toISOString(), tag };
}

/** The way back is a rollback too, and may be refused. */
function finalFindings(open: OpenTable, after: Lineage, head: SnapshotJson): Finding[] {
  const [fault] = judgeOf(open, after).findings(head, '');
  if (!fault) return [];
  const message = `this cannot be undone, as ${fault.message}`;
  return [
    finding('rollback-final', message, `Nothing, if that is meant. ${howToRead(open, head)}`, {
      table: open.table.name,
    }),
  ];
}

function commitsBetween(
  lineage: Lineage,
  head: SnapshotJson | undefined,
  target: SnapshotJson,
): Pick<Rollback, 'undone' | 'restored' | 'passesExpired'> {
  const [before, after] = [head, target].map((each) => [...lineage.ancestry([each?.['snapshot-id']])]);
  const [idsBefore, idsAfter] = [before, after].map(
    (chain) => new Set(chain.flatMap((each) => [each['snapshot-id'], each['parent-snapshot-id'] ?? []].flat())),
  );
  const newer = head && head['timestamp-ms'] > target['timestamp-ms'] ? before : after;
  const areParted = head !== undefined && ![...idsBefore].some((id) => idsAfter.has(id));
  const passesExpired = areParted && lineage.followsExpired(newer.at(-1)!);
  // Where expiry has parted the two lines, what is older than the other's head is taken to be part of both.
  const only = (chain: SnapshotJson[], others: Set<bigint>, other?: SnapshotJson): SnapshotEntry[] =>
    chain
      .filter((each) => !others.has(each['snapshot-id']))
      .filter((each) => !passesExpired || each['timestamp-ms'] > other!['timestamp-ms'])
      .map(snapshotEntry);
  return { undone: only(before, idsAfter, target), restored: only(after, idsBefore, head), passesExpired };
}
