import { DEFAULT_ORPHAN_DAYS } from '../../assembly/records';
import type { Configurable, Settings, SettingValue } from '../../assembly/settings';
import { DEFAULT_RETENTION } from '../../iceberg/retention';
import { matchesGlob } from '../../support/words';
import type { Grade } from './entry';

type Rule = Grade | ((before: SettingValue, after: SettingValue) => Grade);

const LOW: Grade = { risk: 'low' };
const medium = (consequence: string): Grade => ({ risk: 'medium', consequence });
const high = (consequence: string): Grade => ({ risk: 'high', consequence });
const losesData = (consequence: string): Grade => ({ ...high(consequence), danger: 'loses-data' });
const widensAccess = (consequence: string): Grade => ({ ...high(consequence), danger: 'widens-access' });

const ifDestroyed =
  (consequence: string): Rule =>
  (_, after) =>
    after === 'DESTROY' ? losesData(consequence) : LOW;
/** For a number, which may have a unit after it. */
const ifLowered =
  (consequence: string): Rule =>
  (before, after) =>
    Number.parseFloat(`${after}`) < Number.parseFloat(`${before}`) ? losesData(consequence) : LOW;
const onOrOff =
  (on: Grade, off: Grade): Rule =>
  (_, after) =>
    after ? on : off;

const EXPIRY = 'Snapshots past the new limit are deleted for good, and time travel and rollback cannot reach them.';
const VACUUM = "The table's properties let VACUUM and other engines delete the snapshots past the new limit for good.";
const ORPHANS = 'Files that old which no snapshot uses are deleted, even those of a write that has yet to commit.';
const ELSEWHERE = losesData('The stage starts again with empty tables. Its rows stay in the old place.');
/** Until a stage has an account and a region, they are those of whoever deploys it. */
const PLACED: Rule = (before) =>
  before === undefined
    ? medium('If it was deployed anywhere else, it starts again with empty tables, and its rows stay there.')
    : ELSEWHERE;
const REPLACED = losesData(
  'Its tables would be replaced by empty ones. The live check refuses that in a stage that has them.',
);

