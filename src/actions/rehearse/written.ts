import type { KeyedField, Revision } from '../../evolution/lock/lock';
import type { Field } from '../../iceberg/fields';
import { generateRows } from '../../samples/generate';
import type { Row, Value } from '../../values/value';

/** The rehearsal's own record of a row. */
export interface Written {
  /** From 1. */
  readonly revisionNumber: number;
  readonly revision: Revision;
  readonly row: Row;
}

const ROWS_PER_REVISION = 5;

/** What a row must read under a later revision. Fields are matched by their keys, since ids are what is on trial. */
export function underRevision({ revision, row }: Written, later: Revision): Row {
  return members(revision.columns, row, later.columns);
}

function members(stored: readonly KeyedField[], row: Row, fields: readonly KeyedField[]): Row {
  const byKey = new Map(stored.map((field) => [field.key, field]));
  return Object.fromEntries(
    fields.map((field) => {
      const was = byKey.get(field.key);
      return [field.name, was ? carried(was, row[was.name], field) : null];
    }),
  );
}

export function carried(was: KeyedField, value: Value, field: KeyedField): Value {
  const [before, parts] = [was.fields ?? [], field.fields ?? []];
  if (value === null || (was.type !== field.type && before.length + parts.length > 0)) return value;
  if (field.type === 'struct') return members(before, value as Row, parts);
  if (field.type === 'list') return (value as Value[]).map((item) => carried(before[0], item, parts[0]));
  if (field.type === 'map') {
    return new Map([...(value as Map<Value, Value>)].map(([key, item]) => [key, carried(before[1], item, parts[1])]));
  }
  // Every other widened type has the same form in memory.
  return was.type === 'int' && field.type === 'long' ? BigInt(value as number) : value;
}

/** Three full rows, one with no optional column, and one with no optional value inside its structs, lists and maps. */
export function probeRows(revision: Revision, after: number): Row[] {
  const [bare, hollow, ...full] = generateRows(revision, { count: ROWS_PER_REVISION, after });
  const emptied = (row: Row, keepsNested: boolean): Row =>
    withoutOptional({ name: '', type: 'struct', required: true, fields: revision.columns }, row, keepsNested) as Row;
  return [...full, emptied(bare, false), emptied(hollow, true)];
}

function withoutOptional(field: Field, value: Value, keepsNested: boolean): Value {
  const parts = field.fields;
  if (!field.required && !(parts && keepsNested)) return null;
  const inner = (index: number, item: Value): Value => withoutOptional(parts![index], item, keepsNested);
  if (field.type === 'list') return (value as Value[]).map((item) => inner(0, item));
  if (field.type === 'map')
    return new Map([...(value as Map<Value, Value>)].map(([key, item]) => [key, inner(1, item)]));
  return parts ? Object.fromEntries(parts.map(({ name }, index) => [name, inner(index, (value as Row)[name])])) : value;
}
