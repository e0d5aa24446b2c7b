// A generated repository's build synthesizes and then rehearses, so the rehearsal need not run the app again.

import * as path from 'node:path';
import { readTextIfPresent } from '../support/files';
import { sameJson } from '../support/json';
import type { CdkProject } from './cdk-project';

const VARIABLE = 'LAKEHOUSE_PRIVATE_AFTER_SYNTH';

export const SYNTH_COMMAND = ['cdk', 'synth', '--quiet', '**'];
/** The environment of the build's rehearsal. */
export const AFTER_SYNTH = { [VARIABLE]: 'true' };

interface Task {
  readonly name?: string;
  readonly description?: string;
  readonly steps?: readonly { readonly env?: Record<string, string> }[];
}

/**
 * The folder that `synth` has just written, if this is the build's rehearsal. An rc file has many ways to change either
 * task, after which the folder may be stale, so this goes by the tasks as projen runs them.
 */
export function freshAssembly({ projectDir, output }: CdkProject, env = process.env): string | undefined {
  // The CDK CLI takes each of its flags from the environment too.
  if (!(VARIABLE in env) || 'CDK_OUTPUT' in env || 'CDK_APP' in env || !output) return undefined;
  const manifest = readTextIfPresent(path.join(projectDir, '.projen', 'tasks.json'));
  const { tasks = {} } = JSON.parse(manifest ?? '{}') as { tasks?: Record<string, Task | undefined> };
  const steps = tasks['post-compile']?.steps ?? [];
  const at = steps.findIndex((step) => step.env?.[VARIABLE]);
  const isAsGenerated =
    sameJson([steps[at - 1], steps[at]], [{ spawn: 'synth' }, { spawn: 'rehearse', env: AFTER_SYNTH }]) &&
    runsOnly(tasks.synth, SYNTH_COMMAND) &&
    runsOnly(tasks.rehearse, ['lakehouse', 'rehearse']);
  return isAsGenerated ? path.resolve(projectDir, output) : undefined;
}

function runsOnly({ name: _, description: __, ...task }: Task = {}, execArgs: readonly string[]): boolean {
  return sameJson(task, { steps: [{ execArgs, receiveArgs: true }] });
}
