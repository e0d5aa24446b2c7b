import { glueInputFaults } from '../../cloudformation/glue-limits';
import { toTableInput } from '../../cloudformation/table-input';
import { type Assessment, assess, creationLayout, liveChanges } from '../../evolution/live/assess';
import { withFillMarks } from '../../evolution/live/fill-marks';
import { LiveSchemas, liveKeys } from '../../evolution/live/live-keys';
import { neededDecisions } from '../../evolution/live/settle';
import type { Decisions } from '../../evolution/live/stage-file';
import { mixedIdFindings } from '../../evolution/live/stored-rows';
import { assumedNumbering } from '../../evolution/numbering/numbering';
import { FIELDS_PROPERTY, REVISION_PROPERTY } from '../../evolution/numbering/render';
import type { Change } from '../../evolution/rules/changes';
import { type Finding, finding, hasErrors } from '../../findings/finding';
import { currentLayout, highestFieldId, type TableMetadata } from '../../iceberg/metadata';
import { stageCommand } from '../../support/command-line';
import { driverOf } from '../drivers';
import type { SafeChange } from '../drivers/driver';
import type { TableFacts } from '../facts';
import { isSameLocation } from '../facts';
import {
  editedFills,
  editedFinding,
  misreadFindings,
  openFindings,
  pendingFindings,
  rollbackFindings,
  unfilledRules,
} from '../fills/judge';
import { planRows } from '../fills/plan';
import { Route } from '../fills/route';
import { withoutUndoneConverts } from '../fills/undone';
import { type TableCheck, type TableVerdict, UNTOUCHED } from '../verdict';
import { assessmentFindings, discardFindings } from './advice';
import { withStoredRows } from './stored-rows';

/** What a deploy may do to one table. */
export function judgeTable(facts: TableFacts): TableCheck {
  const verdict = verdictOn(facts);
  const refusals = verdict.action === 'blocked' ? [] : [...takenAddress(facts), ...beyondGlueLimits(facts, verdict)];
  const blocked = { action: 'blocked', layout: undefined, findings: refusals } as const;
  return {
    ...facts,
    layout: undefined,
    committed: undefined,
    rows: undefined,
    ...verdict,
    ...(refusals.length > 0 && blocked),
  };
}

/** With no metadata to name it by, a decision holds for as long as the stack's template has the same revision. */
export function stampWithoutMetadata({ deployed }: TableFacts): Decisions {
  return { liveRevision: deployed?.input?.Properties?.[REVISION_PROPERTY] };
}

function verdictOn(facts: TableFacts): TableVerdict {
  const { live, lock, table, isHeld } = facts;
  const driver = driverOf(table);
  if (live.kind === 'absent' && driver.createsAbsent(facts)) {
    // A rollback would leave a retained table outside its stack.
    const forbidsRollback = driver.isInTemplate && !isHeld;
    return { ...UNTOUCHED, action: 'create', layout: creationLayout(lock), forbidsRollback };
  }
  const schemas = live.kind === 'iceberg' ? new LiveSchemas(live.metadata, driver.keepsUndeclared) : undefined;
  const decisions = decisionsInForce(facts, schemas);
  const misplaced = driver.placeFinding(facts);
  if (!schemas || misplaced) return withFindings(facts, [misplaced!], decisions);

  return driver.canChange ? withRowSteps(facts, schemas, decisions) : verdictOnChange(facts, schemas, decisions);
}

