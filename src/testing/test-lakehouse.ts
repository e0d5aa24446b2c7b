import { INTEG_VARIABLE, type IntegRun } from '../actions/integ/integ';
import { readThroughFills } from '../actions/rehearse/old-samples';
import { sampleFilesOf } from '../actions/rehearse/samples';
import { parseStatements, requireNoDdl } from '../actions/sql/sql';
import { SqlTables } from '../actions/sql/sql-tables';
import { viewsOf } from '../actions/views/stage-views';
import type { Views } from '../actions/views/views';
import { type App, type AppStage, type AppTable, selectStage } from '../assembly/app';
import { loadApp } from '../assembly/load-app';
import { type Cell, type EngineName, QueryError, type QueryResult, rowObjects } from '../engine/engine';
import { readLock } from '../evolution/lock/lock-file';
import { quoteName } from '../sql/quote';
import { isQuery } from '../sql/statements';
import { tableReferences } from '../sql/table-references';
import { LakehouseError, messageOf } from '../support/errors';
import { removeTemporaryFolders } from '../support/temporary';
import { rowFrom } from '../values';
import { AthenaBackend } from './athena-backend';
import type { Backend } from './backend';
import { LocalBackend } from './local-backend';

export interface TestLakehouseOptions {
  /** `lakehouse integ` puts its own stage in its place. @default the first stage */
  readonly stage?: string;
  /** The engine of a local run. @default LAKEHOUSE_ENGINE, else 'duckdb' */
  readonly engine?: 'duckdb' | 'trino';
  /** A folder at or below that of `cdk.json`. @default the working directory */
  readonly projectDir?: string;
  /** A cloud assembly folder, or a command. @default the `app` of `cdk.json` */
  readonly app?: string;
  /** CDK context for the app. */
  readonly context?: Record<string, unknown>;
}

export interface Snapshot {
  /** For `FOR VERSION AS OF`. */
  readonly id: bigint;
  /** For `FOR TIMESTAMP AS OF TIMESTAMP '...'`: `2026-01-31 12:00:00.000 UTC`. */
  readonly committedAt: string;
  /** Such as `append` or `overwrite`. */
  readonly operation: string;
}

/** The app is run once for each test file and `stage` option, however many lakehouses that deploys. */
const apps = new Map<string, App>();
const open = new Set<TestLakehouse>();
const deploying: Promise<unknown>[] = [];
const CLOSE_LIMIT_MS = 200_000;

/** The app's tables, empty, and its views, for one test or one file of tests: in a temporary folder, or under `lakehouse integ` on Athena. */
export class TestLakehouse {
  static async deploy(options: TestLakehouseOptions = {}): Promise<TestLakehouse> {
    const { run, app, stage } = stageOf(options);
    if (run) return new TestLakehouse('athena', app, stage, new AthenaBackend(run, stage.tables));
    const engine = options.engine ?? (process.env.LAKEHOUSE_ENGINE || 'duckdb');
    if (engine !== 'duckdb' && engine !== 'trino') {
      throw new LakehouseError(`the engine is duckdb or trino, not '${engine}'; for Athena, run lakehouse integ`);
    }
    const lakehouse = LocalBackend.deploy(app, stage, engine).then(
      (backend) => new TestLakehouse(engine, app, stage, backend),
    );
    deploying.push(lakehouse);
    return lakehouse;
  }

  /**
   * Whether the stage has a table. It needs no deploy, so it can choose between `describe` and `describe.skip`.
   * @param table `sales.orders`
   */
  static hasTable(table: string, options: TestLakehouseOptions = {}): boolean {
    return stageOf(options).stage.tables.some(({ name }) => name === table);
  }

  /** Closes every lakehouse that is open. Under jest this happens by itself after each test file. */
  static async closeAll(): Promise<void> {
    // A test that ran out of time may have left Trino starting.
    await Promise.allSettled(deploying.splice(0));
    await Promise.all([...open].map((lakehouse) => lakehouse.close()));
    apps.clear();
    removeTemporaryFolders();
  }

  /** Each once: where the embedded engine may have answered differently from Athena. */
  readonly warnings: string[] = [];
  private readonly tables: SqlTables<AppTable>;
  private readonly views: Views<AppTable>;

  private constructor(
    readonly engine: EngineName,
    private readonly app: App,
    private readonly stage: AppStage,
    private readonly backend: Backend,
  ) {
    this.tables = new SqlTables(stage.tables);
    this.views = viewsOf(app, stage);
    open.add(this);
  }

