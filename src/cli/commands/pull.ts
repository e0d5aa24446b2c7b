import type { Command } from 'commander';
import { connectStage, sessionFor } from '../../actions/connected-stage';
import { type PulledTable, pullStage } from '../../actions/pull/pull';
import { columnSource } from '../../codegen/column-source';
import { fieldsByKey, headOf } from '../../evolution/lock/lock';
import { isMetadataColumn } from '../../iceberg/validation/columns';
import { besideDeclaration } from '../../planning/judge/advice';
import { LakehouseError } from '../../support/errors';
import { displayPath } from '../../support/files';
import { sameJson } from '../../support/json';
import { addLiveOptions, type LiveFlags, loadStage, repeatable, tableOption } from '../options';
import { exitOnErrors, findingLines, printJson, printLines, showProgress } from '../output';

interface PullFlags extends LiveFlags {
  readonly table?: string[];
  readonly bind?: string[];
  readonly discard?: string[];
  readonly restore?: string[];
  readonly recreate?: boolean;
  readonly release?: string[];
  readonly format: string;
}

export function configure(command: Command): void {
  command
    .addOption(tableOption())
    .addOption(repeatable('--bind <live=declared>', 'say which declared column a live one is'))
    .addOption(repeatable('--discard <column>', "allow a deploy to give up a live column's values in this stage"))
    .addOption(
      repeatable(
        '--restore <column>',
        'allow a deploy to bring back, with its values, a column that an engine dropped',
      ),
    )
    .option('--recreate', "allow a deploy to start this stage's table again, empty")
    .addOption(repeatable('--release <table>', 'allow a deployed table that this checkout lacks to leave its stack'));
  addLiveOptions(command).action(pull);
}

async function pull(flags: PullFlags): Promise<void> {
  const bind = flags.bind && Object.fromEntries(flags.bind.map(parseBinding));
  const { app, stage } = loadStage(flags);
  const connected = connectStage(stage, sessionFor(app, stage, flags.profile));
  const { discard, restore, recreate, release } = flags;
  const result = await pullStage(app, connected, {
    tables: flags.table,
    bind,
    discard,
    restore,
    recreate,
    release,
    progress: showProgress,
  });
  const { findings, released, hasWritten } = result;
  const tables = result.tables
    .map(describeTable)
    .filter(({ recorded, undeclared }) => recorded.length + undeclared.length > 0);
  const file = displayPath(result.file);
  exitOnErrors(findings);
  if (flags.format === 'json')
    return printJson({ stage: stage.name, tables, released, findings, written: hasWritten ? [file] : [] });
  const lines = [
    ...tables.flatMap(({ table, recorded, undeclared }) => [
      `${table}:`,
      ...recorded.map((line) => `  - ${line}`),
      ...undeclared.flatMap(({ field, parent, source }) => [
        `  - live column ${field} is not declared. To keep it, add this to ${parent ? `the fields of ${parent}` : 'its columns'}, then run lock and pull again:`,
        `      ${source},`,
      ]),
    ]),
    ...released.map((table) => `${table}: may leave its stack`),
    ...findingLines(findings.map(besideDeclaration)),
    '',
    hasWritten
      ? `Updated ${file}.${stage.personal ? '' : ' Review and commit it.'}`
      : 'There is nothing new to record.',
  ];
  printLines(lines[0] === '' ? lines.slice(1) : lines);
}

function parseBinding(pair: string): [string, string] {
  const [, live, declared] = /^(.+?)=(.+)$/s.exec(pair) ?? [];
  if (live === undefined) throw new LakehouseError(`--bind takes <live column>=<declared column>, not '${pair}'`);
  return [live, declared];
}

function describeTable({ check: { table, lock, entry: before }, entry: { decided, ids }, undeclared }: PulledTable) {
  const declared = fieldsByKey(headOf(lock));
  const decisions = [
    ...(decided?.bound ?? []).map(({ id, column, key }) => {
      const path = declared.get(key)?.path;
      return `live column ${column} (id ${id}) is ${path ? `the declared ${path}` : 'a dropped column, which the next deploy drops here too'}`;
    }),
    ...(decided?.discarded ?? []).map(({ id, column }) => `the values of ${column} (id ${id}) may be discarded`),
    ...(decided?.restored ?? []).map(({ id, column }) => `${column} (id ${id}) may come back with its values`),
    ...(decided?.recreate ? ['it may be recreated, empty'] : []),
  ];
  if (decided && decisions.length === 0) decisions.push('a deploy from here may replace the revision that it has');
  return {
    table: table.name,
    recorded: [
      ...(sameJson(decided, before.decided) ? [] : decisions),
      ...(ids && !sameJson(ids, before.ids) ? ['its ids are saved, so that plain cdk commands agree with it'] : []),
    ],
    // It is new to every other stage, so it can only be optional.
    undeclared: undeclared
      .filter(({ path }) => !isMetadataColumn(path))
      .map(({ field, path, parent }) => ({
        field: path,
        parent: parent?.path,
        source: columnSource({ ...field, required: false }),
      })),
  };
}
