import { availableParallelism } from 'node:os';
import { DuckDbEngine } from '../../engine/duckdb';
import type { Engine } from '../../engine/engine';
import { WarehouseTrino } from '../../engine/trino-warehouse';
import { mapConcurrently } from '../../support/concurrency';
import { withCleanup } from '../../support/interruption';
import type { Warehouse } from '../../warehouse/warehouse';

/** The embedded engine writes every row, and the chosen one reads. */
export interface Engines {
  readonly writer: DuckDbEngine;
  readonly reader: Engine;
}

interface PoolOptions {
  readonly engine: 'duckdb' | 'trino';
  readonly projectDir: string;
  readonly trinoHome?: string;
  /** How many tables there are to rehearse. */
  readonly tables: number;
}

/** With more, they only wait for this process's one thread. */
const MOST_ENGINES = 4;
/** Starting an engine takes as long as rehearsing a few tables. */
const TABLES_PER_ENGINE = 8;

/** Engines on one warehouse. DuckDB runs one statement at a time, so several let tables be rehearsed side by side. */
export class EnginePool {
  static async during<Result>(
    warehouse: Warehouse,
    { engine, projectDir, trinoHome, tables }: PoolOptions,
    work: (pool: EnginePool) => Promise<Result>,
  ): Promise<Result> {
    const wanted = Math.min(MOST_ENGINES, availableParallelism(), Math.ceil(tables / TABLES_PER_ENGINE));
    const all: Engines[] = [];
    return withCleanup(
      async () => {
        do {
          const writer = await DuckDbEngine.open(warehouse, projectDir);
          all.push({ writer, reader: writer });
        } while (engine === 'duckdb' && all.length < wanted);
        if (engine === 'trino') all[0] = { ...all[0], reader: await WarehouseTrino.open(warehouse, trinoHome) };
        return work(new EnginePool(all));
      },
      async () => void (await Promise.all(all.flatMap(({ writer, reader }) => [writer.close(), reader.close()]))),
    );
  }

  /** Gives each query to the next of the readers. The pool closes them. */
  readonly reader: Engine;

  private constructor(private readonly all: readonly Engines[]) {
    let queries = 0;
    this.reader = {
      name: all[0].reader.name,
      query: (sql, options) => all[queries++ % all.length].reader.query(sql, options),
      close: async () => {},
    };
  }

  /** Each item has its engines to itself. The results keep the items' order. */
  map<Item, Result>(
    items: readonly Item[],
    work: (item: Item, engines: Engines) => Promise<Result>,
    onDone?: (done: number, total: number) => void,
  ): Promise<Result[]> {
    const idle = [...this.all];
    const withEngines = (item: Item): Promise<Result> => {
      const engines = idle.pop()!;
      return work(item, engines).finally(() => idle.push(engines));
    };
    return mapConcurrently(items, idle.length, withEngines, onDone);
  }
}
