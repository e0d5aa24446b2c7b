import * as fs from 'node:fs';
import * as path from 'node:path';
import { App, Duration, Size, Stack, Validations } from 'aws-cdk-lib';
import { Annotations, Match, Template } from 'aws-cdk-lib/assertions';
import { Database } from 'aws-cdk-lib/aws-glue';
import { Stream } from 'aws-cdk-lib/aws-kinesis';
import { Key } from 'aws-cdk-lib/aws-kms';
import { AwsSolutionsChecks } from 'cdk-nag';
import { CONTEXT } from '../../src/assembly/context';
import { streamsOf } from '../../src/assembly/streams';
import {
  IcebergDeliveryStream,
  IcebergFormatVersion,
  IcebergNamespace,
  IcebergPartitionTransform,
  IcebergS3Table,
  IcebergTable,
  IcebergTableBucket,
  IcebergType,
} from '../../src/construct';
import { folderWith } from '../harness/folders';
import { lakeWith, resourcesOf, synthLake, tableFile } from '../harness/lake-app';

const STREAM = 'AWS::KinesisFirehose::DeliveryStream';
const folder = folderWith({ 'orders.ts': '' });
const transform = { entry: path.join(folder, 'orders.ts') };
const COLUMNS = [
  { name: 'id', type: IcebergType.LONG, required: true },
  { name: 'at', type: IcebergType.TIMESTAMPTZ },
];

function build(streamProps: (stack: Stack) => object = () => ({}), tableProps: object = {}, context: object = {}) {
  const app = new App({
    outdir: folderWith(),
    context: { [CONTEXT.locks]: folder, [CONTEXT.lenient]: true, ...context },
  });
  const stack = new Stack(app, 'Lake', { env: { account: '111111111111', region: 'eu-west-1' } });
  const table = new IcebergTable(stack, 'Orders', {
    database: new Database(stack, 'Sales', { databaseName: 'sales' }),
    tableName: 'orders',
    location: 's3://lake/orders/',
    columns: COLUMNS,
    identifierFieldNames: ['id'],
    ...tableProps,
  });
  const stream = new IcebergDeliveryStream(stack, 'Feed', { table, ...streamProps(stack) });
  const all = (type: string): any[] => Object.values(Template.fromStack(stack).findResources(type));
  return { app, stack, stream, all };
}

test('with only a table, it appends what producers put, and keeps what fails', () => {
  const { all } = build();
  expect(all(STREAM)[0].Properties).toMatchObject({
    DeliveryStreamType: 'DirectPut',
    IcebergDestinationConfiguration: {
      BufferingHints: { IntervalInSeconds: 300, SizeInMBs: 5 },
      ProcessingConfiguration: { Enabled: false },
      s3BackupMode: 'FailedDataOnly',
      CloudWatchLoggingOptions: { Enabled: true },
    },
  });
  const { CatalogConfiguration, DestinationTableConfigurationList } =
    all(STREAM)[0].Properties.IcebergDestinationConfiguration;
  expect(JSON.stringify(CatalogConfiguration)).toContain(':glue:eu-west-1:111111111111:catalog"');
  expect(DestinationTableConfigurationList).toEqual([
    { DestinationDatabaseName: expect.anything(), DestinationTableName: 'orders' },
  ]);
  expect(all('AWS::S3::Bucket')).toMatchObject([
    { DeletionPolicy: 'RetainExceptOnCreate', UpdateReplacePolicy: 'Retain' },
  ]);
  expect(all('AWS::CloudWatch::Alarm').map(({ Properties }) => Properties.MetricName)).toEqual([
    'DeliveryToIceberg.FailedRowCount',
    'DeliveryToIceberg.DataFreshness',
  ]);
});

