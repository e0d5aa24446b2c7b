// What a change that gets every id right could still do to the files that a live table has.

import type { Finding } from '../../findings/finding';
import { finding } from '../../findings/finding';
import type { Declaration } from '../../iceberg/declaration';
import { allFields, ancestors, isCollectionPart, type NumberedField, type Placed } from '../../iceberg/fields';
import type { Layout } from '../../iceberg/layout';
import { columnsOf, currentLayout, storedFields, type TableMetadata } from '../../iceberg/metadata';
import { stringifyIcebergJson } from '../../iceberg/metadata-file';
import { followMapping, keepingNames, NAME_MAPPING } from '../../iceberg/name-mapping';
import { Lineage } from '../../iceberg/refs';
import type { SchemaJson } from '../../iceberg/schema-json';
import { schemasWith, schemasWithAt } from '../../iceberg/stored-files';
import { groupBy } from '../../support/group-by';
import { count, listed, sourceLiteral } from '../../support/words';
import { fillsOf, headOf, type Lock, lastSeenFields, type Revision, temporaryName } from '../lock/lock';
import { pastIdentifiers } from '../rules/engine-faults';
import { type LiveSchemas, liveRevisionOf } from './live-keys';

const MODELLED = ['id', 'name', 'required', 'type', 'doc'];

/** The fields that equality deletes may name, if they were written under these schemas. */
export function idsInEqualityDeletes(
  metadata: TableMetadata,
  written: readonly SchemaJson[],
  revisions: readonly Revision[],
  keys: ReadonlyMap<number, string>,
): Set<number> {
  const lockedKeys = pastIdentifiers(revisions);
  return new Set([
    ...metadata.schemas.flatMap((schema) => schema['identifier-field-ids'] ?? []),
    ...[...keys].flatMap(([id, key]) => (lockedKeys.has(key) ? id : [])),
    // With no key in the schema, the writer has chosen its own columns.
    ...written
      .filter((schema) => !schema['identifier-field-ids']?.length)
      .flatMap((schema) => allFields(columnsOf(schema)))
      .filter((placed) => !placed.field.fields && ![placed, ...ancestors(placed)].some(isCollectionPart))
      .map(({ field }) => field.id),
  ]);
}

function droppedBy(layout: Layout, live: LiveSchemas): Placed<NumberedField>[] {
  const staying = new Set(allFields(layout.columns).map(({ field }) => field.id));
  return [...live.current.values()].filter(({ field }) => !staying.has(field.id));
}

/** What becomes of a field that leaves the table, and how to keep it instead. */
function fateOf({ revisions }: Lock, key = '', livePath: string): { fate: string; keep: string } {
  const fields = lastSeenFields(revisions);
  const seen = fields.get(key);
  const column = seen && [seen, ...ancestors(seen)].at(-1)!.field;
  // A convert that has merged takes the field away even if it is undone.
  if (column && fillsOf(revisions).some(({ from }) => from === column.key))
    return { fate: 'would be replaced by a convert', keep: 'take the convert out, if it has not merged yet' };
  const path = seen?.parent
    ? `${fields.get(seen.parent.field.key)!.path}.${seen.field.name}`
    : (seen?.path ?? livePath);
  const restore = `restoredColumns: [${sourceLiteral(path)}]`;
  return {
    fate: 'would go',
    keep: `keep the column, optional. If the drop has merged, declare it again, with ${restore}`,
  };
}

/** @param compact the command that compacts this table */
export function equalityDeleteFindings(
  lock: Lock,
  live: LiveSchemas,
  keys: ReadonlyMap<number, string>,
  layout: Layout,
  compact: string,
): Finding[] {
  const { metadata } = live;
  const written = schemasWith('equality-deletes', metadata);
  if (written.length === 0 || !live.hasRows) return [];
  const named = idsInEqualityDeletes(metadata, written, lock.revisions, keys);
  const compacting =
    `Stop the writers that upsert into it, run this, and deploy again: ${compact}\n` +
    'Trino can need two runs to clear the newest deletes. If this is still refused then, see "Rewriting a table" in docs/changing-tables.md.';
  return droppedBy(layout, live)
    .filter(({ field }) => named.has(field.id))
    .map(({ field, path }) => {
      const { fate, keep } = fateOf(lock, keys.get(field.id), path);
      const message = `column '${path}' ${fate}, and the table's equality deletes may name it`;
      return finding('equality-column-dropped', message, `${compacting}\nOr ${keep}.`, { field: path });
    });
}

/**
 * Engines apply the deletes of a tagged snapshot under today's schema, so these fail as the table's own would.
 * @param drop gives the command that drops a tag
 */