/** The verdict on a table that may first have to be filled, or have its rows counted. */
function withRowSteps(given: TableFacts, schemas: LiveSchemas, decisions: Decisions | undefined): TableVerdict {
  const declared = { ...given, lock: withoutUndoneConverts(given.lock, schemas.metadata) };
  const keys = liveKeys(declared.lock, schemas, decisions);
  const route = new Route(declared.lock, schemas, keys);
  const facts = { ...declared, lock: route.knownLock };
  const edited = editedFills(route, schemas);
  const changesRows = route.pending.length + route.toRequire.length > 0;
  const changes = changesRows
    ? liveChanges(
        facts.lock,
        schemas,
        keys,
        route.pending.map(({ fill }) => fill),
      )
    : [];
  const findings = [
    ...openFindings(declared, schemas, keys, decisions),
    ...edited.map(({ key }) => editedFinding(facts, route.atHead(key)?.name ?? key, decisions !== undefined)),
    ...misreadFindings(declared, route, schemas, keys),
    ...(changesRows && schemas.hasRows ? pendingFindings(declared, route, schemas, changes) : []),
  ];
  // It may have the newest revision already, and still not be as declared.
  const refused = (all: readonly Finding[]): TableVerdict => {
    const verdict = withFindings(facts, all, decisions);
    return verdict.action === 'none' && changesRows ? { ...verdict, action: 'blocked' } : verdict;
  };
  if (hasErrors(findings)) return refused(findings);

  const rules = schemas.hasRows ? unfilledRules(declared, route, schemas, keys) : [];
  const plan = changesRows || rules.length > 0 ? planRows(declared, route, schemas, decisions, rules) : undefined;
  if (plan && hasErrors(plan.findings)) return refused([...findings, ...plan.findings]);
  const after = changesRows ? new LiveSchemas(plan!.metadata, schemas.keepsUndeclared) : schemas;
  const rest = verdictOnChange(
    changesRows ? { ...facts, writers: undefined } : facts,
    after,
    changesRows ? undefined : decisions,
  );
  const verdict = {
    ...rest,
    findings: [...findings, ...rollbackFindings(route, schemas), ...(plan?.findings ?? []), ...rest.findings],
  };
  if (rest.action === 'blocked' || (!changesRows && rest.action !== 'update')) return verdict;
  if (hasErrors(rest.findings) && changesRows) return refused(verdict.findings);
  const layout = rest.layout ?? rest.committed ?? after.layout;
  const marks = withFillMarks(withFillMarks(after.metadata.properties, edited), route.passedOver, 'empty');
  const properties = { ...layout.properties, ...marks };
  return {
    ...verdict,
    action: 'update',
    layout: { ...layout, properties },
    ...(changesRows && { changes, forbidsRollback: !schemas.keepsUndeclared }),
    ...(plan && { rows: plan }),
  };
}

function verdictOnChange(facts: TableFacts, schemas: LiveSchemas, decisions: Decisions | undefined): TableVerdict {
  const { lock, table } = facts;
  const driver = driverOf(table);
  const assessment = assess(lock, schemas, decisions, assumedNumbering(lock, facts.entry.ids));
  if (assessment.isSafe) {
    const ofIds = driver.judgeSafeChange(facts, safeChange(facts, schemas, assessment));
    const verdict = withStoredRows(facts, schemas, assessment.keys, ofIds);
    if (verdict.action === ofIds.action) return verdict;
    const findings = verdict.findings.filter(({ id }) => id !== 'recreate-unneeded');
    return withFindings(facts, findings, decisions);
  }
  const findings = assessmentFindings(assessment, neededDecisions(lock, schemas, decisions), facts.stage, table);
  return withFindings(facts, driver.adaptFindings(facts, findings), decisions);
}

function decisionsInForce(facts: TableFacts, schemas?: LiveSchemas): Decisions | undefined {
  const { decided } = facts.entry;
  if (schemas) return schemas.inForce(decided);
  const holds = decided?.uuid === undefined && decided?.liveRevision === stampWithoutMetadata(facts).liveRevision;
  return holds ? decided : undefined;
}

function safeChange(facts: TableFacts, schemas: LiveSchemas, assessment: Assessment): SafeChange {
  const { layout, keys } = assessment;
  const { metadata } = schemas;
  const changes = liveChanges(facts.lock, schemas, keys);
  // Two commits could never both take one id, and the renames of a table that was imported are older than its lock.
  const mixed =
    schemas.keepsUndeclared || facts.isRehearsed
      ? []
      : mixedIdFindings(facts.lock, facts.table.declaration, schemas, keys);
  const ifSent = [...lowCounter(metadata), ...mixed, ...unneededRecreate(facts, schemas)];
  return {
    metadata,
    layout,
    changes,
    hasOurProperties: [FIELDS_PROPERTY, REVISION_PROPERTY].every(
      (name) => metadata.properties[name] === layout.properties[name],
    ),
    losses: discardFindings(assessment),
    ifSent,
    ifUnchanged: [...drift(facts, changes), ...strayCatalogColumns(facts), ...ifSent],
  };
}

