import { type App, type AppStack, type AppStage, type AppTable, changesByCommit } from '../../assembly/app';
import { withTemplate } from '../../assembly/edited-copy';
import { readTemplate } from '../../assembly/read-assembly';
import { guardParameterOf } from '../../assembly/template';
import type { Account } from '../../aws/account';
import { onTable } from '../../evolution/refusals';
import { toTableInput } from '../../iceberg/table-input';
import { mapConcurrently, type Progress } from '../../support/concurrency';
import { LakehouseError, messageOf } from '../../support/errors';
import { type Finding, hasErrors } from '../../support/findings';
import { LiveStage } from '../live-stage';
import type { SmokeReport } from '../smoke/smoke';
import { createAdoptedEarly, sendAdopted } from './adopted';
import { checkStage, mayRollBack, type StageCheck, type TableCheck } from './check';
import { type Synthesize, synthesizeChecked } from './checked-synthesis';
import { liveFault, stageCommand } from './findings';
import { firstPartOf } from './first-part';
import { commitS3Tables, completeS3Tables } from './s3-tables';
import { verifyTable } from './verify';

/** Rejects if the stack's deploy fails. */
export type DeployStack = (
  app: App,
  stack: AppStack,
  settings: { readonly parameters: Readonly<Record<string, string>>; readonly rollback: boolean },
) => Promise<void>;

export interface DeployOptions {
  readonly app: App;
  readonly stage: AppStage;
  readonly account: Account;
  readonly synthesize: Synthesize;
  readonly deployStack: DeployStack;
  /** @default no smoke step */
  readonly smoke?: (live: LiveStage, tables: readonly AppTable[]) => Promise<SmokeReport>;
  /** Told what the deploy will do, before it starts. */
  readonly onChecked?: (check: StageCheck, findings: readonly Finding[]) => void;
  readonly progress?: Progress;
}

export interface DeployResult {
  /** `refused` means that nothing was changed. */
  readonly outcome: 'deployed' | 'refused' | 'failed';
  readonly check: StageCheck;
  /** Of the check. Only those that block the deploy are errors. */
  readonly findings: readonly Finding[];
  /** Of the deploy, the verification and the smoke step. */
  readonly laterFindings: readonly Finding[];
  readonly smoke?: SmokeReport;
}

const TABLES_AT_ONCE = 16;

/** Checks the live tables, deploys with their ids, verifies the result and smoke-tests the tables that changed. */
export async function deployStage(options: DeployOptions): Promise<DeployResult> {
  const { account, progress } = options;
  const check = await checkStage(options.app, new LiveStage(options.stage, account), { progress });
  const blockers = new Set(check.blockers);
  const findings = check.findings.map(
    (finding): Finding =>
      finding.severity === 'error' && !blockers.has(finding) ? { ...finding, severity: 'warning' } : finding,
  );
  options.onChecked?.(check, findings);
  if (hasErrors(findings)) return { outcome: 'refused', check, findings, laterFindings: [] };

  const { app, stage } = await synthesizeChecked(options.synthesize, options.stage, check.tables, account);
  const changed = check.tables.filter(({ action }) => action !== 'none');
  const laterFindings: Finding[] = [];
  for (const stack of stage.stacks) {
    let tables = changed.filter(({ table }) => table.stack.stackName === stack.stackName);
    const state = check.stacks.find((each) => each.stack.stackName === stack.stackName);
    const rollback = !state || mayRollBack(state, check.tables);
    try {
      await recreateTables(tables, new LiveStage(stage, account));
      const outside = tables.filter(({ table }) => !table.resource);
      const adopted = await createAdoptedEarly(outside, new LiveStage(stage, account));
      await commitS3Tables(tables, new LiveStage(stage, account));
      const guard = guardParameterOf(readTemplate(stack));
      const settings = { parameters: guard ? { [guard]: 'checked' } : {}, rollback };
      const isDeployed = (logicalId: string): boolean =>
        state?.holds({ stackName: stack.stackName, logicalId }) ?? false;
      const firstPart = adopted.some(({ action }) => action !== 'update') && firstPartOf(stack, isDeployed);
      const first = firstPart ? withTemplate(app, stack, firstPart) : { app, stack };
      await options.deployStack(first.app, first.stack, settings);
      await sendAdopted(adopted, new LiveStage(stage, account));
      if (firstPart) await options.deployStack(app, stack, settings);
      tables = await completeS3Tables(tables, new LiveStage(stage, account));
    } catch (error) {
      laterFindings.push(failureOf(stage, stack, rollback, error));
      break;
    }
    laterFindings.push(...(await verifyTables(tables, new LiveStage(stage, account), progress)));
    if (hasErrors(laterFindings)) break;
  }
  if (hasErrors(laterFindings)) return { outcome: 'failed', check, findings, laterFindings };

  const smoke =
    changed.length > 0
      ? await options.smoke?.(
          new LiveStage(options.stage, account),
          changed.map(({ table }) => table),
        )
      : undefined;
  laterFindings.push(...(smoke?.findings ?? []));
  return { outcome: hasErrors(laterFindings) ? 'failed' : 'deployed', check, findings, laterFindings, smoke };
}

/** CloudFormation cannot replace a table under its own name, so the new one is made here, with the ids that it will send. */
async function recreateTables(tables: readonly TableCheck[], live: LiveStage): Promise<void> {
  for (const { action, table, layout, lock, isHeld, live: was } of tables) {
    if (action !== 'recreate' || !layout) continue;
    const [address, location] = [await live.addressOf(table), await live.resolve(table.location)];
    if (!address || !location)
      throw new LakehouseError(`the database or bucket of ${table.name} is not deployed; deploy that on its own first`);
    if (was.kind !== 'absent') await live.account.deleteTable(address);
    if (isHeld) await live.account.createTable(address, toTableInput(layout, location), lock.formatVersion);
  }
}

async function verifyTables(tables: readonly TableCheck[], live: LiveStage, progress?: Progress): Promise<Finding[]> {
  const verify = async ({ table, layout, deployed }: TableCheck): Promise<Finding[]> => {
    const address = await live.addressOf(table);
    const found = address ? await live.account.readTable(address) : ({ kind: 'absent' } as const);
    const sentBefore = changesByCommit(table) ? undefined : deployed?.input?.Properties;
    const removed = Object.keys(sentBefore ?? {}).filter((key) => !Object.hasOwn(layout!.properties, key));
    return verifyTable(found, layout!, removed, changesByCommit(table)).map((fault) => onTable(table.name, fault));
  };
  const onDone = (done: number, total: number): void => progress?.('verifying tables', done, total);
  return (await mapConcurrently(tables, TABLES_AT_ONCE, verify, onDone)).flat();
}

function failureOf(stage: AppStage, stack: AppStack, rollback: boolean, error: unknown): Finding {
  const again = `Fix the cause, then run: ${stageCommand('deploy', stage)}`;
  const noRollback =
    'It was not rolled back, as sending its old tables again could damage them; do not roll it back by hand. ' +
    'If a resource has to be replaced, deploy without that change first, and then deploy it on its own.';
  return liveFault(
    'deploy-failed',
    `stack ${stack.stackName} failed to deploy: ${messageOf(error)}`,
    rollback ? again : `${noRollback}\n${again}`,
  );
}
