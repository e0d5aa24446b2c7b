import * as path from 'node:path';
import type { App, AppStage, AppTable } from '../../assembly/app';
import { whyUnwritable } from '../../engine/duckdb/types';
import { type Engine, QueryError } from '../../engine/engine';
import { finding, hasErrors, onTable } from '../../findings/finding';
import type { Field } from '../../iceberg/fields';
import { DATA_FORMAT } from '../../iceberg/properties';
import type { Progress } from '../../support/concurrency';
import { withCleanup } from '../../support/interruption';
import { temporaryFolder } from '../../support/temporary';
import { Rebuild } from '../../warehouse/rebuild';
import { WAREHOUSE_FOLDER, Warehouse } from '../../warehouse/warehouse';
import { audit, otherTablesOf } from '../audit/audit';
import { inWarehouse } from '../audit/local';
import { readSmokeFiles } from '../smoke/files';
import { runSmoke } from '../smoke/smoke';
import { canRead } from '../smoke/table';
import { openLocalEngine } from '../sql/sql';
import { viewsOf } from '../views/stage-views';
import { viewFindings } from '../views/view-findings';
import { EnginePool, type Engines } from './engines';
import type { RunQuery } from './evaluate';
import { rehearseHistory } from './history';
import { type Deployment, simulateDeploy } from './local-deploy';
import { RehearsalMemory, type Remembered } from './memory';
import { metadataFindings } from './metadata-rules';
import type { Rehearsal } from './report';
import { readSamples, type SampleRows } from './samples';
import { rehearseStreams } from './streams';

export interface RehearseOptions {
  readonly app: App;
  readonly stage: AppStage;
  readonly engine: 'duckdb' | 'trino';
  readonly trinoHome?: string;
  /** Only these, and what their checks read. The warehouse keeps its other tables. @default all, and no others */
  readonly tables?: readonly AppTable[];
  readonly progress?: Progress;
}

/** Rebuilds the project's warehouse from the app and its sample files, and tests it. */
export async function rehearse(options: RehearseOptions): Promise<Rehearsal> {
  const { app, stage, tables: chosen, progress } = options;
  if (chosen?.length === 0) return { tables: [], checks: [], findings: [] };
  const needed = chosen ? withTablesOfTheirChecks(app, stage, chosen) : stage.tables;
  const memory = options.engine === 'duckdb' ? new RehearsalMemory(app, stage, needed) : undefined;
  const known = memory?.recall() ?? new Map<AppTable, Remembered>();
  const deploy = await simulateDeploy(
    app,
    stage,
    needed.filter((table) => !known.has(table)),
    [...known.keys()].filter((table) => !memory?.hasSimulated(table)),
  );
  const { samples, findings: sampleFindings } = await withOwnEngine(options, (query) =>
    readSamples(app, stage, deploy.deployments, query),
  );
  const streamFindings = await rehearseStreams(app, stage, deploy.deployments, samples);
  const findings = [
    ...deploy.findings,
    ...sampleFindings,
    ...streamFindings,
    ...viewFindings(viewsOf(app, stage), app.locksDir),
  ];
  if (hasErrors(findings)) return { tables: [], checks: [], findings };

  const rebuild = new Rebuild(path.join(app.projectDir, WAREHOUSE_FOLDER), chosen !== undefined);
  for (const table of known.keys()) rebuild.keep(table);
  const deployments = new Map(deploy.deployments.map((each) => [each.table, each]));
  const outcomes = new Map<AppTable, Outcome>();
  const poolOptions = { ...options, projectDir: app.projectDir, tables: deployments.size };
  const rehearsal = await EnginePool.during(rebuild.warehouse, poolOptions, async (pool) => {
    const inOrder = await pool.map(
      needed,
      async (table, engines) =>
        known.get(table) ?? rehearseTable(app, deployments.get(table)!, samples.get(table)!, engines),
      (done, total) => progress?.('tables', done, total),
    );
    for (const [at, table] of needed.entries()) outcomes.set(table, inOrder[at]);
    const smoke = await runSmoke({ engine: pool.reader, app, stage, tables: chosen, alreadyRead: known, progress });
    const local = inWarehouse(app, stage, rebuild.warehouse);
    const { rules, findings: ofRules } = await audit({
      ...local,
      checksOtherStages: true,
      engine: pool.reader,
      app,
      stage,
      tables: chosen,
      progress,
    });
    return {
      tables: [...outcomes.values()].map(({ table }) => table),
      checks: smoke.checks,
      ...(rules.length > 0 && { rules }),
      findings: [
        ...findings,
        ...[...outcomes.values()].flatMap((each) => each.findings),
        ...smoke.findings,
        ...ofRules,
      ],
    };
  });
  // Out here, since work that a signal cuts short can end without an error.
  rebuild.publish();

  const reads = new Map(
    rehearsal.checks.flatMap(({ kind, name, status }) => (kind === 'table' ? [[name, status]] : [])),
  );
  // What was found before its rehearsal began is not remembered, so such a table is rehearsed every time.
  const noted = new Set(findings.map(({ table }) => table));
  for (const table of deployments.keys()) {
    const [outcome, status] = [outcomes.get(table)!, reads.get(table.name)];
    if (noted.has(table.name) || outcome.table.status !== 'passed' || (status !== 'passed' && status !== 'empty'))
      continue;
    const { metadataLocation } = rebuild.warehouse.load(table);
    memory?.remember(table, { ...outcome, status, metadataLocation }, rebuild.filesWrittenFor(table));
  }
  memory?.save(deploy.findings.length === 0);
  return rehearsal;
}

