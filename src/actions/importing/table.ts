import { glueInputFaults } from '../../cloudformation/glue-limits';
import { IN_S3_TABLES } from '../../cloudformation/s3-tables';
import { toTableInput } from '../../cloudformation/table-input';
import { headOf, keysByPath, type Lock } from '../../evolution/lock/lock';
import type { SavedNumbering } from '../../evolution/numbering/numbering';
import { statelessLayout } from '../../evolution/numbering/render';
import { isCurrent, revise } from '../../evolution/revising/revise';
import type { Finding } from '../../findings/finding';
import { finding } from '../../findings/finding';
import type { Declaration } from '../../iceberg/declaration';
import type { TableMetadata } from '../../iceberg/metadata';
import { parseS3Url, plainS3Folder } from '../../iceberg/s3-url';
import { declarationOf } from '../../import/declaration';
import type { FoundTable } from '../../import/found';
import { type Bound, LiveCopy } from '../../import/live-copy';
import { driverOf, lockedOwnership } from '../../planning/drivers';
import { commandLine } from '../../support/command-line';
import { LakehouseError } from '../../support/errors';
import { count } from '../../support/words';
import { putHiveCopy } from './hive-copy';
import { stagesLine } from './stages-line';
import { sourceOf, type Workspace } from './workspace';

export interface Outcome {
  /** `recorded`: it was declared already, and gains this stage's ids. `followed`: its lock gains its owner's change. */
  readonly status: 'imported' | 'recorded' | 'followed' | 'unchanged' | 'skipped' | 'failed';
  readonly summary: string;
  /** The file that declares it. */
  readonly file?: string;
  readonly findings: readonly Finding[];
}

export interface Arrival {
  readonly found: FoundTable;
  /** Present when it comes in as a live table of the stage. */
  readonly metadata?: TableMetadata;
  readonly database: string;
  readonly table: string;
  /** Whether the whole of a live database is being read, which shows which stages have a table. */
  readonly isWholeDatabase: boolean;
}

/** A definition with no ids starts a table that its stack creates. */
export function importNewTable(workspace: Workspace, { found, database, table }: Arrival): Outcome {
  const { declaration, findings } = declarationOf(found);
  const [known, declaredIn] = [workspace.lockOf(`${database}.${table}`), workspace.fileOf(database, table)];
  if (declaredIn) {
    const isSame = known !== undefined && isCurrent(declaration, known.revisions);
    const summary = `${declaredIn} already declares it${isSame ? '' : ' differently, and is left as it is; to import this one beside it, give --table and --name'}`;
    return { status: isSame ? 'unchanged' : 'skipped', summary, file: declaredIn, findings: [] };
  }
  const faults = glueInputFaults({ database, table }, toTableInput(statelessLayout(declaration).layout, ''));
  if (faults.length > 0) throw new LakehouseError(`it cannot be created: ${faults.slice(0, 5).join('; and ')}`);
  const lock = known ?? {
    ...workspace.emptyLock(database, table, declaration),
    ...(workspace.destination.usesS3Tables && { places: { '*': { database, location: IN_S3_TABLES } } }),
    revisions: revise(declaration, []).revisions,
  };
  const file = workspace.putSource(lock, declaration, {});
  if (!known) workspace.putLock(lock);
  else if (known.retired || known.ownership || !isCurrent(declaration, known.revisions)) {
    const fix = `Run: ${commandLine(workspace.destination.projectDir, 'lock')}`;
    findings.push(finding('lock-kept', 'it has a lock from before, which is left as it is', fix));
  }
  if (found.hive) findings.push(...putHiveCopy(workspace, found.hive, lock, declaration));
  const moved = found.location ? `; each stage gives it a location, in place of ${found.location}` : '';
  return { status: 'imported', summary: `a new table of ${describe(declaration)}${moved}`, file, findings };
}

