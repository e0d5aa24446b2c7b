import * as fs from 'node:fs';
import * as path from 'node:path';
import type { App } from '../../assembly/app';
import { readStageFile, type StageEntry, type StageFile } from '../../evolution/live/stage-file';
import { fieldsByKey, headOf } from '../../evolution/lock/lock';
import { lockFileName, readLock } from '../../evolution/lock/lock-file';
import { LakehouseError } from '../../support/errors';
import { groupBy } from '../../support/group-by';
import { canonicalJson } from '../../support/json';
import { listed } from '../../support/words';
import type { Entry, Grade } from './entry';

const SUFFIX = '.stage.json';

/** One thing that a stage's file says. It is new if any part of `identity` is, as it then holds for another table. */
interface Statement extends Grade {
  readonly kind: string;
  readonly table: string;
  readonly description: string;
  readonly identity: unknown;
  /** If it takes a live field for the declared one of its name. */
  readonly byName?: { readonly tablePath: string; readonly field: string };
}

/** The declared path of each field of a table, by key. */
type PathsOf = (table: string) => ReadonlyMap<string, { path: string }> | undefined;

/**
 * What the stages' files newly say, and no longer say.
 * @param baseDir the lock folder of the base. Without it, all that the files say is listed
 */
export function decisionEntries(app: App, baseDir: string | undefined): { entries: Entry[]; unreadable: string[] } {
  const names = new Map(app.stages.flatMap(({ tables }) => tables).map((table) => [table.path, table.name]));
  const unreadable: string[] = [];
  const paths = new Map<string, ReturnType<PathsOf>>();
  const pathsOf: PathsOf = (table) => {
    if (!paths.has(table)) {
      const lock = app.locksDir ? readLock(app.locksDir, table) : undefined;
      paths.set(table, lock && fieldsByKey(headOf(lock)));
    }
    return paths.get(table);
  };
  const isImported = (table: string): boolean =>
    baseDir !== undefined && !fs.existsSync(path.join(baseDir, lockFileName(table)));
  const read = (folder: string | undefined, file: string): Map<string, Statement> => {
    const statements = folder === undefined ? [] : statementsOf(readStageFile(path.join(folder, file)), names, pathsOf);
    return new Map(statements.map((each) => [canonicalJson([each.kind, each.table, each.identity]), each]));
  };
  const readBase = (file: string): Map<string, Statement> => {
    try {
      return read(baseDir, file);
    } catch (error) {
      if (!(error instanceof LakehouseError)) throw error;
      unreadable.push(file);
      return new Map();
    }
  };
  const files = [app.locksDir, baseDir].flatMap((each) => (each && fs.existsSync(each) ? fs.readdirSync(each) : []));
  const entries = [...new Set(files.filter((file) => file.endsWith(SUFFIX)))].sort().flatMap((file) => {
    const [before, after] = [readBase(file), read(app.locksDir, file)];
    const stage = file.slice(0, -SUFFIX.length);
    const entryOf = ({ table, identity: _, byName: __, description, ...rest }: Statement): Entry => ({
      ...rest,
      description: `in stage ${stage}, ${description}`,
      about: 'table',
      subjects: [table],
    });
    const restated = new Set([...after.values()].map(({ table, description }) => `${table} ${description}`));
    const withdrawn = [...before.values()].filter(({ table, description }) => !restated.has(`${table} ${description}`));
    return [
      ...inBrief(
        [...after].flatMap(([key, statement]) => (before.has(key) ? [] : statement)),
        isImported,
      ).map(entryOf),
      ...inBrief(withdrawn, isImported).map(({ kind, table, description, identity, risk }) =>
        entryOf({
          kind: 'decision-withdrawn',
          table,
          identity,
          description: `no longer ${description}`,
          risk: kind === 'table-placed' ? risk : 'low',
        }),
      ),
    ];
  });
  return { entries, unreadable };
}

/** An import binds every column of a table, so those that go by their names make one statement. */
function inBrief(statements: readonly Statement[], isImported: (table: string) => boolean): Statement[] {
  return [...groupBy(statements, (each) => each.byName?.tablePath ?? each).values()].map((group) => {
    const [first, fields] = [group[0], group.flatMap(({ byName }) => byName?.field ?? [])];
    if (!first.byName) return first;
    const description =
      group.length === 1 ? first.description : `take the live ${listed(fields)} for the declared fields of those names`;
    return {
      ...first,
      description,
      ...(isImported(first.byName.tablePath) && { risk: 'low', consequence: undefined }),
    };
  });
}

function statementsOf(
  { tables, released = [] }: StageFile,
  names: ReadonlyMap<string, string>,
  pathsOf: PathsOf,
): Statement[] {
  return [
    ...Object.entries(tables).flatMap(([at, entry]) =>
      statementsOn(at, entry, pathsOf).map((statement) => ({ ...statement, table: names.get(at) ?? at })),
    ),
    ...released.map(
      ({ table, uuid }): Statement => ({
        kind: 'table-released',
        table,
        identity: uuid,
        description: 'let it leave its stack',
        risk: 'high',
        danger: 'loses-data',
        consequence: 'Unless it was deployed as retained, it is deleted, and in S3 Tables its data with it.',
      }),
    ),
  ];
}

function statementsOn(
  at: string,
  { database, location, decided = {}, ids }: StageEntry,
  pathsOf: PathsOf,
): Omit<Statement, 'table'>[] {
  const { uuid, liveRevision, discarded = [], bound = [], restored = [], recreate } = decided;
  const statements: Omit<Statement, 'table'>[] = [];
  const add = (kind: string, description: string, grade: Grade, identity: unknown): void => {
    statements.push({ kind, description, ...grade, identity });
  };
  const decide = (kind: string, description: string, grade: Grade, subject?: unknown): void =>
    add(kind, description, grade, [uuid, liveRevision, subject]);
  // The name is there for the reviewer, and the id is what a deploy goes by.
  const named = ({ id, column }: { id: number; column?: string }): string =>
    column === undefined ? `field ${id}` : `column ${column} (field ${id})`;
  const loses = (consequence: string): Grade => ({ risk: 'high', danger: 'loses-data', consequence });

  if (recreate) decide('table-recreated', 'replace it by an empty table', loses('None of its rows stays in it.'));
  for (const field of discarded) {
    const grade = loses('The deploy takes it out of the live table, and its stored values can no longer be read.');
    decide('column-discarded', `discard ${named(field)}`, grade, field);
  }
  const paths = bound.length > 0 ? pathsOf(at) : undefined;
  for (const field of bound) {
    const declared = paths?.get(field.key)?.path;
    statements.push({
      kind: 'column-bound',
      description: `take the live ${named(field)} for ${declared ? `the declared ${declared}` : 'a declared one'}`,
      risk: 'high',
      consequence: 'The stored values show under that name. If they mean something else, rows read wrong.',
      identity: [uuid, liveRevision, field],
      byName: declared !== undefined && declared === field.column ? { tablePath: at, field: declared } : undefined,
    });
  }
  for (const field of restored) {
    const consequence = 'An engine dropped it. Its old values show again.';
    decide('column-restored', `bring back ${named(field)}`, { risk: 'medium', consequence }, field);
  }
  for (const [what, value] of Object.entries({ database, location })) {
    const grade: Grade = { risk: 'medium', consequence: 'Its checks, grants and commits go to the table there.' };
    if (value !== undefined) add('table-placed', `find it at the ${what} ${value}`, grade, [what, value]);
  }
  if (ids) add('ids-saved', 'keep its live field ids for a plain synthesis', { risk: 'low' }, ids);
  return statements;
}
