import { cutTo } from '../../iceberg/declarable';
import type { Declaration, TableShape } from '../../iceberg/declaration';
import { allFields, inCreationOrder, type NumberedField, withIdentity } from '../../iceberg/fields';
import type { Layout } from '../../iceberg/layout';
import { OWN_PREFIX } from '../../iceberg/properties';
import { defaultPartitionName, FIRST_PARTITION_ID } from '../../iceberg/transforms';
import { MAX_DOC_LENGTH } from '../../iceberg/validation/columns';
import { sameJson } from '../../support/json';
import { headOf, keysByPath, type Lock, type Revision } from '../lock/lock';
import { findPartition, NO_IDS, type Numbering, receive } from './numbering';

/** The table property that maps ids to keys, as `1=abc,2=def`, so that a live table knows its own fields. */
export const FIELDS_PROPERTY = `${OWN_PREFIX}fields`;
/** The table property that holds the id of the revision last deployed. */
export const REVISION_PROPERTY = `${OWN_PREFIX}revision`;

/** In its place on an S3 table that was created from a revision but without all of its text. */
export const CREATED_PROPERTY = `${OWN_PREFIX}created`;

const IDENTIFIER_MARK = / ?\[key: [\d,]*\]$/;

/** A revision with the ids of one table, which must have received it. */
export function layoutOf(revision: Revision, numbering: Numbering): Layout {
  const columns = withIdentity(revision.columns, ({ key }) => ({ id: numbering.fieldIds[key] }));
  const { idOf, ...rest } = numberUses({ ...revision, columns });
  // `lock` refuses such a revision, but a deploy makes up others on its way, and must not commit one.
  const sources = [...revision.partitionSpec, ...revision.sortOrder].map(({ source }) => source);
  const lost = [...revision.identifiers, ...sources].find((path) => idOf(path) === undefined);
  if (lost !== undefined) throw new Error(`revision ${revision.id} uses the column '${lost}', which it lacks`);
  const partitionFields = revision.partitionSpec.map(
    ({ source, transform }) => findPartition(numbering, idOf(source), transform)!,
  );
  const fields = Object.entries(numbering.fieldIds).sort(([, a], [, b]) => a - b);
  return {
    columns,
    identifierIds: rest.identifierIds,
    // Whether leaving these out clears them in Glue is unknown, so a table that has had them says "none".
    ...(numbering.partitions.length > 0 && { partitionFields }),
    ...(numbering.everSorted && { sortFields: rest.sortFields }),
    properties: {
      ...revision.properties,
      [FIELDS_PROPERTY]: fields.map(([key, id]) => `${id}=${key}`).join(','),
      [REVISION_PROPERTY]: revision.id,
    },
  };
}

/** The newest revision's layout. */
export function headLayout(lock: Lock, numbering: Numbering): Layout {
  const layout = layoutOf(headOf(lock), numbering);
  return numbering.keyMarked || changesOnlyIdentifiers(lock.revisions) ? markIdentifiers(layout) : layout;
}

/** One layout for each revision, of a table that was born at the first and received them all. */
export function assumedLayouts(lock: Lock): Layout[] {
  let numbering = NO_IDS;
  return lock.revisions.map((revision, index) => {
    numbering = receive(numbering, revision);
    return headLayout({ ...lock, revisions: lock.revisions.slice(0, index + 1) }, numbering);
  });
}

/**
 * Glue makes an earlier schema with equal fields current again, old identifier ids and all (ksco92/arceus,
 * docs/glue-behaviours.md). Writing the key into a doc makes the fields differ whenever the key does.
 */
export function markIdentifiers(layout: Layout): Layout {
  const [first, ...others] = layout.columns;
  const mark = `[key: ${layout.identifierIds.join(',')}]`;
  const doc = cutTo(withoutIdentifierMark(first.doc) ?? '', MAX_DOC_LENGTH - mark.length - 1);
  return { ...layout, columns: [{ ...first, doc: doc ? `${doc} ${mark}` : mark }, ...others] };
}

export function withoutIdentifierMark(doc: string | undefined): string | undefined {
  return doc?.replace(IDENTIFIER_MARK, '') || undefined;
}

function changesOnlyIdentifiers(revisions: readonly Revision[]): boolean {
  if (revisions.length === 1) return false;
  const keyOf = (revision: Revision): (string | undefined)[] => {
    const keys = keysByPath(revision);
    return revision.identifiers.map((path) => keys.get(path)).sort();
  };
  const fieldsOf = (revision: Revision): unknown => withIdentity(revision.columns, ({ key }) => ({ key }));
  const head = revisions[revisions.length - 1];
  const headKey = keyOf(head);
  return revisions.some((other) => !sameJson(keyOf(other), headKey) && sameJson(fieldsOf(other), fieldsOf(head)));
}

export interface StatelessLayout {
  readonly layout: Layout;
  /** Whether these are the ids that Glue gives the table on create. */
  readonly survivesCreate: boolean;
}

/** A table with no lock: ids as declared, and the others as Glue numbers them, or else after the highest. */
export function statelessLayout(declaration: Declaration): StatelessLayout {
  // A copy, because one type object may be in several columns and each use needs ids of its own.
  const copy = withIdentity(declaration.columns, ({ id }) => ({ id }));
  const order = inCreationOrder(copy);
  const survivesCreate = order.every(({ id }, index) => id === undefined || id === index + 1);
  let last = order.reduce((top, { id = 0 }) => Math.max(top, id), 0);
  const ids = new Map(order.map((field, index) => [field, survivesCreate ? index + 1 : (field.id ?? ++last)]));
  const columns = withIdentity(copy, (field) => ({ id: ids.get(field)! }));

  const { idOf, identifierIds, sortFields } = numberUses({ ...declaration, columns });
  const partitionFields = declaration.partitionSpec.map(({ source, transform, name }, index) => ({
    id: FIRST_PARTITION_ID + index,
    sourceId: idOf(source),
    transform,
    name: name ?? defaultPartitionName(source, transform),
  }));
  const layout = {
    columns,
    identifierIds,
    ...(partitionFields.length > 0 && { partitionFields }),
    ...(sortFields.length > 0 && { sortFields }),
    properties: declaration.properties,
  };
  return { layout, survivesCreate };
}

function numberUses(shape: TableShape<{ readonly id: number }>) {
  let ids: Map<string, number> | undefined;
  const idOf = (path: string): number => {
    ids ??= new Map(allFields<NumberedField>(shape.columns).map((placed) => [placed.path, placed.field.id]));
    return ids.get(path)!;
  };
  return {
    idOf,
    identifierIds: shape.identifiers.map(idOf),
    sortFields: shape.sortOrder.map(({ source, ...rest }) => ({ sourceId: idOf(source), ...rest })),
  };
}
