import type { AppStage, AppTable } from '../../assembly/app';
import type { Assessment } from '../../evolution/live/assess';
import type { Mismatch } from '../../evolution/live/live-fields';
import type { NeededDecisions } from '../../evolution/live/settle';
import type { Finding } from '../../findings/finding';
import { finding } from '../../findings/finding';
import type { Field } from '../../iceberg/fields';
import { describeType } from '../../iceberg/fields';
import { isMetadataColumn, renameInEngine } from '../../iceberg/validation/columns';
import { stageCommand } from '../../support/command-line';
import { sourceLiteral } from '../../support/words';
import { driverOf } from '../drivers';

const TO_KEEP = 'To keep it, add the declaration';

/** Every fault of one table ends in the same command, which settles them all. */
export function assessmentFindings(
  assessment: Assessment,
  needed: NeededDecisions,
  stage: AppStage,
  table: AppTable,
): Finding[] {
  const command = settlingFix(needed, stage, table);
  const ending = (each: Finding): Finding => ({ ...each, fix: [each.fix, command].filter(Boolean).join('\n') });
  const { mismatches, findings, keys, isAhead } = assessment;
  const ahead = finding(
    'table-ahead',
    'the live table has a revision that its lock here does not know',
    'If this checkout is behind, update it. Otherwise a branch was deployed, a commit was reverted, or the lock was deleted. To undo a convert, keep its commit and convert the column back.',
  );
  const unknown = mismatches.filter(({ conflicts }) => conflicts.length === 0);
  const isUnkeyed = unknown.length > 1 && !isRecognized(assessment, keys);
  const pull = (...flags: string[]): string => stageCommand('pull', stage, '--table', table.name, ...flags);
  if (isUnkeyed) {
    const message = 'the live table does not say which of its columns is which';
    return [ending(finding('table-unkeyed', message, keepingFix(needed.misfits, pull())))];
  }
  // While a field is unsettled, what follows from its being new or gone may not be so.
  const certain = findings.filter(({ field }) => !needed.bindable.includes(field ?? '') || needed.recreate);
  return [
    ...(isAhead ? [ahead] : []),
    ...mismatches.flatMap((mismatch) => mismatchFindings(mismatch, needed, pull)),
    ...certain,
  ].map(ending);
}

/** As after Trino's CREATE OR REPLACE TABLE AS, which gives new ids and makes every column optional. */
function keepingFix(misfits: readonly Mismatch[], pull: string): string {
  if (misfits.length === 0) return '';
  const declarations = misfits.map(({ liveField: { field, path } }) => `'${path}' as ${asDeclared(field)}`);
  const ofKey = misfits.some(({ conflicts }) => conflicts.some(({ id }) => id === 'column-made-required'))
    ? ' An optional column cannot be in identifierFieldNames.'
    : '';
  return `To keep every row, declare ${declarations.join(' and ')}.${ofKey} Then run lock, and: ${pull}`;
}

function asDeclared(field: Field): string {
  return `${describeType(field)}${field.required ? '' : ', optional'}`;
}

function isRecognized({ layout }: Assessment, keys: ReadonlyMap<number, string>): boolean {
  return layout.columns.some(({ id }) => keys.has(id));
}

function mismatchFindings(
  { liveField: { field, path }, conflicts }: Mismatch,
  needed: NeededDecisions,
  pull: (...flags: string[]) => string,
): Finding[] {
  if (conflicts[0]?.id === 'column-dropped-outside') {
    // An engine has also added a column of that name, which takes the dropped one's place.
    if (!needed.discard.includes(path)) return [];
    const fix =
      `To drop it in every stage, remove it from the source and add droppedColumns: [${sourceLiteral(path)}].\n` +
      `To bring it back here with its values, run this, then deploy any change to the table, such as its comment: ${pull('--restore', path)}`;
    return [{ ...conflicts[0], fix }];
  }
  if (conflicts[0]?.id === 'replacement-unfilled') {
    const fix =
      `To keep them, undo that in the source: give the new column its earlier name again, with renamedFrom: ${sourceLiteral(field.name)}, ` +
      `and declare '${path}' as ${asDeclared(field)}, with restoredColumns: [${sourceLiteral(path)}]. ` +
      'Then give the new column a backfill, or change the type of the old one with convert.';
    return [{ ...conflicts[0], fix }];
  }
  if (conflicts.length > 0) {
    return conflicts.map((each) => ({
      ...each,
      message: `against the live table, ${each.message}`,
      fix: `To keep its values, declare '${path}' as ${each.id === 'required-column-added' ? 'optional' : `it is live (${asDeclared(field)})`}.`,
    }));
  }
  const lead = isMetadataColumn(path) ? `${renameInEngine(path)}\nThen add the declaration` : TO_KEEP;
  const keep = `${lead} that this prints: ${pull()}`;
  const fix = needed.discard.includes(path) ? keep : '';
  const message = `the live table has a column '${path}' (${describeType(field)}) that its lock does not account for`;
  return [finding('unknown-column', message, fix, { field: path })];
}

/** The finding as `pull` shows it, which has just printed the declaration that the fix would send for. */
export function besideDeclaration(found: Finding): Finding {
  const lines = found.fix.split('\n').map((line) => (line.startsWith(TO_KEEP) ? `${TO_KEEP} above.` : line));
  return { ...found, fix: lines.join('\n') };
}

function settlingFix({ ambiguous, discard, recreate }: NeededDecisions, stage: AppStage, table: AppTable): string {
  if (recreate) return driverOf(table).recreateFix(stage, table);
  const flags = [
    ...ambiguous.flatMap(({ column, choices }) => ['--bind', `${column}=<${choices.join(' or ')}>`]),
    ...discard.flatMap((path) => ['--discard', path]),
  ];
  const purposes = [
    ...(ambiguous.length > 0
      ? ['say which declared column each live one is (--discard one that is none of them)']
      : []),
    ...(discard.length > 0 ? [`give up this stage's values of ${discard.join(', ')}`] : []),
  ];
  const purpose = purposes.join(', and to ') || 'match the live columns with the declared ones, for review';
  return `To ${purpose}, run: ${stageCommand('pull', stage, '--table', table.name, ...flags)}`;
}

/** Of the columns that the stage's file gives up. */
export function discardFindings({ discarded }: Assessment): Finding[] {
  return discarded.map(({ liveField: { path } }) => {
    const message = `the deploy discards the values of column '${path}', as the stage's file allows`;
    return finding('data-loss', message, 'To keep them, remove that entry from the file.', { field: path });
  });
}
