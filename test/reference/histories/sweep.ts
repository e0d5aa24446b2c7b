import type { Tally } from '../../histories/story';
import { Engines } from './engines';
import { playOnEngines } from './story';

const SECONDS_EACH = 120;
/** From about this many histories on, Java's optimizing compiler saves more than it costs. */
const LONG_RUN = 20;

/** Defines a test of the histories with these seeds. `ENGINE_SEEDS=17,40-45` plays others instead. */
export function testOnEngines(first: number, last: number, mustHappen: readonly string[] = []): void {
  const chosen = process.env.ENGINE_SEEDS;
  const seeds = (chosen ?? `${first}-${last}`).split(',').flatMap((range) => {
    const [from, to = from] = range.split('-').map(Number);
    return Array.from({ length: to - from + 1 }, (_, at) => from + at);
  });
  test(
    `Trino and Iceberg's Java library read what was meant, through histories ${first} to ${last}`,
    async () => {
      const tally: Tally = {};
      const failures: string[] = [];
      if (seeds.length >= LONG_RUN)
        process.env._JAVA_OPTIONS = '-XX:TieredStopAtLevel=4 -XX:ReservedCodeCacheSize=512m -Xmx3G';
      const engines = await Engines.start();
      for (const seed of seeds) {
        const failure = await playOnEngines(seed, engines, tally).catch((error) => error.stack);
        if (failure) failures.push(failure);
        // A long run shows a failure when it happens, and not an hour later.
        if (seeds.length >= LONG_RUN) process.stderr.write(`history ${seed}: ${failure ?? 'passed'}\n`);
        engines.forgetFiles();
      }
      await engines.stop();
      console.info(tally);
      if (failures.length > 0) throw new Error(`${failures.length} histories failed:\n\n${failures.join('\n\n')}`);
      if (!chosen) expect(mustHappen.filter((what) => !tally[what])).toEqual([]);
    },
    (seeds.length + 1) * SECONDS_EACH * 1000,
  );
}
