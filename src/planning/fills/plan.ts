// Takes a live table along its route in memory, judging each stop as any other change, and lists the steps.

import { assess } from '../../evolution/live/assess';
import { type FillMark, withFillMarks } from '../../evolution/live/fill-marks';
import { LiveSchemas, liveKeys, ownPropertiesOf } from '../../evolution/live/live-keys';
import { neededDecisions } from '../../evolution/live/settle';
import type { Decisions } from '../../evolution/live/stage-file';
import { type Fill, headOf, type KeyedField, type Lock, type Revision } from '../../evolution/lock/lock';
import { assumedNumbering } from '../../evolution/numbering/numbering';
import { fillObstacle, unwritableColumn, versionObstacle } from '../../evolution/rules/fills';
import { type Finding, hasErrors } from '../../findings/finding';
import { applyUpdates } from '../../iceberg/commit/apply';
import { commitFor } from '../../iceberg/commit/commit-for';
import { allFields } from '../../iceberg/fields';
import type { Layout } from '../../iceberg/layout';
import { currentLayout, type TableMetadata } from '../../iceberg/metadata';
import { quoteName } from '../../sql/quote';
import { groupBy } from '../../support/group-by';
import type { TableFacts } from '../facts';
import { assessmentFindings, discardFindings } from '../judge/advice';
import { withStoredRows } from '../judge/stored-rows';
import { UNTOUCHED } from '../verdict';
import { keyedColumns, liveColumns, type Route } from './route';
import type { RowStep, Stop } from './steps';
import type { Columns, FillValues, RowRule } from './values';

export interface RowPlan {
  readonly steps: readonly RowStep[];
  /** The table after them, but for its snapshots. */
  readonly metadata: TableMetadata;
  /** With an error, the steps are void. */
  readonly findings: readonly Finding[];
}

/** @param rules for the table as it is, before anything changes */
export function planRows(
  facts: TableFacts,
  route: Route,
  live: LiveSchemas,
  decisions: Decisions | undefined,
  rules: readonly RowRule[],
): RowPlan {
  const planner = new RowPlanner(facts, route, new LiveSchemas(live.metadata, true), decisions);
  if (live.hasRows) planner.withRows(rules);
  else planner.whileEmpty();
  return { steps: planner.steps, metadata: planner.live.metadata, findings: planner.findings };
}

class RowPlanner {
  readonly steps: RowStep[] = [];
  readonly findings: Finding[] = [];
  private readonly head: Revision;
  /** The revisions that the table may have by now. */
  private readonly passed: Revision[];

  constructor(
    private readonly facts: TableFacts,
    private readonly route: Route,
    public live: LiveSchemas,
    private decisions: Decisions | undefined,
  ) {
    this.head = headOf(facts.lock);
    this.passed = [...route.knownLock.revisions];
  }

  whileEmpty(): void {
    const fills = this.route.pending.map(({ fill }) => fill);
    const [on, snapshot] = [this.onTable, this.live.metadata['current-snapshot-id']];
    const stop = this.reachHead(fills, 'empty');
    if (stop) this.steps.push({ kind: 'commit-revision', ...on, stop, whileEmpty: { snapshot } });
  }

  withRows(given: readonly RowRule[]): void {
    const { route } = this;
    const isFilled = ({ key }: KeyedField): boolean =>
      route.pending.some(({ fill }) => route.atHead(fill.key)?.key === key);
    let rules = [...given, ...this.nullRules(route.toRequire.filter((column) => !isFilled(column)))];
    for (const [index, values] of groupBy(route.pending, ({ fill }) => fill.index)) {
      // The dry query comes before any change, if the table can answer it as it is.
      if (!values.every((each) => this.hasSourcesOf(each))) {
        this.count(rules);
        rules = [];
        const [on, stop] = [this.onTable, this.reach(route.at(index - 1))];
        if (!stop) return;
        this.steps.push({ kind: 'commit-revision', ...on, stop });
      }
      this.count([...rules, ...this.rulesOf(values)]);
      rules = [];
      if (!this.fill(index, values)) return;
    }
    if (route.pending.length === 0 && route.toRequire.length === 0) this.count(rules);
    else if (route.toRequire.length > 0) this.require(route.pending.length === 0 ? given : []);
  }

  private fill(index: number, values: readonly FillValues[]): boolean {
    const [on, fills] = [this.onTable, values.map(({ fill }) => fill)];
    const open = this.reach(this.route.opened(index), fills, 'open');
    if (!open) return false;
    const { present, timestamps } = this;
    const pending = (mayFail: boolean): string => values.map((each) => each.pending(present, { mayFail })).join(' OR ');
    const partitions = currentLayout(this.live.metadata).partitionFields.map(({ sourceId, transform }) => {
      const { field: source, path } = this.live.current.get(sourceId)!;
      const filled = values.find(({ target }) => present.get(target.key)?.name === path);
      return { source, transform, value: filled?.wanted(present) ?? quoteName(...path.split('.')) };
    });
    const sql = {
      assignments: values.map((each) => each.assignment(present)),
      pending: pending(true),
      provenPending: pending(false),
      rules: this.rulesOf(values),
    };
    const close = this.reach(this.route.at(index), fills, 'done');
    const columns = values.map((each) => this.nameToday(each));
    if (close) this.steps.push({ kind: 'fill', ...on, fills, columns, open, ...sql, partitions, timestamps, close });
    return close !== undefined;
  }

