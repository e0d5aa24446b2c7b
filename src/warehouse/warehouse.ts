import { randomUUID } from 'node:crypto';
import * as fs from 'node:fs';
import * as path from 'node:path';
import { metadataAfter } from '../iceberg/commit/apply';
import type { TableCommit } from '../iceberg/commit/commit';
import { asSuccessorOf } from '../iceberg/commit/next-file';
import { currentSchema, type TableMetadata } from '../iceberg/metadata';
import { parseMetadata, stringifyMetadata } from '../iceberg/metadata-file';
import { EXIT_FINDINGS, LakehouseError, messageOf } from '../support/errors';
import { displayPath, stampOf, writeFileAtomic } from '../support/files';
import { isRecord } from '../support/json';
import { didYouMean } from '../support/words';
import { namesWithFolders, readJsonIfValid, type TableName, tableFolder } from './layout';
import { StoredVersions, type Versions } from './versions';

/** The folder of a project's own warehouse. */
export const WAREHOUSE_FOLDER = '.lakehouse';

const SETTINGS = 'warehouse.json';
const WAREHOUSE_VERSION = 1;
/** Enough for the tables that are worked on side by side. */
const RECENT_FILES = 8;
export const REBUILD = 'run lakehouse rehearse to rebuild the warehouse';

export type { TableName };

/** One version of a table. It never changes: a commit returns the next. */
export interface LocalTable extends TableName {
  /** `database.table`. */
  readonly name: string;
  /** Rises with each commit. */
  readonly version: number;
  readonly folder: string;
  /** A `file://` address, as a catalog gives it to an engine. */
  readonly metadataLocation: string;
  readonly metadata: TableMetadata;
  /** Set by `onBranch`. The metadata's current snapshot is then this branch's head. */
  readonly branch?: string;
}

/** Iceberg tables in a folder, each in `tables/<database>/<table>` with `data`, `metadata` and `versions`. */
export class Warehouse {
  /** Opens the warehouse in a folder, making it if need be. */
  static create(folder: string): Warehouse {
    if (!isWarehouse(folder)) {
      hideFromGit(folder);
      writeFileAtomic(path.join(folder, SETTINGS), `${JSON.stringify({ warehouseVersion: WAREHOUSE_VERSION })}\n`);
    }
    return Warehouse.open(folder);
  }

  static open(folder: string): Warehouse {
    if (!isWarehouse(folder)) {
      throw new LakehouseError(`there is no local warehouse in ${displayPath(folder)}; run lakehouse rehearse first`);
    }
    const real = fs.realpathSync(folder);
    return new Warehouse(real, new StoredVersions(real));
  }

  /** The folder's files under other versions than its own. This does not make it a warehouse that others can open. */
  static withVersions(folder: string, versions: Versions): Warehouse {
    if (!isWarehouse(folder)) hideFromGit(folder);
    return new Warehouse(fs.realpathSync(folder), versions);
  }

  /** By the stamp of its file. One statement loads its table many times. */
  private readonly recent = new Map<string, TableMetadata>();

  private constructor(
    readonly folder: string,
    private readonly versions: Versions,
  ) {}

  /** Sorted. */
  tables(): TableName[] {
    return namesWithFolders(this.folder).filter((name) => this.versions.numberOf(name) > 0);
  }

  find({ database, table }: TableName): LocalTable | undefined {
    const name = { database: database.toLowerCase(), table: table.toLowerCase() };
    const version = this.versions.current(name);
    if (!version) return undefined;
    const file = path.join(this.folderOf(name), 'metadata', version.file);
    const stamp = stampOf(file);
    if (!this.recent.has(stamp)) this.remember(stamp, readMetadata(file));
    return this.describe(name, version.number, file, this.recent.get(stamp)!);
  }

  load(name: TableName): LocalTable {
    const table = this.find(name);
    if (table) return table;
    const wanted = `${name.database}.${name.table}`;
    const names = this.tables().map((each) => `${each.database}.${each.table}`);
    throw new LakehouseError(`the local warehouse has no table ${wanted}${didYouMean(wanted, names)}`, EXIT_FINDINGS);
  }

  /** Makes a table that holds no rows, in place of any of that name. Its location becomes its folder. */
  createTable({ database, table }: TableName, metadata: TableMetadata): LocalTable {
    const name = { database: database.toLowerCase(), table: table.toLowerCase() };
    const first = this.versions.drop(name);
    const location = locationOf(this.folderOf(name));
    return this.write(name, first, { ...metadata, location, 'metadata-log': [] });
  }

  /** Makes this metadata current, unless the table has changed since it was loaded. The location stays. */
  commit(table: LocalTable, metadata: TableMetadata): LocalTable {
    const next = asSuccessorOf(
      table,
      { ...metadata, location: table.metadata.location },
      Math.max(Date.now(), metadata['last-updated-ms']),
    );
    return this.write(table, table.version + 1, next);
  }

