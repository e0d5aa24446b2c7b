import { loadApp } from '../../src/assembly/load-app';
import { readTemplate } from '../../src/assembly/read-assembly';

/** A stock app's `main.ts` with a generated repository's stages and tables, as raw `CfnTable`s. */
export function rawTwinOf(repository: string): string {
  const inCamelCase = (value: any, key = ''): any => {
    if (key === 'Location') return 's3://bucket/table/';
    if (Array.isArray(value)) return value.map((item) => inCamelCase(item));
    if (typeof value !== 'object' || key === 'Properties') return value;
    return Object.fromEntries(
      Object.entries(value).map(([name, member]) => [name[0].toLowerCase() + name.slice(1), inCamelCase(member, name)]),
    );
  };
  const { stages } = loadApp({ cwd: repository });
  const tables = stages[0].tables.map(({ stack, resource }) => {
    const { CatalogId: _, ...properties } = readTemplate(stack).Resources![resource!.logicalId].Properties!;
    return inCamelCase(properties);
  });
  return `import { App, Stack, Stage } from 'aws-cdk-lib';
import { CfnDatabase, CfnTable, CfnTableProps } from 'aws-cdk-lib/aws-glue';
import { Bucket } from 'aws-cdk-lib/aws-s3';
import { Construct } from 'constructs';

const TABLES: Omit<CfnTableProps, 'catalogId'>[] = ${JSON.stringify(tables, null, 2)};

export class MyStack extends Stack {
  constructor(scope: Construct, id: string) {
    super(scope, id);
    new Bucket(this, 'Warehouse');
    new CfnDatabase(this, 'Database', { catalogId: this.account, databaseInput: { name: 'sales' } });
    for (const table of TABLES) new CfnTable(this, table.name!, { catalogId: this.account, ...table });
  }
}

const app = new App();
for (const name of ${JSON.stringify(stages.map(({ name }) => name))}) new MyStack(new Stage(app, name), 'Tables');
app.synth();
`;
}
