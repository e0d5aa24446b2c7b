import { spawn } from 'node:child_process';
import * as fs from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import * as path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { DEFAULT_CATALOG } from '../sql/relocate';
import { LakehouseError } from '../support/errors';
import { readBytes, readTextIfPresent, writeFileAtomic } from '../support/files';
import { temporaryFolder } from '../support/temporary';

const START_LIMIT_MS = 180_000;
const HOW_TO_INSTALL = 'to get one, run: micromamba create -p ~/trino -c conda-forge trino-server=434 and name ~/trino';

/**
 * Runs the command in its arguments until its own input closes, which the system does however the parent ends. No exit
 * handler would run after a SIGKILL or in a jest worker. Trino holds nothing of value, and a polite stop takes 7 s.
 */
const KEEPER = `
  const [folder, command, ...rest] = process.argv.slice(1);
  const child = require('node:child_process').spawn(command, rest, { cwd: folder, stdio: ['ignore', 1, 2] });
  let isReleased = false;
  const release = () => { isReleased = true; child.kill('SIGKILL'); };
  process.on('SIGTERM', release).stdin.on('close', release).resume();
  child.on('error', ({ message }) => console.error('Error: ' + message + '; install Java 17, or set JAVA_HOME'));
  child.on('close', () => {
    if (isReleased) require('node:fs').rmSync(folder, { recursive: true, force: true });
    process.exit();
  });
`;

/** A Trino of our own making: one node on loopback, with its settings, catalog and log in one folder. */
export class TrinoServer {
  /**
   * Returns at once; `ready` waits. The server ends with this process at the latest.
   * @param catalogs the text of further catalogs' properties files, by name
   */
  static async launch(
    home = process.env.LAKEHOUSE_TRINO_HOME,
    catalogs: Record<string, string> = {},
  ): Promise<TrinoServer> {
    const installation = findInstallation(home);
    const folder = temporaryFolder('trino');
    writeSettings(folder, await freePort());
    const connectors = Object.values(catalogs).flatMap((text) => /^connector\.name=(\w+)/m.exec(text)?.[1] ?? []);
    fs.mkdirSync(path.join(folder, 'plugin'));
    for (const plugin of new Set(['iceberg', ...connectors])) {
      fs.symlinkSync(path.join(installation, 'plugin', plugin), path.join(folder, 'plugin', plugin), 'junction');
    }
    for (const [name, text] of Object.entries(catalogs)) {
      writeFileAtomic(path.join(folder, 'etc', 'catalog', `${name}.properties`), text);
    }
    const log = fs.openSync(path.join(folder, 'server.log'), 'w');
    const keeper = spawn(
      process.execPath,
      [
        ...['-e', KEEPER, '--', folder, findJava(installation)],
        ...['-Xmx1G', '-XX:+UseG1GC', '-XX:+ExitOnOutOfMemoryError', '-XX:-UsePerfData'],
        // Leaving out the optimizing compiler halves the start, but shrinks the code cache to less than a long run fills.
        ...['-XX:TieredStopAtLevel=1', '-XX:ReservedCodeCacheSize=256m'],
        ...['-Duser.timezone=UTC', '-Dfile.encoding=UTF-8', `-Djava.io.tmpdir=${folder}`],
        '-Dconfig=etc/config.properties',
        ...['-cp', path.join(installation, 'lib', '*'), 'io.trino.server.TrinoServer'],
      ],
      // In a group of its own, Ctrl-C does not take Trino from under a command that is still cleaning up.
      {
        detached: true,
        windowsHide: true,
        stdio: ['pipe', log, log],
        env: { ...process.env, AWS_EC2_METADATA_DISABLED: 'true' },
      },
    );
    fs.closeSync(log);
    const ended = new Promise((resolve) => keeper.on('error', resolve).on('exit', resolve)).then(() => {
      if (fs.existsSync(path.join(folder, 'server.log')))
        writeFileAtomic(path.join(folder, 'ended'), causeInLog(folder));
    });
    return new TrinoServer(folder, async () => {
      keeper.stdin?.destroy();
      await ended;
      fs.rmSync(folder, { recursive: true, force: true });
    });
  }

  /** One that another process launched. Stopping it is left to that process. */
  static inFolder(folder: string): TrinoServer {
    return new TrinoServer(folder, async () => {});
  }

  readonly url: string;

  private constructor(
    readonly folder: string,
    readonly stop: () => Promise<void>,
  ) {
    const url = /^discovery\.uri=(.+)$/m.exec(readTextIfPresent(path.join(folder, 'etc/config.properties')) ?? '')?.[1];
    if (!url) throw new LakehouseError(`no Trino runs in ${folder}; unset LAKEHOUSE_TRINO_FOLDER to start one`);
    this.url = url;
  }

