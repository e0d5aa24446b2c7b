// Gets a scratch table ready for a revision's fills, and works out what its rows must be after them.

import type { Engine } from '../../engine/engine';
import { fillsOf, headOf, type KeyedField, type Lock, type Revision } from '../../evolution/lock/lock';
import { withFieldsOf, withRoomFor } from '../../planning/fills/shapes';
import { FillValues } from '../../planning/fills/values';
import { quoteName } from '../../sql/quote';
import { type Row, type Value, valueToText } from '../../values';
import { evaluate, type Filled } from './evaluate';
import type { RowsAsRead } from './old-samples';
import type { ScratchTable } from './scratch-table';
import { carried, underRevision } from './written';

/** A few values of one column, before a fill and after it. It appears as it is in JSON output. */
export interface RehearsedFill {
  readonly column: string;
  readonly examples: readonly { readonly before: string; readonly after: string }[];
}

const EXAMPLES = 3;
const SAMPLE_ROWS = 20;
/** Generated text converts to little, so these stand in for what such a column commonly holds. */
const TEXTS = [
  ...['2026-01-31', '2026-01-31 10:20:30', '2026-01-31T10:20:30Z', '31/01/2026', '01/31/2026', '20260131'],
  ...['42', '12.50', 'true', 'ann@example.com', 'Ann Lee', '{"id":1}', '[1,2]', 'https://example.com/a?b=1'],
];

export class FillRehearsal {
  private readonly fills: FillValues[];
  private readonly before: Revision;
  private readonly after: Revision;
  /** What the table has while the fills run. Columns go by their keys, since the two revisions may use one name for two. */
  private readonly during: Revision;

  constructor(
    private readonly scratch: ScratchTable,
    private readonly engine: Engine,
    private readonly lock: Lock,
    index: number,
  ) {
    [this.before, this.after] = lock.revisions.slice(index - 1);
    this.fills = fillsOf(lock.revisions).flatMap((fill) =>
      fill.index === index ? new FillValues(fill, lock.revisions) : [],
    );
    const kept = this.before.columns.map((column) => {
      const filled = this.fills.find(({ target }) => target.key === column.key)?.target;
      return filled ? withRoomFor(column, filled) : column;
    });
    const columns = withFieldsOf(kept, this.after.columns, () => true);
    this.during = { ...this.after, columns: columns.map((column) => ({ ...column, name: column.key })) };
  }

  /** Deletes the rows that would stop the deploy, as a user would have to correct them. */
  async prepare(sample: RowsAsRead | undefined): Promise<{ fills: RehearsedFill[]; notTested: string[] }> {
    const { scratch, fills, before, during } = this;
    const candidates = this.standIns(sample);
    const asDuring = candidates.map((row) => underRevision({ revisionNumber: 0, revision: before, row }, during));
    const results = await this.evaluate(asDuring);
    const standIns = candidates.filter(
      (_, at) => results.every((filled) => filled[at].fault === undefined) && !this.lacksRequired(asDuring[at]),
    );
    const generated = scratch.written.length;
    if (standIns.length > 0) await scratch.append(standIns);

    const rows = scratch.written.map((written) => underRevision(written, during));
    const filled = await this.evaluate(rows);
    const isInTheWay = rows.map(
      (row, at) => filled.some((each) => each[at].fault !== undefined) || this.lacksRequired(row),
    );
    // No DELETE can tell those rows by a column that is not back yet.
    const isEmptied = isInTheWay.includes(true) && this.readsRestored();
    const isKept = (at: number): boolean => !isEmptied && !isInTheWay[at];
    if (isInTheWay.includes(true))
      await scratch.deleteWhere(isEmptied ? 'true' : this.conditions().join(' OR '), this.engine);
    const columnOf = (key: string): KeyedField => during.columns.find((column) => column.key === key)!;
    const filledValue = (fill: number, at: number): Value => (filled[fill][at] as { value: Value }).value;
    scratch.written = scratch.written.flatMap((written, at) => {
      if (!isKept(at)) return [];
      const changes = fills.flatMap(({ target }, fill) =>
        rows[at][target.key] === null && filledValue(fill, at) !== null
          ? [[target.key, carried(target, filledValue(fill, at), columnOf(target.key))] as const]
          : [],
      );
      const row = { ...rows[at], ...Object.fromEntries(changes) };
      return changes.length > 0 ? { ...written, revision: during, row } : written;
    });

    const places = [...rows.keys()].filter(isKept).sort((a, b) => Number(a < generated) - Number(b < generated));
    const tried = fills.flatMap(({ fill, target, sources }, index) => {
      const shown = places
        .filter((at) => filledValue(index, at) !== null)
        .map((at) => ({
          before: [...sources.values()].map(({ key }) => textOf(columnOf(key), rows[at][key])).join(', '),
          after: textOf(target, filledValue(index, at)),
        }));
      const examples = [...new Map(shown.map((each) => [each.before, each])).values()].slice(0, EXAMPLES);
      return fill.expression === undefined ? [] : { column: target.name, examples };
    });
    const why = isEmptied
      ? 'as it reads a restored column, and some rows are in its way'
      : 'for want of sample rows that it takes';
    return {
      fills: tried.filter(({ examples }) => examples.length > 0),
      notTested: tried.flatMap(({ column, examples }) => (examples.length > 0 ? [] : `filling ${column}, ${why}`)),
    };
  }

