import type { StageCheck } from '../actions/check/check';
import type { AppStage } from '../assembly/app';
import type { Finding } from '../findings/finding';
import { describeStep } from '../planning/steps';
import type { TableCheck } from '../planning/verdict';
import { groupBy } from '../support/group-by';
import { findingLines } from './output';
import { changeLines } from './plan-report';

const WORDS: Record<TableCheck['action'], string> = {
  create: 'to create',
  update: 'to update',
  recreate: 'to recreate, empty',
  replace: 'to replace with an empty one',
  blocked: 'blocked',
  none: 'unchanged',
};

const AS_DECLARED =
  '  It is as declared already, and at most its lakehouse.* properties or the spelling of a type change.';

export function checkJson(stage: AppStage, check: StageCheck): Record<string, unknown> {
  return {
    stage: stage.name,
    tables: [
      ...check.tables.map(({ table, action, changes }) => ({ table: table.name, action, changes })),
      ...check.removed.map(({ name, refusal }) => ({
        table: name,
        action: refusal ? 'blocked' : 'remove',
        changes: [],
      })),
    ],
    views: check.views.map(({ name, action }) => ({ view: name, action })),
    steps: check.steps.map(describeStep),
  };
}

export function checkText(stage: AppStage, check: StageCheck, findings: readonly Finding[]): string[] {
  const leaving = check.removed.filter(({ refusal }) => !refusal);
  const present = check.tables.filter(({ action, live }) => action !== 'none' || live.kind !== 'absent');
  const counts = [
    ...Object.entries(WORDS).map(
      ([action, words]) => [present.filter((table) => table.action === action).length, words] as const,
    ),
    [check.tables.length - present.length, 'missing'] as const,
    [check.removed.length, 'leaving'] as const,
  ].filter(([amount]) => amount > 0);
  const lines = [
    ...check.tables
      .filter(({ action }) => action !== 'none' && action !== 'blocked')
      .flatMap(({ table, action, changes }) => [
        `${table.name}: ${WORDS[action]}`,
        ...(action === 'update' && changes.length === 0 ? [AS_DECLARED] : changes.flatMap(changeLines)),
      ]),
    ...leaving.map(({ name, fate }) => `${name}: leaves its stack, and ${fate}`),
    ...findingLines(findings),
    ...stepLines(check),
    ...(counts.length > 0
      ? ['', `Tables of stage ${stage.name}: ${counts.map((parts) => parts.join(' ')).join(', ')}.`]
      : []),
    ...viewLines(check),
  ];
  return lines[0] === '' ? lines.slice(1) : lines;
}

function viewLines({ views }: StageCheck): string[] {
  const words = { create: 'to create', replace: 'to replace', drop: 'to drop', blocked: 'blocked', none: 'unchanged' };
  const known = views.filter(({ action, declared }) => declared || action === 'drop');
  const counts = [...groupBy(known, ({ action }) => words[action])].map(([word, { length }]) => `${length} ${word}`);
  return counts.length > 0 ? [`Views: ${counts.join(', ')}.`] : [];
}

function stepLines({ steps }: StageCheck): string[] {
  const lines = steps.map((step, index) => `  ${index + 1}. ${describeStep(step).description}.`);
  return lines.length > 0
    ? ['', 'Steps of a deploy:', ...lines, '  A stack that proves to be unchanged is skipped.']
    : [];
}
