import * as fs from 'node:fs';
import * as path from 'node:path';
import fc from 'fast-check';
import { removeTemporaryFolders, temporaryFolder } from '../../src/support/temporary';
import { ALL_EVENTS, CLEAN_EVENTS, type History, play, type Tally } from './story';
import type { Part } from './world';

export interface Sweep {
  readonly seed: number;
  readonly histories: number;
  readonly without?: Part;
}

export interface SweepResult {
  /** How many were played, up to the first that failed. */
  readonly histories: number;
  /** The first failure, shrunk, with its story. */
  readonly failure?: string;
  readonly tally: Tally;
}

const seeds = fc.noShrink(fc.noBias(fc.nat()));

function histories(kind: History['kind'], events: readonly History['events'][number]['kind'][]): fc.Arbitrary<History> {
  const event = fc.record({ kind: fc.noShrink(fc.constantFrom(...events)), seed: seeds });
  return fc.record({ kind: fc.constant(kind), seed: seeds, events: fc.array(event, { maxLength: 10, size: 'max' }) });
}

const anyHistory = fc.oneof(
  { weight: 2, arbitrary: histories('clean', CLEAN_EVENTS) },
  { weight: 5, arbitrary: histories('messy', ALL_EVENTS) },
  { weight: 1, arbitrary: histories('pinned', ALL_EVENTS) },
);

async function sweep({ seed, histories: numRuns, without }: Sweep): Promise<SweepResult> {
  const tally: Tally = {};
  const property = fc.asyncProperty(anyHistory, async (history) => {
    try {
      await play(history, temporaryFolder('history'), tally, without);
    } catch (error) {
      // A part counts as needed only when its absence harms stored rows.
      if (!without || /^(misread|vanished|unreadable):/.test((error as Error).message)) throw error;
    } finally {
      removeTemporaryFolders();
    }
  });
  const run = await fc.check(property, { seed, numRuns, unbiased: true, endOnFailure: without !== undefined });
  const failure = run.failed
    ? `${(run.errorInstance as Error).stack}\n${JSON.stringify(run.counterexample)}`
    : undefined;
  return { histories: run.numRuns, failure, tally };
}

// A program of its own, as CDK synthesizes much faster outside jest, and faster still into memory.
if (fs.existsSync('/dev/shm')) process.env.TMPDIR = '/dev/shm';
// A quarter of the time would go on describing every feature flag in every assembly, which nothing here reads.
const flagReport = path.join(path.dirname(require.resolve('aws-cdk-lib')), 'core/lib/private/feature-flag-report.js');
require(flagReport).generateFeatureFlagReport = () => {};
void sweep(JSON.parse(process.argv[2])).then((result) => process.stdout.write(JSON.stringify(result)));