  private async evaluate(rows: readonly Row[]): Promise<Filled[][]> {
    const results: Filled[][] = [];
    for (const values of this.fills) {
      const isCopied = values.fill.expression === undefined;
      const query = (sql: string) => this.engine.query(sql);
      results.push(
        isCopied
          ? rows.map((row) => ({ value: row[values.old!.key] }))
          : await evaluate(query, values, { columns: this.during.columns, rows }, this.isLossy(values)),
      );
    }
    return results;
  }

  /** The columns that become required with no fill. */
  private get promoted(): KeyedField[] {
    return this.before.columns.filter(
      ({ key }) => this.after.requires?.includes(key) && !this.fills.some(({ fill }) => fill.key === key),
    );
  }

  private lacksRequired(row: Row): boolean {
    return this.promoted.some(({ key }) => row[key] === null);
  }

  private readsRestored(): boolean {
    const { revisions } = this.lock;
    const earlier = revisions.slice(0, revisions.indexOf(this.before)).flatMap(({ columns }) => columns);
    const has = (columns: readonly KeyedField[], key: string): boolean => columns.some((column) => column.key === key);
    return this.fills
      .flatMap(({ target, sources }) => [target, ...sources.values()])
      .some(({ key }) => has(earlier, key) && !has(this.before.columns, key));
  }

  private conditions(): string[] {
    const columns = new Map(this.before.columns.map((column) => [column.key, column]));
    const rules = this.fills.flatMap((values) =>
      values.rules(columns, { column: '', isLossy: this.isLossy(values), isRequired: values.target.required }),
    );
    return [
      ...rules.map(({ condition }) => `(${condition})`),
      ...this.promoted.map(({ name }) => `${quoteName(name)} IS NULL`),
    ];
  }

  private isLossy({ target }: FillValues): boolean {
    return headOf(this.lock).lossyColumns?.includes(target.name) ?? false;
  }

  /** New rows whose sources hold the sample's values, or else common texts. What is to be filled is NULL in them. */
  private standIns(sample: RowsAsRead | undefined): Row[] {
    const written = this.fills.filter(({ fill }) => fill.expression !== undefined);
    const read = new Set(written.flatMap(({ sources }) => [...sources.values()].map(({ key }) => key)));
    const sources = this.before.columns.filter(({ key }) => read.has(key));
    const texts = sources.filter(({ type }) => type === 'string');
    const fromSample = (sample?.rows ?? []).slice(0, SAMPLE_ROWS).map((row) => {
      const pairs = sources.flatMap(({ key, name, type, required }) => {
        const own = sample!.columns.find((column) => column.key === key && column.type === type && !column.fields);
        return own && (row[own.name] !== null || !required) ? [[name, row[own.name]] as const] : [];
      });
      return Object.fromEntries(pairs);
    });
    const usable = fromSample.filter((values) => Object.keys(values).length > 0);
    const common =
      texts.length > 0 ? TEXTS.map((text) => Object.fromEntries(texts.map(({ name }) => [name, text]))) : [];
    const empty = this.before.columns.filter(
      ({ key, required }) => !required && written.some(({ fill }) => fill.key === key),
    );
    return [...usable, ...common].map((values) => ({
      ...this.scratch.newRows()[0],
      ...values,
      ...Object.fromEntries(empty.map(({ name }) => [name, null])),
    }));
  }
}

function textOf(field: KeyedField, value: Value | undefined): string {
  return value === null || value === undefined
    ? 'NULL'
    : field.type === 'string'
      ? JSON.stringify(value)
      : valueToText(field, value);
}