/** Such a table is recreated if that was decided, left alone if the deploy would not touch it, or else blocked. */
function withFindings(facts: TableFacts, findings: readonly Finding[], decisions?: Decisions): TableVerdict {
  const driver = driverOf(facts.table);
  const recreation = decisions?.recreate ? driver.recreation(facts) : undefined;
  if (!recreation || 'refusal' in recreation) {
    return { ...UNTOUCHED, action: driver.isLeftAlone(facts) ? 'none' : 'blocked', findings };
  }
  const message = "the deploy starts it again, empty, as the stage's file allows";
  const consequence = 'Its rows can no longer be read in this stage. The deploy deletes no file.';
  return {
    action: recreation.action,
    layout: creationLayout(facts.lock),
    changes: [],
    findings: [
      finding(
        'data-loss',
        message,
        `To keep its rows, remove "recreate" from that file.${oldFiles(facts, recreation.action)}`,
        { consequence },
      ),
    ],
    forbidsRollback: driver.isInTemplate && recreation.action === 'recreate',
  };
}

/** Glue's orphan removal passes over files that are older than the optimizer, so it cannot be relied on for these. */
function oldFiles({ table, live, location }: TableFacts, action: 'recreate' | 'replace'): string {
  if (live.kind !== 'iceberg' || action !== 'recreate') return '';
  const stay = `\nThe old files stay in ${live.metadata.location} until you delete them`;
  if (!isSameLocation(live.metadata.location, location)) return `${stay}.`;
  const vacuum = stageCommand('sql', table, '--allow-writes', `VACUUM ${table.name}`);
  return `${stay}. After the deploy, once they are older than the table keeps snapshots (5 days by default), this does that: ${vacuum}`;
}

/** CloudFormation would create the replacement of a table at its new address, which must therefore be free. */
function takenAddress({ isAddressTaken, address }: TableFacts): Finding[] {
  if (!isAddressTaken) return [];
  const message = `it would move to ${address!.database}.${address!.table}, where there is a table already`;
  return [finding('table-outside-stack', message, 'To use that table, add ownership: IcebergOwnership.ADOPTED.')];
}

/** Synthesis has checked a table that a stack owns, but for what its references stand for. */
function beyondGlueLimits({ address, location = '', table }: TableFacts, { action, layout }: TableVerdict): Finding[] {
  const isCreated = ['create', 'recreate', 'replace'].includes(action);
  if (!isCreated || !address || !driverOf(table).storage.hasGlueEntry) return [];
  return glueInputFaults(address, toTableInput(layout!, location)).map((fault) => {
    const [message, fix] = fault.split('; ');
    return finding('refused-by-glue', message, `In ${table.sourceFile ?? 'its source'}, ${fix}.`);
  });
}

function drift(facts: TableFacts, changes: readonly Change[]): Finding[] {
  if (changes.length === 0) return [];
  const message = `it was changed outside this repository; to be as declared it would have to ${changes.map(({ description }) => description).join('; ')}`;
  const driver = driverOf(facts.table);
  // Queries that name a declared column fail, so the scheduled check must too.
  const lacksColumn = driver.canChange && changes.some(({ kind }) => kind === 'column-restored');
  return [finding('table-drifted', message, driver.driftFix(facts), lacksColumn ? { severity: 'error' } : {})];
}

function strayCatalogColumns({ live }: TableFacts): Finding[] {
  if (live.kind !== 'iceberg') return [];
  const names = new Set(currentLayout(live.metadata).columns.map(({ name }) => name.toLowerCase()));
  return live.catalogColumns
    .filter((name) => !names.has(name.toLowerCase()))
    .map((field) => {
      const message = `Glue lists a column '${field}' that the table's metadata lacks`;
      return finding('catalog-disagrees', message, 'To have the column, declare it and deploy.', { field });
    });
}

function lowCounter(metadata: TableMetadata): Finding[] {
  const [counter, highest] = [metadata['last-column-id'], highestFieldId(metadata)];
  if (counter === highest) return [];
  const message = `its last-column-id is ${counter}, although its fields have ids up to ${highest}`;
  return [finding('id-counter-low', message, `Add columns only from here, which numbers them from ${highest + 1}.`)];
}

/** An unused permission would still hold when the table is next in the way, for whatever other reason. */
function unneededRecreate(facts: TableFacts, schemas: LiveSchemas): Finding[] {
  if (!(decisionsInForce(facts, schemas) ?? decisionsInForce(facts))?.recreate) return [];
  const message = "the stage's file allows it to be recreated, which it no longer needs";
  const fix = `To withdraw that, run: ${stageCommand('pull', facts.stage, '--table', facts.table.name)}`;
  return [finding('recreate-unneeded', message, fix)];
}
