import * as path from 'node:path';
import { toTableInput } from '../../src/cloudformation/table-input';
import { currentLayout } from '../../src/iceberg/metadata';
import { LoopbackAws } from '../harness/aws/server';
import { cdkProject, lakehouse } from '../harness/cli';
import { writeFiles } from '../harness/folders';

/** An app that names no account or region, with tables called `t` under these construct ids. */
function appWith(...ids: string[]): string {
  return `
    const { App, RemovalPolicy, Stack } = require('aws-cdk-lib');
    const { Database } = require('aws-cdk-lib/aws-glue');
    const { IcebergTable, IcebergType } = require('projen-lakehouse/construct');
    const stack = new Stack(new App(), 'All');
    const common = { database: new Database(stack, 'Db', { databaseName: 'shop' }), removalPolicy: RemovalPolicy.DESTROY };
    const columns = [{ name: 'a', type: IcebergType.STRING }];
    new IcebergTable(stack, 'Other', { ...common, columns, tableName: 'other', location: 's3://lake/other/' });
    for (const id of ${JSON.stringify(ids)}) {
      new IcebergTable(stack, id, { ...common, columns, tableName: 't', location: 's3://lake/' + id + '/' });
    }`;
}

let aws: LoopbackAws;
let project: string;
beforeEach(async () => {
  aws = await new LoopbackAws().start();
  project = cdkProject({});
  await lock(appWith('First'));
});
afterEach(() => aws.stop());

async function lock(app: string, ...flags: string[]): Promise<void> {
  writeFiles(project, { 'app.js': app });
  expect(await lakehouse(project, ['lock', ...flags])).toMatchObject({ status: 0 });
}

async function deploy(env: NodeJS.ProcessEnv = {}) {
  const args = ['deploy', '--no-smoke', '--format', 'json'];
  return JSON.parse((await lakehouse(project, args, { ...aws.env, ...env })).stdout);
}

test.each([
  ['AWS_DEFAULT_REGION', 'ap-south-1', 'us-east-1'],
  // Only the CDK CLI reads this one.
  ['AMAZON_REGION', 'us-east-1', 'ap-south-1'],
])('the check and the CDK CLI use one region when %s differs from the profile', async (name, inProfile, inVariable) => {
  writeFiles(project, { config: `[default]\nregion = ${inProfile}\n` });
  const env = { AWS_REGION: undefined, AWS_CONFIG_FILE: path.join(project, 'config'), [name]: inVariable };
  expect(await deploy(env)).toMatchObject({ outcome: 'deployed' });
  expect([...aws.regions]).toEqual(['us-east-1']);
});

test('a stage that lags behind a retirement does not lose the next table of that name to it', async () => {
  expect(await deploy()).toMatchObject({ outcome: 'deployed' });
  await lock(appWith(), '--retire', 't');
  await lock(appWith('Second'));
  await lakehouse(project, ['pull', '--table', 't', '--recreate'], aws.env);
  const { outcome, findings } = await deploy();
  expect([outcome, findings.at(-1).message]).toEqual([
    'refused',
    'stack All still holds an earlier table of this name, and would delete the new one in its place',
  ]);
  await lock(appWith(), '--retire', 't');
  expect(await deploy()).toMatchObject({ outcome: 'deployed' });
  await lock(appWith('Second'));
  expect(await deploy()).toMatchObject({ outcome: 'deployed' });
});

async function pullAfterEngineAdds(name: string) {
  await deploy();
  const address = { catalogId: aws.account.environment.account, database: 'shop', table: 't' };
  const { metadata } = aws.entries.load(address)!;
  const layout = currentLayout(metadata);
  const columns = [...layout.columns, { id: 2, name, type: 'string', required: false }];
  aws.account.glue.updateTable(address, toTableInput({ ...layout, columns }, metadata.location), '2');
  return lakehouse(project, ['pull', '--table', 't'], aws.env);
}

test("pull prints an engine's column, and does not advise running itself for that", async () => {
  const { status, stdout } = await pullAfterEngineAdds('theirs');
  expect([status, stdout]).toEqual([
    1,
    expect.stringMatching(/name: 'theirs'.*add the declaration above\..*--discard theirs/s),
  ]);
});

test('pull offers no declaration for a column whose name Iceberg reserves', async () => {
  const { stdout } = await pullAfterEngineAdds('_file');
  expect(stdout).toContain('Rename it in the live table');
  expect(stdout).not.toContain("name: '_file'");
});
