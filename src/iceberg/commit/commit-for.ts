import { sameJson } from '../../support/json';
import { declarable, isSameDoc } from '../declarable';
import { allFields } from '../fields';
import type { Layout } from '../layout';
import {
  columnsOf,
  currentLayout,
  currentSchema,
  highestFieldId,
  type PartitionSpecJson,
  type SortOrderJson,
  type StoredFields,
  storedFields,
  type TableMetadata,
} from '../metadata';
import { fieldProperties } from '../properties';
import { type FieldJson, fieldToJson, namedFields, type SchemaJson, type TypeJson } from '../schema-json';

import { LAST_ADDED, type Requirement, type TableCommit, type Update } from './commit';

/**
 * The one commit that takes a table from the metadata that was read to a layout. What no declaration can say stays:
 * field defaults, long docs, undeclarable partition and sort fields, and other people's properties.
 * @param declaredProperties keys that any revision has set; those that `wanted` lacks are removed
 */
export function commitFor(
  metadata: TableMetadata,
  wanted: Layout,
  declaredProperties: readonly string[] = [],
): TableCommit {
  return {
    requirements: requirementsOf(metadata),
    properties: fieldProperties(metadata.properties),
    updates: [
      ...schemaUpdates(metadata, wanted),
      ...specUpdates(metadata, wanted),
      ...orderUpdates(metadata, wanted),
      ...propertyUpdates(metadata, wanted, declaredProperties),
    ],
  };
}

/** No snapshot is asserted: rows that arrive meanwhile are stored by id, and read rightly afterwards. */
function requirementsOf(metadata: TableMetadata): Requirement[] {
  const uuid = metadata['table-uuid'];
  return [
    ...(uuid ? [{ type: 'assert-table-uuid', uuid }] : []),
    { type: 'assert-current-schema-id', 'current-schema-id': metadata['current-schema-id'] },
    { type: 'assert-last-assigned-field-id', 'last-assigned-field-id': metadata['last-column-id'] },
    { type: 'assert-default-spec-id', 'default-spec-id': metadata['default-spec-id'] },
    { type: 'assert-last-assigned-partition-id', 'last-assigned-partition-id': metadata['last-partition-id'] },
    { type: 'assert-default-sort-order-id', 'default-sort-order-id': metadata['default-sort-order-id'] },
  ];
}

function schemaUpdates(metadata: TableMetadata, wanted: Layout): Update[] {
  const current = currentSchema(metadata);
  const stored = storedFields(metadata);
  const schema: SchemaJson = {
    type: 'struct',
    'schema-id': nextId(metadata.schemas.map((each) => each['schema-id'])),
    'identifier-field-ids': [...wanted.identifierIds],
    fields: wanted.columns.map((column) => keepingUnmodelled(fieldToJson(column), stored)),
  };
  const isSame = (other: SchemaJson): boolean => sameJson(essenceOf(other), essenceOf(schema));
  if (isSame(current)) return [];
  // Iceberg's library adds nothing for a schema that it already has, and then has no "last added" one.
  const earlier = metadata.schemas.find(isSame);
  if (earlier) return [{ action: 'set-current-schema', 'schema-id': earlier['schema-id'] }];
  const lastId = allFields(wanted.columns).reduce(
    (top, { field }) => Math.max(top, field.id),
    highestFieldId(metadata),
  );
  return [
    // The protocol has deprecated last-column-id, but AWS's endpoints are reported to need it (apache/iceberg-go 538).
    { action: 'add-schema', schema, 'last-column-id': lastId },
    { action: 'set-current-schema', 'schema-id': LAST_ADDED },
  ];
}

function essenceOf(schema: SchemaJson): unknown {
  const defaults = namedFields(schema.fields).map(([, field]) => [field['initial-default'], field['write-default']]);
  return [columnsOf(schema), defaults, [...(schema['identifier-field-ids'] ?? [])].sort()];
}

