import { ConnectedStage } from '../../../src/actions/connected-stage';
import type { DeployResult } from '../../../src/actions/deploy/deploy';
import { deployStage } from '../../../src/actions/deploy/deploy';
import { createRef, dropRef } from '../../../src/actions/snapshot/refs';
import { rollBack } from '../../../src/actions/snapshot/rollback';
import { type OpenTable, stageTables } from '../../../src/actions/snapshot/table';
import type { Account } from '../../../src/aws/account';
import { SdkAccount } from '../../../src/aws/sdk-account';
import { AwsSession } from '../../../src/aws/session';
import { S3_TABLES_CATALOG, s3TablesCatalogId, tableBucketArn } from '../../../src/cloudformation/s3-tables';
import { PROVED_PREFIX } from '../../../src/evolution/live/fill-marks';
import { filterFaults } from '../../../src/evolution/rules/engine-faults';
import { allFields } from '../../../src/iceberg/fields';
import { NAME_MAPPING } from '../../../src/iceberg/name-mapping';
import { SimulatedDeployer } from '../../harness/deployer';
import { folderWith, REPOSITORY } from '../../harness/folders';
import { outsideDatabasesOf, TABLE_BUCKET } from '../../histories/app';
import { addition, Dice, EDIT_KINDS, EDITS, type Edit, newTable } from '../../histories/edits';
import { type Checkout, lockOf, NotLocked, Repository } from '../../histories/repository';
import type { Source, TableSource } from '../../histories/source';
import { column, fieldsOf, type Placement } from '../../histories/source';
import type { Tally } from '../../histories/story';
import { BOLD_EDITS, DATA_EDITS } from './edits';
import { type Engines, EngineTable } from './engines';
import { ID, Meanings } from './meanings';

const EVENTS = 14;
const PLACEMENTS: Record<string, Placement> = { t: {}, u: { ownership: 'adopted' }, v: { isInS3Tables: true } };
const WRITES = ['Trino', 'Java', 'upsert', 'upsert', 'add file', 'delete', 'update', 'compact', 'expire'] as const;

class Killed extends Error {}

/** Plays one history in the sandbox. It throws, with the story so far, if an engine misreads or the team is stuck. */
export async function playOnEngines(seed: number, engines: Engines, tally: Tally): Promise<void> {
  const story = new Story(seed, engines, tally);
  try {
    await story.play();
  } catch (error: any) {
    // Trino 434 fails on a map inside a struct when two kinds of delete leave one row of a file, whatever the table's history.
    if (/Invalid position \d+ in block/.test(error.message)) return story.note('ended by a fault of Trino');
    error.message = `${error.message}\nin history ${seed}:\n${story.log.join('\n')}`;
    throw error;
  } finally {
    engines.aws.beforeCall = undefined;
  }
}

class Story {
  readonly log: string[] = [];
  private readonly dice: Dice;
  /** For tags and rollbacks, so that they leave the rest of a history as it is. */
  private readonly refDice: Dice;
  private tags: { table: EngineTable; name: string; snapshot: bigint }[] = [];
  private readonly repository = new Repository(folderWith());
  private readonly account = new SdkAccount(new AwsSession({ projectDir: REPOSITORY }));
  /** By stage and name. */
  private readonly tables = new Map<string, EngineTable>();
  /** Histories share an account, so each has stages of its own. The second lags. */
  private readonly stages: string[];
  private isMovingData = false;

  constructor(
    private readonly seed: number,
    private readonly engines: Engines,
    private readonly tally: Tally,
  ) {
    this.dice = new Dice(seed);
    this.refDice = new Dice(seed + 1_000_000);
    this.stages = [`dev${seed}`, `prod${seed}`];
  }

