import { isDeepStrictEqual } from 'node:util';
import { type Fill, fillsOf, type Revision } from '../../../src/evolution/lock/lock';
import { ancestors, isCollectionPart } from '../../../src/iceberg/fields';
import type { Dice } from '../../histories/edits';
import type { Column, TableSource } from '../../histories/source';
import { fieldsOf } from '../../histories/source';

/** A row or a part of one, with every primitive as text. */
export type Json = null | string | Json[] | { [name: string]: Json };

/** What a writer meant by one row. It knows no ids, keys or names. */
export interface Meant {
  /** By `who`: the number that the field's value is made from. A field that is absent is null. */
  readonly values: Map<string, number>;
  /** Fields that were dropped when an engine may have rewritten the row, so that their values may be gone. */
  readonly doubtful: Set<string>;
  /** The backfills, by their ids, that had closed when it was committed. */
  readonly missed?: ReadonlySet<string>;
  /** How the table was partitioned when the row was last written. */
  partitions: string;
}

export interface Filter {
  readonly path: string;
  readonly type: string;
  readonly test: '=' | '>=' | 'is null';
  readonly value?: string;
}

/** The `who` of the column that tells the rows apart. */
export const ID = 'id';

/** Knows what each value in one deployed table means. */
export class Meanings {
  rows: Meant[] = [];
  /** By snapshot id, the rows that it held when it was current. */
  readonly earlier = new Map<bigint, Meant[]>();
  private serial = 0;

  private revisions?: number;
  private isRewriting = false;

  constructor(public source: TableSource) {}

  /** Each backfill names its column's `who` in a comment, and gives it the number after the row's id. */
  deployed(source: TableSource, revisions: readonly Revision[]): void {
    for (const fill of fillsOf(revisions).filter(({ index }) => index >= (this.revisions ?? revisions.length))) {
      for (const row of [this.rows, ...this.earlier.values()].flat()) backfill(row, fill);
    }
    Object.assign(this, { source, revisions: revisions.length });
    // The deploy that rewrote the rows may also have dropped columns.
    if (this.isRewriting) this.mayBeRewritten();
    this.isRewriting = false;
  }

  remember(snapshot: bigint): void {
    this.earlier.set(snapshot, structuredClone(this.rows));
  }

  /** Those rows must then read under today's columns, with every backfill that has run since. */
  returnTo(snapshot: bigint): void {
    this.rows = structuredClone(this.earlier.get(snapshot)!);
  }

  /** A fill rewrites some rows, under a spec that the table has on its way. No upsert is aimed at those. */
  mayBeRewritten(): void {
    this.isRewriting = true;
    this.rewritten(this.rows);
    for (const row of this.rows) row.partitions = 'unknown';
  }

  /** @param like a row whose key and partition it shares */
  newRow(dice: Dice, like?: Meant): Meant {
    const { columns, key, partitions } = this.source;
    const values = new Map<string, number>();
    const fill = ({ who, required, fields = [] }: Column): void => {
      if (!required && dice.oneIn(5)) return;
      this.serial += 10;
      values.set(who, this.serial);
      fields.forEach(fill);
    };
    columns.forEach(fill);
    for (const who of like ? [...key, ...partitions.map((each) => each.who)] : []) {
      if (like!.values.has(who)) values.set(who, like!.values.get(who)!);
      else values.delete(who);
    }
    return { values, doubtful: new Set(), partitions: JSON.stringify(partitions) };
  }

  show({ values }: Meant): Record<string, Json> {
    const cellOf = ({ who, type, fields = [] }: Column, item: number): Json => {
      if (!values.has(who)) return null;
      const items = [item * 2, item * 2 + 1];
      if (type === 'struct') return Object.fromEntries(fields.map((each) => [each.name, cellOf(each, item)]));
      if (type === 'list') return items.map((at) => cellOf(fields[0], at));
      if (type === 'map') return Object.fromEntries(items.map((at) => [`k${at}`, cellOf(fields[1], at)]));
      return textOf(type, values.get(who)! + item);
    };
    return Object.fromEntries(this.source.columns.map((column) => [column.name, cellOf(column, 0)]));
  }