test('an upsert from Kinesis waits for its table and its policy, and has only narrow grants', () => {
  const { all } = build((stack) => ({
    upsert: true,
    transform,
    source: new Stream(stack, 'Source', { encryptionKey: new Key(stack, 'Key') }),
  }));
  const [{ Properties, DependsOn }] = all(STREAM);
  expect(Properties.DeliveryStreamType).toBe('KinesisStreamAsSource');
  expect(Properties.IcebergDestinationConfiguration.DestinationTableConfigurationList[0].UniqueKeys).toEqual(['id']);
  expect(DependsOn.map((id: string) => id.slice(0, -8))).toEqual(['FeedRoleDefaultPolicy', 'FeedRole', 'Orders']);
  expect(all('AWS::Lambda::Function')[0].DependsOn.join()).toContain('Orders');
  expect(all('AWS::CloudWatch::Alarm')).toHaveLength(4);

  const policies = all('AWS::IAM::Policy').map(({ Properties }) => Properties.PolicyDocument.Statement);
  const [ofFunction, ofFirehose] = policies.map((statements) => statements.flatMap(({ Action }: any) => Action));
  expect(ofFunction.sort()).toEqual(['logs:CreateLogStream', 'logs:PutLogEvents', 's3:PutObject']);
  expect(ofFirehose).toEqual(
    expect.arrayContaining(['glue:UpdateTable', 'kinesis:GetRecords', 'kms:Decrypt', 'lambda:InvokeFunction']),
  );
  expect(ofFirehose.join()).not.toContain('*');
  expect(policies.flat().flatMap(({ Resource }) => Resource)).not.toContain('*');
});

test('into S3 Tables under Lake Formation, it names the nested catalog and waits for its permissions', () => {
  const { all } = build((stack) => {
    const tableBucket = new IcebergTableBucket(stack, 'Bucket', { tableBucketName: 'lake' });
    const namespace = new IcebergNamespace(stack, 'Namespace', { tableBucket, namespaceName: 'web' });
    return {
      table: new IcebergS3Table(stack, 'Hits', { namespace, tableName: 'hits', columns: COLUMNS, lakeFormation: {} }),
    };
  });
  const [{ Properties, DependsOn }] = all(STREAM);
  const destination = Properties.IcebergDestinationConfiguration;
  expect(JSON.stringify(destination.CatalogConfiguration)).toContain(':111111111111:catalog/s3tablescatalog/lake"');
  expect(destination.DestinationTableConfigurationList).toEqual([
    { DestinationDatabaseName: 'web', DestinationTableName: 'hits' },
  ]);
  expect(DependsOn.join()).toMatch(/HitsLakeFormationRead.*HitsLakeFormationWrite.*,Hits\w{8}$/);
  expect(DependsOn.join()).toMatch(/LakeFormationCatalog.*LakeFormationDatabase/);
  const described = all('AWS::LakeFormation::PrincipalPermissions').map(({ Properties }) => Properties.Resource);
  const catalog = '111111111111:s3tablescatalog/lake';
  expect(described).toEqual(
    expect.arrayContaining([{ Catalog: { Id: catalog } }, { Database: { CatalogId: catalog, Name: 'web' } }]),
  );
  expect(JSON.stringify(all('AWS::IAM::Policy'))).toMatch(/s3tables:PutTableData.*lakeformation:GetDataAccess/);
});

test.each<[object, object, string]>([
  [
    {},
    { formatVersion: IcebergFormatVersion.V3 },
    'the table is in format version 3, and Firehose writes only version 2',
  ],
  [{}, { dataFormat: 'orc' }, 'Firehose writes only Parquet'],
  [{}, { database: { databaseName: 'my-lake' } }, "'my-lake' has a hyphen"],
  [
    { upsert: true, transform },
    { identifierFieldNames: [] },
    'upsert needs a key; give the table identifierFieldNames',
  ],
  [{ upsert: true, transform, appendOnly: true }, {}, 'upsert cannot go with appendOnly'],
  [{ upsert: true }, {}, 'upsert needs a transform'],
  [
    { upsert: true, transform },
    { columns: [...COLUMNS, { name: 'buyer', type: IcebergType.struct(COLUMNS) }] },
    'the key id shares its name with buyer.id',
  ],
  [{ bufferSize: Size.mebibytes(129) }, {}, 'bufferSize must be from 1 to 128 whole MiB, not 129'],
  [{ bufferSize: Size.kibibytes(1536) }, {}, 'bufferSize must be from 1 to 128 whole MiB, not 1.5'],
  [{ bufferInterval: Duration.minutes(16) }, {}, 'bufferInterval must be from 0 to 900 whole seconds, not 960'],
  [
    { retryDuration: Duration.hours(3), deliveryStreamName: 'a b' },
    {},
    'has 2 faults:\n  - retryDuration must be from 0 to 7200',
  ],
  [
    { transform: { ...transform, bufferSize: Size.mebibytes(4) } },
    {},
    'transform.bufferSize must be from 0.2 to 3 MiB, not 4',
  ],
  [{ transform: { ...transform, timeout: Duration.minutes(6) } }, {}, 'transform.timeout must be from 1 to 300'],
  [{ transform: { ...transform, memorySize: 64 } }, {}, 'transform.memorySize must be from 128 to 10240 whole MiB'],
  [{ bufferInterval: 60 }, {}, 'bufferInterval must be a Duration, such as Duration.minutes(1)'],
  [{ bufferSize: 5 }, {}, 'bufferSize must be a Size, such as Size.mebibytes(1)'],
  [
    { transform: { entry: 'nowhere.ts' } },
    {},
    "transform.entry is 'nowhere.ts', but there is no such file; create it, even empty,",
  ],
])('refuses what Firehose cannot do: %#', (streamProps, tableProps, message) => {
  expect(() => build(() => streamProps, tableProps)).toThrow(message);
});

