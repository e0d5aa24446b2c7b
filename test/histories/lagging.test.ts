import { deployStage } from '../../src/actions/deploy/deploy';
import { filterFaults } from '../../src/evolution/rules/engine-faults';
import { allFields } from '../../src/iceberg/fields';
import { currentLayout } from '../../src/iceberg/metadata';
import { followMapping, NAME_MAPPING } from '../../src/iceberg/name-mapping';
import { SimulatedAccount } from '../../src/simulator/account';
import { SimulatedDeployer } from '../harness/deployer';
import { folderWith } from '../harness/folders';
import { withSnapshot } from '../harness/snapshots';
import { DATA_EDITS } from '../reference/histories/edits';
import { ID } from '../reference/histories/meanings';
import { databaseOf, ENV } from './app';
import { Dice, EDITS, type Edit } from './edits';
import { lockOf, NotLocked, Repository } from './repository';
import { column, fieldsOf, type Source, table } from './source';

const ALL_EDITS = { ...EDITS, ...DATA_EDITS };
/** Few columns and few kinds, so that one column meets many of them. */
const KINDS = 'drop drop restore restore relax require rename widen swap convert backfill backfill'.split(' ');
const SEEDS = Number(process.env.LAGGING_SEEDS ?? 20);

class LaggingStage {
  readonly log: string[] = [];
  /** The ids of the table's fields at each statement that rewrote its rows. */
  readonly rewrites: number[][] = [];
  private readonly repository = new Repository(folderWith());
  private readonly account = new SimulatedAccount({ omitted: 'cleared' });

  constructor(private readonly dice: Dice) {}

  async play(): Promise<void> {
    const { dice, repository } = this;
    const fields = ['x', 'y'].map((name) => column(name, 'int', { who: dice.who() }));
    const columns = [
      column(ID, 'int', { required: true }),
      column('a', 'string', { required: true }),
      column('b', 'int'),
      column('s', 'struct', { fields }),
    ];
    repository.start({ tables: { t: table(columns) } });
    await this.ship();
    const { metadata } = this;
    const mapping = { [NAME_MAPPING]: followMapping('[]', [], currentLayout(metadata).columns).text };
    const properties = { ...metadata.properties, ...(dice.oneIn(3) && mapping) };
    this.account.glue.storage.save(this.address, { ...metadata, ...withSnapshot(metadata), properties });

    for (let edits = 0; edits < 10; edits++) {
      const kind = dice.pick(KINDS) as keyof typeof ALL_EDITS;
      const edit = ALL_EDITS[kind](repository.main.source.tables.t, dice);
      if (edit) this.merge(kind, edit);
    }
    await this.ship();
  }

  get metadata() {
    return this.account.glue.storage.load(this.address)!.metadata;
  }

  get ids(): number[] {
    return allFields(currentLayout(this.metadata).columns).map(({ field }) => field.id);
  }

  private get address() {
    return { catalogId: ENV.account, database: databaseOf(this.repository.main.source, 'dev'), table: 't' };
  }

  private merge(kind: string, edit: Edit): void {
    const { repository } = this;
    try {
      const branch = repository.branch(({ tables }) => edit(tables.t));
      if (!fieldsOf(branch.source.tables.t).get(ID)?.field.required) return;
      const faults = filterFaults(lockOf(branch.files, 't')!.revisions).map(({ finding }) => finding.field!);
      const marked = ({ tables }: Source) => {
        edit(tables.t);
        tables.t.rewrittenColumns = faults;
      };
      repository.merge(faults.length > 0 ? repository.branch(marked) : branch);
    } catch (error) {
      if (error instanceof NotLocked) return;
      throw error;
    }
    const fields = allFields(repository.main.source.tables.t.columns);
    this.log.push(
      `${kind}: ${fields.map(({ field, path }) => `${path}:${field.type}${field.required ? '!' : ''}@${field.who}`).join(' ')}`,
    );
  }

  /** Deploys until it is done, through kills and with the fixes that refusals ask for. */
  private async ship(): Promise<void> {
    for (let round = 0; round < 12; round++) {
      let lifespan = round < 3 ? this.dice.below(12) : Number.POSITIVE_INFINITY;
      const { outcome, findings, laterFindings } = await this.deploy(() => {
        if (lifespan-- === 0) throw new Error('killed');
      });
      if (outcome === 'deployed') return;
      if (lifespan < 0) {
        this.log.push('killed');
        continue;
      }
      for (const { id, severity, field, message } of [...findings, ...laterFindings]) {
        if (severity !== 'error') continue;
        this.log.push(`refused: ${id} ${message}`);
        if (id !== 'mapped-name-reused') throw new Error('stuck');
        this.merge('a fresh name', ({ columns }) =>
          Object.assign(allFields(columns).find(({ path }) => path === field)?.field ?? {}, {
            name: `n${this.log.length}`,
          }),
        );
      }
    }
    throw new Error('stuck');
  }

  private deploy(beforeQuery: () => void) {
    const { repository, account } = this;
    const { source, files } = repository.main;
    repository.checkOut(files);
    const app = repository.declared(source, 'dev');
    const query = async (sql: string) => {
      beforeQuery();
      if (sql.startsWith('UPDATE')) this.rewrites.push(this.ids);
      return { columns: [], rows: [Array(30).fill(0n)], warnings: [] };
    };
    return deployStage({
      ...{ app, stage: app.stages[0], account, deployer: new SimulatedDeployer(account) },
      openEngine: async () => ({ name: 'athena', query, close: async () => {} }),
      synthesize: (context) => repository.run(source, 'dev', context),
    });
  }
}

test(
  `in ${SEEDS} random histories of fills, a stage with rows catches up in one go, and rewrites none without a field that comes back`,
  async () => {
    let rewrites = 0;
    const failures: string[] = [];
    for (let seed = 1; seed <= SEEDS; seed++) {
      const stage = new LaggingStage(new Dice(seed));
      try {
        await stage.play();
        const states = [...stage.rewrites, stage.ids];
        for (const id of new Set(states.flat())) {
          const presence = `${id <= 6 ? 'y' : ''}${states.map((ids) => (ids.includes(id) ? 'y' : 'n')).join('')}`;
          if (/yn+y/.test(presence)) throw new Error(`rows were rewritten without field ${id}`);
        }
        rewrites += stage.rewrites.length;
      } catch (error: any) {
        failures.push([`history ${seed}: ${error.message}`, ...stage.log].join('\n'));
      }
    }
    expect(failures.join('\n\n')).toBe('');
    expect(rewrites).toBeGreaterThan(SEEDS);
  },
  SEEDS * 6000,
);
