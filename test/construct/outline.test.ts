import { Stack } from 'aws-cdk-lib';
import type { AppStage } from '../../src/assembly/app';
import { CONTEXT } from '../../src/assembly/context';
import { readTemplate, recordsOf } from '../../src/assembly/read-assembly';
import { LEFT_OUT_RECORD, type LeftOutRecord, TABLE_RECORD, type TableRecord } from '../../src/assembly/records';
import { templateSizeOf } from '../../src/assembly/template-size';
import { IcebergTable, IcebergType } from '../../src/construct';
import { lakeWith, resourcesOf, synthLake, tableFile } from '../harness/lake-app';
import { ENV } from '../harness/synth';

const COLUMNS =
  "columns: Array.from({ length: 30 }, (_, at) => ({ name: 'c' + at, type: IcebergType.LONG, doc: 'Why' }))";
const lakeOf = (amount: number) =>
  lakeWith(
    Object.fromEntries(
      Array.from({ length: amount }, (_, at) => [`tables/sales/t${at}.ts`, tableFile(`t${at}`, COLUMNS)]),
    ),
  );

describe('an outline', () => {
  const lake = lakeOf(40);
  const project = { stages: [{ name: 'dev' }, { name: 'pre-prod', ...ENV }] };
  const stackOf = ({ stacks }: AppStage) => stacks.find((stack) => stack.path.endsWith('/sales'))!;
  const run = <Result>(outline: unknown, read: (stage: AppStage) => Result) =>
    synthLake(lake, project, { [CONTEXT.outline]: outline }).stages.map(read);

  test('has the records of a whole run, and the size of its templates to within 3%', () => {
    const read = (stage: AppStage) => {
      const stack = stackOf(stage);
      const leftOut = recordsOf<LeftOutRecord>([stack], LEFT_OUT_RECORD).flatMap(({ data }) =>
        Object.values(data.bytes),
      );
      const { resources, bytes } = templateSizeOf(stack);
      return {
        tables: stage.tables.map(({ stack: _, ...table }) => table),
        records: stack.records.filter(({ type }) => type !== LEFT_OUT_RECORD && type !== TABLE_RECORD),
        resources: resources + leftOut.length,
        bytes: leftOut.reduce((sum, each) => sum + each, bytes),
      };
    };
    const [whole, outlined] = [run(undefined, read), run(true, read)];
    expect(outlined).toEqual(whole.map((each) => ({ ...each, bytes: expect.any(Number) })));
    expect(
      outlined.map(({ bytes }, at) => bytes / whole[at].bytes).filter((ratio) => Math.abs(ratio - 1) > 0.03),
    ).toEqual([]);
  });

  test("records a file's declaration once, and that of each table which the app declares itself", () => {
    const { stages } = synthLake(lakeOf(1), project, { [CONTEXT.outline]: true }, (_, [dev]) => {
      const [stack, database] = [new Stack(dev, 'Own'), dev.database('sales')];
      for (const name of ['a', 'b']) {
        const columns = [{ name, type: IcebergType.LONG }];
        new IcebergTable(stack, name, { database, tableName: name, location: `s3://own/${name}/`, columns });
      }
    });
    const columns = stages.map(({ stacks }) =>
      recordsOf<Partial<TableRecord>>(stacks, TABLE_RECORD).map(({ data }) => data.declaration?.columns[0].name),
    );
    expect(columns).toEqual([['c0', 'a', 'b'], [undefined]]);
  });

  test('keeps whole the stage that a command reads, which by default is the first', () => {
    const tablesIn = (stage: AppStage) => resourcesOf(stage, 'AWS::Glue::Table').length;
    expect([run('', tablesIn), run('pre-prod', tablesIn)]).toEqual([
      [40, 0],
      [0, 40],
    ]);
    const templateOf = (stage: AppStage) => readTemplate(stackOf(stage));
    expect(run('pre-prod', templateOf)[1]).toEqual(run(undefined, templateOf)[1]);
  });
});