  private require(given: readonly RowRule[]): void {
    const { route, live, timestamps, onTable: on } = this;
    const present = liveColumns(live, this.keys);
    const columns = route.toRequire.map(({ key, name }) => ({
      name,
      ids: allFields(present.has(key) ? [present.get(key)!] : []).flatMap(({ field }) =>
        field.fields ? [] : field.id,
      ),
    }));
    const rules = [...given, ...this.nullRules(route.toRequire)];
    const obstacle = versionObstacle(live.metadata['format-version']) ?? unwritableColumn(live.layout.columns);
    const stop = this.reachHead([]);
    if (stop) this.steps.push({ kind: 'require', ...on, rules, columns, timestamps, obstacle, stop });
  }

  private count(rules: readonly RowRule[]): void {
    if (rules.length > 0) this.steps.push({ kind: 'count-rows', ...this.onTable, rules });
  }

  private rulesOf(values: readonly FillValues[]): RowRule[] {
    return values.flatMap((each) => {
      const [column, last] = [this.nameToday(each), this.route.atHead(each.target.key)];
      // A later fill may still give it a value.
      const isLast = !this.route.pending.some(
        ({ fill }) => fill.index > each.fill.index && this.route.atHead(fill.key) === last,
      );
      return each.rules(this.present, {
        column,
        isLossy: this.isLossy(column),
        isRequired: isLast && !!last?.required,
      });
    });
  }

  private nullRules(columns: readonly KeyedField[]): RowRule[] {
    const { lock, writers = {} } = this.facts;
    const obstacle = fillObstacle(lock, writers);
    const otherwise = obstacle
      ? `Or make the column optional again, and run lock. It cannot have a backfill, as ${obstacle.reason}.`
      : 'Or give the column a backfill, or make it optional again, and run lock.';
    return columns.map(({ key, name }) => ({
      id: 'required-has-nulls',
      column: name,
      condition: this.present.has(key) ? `${quoteName(this.present.get(key)!.name)} IS NULL` : 'true',
      fault: `column '${name}', which is to be required, is NULL`,
      otherwise,
    }));
  }

  /** Whether each field that it reads is in the table with the type that the expression knows, or else holds no value yet. */
  private hasSourcesOf({ sources, old, target }: FillValues): boolean {
    const types = new Map(allFields([...this.present.values()]).map(({ field }) => [field.key, field.type]));
    const everHad = new Set(this.keys.values());
    return allFields([...sources.values(), old ?? target]).every(({ field: { key, type } }) =>
      types.has(key) ? types.get(key) === type : !everHad.has(key),
    );
  }

  /** The newest revision, with the columns that waited for their rows required. */
  private reachHead(fills: readonly Fill[], state?: FillMark['state']): Stop | undefined {
    const { head } = this;
    return this.reach(this.route.at(this.facts.lock.revisions.length - 1), fills, state, (layout) => ({
      ...layout,
      columns: layout.columns.map((column, at) => ({ ...column, required: head.columns[at].required })),
      identifierIds: head.identifiers.map(
        (path) => allFields(layout.columns).find((each) => each.path === path)!.field.id,
      ),
    }));
  }

  /** Judges the change to a revision, and makes it in memory. */
  private reach(
    revision: Revision,
    fills: readonly Fill[] = [],
    state?: FillMark['state'],
    finish = (layout: Layout): Layout => layout,
  ): Stop | undefined {
    const { facts, live, decisions } = this;
    const lock: Lock = { ...facts.lock, revisions: [...this.passed, revision] };
    const assessment = assess(lock, live, decisions, assumedNumbering(facts.lock, facts.entry.ids));
    const judged = withStoredRows({ ...facts, lock }, live, assessment.keys, {
      ...UNTOUCHED,
      action: 'update',
      layout: assessment.layout,
    });
    this.findings.push(
      ...(assessment.isSafe
        ? [...discardFindings(assessment), ...judged.findings]
        : assessmentFindings(assessment, neededDecisions(lock, live, decisions), facts.stage, facts.table)),
    );
    if (hasErrors(this.findings)) return undefined;

    const layout = finish({
      ...judged.layout!,
      properties: { ...judged.layout!.properties, ...withFillMarks(live.metadata.properties, fills, state) },
    });
    const stop = { layout, ownProperties: ownPropertiesOf(lock, live) };
    this.live = new LiveSchemas(
      applyUpdates(live.metadata, commitFor(live.metadata, layout, stop.ownProperties).updates),
      true,
    );
    this.passed.unshift(revision);
    this.decisions = undefined;
    return stop;
  }

  private get onTable() {
    return { table: this.facts.table, address: this.facts.address!, before: currentLayout(this.live.metadata) };
  }

  private get keys(): Map<number, string> {
    return liveKeys({ ...this.facts.lock, revisions: this.passed }, this.live, this.decisions);
  }

  private get present(): Columns {
    return keyedColumns(this.live, this.keys);
  }

  private get timestamps(): string[] {
    return [...liveColumns(this.live, this.keys)]
      .filter(([, column]) => allFields([column]).some(({ field }) => field.type.startsWith('timestamp')))
      .flatMap(([key]) => this.route.atHead(key)?.name ?? [])
      .filter((name, at, all) => !this.isLossy(name) && all.indexOf(name) === at);
  }

  private nameToday({ target }: FillValues): string {
    return (this.route.atHead(target.key) ?? target).name;
  }

  private isLossy(column: string): boolean {
    return this.head.lossyColumns?.includes(column) ?? false;
  }
}