type Outcome = Pick<Remembered, 'table' | 'findings'>;

async function rehearseTable(
  { projectDir }: App,
  deployment: Deployment,
  sample: SampleRows,
  { writer, reader }: Engines,
): Promise<Outcome> {
  const { table, lock, metadata } = deployment;
  const unwritable = whyUnwritable(
    (lock?.revisions ?? [table.declaration]).flatMap(({ columns }): readonly Field[] => columns),
  );
  if (unwritable) return withoutRows(deployment, sample, writer.warehouse, unwritable);
  const isReadable = canRead(reader.name, table);
  const history = await rehearseHistory(
    deployment,
    { writer, reader: isReadable ? reader : writer },
    sample.file && path.join(projectDir, sample.file),
  );
  const findings = [...history.findings];

  writer.warehouse.createTable(table, metadata);
  let rows = sample.rows.length;
  try {
    await writer.append(table, sample.rows);
  } catch (error) {
    if (!(error instanceof QueryError)) throw error;
    rows = 0;
    findings.push(
      finding(
        'sample-rows-refused',
        `the deployed table refuses ${sample.file ?? 'its generated rows'}: ${error.message}`,
        'Remove any override of the resource that makes it differ from its source.',
        { table: table.name },
      ),
    );
  }
  const status = hasErrors(findings) ? 'failed' : 'passed';
  const { valuesCompared, filtersCompared } = history;
  const formats = (lock?.revisions ?? [table.declaration]).map(({ properties }) =>
    properties[DATA_FORMAT]?.toLowerCase(),
  );
  const notTested = [
    ...(formats.includes('orc') ? ['ORC files'] : []),
    ...(formats.includes('avro') ? ['Avro files'] : []),
    ...(isReadable ? [] : ['reading on Trino']),
    ...history.notTested,
  ];
  const counts = { revisions: lock?.revisions.length ?? 1, valuesCompared, filtersCompared, notTested, rows };
  return {
    table: {
      table: table.name,
      status,
      ...counts,
      sampleFile: sample.file,
      streamed: sample.streamed,
      ...(history.fills?.length && { fills: history.fills }),
    },
    findings,
  };
}

/** The table is sound, and it is only our engine that cannot fill it. Its checks still run, on no rows. */
function withoutRows(
  { table, lock, metadata }: Deployment,
  sample: SampleRows,
  warehouse: Warehouse,
  reason: string,
): Outcome {
  warehouse.createTable(table, metadata);
  const empty = finding(
    'rows-not-rehearsed',
    `it stays empty, as ${reason}`,
    'The table can be deployed as it is. To rehearse its rows, make the variant a column of its own.',
    { table: table.name },
  );
  const findings = [
    ...(lock ? metadataFindings(lock.revisions, metadata) : []).map((each) => onTable(table.name, each)),
    empty,
  ];
  const counts = {
    revisions: lock?.revisions.length ?? 1,
    valuesCompared: 0,
    filtersCompared: 0,
    notTested: ['rows'],
    rows: 0,
  };
  const status = hasErrors(findings) ? 'failed' : 'passed';
  return { table: { table: table.name, status, ...counts, sampleFile: sample.file }, findings };
}

/** A check, a view or a rule may join a chosen table to others, which must then be there too. */
function withTablesOfTheirChecks(app: App, stage: AppStage, chosen: readonly AppTable[]): AppTable[] {
  const [views, isChosen, needed] = [viewsOf(app, stage), new Set(chosen), new Set(chosen)];
  for (const query of [...readSmokeFiles(app.projectDir), ...views.ordered]) {
    const read = 'fault' in query ? [] : views.readBy(query.tokens).tables;
    if (read.some((table) => isChosen.has(table))) for (const table of read) needed.add(table);
  }
  for (const target of chosen.flatMap(({ rules = [] }) => rules.flatMap((rule) => otherTablesOf(rule, stage, views))))
    needed.add(target);
  return stage.tables.filter((table) => needed.has(table));
}

/** For queries on no table, before the warehouse is touched. Few rehearsals have one, so it starts at the first. */
async function withOwnEngine<Result>(
  { app, engine, trinoHome }: RehearseOptions,
  work: (query: RunQuery) => Promise<Result>,
): Promise<Result> {
  let opened: Promise<Engine> | undefined;
  const query: RunQuery = async (sql) => {
    opened ??= openLocalEngine(engine, Warehouse.create(temporaryFolder('samples')), {
      projectDir: app.projectDir,
      trinoHome,
    });
    return (await opened).query(sql);
  };
  return withCleanup(
    () => work(query),
    async () => (await opened)?.close(),
  );
}
