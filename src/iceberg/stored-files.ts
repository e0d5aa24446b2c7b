// What a metadata file alone tells of a table's files. Where it does not tell, the answer is the one that is safe.

import type { SnapshotJson, TableMetadata } from './metadata';
import type { SchemaJson } from './schema-json';

type Counted = 'data-files' | 'equality-deletes';

/** The schemas under which the files of this kind that a branch holds may have been written. None if it holds none. */
export function schemasWith(kind: Counted, metadata: TableMetadata): SchemaJson[] {
  const snapshots = new Map<bigint | undefined, SnapshotJson>(
    metadata.snapshots?.map((each) => [each['snapshot-id'], each]),
  );
  const branches = Object.values(metadata.refs ?? {}).filter(({ type }) => type === 'branch');
  const heads = new Set([metadata['current-snapshot-id'], ...branches.map((branch) => branch['snapshot-id'])]);
  const ids = new Set<number | undefined>();
  const seen = new Set<SnapshotJson>();
  for (const head of heads) {
    for (let snapshot = snapshots.get(head); snapshot && !seen.has(snapshot); ) {
      seen.add(snapshot);
      const [total, added] = [totalOf(kind, snapshot, metadata), Number(snapshot.summary?.[`added-${kind}`] ?? 0)];
      if (total > 0 && added > 0) ids.add(snapshot['schema-id']);
      if (total <= added) break;
      snapshot = snapshots.get(snapshot['parent-snapshot-id']);
      if (!snapshot || Number.isNaN(total)) return metadata.schemas;
    }
  }
  const schemas = metadata.schemas.filter((schema) => ids.has(schema['schema-id']));
  return schemas.length < ids.size ? metadata.schemas : schemas;
}

/** Like `schemasWith`, for the files of one snapshot. */
export function schemasWithAt(kind: Counted, metadata: TableMetadata, snapshotId: bigint): SchemaJson[] {
  return schemasWith(kind, { ...metadata, refs: {}, 'current-snapshot-id': snapshotId });
}

/** Whether something upserts into the table, though compaction may have cleared its deletes for now. */
export function isUpserted(metadata: TableMetadata): boolean {
  return (metadata.snapshots ?? []).some((snapshot) => totalOf('equality-deletes', snapshot, metadata) > 0);
}

/** NaN where the writer kept no count. */
function totalOf(kind: Counted, { summary = {} }: SnapshotJson, metadata: TableMetadata): number {
  const hasNoDeletes = metadata['format-version'] === 1 || summary['total-delete-files'] === '0';
  return kind === 'equality-deletes' && hasNoDeletes ? 0 : Number(summary[`total-${kind}`]);
}
