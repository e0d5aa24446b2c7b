import * as fs from 'node:fs';
import { type Duration, type Size, SizeRoundingBehavior, Token } from 'aws-cdk-lib';
import type { Declaration } from '../../../iceberg/declaration';
import { allFields, ancestors } from '../../../iceberg/fields';
import type { IcebergDeliveryStreamProps } from '../../delivery-stream-props';
import { piecesOf } from '../placing/text';

const MAX_NESTING = 16;

export function mebibytesOf(size: Size): number {
  return size.toMebibytes({ rounding: SizeRoundingBehavior.NONE });
}

/** What Firehose would refuse or, worse, accept and then fail on record by record. */
export function streamFaults(props: IcebergDeliveryStreamProps, declaration: Declaration): string[] {
  return [
    ...tableFaults(props, declaration),
    ...(props.upsert ? upsertFaults(props, declaration) : []),
    ...settingFaults(props),
  ];
}

function tableFaults(
  { table }: IcebergDeliveryStreamProps,
  { formatVersion, columns, properties }: Declaration,
): string[] {
  const faults: string[] = [];
  if (formatVersion !== 2)
    faults.push(`the table is in format version ${formatVersion}, and Firehose writes only version 2`);
  const format = properties['write.format.default'] ?? 'parquet';
  if (format.toLowerCase() !== 'parquet')
    faults.push(`the table's data format is ${format}, and Firehose writes only Parquet`);
  for (const name of [table.databaseName, table.tableName]) {
    const text = piecesOf(name)
      .filter((piece) => typeof piece === 'string')
      .join('');
    if (text.includes('-'))
      faults.push(`'${text}' has a hyphen, which Firehose takes in no database or table name; use _`);
  }
  const fields = allFields(columns);
  const deep = fields.find((placed) => ancestors(placed).length >= MAX_NESTING);
  if (deep) faults.push(`${deep.path} is nested deeper than the ${MAX_NESTING} levels that Firehose reads`);
  const keyed = fields.find(({ field }) => field.type === 'map' && field.fields?.[0].fields);
  if (keyed) faults.push(`the keys of the map ${keyed.path} are nested, which a JSON record cannot express`);
  return faults;
}

function upsertFaults(
  { appendOnly, transform }: IcebergDeliveryStreamProps,
  { identifiers, columns }: Declaration,
): string[] {
  const faults: string[] = [];
  if (identifiers.length === 0) faults.push('upsert needs a key; give the table identifierFieldNames');
  if (appendOnly)
    faults.push('upsert cannot go with appendOnly, under which Firehose reorders updates and deletes; remove one');
  if (!transform)
    faults.push('upsert needs a transform, since Firehose inserts every record that is not marked as an update');
  const nested = allFields(columns).filter(({ parent }) => parent?.field.type === 'struct');
  for (const key of identifiers) {
    const namesake = nested.find(({ field, path }) => path === key || field.name === key)?.path;
    if (namesake === key) faults.push(`the key ${key} is nested, and Firehose takes only top-level columns as keys`);
    else if (namesake)
      faults.push(`the key ${key} shares its name with ${namesake}, which Firehose confuses with it; rename one`);
  }
  return faults;
}

function settingFaults(props: IcebergDeliveryStreamProps): string[] {
  const { deliveryStreamName: name, transform } = props;
  const faults = [
    ...sizeFault('bufferSize', props.bufferSize, 1, 128, 'whole MiB'),
    ...durationFault('bufferInterval', props.bufferInterval, 0, 900),
    ...durationFault('retryDuration', props.retryDuration, 0, 7200),
    ...sizeFault('transform.bufferSize', transform?.bufferSize, 0.2, 3, 'MiB'),
    ...durationFault('transform.timeout', transform?.timeout, 1, 300),
    ...(Token.isUnresolved(transform?.memorySize)
      ? []
      : rangeFault('transform.memorySize', transform?.memorySize, 128, 10_240, 'whole MiB')),
  ];
  if (name !== undefined && !Token.isUnresolved(name) && !/^[\w.-]{1,64}$/.test(name)) {
    faults.push(`deliveryStreamName is '${name}', but must be 1 to 64 letters, digits, dots, hyphens and underscores`);
  }
  if (transform && !fs.statSync(String(transform.entry), { throwIfNoEntry: false })?.isFile()) {
    faults.push(
      `transform.entry is '${transform.entry}', but there is no such file; create it, even empty, or give its path from the folder of cdk.json`,
    );
  }
  return faults;
}

// A table file is not type-checked when it is synthesized.

function sizeFault(option: string, size: Size | undefined, least: number, most: number, unit: string): string[] {
  if (size === undefined) return [];
  if (typeof size?.toMebibytes !== 'function') return [`${option} must be a Size, such as Size.mebibytes(1)`];
  return size.isUnresolved() ? [] : rangeFault(option, mebibytesOf(size), least, most, unit);
}

function durationFault(option: string, duration: Duration | undefined, least: number, most: number): string[] {
  if (duration === undefined) return [];
  if (typeof duration?.toSeconds !== 'function') return [`${option} must be a Duration, such as Duration.minutes(1)`];
  if (duration.isUnresolved()) return [];
  return rangeFault(option, duration.toSeconds({ integral: false }), least, most, 'whole seconds');
}

function rangeFault(option: string, value: number | undefined, least: number, most: number, unit: string): string[] {
  if (value === undefined || (value >= least && value <= most && (unit === 'MiB' || Number.isInteger(value))))
    return [];
  return [
    `${option} must be from ${least} to ${most} ${unit}, not ${typeof value === 'number' ? Number(value.toFixed(3)) : JSON.stringify(value)}`,
  ];
}
