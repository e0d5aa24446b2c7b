import { type SpawnOptions, type SpawnSyncReturns, spawn, spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import * as path from 'node:path';
import { EXIT_FINDINGS, LakehouseError } from '../support/errors';
import { temporaryFolder } from '../support/temporary';
import { freshAssembly } from './after-synth';
import type { App } from './app';
import { type CdkProject, findCdkProject, locksDirOf } from './cdk-project';
import { CONTEXT, NO_CREATION_TRACES } from './context';
import { readAssembly } from './read-assembly';

export interface LoadOptions {
  /** A folder at or below the project. @default the working directory */
  readonly cwd?: string;
  /** A cloud assembly folder, or a command to run in place of the `app` of `cdk.json`. */
  readonly app?: string;
  readonly context?: Record<string, unknown>;
  readonly env?: Record<string, string | undefined>;
  /** The flags that chose the app and the account, for the commands that messages print. */
  readonly flags?: readonly string[];
  /** Whether a declaration that differs from its lock is allowed. The templates then lack the tables' resources. @default false */
  readonly lenient?: boolean;
  /** The only stage whose templates will be read, or '' for the first that has tables. @default any */
  readonly onlyStage?: string;
  /** Whether to bundle assets and validate templates, which only a deploy needs. @default false */
  readonly complete?: boolean;
}

/** Runs the app without the CDK CLI, or opens an assembly, and reads the records in it. */
export function loadApp(options: LoadOptions = {}): App {
  const { project, command, ready } = locateApp(options);
  if (ready) return openApp(ready, project, options);
  const { assemblyDir, spawnOptions } = prepareRun(project, options);
  requireSuccess(command, spawnSync(command, { ...spawnOptions, encoding: 'utf8', maxBuffer: 256 * 1024 * 1024 }));
  return openApp(assemblyDir, project, options);
}

/** Like `loadApp`, but the app has started when this returns, and runs while this process is busy. */
export async function loadAppInBackground(options: LoadOptions, signal: AbortSignal): Promise<App> {
  const { project, command, ready } = locateApp(options);
  if (ready) return openApp(ready, project, options);
  const { assemblyDir, spawnOptions } = prepareRun(project, options);
  // A file, because a pipe that nobody reads would fill up and stall the app.
  const log = `${assemblyDir}.log`;
  const descriptor = fs.openSync(log, 'w');
  const child = spawn(command, { ...spawnOptions, stdio: ['ignore', descriptor, descriptor], signal });
  fs.closeSync(descriptor);
  const ending = await new Promise<Pick<Run, 'status' | 'error'>>((resolve) =>
    child.on('error', (error) => resolve({ status: null, error })).on('close', (status) => resolve({ status })),
  );
  requireSuccess(command, { ...ending, stdout: '', stderr: fs.readFileSync(log, 'utf8') });
  return openApp(assemblyDir, project, options);
}

type Run = Pick<SpawnSyncReturns<string>, 'status' | 'error' | 'stdout' | 'stderr'>;

/** `ready` is the folder of an assembly that needs no run. */
function locateApp(options: LoadOptions): { project: CdkProject; command: string; ready?: string } {
  const cwd = options.cwd ?? process.cwd();
  const found = findCdkProject(cwd);
  const project = { ...found, context: { ...found.context, ...options.context } };
  const command = options.app ?? project.app;
  if (command === undefined) {
    throw new LakehouseError(`no cdk.json with an "app" in ${cwd} or above; run this in a CDK project, or give --app`);
  }
  const ready = path.resolve(options.app === undefined ? project.projectDir : cwd, command);
  return { project, command, ready: [ready, freshAssembly(project)].find((each) => each && isFolder(each)) };
}

function openApp(assemblyDir: string, project: CdkProject, options: LoadOptions): App {
  const { stages, errors, missingContext } = readAssembly(assemblyDir, options.flags);
  if (errors.length > 0) throw new LakehouseError(`the app has errors:\n${errors.join('\n')}`, EXIT_FINDINGS);
  if (options.complete && missingContext.length > 0) {
    throw new LakehouseError(
      `the app needs context lookups (${missingContext.join(', ')}); run cdk synth once and commit cdk.context.json`,
    );
  }
  return { projectDir: project.projectDir, assemblyDir, locksDir: locksDirOf(project), stages };
}

export function isFolder(candidate: string): boolean {
  return fs.existsSync(candidate) && fs.statSync(candidate).isDirectory();
}

function prepareRun(project: CdkProject, options: LoadOptions): { assemblyDir: string; spawnOptions: SpawnOptions } {
  const scratch = temporaryFolder('app');
  const assemblyDir = path.join(scratch, 'cdk.out');
  // A file, because the context can outgrow an environment variable.
  const contextFile = path.join(scratch, 'context.json');
  fs.writeFileSync(
    contextFile,
    JSON.stringify({
      // What the CDK CLI sets, so that both make the same templates.
      'aws:cdk:enable-path-metadata': true,
      'aws:cdk:enable-asset-metadata': true,
      'aws:cdk:version-reporting': options.complete ?? false,
      'aws:cdk:bundling-stacks': options.complete ? ['**'] : [],
      ...(!options.complete && { [NO_CREATION_TRACES]: true, 'aws:cdk:disable-logicalId-metadata': true }),
      ...project.context,
      [CONTEXT.outline]: options.complete ? undefined : options.lenient || options.onlyStage,
      // CDK's own limit would stop an overfull stack before `lock` can say which tables to put elsewhere.
      ...(options.lenient && {
        [CONTEXT.lenient]: true,
        '@aws-cdk/core:stackResourceLimit': 0,
      }),
    }),
  );
  const spawnOptions: SpawnOptions = {
    shell: true,
    cwd: project.projectDir,
    stdio: ['ignore', 'pipe', 'pipe'],
    env: {
      ...process.env,
      ...options.env,
      PATH: [path.join(project.projectDir, 'node_modules', '.bin'), process.env.PATH].join(path.delimiter),
      CDK_OUTDIR: assemblyDir,
      CDK_CONTEXT_JSON: undefined,
      CONTEXT_OVERFLOW_LOCATION_ENV: contextFile,
      ...(!options.complete && { CDK_VALIDATION: 'false', CDK_DISABLE_STACK_TRACE: '1' }),
    },
  };
  return { assemblyDir, spawnOptions };
}

function requireSuccess(command: string, run: Run): void {
  if (run.status !== 0) {
    const faults = validationFaults(run.stderr ?? '');
    if (faults) throw new LakehouseError(faults, EXIT_FINDINGS);
    const output = withoutStackTrace(run.stderr || run.stdout || run.error?.message || '');
    const couldNotStart = run.status === null || run.status === 126 || run.status === 127;
    throw new LakehouseError(`the app failed (${command}):\n${output}`, couldNotStart ? undefined : EXIT_FINDINGS);
  }
}

/** What constructs refused at synthesis, such as a stale lock. The app itself ran, so where it did says nothing. */
function validationFaults(output: string): string | undefined {
  const [, list] =
    /Validation failed with the following errors:\r?\n( {2}\[[\s\S]*?)\n\s+(?:at |\.\.\.)/.exec(output) ?? [];
  return list?.trim().replace(/\n {2}\[/g, '\nerror: [');
}

/** Keeps the error and the first frame in the user's own code, which says where to look. */
function withoutStackTrace(output: string): string {
  // Node first quotes the line that threw, which in CDK is a whole minified file, and may leave out its caret.
  const quote = /^.+:\d+\r?\n.*\r?\n[ \t]*\^*[ \t]*\r?\n\s*(?=.*(Error|«))/m.exec(output);
  const lines = output.slice(quote ? quote.index + quote[0].length : 0).split('\n');
  const isFrame = (line: string): boolean => /^\s+(at |\.\.\.)/.test(line);
  const isOwn = (line: string): boolean =>
    /:\d+:\d+\)?$/.test(line) && !/node_modules|node:/.test(line) && !line.includes(path.dirname(__dirname));
  const firstFrame = lines.findIndex(isFrame);
  if (firstFrame < 0) return lines.join('\n').trim();
  const place = /([^\s(]+:\d+):\d+\)?$/.exec(lines.find((line) => isFrame(line) && isOwn(line)) ?? '')?.[1];
  return [lines.slice(0, firstFrame).join('\n').trim(), ...(place ? [`(from ${place})`] : [])].join('\n');
}
