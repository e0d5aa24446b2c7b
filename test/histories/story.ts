import type { DeployResult } from '../../src/actions/deploy/deploy';
import type { Finding } from '../../src/findings/finding';
import { allFields } from '../../src/iceberg/fields';
import { currentLayout } from '../../src/iceberg/metadata';
import { commandsNamedBy, pullOptionsOf } from './advice';
import { databaseOf } from './app';
import { addition, Dice, EDIT_KINDS, EDITS, freeName, newcomer, newTable, retirement } from './edits';
import { liveWithPinnedIds, place } from './openings';
import { type Change, type Checkout, NotLocked } from './repository';
import { type Column, column, copy, fieldsOf, type Source } from './source';
import { type Part, World } from './world';

/** What a team does that keeps to main. Failures and plain deploys are no fault of theirs. */
export const CLEAN_EVENTS = [
  'release',
  'release',
  'release',
  'change',
  'deploy',
  'deploy',
  'fail',
  'plain',
  'destroy',
  'pull',
] as const;

export const ALL_EVENTS = [
  ...CLEAN_EVENTS,
  ...([
    'branch',
    'branch',
    'branch',
    'amend',
    'amend',
    'merge',
    'merge',
    'older',
    'revert',
    'undo',
    'delete lock',
  ] as const),
  ...(['engine adds', 'engine alters', 'declare', 'rename database'] as const),
];

export interface Event {
  readonly kind: (typeof ALL_EVENTS)[number];
  /** Every choice within the event follows from it, so a history can shrink by losing events. */
  readonly seed: number;
}

export interface History {
  readonly seed: number;
  /** A clean one must never be refused. A pinned one starts with stacks that were deployed with no locks. */
  readonly kind: 'clean' | 'messy' | 'pinned';
  readonly events: readonly Event[];
}

/** How often each thing happened. */
export type Tally = Record<string, number>;

const STAGES = ['dev', 'prod'];

/** Plays a history, and throws with the story so far if a table comes to harm or the team is stuck. */
export async function play(history: History, folder: string, tally: Tally = {}, without?: Part): Promise<void> {
  const story = new Story(history, folder, tally, without);
  try {
    await story.play();
  } catch (error: any) {
    error.message = `${error.message}\n${story.log.join('\n')}`;
    throw error;
  }
}

class Story {
  readonly log: string[] = [];
  private readonly world: World;
  private readonly branches: Checkout[] = [];
  private readonly engineColumns: { table: string; column: Column }[] = [];
  private dice: Dice;
  private isClean: boolean;

  constructor(
    private readonly history: History,
    folder: string,
    private readonly tally: Tally,
    without?: Part,
  ) {
    this.dice = new Dice(history.seed);
    this.isClean = history.kind === 'clean';
    this.world = new World(folder, { without, omitted: this.dice.pick(['kept', 'cleared']) });
  }

  private get repository() {
    return this.world.repository;
  }

  async play(): Promise<void> {
    // Such a change needs its rows rewritten, and only the histories in test/reference have an engine.
    this.repository.heeded = ['reused-name-misread', 'widened-type-misread'];
    const { dice, history } = this;
    this.note(`${history.kind} history`);
    const source: Source = {
      tables: { t: newTable(dice), ...(dice.oneIn(4) && { u: newTable(dice) }) },
      retained: dice.oneIn(2),
    };
    if (history.kind !== 'pinned') place(source, dice, (what) => this.note(what));
    this.repository.start(history.kind === 'pinned' ? liveWithPinnedIds(source, dice, this.world) : source);
    for (const stage of STAGES) {
      this.world.prepare(this.repository.main, stage);
      if (source.tables.w) this.world.import(this.repository.main, stage, 'w');
    }
    if (!dice.oneIn(5)) await this.deploy(this.repository.main, 'dev');
    for (const { kind, seed } of history.events) {
      this.dice = new Dice(seed);
      this.note(kind);
      try {
        await this.happen(kind, this.dice.pick(STAGES));
      } catch (error) {
        if (!(error instanceof NotLocked)) throw error;
        this.note('not locked', error.message);
      }
    }
    await this.deploy(this.repository.main, dice.pick(STAGES), true);
  }