export function taggedDeleteFindings(
  lock: Lock,
  live: LiveSchemas,
  keys: ReadonlyMap<number, string>,
  layout: Layout,
  drop: (tag: string) => string,
): Finding[] {
  const { metadata } = live;
  const going = droppedBy(layout, live);
  if (going.length === 0) return [];
  const lineage = new Lineage(metadata);
  const tags = Object.entries(metadata.refs ?? {})
    .filter(([, { type }]) => type === 'tag')
    .map(([name, { 'snapshot-id': id }]): { name: string; needs: number[] } => {
      const written = schemasWithAt('equality-deletes', metadata, id);
      if (written.length === 0) return { name, needs: [] };
      const own = metadata.schemas.find((schema) => schema['schema-id'] === lineage.get(id)?.['schema-id']);
      const named = [...idsInEqualityDeletes(metadata, written, lock.revisions, keys)];
      // Once the snapshots before it have expired, `written` has the later schemas too.
      const had = own && new Set(allFields(columnsOf(own)).map(({ field }) => field.id));
      return { name, needs: named.filter((each) => had?.has(each) ?? true) };
    });
  return going.flatMap(({ field, path }) => {
    const names = tags.filter(({ needs }) => needs.includes(field.id)).map(({ name }) => name);
    if (names.length === 0) return [];
    const { fate, keep } = fateOf(lock, keys.get(field.id), path);
    const message = `column '${path}' ${fate}, and the equality deletes in ${count(names.length, 'tag')} may name it: ${listed(names)}`;
    const fix = `For as long as you need a tag, ${keep}.\nOr drop each tag, and deploy again: ${drop(names[0])}`;
    return finding('equality-column-dropped', message, fix, { field: path });
  });
}

/** For a table that a template replaces whole. A template can say nothing of a field but its name, type and doc. */
export function defaultFindings(live: LiveSchemas, layout: Layout, isRetained: boolean): Finding[] {
  const stored = storedFields(live.metadata);
  const retain =
    'First check out the commit that this stage last received, give the table removalPolicy: RemovalPolicy.RETAIN, and deploy that.\n';
  const fix =
    (isRetained ? '' : retain) +
    'Add ownership: IcebergOwnership.ADOPTED to the table, and run lock. It then changes by commits, which keep what is not declared.';
  return allFields(layout.columns).flatMap(({ field, path }) => {
    const lost = Object.entries(stored.get(field.id) ?? {})
      .filter(([member, value]) => value !== null && !MODELLED.includes(member))
      .filter(([member]) => member !== 'initial-default' || live.hasRows);
    if (lost.length === 0) return [];
    const what = lost.map(([member, value]) => `${member} ${stringifyIcebergJson(value)}`).join(' and ');
    return finding('default-lost', `column '${path}' has the ${what}, which CloudFormation cannot send`, fix, {
      field: path,
    });
  });
}

/** The layout with the table's name mapping brought up to date, if it has one. */
export function withNameMapping(
  lock: Lock,
  live: LiveSchemas,
  layout: Layout,
): { layout: Layout; findings: Finding[] } {
  const [declared, deployed] = [headOf(lock), liveRevisionOf(lock, live)].map((each) => each?.properties[NAME_MAPPING]);
  const isEdited = declared !== undefined && deployed !== undefined && declared !== deployed;
  const stored = live.metadata.properties[NAME_MAPPING];
  const mapping = isEdited ? keepingNames(declared, live.hasRows ? stored : undefined) : stored;
  if (mapping === undefined) return { layout, findings: [] };
  const { text, reused } = followMapping(mapping, currentLayout(live.metadata).columns, layout.columns);
  const findings = (live.hasRows ? reused : []).map((path) =>
    finding(
      'mapped-name-reused',
      `'${path}' takes a name that the table's ${NAME_MAPPING} gives to another field`,
      'Rename it, with renamedFrom, to a name that the table has never had.',
      { field: path },
    ),
  );
  return { layout: { ...layout, properties: { ...layout.properties, [NAME_MAPPING]: text } }, findings };
}

/**
 * Ids that two deploys may each have given to a new column. Such an id began under a name that its field never had, or
 * has had the name of another field.
 */
export function mixedIdFindings(
  lock: Lock,
  declaration: Declaration,
  live: LiveSchemas,
  keys: ReadonlyMap<number, string>,
): Finding[] {
  if (live.metadata.schemas.length === 1) return [];
  const locked = lock.revisions.flatMap(({ columns }) => allFields(columns));
  const [byKey, byName] = [groupBy(locked, ({ field }) => field.key), groupBy(locked, ({ field }) => field.name)];
  const markers = new Map(allFields(declaration.columns).map(({ field, path }) => [path, field.renamedFrom]));
  const oldestFirst = live.metadata.schemas
    .map((schema, at) => ({ id: schema['schema-id'], fields: live.history[at] }))
    .sort((a, b) => a.id - b.id);

  return [...live.current].flatMap(([id, { field, path }]) => {
    const versions = byKey.get(keys.get(id) ?? '') ?? [];
    const own = new Set([
      markers.get(path),
      temporaryName(keys.get(id) ?? ''),
      ...versions.flatMap(({ field: each }) => [each.name, each.renamedFrom]),
    ]);
    if (!own.has(field.name)) return [];
    const isSiblings = (name: string): boolean =>
      byName.get(name)?.some(({ parent }) => parent?.field.key === versions[0]?.parent?.field.key) ?? false;
    const other = oldestFirst
      .flatMap(({ fields }) => fields.get(id)?.field.name ?? [])
      .find((name, at) => !own.has(name) && (at === 0 || isSiblings(name)));
    if (other === undefined) return [];
    const fix =
      `If '${other}' was its earlier name, and no column has that now, say so with renamedFrom: ${sourceLiteral(other)}.\n` +
      `Otherwise add a new column, copy the values that belong to '${path}' into it, and drop '${path}'.`;
    const message = `the id ${id} of column '${path}' has also had the name '${other}', and the lock knows no such rename`;
    return finding('id-shared', message, fix, { field: path });
  });
}