  rewritten(rows: readonly Meant[]): void {
    const present = fieldsOf(this.source);
    for (const row of rows) {
      for (const who of row.values.keys()) if (!present.has(who)) row.doubtful.add(who);
      row.partitions = JSON.stringify(this.source.partitions);
    }
  }

  /** A doubtful value that is back must read as itself or as null, and whichever it is holds from then on. */
  settle(read: readonly Record<string, Json>[]): void {
    const idName = fieldsOf(this.source).get(ID)!.path;
    for (const row of this.rows) {
      const visit = ({ who, type, fields = [] }: Column, cell: any): void => {
        if (row.doubtful.delete(who) && cell === null) row.values.delete(who);
        if (cell === null || cell === undefined) return;
        if (type === 'struct') for (const each of fields) visit(each, cell[each.name]);
        else if (fields.length > 0) visit(fields.at(-1)!, Object.values(cell)[0]);
      };
      const found = read.find((each) => each[idName] === this.show(row)[idName]);
      for (const column of this.source.columns) visit(column, found?.[column.name]);
    }
  }

  /** Three filters on each of two fields. */
  someFilters(dice: Dice): Filter[] {
    const fields = [...fieldsOf(this.source).values()].filter(
      (placed) => !placed.field.fields && ![placed, ...ancestors(placed)].some(isCollectionPart),
    );
    return [...new Set([dice.pick(fields), dice.pick(fields)])].flatMap(
      ({ path, parent, field: { type } }): Filter[] => {
        const value = dice.pick(this.rows.flatMap((row) => valueAt(this.show(row), path) ?? []));
        const tests = value === undefined ? [] : (['=', '>='] as const);
        // Java's files leave a null struct out of the null count of a float in it, so that filter misses rows with no change at all.
        const isMiscounted = parent && (type === 'float' || type === 'double');
        return [
          ...(isMiscounted ? [] : [{ path, type, test: 'is null' } as const]),
          ...tests.map((test) => ({ path, type, test, value })),
        ];
      },
    );
  }

  /** Throws unless these are the rows that pass the filter. */
  require(reader: string, read: readonly Json[], filter?: Filter): void {
    const expected = this.rows.map((row) => this.show(row)).filter((row) => !filter || passes(row, filter));
    const only = (these: readonly Json[], those: readonly Json[]) =>
      these.filter((row) => !those.some((other) => isDeepStrictEqual(row, other)));
    const [missing, wrong] = [only(expected, read), only(read, expected)];
    if (missing.length + wrong.length === 0 && read.length === expected.length) return;
    const where = filter ? ` where ${filter.path} ${filter.test} ${filter.value ?? ''}` : '';
    throw new Error(
      `misread: ${reader} reads ${read.length} of ${expected.length} rows${where}\n  meant ${JSON.stringify(missing[0])}\n  read  ${JSON.stringify(wrong[0])}`,
    );
  }
}

export function backfill(row: Meant, { id, expression = '' }: Fill): void {
  const who = /\/\* (.*) \*\//.exec(expression)?.[1];
  if (who && !row.missed?.has(id) && !row.values.has(who)) row.values.set(who, row.values.get(ID)! + 1);
}

export function textOf(type: string, number: number): string {
  if (type === 'string') return `v${number}`;
  if (type === 'date') return new Date(number * 86_400_000).toISOString().slice(0, 10);
  return type === 'int' || type === 'long' ? String(number) : `${number}.25`;
}

function valueAt(row: Json, path: string): string | null {
  return path.split('.').reduce((outer: any, name) => outer?.[name] ?? null, row);
}

function passes(row: Json, { path, type, test, value = '' }: Filter): boolean {
  const own = valueAt(row, path);
  if (test === 'is null' || own === null) return test === 'is null' && own === null;
  if (test === '=') return own === value;
  return type === 'string' || type === 'date' ? own >= value : Number(own) >= Number(value);
}
