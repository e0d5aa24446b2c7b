import { streamsOf } from '../../assembly/streams';
import { QueryError } from '../../engine/engine';
import type { KeyedField, Lock, Revision } from '../../evolution/lock/lock';
import { fieldsByKey, fillsOf, headOf } from '../../evolution/lock/lock';
import type { FilterFault } from '../../evolution/rules/engine-faults';
import { binaryKeyFindings, filterFaults } from '../../evolution/rules/engine-faults';
import type { Finding } from '../../findings/finding';
import { finding, hasErrors, onTable } from '../../findings/finding';
import type { Placed } from '../../iceberg/fields';
import { LakehouseError } from '../../support/errors';
import { sameJson } from '../../support/json';
import { count } from '../../support/words';
import { compareRows } from './compare';
import type { Engines } from './engines';
import { FillRehearsal, type RehearsedFill } from './fills';
import { changedFields, filtersOn, isComparable } from './filters';
import type { Deployment } from './local-deploy';
import { relive } from './local-deploy';
import { LocalTarget } from './local-target';
import { metadataFindings } from './metadata-rules';
import { readAsBefore } from './old-samples';
import { ScratchTable } from './scratch-table';

export interface HistoryResult {
  /** How many values were written under the table's revisions and compared. */
  readonly valuesCompared: number;
  /** How many filters on changed columns found the right rows. */
  readonly filtersCompared: number;
  /** In words, what this table has or does that the rehearsal could not try. */
  readonly notTested: readonly string[];
  readonly fills?: readonly RehearsedFill[];
  readonly findings: readonly Finding[];
}

const UNDO = 'Do not deploy; undo the change, which lakehouse plan describes.';

/**
 * Lives a table's life again on a scratch copy: deploys each revision and writes rows under it, then reads, filters,
 * changes and compacts them under the newest. A table that was deployed only once has nothing to misread.
 */
export async function rehearseHistory(
  deployment: Deployment,
  engines: Engines,
  sampleFile?: string,
): Promise<HistoryResult> {
  const { lock, override } = deployment;
  const findings =
    lock && isUpserted(deployment)
      ? binaryKeyFindings(headOf(lock)).map((each) => onTable(deployment.table.name, each))
      : [];
  if (!lock || (lock.revisions.length === 1 && !override)) {
    return { valuesCompared: 0, filtersCompared: 0, notTested: [], findings };
  }
  const result = await new History(deployment, lock, engines, sampleFile).rehearse();
  return { ...result, findings: [...findings, ...result.findings] };
}

function isUpserted({ stage, table }: Deployment): boolean {
  return streamsOf(stage).some((stream) => stream.table === table && stream.upsert);
}

class History {
  private valuesCompared = 0;
  private filtersCompared = 0;
  private readonly notTested: string[] = [];
  private readonly fills: RehearsedFill[] = [];
  /** The revision whose fills are being run. */
  private filling?: Revision;
  private readonly findings: Finding[];
  private readonly scratch: ScratchTable;
  private readonly head: Revision;
  /** What Trino is known to read wrong, and is reported whichever engine reads. */
  private readonly filterFaults: FilterFault[];
  private readonly emptied: Finding[];

  constructor(
    private readonly deployment: Deployment,
    private readonly lock: Lock,
    private readonly engines: Engines,
    private readonly sampleFile?: string,
  ) {
    const { table, metadata } = deployment;
    // No database folder has a hyphen in its name, so this is never a real table's.
    this.scratch = new ScratchTable({ database: `rehearsal-of-${table.database}`, table: table.table }, engines);
    this.head = headOf(lock);
    this.filterFaults = filterFaults(lock.revisions);
    this.findings = metadataFindings(lock.revisions, metadata);
    this.emptied = this.findings.filter(({ id, severity }) => id === 'stored-struct-emptied' && severity !== 'error');
  }