  async play(): Promise<void> {
    const { dice, repository, stages } = this;
    const { glue, s3Tables, environment } = this.engines.aws.account;
    const names = Object.keys(PLACEMENTS);
    const oldest = dice.oneIn(3) ? dice.pick(['t', 'u']) : undefined;
    repository.start({
      tables: Object.fromEntries(names.map((name) => [name, this.newTable()])),
      placements: { ...PLACEMENTS, ...(oldest && { [oldest]: { ...PLACEMENTS[oldest], formatVersion: 1 } }) },
    });
    s3Tables.catalogs.add(S3_TABLES_CATALOG);
    s3Tables.buckets.add(tableBucketArn(environment, TABLE_BUCKET));
    for (const stage of stages) {
      glue.createDatabase(s3TablesCatalogId(environment.account, TABLE_BUCKET), outsideDatabasesOf(stage).namespace);
      await this.ship(stage);
      for (const name of names) await this.table(stage, name).append('Java', dice);
      for (const name of names) this.table(stage, name).remember();
    }

    // Most of a history is about one table, so that its changes and its files have time to meet.
    const favourite = dice.pick(names);
    await this.tag(stages[0], favourite);
    await this.open(favourite);
    await this.visitEarlierSnapshots(stages[0], favourite);
    for (let event = 0; event < EVENTS; event++) {
      const [name, stage] = [dice.oneIn(4) ? dice.pick(names) : favourite, stages[dice.oneIn(4) ? 1 : 0]];
      if (event % 2 === 0) await this.write(stage, name, dice.pick(WRITES));
      else if (dice.oneIn(6)) await this.overlapDeploys(name);
      else await this.release(stage, name);
      if (this.refDice.oneIn(7)) await this.tag(stage, name);
      else if (this.refDice.oneIn(4)) await this.rollBackAtRandom(stage, name);
    }
    for (const stage of stages) {
      await this.ship(stage);
      await this.write(stage, favourite, 'compact');
    }
    for (const { table, name, snapshot } of this.tags) await table.judgeTag(name, snapshot);
  }

  private openTable(stage: string, name: string): Promise<OpenTable> {
    const { repository } = this;
    repository.checkOut(repository.main.files);
    const app = repository.declared(repository.main.source, stage);
    const table = app.stages[0].tables.find((each) => each.table === name)!;
    return stageTables(app, new ConnectedStage(app.stages[0], this.account))(table);
  }

  private async tag(stage: string, name: string): Promise<void> {
    const [table, tag] = [this.table(stage, name), `tag${this.log.length}`];
    const { outcome, findings } = await createRef(await this.openTable(stage, name), { name: tag, type: 'tag' }, true);
    if (outcome === 'done') this.tags.push({ table, name: tag, snapshot: table.remember() });
    this.note(outcome === 'done' ? 'a tag' : `no tag: ${findings[0].id}`, `${stage}.${name} ${tag}`);
  }

  /** Across whatever the opening has changed, and forward again. */
  private async visitEarlierSnapshots(stage: string, name: string): Promise<void> {
    const table = this.table(stage, name);
    const head = table.remember();
    for (const id of [...table.meanings.earlier.keys()].filter((each) => each !== head).slice(-2))
      await this.rollBack(stage, name, id);
    await this.rollBack(stage, name, head);
    if (table.metadata['current-snapshot-id'] !== head) throw new Error('stuck: a rollback cannot be undone');
  }

  private async rollBackAtRandom(stage: string, name: string): Promise<void> {
    const [{ refDice }, table] = [this, this.table(stage, name)];
    const head = table.remember();
    const tag = refDice.oneIn(2) ? refDice.pick(this.tags.filter((each) => each.table === table)) : undefined;
    const id = tag?.snapshot ?? refDice.pick([...table.meanings.earlier.keys()].filter((each) => each !== head));
    if (id) await this.rollBack(stage, name, id, tag?.name);
  }

  private async rollBack(stage: string, name: string, snapshot: bigint, tag?: string): Promise<void> {
    const table = this.table(stage, name);
    const { outcome, findings, undone } = await rollBack(
      await this.openTable(stage, name),
      tag ?? String(snapshot),
      true,
    );
    if (outcome === 'refused') this.note(`no rollback: ${findings[0].id}`, findings[0].message);
    if (outcome !== 'done') return;
    this.note(
      tag ? 'a rollback to a tag' : undone!.length > 0 ? 'a rollback' : 'a roll forward',
      `${stage}.${name} ${snapshot}`,
    );
    table.meanings.returnTo(snapshot);
    await table.judge(this.refDice);
  }