test('refuses a table whose columns it cannot know', () => {
  const attributes = { database: { databaseName: 'sales' }, tableName: 'theirs', location: 's3://lake/theirs/' };
  expect(() =>
    build((stack) => ({ table: IcebergTable.fromIcebergTableAttributes(stack, 'Theirs', attributes) })),
  ).toThrow("stream 'Feed' (Lake/Feed): its table must be declared in the same stage");
});

test('a stream in another stack waits for the stack that declares an adopted table', () => {
  const { app, stack } = build(undefined, { ownership: 'adopted', database: { databaseName: 'sales' } });
  const other = new Stack(app, 'Streams', { env: { account: stack.account, region: stack.region } });
  new IcebergDeliveryStream(other, 'Feed', { table: stack.node.findChild('Orders') as IcebergTable });
  expect(other.dependencies).toEqual([stack]);
});

test('warns when an upsert is partitioned by something other than its key', () => {
  const warnings = (sourceColumn: string) => {
    const { stack } = build(() => ({ upsert: true, transform }), {
      partitionSpec: [{ sourceColumn, transform: IcebergPartitionTransform.bucket(4) }],
    });
    return Annotations.fromStack(stack).findWarning('*', Match.stringLikeRegexp('must never change for a key'));
  };
  expect([warnings('at').length, warnings('id').length]).toEqual([1, 0]);
});

test("it passes cdk-nag's AwsSolutions pack", () => {
  const { app } = build((stack) => ({
    upsert: true,
    transform,
    source: Stream.fromStreamArn(stack, 'Source', 'arn:aws:kinesis:eu-west-1:111111111111:stream/changes'),
  }));
  new IcebergDeliveryStream(app.node.findChild('Lake'), 'Direct', {
    table: app.node.findChild('Lake').node.findChild('Orders') as IcebergTable,
  });
  Validations.of(app).addPlugins(new AwsSolutionsChecks(app));
  const report = JSON.parse(fs.readFileSync(path.join(app.synth().directory, 'validation-report.json'), 'utf8'));
  expect(report.pluginReports.flatMap((plugin: any) => plugin.violations)).toEqual([]);
});

describe('in a table file', () => {
  const stages = [{ name: 'dev' }, { name: 'prod' }];
  const synth = (stream: string, context = {}) =>
    synthLake(lakeWith({ 'tables/sales/orders.ts': tableFile('orders', `stream: ${stream}`) }), { stages }, context)
      .stages;

  test('each stage has the stream, and a personal one can be deleted with it', () => {
    const [dev, prod, personal] = synth("{ kinesisStreams: { prod: 'changes' } }", {
      [CONTEXT.personalStage]: 'personal-ann',
    });
    expect(streamsOf(dev)).toMatchObject([{ path: 'sales/orders/Stream', table: { name: 'sales.orders' } }]);
    expect(resourcesOf(dev, STREAM)[0].Properties.DeliveryStreamName).toBe('my-lake-dev-sales-orders');
    expect(JSON.stringify(resourcesOf(prod, STREAM)[0].Properties.KinesisStreamSourceConfiguration)).toContain(
      ':stream/changes',
    );
    expect(
      resourcesOf(dev, 'AWS::S3::Bucket').map(({ Properties }) => JSON.stringify(Properties).includes('aws:kms')),
    ).toEqual([true, true]);
    expect(resourcesOf(personal).filter(({ DeletionPolicy }) => /Retain/.test(DeletionPolicy))).toEqual([]);
  });

  test('a mistyped stage is refused with the file', () => {
    expect(() => synth("{ kinesisStreams: { prd: 'changes' } }")).toThrow(
      "orders.ts: [stream-options-invalid] kinesisStreams names no stage 'prd'; did you mean 'prod'?",
    );
  });
});
