import * as fs from 'node:fs';
import * as path from 'node:path';
import type { App as CdkApp } from 'aws-cdk-lib';
import { transformSync } from 'esbuild';
import { checkStage } from '../../src/actions/check/check';
import { ConnectedStage } from '../../src/actions/connected-stage';
import { deployStage } from '../../src/actions/deploy/deploy';
import { type ImportOptions, importTables } from '../../src/actions/importing/import';
import { lockTables } from '../../src/actions/lock/lock';
import { planTables } from '../../src/actions/lock/plan';
import { type PullOptions, pullStage } from '../../src/actions/pull/pull';
import { type App, selectStage } from '../../src/assembly/app';
import { CONTEXT } from '../../src/assembly/context';
import { SdkAccount } from '../../src/aws/sdk-account';
import { AwsSession } from '../../src/aws/session';
import type { LakehouseStage, StageSettings } from '../../src/construct';
import { type Features, PROJECT_CONTEXT } from '../../src/construct/stage/project-settings';
import { listFiles } from '../../src/support/files';
import type { LoopbackAws } from './aws/server';
import { SimulatedDeployer } from './deployer';
import { folderWith, REPOSITORY, writeFiles } from './folders';
import { synthLake } from './lake-app';

/** A project with `LakehouseStage`s whose commands run in this process, since starting an app takes seconds. */
export class ImportProject {
  readonly folder = folderWith();
  /** Adds the user's own constructs. */
  extend?: (app: CdkApp, stages: LakehouseStage[]) => void;
  private stages: StageSettings[] = [];

  constructor(
    stages: StageSettings[] = [{ name: 'prod' }],
    private readonly features?: Features,
  ) {
    fs.symlinkSync(path.join(REPOSITORY, 'node_modules'), path.join(this.folder, 'node_modules'));
    this.setStages(stages);
  }

  setStages(stages: StageSettings[]): void {
    this.stages = stages;
    const settings = { version: 1, name: 'my-lake', tablesFolder: 'src/tables', stages, features: this.features };
    this.write({ 'cdk.json': JSON.stringify({ context: { [CONTEXT.locks]: 'locks', [PROJECT_CONTEXT]: settings } }) });
  }

  write(files: Record<string, string | Uint8Array>): void {
    writeFiles(this.folder, files);
  }

  read(file: string): string {
    return fs.readFileSync(path.join(this.folder, file), 'utf8');
  }

  /** @param table as `sales/orders` */
  edit(table: string, from: string | RegExp, to: string): void {
    const file = `src/tables/${table}.ts`;
    expect(this.read(file)).toMatch(from);
    this.write({ [file]: this.read(file).replace(from, to) });
  }

  /** From copies of the table files, as jest never loads one file twice. */
  synth(context: object = {}): App {
    const tablesDir = path.join(this.folder, 'src/tables');
    const library = JSON.stringify(path.join(REPOSITORY, 'src/construct'));
    const copies = listFiles(tablesDir).map((file) => {
      const { code } = transformSync(this.read(`src/tables/${file}`), { loader: 'ts', format: 'cjs' });
      return [`tables/${file.replace(/\.ts$/, '.js')}`, code.replace('"projen-lakehouse/construct"', library)];
    });
    const [scratch, locksDir] = [folderWith(Object.fromEntries(copies)), path.join(this.folder, 'locks')];
    const all = { [CONTEXT.locks]: locksDir, [CONTEXT.lenient]: false, ...context };
    const { stages, errors } = synthLake(scratch, { stages: this.stages, features: this.features }, all, this.extend);
    expect(errors).toEqual([]);
    return { projectDir: this.folder, assemblyDir: path.join(scratch, 'cdk.out'), locksDir, stages };
  }

  declarations(): App {
    return this.synth({ [CONTEXT.lenient]: true });
  }

  import(options: ImportOptions, aws?: LoopbackAws) {
    Object.assign(process.env, aws?.env);
    const paths = options.paths?.map((file) => path.resolve(this.folder, file));
    return importTables({ cwd: this.folder, app: this.declarations().assemblyDir, ...options, paths });
  }

  lock() {
    return lockTables(this.declarations());
  }

  /** The app synthesizes with its locks as they are, and the plan has nothing to say. */
  expectUnchanged(): void {
    const { tables, findings, outdated } = planTables(this.synth());
    expect([tables.filter(({ status }) => status !== 'unchanged'), findings, outdated]).toEqual([[], [], []]);
  }

  check(stage: string, aws: LoopbackAws) {
    const app = this.synth();
    return checkStage(app, new ConnectedStage(selectStage(app, stage), this.accountOf(aws)));
  }

  pull(stage: string, aws: LoopbackAws, options: PullOptions) {
    const app = this.synth();
    return pullStage(app, new ConnectedStage(selectStage(app, stage), this.accountOf(aws)), options);
  }

  deploy(stage: string, aws: LoopbackAws, beforeStack?: (name: string) => unknown) {
    const app = this.synth();
    return deployStage({
      app,
      stage: selectStage(app, stage),
      account: this.accountOf(aws),
      synthesize: (context) => this.synth(context),
      deployer: Object.assign(new SimulatedDeployer(aws.account), {
        before: (half: string, stackName: string) => half === 'prepare' && beforeStack?.(stackName),
      }),
    });
  }

  private accountOf(aws: LoopbackAws): SdkAccount {
    Object.assign(process.env, aws.env);
    return new SdkAccount(new AwsSession({ projectDir: REPOSITORY }));
  }
}

/** `id table`, or the id alone, for each finding. */
export function idsOf({ findings }: { findings: readonly { id: string; table?: string }[] }): string[] {
  return findings.map(({ id, table }) => (table ? `${id} ${table}` : id));
}