  /** Each history starts with one of the meetings of files and changes that chance seldom brings about. */
  private async open(name: string): Promise<void> {
    const [{ dice }, [stage]] = [this, this.stages];
    const release = async (kind: string) => {
      const edit = { ...EDITS, ...BOLD_EDITS, ...DATA_EDITS }[kind]!(this.repository.main.source.tables[name], dice);
      if (edit && this.merge(name, kind, edit)) await this.ship(stage);
    };
    const opening = this.seed % 5;
    if (opening === 1) {
      await this.write(stage, name, 'upsert');
      await release('move the key, and drop the old one');
    } else if (opening === 2) {
      await this.write(stage, name, 'add file');
      await release('rename');
      await this.write(stage, name, 'add file');
    } else if (opening === 3) {
      await release('replace all fields of a struct');
    } else if (opening === 4) {
      await this.overlapDeploys('t');
    } else {
      const edit = DATA_EDITS.convert(
        { ...this.repository.main.source.tables[name], columns: [column('code')] },
        dice,
      )!;
      if (this.merge(name, 'convert', edit)) await this.shipRoundWriter(stage, name, 'close');
    }
  }

  private newTable(): TableSource {
    const { dice } = this;
    const source = newTable(dice);
    const member = column('a', 'string', { who: dice.who() });
    source.columns.push(
      column(ID, 'int', { required: true }),
      column('email', 'string', { required: true }),
      column('code', 'string'),
      column('f', 'float'),
      column('s', 'struct', { required: dice.oneIn(2), fields: [member] }),
    );
    return { ...source, key: dice.oneIn(4) && this.seed % 5 !== 1 ? source.key : ['email'] };
  }

  private table(stage: string, name: string): EngineTable {
    return this.tables.get(`${stage}.${name}`)!;
  }

  private async write(stage: string, name: string, kind: (typeof WRITES)[number]): Promise<void> {
    const [{ dice }, target] = [this, this.table(stage, name)];
    if ((kind === 'delete' || kind === 'update') && !target.trinoCanChangeRows) return this.write(stage, name, 'Trino');
    this.log.push(`${kind} in ${stage}.${name}`);
    if (kind === 'upsert' && !(await target.upsert(dice))) return this.write(stage, name, 'Java');
    if (kind === 'Trino' || kind === 'Java') await target.append(kind, dice);
    else if (kind === 'add file') await target.addFile(dice);
    else if (kind !== 'upsert') await target[kind](dice);
    this.count(kind);
    await target.judge(dice);
  }

  /** Merges up to three edits of a table and deploys them, now and then round a writer that began earlier. */
  private async release(stage: string, name: string): Promise<void> {
    const { dice } = this;
    for (let edits = 1 + dice.below(3), tries = 0; edits > 0 && tries < 12; tries++) {
      const source = this.repository.main.source.tables[name];
      const kinds =
        source.gone.length > 0 && dice.oneIn(4) ? ['restore'] : dice.oneIn(6) ? Object.keys(BOLD_EDITS) : EDIT_KINDS;
      const kind = dice.pick(dice.oneIn(3) ? Object.keys(DATA_EDITS) : kinds);
      const edit = { ...EDITS, ...BOLD_EDITS, ...DATA_EDITS }[kind]!(source, dice);
      if (edit && this.merge(name, kind, edit)) edits--;
    }
    if (dice.oneIn(2))
      return this.shipRoundWriter(stage, name, dice.pick(['prepare', 'execute', 'commit', 'query', 'close', 'after']));
    await this.ship(stage);
    await this.table(stage, name).judge(dice);
  }

  /** The writer loads the table before the deploy, and commits at one of its moments. */
  private async shipRoundWriter(stage: string, name: string, moment: string): Promise<void> {
    const [{ dice }, table] = [this, this.table(stage, name)];
    const { revisions } = lockOf(this.repository.main.files, name)!;
    const reached = revisions.findIndex(({ id }) => id === table.metadata.properties['lakehouse.revision']);
    // The plan says that writers must be stopped while a column becomes required.
    let commit = revisions.slice(reached + 1).some(({ requires }) => requires)
      ? undefined
      : await table.holdAppend(dice, () => lockOf(this.repository.main.files, name)!.revisions);
    let earlier = moment === 'query' || moment === 'commit' ? dice.below(3) : 0;
    const release = async (when: string) => {
      const held = commit;
      commit = undefined;
      if (held) this.note(`a writer commits ${when}`);
      if (await held?.()) this.note('a writer is too late for a convert');
    };
    await this.ship(
      stage,
      (now) =>
        now === moment &&
        earlier-- <= 0 &&
        release(moment === 'close' ? 'between the proof and the close' : 'during the deploy'),
    );
    await release('after the deploy');
    await table.judge(dice);
  }

