import * as path from 'node:path';
import { Warehouse } from '../../src/warehouse/warehouse';
import { REPOSITORY } from '../harness/folders';
import { declared, recordedApp } from '../harness/recorded-app';
import { type Job, medians, once, printRatio } from './measure';

const AMOUNTS = [100_000, 10_000, 1_000, 1];

/** The start of the command is the same for any table, so it is taken off, or it would hide a square. */
export function compareSnapshotLists(): void {
  const cwd = recordedApp({
    dev: Object.fromEntries(AMOUNTS.map((amount) => [`shop.t${amount}`, declared({ id: 'long' })])),
  });
  const job = (args: string): Job => ({ command: `${REPOSITORY}/bin/lakehouse ${args}`, cwd });
  for (const command of ['lock', 'rehearse']) once(job(command));
  const warehouse = Warehouse.open(path.join(cwd, '.lakehouse'));
  const jobs = AMOUNTS.map((amount) => {
    const table = warehouse.load({ database: 'shop', table: `t${amount}` });
    const [first] = table.metadata.snapshots!;
    const idOf = (number: number): bigint => 2n ** 62n + BigInt(number);
    const snapshots = Array.from({ length: amount }, (_, number) => ({
      ...first,
      ...{ 'snapshot-id': idOf(number), 'timestamp-ms': first['timestamp-ms'] - amount + number },
      ...(number > 0 && { 'parent-snapshot-id': idOf(number - 1) }),
    }));
    warehouse.commit(table, { ...table.metadata, snapshots, refs: {}, 'current-snapshot-id': idOf(amount - 1) });
    return job(`snapshot list ${table.name} --all`);
  });
  const costs = medians(jobs, 3).map(({ seconds }) => seconds);
  printRatio('`snapshot list --all` on 10,000 snapshots, against 1,000', costs[1], costs[2], 11);
  printRatio('On 100,000, against 10,000, each less the time for one', costs[0] - costs[3], costs[1] - costs[3], 13);
}
