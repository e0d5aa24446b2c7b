import type { Cell, Engine } from '../../engine/engine';
import { QueryError } from '../../engine/engine';
import type { KeyedField, Revision } from '../../evolution/lock/lock';
import { keyedPartitions } from '../../evolution/rules/partitions';
import type { Placed } from '../../iceberg/fields';
import { allFields } from '../../iceberg/fields';
import { sqlLiteral } from '../../sql/literals';
import { quoteName } from '../../sql/quote';
import { LakehouseError } from '../../support/errors';
import { sameJson } from '../../support/json';
import type { Row } from '../../values/value';
import { sameValue } from '../../values/value';
import type { TableName } from '../../warehouse/warehouse';
import type { Engines } from './engines';
import type { Filter } from './filters';
import { equalTo, valueAt } from './filters';
import type { Written } from './written';
import { probeRows, underRevision } from './written';

/** A copy of a table that rows are written to and changed in, with the rehearsal's own record of what it must hold. */
export class ScratchTable {
  written: Written[] = [];
  /** The keys of the fields that its equality deletes name. */
  readonly deletedBy = new Set<string>();
  private generated = 0;
  private revision!: Revision;
  private revisionNumber = 0;

  constructor(
    readonly name: TableName,
    private readonly engines: Engines,
  ) {}

  private get sqlName(): string {
    return quoteName(this.name.database, this.name.table);
  }

  /** Its rows, as the revision that it has must show them. */
  get rows(): Row[] {
    return this.written.map((each) => underRevision(each, this.revision));
  }

  get hasDeleteFiles(): boolean {
    return this.engines.writer.warehouse.load(this.name).metadata['format-version'] === 2;
  }

  deployed(revision: Revision, revisionNumber: number): void {
    Object.assign(this, { revision, revisionNumber });
  }

  async append(rows: readonly Row[] = this.newRows()): Promise<void> {
    await this.write(rows, () => this.engines.writer.append(this.name, rows));
  }

  /** Replaces the oldest row that an equality delete can reach, as Firehose does. */
  async upsert(): Promise<void> {
    const { revision, rows } = this;
    const fields = allFields(revision.columns);
    const key = fields.filter(({ path }) => revision.identifiers.includes(path));
    const specOf = (each: Revision): unknown => keyedPartitions(each).map((part) => [part.sourceKey, part.transform]);
    const hasKeyOf = (row: Row) => (other: Row) =>
      key.every((on) => sameValue(on.field, valueAt(on, row), valueAt(on, other)));
    const target = rows.find(
      (row, at) =>
        sameJson(specOf(this.written[at].revision), specOf(revision)) && rows.filter(hasKeyOf(row)).length === 1,
    );
    if (key.length === 0 || !target) return;
    // With another partition value, it would rightly leave the old row where it is.
    const kept = [...revision.identifiers, ...revision.partitionSpec.map(({ source }) => source)];
    const columns = revision.columns.filter((column) => allFields([column]).some(({ path }) => kept.includes(path)));
    const row = { ...this.newRows()[0], ...Object.fromEntries(columns.map(({ name }) => [name, target[name]])) };
    this.written.splice(rows.indexOf(target), 1);
    await this.write([row], () => this.engines.writer.upsert(this.name, [row]));
    for (const { field } of key) this.deletedBy.add(field.key);
  }

  /** Deletes one row, if one of these columns can single it out. */
  async deleteOne(by: readonly Placed<KeyedField>[], among: 'the oldest' | 'the newest'): Promise<boolean> {
    const found = this.singledOut(by, among);
    if (!found) return false;
    const engine = among === 'the newest' ? this.engines.writer : this.changer;
    await engine.query(`DELETE FROM ${this.sqlName} WHERE ${found.filter.sql}`);
    this.written.splice(found.at, 1);
    return true;
  }

  /** The caller takes those rows out of `written`. */
  async deleteWhere(condition: string, engine: Engine): Promise<void> {
    await engine.query(`DELETE FROM ${this.sqlName} WHERE ${condition}`);
  }

  /** Updates one of the oldest rows, likewise. That rewrites all of its columns. */
  async updateOne(by: readonly Placed<KeyedField>[]): Promise<boolean> {
    const { revision, revisionNumber } = this;
    const [found, column] = [this.singledOut(by, 'the oldest'), by.find(({ parent }) => !parent)?.field];
    if (!found || !column) return false;
    const value = this.newRows()[0][column.name];
    await this.changer.query(
      `UPDATE ${this.sqlName} SET ${quoteName(column.name)} = ${sqlLiteral(column, value)} WHERE ${found.filter.sql}`,
    );
    this.written[found.at] = { revision, revisionNumber, row: { ...this.rows[found.at], [column.name]: value } };
    return true;
  }

  async compact(engine: Engine): Promise<void> {
    await engine.query(`OPTIMIZE ${this.sqlName} REWRITE DATA USING BIN_PACK`);
    // The values of dropped fields are not copied.
    const { revision, rows } = this;
    this.written = this.written.map(({ revisionNumber }, at) => ({ revision, revisionNumber, row: rows[at] }));
    this.deletedBy.clear();
  }

  /** All of its columns are selected, because Trino misreads some filters only then. */
  async select(filters: readonly Pick<Filter, 'sql'>[]): Promise<(readonly Cell[])[][]> {
    const columns = this.revision.columns.map(({ name }) => quoteName(name)).join(', ');
    const parts = filters.map(({ sql }, at) => `SELECT ${at}, ${columns} FROM ${this.sqlName} WHERE ${sql}`);
    const { rows } = await this.engines.reader.query(parts.join(' UNION ALL '));
    return filters.map((_, at) => rows.flatMap(([part, ...cells]) => (part === at ? [cells] : [])));
  }

  /** Trino 434 cannot change the rows of a table that has equality deletes (trinodb/trino#15952), or no delete files. */
  private get changer(): Engine {
    return this.deletedBy.size === 0 && this.hasDeleteFiles ? this.engines.reader : this.engines.writer;
  }

  private singledOut(by: readonly Placed<KeyedField>[], among: string): { at: number; filter: Filter } | undefined {
    const { rows } = this;
    const places = [...rows.keys()].filter(
      (at) => among === 'the oldest' || this.written[at].revision === this.revision,
    );
    // The first row has its file's lowest values, and only a filter for those shows pruning by the wrong column.
    for (const at of among === 'the newest' ? places.slice(1) : places) {
      for (const on of by) {
        const filter = valueAt(on, rows[at]) === null ? undefined : equalTo(on, valueAt(on, rows[at]));
        if (filter && rows.filter(filter.holds).length === 1) return { at, filter };
      }
    }
    return undefined;
  }

  newRows(): Row[] {
    const rows = probeRows(this.revision, this.generated);
    this.generated += rows.length;
    return rows;
  }

  private async write(rows: readonly Row[], commit: () => Promise<unknown>): Promise<void> {
    const { revision, revisionNumber } = this;
    try {
      await commit();
    } catch (error) {
      if (!(error instanceof LakehouseError)) throw error;
      throw new QueryError(`revision ${revisionNumber} takes no rows, as ${error.message}`);
    }
    this.written.push(...rows.map((row) => ({ revisionNumber, revision, row })));
  }
}
