import { BOOTSTRAP_QUALIFIER_CONTEXT, PermissionsBoundary, RemovalPolicy, Stage, Validations } from 'aws-cdk-lib';
import type { IDatabase } from 'aws-cdk-lib/aws-glue';
import type { Grant, IGrantable, IRole } from 'aws-cdk-lib/aws-iam';
import type { IKey } from 'aws-cdk-lib/aws-kms';
import type { IBucket } from 'aws-cdk-lib/aws-s3';
import type { Construct } from 'constructs';
import { RECORD_VERSION, STAGE_RECORD, type StageRecord } from '../assembly/records';
import { REGIONS_WITHOUT_OPTIMIZERS } from '../aws/regions';
import { withId } from '../findings/finding';
import { isPortableGlueName } from '../iceberg/validation/declaration';
import { LakehouseError, messageOf, showUncaughtFaultsPlainly } from '../support/errors';
import { didYouMean } from '../support/words';
import type { IcebergDeliveryStream } from './delivery-stream';
import { IcebergTable, type IIcebergTable } from './iceberg-table';
import { registerLocation } from './private/access/lake-formation';
import { AppState } from './private/app-state';
import { addRecord } from './private/placing/record';
import { recordSettings } from './private/placing/settings';
import { IcebergS3Table } from './s3-table';
import { AccessStack } from './stage/access-stack';
import { DatabaseStacks } from './stage/database-stacks';
import { permitCommits, permitPipeline } from './stage/governance';
import { ACCESS_STACK, databasePrefixOf } from './stage/names';
import { grantPipeline } from './stage/pipeline-grants';
import { grantQuery, type Queried } from './stage/query-grant';
import { stageSettings } from './stage/recorded-settings';
import { StageS3Tables } from './stage/s3-tables';
import { planStages, projectSettingsOf, type StagePlan } from './stage/stage-plans';
import { StorageStack } from './stage/storage-stack';
import type { TableFile } from './stage/table-files';
import { addTableStream } from './stage/table-stream';
import { validateEachTemplateOnce } from './stage/validate-once';
import type { IIcebergTableBucket } from './table-bucket';
import { IcebergOwnership } from './table-props';

/** The roles that a stage's GitHub workflows assume. Add to them what your own resources need. */
export interface PipelineRoles {
  /** Reads stacks, assumes CDK's roles, commits to tables, and rewrites their rows for a backfill or a convert. */
  readonly deploy: IRole;
  /** Reads stacks and table metadata. It reads no rows, except in S3 Tables, where one action covers both. */
  readonly check: IRole;
  /** Runs queries in the stage's workgroup, and writes nothing. */
  readonly smoke: IRole;
  /**
   * Reads what `smoke` does, and the state of the tables' maintenance, for the scheduled audit.
   * @default - absent unless the stage says `audit: true`
   */
  readonly audit?: IRole;
}

export interface GrantQueryOptions {
  /**
   * The databases to open, by the names of their folders.
   * @default - all that the stage has or gains
   */
  readonly databases?: string[];
}

/** One stage of a lakehouse: its storage, and a stack for each database with the tables of that folder. */
export class LakehouseStage extends Stage {
  /** Adds every stage that `.projenrc.ts` lists, in that order. */
  public static addAll(scope: Construct): LakehouseStage[] {
    showUncaughtFaultsPlainly();
    const stages = planStages(scope, projectSettingsOf(scope)).map((plan) => new LakehouseStage(scope, plan));
    // Not in a test's own process, which has no project folder to go by.
    if (process.env.CDK_OUTDIR) {
      const stacks = stages.flatMap(({ databases }) => [...databases.values()].flatMap((each) => each.all()));
      validateEachTemplateOnce(process.cwd(), new Set(stacks.map(({ node }) => node.path)));
    }
    return stages;
  }

  public readonly bucket: IBucket;
  /** The key of the bucket, where there is one and the stage knows it. */
  public readonly encryptionKey?: IKey;
  /** Present when the project keeps its tables in S3 Tables. */
  public readonly tableBucket?: IIcebergTableBucket;
  public readonly workgroupName: string;
  private readonly fillWorkgroupName: string;
  /** The `s3://` prefix, with its last slash, below which each table has `<database>/<table>/`. */
  public readonly warehouse: string;
  /** Whether this is a developer's own stage, which is deleted with its data. */
  public readonly personal: boolean;
  /** Absent until the stage has an account and the project a `githubRepository`. */
  public readonly pipelineRoles?: PipelineRoles;

  private readonly s3Tables?: StageS3Tables;
  private readonly queried: Queried;
  private readonly databases = new Map<string, DatabaseStacks>();
  private readonly tablesByName = new Map<string, IIcebergTable>();
  private readonly streamsByTable = new Map<string, IcebergDeliveryStream>();

