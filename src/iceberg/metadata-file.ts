import { gunzipSync } from 'node:zlib';
import { LosslessNumber, parse, stringify } from 'lossless-json';
import { codeOf, LakehouseError, messageOf } from '../support/errors';
import { decodeText } from '../support/files';
import { isRecord } from '../support/json';
import { columnsOf, type PartitionSpecJson, type TableMetadata } from './metadata';
import type { SchemaJson } from './schema-json';
import { FIRST_PARTITION_ID } from './transforms';

const MAX_UNZIPPED_BYTES = 500 * 1024 * 1024;
const SNAPSHOT_ID_KEYS = new Set(['snapshot-id', 'parent-snapshot-id', 'current-snapshot-id']);

/** Reads a metadata file of any format version, gzipped or not. `source` names it in errors. */
export function parseMetadata(content: Uint8Array | string, source: string): TableMetadata {
  try {
    return normalizeMetadata(
      parseIcebergJson(typeof content === 'string' ? content : decodeText(unzip(content), 'its JSON')),
    );
  } catch (error) {
    throw new LakehouseError(`${source} is not readable Iceberg metadata: ${messageOf(error)}`);
  }
}

/** Snapshot ids are 64-bit and `JSON.parse` would round them, so they come back as bigints. */
export function parseIcebergJson(text: string): unknown {
  return parse(
    text,
    (key, value) => (SNAPSHOT_ID_KEYS.has(key) && typeof value === 'number' ? BigInt(value) : value),
    exactNumber,
  );
}

/** Iceberg's Java library refuses `1` as the default of a double, so `1.0` must be written back as it was read. */
function exactNumber(digits: string): number | bigint | LosslessNumber {
  const number = Number(digits);
  if (/^-?\d+$/.test(digits)) return Number.isSafeInteger(number) ? number : BigInt(digits);
  return String(number) === digits ? number : new LosslessNumber(digits);
}

export function stringifyIcebergJson(value: unknown): string {
  return stringify(value) ?? 'null';
}

const SCHEMA_TEXTS = new WeakMap<SchemaJson, string>();

/** Each commit writes every schema again, and they are most of a long history's file, so each is spelled out once. */
export function stringifyMetadata({ schemas, ...rest }: TableMetadata): string {
  const texts = schemas.map((schema) => {
    if (!SCHEMA_TEXTS.has(schema)) SCHEMA_TEXTS.set(schema, stringifyIcebergJson(schema));
    return SCHEMA_TEXTS.get(schema);
  });
  return `${stringifyIcebergJson(rest).slice(0, -1)},"schemas":[${texts.join()}]}`;
}

function unzip(bytes: Uint8Array): Uint8Array {
  if (bytes[0] !== 0x1f || bytes[1] !== 0x8b) return bytes;
  try {
    return gunzipSync(bytes, { maxOutputLength: MAX_UNZIPPED_BYTES });
  } catch (error) {
    throw new Error(codeOf(error) === 'ERR_BUFFER_TOO_LARGE' ? 'it unzips to over 500 MB' : 'its gzip data is damaged');
  }
}

/** Checks parsed metadata, and fills in the lists that format version 1 may leave out. */
export function normalizeMetadata(json: unknown): TableMetadata {
  if (!isRecord(json) || !('format-version' in json)) throw new Error('it has no format-version');
  const version = json['format-version'];
  if (version !== 1 && version !== 2 && version !== 3) {
    throw new Error(`its format version is ${stringifyIcebergJson(version)}, and only 1 to 3 are supported`);
  }
  const { 'current-snapshot-id': snapshotId, ...rest } = json;
  const metadata = {
    ...(version === 1 ? versionOneDefaults(json) : {}),
    properties: {},
    ...rest,
    ...(typeof snapshotId === 'bigint' && snapshotId !== -1n && { 'current-snapshot-id': snapshotId }),
  } as unknown as TableMetadata;

  if (typeof metadata.location !== 'string') throw new Error('it has no location');
  if (!Number.isInteger(metadata['last-column-id'])) throw new Error('it has no last-column-id');
  if (!isRecord(metadata.properties)) throw new Error('its properties are not an object');
  requireCurrent(metadata.schemas, 'schemas', 'schema-id', metadata['current-schema-id']);
  requireCurrent(metadata['partition-specs'], 'partition-specs', 'spec-id', metadata['default-spec-id']);
  requireCurrent(metadata['sort-orders'], 'sort-orders', 'order-id', metadata['default-sort-order-id']);
  metadata.schemas.forEach(columnsOf);

  const specs = metadata['partition-specs'].map(withPartitionIds);
  const ids = specs.flatMap((spec) => spec.fields.map((field) => field['field-id']));
  const lastPartitionId = metadata['last-partition-id'] ?? Math.max(FIRST_PARTITION_ID - 1, ...ids);
  return { ...metadata, 'partition-specs': specs, 'last-partition-id': lastPartitionId };
}

function versionOneDefaults(json: Record<string, unknown>): Record<string, unknown> {
  const schema = isRecord(json.schema) ? { 'schema-id': 0, ...json.schema } : undefined;
  return {
    schemas: schema && [schema],
    'current-schema-id': schema?.['schema-id'],
    'partition-specs': [{ 'spec-id': 0, fields: json['partition-spec'] ?? [] }],
    'default-spec-id': 0,
    'sort-orders': [{ 'order-id': 0, fields: [] }],
    'default-sort-order-id': 0,
  };
}

function requireCurrent(list: unknown, name: string, idKey: string, currentId: unknown): void {
  const isEntry = (entry: unknown): boolean =>
    isRecord(entry) && Array.isArray(entry.fields) && entry.fields.every(isRecord);
  if (!Array.isArray(list) || !list.every(isEntry)) throw new Error(`it has no valid list of ${name}`);
  // Writers may leave the unsorted order, 0, out of the list.
  if (name === 'sort-orders' && currentId === 0) return;
  if (currentId === undefined) throw new Error(`it does not say which of its ${name} is current`);
  if (!list.some((entry) => entry[idKey] === currentId)) {
    throw new Error(`its ${name} lack the current one, ${idKey} ${String(currentId)}`);
  }
}

function withPartitionIds(spec: PartitionSpecJson): PartitionSpecJson {
  const fields = spec.fields.map((field, index) => ({
    ...field,
    'field-id': field['field-id'] ?? FIRST_PARTITION_ID + index,
  }));
  return { ...spec, fields };
}
