import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import * as path from 'node:path';
import ts from 'typescript';
import { rowTypeSource } from '../../src/codegen/row-type';
import * as constructs from '../../src/construct';
import { DEPLOYING } from '../../src/findings/catalogue/deploying';
import { LOCKING } from '../../src/findings/catalogue/locking';
import { field, table } from '../evolution/shapes';
import { cdkProject } from '../harness/cli';
import { folderWith, REPOSITORY } from '../harness/folders';
import { blocksOf, FILES, PAGES, read } from './pages';

const GENERATED = ['api', 'commands', 'findings', 'sql-functions'];

/** What a fragment takes for granted. */
const SURROUNDINGS = `
import { type App, Stack, Validations } from 'aws-cdk-lib';
import { SnsAction } from 'aws-cdk-lib/aws-cloudwatch-actions';
import { Role, ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import { AwsSolutionsChecks } from 'cdk-nag';
import { LakehouseProject, type LakehouseProjectOptions } from 'projen-lakehouse';
import { ${Object.keys(constructs)}, type IcebergTableProps, type TableDefinition } from 'projen-lakehouse/construct';
declare const app: App, stack: Stack, table: IcebergTable, analyst: Role, otherProps: IcebergTableProps;
declare const topic: import('aws-cdk-lib/aws-sns').ITopic, kinesisStream: import('aws-cdk-lib/aws-kinesis').IStream;
`;

function asModule(code: string): string {
  if (/^\s*import /.test(code)) return `${code}\ntype ChangeEvent = any;`;
  if (/^export /.test(code)) return SURROUNDINGS + code;
  if (/^\s*\{ name:/.test(code)) return asModule(`columns: [\n${code}],`);
  const members = /^(stages|publishDictionary):/.test(code)
    ? 'LakehouseProjectOptions'
    : /^\w+:/.test(code) && 'TableDefinition';
  if (members) return `${SURROUNDINGS}const members: Partial<${members}> = {\n${code}};`;
  return `${SURROUNDINGS}function inStack(this: Stack) {\n${code.replace('// ...', '...otherProps,')}}`;
}

test('every TypeScript example compiles', () => {
  const payments = table(
    [field('payment_id', 'long!'), field('amount', 'decimal(12,2)'), field('changed_at', 'timestamptz')],
    {
      identifiers: ['payment_id'],
    },
  );
  const examples = blocksOf('ts').map(({ page, code }, index) => [
    `${path.basename(page, '.md')}-${index}.ts`,
    asModule(code),
  ]);
  const folder = cdkProject({
    ...Object.fromEntries(examples),
    'payments.row.ts': rowTypeSource('billing.payments', payments),
  });
  const program = ts.createProgram(
    examples.map(([file]) => path.join(folder, file)),
    {
      ...{
        strict: true,
        // As in a generated repository.
        noUnusedParameters: true,
        noEmit: true,
        skipLibCheck: true,
        target: ts.ScriptTarget.ES2022,
        module: ts.ModuleKind.Node16,
      },
      types: ['jest', 'node'],
      typeRoots: [path.join(REPOSITORY, 'node_modules/@types')],
      paths: {
        'projen-lakehouse': [`${REPOSITORY}/src/index.ts`],
        'projen-lakehouse/*': [`${REPOSITORY}/src/*/index.ts`],
      },
    },
  );
  const faults = examples.flatMap(([file]) => {
    const source = program.getSourceFile(path.join(folder, file));
    const diagnostics = [...program.getSyntacticDiagnostics(source), ...program.getSemanticDiagnostics(source)];
    return diagnostics.map(({ messageText }) => `${file}: ${ts.flattenDiagnosticMessageText(messageText, ' ')}`);
  });
  expect(examples.length).toBeGreaterThan(15);
  expect(faults).toEqual([]);
});

test('every link leads to a page and a heading', () => {
  const anchorsOf = (page: string) =>
    [...read(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );
  const broken = PAGES.flatMap((page) =>
    [...read(page).matchAll(/\]\((?!https:)([^)#]*)(?:#([^)]*))?\)/g)].flatMap(([link, file, anchor]) => {
      const target = file ? path.join(path.dirname(page), file) : page;
      return [...PAGES, ...FILES, 'CONTRIBUTING.md'].includes(target) && (!anchor || anchorsOf(target).includes(anchor))
        ? []
        : [`${page}: ${link}`];
    }),
  );
  expect(broken).toEqual([]);
});

test('the list of findings gives a fix for each one of lock and of deploy', () => {
  const rows = read('docs/findings.md').split('\n');
  const hasFix = (id: string) => rows.some((row) => row.startsWith(`| \`${id}\` |`) && row.includes(' Fix: '));
  expect(Object.keys({ ...LOCKING, ...DEPLOYING }).filter((id) => !hasFix(id))).toEqual([]);
});

describe('the written pages', () => {
  const written = [...PAGES, 'CONTRIBUTING.md'].filter((page) => !GENERATED.includes(path.basename(page, '.md')));
  const wordsOf = (page: string) => read(page).trim().split(/\s+/).length;

  test('stay under 26,000 words in all', () => {
    expect(written.reduce((sum, page) => sum + wordsOf(page), 0)).toBeLessThan(26_000);
  });

  test('have at most 1,200 words each, but for the architecture', () => {
    expect(written.filter((page) => page !== 'docs/architecture.md' && wordsOf(page) > 1200)).toEqual([]);
  });
});

test('the README leads to every page', () => {
  expect(FILES.filter((file) => !read('README.md').includes(`](${file}`))).toEqual([]);
});

test.each(GENERATED)('docs/%s.md is what npx projen docs writes', (name) => {
  const fresh = path.join(folderWith(), 'fresh.md');
  execFileSync(process.execPath, [path.join(REPOSITORY, `scripts/${name}-reference.mjs`), fresh]);
  expect(read(`docs/${name}.md`)).toBe(fs.readFileSync(fresh, 'utf8'));
});

test('every file and folder that the architecture names exists', () => {
  const named = [...read('docs/architecture.md').matchAll(/`([a-z-]+(?:\/[\w-]+)+(?:\.\w+)*\/?)`/g)].map(
    ([, file]) => file,
  );
  expect(named.length).toBeGreaterThan(30);
  expect(named.filter((file) => !['', 'src'].some((top) => fs.existsSync(path.join(REPOSITORY, top, file))))).toEqual(
    [],
  );
});
