import * as fs from 'node:fs';
import { deployLocally } from '../actions/rehearse/local-deploy';
import { SqlTables } from '../actions/sql/sql-tables';
import type { App, AppStage, AppTable } from '../assembly/app';
import { DuckDbEngine } from '../engine/duckdb';
import type { Engine, QueryResult } from '../engine/engine';
import { WarehouseTrino } from '../engine/trino-warehouse';
import { temporaryFolder } from '../support/temporary';
import type { Row } from '../values';
import { Warehouse } from '../warehouse/warehouse';
import type { Backend } from './backend';

/**
 * A warehouse in a temporary folder, which gets each table when a test first names it. The embedded engine writes
 * inserted rows, and the chosen one runs the SQL.
 */
export class LocalBackend implements Backend {
  static async deploy(app: App, stage: AppStage, engine: 'duckdb' | 'trino'): Promise<LocalBackend> {
    const warehouse = Warehouse.create(temporaryFolder('warehouse'));
    const writer = await DuckDbEngine.open(warehouse, app.projectDir);
    try {
      return new LocalBackend(app, stage, writer, engine === 'trino' ? await WarehouseTrino.open(warehouse) : writer);
    } catch (error) {
      await writer.close();
      throw error;
    }
  }

  private readonly deploys = new Map<AppTable, Promise<unknown>>();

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

  private async deploy(tables: readonly AppTable[]): Promise<void> {
    for (const table of tables)
      if (!this.deploys.has(table))
        this.deploys.set(table, deployLocally(this.app, this.stage, this.writer.warehouse, [table]));
    await Promise.all(tables.map((table) => this.deploys.get(table)));
  }

  async close(): Promise<void> {
    await Promise.all([this.writer.close(), this.engine.close()]);
    fs.rmSync(this.writer.warehouse.folder, { recursive: true, force: true });
  }
}