  private async happen(kind: Event['kind'], stage: string): Promise<unknown> {
    const { dice, repository, world, branches } = this;
    const { main, commits } = repository;
    const branch = dice.pick(branches);
    switch (kind) {
      case 'change':
        return this.change(main, (changes) => repository.change(...changes));
      case 'release':
        await this.happen('change', stage);
        return this.deploy(repository.main, stage);
      case 'deploy':
        return this.deploy(branch && dice.oneIn(2) ? branch : main, stage);
      case 'fail':
        await this.happen('change', stage);
        world.failNextDeploy(stage, dice.below(4));
        return this.deploy(repository.main, stage);
      case 'plain':
        if (dice.oneIn(2)) await this.happen('change', stage);
        return this.plainDeploy(dice.oneIn(3) ? dice.pick([...commits, ...branches]) : repository.main, stage);
      case 'pull':
        await world.pull(main, stage);
        if (!(await this.isAsDeployed(main, stage)) || this.plainDeploy(main, stage)) return;
        // An S3 table may have been created from another lock, and a plain deploy would then replace it.
        if (Object.values(main.source.placements ?? {}).some((each) => each.isInS3Tables)) return;
        throw new Error('stuck: the guard stops a plain deploy of the tables as they are');
      case 'destroy':
        world.destroy(stage);
        // A retained S3 table outlives its stack, and the next deploy rightly asks what is to become of it.
        this.isClean &&=
          !main.source.retained || !Object.values(main.source.placements!).some((each) => each.isInS3Tables);
        return;
      case 'branch':
        branches.push(this.change(main, (changes) => repository.branch(...changes)));
        return dice.oneIn(4) || this.deploy(branches.at(-1)!, 'dev');
      case 'amend':
        if (!branch) return this.happen('branch', stage);
        this.change(branch, (changes) => repository.amend(branch, ...changes));
        return this.deploy(branch, 'dev');
      case 'merge':
        if (!branch) return this.happen('branch', stage);
        branches.splice(branches.indexOf(branch), 1);
        this.note(
          branch.base!.source === main.source ? 'merged first' : 'merged second',
          describe(repository.merge(branch)),
        );
        return this.deploy(repository.main, 'dev');
      case 'older':
        return this.deploy({ ...dice.pick(commits) }, stage);
      case 'revert':
        return this.deploy(repository.commit(commits.at(-2) ?? main), stage);
      case 'undo': {
        const { t } = (commits.at(-2) ?? main).source.tables;
        return this.deploy(
          repository.change((source) => Object.assign(source.tables, { t: copy(t) })),
          stage,
        );
      }
      case 'delete lock':
        return this.deploy(repository.start(main.source), stage);
      case 'engine adds':
      case 'engine alters':
        return this.alter(stage, kind === 'engine adds' ? 'add' : dice.pick(['drop', 'rename', 'replace']));
      case 'declare': {
        const added = dice.pick(this.engineColumns);
        return (
          added &&
          repository.change(
            (source) => source.tables[added.table] && addition(added.column)(source.tables[added.table]),
          )
        );
      }
      case 'rename database':
        // Only now and then, since it costs the stage all of its rows.
        if (!dice.oneIn(4)) return this.happen('release', stage);
        repository.change((source) => Object.assign(source, { database: source.database ? undefined : 'pond' }));
        return dice.oneIn(2) ? this.plainDeploy(repository.main, 'prod') : this.deploy(repository.main, 'prod');
    }
  }

  /** Makes up one to three changes to a checkout's source, and has them locked. */
  private change({ source }: Checkout, lock: (changes: Change[]) => Checkout): Checkout {
    const changes = Array.from({ length: 1 + this.dice.below(3) }, () => this.someChange(source));
    const checkout = lock(changes.map(([, change]) => change));
    for (const [kind] of changes) this.tally[`locked: ${kind}`] = (this.tally[`locked: ${kind}`] ?? 0) + 1;
    this.log.push(`    ${describe(checkout)}`);
    return checkout;
  }

