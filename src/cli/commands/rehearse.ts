import { type Command, Option } from 'commander';
import { planTables } from '../../actions/lock/plan';
import { rehearse } from '../../actions/rehearse/rehearse';
import type { Rehearsal, RehearsedTable } from '../../actions/rehearse/report';
import { type App, type AppStage, type AppTable, selectTables } from '../../assembly/app';
import { type Finding, hasErrors } from '../../findings/finding';
import { count } from '../../support/words';
import { ruleLines, ruleSummary } from '../audit-output';
import { trinoHomeOption } from '../engine-options';
import {
  appOption,
  contextOption,
  formatOption,
  loadStage,
  type StageFlags,
  stageOption,
  tableOption,
} from '../options';
import { exitOnErrors, findingLines, printAside, printJson, printLines, showProgress } from '../output';
import { smokeLines, smokeSummary } from '../smoke-output';

interface Flags extends StageFlags {
  readonly engine: 'duckdb' | 'trino';
  readonly trinoHome?: string;
  readonly base?: string;
  readonly table?: string[];
  readonly format: string;
}

const ENGINE_NAMES = { duckdb: 'DuckDB', trino: 'Trino' };

export function configure(command: Command): void {
  command
    .addOption(new Option('--engine <name>', 'what reads the tables').choices(['duckdb', 'trino']).default('duckdb'))
    .addOption(trinoHomeOption())
    .option('--base <git ref>', 'only the tables that have changed since this branch')
    .addOption(tableOption())
    .addOption(stageOption())
    .addOption(appOption())
    .addOption(contextOption())
    .addOption(formatOption())
    .addHelpText(
      'after',
      '\nIt needs no AWS account. With no --stage it takes the first. Query the result with lakehouse sql.',
    )
    .action(run);
}

async function run(flags: Flags): Promise<void> {
  const { app, stage } = loadStage(flags, { orFirst: true });
  const { engine, trinoHome } = flags;
  const chosen = choose(app, stage, flags);
  const result = await rehearse({ app, stage, engine, trinoHome, tables: chosen.tables, progress: showProgress });
  const report = { ...result, findings: [...chosen.findings, ...result.findings] };
  exitOnErrors(report.findings);
  if (flags.format === 'json') return printJson({ stage: stage.name, engine, ...report });
  if (chosen.tables?.length === 0 && report.findings.length === 0) {
    return printLines([`No table has changed since ${flags.base}, so there is nothing to rehearse.`]);
  }
  printLines([`Rehearsal of stage ${stage.name}, on ${ENGINE_NAMES[engine]}`, ...reportLines(report)]);
}

function choose(app: App, stage: AppStage, { base, table }: Flags): { tables?: AppTable[]; findings: Finding[] } {
  const named = table && selectTables(stage.tables, table);
  if (base === undefined) return { tables: named, findings: [] };
  const plan = planTables(app, { base, tables: table });
  // With no base to go by, rehearsing nothing would pass for the wrong reason.
  if (plan.notes.length > 0) {
    for (const note of plan.notes) printAside(note);
    return { tables: named, findings: [] };
  }
  const changed = new Set(plan.tables.filter(({ status }) => status !== 'unchanged').map(({ path }) => path));
  return {
    tables: (named ?? stage.tables).filter(({ path }) => changed.has(path)),
    findings: plan.findings.filter(({ severity }) => severity === 'error'),
  };
}

function reportLines({ tables, checks, rules = [], findings }: Rehearsal): string[] {
  if (tables.length === 0) return [...findingLines(findings), '', 'Nothing was rehearsed.'];
  const width = tables.reduce((widest, { table }) => Math.max(widest, table.length), 0);
  const failures = tables.filter(({ status }) => status === 'failed').length;
  // Each table has its line already.
  const shown = checks.filter(({ kind, status }) => kind !== 'table' || status !== 'passed');
  return [
    ...tables.flatMap((each) => [
      `  ${each.status === 'failed' ? 'FAILED' : 'passed'}  ${each.table.padEnd(width)}  ${describe(each)}`,
      ...(each.fills ?? []).map(
        ({ column, examples }) =>
          `          ${column}: ${examples.map(({ before, after }) => `${before} -> ${after}`).join('; ')}`,
      ),
    ]),
    ...smokeLines(shown),
    ...ruleLines(rules.filter(({ status }) => status === 'failed' || status === 'error')),
    ...findingLines(findings),
    '',
    `Tables: ${tables.length - failures} passed, ${failures} failed. Smoke checks: ${smokeSummary(checks)}${rules.length > 0 ? ` Rules: ${ruleSummary(rules)}` : ''}`,
    ...(hasErrors(findings) ? [] : ['The rows are in .lakehouse/ for lakehouse sql.']),
  ];
}

function describe(table: RehearsedTable): string {
  const { status, revisions, valuesCompared, filtersCompared, notTested, rows, sampleFile, streamed } = table;
  const records =
    streamed &&
    `${count(streamed.delivered, 'record')} of ${streamed.file}${streamed.dropped > 0 ? ` (${streamed.dropped} more dropped)` : ''}`;
  const sources = [sampleFile, records].filter(Boolean).join(' and ');
  const loaded = sources ? `${count(rows, 'row')} from ${sources}` : count(rows, 'generated row');
  if (status === 'failed') return loaded;
  const filtered = filtersCompared > 0 ? `through ${count(filtersCompared, 'filter')} and ` : '';
  const read = `${count(valuesCompared, 'value')} from ${count(revisions, 'revision')} read back right, also ${filtered}after compaction`;
  const untested = `not tested: ${notTested.join(', ')}`;
  return [loaded, ...(valuesCompared > 0 ? [read] : []), ...(notTested.length > 0 ? [untested] : [])].join('; ');
}
