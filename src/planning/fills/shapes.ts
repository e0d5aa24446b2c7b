// A struct may have other fields while a fill runs than it had when the fill's expression was written.

import { type KeyedField, temporaryName } from '../../evolution/lock/lock';
import { allFields } from '../../iceberg/fields';
import { isWidening } from '../../iceberg/types';
import { sqlType } from '../../sql/literals';
import { quoteName } from '../../sql/quote';

/** A field under its own name if the others leave that free, and else under its temporary one. */
export function besides(others: readonly KeyedField[], field: KeyedField, isTemporary = false): KeyedField {
  const isTaken = others.some(({ name }) => name.toLowerCase() === field.name.toLowerCase());
  return isTaken || isTemporary ? { ...field, name: temporaryName(field.key) } : field;
}

/** The fields, and after them at each depth the wanted ones that they lack, each as the first donor has it. */
export function withFieldsOf(
  fields: readonly KeyedField[],
  donors: readonly KeyedField[],
  isWanted: (key: string) => boolean,
): KeyedField[] {
  const all = [...fields];
  for (const donor of donors) {
    if (isWanted(donor.key) && !all.some(({ key }) => key === donor.key)) all.push(besides(all, donor));
  }
  return all.map((field) => {
    if (!field.fields) return field;
    const inside = donors.flatMap((donor) => (donor.key === field.key ? (donor.fields ?? []) : []));
    return { ...field, fields: withFieldsOf(field.fields, inside, isWanted) };
  });
}

/** A column with room for the values of its backfill. Its renames and drops wait, as a sort order may name those fields. */
export function withRoomFor(column: KeyedField, filled: KeyedField): KeyedField {
  const required = new Set(allFields([filled]).flatMap(({ field }) => (field.required ? field.key : [])));
  const relaxed = (field: KeyedField): KeyedField => ({
    ...field,
    required: field.required && required.has(field.key),
    ...(field.fields && { fields: field.fields.map(relaxed) }),
  });
  const wide = asWideAs(column, filled);
  // A required column has no NULL to fill, and may hold a part of the key.
  return withFieldsOf([column.required ? wide : relaxed(wide)], [filled], () => true)[0];
}

/** SQL for a value of one shape of a column as a value of another, with no type narrowed. Nested fields are matched by key. */
export function reshaped(sql: string, from: KeyedField, to: KeyedField): string {
  // A column that is rewritten as it is has new keys throughout.
  const had = new Set(keysInside(from));
  const sharesFields = keysInside(to).some((key) => had.has(key));
  return sharesFields ? rebuilt(sql, from, asWideAs(to, from), 0) : sql;
}

function asWideAs(field: KeyedField, other: KeyedField | undefined): KeyedField {
  if (!field.fields) return other && isWidening(field.type, other.type) ? { ...field, type: other.type } : field;
  const partOf = (part: KeyedField) => other?.fields?.find(({ key }) => key === part.key);
  return { ...field, fields: field.fields.map((part) => asWideAs(part, partOf(part))) };
}

function rebuilt(sql: string, from: KeyedField, to: KeyedField, depth: number): string {
  if (!to.fields) return sql;
  const type = sqlType(to);
  // A cast of a row renames its fields by position.
  if (keysInside(from).join() === keysInside(to).join())
    return sqlType(from) === type ? sql : `CAST(${sql} AS ${type})`;
  const [parts, item] = [to.fields, `item${depth}`];
  const partOf = (part: KeyedField, read: (name: string) => string): string => {
    const source = from.fields!.find(({ key }) => key === part.key);
    return source ? rebuilt(read(source.name), source, part, depth + 1) : `CAST(NULL AS ${sqlType(part)})`;
  };
  if (to.type === 'list') return `transform(${sql}, ${item} -> ${partOf(parts[0], () => item)})`;
  if (to.type === 'map') return `transform_values(${sql}, (key${depth}, ${item}) -> ${partOf(parts[1], () => item)})`;
  const members = parts.map((part) => partOf(part, (name) => `(${sql}).${quoteName(name)}`));
  return `if(${sql} IS NOT NULL, CAST(ROW(${members.join(', ')}) AS ${type}))`;
}

function keysInside({ fields = [] }: KeyedField): string[] {
  return allFields(fields).map(({ field }) => field.key);
}