  async rehearse(): Promise<HistoryResult> {
    const { warehouse } = this.engines.writer;
    try {
      await this.write();
      await this.exercise();
    } catch (error) {
      if (!(error instanceof (this.filling ? LakehouseError : QueryError))) throw error;
      this.findings.push(this.failure(error.message));
      this.valuesCompared = 0;
    } finally {
      warehouse.dropTable(this.scratch.name);
    }
    const { valuesCompared, filtersCompared, notTested } = this;
    const findings = [...this.findings, ...this.filterFaults.map((fault) => fault.finding)];
    return {
      valuesCompared,
      filtersCompared,
      notTested,
      fills: this.fills,
      findings: findings.map((each) => onTable(this.deployment.table.name, each)),
    };
  }

  private async write(): Promise<void> {
    const { scratch, deployment, engines } = this;
    const { warehouse } = engines.writer;
    const { stage, table } = deployment;
    warehouse.dropTable(scratch.name);
    const target = new LocalTarget(
      stage,
      table,
      { warehouse, name: scratch.name },
      { engine: async () => engines.reader, compactWhole: () => scratch.compact(engines.writer) },
    );
    let previous: Revision | undefined;
    await relive(deployment, target, {
      before: async (revision) => {
        await this.clearEqualityDeletes(previous, revision);
        await this.prepareFills(revision);
      },
      after: async (revision, number) => {
        this.filling = undefined;
        const differs = (...parts: (keyof Revision)[]): boolean =>
          parts.some((part) => !previous || !sameJson(revision[part], previous[part]));
        const [isNewSpec, storesOtherwise] = [
          differs('partitionSpec'),
          differs('columns', 'partitionSpec', 'identifiers'),
        ];
        previous = revision;
        scratch.deployed(revision, number);
        if (!storesOtherwise) return;
        await scratch.append();
        // In the other versions a delete would rewrite the files that are on trial.
        if (!scratch.hasDeleteFiles) return;
        if (isNewSpec) await scratch.deleteOne(comparableIn(revision), 'the newest');
        if (isUpserted(deployment)) await scratch.upsert();
      },
    });
    if (!isUpserted(deployment) && this.head.identifiers.length > 0) this.notTested.push('upserts');
  }

  private failure(cause: string): Finding {
    const { name } = this.engines.reader;
    if (!this.filling)
      return finding(
        'stored-rows-unreadable',
        `rows written under earlier revisions cannot be read on ${name}: ${cause}`,
        UNDO,
      );
    const message = `the fill of revision ${this.lock.revisions.indexOf(this.filling) + 1} fails on ${name}: ${cause}`;
    return finding('fill-failed', message, 'Correct its backfill or convert, and run lock.');
  }

  private async prepareFills(revision: Revision): Promise<void> {
    const { lock, scratch, engines, sampleFile, deployment } = this;
    const index = lock.revisions.indexOf(revision);
    const hasFills = fillsOf(lock.revisions).some((fill) => fill.index === index);
    if (!hasFills && !revision.requires) return;
    // The stream that upserts is younger than the fill, or the lock would have been refused.
    if (scratch.deletedBy.size > 0) await scratch.compact(engines.writer);
    this.filling = revision;
    const sample = sampleFile
      ? unlessUnreadable(() => readAsBefore(sampleFile, deployment.table, lock, index))
      : undefined;
    const { fills, notTested } = await new FillRehearsal(scratch, engines.reader, lock, index).prepare(sample);
    this.fills.push(...fills);
    this.notTested.push(...notTested);
    if (hasFills) scratch.deployed(revision, index + 1);
  }

  /** The live check refuses such a drop until the table is compacted, so that is how a stage gets through it. */
  private async clearEqualityDeletes(previous: Revision | undefined, next: Revision): Promise<void> {
    const kept = fieldsByKey(next);
    const dropped = [...this.scratch.deletedBy].filter((key) => !kept.has(key));
    if (!previous || dropped.length === 0) return;
    for (const { path } of dropped.map((key) => fieldsByKey(previous).get(key)!)) {
      const message = `its stream's equality deletes name '${path}', which revision ${this.lock.revisions.indexOf(next) + 1} drops`;
      const fix =
        'Compact the table in each stage before the drop reaches it, as the rehearsal did. A deploy is refused until then.';
      const severity = next === this.head ? 'warning' : 'note';
      this.findings.push(finding('equality-column-dropped', message, fix, { field: path, severity }));
    }
    await this.read(previous, '');
    await this.scratch.compact(this.engines.writer);
  }

