import * as fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { QueryError, type QueryResult } from '../../../src/engine/engine';
import { runStatement } from '../../../src/engine/trino-client';
import { TrinoServer } from '../../../src/engine/trino-server';
import { quoteString } from '../../../src/sql/quote';
import { LoopbackAthena } from '../aws/athena';
import { LoopbackAws } from '../aws/server';
import { inCatalog, inTrinoDialect } from './dialect';
import { launchForSandboxes, portFile, WITH_HIVE } from './trino';

/**
 * Athena fails a write to more than 100 partitions (aws/aws-sdk-pandas, issues 3172 and 3222). Trino has that limit for
 * each writer, so with one writer it is Athena's.
 */
const ONE_WRITER =
  'task_max_writer_count=1,task_min_writer_count=1,scale_writers=false,task_scale_writers_enabled=false';
/** On metadata that it cannot load, Trino would go on trying for over a minute. */
const TIME_LIMIT = 'query_max_run_time=60s';

/** A loopback account whose Athena is Trino, which reads and commits through the account's Glue and S3. */
export class Sandbox extends LoopbackAws {
  readonly athena = new LoopbackAthena((sql, { database }) => this.query(sql, database));
  private trino!: TrinoServer;
  private catalog = 'awsdatacatalog';

  /** For statements that Athena lacks. */
  get trinoUrl(): string {
    return this.trino.url;
  }

  /** It uses the tier's Trino, where each jest worker can have one sandbox at a time, or else starts its own. Only one test file can have `readsHive`. */
  async start({ readsHive = false } = {}): Promise<this> {
    await super.start();
    const shared = process.env.JEST_WORKER_ID && process.env.LAKEHOUSE_TRINO_FOLDER;
    if (readsHive) this.catalog = WITH_HIVE;
    else if (shared) this.catalog = `sandbox_${process.env.JEST_WORKER_ID}`;
    this.trino = shared ? TrinoServer.inFolder(shared) : await launchForSandboxes([this.catalog]);
    fs.writeFileSync(portFile(this.trino, this.catalog), new URL(this.url).port);
    await this.trino.ready();
    return this.mount('athena', this.athena);
  }

  /** Trino does. */
  protected storeView(): void {}

  async stop(): Promise<void> {
    await this.trino?.stop();
    await super.stop();
    // One Trino serves accounts in turn. The account told it to keep an idle connection for a second.
    await sleep(1000);
  }

  /** Runs a statement in Athena's dialect, or in Trino's, as an engine outside the product would. */
  async query(sql: string, database = 'default'): Promise<QueryResult> {
    const run = (text: string): Promise<QueryResult> => {
      const session = /^ALTER TABLE/.test(text) ? TIME_LIMIT : `${TIME_LIMIT},${ONE_WRITER}`;
      const headers = { 'X-Trino-Catalog': this.catalog, 'X-Trino-Session': session };
      return runStatement(this.trino.url, text, { database, headers }).catch((error) => {
        throw error instanceof QueryError
          ? new QueryError(error.message.replaceAll(this.catalog, 'awsdatacatalog'))
          : error;
      });
    };
    const propertyOf = async (table: string, key: string) => {
      const properties = table.replace(/"?([^".]+)"?$/, '"$1$$properties"');
      return (await run(`SELECT value FROM ${properties} WHERE key = ${quoteString(key)}`)).rows[0]?.[0] as string;
    };
    const results: QueryResult[] = [];
    for (const text of await inTrinoDialect(inCatalog(sql, this.catalog), propertyOf)) results.push(await run(text));
    return results.at(-1)!;
  }
}