function keepingUnmodelled(field: FieldJson, stored: StoredFields): FieldJson {
  const inside = (type: TypeJson): TypeJson => {
    if (typeof type === 'string') return type;
    if (type.type === 'struct') return { ...type, fields: type.fields.map((each) => keepingUnmodelled(each, stored)) };
    if (type.type === 'list') return { ...type, element: inside(type.element) };
    return { ...type, key: inside(type.key), value: inside(type.value) };
  };
  const { doc, ...others } = stored.get(field.id) ?? {};
  return { ...others, ...field, type: inside(field.type), ...(doc && isSameDoc(field.doc, doc) && { doc }) };
}

function specUpdates(metadata: TableMetadata, wanted: Layout): Update[] {
  const { layout: live, partitionFields: undeclarable } = declarable(currentLayout(metadata));
  if (!wanted.partitionFields || sameJson(wanted.partitionFields, live.partitionFields)) return [];
  const specs = metadata['partition-specs'];
  const stored = specs.find((spec) => spec['spec-id'] === metadata['default-spec-id'])!.fields;
  const fields: PartitionSpecJson['fields'] = wanted.partitionFields.map(({ id, sourceId, transform, name }) => ({
    name,
    transform,
    'source-id': sourceId,
    'field-id': id,
  }));
  // Each goes back to its place, since format version 1 numbers partition fields by position.
  stored.forEach((field, index) => {
    const isKept = undeclarable.some(({ part }) => part.id === field['field-id']);
    if (isKept && !fields.some((other) => other['field-id'] === field['field-id'])) fields.splice(index, 0, field);
  });
  const earlier = specs.find((spec) => sameJson(spec.fields, fields));
  if (earlier?.['spec-id'] === metadata['default-spec-id']) return [];
  if (earlier) return [{ action: 'set-default-spec', 'spec-id': earlier['spec-id'] }];
  return [
    { action: 'add-spec', spec: { 'spec-id': nextId(specs.map((spec) => spec['spec-id'])), fields } },
    { action: 'set-default-spec', 'spec-id': LAST_ADDED },
  ];
}

function orderUpdates(metadata: TableMetadata, wanted: Layout): Update[] {
  const current = currentLayout(metadata);
  const { layout: live, sortFields: undeclarable } = declarable(current);
  if (!wanted.sortFields || sameJson(wanted.sortFields, live.sortFields)) return [];
  const orders = metadata['sort-orders'];
  const stored = orders.find((order) => order['order-id'] === metadata['default-sort-order-id'])?.fields ?? [];
  const fields: SortOrderJson['fields'] = wanted.sortFields.map(({ sourceId, transform, direction, nullOrder }) => ({
    transform,
    'source-id': sourceId,
    direction,
    'null-order': nullOrder,
  }));
  for (const index of undeclarable.map(({ part }) => current.sortFields.indexOf(part))) {
    fields.splice(index, 0, stored[index]);
  }
  const earlier = orders.find((order) => sameJson(order.fields, fields));
  if (earlier) return [{ action: 'set-default-sort-order', 'sort-order-id': earlier['order-id'] }];
  // Iceberg reserves order 0 for "unsorted".
  const id = fields.length > 0 ? nextId(orders.map((order) => order['order-id'])) : 0;
  return [
    { action: 'add-sort-order', 'sort-order': { 'order-id': id, fields } },
    { action: 'set-default-sort-order', 'sort-order-id': LAST_ADDED },
  ];
}

function propertyUpdates({ properties }: TableMetadata, wanted: Layout, declared: readonly string[]): Update[] {
  const changed = Object.entries(wanted.properties).filter(([key, value]) => properties[key] !== value);
  const removals = Object.keys(properties).filter(
    (key) => declared.includes(key) && !Object.hasOwn(wanted.properties, key),
  );
  return [
    ...(changed.length > 0 ? [{ action: 'set-properties', updates: Object.fromEntries(changed) }] : []),
    ...(removals.length > 0 ? [{ action: 'remove-properties', removals }] : []),
  ];
}

function nextId(ids: readonly number[]): number {
  return ids.reduce((top, id) => Math.max(top, id), 0) + 1;
}