/** A live table comes in as watched. One that is declared already gains this stage's ids, and its file is left alone. */
export function importLiveTable(workspace: Workspace, arrival: Arrival, metadata: TableMetadata): Outcome {
  const { found, database, table } = arrival;
  const { stageName = '', projectDir } = workspace.destination;
  const name = `${database}.${table}`;
  const [copies, known, declaredIn] = [
    workspace.copiesOf(name),
    workspace.lockOf(name),
    workspace.fileOf(database, table),
  ];
  const declared = copies.find(({ stage }) => stage === stageName) ?? copies[0];
  const driver = declared && driverOf(declared);
  if (driver?.isInTemplate) {
    const advice = 'if it exists outside that stack, add ownership: IcebergOwnership.WATCHED, and import it again';
    return {
      status: 'skipped',
      summary: `${declaredIn} has a stack own it; ${advice}`,
      file: declaredIn,
      findings: [],
    };
  }
  if (declaredIn && !known) {
    throw new LakehouseError(
      `${declaredIn} is in its place, with no lock; move it, or run ${commandLine(projectDir, 'lock')}`,
    );
  }
  if (!declaredIn) workspace.destination.folderOf(database);

  // A lock's format version is the source's to raise, and stays valid when an engine upgrades the table.
  const { declaration, findings } = declarationOf({
    ...found,
    formatVersion: known?.formatVersion ?? found.formatVersion,
  });
  const before = known ?? workspace.emptyLock(database, table, declaration);
  const earlier = workspace.entryOf(before);
  const location = s3LocationOf(metadata.location, findings);
  if (location) workspace.claimLocation(location, before);
  const copy = new LiveCopy(metadata, declaration, earlier);
  const bound = declaredIn
    ? ((driver?.canChange === false ? followEdit(copy, before, declared.declaration, declaration) : undefined) ??
      copy.bindTo(before))
    : declareAfresh(copy, before, declaration);
  const { lock, decided } = bound;

  const ownership = lockedOwnership(copies);
  if (lock !== known || lock.ownership !== ownership) workspace.putLock({ ...lock, ownership });
  const entry = { database: found.isFromGlue ? found.database : earlier?.database, location, decided };
  const ids = copy.idsOf(bound);
  const isNews = workspace.putEntry(lock, { ...entry, ids });
  if (!declaredIn) {
    const { having, lacking } = workspace.otherStages(lock);
    const isInSome = lacking.length > 0 && (arrival.isWholeDatabase || known !== undefined);
    const stages = isInSome ? [...having, stageName] : undefined;
    const file = workspace.putSource(lock, declaration, { isWatched: true, stages });
    if (stages) workspace.putLock({ ...lock, ownership, stages: [...stages].sort() });
    const where = stages ? `, only in ${stages.join(' and ')}` : '';
    return {
      status: known && lock !== known ? 'followed' : 'imported',
      summary: `watched, with ${describe(declaration)}${where}`,
      file,
      findings,
    };
  }

  const differences = copy.differences(bound);
  if (differences.length > 0) {
    const isWatched = !driver?.canChange;
    const source = arrival.isWholeDatabase ? undefined : sourceOf(lock, declaration, { isWatched });
    const message = `to be as declared, the copy in ${stageName} would have to ${differences.join('; ')}`;
    findings.push(
      finding(
        'copy-differs',
        message,
        isWatched ? followFix(declared ? declared.sourceFile : declaredIn, source) : ADOPTED_FIX,
      ),
    );
  }
  if (declared && declared.stage !== stageName) {
    const fix = `In ${declaredIn}, write: ${stagesLine([...copies.map(({ stage }) => stage), stageName])}\nThen run: ${commandLine(projectDir, 'lock')}`;
    findings.push(finding('stage-not-listed', `stage ${stageName} has it, and its file leaves that stage out`, fix));
  }
  if (lock !== known) return { status: 'followed', summary: 'its lock takes the change', file: declaredIn, findings };
  const summary = `its ids and location in ${stageName} are ${isNews ? 'recorded' : 'as recorded'}${idDifferences(workspace, lock, ids)}`;
  return { status: isNews ? 'recorded' : 'unchanged', summary, file: declaredIn, findings };
}

const MAX_IDS_SHOWN = 3;

/** Such as `; unlike in prod, amount has id 2 (not 3)`, for each stage that was imported before. */
function idDifferences(workspace: Workspace, lock: Lock, { fieldIds }: SavedNumbering): string {
  const differences = workspace.otherEntries(lock).map(([stage, { ids }]) => {
    const differing = [...keysByPath(headOf(lock))].flatMap(([path, key]) => {
      const other = ids?.fieldIds[key] ?? fieldIds[key];
      return other === fieldIds[key] ? [] : `${path} has id ${fieldIds[key]} (not ${other})`;
    });
    const more = differing.length - MAX_IDS_SHOWN;
    const shown = [...differing.slice(0, MAX_IDS_SHOWN), ...(more > 0 ? [`and ${more} more`] : [])];
    return shown.length > 0 ? `; unlike in ${stage}, ${shown.join(', ')}` : '';
  });
  return differences.join('');
}

const ADOPTED_FIX = 'The next deploy makes those changes, where they are safe; lakehouse check says whether they are.';

/** @param file absent for a table that the app declares in its own code */
function followFix(file: string | undefined, source: string | undefined): string {
  const byEditing =
    source === undefined
      ? 'add --table, which prints the declaration to write.'
      : `declare it like this, and import it again:\n${source.trimEnd()}`;
  const byDeleting = file === undefined ? '' : `delete ${file} and import it again.\nOr, to keep your own edits, `;
  return `If this copy is the one to go by, ${byDeleting}${byEditing}`;
}

/** The table has no file: it is new here, or its file was deleted so that it would be written again. */
function declareAfresh(copy: LiveCopy, lock: Lock, declaration: Declaration): Bound {
  const active = lock.retired ? { ...lock, retired: undefined } : lock;
  const same = lock.revisions.length > 0 && isCurrent(declaration, lock.revisions) && copy.bindTo(active);
  return same && copy.differences(same).length === 0 ? same : copy.appendTo(active);
}

/** An edit of a watched table enters its lock only if it is what the live table has become. */
function followEdit(copy: LiveCopy, lock: Lock, edited: Declaration, live: Declaration): Bound | undefined {
  if (isCurrent(edited, lock.revisions)) return undefined;
  const hasLiveValues = Object.entries(edited.properties).every(([key, value]) => live.properties[key] === value);
  const followed = copy.appendTo(lock, hasLiveValues ? edited.properties : live.properties);
  return isCurrent(edited, followed.lock.revisions) ? followed : undefined;
}

function s3LocationOf(location: string, findings: Finding[]): string | undefined {
  if (parseS3Url(location) && !/[*?]|\$\{/.test(location)) return plainS3Folder(location);
  const fix =
    "For a table in S3, import the live one or a metadata file from its folder. Otherwise remove its 'ownership'.";
  findings.push(finding('location-not-kept', `its location, ${location}, is no plain S3 prefix`, fix));
  return undefined;
}

function describe({ columns }: Declaration): string {
  return count(columns.length, 'column');
}
