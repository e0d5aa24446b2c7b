import type { Command } from 'commander';
import { cdkDeployer } from '../../actions/deploy/cdk-cli';
import { type DeployResult, deployStage } from '../../actions/deploy/deploy';
import { sessionFor } from '../../actions/live-stage';
import { smokeOnAthena } from '../../actions/smoke/athena';
import { withEnvironment } from '../../assembly/edited-copy';
import { loadApp } from '../../assembly/load-app';
import { SdkAccount } from '../../aws/sdk-account';
import { EXIT_FINDINGS } from '../../support/errors';
import { count } from '../../support/words';
import { checkJson, checkText } from '../check-report';
import { type AthenaFlags, athenaSettingsOf, timeoutOption, workgroupOption } from '../engine-options';
import { addLiveOptions, type LiveFlags, loadOptionsOf, loadStage } from '../options';
import { findingLines, printJson, printLines, showProgress } from '../output';
import { describeBytes, smokeLines, smokeSummary } from '../smoke-output';

interface DeployFlags extends LiveFlags, AthenaFlags {
  readonly smoke: boolean;
  readonly format: string;
}

export function configure(command: Command): void {
  command
    .option('--no-smoke', 'leave out the smoke step on Athena')
    .addOption(workgroupOption())
    .addOption(timeoutOption());
  addLiveOptions(command).action(deploy);
}

async function deploy(flags: DeployFlags): Promise<void> {
  const { app, stage } = loadStage(flags);
  const session = sessionFor(app, stage, flags.profile);
  const account = new SdkAccount(session);
  const deployStack = cdkDeployer(app.projectDir, session.options.profile);
  const identity = await account.identity();
  const env = { CDK_DEFAULT_ACCOUNT: identity.account, CDK_DEFAULT_REGION: identity.region };
  const load = loadOptionsOf(flags);
  const isText = flags.format === 'text';

  const result = await deployStage({
    app,
    stage,
    account,
    synthesize: (context) => {
      const checked = loadApp({ ...load, context: { ...load.context, ...context }, env, complete: true });
      // The CDK CLI has its own ways to find an account and a region, and must deploy where the check has read.
      return withEnvironment(checked, checked.stages.find(({ name }) => name === stage.name)?.stacks ?? [], identity);
    },
    deployStack,
    smoke: flags.smoke
      ? (live, tables) =>
          smokeOnAthena(live, session, { ...athenaSettingsOf(flags), app, tables, progress: showProgress })
      : undefined,
    onChecked: (check, findings) => isText && printLines(checkText(stage, check, findings)),
    progress: showProgress,
  });
  if (result.outcome !== 'deployed') process.exitCode = EXIT_FINDINGS;
  const { outcome, check, findings, laterFindings, smoke } = result;
  if (isText) return printLines(resultLines(result, stage.name));
  printJson({
    ...checkJson(stage, check),
    outcome,
    checks: smoke?.checks ?? [],
    bytesScanned: smoke?.bytesScanned ?? 0,
    findings: [...findings, ...laterFindings],
  });
}

function resultLines({ outcome, check, laterFindings, smoke }: DeployResult, stage: string): string[] {
  if (outcome === 'refused') return ['Nothing was deployed.'];
  const changed = count(check.tables.filter(({ action }) => action !== 'none').length, 'changed table');
  const isDeployed = outcome === 'deployed' || smoke !== undefined;
  return [
    ...(smoke ? ['', 'Smoke checks, on Athena', ...smokeLines(smoke.checks)] : []),
    ...findingLines(laterFindings),
    '',
    isDeployed
      ? `Stage ${stage} is deployed, and the metadata of ${changed} is as meant.`
      : `The deploy of stage ${stage} failed.`,
    ...(smoke ? [`Smoke checks: ${smokeSummary(smoke.checks)} Scanned ${describeBytes(smoke.bytesScanned)}.`] : []),
  ];
}
