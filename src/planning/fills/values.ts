// The SQL for what a fill writes, and for the rows that stand in its way.

import type { KeyedField, PlacedFill, Revision } from '../../evolution/lock/lock';
import type { FindingId } from '../../findings/catalogue';
import { decimalParameters } from '../../iceberg/types';
import { isBareCast, namesIn, withColumns } from '../../sql/expression-names';
import { sqlType } from '../../sql/literals';
import { quoteName } from '../../sql/quote';
import { sourceLiteral } from '../../support/words';
import { reshaped } from './shapes';

/** Rows that stop a deploy. */
export interface RowRule {
  readonly id: FindingId;
  readonly column: string;
  /** SQL that is true of such a row. */
  readonly condition: string;
  /** In words, after their count. */
  readonly fault: string;
  /** What to do, other than to correct them. */
  readonly otherwise: string;
}

/** Each column as the table has it, by its key. One that is missing reads NULL. */
export type Columns = ReadonlyMap<string, KeyedField>;

/** A fill with the columns that it reads and writes. */
export class FillValues {
  readonly target: KeyedField;
  /** The column that it replaces. */
  readonly old?: KeyedField;
  /** By the name that the expression has for each, in lower case. */
  readonly sources: ReadonlyMap<string, KeyedField>;

  constructor(
    readonly fill: PlacedFill,
    revisions: readonly Revision[],
  ) {
    const [before, after] = [revisions[fill.index - 1], revisions[fill.index]];
    this.target = after.columns.find(({ key }) => key === fill.key)!;
    this.old = before.columns.find(({ key }) => key === fill.from);
    const used = namesIn(this.expression);
    this.sources = new Map([...columnsSeenBy(before, after)].filter(([name]) => used.has(name)));
  }

  get expression(): string {
    return this.fill.expression ?? quoteName(this.old!.name);
  }

  /** Without the cast to the column's exact type, a rounded decimal would stay pending for ever. */
  value(columns: Columns): string {
    const sources = new Map([...this.sources].map(([name, column]) => [name, columnSql(column, columns)]));
    return `CAST((${withColumns(this.expression, sources)}) AS ${sqlType(this.target)})`;
  }

  /** What the column must hold. A backfill keeps what a writer has put there. */
  wanted(columns: Columns): string {
    return this.old ? this.value(columns) : `coalesce(${columnSql(this.target, columns)}, ${this.value(columns)})`;
  }

  /** The same, in the shape that the table has for the column, whose other fields keep their values. */
  private stored(columns: Columns): string {
    const column = columns.get(this.target.key)!;
    const value = reshaped(this.value(columns), this.target, column);
    return this.old ? value : `coalesce(${quoteName(column.name)}, ${value})`;
  }

  assignment(columns: Columns): string {
    return `${quoteName(columns.get(this.target.key)!.name)} = ${this.stored(columns)}`;
  }

  /** It also finds a row whose source was updated after it was filled. */
  pending(columns: Columns, { mayFail }: { mayFail: boolean }): string {
    const stored = this.stored(columns);
    return `${quoteName(columns.get(this.target.key)!.name)} IS DISTINCT FROM ${mayFail ? stored : `try(${stored})`}`;
  }

  /** @param column its name in the source today */
  rules(
    columns: Columns,
    { column, isLossy, isRequired }: { column: string; isLossy: boolean; isRequired: boolean },
  ): RowRule[] {
    const [wanted, old] = [this.wanted(columns), this.old && columnSql(this.old, columns)];
    const marker = this.old ? 'convert' : 'backfill';
    const lossy = `To accept that, add ${sourceLiteral(column)} to the table's lossyColumns, and run lock.`;
    const isNull = `try(${wanted} IS NULL)`;
    const loss =
      old && this.fill.expression !== undefined && isBareCast(this.expression)
        ? lossOf(this.old!, this.target, old, wanted)
        : undefined;
    const rules: (Omit<RowRule, 'column'> | false)[] = [
      this.fill.expression !== undefined && {
        id: 'fill-value-fails',
        condition: `${isNull} IS NULL`,
        fault: `the ${marker} of column '${column}' fails`,
        otherwise: `Or correct the ${marker} in the source, and run lock. If the source has lost it, first put it back as it was: ${sourceLiteral(this.expression)}`,
      },
      !!old &&
        !isLossy &&
        this.fill.expression !== undefined && {
          id: 'fill-value-lost',
          condition: `${old} IS NOT NULL AND ${isNull}`,
          fault: `the convert of column '${column}' turns a value to NULL`,
          otherwise: lossy,
        },
      !!loss &&
        !isLossy && {
          id: 'fill-value-lost',
          condition: `NOT ${isNull} AND coalesce(try(${loss}), true)`,
          fault: `the convert of column '${column}' loses precision`,
          otherwise: lossy,
        },
      isRequired && {
        id: 'required-has-nulls',
        condition: isNull,
        fault: `column '${column}', which is required, would be NULL`,
        otherwise: 'Or make the column optional, and run lock.',
      },
    ];
    return rules.flatMap((rule) => (rule ? { ...rule, column } : []));
  }
}

/**
 * What an expression of a revision can name: the columns before it, and then its own under their new names. A converted
 * column stands for the old value.
 */
export function columnsSeenBy(before: Revision, after: Revision): Map<string, KeyedField> {
  const asBefore = (column: KeyedField): KeyedField => {
    const key = after.fills?.find((fill) => fill.key === column.key)?.from ?? column.key;
    return before.columns.find((other) => other.key === key) ?? column;
  };
  const named = [
    ...after.columns.map((column) => [column.name, asBefore(column)] as const),
    ...before.columns.map((column) => [column.name, column] as const),
  ];
  return new Map(named.map(([name, column]) => [name.toLowerCase(), column]));
}

/** An expression may name a nested field, or write its name into JSON, so it gets the shape that it was written for. */
function columnSql(column: KeyedField, columns: Columns): string {
  const own = columns.get(column.key);
  return own ? reshaped(quoteName(own.name), own, column) : `CAST(NULL AS ${sqlType(column)})`;
}

/** A value loses nothing if it casts back equal. A text has many spellings of one value, so it is read more finely instead. */
function lossOf(from: KeyedField, to: KeyedField, old: string, value: string): string | undefined {
  if (from.type !== 'string') return `CAST(${value} AS ${sqlType(from)}) IS DISTINCT FROM ${old}`;
  const scale = decimalParameters(to.type)?.scale;
  if (scale !== undefined || to.type === 'float' || to.type === 'double') {
    const inDigits =
      scale === undefined
        ? `CAST(${value} AS decimal(38, 18)) <> CAST(trim(${old}) AS decimal(38, 18))`
        : String.raw`regexp_like(${old}, '\.\d{${scale}}0*[1-9]')`;
    return `if(regexp_like(${old}, '[a-zA-Z]'), CAST(${value} AS double) IS DISTINCT FROM CAST(${old} AS double), ${inDigits})`;
  }
  if (!to.type.startsWith('timestamp')) return undefined;
  return String.raw`${value} <> CAST(${old} AS timestamp(6) with time zone) OR regexp_like(${old}, '\.\d{6}0*[1-9]')`;
}
