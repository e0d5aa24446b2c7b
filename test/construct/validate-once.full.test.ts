import * as fs from 'node:fs';
import * as path from 'node:path';
import { CloudFormationValidatePlugin } from 'aws-cdk-lib';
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
  const misspell = (stage: LakehouseStage) =>
    (stage.table('sales.t2').node.findChild('Retention') as any).addPropertyOverride(
      'TableOptimizerConfiguration.Days',
      1,
    );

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
    expect([found, validated]).toEqual([[expect.stringContaining('F3002')], [['prod/sales', 't0', 't2']]]);
    expect([violations(([, prod]) => misspell(prod)), validated]).toEqual([found, []]);
  });
});
