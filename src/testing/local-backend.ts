import * as fs from 'node:fs';
import { acceptedInputs, deployLocally, type TableInputs } from '../actions/rehearse/local-deploy';
import { SqlTables } from '../actions/sql/sql-tables';
import type { App, AppStage, AppTable } from '../assembly/app';
import { DuckDbEngine } from '../engine/duckdb';
import type { Engine, QueryResult } from '../engine/engine';
import { WarehouseTrino } from '../engine/trino-warehouse';
import { temporaryFolder } from '../support/temporary';
import type { Row } from '../values';
import { Warehouse } from '../warehouse/warehouse';
import type { Backend } from './backend';

/** A stack is simulated whole, so once serves all of its tables and every lakehouse of a test file. */
const inputsByStage = new WeakMap<AppStage, TableInputs>();

/**
 * A warehouse in a temporary folder, which gets each table when a test first names it. The embedded engine writes
 * inserted rows, and the chosen one runs the SQL.
 */
export class LocalBackend implements Backend {
  static async deploy(app: App, stage: AppStage, engine: 'duckdb' | 'trino'): Promise<LocalBackend> {
    if (!inputsByStage.has(stage)) inputsByStage.set(stage, acceptedInputs(stage));
    const warehouse = Warehouse.create(temporaryFolder('warehouse'));
    const writer = await DuckDbEngine.open(warehouse, app.projectDir);
    try {
      return new LocalBackend(app, stage, writer, engine === 'trino' ? await WarehouseTrino.open(warehouse) : writer);
    } catch (error) {
      await writer.close();
      throw error;
    }
  }

  private readonly made = new Set<AppTable>();
  private lastDeploy: Promise<unknown> = Promise.resolve();

  private constructor(
    private readonly app: App,
    private readonly stage: AppStage,
    private readonly writer: DuckDbEngine,
    private readonly engine: Engine,
  ) {}

  async query(sql: string, tables: readonly AppTable[]): Promise<QueryResult> {
    await this.deploy(tables);
    return this.engine.query(new SqlTables([...new Set(tables)]).relocate(sql));
  }

  async append(table: AppTable, rows: readonly Row[]): Promise<void> {
    await this.deploy([table]);
    await this.writer.append(table, rows);
  }

  /** In turn, so that a call whose tables exist does not overtake one that waits for its own. */
  private deploy(tables: readonly AppTable[]): Promise<void> {
    const deploy = this.lastDeploy.then(async () => {
      const missing = [...new Set(tables)].filter((table) => !this.made.has(table));
      await deployLocally(this.app, this.stage, this.writer.warehouse, missing, inputsByStage.get(this.stage));
      for (const table of missing) this.made.add(table);
    });
    this.lastDeploy = deploy.catch(() => undefined);
    return deploy;
  }

  async close(): Promise<void> {
    await Promise.all([this.writer.close(), this.engine.close()]);
    await this.lastDeploy;
    fs.rmSync(this.writer.warehouse.folder, { recursive: true, force: true });
  }
}
