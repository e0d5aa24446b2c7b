import { awscdk, Component, DependencyType, type typescript } from 'projen';
import { SYNTH_COMMAND } from '../assembly/after-synth';
import { CONTEXT } from '../assembly/context';
import { PROJECT_CONTEXT, type ProjectSettings } from '../construct/stage/project-settings';
import { LakehouseError } from '../support/errors';
import { OPTIONAL_PACKAGES } from '../support/optional';
import { FeatureFlags } from './feature-flags';
import type { LakehouseProjectOptions } from './options';

const { peerDependencies } = require('../../package.json') as { peerDependencies: Record<string, string> };
const CDK_FLOOR = peerDependencies['aws-cdk-lib'].replace('^', '');

/** The CDK dependencies, `cdk.json`, and the task that synthesizes. */
export class CdkApp extends Component {
  readonly deps: awscdk.AwsCdkDeps;
  readonly config: awscdk.CdkConfig;

  constructor(project: typescript.TypeScriptProject, settings: ProjectSettings, options: LakehouseProjectOptions) {
    super(project);
    this.deps = new awscdk.AwsCdkDepsJs(project, {
      dependencyType: DependencyType.RUNTIME,
      cdkVersion: supportedCdkVersion(options.cdkVersion),
      cdkCliVersion: OPTIONAL_PACKAGES['aws-cdk'],
    });
    this.config = new awscdk.CdkConfig(project, {
      // Neither npx nor tsx's own command, each of which starts a second process.
      app: `node --require tsx/cjs ${project.srcdir}/main.ts`,
      featureFlags: { flags: new FeatureFlags(project).flags },
      context: {
        '@aws-cdk/core:validateAgainstDefaultRules': true,
        [CONTEXT.locks]: 'locks',
        ...options.context,
        [PROJECT_CONTEXT]: settings,
      },
    });
    this.config.json.addOverride('notices', false);

    const synth = project.addTask('synth', {
      description: 'Synthesize and validate every stage into cdk.out',
      execArgs: [...SYNTH_COMMAND],
      receiveArgs: true,
    });
    project.postCompileTask.spawn(synth);
  }
}

function supportedCdkVersion(version: string | undefined): string {
  if (version === undefined) return CDK_FLOOR;
  if (!/^2\.\d+\.\d+$/.test(version) || CDK_FLOOR.localeCompare(version, 'en', { numeric: true }) > 0) {
    throw new LakehouseError(
      `cdkVersion is '${version}', but must be a version of CDK 2 from ${CDK_FLOOR}: ` +
        'earlier ones cannot describe an Iceberg table to Glue',
    );
  }
  return version;
}
