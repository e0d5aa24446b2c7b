import type { App, AppStage, AppTable } from '../../assembly/app';
import { type TableInput, toTableInput } from '../../cloudformation/table-input';
import { fillsOf, headOf, type Lock, type Revision } from '../../evolution/lock/lock';
import { readLock } from '../../evolution/lock/lock-file';
import { assumedNumbering } from '../../evolution/numbering/numbering';
import { FIELDS_PROPERTY, headLayout, statelessLayout } from '../../evolution/numbering/render';
import { type Finding, finding } from '../../findings/finding';
import type { TableMetadata } from '../../iceberg/metadata';
import { ServiceError } from '../../simulator/errors';
import { EXIT_FINDINGS, LakehouseError } from '../../support/errors';
import { sameJson } from '../../support/json';
import type { LocalTable, Warehouse } from '../../warehouse/warehouse';
import { OVERRIDE_FIX, simulateStacks } from './local-stacks';
import { LocalTarget } from './local-target';

/** The deploys in the life of a table. */
export interface Life {
  readonly stage: AppStage;
  readonly table: AppTable;
  readonly lock?: Lock;
  /** What today's template sends Glue, where no revision of the lock says that. */
  readonly override?: TableInput;
}

export interface Deployment extends Life {
  /** After the last deploy. */
  readonly metadata: TableMetadata;
}

/**
 * Deploys tables, empty, in place of any of their names. They stand in their stage-neutral databases.
 * It changes nothing if Glue would refuse one.
 */
export async function deployLocally(
  app: App,
  stage: AppStage,
  warehouse: Warehouse,
  tables = stage.tables,
  inputs = acceptedInputs(stage),
): Promise<LocalTable[]> {
  const { deployments, findings } = await simulateLives(app, stage, tables, inputs);
  requireNoErrors(findings);
  return deployments.map(({ table, metadata }) => warehouse.createTable(table, metadata));
}

export type TableInputs = ReadonlyMap<AppTable, TableInput>;

/** What the stage's templates send Glue. It throws if Glue would refuse one. */
export function acceptedInputs(stage: AppStage): TableInputs {
  const { inputs, findings } = simulateStacks(stage, stage.tables);
  requireNoErrors(findings);
  return inputs;
}

function requireNoErrors(findings: readonly Finding[]): void {
  const errors = findings.filter(({ severity }) => severity === 'error');
  if (errors.length === 0) return;
  const lines = errors.map(({ table, message }) => (table ? `${table}: ${message}` : message));
  throw new LakehouseError(lines.join('\n'), EXIT_FINDINGS);
}

/**
 * Takes each table through every revision of its lock and then today's template, in memory.
 * @param alsoStacksOf tables of which only the stacks are to be deployed
 */
export async function simulateDeploy(
  app: App,
  stage: AppStage,
  tables = stage.tables,
  alsoStacksOf: readonly AppTable[] = [],
): Promise<{ deployments: Deployment[]; findings: Finding[] }> {
  const stacks = simulateStacks(stage, [...tables, ...alsoStacksOf]);
  const { deployments, findings } = await simulateLives(app, stage, tables, stacks.inputs);
  return { deployments, findings: [...stacks.findings, ...findings] };
}

async function simulateLives(
  app: App,
  stage: AppStage,
  tables: readonly AppTable[],
  inputs: TableInputs,
): Promise<{ deployments: Deployment[]; findings: Finding[] }> {
  const deployments: Deployment[] = [];
  const findings: Finding[] = [];
  for (const table of tables) {
    const lock = app.locksDir ? readLock(app.locksDir, table.path) : undefined;
    const life = { stage, table, lock, override: overrideOf(table, lock, inputs.get(table)) };
    const target = new LocalTarget(stage, table);
    try {
      await relive(life, target);
      deployments.push({ ...life, metadata: target.metadata! });
    } catch (error) {
      if (!(error instanceof ServiceError || error instanceof LakehouseError)) throw error;
      const message = `the simulated Glue refuses it: ${error.message}`;
      findings.push(finding('deploy-refused', message, OVERRIDE_FIX, { table: table.name }));
    }
  }
  return { deployments, findings };
}

/** Each is told what the source declared at a deploy of a locked table. */
interface AroundDeploy {
  before(revision: Revision): Promise<void>;
  /** @param number of that deploy, from 1 */
  after(revision: Revision, number: number): Promise<void>;
}

export async function relive({ lock, override }: Life, target: LocalTarget, around?: AroundDeploy): Promise<void> {
  for (const [index, revision] of lock?.revisions.entries() ?? []) {
    await around?.before(revision);
    await target.deploy({ ...lock!, revisions: asOfToday(lock!).slice(0, index + 1) });
    await around?.after(revision, index + 1);
  }
  if (!override) return;
  target.send(override);
  if (lock) await around?.after(headOf(lock), lock.revisions.length + 1);
}

/** A stage that is behind runs each fill with today's expression and today's `lossyColumns`. */
function asOfToday(lock: Lock): readonly Revision[] {
  const fills = fillsOf(lock.revisions);
  if (fills.length === 0) return lock.revisions;
  const { lossyColumns } = headOf(lock);
  return lock.revisions.map((revision, at) => ({
    ...revision,
    lossyColumns,
    fills: fills.filter(({ index }) => index === at),
  }));
}

function overrideOf(table: AppTable, lock: Lock | undefined, template?: TableInput): TableInput | undefined {
  if (!lock) return template ?? toTableInput(statelessLayout(table.declaration).layout, '');
  if (!template) return undefined;
  const head = toTableInput(headLayout(lock, assumedNumbering(lock)), template.Location);
  // Ids that `pull` saved belong to one stage's own history, and would misnumber a table that had this one.
  const hasOwnIds = template.Properties?.[FIELDS_PROPERTY] !== head.Properties?.[FIELDS_PROPERTY];
  return hasOwnIds || sameJson(template, head) ? undefined : template;
}