  /** It stops at the first fault, since all that follows would only repeat it. */
  private async exercise(): Promise<void> {
    const { scratch, head, engines } = this;
    const isSound = ({ field, path }: Placed<KeyedField>): boolean =>
      !this.isInEmptied(path) && !this.filterFaults.some(({ key }) => key === field.key);
    const changed = changedFields(this.lock.revisions).filter(({ path }) => !this.isInEmptied(path));

    this.valuesCompared = await this.read(head, '');
    if (hasErrors(this.findings)) return;
    for (const on of changed) await this.filter(on);
    if (hasErrors(this.findings)) return;

    const by = [...changed.filter(({ field }) => isComparable(field)), ...comparableIn(head)].filter(isSound);
    // Trino would store such a struct as the NULL that it reads.
    const done =
      this.emptied.length > 0 ? [false] : [await scratch.deleteOne(by, 'the oldest'), await scratch.updateOne(by)];
    if (done.includes(false)) this.notTested.push('deletes and updates');
    await this.read(head, 'after a DELETE and an UPDATE, ');
    if (hasErrors(this.findings)) return;

    await scratch.compact(this.emptied.length > 0 ? engines.writer : engines.reader);
    await this.read(head, 'after compaction, ');
  }

  private async read(revision: Revision, when: string): Promise<number> {
    const [rows] = await this.scratch.select([{ sql: 'true' }]);
    const { valuesCompared, findings } = compareRows(revision, this.scratch.written, rows);
    const unknown = findings.filter(({ field }) => !this.isInEmptied(field));
    this.findings.push(...unknown.map((each) => ({ ...each, message: when + each.message })));
    return valuesCompared;
  }

  private async filter(on: Placed<KeyedField>): Promise<void> {
    const { scratch, head } = this;
    const { rows, written } = scratch;
    const filters = filtersOn(on, rows);
    const known = this.filterFaults.findIndex(({ key }) => key === on.field.key);
    const faults = await scratch.select(filters).then(
      (results) =>
        filters.flatMap(({ sql, holds }, at) => {
          const expected = written.filter((_, index) => holds(rows[index]));
          const wrong = compareRows(head, expected, results[at]).findings.filter(
            ({ field }) => !this.isInEmptied(field),
          );
          if (wrong.length === 0) return [];
          const found = results[at].length;
          return `WHERE ${sql} should find ${count(expected.length, 'row')}, but finds ${found === expected.length ? 'others' : found}`;
        }),
      (error: unknown) => {
        if (!(error instanceof QueryError)) throw error;
        return [`a filter on ${on.path} fails: ${error.message}`];
      },
    );
    if (faults.length === 0) {
      this.filtersCompared += filters.length;
    } else if (known < 0) {
      this.findings.push(finding('stored-rows-missed', faults[0], UNDO, { field: on.path }));
    } else {
      const fault = this.filterFaults[known];
      this.filterFaults[known] = {
        ...fault,
        finding: { ...fault.finding, message: `${fault.finding.message}; ${faults[0]}` },
      };
    }
  }

  private isInEmptied(path = ''): boolean {
    return this.emptied.some(({ field }) => `${path}.`.startsWith(`${field}.`));
  }
}

function comparableIn({ columns }: Revision): Placed<KeyedField>[] {
  return columns.filter(isComparable).map((field) => ({ field, path: field.name }));
}

/** A sample file that has been brought up to date may no longer fit the old columns. */
function unlessUnreadable<Result>(read: () => Result): Result | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof LakehouseError) return undefined;
    throw error;
  }
}
