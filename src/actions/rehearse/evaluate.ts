import type { QueryResult } from '../../engine/engine';
import type { KeyedField } from '../../evolution/lock/lock';
import type { FillValues } from '../../planning/fills/values';
import { sqlLiteral } from '../../sql/literals';
import { type Row, type Value, valueFrom } from '../../values';

const ROWS_AT_ONCE = 200;

export type RunQuery = (sql: string) => Promise<QueryResult>;

/** What a fill makes of one row, or why a deploy would stop at it. */
export type Filled = { readonly value: Value; readonly fault?: undefined } | { readonly fault: string };

/** Works out a fill on rows that are in no table, so that neither ids nor files have a part in the answer. */
export async function evaluate(
  query: RunQuery,
  values: FillValues,
  { columns, rows }: { readonly columns: readonly KeyedField[]; readonly rows: readonly Row[] },
  isLossy: boolean,
): Promise<Filled[]> {
  const { target, old, sources } = values;
  const keys = new Set([target.key, old?.key, ...[...sources.values()].map(({ key }) => key)]);
  const used = columns.filter(({ key }) => keys.has(key));
  const named = new Map(used.map((column, at) => [column.key, { ...column, name: `c${at}` }]));
  const rules = values.rules(named, { column: target.name, isLossy, isRequired: target.required });
  const selected = [`try(${values.wanted(named)})`, ...rules.map(({ condition }) => condition)];
  const filled: Filled[] = [];
  for (let start = 0; start < rows.length; start += ROWS_AT_ONCE) {
    const given = rows
      .slice(start, start + ROWS_AT_ONCE)
      .map(
        (row, at) => `ROW(${[at, ...used.map((column) => sqlLiteral(column, row[column.name] ?? null))].join(', ')})`,
      );
    const result = await query(
      `SELECT ${selected.join(', ')} FROM (VALUES ${given.join(', ')}) AS given(${['place', ...[...named.values()].map(({ name }) => name)].join(', ')}) ORDER BY place`,
    );
    for (const [cell, ...broken] of result.rows) {
      const fault = rules.find((_, at) => broken[at] === true)?.fault;
      filled.push(fault ? { fault } : { value: cell === null ? null : valueFrom(target, cell) });
    }
  }
  return filled;
}
