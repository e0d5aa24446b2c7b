// npx projen benchmark [part]...: prints the rows of docs/speed.md. With no argument it runs all of PARTS.
import * as fs from 'node:fs';
import * as os from 'node:os';
import * as path from 'node:path';
import { temporaryFolder } from '../../src/support/temporary';
import '../harness/offline';
import { compareConvert } from './convert';
import { compareLarge } from './large';
import { coldBuild, type Job, medians, once, printRatio } from './measure';
import { rawTwinOf } from './raw-twin';
import { compareRevisions } from './revisions';
import { compareSnapshotLists } from './snapshots';

const CHECKOUT = path.resolve(__dirname, '../..');
const { projen } = JSON.parse(fs.readFileSync(path.join(CHECKOUT, 'package.json'), 'utf8')).devDependencies;
const scratch = temporaryFolder('benchmark');
const at = (...names: string[]) => path.join(scratch, ...names);

function emptied(folder: string): () => void {
  return () => {
    fs.rmSync(folder, { recursive: true, force: true });
    fs.mkdirSync(folder, { recursive: true });
  };
}

function scaffoldJob(name: string, args: string): Job {
  return {
    command: `npx --yes projen@${projen} new ${args} --projen-version ${projen}`,
    cwd: at(name),
    before: emptied(at(name)),
  };
}

function compareRepositories(): void {
  once({ command: `npm pack --pack-destination ${scratch}`, cwd: CHECKOUT });
  const tarball = at(fs.readdirSync(scratch).find((name) => name.endsWith('.tgz'))!);
  const scaffold = scaffoldJob('ours', `--from projen-lakehouse@file:${tarball}`);
  // The first round of each fills npm's cache.
  once(scaffold);
  const { version } = JSON.parse(fs.readFileSync(at('ours/node_modules/aws-cdk-lib/package.json'), 'utf8'));
  const stockScaffold = scaffoldJob('stock', `awscdk-app-ts --cdk-version ${version}`);
  once(stockScaffold);
  const [ourScaffold, theirScaffold] = medians([scaffold, stockScaffold], 3);

  fs.writeFileSync(at('stock/src/main.ts'), rawTwinOf(at('ours')));
  const both = (command: string): Job[] => ['ours', 'stock'].map((name) => ({ command, cwd: at(name) }));
  for (const job of both('npx projen build')) once(job);
  const lakehouse = (args: string): Job => ({ command: `node_modules/.bin/lakehouse ${args}`, cwd: at('ours') });
  const [plan, synth, stockSynth, build, stockBuild] = medians(
    [
      lakehouse('plan --base main'),
      ...both('npx projen synth'),
      ...['ours', 'stock'].map((name) => coldBuild(at(name))),
    ],
    3,
  );
  const [help, node] = medians([lakehouse('--help'), { command: 'node -e 0', cwd: scratch }], 21);
  printRatio('`lakehouse plan`, against stock synth', plan.seconds, stockSynth.seconds, 0.15);
  printRatio('`npx projen synth`, unchanged, against stock', synth.seconds, stockSynth.seconds, 0.2);
  printRatio('A cold `npx projen build` with its rehearsal, against stock', build.seconds, stockBuild.seconds, 0.55);
  printRatio('Scaffolding from a tarball, against stock', ourScaffold.seconds, theirScaffold.seconds, 0.8);
  printRatio('`lakehouse --help`, against `node -e 0`', help.seconds, node.seconds, 3);
}

const PARTS = ['repository', 'revisions', 'snapshots', 'edit', 'release', 'export', 'convert'];
const parts = process.argv.length > 2 ? process.argv.slice(2) : PARTS;
console.log(`Node ${process.versions.node}, ${os.availableParallelism()} cores of ${os.cpus()[0].model}\n`);
console.log('| Measure | Ours | Other | Ratio | At most |\n| --- | --- | --- | --- | --- |');
if (parts.includes('repository')) compareRepositories();
if (parts.includes('revisions')) compareRevisions();
if (parts.includes('snapshots')) compareSnapshotLists();
void (async () => {
  if (['edit', 'export', 'release'].some((part) => parts.includes(part))) await compareLarge(parts);
  if (parts.includes('convert')) await compareConvert();
})();
