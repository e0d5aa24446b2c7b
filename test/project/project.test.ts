import { execSync } from 'node:child_process';
import * as fs from 'node:fs';
import * as path from 'node:path';
import { javascript, Logger, type Project } from 'projen';
import { AFTER_SYNTH, freshAssembly } from '../../src/assembly/after-synth';
import { findCdkProject } from '../../src/assembly/cdk-project';
import { COMMANDS } from '../../src/cli/commands';
import { OPTIONAL_PACKAGES } from '../../src/support/optional';
import { folderWith, REPOSITORY, writeFiles } from '../harness/folders';
import { contentsOf, synthProject, TWO_ACCOUNTS } from '../harness/lakehouse-project';

describe("the user's files", () => {
  test('a second run changes nothing', () => {
    const { outdir } = synthProject(TWO_ACCOUNTS);
    const first = contentsOf(outdir);
    synthProject(TWO_ACCOUNTS, outdir);
    expect(contentsOf(outdir)).toEqual(first);
  });

  test('are written once, and neither an edit nor a deletion is undone', () => {
    const project = synthProject();
    const deleted = ['src/tables', 'samples', 'smoke', 'README.md', 'test/lakehouse.test.ts', 'src/main.ts'];
    expect(deleted.filter(project.has)).toEqual(deleted);
    writeFiles(project.outdir, { 'src/main.ts': '// mine' });
    synthProject({}, project.outdir);
    expect(project.text('src/main.ts')).toBe('// mine');
    for (const name of deleted) fs.rmSync(path.join(project.outdir, name), { recursive: true });
    synthProject({}, project.outdir);
    expect(deleted.filter(project.has)).toEqual([]);
  });

  test('a file that is there at creation is kept', () => {
    expect(synthProject({}, folderWith({ 'README.md': '# ours' })).text('README.md')).toBe('# ours');
  });

  test("git keeps a database whatever its name, and the package's copy", () => {
    const { outdir } = synthProject();
    const files = [
      'src/tables/coverage/a.ts',
      'locks/coverage/a.json',
      'samples/pids/a.csv',
      'vendor/projen-lakehouse-1.tgz',
    ];
    writeFiles(outdir, Object.fromEntries([...files, '.lakehouse/a', 'coverage/a'].map((file) => [file, ''])));
    const listed = execSync('git init --quiet && git ls-files --others --exclude-standard', {
      cwd: outdir,
      encoding: 'utf8',
    }).split('\n');
    expect(listed).toEqual(expect.arrayContaining(files));
    expect(listed.filter((file) => file.endsWith('/a'))).toEqual([]);
  });

  test('the package that projen new installed is not announced as removed', () => {
    const own = { 'projen-lakehouse': '^1.0.0' };
    const outdir = folderWith({ 'package.json': JSON.stringify({ devDependencies: own }) });
    const warn = jest.spyOn(Logger.prototype, 'warn');
    const __new__ = { fqn: 'projen.typescript.TypeScriptAppProject', args: {}, comments: 'none' };
    const project = synthProject({ __new__, devDeps: ['projen-lakehouse'] } as any, outdir);
    expect(warn).not.toHaveBeenCalled();
    warn.mockRestore();
    expect(project.json('package.json').dependencies).toMatchObject(own);
  });

  test('the samples can be left out', () => {
    const project = synthProject({ sampleCode: false });
    expect(['src/main.ts', 'src/tables', 'samples', 'smoke'].filter(project.has)).toEqual(['src/main.ts']);
    expect(project.text('README.md')).not.toContain('sample tables');
  });

  test('the README names only tasks that exist', () => {
    const project = synthProject(TWO_ACCOUNTS);
    const named = [...project.text('README.md').matchAll(/npx projen ([a-z][\w:<>-]+)/g)];
    expect(named.length).toBeGreaterThan(5);
    expect(named.map(([, task]) => task.replace('<stage>', 'prod')).filter((task) => !project.steps(task))).toEqual([]);
  });
});

describe('feature flags', () => {
  const FLAG = '@aws-cdk/aws-iam:minimizePolicies';

  test('are those recommended at creation, and one that is recommended later stays off', () => {
    const project = synthProject();
    expect(project.json('cdk.json').context).toMatchObject(require('aws-cdk-lib/recommended-feature-flags.json'));
    const { [FLAG]: _, ...older } = project.json('cdk.flags.json');
    writeFiles(project.outdir, { 'cdk.flags.json': `\ufeff${JSON.stringify(older)}` });
    synthProject({}, project.outdir);
    expect(project.json('cdk.json').context[FLAG]).toBeUndefined();

    fs.rmSync(path.join(project.outdir, 'cdk.flags.json'));
    synthProject({}, project.outdir);
    expect(project.json('cdk.flags.json')).toEqual(older);
  });

  test('a damaged file is refused and left as it is', () => {
    const outdir = folderWith({ 'cdk.flags.json': '[]' });
    expect(() => synthProject({}, outdir)).toThrow('cdk.flags.json is not valid (it is not an object); repair it');
    expect(contentsOf(outdir)).toEqual({ 'cdk.flags.json': '[]' });
  });
});

