import { Component, type Project } from 'projen';
import { AFTER_SYNTH } from '../assembly/after-synth';
import { CONTEXT, PERSONAL_STAGE } from '../assembly/context';
import { ACCESS_STACK } from '../construct/stage/names';
import { hasAccount, type ProjectSettings } from '../construct/stage/project-settings';
import type { StageSettings } from '../construct/stage-settings';
import { LOCAL_COMMANDS, STAGE_COMMANDS } from './commands';

/** A task for each command, and the steps that the build takes from them. */
export class LakehouseTasks extends Component {
  constructor(project: Project, settings: ProjectSettings, branch: string) {
    super(project);

    for (const [name, { description, args = [name], withBase }] of Object.entries(LOCAL_COMMANDS)) {
      this.add(name, description, ['lakehouse', ...args, ...(withBase ? ['--base', branch] : [])]);
    }
    for (const stage of settings.stages) {
      this.addStageCommands(stage.name, stage.name);
      this.addAccountSetup(stage, settings);
    }
    this.addPersonalStage(settings.stages[0]);
    project.addTask('unchanged', {
      description: 'Fail if the build changed a file, as it does when generated files were not committed',
      steps: [{ execArgs: ['git', 'add', '--intent-to-add', '.'] }, { execArgs: ['git', 'diff', '--exit-code'] }],
    });

    // First, because its message names the fix, and a stale lock would fail every later step.
    project.postCompileTask.prependSpawn(project.tasks.tryFind('lock:check')!);
    project.postCompileTask.spawn(project.tasks.tryFind('rehearse')!, { env: AFTER_SYNTH });
  }

  private addStageCommands(stage: string, inWords: string): void {
    for (const [name, { description, args = [name] }] of Object.entries(STAGE_COMMANDS)) {
      this.add(`${name}:${stage}`, description.replace('STAGE', inWords), ['lakehouse', ...args, '--stage', stage]);
    }
  }

  private addAccountSetup(stage: StageSettings, { github }: ProjectSettings): void {
    const profile = flag('--profile', stage.profile);
    this.add(`bootstrap:${stage.name}`, `Prepare the account of ${stage.name} for CDK, once`, [
      ...['cdk', 'bootstrap', ...(hasAccount(stage) ? [`aws://${stage.account}/${stage.region}`] : [])],
      ...profile,
      ...flag('--qualifier', stage.bootstrapQualifier),
      ...flag('--custom-permissions-boundary', stage.permissionsBoundary),
    ]);
    if (!github || !hasAccount(stage)) return;
    const description = `Deploy the roles through which GitHub reaches ${stage.name}, and no table`;
    this.add(`access:${stage.name}`, description, ['cdk', 'deploy', `${stage.name}/${ACCESS_STACK}`, ...profile]);
  }

  private addPersonalStage(first: StageSettings): void {
    this.addStageCommands(PERSONAL_STAGE, 'your own stage');
    this.add(`destroy:${PERSONAL_STAGE}`, 'Delete your own stage and its data', [
      ...['cdk', 'destroy', `${PERSONAL_STAGE}-*/**`, '--context', `${CONTEXT.personalStage}=${PERSONAL_STAGE}`],
      ...flag('--profile', first.profile),
    ]);
  }

  private add(name: string, description: string, execArgs: string[]): void {
    this.project.addTask(name, { description, execArgs, receiveArgs: true });
  }
}

function flag(name: string, value: string | undefined): string[] {
  return value === undefined ? [] : [name, value];
}