  private someChange(from: Source): [string, Change] {
    const { dice } = this;
    const name = dice.pick(Object.keys(from.tables).filter((each) => each !== 'w' || dice.oneIn(8)));
    if (dice.oneIn(16)) {
      return ['new table', newcomer(dice.pick(['u', 'v']), newTable(dice))];
    }
    if (name !== 't' && dice.oneIn(4)) return ['retire', retirement(name)];
    if (dice.oneIn(16))
      return [
        'other resource',
        (source) => Object.assign(source, { other: { Description: `${source.other?.Description}!` } }),
      ];
    const kind = from.tables[name].gone.length > 0 && dice.oneIn(4) ? 'restore' : dice.pick(EDIT_KINDS);
    const edit = EDITS[kind](from.tables[name], dice);
    return edit ? [kind, ({ tables }) => tables[name] && edit(tables[name])] : this.someChange(from);
  }

  /** Deploys, and if that is refused, mostly does as the refusal says. That must get the deploy through. */
  private async deploy(checkout: Checkout, stage: string, mustPersist = false): Promise<void> {
    const { world, dice } = this;
    const isFailing = world.account.cloudFormation.beforeStep !== undefined;
    // What a table needs next can depend on a choice that a person makes, or on an edit.
    let allowed = 0;
    for (let round = 0; ; round++) {
      const result = await world.deploy(checkout, stage);
      this.noteDeploy(result, checkout, stage);
      if (!dice.oneIn(8)) world.writeRows(stage);
      const failure = result.laterFindings.find(({ severity }) => severity === 'error');
      if (failure && !(isFailing && failure.message.includes('injected'))) throw new Error(`stuck: ${failure.message}`);
      if (result.outcome !== 'refused') return round > 0 ? this.note(`recovered in ${round}`) : undefined;
      if (this.isClean) throw new Error('refused: a clean history');
      if (round === 0 && !mustPersist && dice.oneIn(5)) return;
      const notAlone = result.findings.find(({ id }) => id === 'replacement-not-alone');
      if (notAlone) return this.deployInTwo(checkout, stage, notAlone);
      if (round > allowed) throw new Error('stuck: the command that the refusal names does not help');
      const left = result.findings.filter((each) => !this.followByHand(each, checkout, stage));
      if (left.length < result.findings.length && round === 0) allowed = 2;
      for (const words of commandsNamedBy(left)) {
        if (round === 0 && words.some((word) => word.includes(' or '))) allowed ||= 1;
        this.log.push(`    ${words.join(' ')}`);
        await world.pull(
          checkout,
          stage,
          pullOptionsOf(words, (_, offered) => dice.pick(offered)),
        );
      }
    }
  }

  /** Takes the steps of a fix that are no `pull`. True if the fix has no other. */
  private followByHand({ severity, table: name, fix }: Finding, checkout: Checkout, stage: string): boolean {
    if (severity !== 'error' || !name) return false;
    const [, table] = name.split('.');
    const own = (ownership?: 'adopted') =>
      this.repository.editInPlace(checkout, (source) => {
        source.placements = { ...source.placements, [table]: { ...source.placements?.[table], ownership } };
      });
    if (fix.includes('first delete it with aws s3tables delete-table')) this.world.deleteByHand(stage, table);
    if (fix.includes('run: npx lakehouse pull')) return false;
    if (fix.includes('remove its ownership')) own();
    else if (/^Add ownership: .*ADOPTED/.test(fix)) own('adopted');
    else return false;
    this.note(fix.startsWith('Add') ? 'adopted, as advised' : 'disowned, as advised', name);
    if (fix.includes('run: npx lakehouse import')) this.world.import(checkout, stage, table);
    return true;
  }

  /** First all else, and then the table that is gone, or the database's new name. */
  private async deployInTwo(checkout: Checkout, stage: string, { table: name, fix }: Finding): Promise<void> {
    if (fix.includes('once without the table')) {
      const { [name!.split('.')[1]]: _, ...tables } = checkout.source.tables;
      const without = { ...checkout, source: { ...checkout.source, tables } };
      await this.deploy(without, stage, true);
      return this.deploy(Object.assign(checkout, { files: without.files }), stage, true);
    }
    const database = this.world.databaseIn(stage)!.slice(stage.length + 1);
    if (databaseOf(checkout.source, stage) === `${stage}_${database}`) throw new Error('stuck: nothing is renamed');
    await this.deploy({ ...checkout, source: { ...checkout.source, database } }, stage, true);
    await this.deploy(checkout, stage, true);
  }

