import * as fs from 'node:fs';
import * as path from 'node:path';
import { temporaryFolder } from '../../src/support/temporary';
import { USER_ENV } from '../e2e/support/environment';
import { LoopbackAws } from '../harness/aws/server';
import { run } from '../harness/cli';
import { timeDictionary } from './dictionary';
import { addColumn, addManyTables } from './large-repository';
import { coldBuild, type Job, medians, once, printRatio } from './measure';

const RELEASE = 'c0f6432';
const CHECKOUT = path.resolve(__dirname, '../..');
/** A folder that is named keeps its repositories for the next run. */
const scratch = process.env.BENCHMARK_FOLDER ?? temporaryFolder('large');
const EDITED = 'db0/t0';

/** A repository as it was committed. */
function repository(name: string, make: (folder: string) => void): string {
  const cwd = path.join(scratch, name, 'my-lake');
  if (!fs.existsSync(cwd)) {
    fs.mkdirSync(cwd, { recursive: true });
    make(cwd);
  }
  once({ command: 'git checkout .', cwd });
  return cwd;
}

function scaffold(source: string, folder: string): void {
  once({ command: `npm run new -- ${folder} --stages dev,pre-prod,prod`, cwd: source });
}

function enlarge(cwd: string): void {
  addManyTables(cwd);
  once({ command: 'npx projen lock && git add --all && git commit --quiet --message tables', cwd });
}

function scaffoldRelease(folder: string): void {
  const source = temporaryFolder('release');
  once({ command: `git -C ${CHECKOUT} archive ${RELEASE} | tar -x`, cwd: source });
  scaffold(source, folder);
  enlarge(folder);
}

function editAndLock(cwd: string, table: string): void {
  addColumn(cwd, table);
  once({ command: 'node_modules/.bin/lakehouse lock --base main', cwd });
}

/** 1,000 table files of 30 columns in 20 databases and three stages, against the sample repository and the release. */
export async function compareLarge(parts: readonly string[]): Promise<void> {
  const sample = repository('sample', (folder) => scaffold(CHECKOUT, folder));
  const large = repository('large', (folder) => {
    once({ command: `cp -a ${sample}/. ${folder}`, cwd: scratch });
    enlarge(folder);
  });
  if (parts.includes('export')) await compareExport(large);
  if (parts.includes('edit')) compareEdits(sample, large);
  if (parts.includes('release')) await compareWithRelease(large, repository('released', scaffoldRelease));
}

async function compareExport(cwd: string): Promise<void> {
  const lakehouse = (args: string): Job => ({ command: `node_modules/.bin/lakehouse ${args}`, cwd });
  const before = (): void => fs.rmSync(path.join(cwd, 'exports'), { recursive: true, force: true });
  const [ours, plan] = medians([{ ...lakehouse('export html'), before }, lakehouse('plan')], 3);
  printRatio('`export html` on 1,000 tables, against `plan`', ours.seconds, plan.seconds, 3);
  const { opening, keystroke } = await timeDictionary(path.join(cwd, 'exports/html/index.html'), 't7 t7_c24');
  printRatio("The slowest keystroke of a search there, against the page's opening", keystroke, opening, 0.25);
  before();
}

async function compareWithRelease(large: string, released: string): Promise<void> {
  const [ours, theirs] = medians([large, released].map(coldBuild), 3, { withMemory: true });
  printRatio(`A cold \`build\`, against release ${RELEASE}`, ours.seconds, theirs.seconds, 0.5);
  printRatio('Its peak memory', ours.megabytes, theirs.megabytes, 1, 'MB');
  const deploys = [await secondsToDeployAnEdit(large), await secondsToDeployAnEdit(released)];
  printRatio(`\`deploy\` of that edit, against release ${RELEASE}`, deploys[0], deploys[1], 0.25);
}

function compareEdits(sample: string, large: string): void {
  const edited: [string, string][] = [
    [large, EDITED],
    [sample, 'sales/orders'],
  ];
  for (const command of ['plan', 'lock']) {
    const jobs = edited.map(
      ([cwd, table]): Job => ({
        command: `node_modules/.bin/lakehouse ${command} --base main`,
        cwd,
        before: () => addColumn(cwd, table),
      }),
    );
    const [ours, other] = medians(jobs, 3);
    printRatio(`\`${command}\` after a one-table edit, against the sample's`, ours.seconds, other.seconds, 4);
  }
  once({ command: 'git checkout .', cwd: sample });
  once({ command: 'npx projen build', cwd: large });
  const build = { command: 'npx projen build', cwd: large, before: () => editAndLock(large, EDITED) };
  const [ours, other] = medians([build, coldBuild(sample)], 3);
  printRatio("`build` after that edit, against the sample's cold one", ours.seconds, other.seconds, 4);
}

/** The account answers from this process, so the command cannot be waited for as others are. */
async function secondsToDeployAnEdit(cwd: string): Promise<number> {
  const aws = await new LoopbackAws().start();
  const deploy = async (): Promise<number> => {
    const start = performance.now();
    const { status, stdout, stderr } = await run('npx', ['projen', 'deploy:dev'], cwd, { ...USER_ENV, ...aws.env });
    if (status !== 0) throw new Error(`the deploy failed in ${cwd}:\n${stdout}${stderr}`);
    return (performance.now() - start) / 1000;
  };
  try {
    await deploy();
    editAndLock(cwd, EDITED);
    return await deploy();
  } finally {
    await aws.stop();
  }
}