  /** False if `lock` refuses, or nothing changes. A change that needs a rewrite gets its marker now, or once it is refused. */
  private merge(name: string, kind: string, edit: Edit): boolean {
    const { repository } = this;
    try {
      const branch = repository.branch(({ tables }) => edit(tables[name]));
      const [{ revisions }, id] = [lockOf(branch.files, name)!, fieldsOf(branch.source.tables[name]).get(ID)?.field];
      const isChanged = revisions.length > lockOf(repository.main.files, name)!.revisions.length;
      if (!isChanged || !id?.required) return false;
      const faults = filterFaults(revisions).map(({ finding }) => finding.field!);
      const isMapped = this.stages.some((stage) => NAME_MAPPING in this.table(stage, name).metadata.properties);
      const marked = ({ tables }: Source) => {
        edit(tables[name]);
        tables[name].rewrittenColumns = faults;
      };
      repository.merge(faults.length > 0 && (isMapped || this.dice.oneIn(2)) ? repository.branch(marked) : branch);
    } catch (error) {
      if (error instanceof NotLocked) return false;
      throw error;
    }
    const { columns, partitions, key } = repository.main.source.tables[name];
    const fields = allFields(columns).map(
      ({ field, path }) => `${path}:${field.type}${field.required ? '!' : ''}@${field.who}`,
    );
    this.note(`locked: ${kind}`, `${name}(${fields.join(' ')}) ${JSON.stringify({ partitions, key })}`);
    return true;
  }

