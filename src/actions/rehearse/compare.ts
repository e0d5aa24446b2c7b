import type { Cell } from '../../engine/engine';
import type { KeyedField, Revision } from '../../evolution/lock/lock';
import type { Finding } from '../../findings/finding';
import { finding } from '../../findings/finding';
import { stringifyIcebergJson } from '../../iceberg/metadata-file';
import { isRecord } from '../../support/json';
import { count } from '../../support/words';
import { type Row, sameValue, type Value, ValueError, valueFrom, valueToText } from '../../values';
import type { Written } from './written';

/** A value with the field that it was written to. Absent when the row is older than the field. */
type Stored = { readonly field: KeyedField; readonly value: Value } | undefined;

interface Comparison {
  values: number;
  readonly faults: {
    readonly path: string;
    readonly expected: string;
    readonly cell: Cell;
    readonly isWrong: boolean;
  }[];
}

const MAX_VALUE_LENGTH = 80;

/**
 * Holds what an engine returned for the newest revision's columns against what was written. Fields are matched by their
 * keys in the lock. Ids play no part, since they are what is on trial.
 */
export function compareRows(
  head: Revision,
  written: readonly Written[],
  rows: readonly (readonly Cell[])[],
): { valuesCompared: number; findings: Finding[] } {
  if (rows.length !== written.length) {
    const message = `${count(written.length, 'row was', 'rows were')} written, and ${rows.length} came back`;
    return { valuesCompared: 0, findings: [misread({ message })] };
  }
  const findings = new Map<string, Finding>();
  let valuesCompared = 0;
  for (const [{ revisionNumber }, { values, faults }] of pairUp(head, written, rows)) {
    valuesCompared += values;
    for (const { path: field, expected, cell, isWrong } of faults) {
      const row = `a row written under revision ${revisionNumber}`;
      const finding = isWrong
        ? misread({ field, message: `in ${row}, ${field} should read ${expected}, but reads ${show(cell)}` })
        : hollow({ field, message: `${field} is required, but ${row} has no value for it` });
      if (!findings.has(`${finding.id} ${field}`)) findings.set(`${finding.id} ${field}`, finding);
    }
  }
  return { valuesCompared, findings: [...findings.values()] };
}

/** No column can be trusted to tell the rows apart, so equal rows pair first, and each of the rest takes its closest. */
function pairUp(
  head: Revision,
  written: readonly Written[],
  rows: readonly (readonly Cell[])[],
): Map<Written, Comparison> {
  const wrongIn = ({ faults }: Comparison): number => faults.filter(({ isWrong }) => isWrong).length;
  const free = [...rows];
  let last = 0;
  const pairs = new Map<Written, Comparison>();
  for (const one of written) {
    // Engines return files in the order of their commits, or in its reverse, so the next row is near the last.
    for (const at of outwardFrom(last, free.length)) {
      const comparison = compareRow(head, one, free[at], { untilWrong: true });
      if (wrongIn(comparison) > 0) continue;
      pairs.set(one, comparison);
      free.splice(at, 1);
      last = at;
      break;
    }
  }
  // Sorted, so that the report does not depend on the order in which an engine returns rows.
  const rest = free.sort((a, b) => (stringifyIcebergJson(a) < stringifyIcebergJson(b) ? -1 : 1));
  for (const one of written.filter((each) => !pairs.has(each))) {
    const candidates = rest.map((cells) => compareRow(head, one, cells));
    const closest = candidates.reduce((best, next) => (wrongIn(next) < wrongIn(best) ? next : best));
    pairs.set(one, closest);
    rest.splice(candidates.indexOf(closest), 1);
  }
  return pairs;
}

function* outwardFrom(start: number, length: number): Generator<number> {
  for (let [up, down] = [start, start - 1]; up < length || down >= 0; up++, down--) {
    if (up < length) yield up;
    if (down >= 0) yield down;
  }
}

function compareRow(
  head: Revision,
  { revision, row }: Written,
  cells: readonly Cell[],
  { untilWrong = false } = {},
): Comparison {
  const comparison: Comparison = { values: 0, faults: [] };
  for (const [at, column] of head.columns.entries()) {
    const field = revision.columns.find(({ key }) => key === column.key);
    compare(column, column.name, field && { field, value: row[field.name] }, cells[at], comparison);
    if (untilWrong && comparison.faults.some(({ isWrong }) => isWrong)) break;
  }
  return comparison;
}

function compare(field: KeyedField, path: string, stored: Stored, cell: Cell, comparison: Comparison): void {
  const value = stored?.value ?? null;
  const fault = (isWrong: boolean): void => {
    const expected = stored && value !== null ? shorten(valueToText(stored.field, value)) : 'NULL';
    comparison.faults.push({ path, expected, cell, isWrong });
  };
  const inside = (part: KeyedField, item: (before: KeyedField) => Value, read: Cell | undefined): void => {
    const before = stored?.field.fields?.find(({ key }) => key === part.key);
    compare(part, `${path}.${part.name}`, before && { field: before, value: item(before) }, read ?? null, comparison);
  };
  const parts = field.fields ?? [];

  if (value === null || parts.length === 0) {
    comparison.values++;
    if (value === null ? cell !== null : !reads(field, cell, value)) fault(true);
    else if (value === null && field.required) fault(false);
  } else if (field.type === 'struct' && isRecord(cell)) {
    const members = new Map(Object.entries(cell).map(([name, member]) => [name.toLowerCase(), member as Cell]));
    for (const part of parts) inside(part, ({ name }) => (value as Row)[name], members.get(part.name.toLowerCase()));
  } else if (Array.isArray(value) && Array.isArray(cell) && cell.length === value.length) {
    for (const [at, item] of value.entries()) inside(parts[0], () => item, cell[at]);
  } else if (value instanceof Map && isRecord(cell) && Object.keys(cell).length === value.size) {
    const entries = Object.entries(cell) as [string, Cell][];
    for (const [at, [key, item]] of [...value].entries()) {
      // Engines spell a nested key in their own ways, but keep the order.
      const entry = parts[0].fields ? entries[at] : entries.find(([text]) => reads(parts[0], text, key));
      if (entry) inside(parts[1], () => item, entry[1]);
      else fault(true);
    }
  } else {
    fault(true);
  }
}

/** A widened type has the same form in memory, apart from a long. */
function reads(field: KeyedField, cell: Cell, value: Value): boolean {
  if (field.type === 'variant') return stringifyIcebergJson(cell) === value;
  const widened = field.type === 'long' && Number.isInteger(value) ? BigInt(value as number) : value;
  try {
    return cell !== null && sameValue(field, valueFrom(field, cell), widened);
  } catch (error) {
    if (error instanceof ValueError) return false;
    throw error;
  }
}

function misread({ message, ...subject }: Pick<Finding, 'field' | 'message'>): Finding {
  return finding(
    'stored-value-misread',
    message,
    'Do not deploy; undo the change, which lakehouse plan describes.',
    subject,
  );
}

function hollow({ message, ...subject }: Pick<Finding, 'field' | 'message'>): Finding {
  const consequence =
    'Stored rows would read NULL in a required field, and engines that trust the schema fail on them.';
  return finding('stored-value-missing', message, 'Make the field optional.', { ...subject, consequence });
}

function show(cell: Cell): string {
  return cell === null ? 'NULL' : shorten(typeof cell === 'string' ? cell : stringifyIcebergJson(cell));
}

function shorten(text: string): string {
  return text.length > MAX_VALUE_LENGTH ? `${text.slice(0, MAX_VALUE_LENGTH)}...` : text;
}
