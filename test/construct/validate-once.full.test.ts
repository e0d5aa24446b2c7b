import * as fs from 'node:fs';
import * as path from 'node:path';
import { type CfnResource, CloudFormationValidatePlugin } from 'aws-cdk-lib';
import { lockTables } from '../../src/actions/lock/lock';
import { CONTEXT } from '../../src/assembly/context';
import type { LakehouseStage } from '../../src/construct';
import { lakeWith, synthLake, tableFile } from '../harness/lake-app';
import { violationsIn } from '../harness/synth';

describe("CDK's validator, in an app that runs as a process", () => {
  const lake = lakeWith(
    Object.fromEntries(['t0', 't1', 't2'].map((name) => [`tables/sales/${name}.ts`, tableFile(name)])),
  );
  const project = { stages: [{ name: 'dev' }, { name: 'prod' }] };
  let validated: string[][];
  let optimized: string[];
  const violations = (extend?: (stages: LakehouseStage[]) => void) => {
    [validated, optimized] = [[], []];
    const synth = () => synthLake(lake, project, { [CONTEXT.lenient]: false }, (_, stages) => extend?.(stages));
    return violationsIn(path.join(lake, 'cdk.out'), synth);
  };
  const childOf = (stage: LakehouseStage, table: string, id: string) =>
    stage.table(`sales.${table}`).node.findChild(id) as CfnResource;
  const misspell = (stage: LakehouseStage, table = 't2') =>
    childOf(stage, table, 'Retention').addPropertyOverride('TableOptimizerConfiguration.Days', 1);

  beforeAll(() => {
    lockTables({ projectDir: lake, locksDir: path.join(lake, 'locks'), assemblyDir: '', ...synthLake(lake, project) });
    process.env.CDK_OUTDIR = path.join(lake, 'cdk.out');
    jest.spyOn(process, 'cwd').mockReturnValue(lake);
    const { validate } = CloudFormationValidatePlugin.prototype;
    jest.spyOn(CloudFormationValidatePlugin.prototype, 'validate').mockImplementation(function (
      this: unknown,
      context,
    ) {
      for (const { stackConstructPath, templatePath } of context.stackTemplates) {
        const template = fs.readFileSync(templatePath, 'utf8');
        validated.push([stackConstructPath, ...(template.match(/(?<="Name":")t\d/g) ?? [])]);
        optimized.push(...new Set(template.match(/(?<="TableName":")t\d/g)));
      }
      return validate.call(this, context);
    });
  });
  afterAll(() => {
    delete process.env.CDK_OUTDIR;
    jest.restoreAllMocks();
  });

  test("sees each table once, but for one that has each stage's names, and no template twice", () => {
    expect(violations()).toEqual([]);
    expect(validated).toEqual([
      ['dev/Storage'],
      ['dev/sales', 't0', 't1', 't2'],
      ['prod/Storage'],
      ['prod/sales', 't0'],
    ]);
    expect(optimized).toEqual(['t0']);
    expect([violations(), validated]).toEqual([[], []]);
  });

  test('finds a fault that only the last stage has, and reports it again from the cache', () => {
    const found = violations(([, prod]) => misspell(prod));
    expect(found).toEqual([expect.stringContaining('F3002')]);
    expect(validated).toEqual([
      ['prod/sales', 't0', 't2'],
      ['dev/sales', 't0', 't1', 't2'],
      ['prod/sales', 't0', 't1', 't2'],
    ]);
    expect([violations(([, prod]) => misspell(prod)), validated]).toEqual([found, []]);
  });

  test('reports a fault for every table and stage that has it', () => {
    violations((stages) => {
      for (const stage of stages) for (const table of ['t1', 't2']) misspell(stage, table);
    });
    const report = fs.readFileSync(path.join(lake, 'cdk.out/validation-report.json'), 'utf8');
    expect([...new Set(report.match(/\w+\/sales\/t\d\/Retention/g))].sort()).toEqual(
      ['dev/sales/t1', 'dev/sales/t2', 'prod/sales/t1', 'prod/sales/t2'].map((table) => `${table}/Retention`),
    );
  });

  const ORPHANS = 'Properties.TableOptimizerConfiguration.OrphanFileDeletionConfiguration.IcebergConfiguration';
  test.each([
    ['Orphans', `${ORPHANS}.Location`, ['s3://bucket/t2/']],
    ['Compaction', 'Properties.TableName', undefined],
    ['Orphans', 'Properties.CatalogId', undefined],
    ['Retention', 'Properties.DatabaseName', { Ref: 'Nothing' }],
    ['Compaction', 'DependsOn', ['Nothing']],
    ['Retention', 'Properties.TableName', 't1'],
    ['Resource', 'Properties.DatabaseName', { Ref: 'Nothing' }],
    ['Resource', 'Properties.OpenTableFormatInput.IcebergInput.IcebergTableInput.Location', ['s3://bucket/t2/']],
  ])('finds the fault when the last %s has its %s overridden with %j', (child, member, value) => {
    expect(violations(([, prod]) => childOf(prod, 't2', child).addOverride(member, value))).not.toEqual([]);
  });
});