  /**
   * Adds rows, after checking all of them against the table. A missing optional column is NULL.
   * @param table `orders` or `sales.orders`
   */
  async insert(table: string, rows: readonly object[]): Promise<void> {
    const target = this.tableNamed(table);
    if (!Array.isArray(rows)) throw new LakehouseError(`insert takes a list of rows for ${target.name}; write [row]`);
    const checked = rows.map((row, index) => {
      try {
        return rowFrom(target.declaration.columns, row);
      } catch (error) {
        throw new LakehouseError(`row ${index + 1} does not fit ${target.name}: ${messageOf(error)}`);
      }
    });
    if (checked.length > 0) await this.whileOpen().append(target, checked);
  }

  /** Adds the rows of the table's file in `samples/`. */
  async insertSamples(table: string): Promise<void> {
    const target = this.tableNamed(table);
    const file = sampleFilesOf(this.app, this.stage).rows.get(target);
    if (!file) throw new LakehouseError(`${target.name} has no sample file; add samples/${target.table}.csv or .jsonl`);
    const lock = this.app.locksDir ? readLock(this.app.locksDir, target.path) : undefined;
    const { rows } = await readThroughFills(file, target, lock, (sql) => this.whileOpen().query(sql, []));
    if (rows.length > 0) await this.whileOpen().append(target, rows);
  }

  /** The rows of a query, with exact values: a bigint is `1n`, and a decimal `'12.50'`. */
  async query<Row = Record<string, Cell>>(sql: string): Promise<Row[]> {
    return rowObjects(await this.run(sql)) as Row[];
  }

  /** Runs an INSERT, UPDATE, DELETE or MERGE, and gives the number of rows that it changed. */
  async execute(sql: string): Promise<number> {
    return (await this.run(sql)).updateCount ?? 0;
  }

  /** Oldest first. */
  async snapshots(table: string): Promise<Snapshot[]> {
    const { database, table: name } = this.tableNamed(table);
    const sql = `SELECT snapshot_id, committed_at, operation FROM ${quoteName(database, `${name}$snapshots`)} ORDER BY 2`;
    const { rows } = await this.run(sql);
    return rows.map(([id, committedAt, operation]) => ({ id, committedAt, operation }) as Snapshot);
  }

  /** Stops the engine and deletes the local tables. Closing twice does no harm. */
  async close(): Promise<void> {
    if (open.delete(this)) await this.backend.close();
  }

  /** Every engine gets the same limits, so a test that passes locally cannot reach a real table on Athena. */
  private async run(sql: string): Promise<QueryResult> {
    const [statement, ...more] = parseStatements(this.views.inline(sql));
    if (more.length > 0) throw new QueryError(`run one statement at a time, not ${more.length + 1}`);
    requireNoDdl(statement);
    const tables = tableReferences(statement.tokens).map((reference) => this.require(reference));
    if (tables.length === 0 && !isQuery(statement.tokens)) throw new QueryError("name one of the app's tables");
    const result = await this.whileOpen().query(statement.sql, tables);
    this.warnings.push(...result.warnings.filter((warning) => !this.warnings.includes(warning)));
    return result;
  }

  private tableNamed(name: string): AppTable {
    const [, database, table] = /^(?:([^.]*)\.)?(.*)$/s.exec(name.toLowerCase())!;
    return this.require({ database, table });
  }

  private require(reference: {
    readonly catalog?: string;
    readonly database?: string;
    readonly table: string;
  }): AppTable {
    const table = this.tables.find(reference);
    if (!table) throw new QueryError(this.tables.noSuchTable(reference));
    return table;
  }

  private whileOpen(): Backend {
    if (!open.has(this)) throw new LakehouseError('this TestLakehouse is closed; deploy another');
    return this.backend;
  }
}

function stageOf(options: TestLakehouseOptions): { run?: IntegRun; app: App; stage: AppStage } {
  const integ = process.env[INTEG_VARIABLE];
  const run = integ ? (JSON.parse(integ) as IntegRun) : undefined;
  const app = appOf(options, run);
  return { run, app, stage: selectStage(app, run?.stage ?? options.stage, { orFirst: true }) };
}

function appOf({ projectDir, app, context, stage = '' }: TestLakehouseOptions, run: IntegRun | undefined): App {
  const isProjectApp = !projectDir && !app && !context;
  const options = {
    cwd: projectDir,
    app: isProjectApp ? run?.assemblyDir : app,
    context,
    onlyStage: run?.stage ?? stage,
  };
  const key = JSON.stringify(options);
  if (!apps.has(key)) apps.set(key, loadApp(options));
  return apps.get(key)!;
}

// A jest worker sends no exit event to a test's modules, so without this their folders and engines would be left behind.
(globalThis as { afterAll?: (cleanUp: () => Promise<void>, limit: number) => void }).afterAll?.(
  TestLakehouse.closeAll,
  CLOSE_LIMIT_MS,
);