describe('dependencies', () => {
  test('include what commands load, at the tested versions, unless the user names another', () => {
    const { devDependencies } = synthProject({ devDeps: ['esbuild@0.28.0'] }).json('package.json');
    expect(devDependencies).toMatchObject({ ...OPTIONAL_PACKAGES, esbuild: '0.28.0' });
    expect(Object.keys(devDependencies).filter((name) => /^(ts-jest|ts-node|eslint)$/.test(name))).toEqual([]);
  });

  test("this package's source is what package.json says, unless the rc file holds it", () => {
    const manifest = JSON.stringify({ dependencies: { 'projen-lakehouse': 'git+https://example.com/lake.git#v2' } });
    const options = { packageManager: javascript.NodePackageManager.NPM };
    const kept = synthProject(options, folderWith({ 'package.json': manifest })).json('package.json');
    expect(kept.dependencies['projen-lakehouse']).toBe('git+https://example.com/lake.git#v2');
    const held = synthProject(
      { ...options, devDeps: ['projen-lakehouse@1.2.3'] },
      folderWith({ 'package.json': manifest }),
    );
    expect(held.json('package.json').dependencies['projen-lakehouse']).toBe('1.2.3');
    expect(held.json('package.json').devDependencies['projen-lakehouse']).toBeUndefined();
  });
});

test('no dependency is left without a version, here or in a generated repository', () => {
  const generated = [{}, { packageManager: javascript.NodePackageManager.PNPM, cdcExample: true }];
  const open = [REPOSITORY, ...generated.map((options) => synthProject(options).outdir)].map((folder) =>
    JSON.parse(fs.readFileSync(path.join(folder, '.projen/deps.json'), 'utf8')).dependencies.filter(
      ({ version = '*' }) => version === '*',
    ),
  );
  expect(open).toEqual([[], [], []]);
});

describe('tasks', () => {
  test('every command has one', () => {
    const { tasks } = synthProject().json('.projen/tasks.json');
    const steps = Object.values<any>(tasks).flatMap((task) => task.steps ?? []);
    const commands = steps.filter((step) => step.execArgs?.[0] === 'lakehouse' && step.receiveArgs);
    expect(commands.map((step) => step.execArgs[1])).toEqual(expect.arrayContaining(Object.keys(COMMANDS)));
  });

  const task = (project: Project, name: string) => project.tasks.tryFind(name)!;
  test.each<[string, boolean, (project: Project) => unknown]>([
    ['as generated', true, () => {}],
    ['with a step at its end', true, (project) => project.postCompileTask.exec('true')],
    ['with a step at its start', true, (project) => project.postCompileTask.prependExec('true')],
    ['with a step between the two', false, (project) => project.postCompileTask.insertStep(2, { exec: 'true' })],
    ['with no synth', false, (project) => project.postCompileTask.removeStep(1)],
    ['with no rehearsal', false, (project) => project.postCompileTask.removeStep(2)],
    ['with a synth that writes elsewhere', false, (project) => task(project, 'synth').reset('cdk synth -o other')],
    ['with a synth that may be skipped', false, (project) => task(project, 'synth').addCondition('test -n "$CI"')],
    ['with a rehearsal in another environment', false, (project) => task(project, 'rehearse').env('TEAM', 'a')],
    ['with a rehearsal given flags', false, (project) => task(project, 'rehearse').reset('lakehouse rehearse -c a=b')],
    [
      'with a synth that an override changes',
      false,
      (project) => project.tryFindObjectFile('.projen/tasks.json')!.addOverride('tasks.synth.cwd', 'other'),
    ],
    ['that is locked', true, (project) => project.postCompileTask.lock()],
  ])('the build %s rehearses the assembly of its synth: %s', (_, isReused, customize) => {
    const { outdir } = synthProject({}, undefined, customize);
    expect(freshAssembly(findCdkProject(outdir), AFTER_SYNTH)).toBe(
      isReused ? path.join(outdir, 'cdk.out') : undefined,
    );
  });

  test('no other step reads that assembly, nor the rehearsal when the CDK CLI was told of another', () => {
    const project = synthProject({}, undefined, (each) => each.postCompileTask.prependSpawn(task(each, 'rehearse')));
    const { steps } = project.json('.projen/tasks.json').tasks['post-compile'];
    expect(steps.map(({ env }: any) => env)).toEqual([undefined, undefined, undefined, AFTER_SYNTH]);
    for (const env of [{}, { ...AFTER_SYNTH, CDK_OUTPUT: 'other' }, { ...AFTER_SYNTH, CDK_APP: 'other' }]) {
      expect(freshAssembly(findCdkProject(project.outdir), env)).toBeUndefined();
    }
  });

  test('follow the stage list and the default branch', () => {
    const project = synthProject({ defaultReleaseBranch: 'trunk' });
    expect(project.steps('lock')).toEqual(['lakehouse lock --base trunk']);
    expect(project.steps('diff:prod')).toEqual(['lakehouse check --stage prod']);
    expect(project.steps('deploy:personal')).toEqual(['lakehouse deploy --stage personal']);
    expect(project.steps('deploy')).toBeUndefined();

    const stage = { name: 'pre-prod', account: '012345678901', region: 'eu-west-1', profile: 'my lake' };
    synthProject({ stages: [{ ...stage, bootstrapQualifier: 'lake' }], githubRepository: 'acme/lake' }, project.outdir);
    expect(project.steps('deploy:prod')).toBeUndefined();
    expect(project.json('.projen/tasks.json').tasks['bootstrap:pre-prod'].steps[0].execArgs).toEqual([
      ...['cdk', 'bootstrap', 'aws://012345678901/eu-west-1'],
      ...['--profile', 'my lake', '--qualifier', 'lake'],
    ]);
    expect(project.json('cdk.json').context['lakehouse:project'].stages).toMatchObject([stage]);
  });
});