  private constructor(scope: Construct, plan: StagePlan) {
    const { lakehouse, settings, personal } = plan;
    const { name, account, region, profile, permissionsBoundary, bootstrapQualifier } = settings;
    super(scope, name, {
      env: { account, region },
      permissionsBoundary: permissionsBoundary ? PermissionsBoundary.fromName(permissionsBoundary) : undefined,
    });
    if (bootstrapQualifier) this.node.setContext(BOOTSTRAP_QUALIFIER_CONTEXT, bootstrapQualifier);
    this.personal = personal;

    const storage = new StorageStack(this, 'Storage', {
      stackName: `${lakehouse}-${name}-storage`,
      workgroupName: `${lakehouse}-${name}`,
      options: settings,
      disposable: personal,
    });
    this.bucket = storage.bucket;
    this.encryptionKey = storage.encryptionKey;
    this.workgroupName = storage.workgroupName;
    this.fillWorkgroupName = storage.fillWorkgroupName ?? storage.workgroupName;
    this.warehouse = `s3://${this.bucket.bucketName}/${lakehouse}/${name}/`;
    const record: StageRecord = {
      recordVersion: RECORD_VERSION,
      stage: name,
      profile,
      workgroup: this.workgroupName,
      fillWorkgroup: storage.fillWorkgroupName,
      databases: Object.fromEntries(plan.databases),
    };
    addRecord(storage, STAGE_RECORD, () => (personal ? { ...record, personal } : record));
    recordSettings(storage, 'stage', () => stageSettings(plan, projectSettingsOf(this)));

    if (plan.features.s3Tables) this.s3Tables = new StageS3Tables(storage, plan);
    this.tableBucket = this.s3Tables?.bucket;
    if (plan.features.lakeFormation)
      registerLocation(storage, { location: this.warehouse, dataKey: this.encryptionKey }, {});

    // Stacks deploy in this order, and the role may need a wider grant before it can commit to an adopted table.
    const access = this.addAccessStack(plan);
    this.addDatabases(plan);
    for (const stacks of plan.features.lakeFormation ? this.databases.values() : []) {
      stacks.stack(1).addStackDependency(storage, 'the location of its tables is registered there');
    }
    this.addTables(plan);
    this.requireOptimizersInRegion(plan);
    if (access) this.grantAccess(access, plan);
    this.pipelineRoles = access?.roles;
    const { warehouse, s3Tables, databases, tablesByName: tables } = this;
    this.queried = {
      storage,
      warehouse,
      s3Tables,
      databases,
      tables,
      isGoverned: plan.features.lakeFormation === true,
    };
  }

  /** The tables that come from table files, ordered by database and name. */
  public get tables(): IIcebergTable[] {
    return [...this.tablesByName.values()];
  }

  /** A table of this stage, as `database.table`. */
  public table(name: string): IIcebergTable {
    return this.lookUp(this.tablesByName, 'table', name);
  }

  /** Like `table`, for one that only some stages have. */
  public tryFindTable(name: string): IIcebergTable | undefined {
    return this.tablesByName.get(name);
  }

  /** The stream that a table's file declares, by `database.table`. */
  public stream(table: string): IcebergDeliveryStream {
    return this.lookUp(this.streamsByTable, 'stream into', table);
  }

  /** A database of this stage, by the name of its folder. */
  public database(name: string): IDatabase {
    return this.lookUp(this.databases, 'database', name).database;
  }

  /**
   * Lets an analyst list, and query on Athena, every table and view of some databases, personal columns included. It
   * adds the workgroup `<lakehouse>-<stage>.analysts`, followed by `.<database>` for each one that is named.
   */
  public grantQuery(grantee: IGrantable, options: GrantQueryOptions = {}): Grant {
    const { databases } = options;
    if (databases !== undefined && !(Array.isArray(databases) && databases.length > 0)) {
      const advice = "list at least one, as in { databases: ['sales'] }, or leave it out to open all";
      throw new LakehouseError(withId('options-invalid', `grantQuery takes a list of databases; ${advice}`));
    }
    for (const name of databases ?? []) this.database(name);
    return grantQuery(this.queried, grantee, databases && [...new Set(databases)].sort());
  }

  private lookUp<Item>(items: Map<string, Item>, kind: string, name: string): Item {
    const item = items.get(name);
    if (item) return item;
    const qualified = [...items.keys()].find((each) => each.endsWith(`.${name}`));
    const advice = qualified ? `; did you mean '${qualified}'?` : didYouMean(name, items.keys());
    throw new LakehouseError(withId('options-invalid', `stage ${this.stageName} has no ${kind} '${name}'${advice}`));
  }

  private addDatabases({ lakehouse, settings, personal, databases, lockedStacks }: StagePlan): void {
    for (const [name, glueName] of databases) {
      const exists = settings.existing?.databases?.[name] === glueName;
      const props = { lakehouse, stage: settings.name, name, glueName, exists, disposable: personal };
      const stacks = new DatabaseStacks(this, props);
      AppState.of(this).stageDatabases.set(stacks.byName, { name, warehouse: this.warehouse });
      this.s3Tables?.addNamespace(stacks.stack(1), name);
      this.databases.set(name, stacks);
    }
    for (const { database, number } of lockedStacks) this.databases.get(database)?.stack(number);
  }

