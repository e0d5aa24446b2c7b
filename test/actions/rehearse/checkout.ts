import * as fs from 'node:fs';
import * as path from 'node:path';
import { lockTables } from '../../../src/actions/lock/lock';
import { rehearse } from '../../../src/actions/rehearse/rehearse';
import type { App } from '../../../src/assembly/app';
import { loadApp } from '../../../src/assembly/load-app';
import { DuckDbEngine } from '../../../src/engine/duckdb';
import { Warehouse } from '../../../src/warehouse/warehouse';
import { folderWith, REPOSITORY } from '../../harness/folders';
import { declared, recordedApp } from '../../harness/recorded-app';

/** A repository that is edited between rehearsals. */
export class Checkout {
  readonly folder = recordedApp({});
  readonly columns: Record<string, Record<string, string>> = { a: { id: 'long' }, b: { id: 'long' } };
  readonly warehouse = path.join(this.folder, '.lakehouse');

  app(): App {
    const tables = Object.entries(this.columns).map(([name, columns]) => [`shop.${name}`, declared(columns)]);
    const loaded = loadApp({ cwd: recordedApp({ dev: Object.fromEntries(tables) }) });
    const app = { ...loaded, projectDir: this.folder, locksDir: path.join(this.folder, 'locks') };
    lockTables(app);
    return app;
  }

  async query(sql: string, projectDir = this.folder) {
    const engine = await DuckDbEngine.open(Warehouse.open(path.join(projectDir, '.lakehouse')), REPOSITORY);
    return engine.query(sql).finally(() => engine.close());
  }

  /** The report, and the rows that it leaves. */
  async rehearse(app = this.app()) {
    const report = JSON.parse(JSON.stringify(await rehearse({ app, stage: app.stages[0], engine: 'duckdb' })));
    const rowsOf = async (table: string) =>
      (await this.query(`SELECT * FROM ${table} ORDER BY id`, app.projectDir)).rows;
    const rows = [];
    for (const { table } of report.tables) rows.push(await rowsOf(table));
    return { report, rows };
  }

  /** In a copy of its sources, where nothing has run. */
  rehearseCold() {
    const projectDir = folderWith();
    fs.cpSync(this.folder, projectDir, {
      recursive: true,
      verbatimSymlinks: true,
      filter: (each) => each !== this.warehouse,
    });
    return this.rehearse({ ...this.app(), projectDir });
  }
}