  private async isAsDeployed(checkout: Checkout, stage: string): Promise<boolean> {
    const { tables, removed, findings } = await this.world.check(checkout, stage);
    const isComplete = /^(CREATE|UPDATE)_COMPLETE$/.test(this.world.status(stage) ?? '');
    return isComplete && removed.length + findings.length === 0 && tables.every(({ action }) => action === 'none');
  }

  private plainDeploy(checkout: Checkout, stage: string): boolean {
    if (this.world.status(stage)?.endsWith('_FAILED')) this.note('plain deploy of a failed stack');
    this.log.push(`    cdk deploy ${stage} ${describe(checkout)}`);
    const failure = this.world.plainDeploy(checkout, stage);
    this.note(failure ? 'plain deploy stopped' : 'plain deploy passed', failure);
    this.world.writeRows(stage);
    return failure === undefined;
  }

  private alter(stage: string, how: string): void {
    const { dice, world } = this;
    const [table, witness] = dice.pick([...world.tables(stage)]) ?? [];
    if (!witness) return;
    const { columns, identifierIds, sortFields } = currentLayout(witness.metadata);
    const specs = witness.metadata['partition-specs'].flatMap(({ fields }) => fields);
    const used = [
      ...identifierIds,
      ...sortFields.map(({ sourceId }) => sourceId),
      ...specs.map((each) => each['source-id']),
    ];
    const victim = how === 'add' ? undefined : dice.pick(columns.filter(({ id }) => !used.includes(id)));
    if (how !== 'add' && (!victim || columns.length === 1)) return;
    const name = how === 'replace' ? victim!.name : freeName([...columns, ...specs], dice);
    const added = column(name, dice.pick(['string', 'int']), { who: dice.who() });
    const others = columns.filter((each) => each !== victim);
    const newcomers = (id: number) =>
      how === 'drop'
        ? []
        : how === 'rename'
          ? [{ ...victim!, name }]
          : [{ id, name, type: added.type, required: false }];
    world.alter(stage, table, (_, id) => [...others, ...newcomers(id)], added.who);
    if (how === 'add') this.engineColumns.push({ table, column: added });
    this.note(`engine: ${how}`, `${stage}.${table} ${victim?.name ?? ''} ${name}`);
    world.writeRows(stage);
  }

  private noteDeploy({ outcome, findings, check }: DeployResult, checkout: Checkout, stage: string): void {
    const actions = check.tables.map(({ table, action }) => `${table.table} ${action}`);
    this.note(outcome, `${stage} (${this.world.status(stage)}; ${actions.join(', ')}) ${describe(checkout)}`);
    if (outcome === 'failed') this.note(`left ${this.world.status(stage)}`);
    for (const { id, severity, message } of findings) this.note(`${severity}: ${id}`, message);
    for (const [name, { metadata }] of this.world.tables(stage)) {
      const ids = allFields(currentLayout(metadata).columns).map(({ field, path }) => `${path}=${field.id}`);
      this.log.push(`      live ${name}: ${ids.join(' ')}`);
    }
  }

  private note(what: string, detail?: string): void {
    this.tally[what] = (this.tally[what] ?? 0) + 1;
    this.log.push(detail === undefined ? what : `    ${what}: ${detail}`);
  }
}

function describe({ source }: Checkout): string {
  const tables = Object.entries(source.tables).map(([name, table]) => {
    const fields = [...fieldsOf(table)].map(
      ([who, { field, path }]) => `${path}:${field.type}${field.required ? '!' : ''}@${who}`,
    );
    const { partitions, sort, key } = table;
    return `${name}(${fields.join(' ')}) ${JSON.stringify([partitions.map(({ who, transform }) => `${transform} ${who}`), sort, key])}`;
  });
  return [...tables, source.database ?? ''].join(' ');
}