  async ready(): Promise<void> {
    for (const deadline = Date.now() + START_LIMIT_MS; Date.now() < deadline; await sleep(100)) {
      const cause = readTextIfPresent(path.join(this.folder, 'ended'));
      if (cause !== undefined) throw new LakehouseError(`Trino stopped: ${cause}`);
      const info = await fetch(`${this.url}/v1/info`, { signal: AbortSignal.timeout(5000) })
        .then((response) => response.json() as Promise<{ starting?: boolean }>)
        .catch(() => undefined);
      if (info?.starting === false) return;
    }
    throw new LakehouseError(`Trino did not start within ${START_LIMIT_MS / 1000} s: ${causeInLog(this.folder)}`);
  }

  /** The metadata file that the catalog holds for a table, as a URL. */
  metadataLocation(schema: string, table: string): string | undefined {
    const entry = readTextIfPresent(path.join(this.folder, 'catalog', schema, table, '.trinoSchema'));
    return entry && (JSON.parse(entry) as { parameters: { metadata_location: string } }).parameters.metadata_location;
  }
}

/** Takes the unpacked server, or a conda environment that holds one. */
function findInstallation(home: string | undefined): string {
  if (!home) {
    throw new LakehouseError(`name a Trino installation with --trino-home or LAKEHOUSE_TRINO_HOME; ${HOW_TO_INSTALL}`);
  }
  const found = [path.resolve(home), path.resolve(home, 'opt', 'trino-server')].find((folder) =>
    ['lib', 'plugin/iceberg'].every((part) => fs.existsSync(path.join(folder, part))),
  );
  if (found) return found;
  throw new LakehouseError(`${home} is no Trino installation, as it lacks lib or plugin/iceberg; ${HOW_TO_INSTALL}`);
}

/** A conda environment brings the Java that its Trino needs. */
function findJava(installation: string): string {
  const homes = [path.join(installation, '..', '..', 'lib', 'jvm'), process.env.JAVA_HOME];
  return (
    homes.map((home) => home && path.join(home, 'bin', 'java')).find((java) => java && fs.existsSync(java)) || 'java'
  );
}

function writeSettings(folder: string, port: number): void {
  const write = (file: string, settings: Record<string, string | number | boolean>): void => {
    // A properties file is Latin-1, and a backslash starts an escape.
    const escaped = (value: unknown): string =>
      String(value).replace(/[^ -[\]-~]/g, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`);
    const lines = Object.entries(settings).map(([key, value]) => `${key}=${escaped(value)}\n`);
    writeFileAtomic(path.join(folder, 'etc', file), lines.join(''));
  };
  write('config.properties', {
    coordinator: true,
    'node-scheduler.include-coordinator': true,
    'node.environment': 'local',
    'node.id': 'local',
    'node.bind-ip': '127.0.0.1',
    'node.internal-address': '127.0.0.1',
    'http-server.http.port': port,
    'http-server.log.enabled': false,
    'discovery.uri': `http://127.0.0.1:${port}`,
    'plugin.dir': 'plugin',
    'catalog.config-dir': 'etc/catalog',
    'web-ui.enabled': false,
    'task.concurrency': 2,
    'query.max-history': 20,
    'query.min-expire-age': '30s',
    // Trino goes through all the tasks that it remembers five times a second, which in a long run is a quarter of its work.
    'task.info.max-age': '30s',
  });
  write(`catalog/${DEFAULT_CATALOG}.properties`, {
    'connector.name': 'iceberg',
    'iceberg.catalog.type': 'TESTING_FILE_METASTORE',
    'hive.metastore.catalog.dir': `file://${path.join(folder, 'catalog')}`,
    'iceberg.register-table-procedure.enabled': true,
    'iceberg.expire_snapshots.min-retention': '0s',
    // Athena writes no statistics files when it inserts.
    'iceberg.extended-statistics.collect-on-write': false,
  });
}

function causeInLog(folder: string): string {
  // Not decoded strictly, as a log can end in the middle of a character.
  const lines = readBytes(path.join(folder, 'server.log')).toString().split('\n');
  const said = lines.filter((line) => line.trim() && !/^\s+at |\tINFO\t/.test(line));
  const firstError = said.findIndex((line) => /ERROR|Error/.test(line));
  return (firstError < 0 ? said.slice(-5) : said.slice(firstError, firstError + 5)).join('\n') || 'its log is empty';
}

function freePort(): Promise<number> {
  return new Promise((resolve, reject) => {
    const probe = createServer().on('error', reject);
    probe.listen(0, '127.0.0.1', () => {
      const { port } = probe.address() as AddressInfo;
      probe.close(() => resolve(port));
    });
  });
}
