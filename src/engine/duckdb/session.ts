import { randomUUID } from 'node:crypto';
import * as path from 'node:path';
import type * as DuckDb from '@duckdb/node-api';
import type { Field } from '../../iceberg/fields';
import { quoteName, quoteString } from '../../sql/quote';
import { DEFAULT_CATALOG } from '../../sql/relocate';
import { LakehouseError, messageOf } from '../../support/errors';
import { loadOptional, OPTIONAL_PACKAGES } from '../../support/optional';
import type { Row } from '../../values';
import { helper, invalid, NotEmbedded } from '../dialect/family';
import { FAIL, type Notes, WARN } from '../dialect/typed';
import { QueryError } from '../engine';
import { scalarFunction } from './callbacks';
import { sqlType } from './types';
import { type Api, fromDuckDb, toDuckDb } from './values';

const CHUNK_ROWS = 2048;

/** A connection to an in-memory DuckDB that can reach the warehouse's files and nothing else. */
export class Session {
  static async open(projectDir: string, warehouseDir: string): Promise<Session> {
    const api = loadOptional<Api>('@duckdb/node-api', projectDir);
    if (/^v?[01]\./.test(api.version())) {
      throw new LakehouseError(
        `DuckDB ${api.version()} misreads renamed nested fields; ` +
          `run: npm install --save-dev --save-exact @duckdb/node-api@${OPTIONAL_PACKAGES['@duckdb/node-api']}`,
      );
    }
    const instance = await api.DuckDBInstance.create(':memory:', {
      autoinstall_known_extensions: 'false',
      autoload_known_extensions: 'false',
      enable_external_file_cache: 'false',
      // Two instances would give their files the same names.
      temp_directory: path.join(warehouseDir, `spill-${randomUUID()}`),
    });
    const session = new Session(api, instance, await instance.connect());
    // Those optimizers would work out what can fail before the CASE, TRY or condition that guards it.
    await session.run(`
      SET TimeZone = 'UTC';
      SET Calendar = 'gregorian';
      SET integer_division = true;
      SET disabled_optimizers = 'common_subexpressions, reorder_filter';
      SET lambda_syntax = 'ENABLE_SINGLE_ARROW';
      ATTACH ':memory:' AS ${DEFAULT_CATALOG};
      SET allowed_directories = [${quoteString(warehouseDir)}, ${quoteString(literalPath(warehouseDir))}];
      SET enable_external_access = false`);
    return session;
  }

  private readonly definitions = new Set<string>();
  private readonly heard = new Set<string>();

  private constructor(
    readonly api: Api,
    private readonly instance: DuckDb.DuckDBInstance,
    private readonly connection: DuckDb.DuckDBConnection,
  ) {}

  /** Returns how many rows the statement changed. */
  async run(sql: string): Promise<number> {
    return (await asQuery(this.connection.run(sql))).rowsChanged;
  }

  /** Runs a statement the first time that it is given. */
  async define(sql: string): Promise<void> {
    if (!this.definitions.has(sql)) await this.run(sql);
    this.definitions.add(sql);
  }

  /** Defines the callbacks that a translation names. */
  prepareFor({ callbacks }: Notes): void {
    const warn = (message: string): boolean => !message || !!this.heard.add(message);
    const own = { [FAIL]: helper('fail(varchar): boolean', invalid), [WARN]: helper('warn(varchar): boolean', warn) };
    for (const [name, callback] of [...Object.entries(own), ...callbacks]) {
      if (this.definitions.has(name)) continue;
      this.definitions.add(name);
      const onFault = (error: unknown): void => void (error instanceof NotEmbedded && warn(error.message));
      this.connection.registerScalarFunction(scalarFunction(this.api, name, callback, onFault));
    }
  }

  /** What the rows gave cause to warn of, since the last call. */
  takeWarnings(): string[] {
    const warnings = [...this.heard];
    this.heard.clear();
    return warnings;
  }

  /** Reads at least `rows` rows, if there are so many. */
  read(sql: string, rows?: number): Promise<DuckDb.DuckDBResultReader> {
    // Never streamed: an error in a late row must fail the statement.
    return asQuery(
      rows === undefined ? this.connection.runAndReadAll(sql) : this.connection.runAndReadUntil(sql, rows),
    );
  }

  /** The rows of a relation that has these columns. */
  async readRows(columns: readonly Field[], relation: string): Promise<Row[]> {
    const list = columns.map((column) => `CAST(${quoteName(column.name)} AS ${sqlType(column, 'transfer')})`);
    const reader = await this.read(`SELECT ${list.join(', ')} FROM ${relation}`);
    return reader
      .getRows()
      .map((row) => Object.fromEntries(columns.map((column, at) => [column.name, fromDuckDb(column, row[at])])));
  }

  /** Makes a table of these rows, in place of any of that name, and returns the name for SQL. */
  async createTable(name: string, columns: readonly Field[], rows: readonly Row[]): Promise<string> {
    const table = quoteName('memory', 'main', name);
    const definitions = columns.map((column) => `${quoteName(column.name)} ${sqlType(column, 'transfer')}`);
    await this.run(`CREATE OR REPLACE TABLE ${table} (${definitions.join(', ')})`);
    const appender = await this.connection.createAppender(name, 'main', 'memory');
    try {
      const types = columns.map((_, at) => appender.columnType(at));
      const converters = columns.map((column) => toDuckDb(this.api, column));
      for (let start = 0; start < rows.length; start += CHUNK_ROWS) {
        const batch = rows.slice(start, start + CHUNK_ROWS);
        const chunk = this.api.DuckDBDataChunk.create(types, batch.length);
        chunk.setColumns(columns.map((column, at) => batch.map((row) => converters[at](row[column.name] ?? null))));
        appender.appendDataChunk(chunk);
        // The garbage collector cannot see how much native memory a chunk holds.
        chunk.reset();
      }
    } finally {
      appender.closeSync();
    }
    return table;
  }

  interrupt(): void {
    this.connection.interrupt();
  }

  close(): void {
    this.connection.closeSync();
    this.instance.closeSync();
  }
}

/** DuckDB reads a path as a pattern, and a project's folder may have brackets in its name. */
export function literalPath(file: string): string {
  return file.replace(/[[*?]/g, '[$&]');
}

async function asQuery<Result>(work: Promise<Result>): Promise<Result> {
  try {
    return await work;
  } catch (error) {
    // DuckDB quotes the statement as translated, which the user never wrote.
    const message = messageOf(error)
      .replace(/^Failed to extract statements: /, '')
      .replace(/^Invalid Input Error: /, '')
      .replace(/\s*\nLINE \d+:[\s\S]*$/, '')
      .replace(/ Use TRY\(\.\.\.\).*$/, '');
    throw new QueryError(message.trim());
  }
}