describe('options', () => {
  const faultsOf = (options: object): string[] => {
    const outdir = folderWith();
    try {
      synthProject(options, outdir);
      return [];
    } catch (error: any) {
      expect(contentsOf(outdir)).toEqual({});
      return error.message.split('\n- ').slice(1);
    }
  };

  test('every fault comes in one message, before anything is written', () => {
    const stages = [
      { name: 'Pre_Prod', account: 111111111111, regoin: 'eu-west-1' },
      { name: 'personal', existing: { bucketName: 's3://data', keyArn: 'alias/data', workGroup: 'x' } },
      { name: 'dev', scanLimitGib: 0 },
      { name: 'dev' },
    ];
    expect(faultsOf({ stages, githubRepository: 'acme/*' })).toEqual([
      `githubRepository is "acme/*", but must be 'owner/name', or 'owner@id/name@id'`,
      'stage Pre_Prod: name is "Pre_Prod", but must be lower-case letters, digits and hyphens, starting with a letter',
      'stage Pre_Prod: account is 111111111111, but must be 12 digits, in quotes',
      "stage Pre_Prod: there is no option 'regoin'; did you mean 'region'?",
      'stage Pre_Prod: it has an account, so it needs a region',
      `stage personal: existing.bucketName is "s3://data", but must be a bucket's name, not its ARN or URL`,
      `stage personal: existing.keyArn is "alias/data", but must be a key's ARN, not an alias`,
      "stage personal: there is no option 'existing.workGroup'; did you mean 'workgroup'?",
      'stage personal: commands give that name a meaning of their own; choose another',
      'stage dev: scanLimitGib is 0, but must be a number from 0.01',
      'two stages are named dev',
    ]);
  });

  test.each([[[]], [[null]], [7]])('stages: %j is refused', (stages) => {
    expect(faultsOf({ stages })).toEqual(["stages must list at least one stage, such as [{ name: 'dev' }]"]);
  });

  test('stages can share a database prefix only in different accounts or regions', () => {
    const stages = TWO_ACCOUNTS.stages.map((stage) => ({ ...stage, databasePrefix: '' }));
    expect(faultsOf({ stages })).toEqual([]);
    expect(faultsOf({ stages: [stages[0], { name: 'prod', databasePrefix: '' }] })).toEqual([
      'stages dev and prod would have the same databases; give them different accounts, or each its own databasePrefix',
    ]);
  });

  test('a name that cannot begin a stack name asks for lakehouseName', () => {
    expect(faultsOf({ name: '2026-data' })).toEqual([expect.stringMatching(/^lakehouseName is "2026-data"/)]);
    expect(faultsOf({ name: '2026-data', lakehouseName: 'data' })).toEqual([]);
    expect(synthProject({ name: '@acme/My.Lake' }).json('cdk.json').context['lakehouse:project'].name).toBe('my-lake');
  });

  test.each(['2.189.1', '2.99.0', '1.204.0', 'latest'])('CDK %s is refused with the lowest version', (cdkVersion) => {
    expect(() => synthProject({ cdkVersion })).toThrow(
      `cdkVersion is '${cdkVersion}', but must be a version of CDK 2 from 2.270.0`,
    );
  });
});