  /** A commit in the terms of Iceberg's REST specification, as Glue and S3 Tables get it. */
  applyCommit(name: TableName, commit: TableCommit): void {
    const table = this.find(name);
    const next = metadataAfter(name, table?.metadata, commit);
    if (next) this.commit(table!, next);
  }

  /** Makes current a metadata file that another engine wrote into the table's `metadata` folder. */
  commitFile(table: LocalTable, metadataLocation: string): LocalTable {
    const file = path.join(table.folder, 'metadata', path.posix.basename(metadataLocation));
    if (path.posix.basename(table.metadataLocation) === path.basename(file)) return table;
    return this.point(table, table.version + 1, file, readMetadata(file));
  }

  /** Removes the table, if it exists. */
  dropTable(name: TableName): void {
    this.versions.drop(name);
  }

  private write(name: TableName, version: number, metadata: TableMetadata): LocalTable {
    const fileName = `${String(version).padStart(5, '0')}-${randomUUID()}.metadata.json`;
    const file = path.join(this.folderOf(name), 'metadata', fileName);
    writeFileAtomic(file, stringifyMetadata({ ...metadata, ...versionOneMembers(metadata) }));
    this.remember(stampOf(file), metadata);
    return this.point(name, version, file, metadata);
  }

  private point(name: TableName, version: number, file: string, metadata: TableMetadata): LocalTable {
    this.versions.add(name, { number: version, file: path.basename(file) });
    return this.describe(name, version, file, metadata);
  }

  private remember(stamp: string, metadata: TableMetadata): void {
    this.recent.set(stamp, metadata);
    if (this.recent.size > RECENT_FILES) this.recent.delete([...this.recent.keys()][0]);
  }

  private describe({ database, table }: TableName, version: number, file: string, metadata: TableMetadata): LocalTable {
    const folder = this.folderOf({ database, table });
    const metadataLocation = locationOf(file);
    return { database, table, name: `${database}.${table}`, version, folder, metadataLocation, metadata };
  }

  private folderOf(name: TableName): string {
    return tableFolder(this.folder, name);
  }
}

/** Where a file that the table's metadata names is now. Iceberg stores whole addresses, and a project can move. */
export function localPath(table: LocalTable, address: string): string {
  const withoutScheme = (text: string): string => text.replace(/^file:\/*/, '/');
  const [root, file] = [`${withoutScheme(table.metadata.location)}/`, withoutScheme(address)];
  if (file.startsWith(root)) return path.join(table.folder, file.slice(root.length));
  throw new LakehouseError(`${table.name} refers to ${address}, which lies outside its folder; ${REBUILD}`);
}

/** Metadata holds whole paths, so after a copy another engine would read and write the files of the original. */
export function requireInPlace({ name, metadata, metadataLocation }: LocalTable): void {
  if (path.posix.dirname(metadataLocation) === `${metadata.location}/metadata`) return;
  throw new LakehouseError(`${name} was made in another folder, ${metadata.location}; ${REBUILD}`);
}

/** The address under which the table's metadata names a file in its folder. */
export function addressOf(table: LocalTable, file: string): string {
  return `${table.metadata.location}/${path.relative(table.folder, file).split(path.sep).join('/')}`;
}

/** Format version 1 requires the current schema and spec in members of their own. */
function versionOneMembers(metadata: TableMetadata): object {
  if (metadata['format-version'] > 1) return {};
  const spec = metadata['partition-specs'].find((each) => each['spec-id'] === metadata['default-spec-id']);
  return { schema: currentSchema(metadata), 'partition-spec': spec?.fields };
}

/** Not percent-encoded: Iceberg readers take an address as a plain path. */
function locationOf(file: string): string {
  return `file:///${file.split(path.sep).join('/').replace(/^\//, '')}`;
}

/** Throws for one that this release cannot read. */
function isWarehouse(folder: string): boolean {
  const settings = readJsonIfValid(path.join(folder, SETTINGS));
  if (!isRecord(settings) || settings.warehouseVersion === WAREHOUSE_VERSION) return isRecord(settings);
  throw new LakehouseError(
    `${displayPath(folder)} was written by a newer projen-lakehouse; upgrade the package, or delete that folder`,
  );
}

function hideFromGit(folder: string): void {
  writeFileAtomic(path.join(folder, '.gitignore'), '*\n');
}

function readMetadata(file: string): TableMetadata {
  if (!fs.statSync(file, { throwIfNoEntry: false })?.isFile()) {
    throw new LakehouseError(`${displayPath(file)} is missing; ${REBUILD}`);
  }
  try {
    return parseMetadata(fs.readFileSync(file), displayPath(file));
  } catch (error) {
    throw new LakehouseError(`${messageOf(error)}; ${REBUILD}`);
  }
}
