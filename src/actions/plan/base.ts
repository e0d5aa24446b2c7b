import * as fs from 'node:fs';
import * as path from 'node:path';
import type { App } from '../../assembly/app';
import { type CdkProject, findCdkProject } from '../../assembly/cdk-project';
import { isFolder, type LoadOptions, loadApp, loadAppInBackground } from '../../assembly/load-app';
import { LakehouseError } from '../../support/errors';
import { Git } from '../../support/git';
import { recurringFolder, temporaryFolder } from '../../support/temporary';
import { lendInstalled } from './installed';

/** The project as it is at the merge base. A member is absent when it is unknown, and `reason` then says why. */
export interface Base {
  /** A copy of its files. */
  readonly project?: CdkProject;
  readonly app?: App;
  /** The files that the branch adds, edits or deletes, relative to the project and with forward slashes. */
  readonly changedFiles?: readonly string[];
  readonly reason?: string;
}

/**
 * Runs the app and, at the same time, the app of the base, from a copy of that commit and with this checkout's packages.
 * @param ref the branch that this one merges into
 */
export async function loadWithBase(options: LoadOptions, ref: string | undefined): Promise<{ app: App; base: Base }> {
  const abort = new AbortController();
  try {
    const finish = startBase(options, ref, abort.signal);
    const app = loadApp(options);
    return { app, base: await finish(app) };
  } finally {
    abort.abort();
  }
}

function startBase(
  options: LoadOptions,
  ref: string | undefined,
  signal: AbortSignal,
): (app: App) => Base | Promise<Base> {
  if (ref === undefined) return () => ({ reason: 'no --base was given' });
  const cwd = options.cwd ?? process.cwd();
  const current = findCdkProject(cwd);
  const { projectDir } = current;
  const git = Git.open(projectDir);
  if (!git) return () => ({ reason: 'this is no git repository' });
  if (!git.hasCommits) {
    const project = { projectDir: temporaryFolder('base'), context: {} };
    return (app) => ({ project, app: { ...app, stages: [] }, changedFiles: [] });
  }

  const [commit, top] = [git.mergeBase(ref), git.top];
  const changedFiles = git
    .changedSince(commit)
    .map((file) => path.relative(projectDir, file).split(path.sep).join('/'));
  const isReady = (command: string | undefined, from: string): boolean =>
    command !== undefined && isFolder(path.resolve(from, command));
  const isAssembly = options.app === undefined ? isReady(current.app, projectDir) : isReady(options.app, cwd);
  if (changedFiles.length === 0 && !isAssembly) return (app) => ({ project: current, app, changedFiles });

  const copy = path.join(recurringFolder('base'), 'files');
  git.copyCommit(commit, copy);
  const folder = path.join(copy, path.relative(top, projectDir));
  if (!fs.existsSync(path.join(folder, 'cdk.json')))
    return () => ({ changedFiles, reason: 'the base has no cdk.json in this folder' });
  let project: CdkProject;
  try {
    project = findCdkProject(folder);
  } catch (error) {
    return () => ({ changedFiles, reason: reasonOf(error, folder) });
  }
  const files = { project, changedFiles };
  // Either would give this checkout's app once more, and so no difference.
  if (isAssembly) return () => ({ ...files, reason: 'the app is a ready assembly, which cannot be run at the base' });
  if ((options.app ?? project.app)?.includes(top))
    return () => ({ ...files, reason: "the app's command names this checkout by its full path; make that relative" });

  lendInstalled(top, projectDir, copy);
  const base = loadAppInBackground({ ...options, cwd: folder }, signal).then(
    (app): Base => ({ ...files, app }),
    (error: unknown): Base => ({ ...files, reason: reasonOf(error, folder) }),
  );
  return () => base;
}

const MAX_REASON_LENGTH = 500;

/** A broken base must not stop the plan of the branch that repairs it. */
function reasonOf(error: unknown, folder: string): string {
  if (!(error instanceof LakehouseError)) throw error;
  const cause = error.message.replaceAll(`${folder}${path.sep}`, '').replace(/\s+/g, ' ');
  return `at the base, ${cause.length > MAX_REASON_LENGTH ? `${cause.slice(0, MAX_REASON_LENGTH)}...` : cause}`;
}
