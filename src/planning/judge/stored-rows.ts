import type { AppTable } from '../../assembly/app';
import { FILLS_PROPERTY, withFillMarks } from '../../evolution/live/fill-marks';
import type { LiveSchemas } from '../../evolution/live/live-keys';
import {
  defaultFindings,
  equalityDeleteFindings,
  taggedDeleteFindings,
  withNameMapping,
} from '../../evolution/live/stored-rows';
import type { Change } from '../../evolution/rules/changes';
import { writerFindings, writersStoppedFrom } from '../../evolution/rules/writers';
import type { Finding } from '../../findings/finding';
import { hasErrors } from '../../findings/finding';
import { NAME_MAPPING } from '../../iceberg/name-mapping';
import { isUpserted } from '../../iceberg/stored-files';
import { stageCommand } from '../../support/command-line';
import { driverOf } from '../drivers';
import type { TableFacts } from '../facts';
import type { TableVerdict } from '../verdict';

/** A verdict that sends the table something, once that is held against the table's files and writers. */
export function withStoredRows(
  facts: TableFacts,
  live: LiveSchemas,
  keys: ReadonlyMap<number, string>,
  verdict: TableVerdict,
): TableVerdict {
  if (!verdict.layout) return verdict;
  const { lock, table, deployed } = facts;
  const marked = {
    ...verdict.layout,
    properties: { ...withFillMarks(live.metadata.properties, []), ...verdict.layout.properties },
  };
  const { layout, findings: ofMapping } = withNameMapping(lock, live, marked);
  const dropTag = (tag: string): string => stageCommand('snapshot drop', table, table.name, tag, '--allow-writes');
  const findings = [
    ...equalityDeleteFindings(lock, live, keys, layout, compactCommand(table)),
    ...taggedDeleteFindings(lock, live, keys, layout, dropTag),
    ...(live.keepsUndeclared ? [] : defaultFindings(live, layout, deployed?.isRetained ?? true)),
    ...ofMapping,
    ...liveWriterFindings(facts, live, verdict.changes),
  ];
  // A rollback would send those of the last template, or none.
  const changesMapping = [NAME_MAPPING, FILLS_PROPERTY].some(
    (name) => deployed?.input?.Properties?.[name] !== layout.properties[name],
  );
  return {
    ...verdict,
    ...(hasErrors(findings) && { action: 'blocked' }),
    layout,
    findings: [...verdict.findings, ...findings],
    forbidsRollback: verdict.forbidsRollback || (changesMapping && !live.keepsUndeclared),
  };
}

function liveWriterFindings(
  { lock, writers = {} }: TableFacts,
  live: LiveSchemas,
  changes: readonly Change[],
): Finding[] {
  if (!live.hasRows) return [];
  const byKey = writers.byKey ?? (isUpserted(live.metadata) ? 'a writer of equality deletes' : undefined);
  const received = lock.revisions.findIndex(({ id }) => id === live.revisionId);
  const stopped = writersStoppedFrom(lock.revisions, received < 0 ? lock.revisions.length - 1 : received + 1);
  const key = live.layout.identifierIds.flatMap((id) => live.current.get(id)?.path ?? []);
  return writerFindings(changes, key, { ...writers, byKey }, stopped);
}

export function compactCommand(table: AppTable): string {
  if (driverOf(table).storage.maintainsItself)
    return "Spark's rewrite_data_files, or wait until S3 Tables has compacted it";
  return stageCommand('sql', table, '--allow-writes', `OPTIMIZE ${table.name} REWRITE DATA USING BIN_PACK`);
}
