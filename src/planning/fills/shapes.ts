// A struct may have other fields while a fill runs than it had when the fill's expression was written.

import { type KeyedField, temporaryName } from '../../evolution/lock/lock';
import { allFields } from '../../iceberg/fields';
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

/** SQL for a value of one shape of a column as a value of another. Nested fields are matched by key. */
export function reshaped(sql: string, from: KeyedField, to: KeyedField, depth = 0): string {
  const [had, wanted] = [keysInside(from), keysInside(to)];
  // A column that is rewritten as it is has new keys throughout.
  const isRewritten = depth === 0 && !wanted.some((key) => had.includes(key));
  if (!to.fields || isRewritten) return sql;
  const type = sqlType(to);
  // A cast of a row renames its fields by position.
  if (had.join() === wanted.join()) return sqlType(from) === type ? sql : `CAST(${sql} AS ${type})`;
  const [parts, item] = [to.fields, `item${depth}`];
  const partOf = (part: KeyedField, read: (name: string) => string): string => {
    const source = from.fields!.find(({ key }) => key === part.key);
    return source ? reshaped(read(source.name), source, part, depth + 1) : `CAST(NULL AS ${sqlType(part)})`;
  };
  if (to.type === 'list') return `transform(${sql}, ${item} -> ${partOf(parts[0], () => item)})`;
  if (to.type === 'map') return `transform_values(${sql}, (key${depth}, ${item}) -> ${partOf(parts[1], () => item)})`;
  const members = parts.map((part) => partOf(part, (name) => `(${sql}).${quoteName(name)}`));
  return `if(${sql} IS NOT NULL, CAST(ROW(${members.join(', ')}) AS ${type}))`;
}

function keysInside({ fields = [] }: KeyedField): string[] {
  return allFields(fields).map(({ field }) => field.key);
}
