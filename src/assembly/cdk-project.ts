import * as os from 'node:os';
import * as path from 'node:path';
import { LakehouseError, messageOf } from '../support/errors';
import { displayPath, nearestFolderWith, readTextIfPresent } from '../support/files';
import { isRecord } from '../support/json';
import { CONTEXT } from './context';

/** A folder with a `cdk.json`, as the CDK CLI would see it. */
export interface CdkProject {
  readonly projectDir: string;
  /** The shell command that runs the app. */
  readonly app?: string;
  /** The folder that `cdk synth` writes. */
  readonly output?: string;
  readonly context: Record<string, unknown>;
}

/** Reads the nearest `cdk.json` at or above a folder. With none, the project is that folder and has no app. */
export function findCdkProject(startDir: string): CdkProject {
  const projectDir = nearestFolderWith('cdk.json', path.resolve(startDir)) ?? path.resolve(startDir);
  const settings = readSettings(path.join(projectDir, 'cdk.json'));
  const personal = readSettings(path.join(os.homedir(), '.cdk.json'));
  return {
    projectDir,
    app: typeof settings.app === 'string' ? settings.app : undefined,
    output: typeof settings.output === 'string' ? settings.output : undefined,
    context: {
      ...(isRecord(personal.context) ? personal.context : {}),
      ...readSettings(path.join(projectDir, 'cdk.context.json')),
      ...(isRecord(settings.context) ? settings.context : {}),
    },
  };
}

export function locksDirOf({ projectDir, context }: CdkProject): string | undefined {
  const folder = context[CONTEXT.locks];
  return typeof folder === 'string' && folder ? path.resolve(projectDir, folder) : undefined;
}

function readSettings(file: string): Record<string, unknown> {
  const text = readTextIfPresent(file);
  try {
    const settings: unknown = text === undefined ? {} : JSON.parse(text);
    if (isRecord(settings)) return settings;
    throw new Error('it is not an object');
  } catch (error) {
    throw new LakehouseError(`${displayPath(file)} is not valid: ${messageOf(error)}`);
  }
}