  /** Deploys main, and does as each refusal says. */
  private async ship(stage: string, at?: (moment: string) => unknown): Promise<void> {
    const stopped: string[] = [];
    for (let round = 0; ; round++) {
      let lifespan = round < 2 && this.dice.oneIn(2) ? this.dice.below(9) : Number.POSITIVE_INFINITY;
      const { outcome, findings, laterFindings, check } = await this.deploy(
        this.repository.main,
        stage,
        async (now) => {
          if (['query', 'commit', 'close', 'prepare'].includes(now) && this.isMovingData && lifespan-- === 0)
            throw new Killed('killed');
          await at?.(now);
        },
      );
      const errors = [...findings, ...laterFindings].filter(({ severity }) => severity === 'error');
      if (outcome === 'deployed') {
        for (const name of stopped) await this.table(stage, name).compact();
        for (const {
          table: { table: name },
          action,
        } of check.tables) {
          if (action === 'update') await this.table(stage, name).judge(this.dice);
        }
        for (const name of stopped) this.merge(name, 'writers resume', (source) => (source.writersStopped = undefined));
        return;
      }
      if (lifespan < 0) {
        this.note('a deploy is killed');
        continue;
      }
      if (round > 9) throw new Error(`stuck: ${errors[0].message}`);
      for (const { id, table: full = '', field, message, fix } of errors) {
        const [, name] = full.split('.');
        this.note(`refused: ${id}`, message);
        const tag = id === 'equality-column-dropped' && /snapshot drop .* (\S+) --allow-writes/.exec(fix)?.[1];
        if (tag) {
          await dropRef(await this.openTable(stage, name), tag, true);
          this.tags = this.tags.filter((each) => each.name !== tag);
        } else if (
          id === 'equality-column-dropped' ||
          (id === 'fill-impossible' && message.includes('equality deletes'))
        ) {
          await this.table(stage, name).compact();
        } else if (id === 'stream-upsert-repartitioned' || id === 'stream-key-dropped') {
          this.merge(name, 'writers stopped', (source) => (source.writersStopped = true));
          stopped.push(name);
        } else if (id === 'reused-name-misread' || id === 'widened-type-misread') {
          this.merge(
            name,
            'a rewrite',
            (source) => (source.rewrittenColumns = [...(source.rewrittenColumns ?? []), field!]),
          );
        } else if (id === 'required-has-nulls' && !fix.includes('format version 1')) {
          await this.table(stage, name).deleteWhere(/ WHERE (.*)'\n/.exec(fix)![1].replaceAll(`'\\''`, `'`));
        } else if (id === 'required-has-nulls' || id === 'required-lacks-files') {
          this.merge(
            name,
            'optional again',
            (source) => (source.columns.find((each) => each.name === field)!.required = false),
          );
        } else if (id === 'mapped-name-reused') {
          this.merge(name, 'a fresh name', (source) => {
            const reused = allFields(source.columns).find(({ path }) => path === field)?.field;
            if (reused) reused.name = `n${this.log.length}`;
          });
        } else {
          throw new Error(`stuck: [${id}] ${message}`);
        }
      }
    }
  }

  /** Two branches each add a column. One is deployed whole, and gets a row, in the middle of the other's deploy. */
  private async overlapDeploys(name: string): Promise<void> {
    const { dice, repository } = this;
    const [stage] = this.stages;
    await this.ship(stage);
    const [first, second] = ['phone', 'nickname'].map((prefix) => {
      const added = column(`${prefix}${this.log.length}`, 'string', { who: dice.who() });
      return repository.branch(({ tables }) => addition(added)(tables[name]));
    });
    const moment = dice.pick(['synthesize', 'prepare', ...(name === 't' ? ['execute'] : ['commit'])]);
    this.note(`overlapping deploys, at ${moment}`, name);
    let other: Promise<DeployResult> | undefined;
    const own = await this.deploy(second, stage, async (now) => {
      if (now !== moment || other) return;
      other = this.deploy(first, stage);
      if ((await other).outcome === 'deployed') await this.table(stage, name).append('Java', dice);
    });
    await this.table(stage, name).judge(dice);
    const winners = [(await other)?.outcome === 'deployed' && first, own.outcome === 'deployed' && second].filter(
      Boolean,
    );
    if (winners.length !== 1) throw new Error(`overlap: ${winners.length} deploys applied what they checked`);
    repository.merge(winners[0] as Checkout);
  }

  private async deploy(checkout: Checkout, stage: string, at?: (moment: string) => unknown): Promise<DeployResult> {
    const { repository, account } = this;
    const { aws } = this.engines;
    repository.checkOut(checkout.files);
    const app = repository.declared(checkout.source, stage);
    const deployer = Object.assign(new SimulatedDeployer(aws.account), { before: at });
    const outdir = `deploy${this.log.push(`deploy ${stage}`)}`;
    const commit = async (...request: Parameters<Account['commit']>) => {
      await at?.(JSON.stringify(request[1].updates).includes(PROVED_PREFIX) ? 'close' : 'commit');
      return account.commit(...request);
    };
    const query = async (sql: string) => {
      await at?.('query');
      if (sql.startsWith('UPDATE')) this.count('a batch is filled');
      return aws.query(sql);
    };
    let isChecked = false;
    const readStack = async (stackName: string) => {
      if (isChecked) await at?.('synthesize');
      return account.readStack(stackName);
    };
    const result = await deployStage({
      ...{ app, stage: app.stages[0], deployer, account: Object.assign(Object.create(account), { commit, readStack }) },
      openEngine: async () => ({ name: 'athena', query, close: async () => {} }),
      onChecked: ({ steps }) => (this.isMovingData = steps.some(({ kind }) => kind === 'fill' || kind === 'require')),
      synthesize(context) {
        const checked = repository.run(checkout.source, stage, context, outdir);
        isChecked = true;
        return checked;
      },
    });
    for (const { table, action, rows } of result.check.tables) {
      const mayRewrite = action === 'update' && rows !== undefined;
      if (mayRewrite) this.table(stage, table.table).meanings.mayBeRewritten();
    }
    if (result.outcome !== 'deployed') return result;
    const connected = new ConnectedStage(app.stages[0], account);
    for (const each of app.stages[0].tables) {
      const source = checkout.source.tables[each.table];
      const known =
        this.table(stage, each.table) ??
        new EngineTable(this.engines, (await connected.addressOf(each))!, new Meanings(source));
      known.meanings.deployed(source, lockOf(checkout.files, each.table)!.revisions);
      this.tables.set(`${stage}.${each.table}`, known);
    }
    return result;
  }

  note(what: string, detail = ''): void {
    this.count(what);
    this.log.push(`  ${what} ${detail}`);
  }

  private count(what: string): void {
    this.tally[what] = (this.tally[what] ?? 0) + 1;
  }
}
