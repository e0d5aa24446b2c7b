import * as fs from 'node:fs';
import * as path from 'node:path';
import { type App, type AppStage, selectStage } from '../../assembly/app';
import { findCdkProject, locksDirOf } from '../../assembly/cdk-project';
import { isFolder, type LoadOptions, loadApp } from '../../assembly/load-app';
import { DEFAULT_STAGE } from '../../assembly/records';
import { databasePrefixOf } from '../../construct/stage/names';
import { PROJECT_CONTEXT, type ProjectSettings } from '../../construct/stage/project-settings';
import { LakehouseError } from '../../support/errors';
import { ownMember } from '../../support/json';

const FOLDER_NAME = /^[a-z0-9][a-z0-9_]*$/;

export interface DestinationOptions extends LoadOptions {
  /** @default the project's tables folder */
  readonly out?: string;
  readonly stage?: string;
  /** The folder for every table, whatever its definition calls its database. */
  readonly database?: string;
  /** Whether a live database is read, which takes its account from the app's stage. */
  readonly isLive?: boolean;
}

/** Where an import writes: into a project, or into a folder apart, from which the files can be moved into one. */
export class Destination {
  readonly projectDir: string;
  /** Absent for an app that has no `LakehouseStage`, and so reads no table files. */
  readonly tablesDir?: string;
  readonly locksDir: string;
  /** For the SQL that fills a table from a Hive table. */
  readonly copiesDir: string;
  readonly isApart: boolean;
  readonly app?: App;
  /** Absent when there are several and none is named. */
  readonly stageName?: string;
  readonly stage?: AppStage;
  private readonly settings?: ProjectSettings;
  private readonly fixedDatabase?: string;
  /** The steps of `--out` below a database's folder. */
  private readonly subfolder: readonly string[] = [];
  private readonly foldersByGlueName = new Map<string, string>();

  constructor(options: DestinationOptions) {
    const cwd = options.cwd ?? process.cwd();
    const project = findCdkProject(cwd);
    const locksDir = locksDirOf(project);
    this.projectDir = project.projectDir;
    this.settings = project.context[PROJECT_CONTEXT] as ProjectSettings | undefined;
    const tablesDir = this.settings && path.resolve(this.projectDir, this.settings.tablesFolder);
    const out = options.out === undefined ? undefined : path.resolve(cwd, options.out);
    if (out === undefined && locksDir === undefined) {
      throw new LakehouseError('this is no project with locks, so say where the files go, with --out <dir>');
    }
    if (out !== undefined && fs.existsSync(out) && !isFolder(out)) {
      throw new LakehouseError(`${options.out} is a file; --out takes a folder`);
    }
    const isProject = out === undefined || (out === this.projectDir && tablesDir !== undefined);
    const steps = isProject
      ? []
      : path
          .relative(tablesDir ?? path.join(out, '-'), out)
          .split(path.sep)
          .filter(Boolean);
    this.isApart = locksDir === undefined || steps[0] === '..';
    this.tablesDir = this.isApart ? out : tablesDir;
    this.locksDir = this.isApart ? path.join(out!, 'locks') : locksDir!;
    this.copiesDir = path.join(this.isApart ? out! : this.projectDir, 'copies');
    if (!this.isApart) this.subfolder = steps.slice(1);
    this.fixedDatabase = (this.isApart ? undefined : steps[0]) ?? options.database;
    if (options.database !== undefined && options.database !== this.fixedDatabase) {
      throw new LakehouseError(`--out is in the database ${this.fixedDatabase}, but --database is ${options.database}`);
    }

    if (!this.isApart || (options.isLive && project.app)) this.app = loadApp({ ...options, lenient: true });
    const hasOneStage = this.app?.stages.filter(({ personal }) => !personal).length === 1;
    if (this.app && (options.stage !== undefined || options.isLive || hasOneStage)) {
      this.stage = selectStage(this.app, options.stage);
    }
    this.stageName = this.app ? this.stage?.name : (options.stage ?? DEFAULT_STAGE);
    if (!/^\w[\w.-]*$/.test(this.stageName ?? DEFAULT_STAGE))
      throw new LakehouseError(`'${this.stageName}' is no stage`);
    if (this.tablesDir && this.fixedDatabase !== undefined && !FOLDER_NAME.test(this.fixedDatabase)) {
      throw new LakehouseError(
        `'${this.fixedDatabase}' would name a database's folder, so use only lower-case letters, digits and underscores`,
      );
    }
    for (const { databaseName, database } of this.stage?.tables ?? []) {
      if (typeof databaseName === 'string') this.foldersByGlueName.set(databaseName, database);
    }
    for (const [folder, name] of Object.entries(this.stageSettings?.existing?.databases ?? {})) {
      this.foldersByGlueName.set(name, folder);
    }
  }

  /** Whether the tables that stacks own are in S3 Tables. */
  get usesS3Tables(): boolean {
    return this.settings?.features?.s3Tables ?? false;
  }

  /** What files and locks call the database of this name in Glue or in a definition. */
  databaseFor(name: string): string {
    const known = this.fixedDatabase ?? this.foldersByGlueName.get(name);
    if (known !== undefined) return known;
    const prefix = this.prefix ?? '';
    const folder = portableName(name.startsWith(prefix) ? name.slice(prefix.length) : name).replace(/^_+/, '');
    if (folder && !name.includes('${')) return folder;
    throw new LakehouseError(`its database is given as '${name}'; say which it is with --database`);
  }

  /** The name in Glue under which the stage would have this database, if the project's settings tell. */
  glueNameOf(database: string): { name: string; isExisting: boolean } | undefined {
    const existing = ownMember(this.stageSettings?.existing?.databases, database);
    if (existing !== undefined) return { name: existing, isExisting: true };
    return this.prefix === undefined ? undefined : { name: `${this.prefix}${database}`, isExisting: false };
  }

  /** Athena's SHOW CREATE TABLE leaves the database out. */
  hiveDatabaseOf(hive: { readonly database?: string }): string {
    return hive.database ?? this.fixedDatabase ?? 'default';
  }

  /** Whether any stage has the tables of this folder in the Glue database of this name. */
  isInGlueDatabase(database: string, glueName: string): boolean {
    const { settings } = this;
    const names = settings?.stages.map(
      (stage) =>
        ownMember(stage.existing?.databases, database) ?? `${databasePrefixOf(settings.name, stage)}${database}`,
    );
    return names?.includes(glueName) ?? false;
  }

  folderOf(database: string): string {
    if (this.tablesDir) return path.join(this.tablesDir, database, ...this.subfolder);
    throw new LakehouseError(
      'this app has no LakehouseStage to read a table file; give --out <dir> to get one to copy from',
    );
  }

  private get stageSettings(): ProjectSettings['stages'][number] | undefined {
    return this.settings?.stages.find(({ name }) => name === this.stageName);
  }

  private get prefix(): string | undefined {
    return this.settings && this.stageSettings && databasePrefixOf(this.settings.name, this.stageSettings);
  }
}

export function portableName(name: string): string {
  return name.toLowerCase().replace(/[^a-z0-9_]+/g, '_');
}