/** By the setting's name, or a glob. A setting with no rule is of medium risk. */
const RULES: Record<Configurable, Record<string, Rule>> = {
  table: {
    removalPolicy: ifDestroyed(
      'When it leaves its stack, a Glue table loses its catalog entry, and an S3 table loses all its data.',
    ),
    writersStopped: onOrOff(
      medium('Changes that are unsafe beside a stream are accepted. Nothing is stopped by it.'),
      LOW,
    ),
    catalogId: REPLACED,
    encryptionKey: high('Grants cover only this key, so files under another can no longer be read.'),
    'lakeFormation.enabled': onOrOff(
      high('Lake Formation decides who may use it, so those with only IAM permissions can lose access.'),
      widensAccess("Lake Formation's permissions for it are deleted. Where IAM then decides alone, more may read it."),
    ),
    'lakeFormation.registerLocation': onOrOff(
      high('Lake Formation decides who may reach its files through Athena and Glue.'),
      widensAccess('Unless a location above it is registered, IAM alone decides who may reach its files.'),
    ),
    'lakeFormation.hybridAccess': onOrOff(
      widensAccess('Those who have not been opted in may use it by their IAM permissions alone.'),
      high('Those with only IAM permissions lose access.'),
    ),
    'maintenance.compaction.enabled': onOrOff(LOW, medium('Small files and delete files pile up, and queries slow.')),
    'maintenance.compaction.*': LOW,
    'maintenance.snapshotRetention.enabled': onOrOff(
      losesData('Old snapshots are deleted for good, and time travel and rollback cannot reach them.'),
      medium('Snapshots pile up, and deleted rows stay in storage.'),
    ),
    'maintenance.snapshotRetention.deleteFiles': (before, after) =>
      after && before === false ? losesData('The files of expired snapshots are deleted for good.') : LOW,
    'maintenance.snapshotRetention.*': ifLowered(EXPIRY),
    'maintenance.orphanRemoval.enabled': onOrOff(
      losesData("Files below the table's location that no snapshot uses are deleted for good."),
      medium('Files that no snapshot uses stay in storage.'),
    ),
    'maintenance.orphanRemoval.days': ifLowered(ORPHANS),
    'maintenance.stack': medium('Its optimizers and their role are deleted, and created in the other stack.'),
    'vacuum.*': ifLowered(VACUUM),
  },
  stage: {
    account: PLACED,
    region: PLACED,
    lakehouseName: ELSEWHERE,
    databasePrefix: REPLACED,
    s3Tables: REPLACED,
    'existing.bucketName': REPLACED,
    'existing.databases.*': REPLACED,
    'existing.keyArn': high("The stage's grants cover only this key, so files under another can no longer be read."),
    githubRepository: onOrOff(
      widensAccess("That repository's workflows may deploy to the stage and read its rows."),
      high('The pipeline no longer deploys or checks the stage. Its roles stay until their stack is deleted.'),
    ),
    defaultReleaseBranch: (before, after) =>
      before && after
        ? widensAccess("That branch's workflows may assume the stage's check role, and its audit role if it has one.")
        : LOW,
    audit: onOrOff(
      widensAccess(
        "Any workflow on the default branch may read all of the stage's rows, personal ones too, without an approval.",
      ),
      medium("Nothing runs the stage's rules or looks at its health on a schedule. The audit role is deleted."),
    ),
    permissionsBoundary: (before) =>
      before
        ? widensAccess("The old boundary no longer limits the stage's roles.")
        : medium("The stage's roles lose whatever the boundary does not allow."),
    lakeFormation: onOrOff(
      high('Lake Formation decides who may use the tables, so those with only IAM permissions can lose access.'),
      widensAccess("The stage's location is no longer registered, so IAM alone decides who may reach its files."),
    ),
    bootstrapQualifier: medium('Deploys use the roles of that bootstrap, and fail until the account has it.'),
    scanLimitGib: medium('Athena cancels a query that scans more, and charges for all that one scans.'),
    deployedAfter: medium('The pipeline deploys the stages in this order, and stops at the first that fails.'),
    profile: LOW,
  },
  stream: {
    table: high('Its records go to another table.'),
    source: losesData('The stream is replaced. Records that the old source has yet to deliver do not arrive.'),
    deliveryStreamName: losesData('The stream is replaced. Producers fail until they use the new name.'),
    upsert: onOrOff(
      losesData('Records may overwrite and delete stored rows.'),
      high('Records can no longer update or delete rows.'),
    ),
    appendOnly: { risk: 'high', irreversible: "Firehose's guide says that it cannot change after the first deploy." },
    retryDuration: ifLowered('Firehose gives up on a failed commit sooner, and those rows do not reach the table.'),
    removalPolicy: ifDestroyed('When the stream is removed, its failed records are deleted.'),
    'transform.entry': medium('Other code turns its records into rows.'),
    'transform.environment.*': medium('The transform may write other rows.'),
    'transform.*': LOW,
    'buffer*': LOW,
  },
  'table bucket': {
    tableBucketName: REPLACED,
    removalPolicy: ifDestroyed('It is deleted when it leaves its stack.'),
    '*Days': ifLowered(ORPHANS),
  },
  namespace: { namespaceName: REPLACED, removalPolicy: ifDestroyed('It is deleted when it leaves its stack.') },
};

/** What goes without saying about something new. */
export const USUAL_SETTINGS: Partial<Record<Configurable, Settings>> = {
  table: {
    removalPolicy: 'RETAIN',
    'maintenance.compaction.enabled': true,
    'maintenance.snapshotRetention.enabled': true,
    'maintenance.snapshotRetention.days': DEFAULT_RETENTION.days,
    'maintenance.snapshotRetention.minSnapshots': DEFAULT_RETENTION.minSnapshots,
    'maintenance.snapshotRetention.deleteFiles': true,
    'maintenance.orphanRemoval.enabled': true,
    'maintenance.orphanRemoval.days': DEFAULT_ORPHAN_DAYS,
    'vacuum.days': DEFAULT_RETENTION.days,
    'vacuum.minSnapshots': DEFAULT_RETENTION.minSnapshots,
  },
  stream: { upsert: false, appendOnly: false, removalPolicy: 'RETAIN_ON_UPDATE_OR_DELETE' },
};

/** The settings that keep their grade on something new. A change of any other harms only what exists already. */
export const GRADED_WHEN_NEW = /^(removalPolicy|githubRepository|audit|appendOnly|upsert|lakeFormation\.hybridAccess)$/;
/** The same, for a table that has rows already. */
export const GRADED_WHEN_IMPORTED = /^maintenance\./;
/** Such a value may come from a secret of the job, and the plan is a comment. */
export const UNPRINTED = /^transform\.environment\./;

export function gradeSetting(about: Configurable, name: string, before: SettingValue, after: SettingValue): Grade {
  const [, rule] = Object.entries(RULES[about]).find(([glob]) => matchesGlob(name, glob)) ?? [];
  return typeof rule === 'function' ? rule(before, after) : (rule ?? { risk: 'medium' });
}