  private addTables(plan: StagePlan): void {
    const faults: string[] = [];
    const state = AppState.of(this);
    for (const file of plan.tables) {
      try {
        state.tableFile = file.file;
        this.addTable(file, plan);
      } catch (error) {
        faults.push(`${file.file}: ${messageOf(error)}`);
      }
    }
    state.tableFile = undefined;
    if (faults.length > 0) throw new LakehouseError(faults.join('\n'));
  }

  private addTable({ database: name, definition }: TableFile, { lakehouse, settings, features }: StagePlan): void {
    const { stack = 1, stages: _, stream, ...options } = definition;
    const stacks = this.databases.get(name)!;
    const scope = stacks.stack(stack);
    const common = {
      ...options,
      // Nothing exists beforehand in a personal stage, so it creates even the tables that others own, if it may use their names.
      ...(this.personal &&
        isPortableGlueName(options.tableName) && {
          ownership: IcebergOwnership.STACK,
          removalPolicy: RemovalPolicy.DESTROY,
        }),
      ...(features.lakeFormation && { lakeFormation: { registerLocation: false } }),
    };
    const namespace = this.s3Tables?.namespaceFor(scope, name, definition);
    const isMaintained =
      (settings.maintenance ?? features.maintenance) !== false && (options.ownership ?? 'stack') === 'stack';
    const maintenance = options.maintenance ?? (isMaintained ? {} : undefined);
    const table = namespace
      ? new IcebergS3Table(scope, options.tableName, { ...common, namespace })
      : new IcebergTable(scope, options.tableName, {
          ...common,
          maintenance: settings.maintenance === false ? undefined : maintenance,
          database: stacks.byName,
          location: `${this.warehouse}${name}/${options.tableName}/`,
          encryptionKey: this.encryptionKey,
        });
    if (!namespace) stacks.order(table);
    this.tablesByName.set(`${name}.${options.tableName}`, table);
    if (!stream) return;
    const stageNames = projectSettingsOf(this).stages.map((each) => each.name);
    const props = { lakehouse, stage: this.stageName, stageNames, database: name, disposable: this.personal };
    this.streamsByTable.set(`${name}.${options.tableName}`, addTableStream(table, stream, props));
  }

  /** With `maintenance: true` the user says that the region has gained them. */
  private requireOptimizersInRegion({ settings: { name, region = '', maintenance }, personal }: StagePlan): void {
    if (!REGIONS_WITHOUT_OPTIMIZERS.includes(region)) return;
    const reason = "The stage's options say that its region has Glue table optimizers.";
    if (maintenance) Validations.of(this).acknowledge({ id: 'CloudFormation-Validate::F3006', reason });
    if (maintenance !== undefined || personal) return;
    if (!this.tables.some((table) => table instanceof IcebergTable && table._maintenance)) return;
    throw new LakehouseError(
      withId(
        'region-lacks-optimizers',
        `stage ${name} is in ${region}, where CloudFormation has no Glue table optimizers. In .projenrc.ts, give that ` +
          'stage maintenance: false and run npx projen; lakehouse health then says when a table needs OPTIMIZE or VACUUM. ' +
          'If the region has gained them, give it maintenance: true.',
      ),
    );
  }

  private addAccessStack({ lakehouse, settings: { name: stage, audit }, github }: StagePlan): AccessStack | undefined {
    const stackName = `${lakehouse}-${stage}-access`;
    return github && new AccessStack(this, ACCESS_STACK, { stackName, lakehouse, stage, audit, ...github });
  }

  private grantAccess(stack: AccessStack, plan: StagePlan): void {
    const { lakehouse, settings, tables } = plan;
    const stage = settings.name;
    const owned = (...kinds: (IcebergOwnership | undefined)[]): IcebergTable[] =>
      tables
        .filter(({ definition }) => kinds.includes(definition.ownership))
        .map(({ database, definition }) => this.table(`${database}.${definition.tableName}`))
        .filter((table) => table instanceof IcebergTable);
    grantPipeline(stack, {
      // CDK begins the name of a stack that the user adds with the stage's.
      stackPrefixes: [`${lakehouse}-${stage}-`, `${stage}-`],
      databases: [`${databasePrefixOf(lakehouse, settings)}*`, ...Object.values(settings.existing?.databases ?? {})],
      warehouse: this.warehouse,
      keyArn: this.encryptionKey?.keyArn,
      workgroup: this.workgroupName,
      fillWorkgroup: this.fillWorkgroupName,
      bootstrapQualifier: settings.bootstrapQualifier,
      imported: owned(IcebergOwnership.WATCHED, IcebergOwnership.ADOPTED),
      adopted: owned(IcebergOwnership.ADOPTED),
      views: plan.views.map(({ database, table }) => ({ database: plan.databases.get(database)!, table })),
    });
    this.s3Tables?.grantPipeline(stack);
    if (!plan.features.lakeFormation) return;
    permitPipeline(stack, this.databases, plan, this.tableBucket?.tableBucketName);
    permitCommits(owned(IcebergOwnership.ADOPTED), plan);
  }
}
