import { ArnFormat, Lazy, Names, Stack } from 'aws-cdk-lib';
import { CfnTableOptimizer } from 'aws-cdk-lib/aws-glue';
import { Construct } from 'constructs';
import { DEFAULT_ORPHAN_DAYS, type MaintenanceRecord } from '../../../assembly/records';
import { glueArnsOf, WRITE } from '../access/grants';
import { DATA_ACCESS, fileAllowances, permit } from '../access/lake-formation';
import { SharedRole } from '../access/shared-role';
import { isOutlined, leaveOutOfOutline, renderedBytes } from '../outline';
import { waitIfAdopted } from '../placing/adopted-order';
import type { Placement } from '../placing/placement';

type Settings = Omit<CfnTableOptimizer.TableOptimizerConfigurationProperty, 'enabled' | 'roleArn'>;

const LOG_GROUPS = ['compaction', 'retention', 'orphan-file-deletion'].map((name) => `/aws-glue/iceberg-${name}/logs`);

/** One `AWS::Glue::TableOptimizer` for each part that is on, run by the role that the stack's tables share. */
export function addOptimizers(
  table: Construct,
  placement: Placement,
  maintenance: MaintenanceRecord,
  stack = Stack.of(table),
): void {
  const scope = stack === Stack.of(table) ? table : new Construct(stack, `${Names.uniqueId(table)}Maintenance`);
  const shared = optimizerRoleOf(stack);
  const policy = shared.allow([
    { actions: ['glue:GetTable', 'glue:UpdateTable'], resources: Object.values(glueArnsOf(table, placement)) },
    { actions: WRITE.catalogKey, resources: placement.catalogKey ? [placement.catalogKey.keyRef.keyArn] : [] },
    { actions: [DATA_ACCESS], resources: placement.isGoverned ? ['*'] : [] },
    // Also under Lake Formation, which vends no credentials for a location that is in hybrid mode or not registered.
    ...fileAllowances(table, placement),
  ]);
  const permission = placement.isGoverned ? permit(table, placement, shared.role, 'Maintain') : undefined;

  // In turn, so that the three never write to the table's entry at once.
  let waitsFor = [policy, permission, table.node.defaultChild].filter((each) => each !== undefined);
  for (const [id, type, settings] of optimizersOf(maintenance)) {
    const props = {
      catalogId: placement.catalogId,
      databaseName: placement.databaseName,
      tableName: placement.tableName,
      type,
      tableOptimizerConfiguration: { enabled: true, roleArn: shared.role.roleArn, ...settings },
    };
    const optimizer = new CfnTableOptimizer(scope, id, props);
    leaveOutOfOutline(optimizer, () => renderedBytes(JSON.stringify(props)));
    // An outline has no use for the order within a stack.
    if (scope !== table || !isOutlined(table)) optimizer.node.addDependency(...waitsFor);
    waitIfAdopted(optimizer, table, placement);
    waitsFor = [optimizer];
  }
}

function optimizersOf({
  compaction,
  snapshotRetention,
  orphanRemoval,
}: MaintenanceRecord): [string, string, Settings][] {
  const optimizers: [string, string, Settings][] = [];
  if (compaction) {
    const { strategy = 'binpack', minInputFiles, deleteFileThreshold } = compaction;
    const icebergConfiguration = { strategy, minInputFiles, deleteFileThreshold };
    optimizers.push(['Compaction', 'compaction', { compactionConfiguration: { icebergConfiguration } }]);
  }
  if (snapshotRetention) {
    const icebergConfiguration = {
      snapshotRetentionPeriodInDays: snapshotRetention.days,
      numberOfSnapshotsToRetain: snapshotRetention.minSnapshots,
      cleanExpiredFiles: snapshotRetention.deleteFiles ?? true,
    };
    optimizers.push(['Retention', 'retention', { retentionConfiguration: { icebergConfiguration } }]);
  }
  if (orphanRemoval) {
    // A stream into the table, which comes later, raises the default.
    const days = Lazy.number({ produce: () => orphanRemoval.days ?? DEFAULT_ORPHAN_DAYS });
    const icebergConfiguration = { orphanFileRetentionPeriodInDays: days };
    optimizers.push(['Orphans', 'orphan_file_deletion', { orphanFileDeletionConfiguration: { icebergConfiguration } }]);
  }
  return optimizers;
}

function optimizerRoleOf(stack: Stack): SharedRole {
  const arnFormat = ArnFormat.COLON_RESOURCE_NAME;
  const resources = LOG_GROUPS.map((name) =>
    stack.formatArn({ service: 'logs', resource: 'log-group', resourceName: `${name}:*`, arnFormat }),
  );
  return SharedRole.in(stack, 'LakehouseMaintenance', {
    service: 'glue.amazonaws.com',
    description: "Runs Glue's optimizers on the Iceberg tables of this stack",
    always: [{ actions: ['logs:CreateLogGroup', 'logs:CreateLogStream', 'logs:PutLogEvents'], resources }],
  });
}
