import type { SortField } from './declaration';
import { allFields, type NumberedField, type Placed } from './fields';
import type { Layout, NumberedPartitionField } from './layout';
import type { FieldJson } from './schema-json';
import { fieldFromJson, namedFields, type SchemaJson } from './schema-json';
import { FIRST_PARTITION_ID } from './transforms';
import type { FormatVersion } from './types';

export interface PartitionSpecJson {
  'spec-id': number;
  fields: { name: string; transform: string; 'source-id': number; 'field-id': number }[];
}

export interface SortOrderJson {
  'order-id': number;
  fields: {
    transform: string;
    'source-id': number;
    direction: SortField['direction'];
    'null-order': SortField['nullOrder'];
  }[];
}

export interface SnapshotJson {
  'snapshot-id': bigint;
  'parent-snapshot-id'?: bigint;
  'sequence-number'?: number;
  'timestamp-ms': number;
  'manifest-list': string;
  'schema-id'?: number;
  summary?: Record<string, string>;
}

export interface SnapshotRefJson {
  'snapshot-id': bigint;
  type: 'branch' | 'tag';
  'max-ref-age-ms'?: number | bigint;
  'min-snapshots-to-keep'?: number;
  'max-snapshot-age-ms'?: number | bigint;
}

/** A table's metadata file, in the form of format version 2 and later. Members not listed here pass through. */
export interface TableMetadata {
  'format-version': FormatVersion;
  /** Only a version 1 file may lack it. */
  'table-uuid'?: string;
  location: string;
  'last-sequence-number'?: number;
  'last-updated-ms': number;
  'last-column-id': number;
  'current-schema-id': number;
  schemas: SchemaJson[];
  'default-spec-id': number;
  'partition-specs': PartitionSpecJson[];
  'last-partition-id': number;
  'default-sort-order-id': number;
  'sort-orders': SortOrderJson[];
  properties: Record<string, string>;
  'current-snapshot-id'?: bigint;
  snapshots?: SnapshotJson[];
  refs?: Record<string, SnapshotRefJson>;
  'snapshot-log'?: { 'snapshot-id': bigint; 'timestamp-ms': number }[];
  'metadata-log'?: { 'metadata-file': string; 'timestamp-ms': number }[];
}

export function columnsOf(schema: SchemaJson): NumberedField[] {
  return schema.fields.map((field) => fieldFromJson(field));
}

export function currentSchema(metadata: TableMetadata): SchemaJson {
  return metadata.schemas.find((schema) => schema['schema-id'] === metadata['current-schema-id'])!;
}

export function partitionFieldsOf(spec: PartitionSpecJson): NumberedPartitionField[] {
  return spec.fields.map((field) => ({
    id: field['field-id'],
    sourceId: field['source-id'],
    transform: field.transform,
    name: field.name,
  }));
}

export function currentLayout(metadata: TableMetadata): Required<Layout> {
  const schema = currentSchema(metadata);
  const spec = metadata['partition-specs'].find((each) => each['spec-id'] === metadata['default-spec-id']);
  const order = metadata['sort-orders'].find((each) => each['order-id'] === metadata['default-sort-order-id']);
  return {
    columns: columnsOf(schema),
    identifierIds: schema['identifier-field-ids'] ?? [],
    partitionFields: spec ? partitionFieldsOf(spec) : [],
    sortFields: (order?.fields ?? []).map((field) => ({
      sourceId: field['source-id'],
      transform: field.transform,
      direction: field.direction,
      nullOrder: field['null-order'],
    })),
    properties: metadata.properties,
  };
}

/** A schema never changes, and a table with a long history has hundreds, which each deploy asks about. */
const FIELDS = new WeakMap<SchemaJson, ReadonlyMap<number, Placed<NumberedField>>>();

/** At any depth. */
export function fieldsById(schema: SchemaJson): ReadonlyMap<number, Placed<NumberedField>> {
  if (!FIELDS.has(schema))
    FIELDS.set(schema, new Map(allFields(columnsOf(schema)).map((each) => [each.field.id, each])));
  return FIELDS.get(schema)!;
}

/** The highest field id ever issued. Some writers leave `last-column-id` too low, so the schemas count as well. */
export function highestFieldId(metadata: TableMetadata): number {
  const ids = [
    ...metadata.schemas.map((schema) => Math.max(0, ...fieldsById(schema).keys())),
    ...metadata['partition-specs'].flatMap((spec) => spec.fields.map((field) => field['source-id'] ?? 0)),
  ];
  return ids.reduce((highest, id) => Math.max(highest, id), metadata['last-column-id']);
}

export function highestPartitionId(metadata: TableMetadata): number {
  const ids = metadata['partition-specs'].flatMap((spec) => spec.fields.map((field) => field['field-id']));
  return Math.max(FIRST_PARTITION_ID - 1, metadata['last-partition-id'], ...ids);
}

export type StoredFields = Pick<Map<number, FieldJson>, 'get'>;

/** By id, with the members that no declaration has. The current schema wins, and the others hold what has been dropped. */
export function storedFields(metadata: TableMetadata): StoredFields {
  const current = new Map(namedFields(currentSchema(metadata).fields));
  const dropped = (id: number): FieldJson | undefined => {
    const last = metadata.schemas.filter((schema) => fieldsById(schema).has(id)).at(-1);
    return last && new Map(namedFields(last.fields)).get(id);
  };
  return { get: (id) => current.get(id) ?? dropped(id) };
}
