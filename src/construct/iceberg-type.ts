import { withId } from '../findings/finding';
import { MAX_DECIMAL_PRECISION } from '../iceberg/types';
import { requireWhole } from './private/props/require-whole';

/** A column of a table, or a field of a struct. */
export interface IcebergColumn {
  readonly name: string;
  readonly type: IcebergType;
  /**
   * Whether it can never be null. A column that is added to an existing table needs a `backfill` for that.
   * @default false
   */
  readonly required?: boolean;
  /**
   * A description of at most 255 characters.
   * @default - none
   */
  readonly doc?: string;
  /**
   * Whether it holds personal data. The plan and the dictionary say so, and no command shows its values unasked. It
   * hides nothing from those who may read the table.
   * @default false
   */
  readonly pii?: boolean;
  /**
   * The field id. With locks it is never needed, and only says which field this is.
   * @default - from the lock and the live table, or else as Glue numbers a new table
   */
  readonly id?: number;
  /**
   * Its name before this change, so that it keeps its stored values. Needs locks, and applies once.
   * @default - not renamed
   */
  readonly renamedFrom?: string;
  /**
   * SQL over the row, from which a deploy fills this column in the stored rows where it is NULL. Only for a top-level
   * column. Needs locks, and applies once.
   * @default - stored rows are left as they are
   */
  readonly backfill?: string;
  /**
   * SQL that gives the column's value in its new type. The column's name stands for the old value. Only for a top-level
   * column. Needs locks, and applies once.
   * @default - the type can only be widened
   */
  readonly convert?: string;
}

/** The type of a column. */
export class IcebergType {
  public static readonly BOOLEAN = new IcebergType('boolean');
  /** 32 bits. */
  public static readonly INT = new IcebergType('int');
  /** 64 bits; `bigint` in Athena. */
  public static readonly LONG = new IcebergType('long');
  public static readonly FLOAT = new IcebergType('float');
  public static readonly DOUBLE = new IcebergType('double');
  public static readonly DATE = new IcebergType('date');
  /** A time of day. Athena has no such type. */
  public static readonly TIME = new IcebergType('time');
  /** A date and time with no zone. */
  public static readonly TIMESTAMP = new IcebergType('timestamp');
  /** An instant. */
  public static readonly TIMESTAMPTZ = new IcebergType('timestamptz');
  public static readonly STRING = new IcebergType('string');
  public static readonly UUID = new IcebergType('uuid');
  public static readonly BINARY = new IcebergType('binary');
  /** Needs format version 3. */
  public static readonly TIMESTAMP_NS = new IcebergType('timestamp_ns');
  /** Needs format version 3. */
  public static readonly TIMESTAMPTZ_NS = new IcebergType('timestamptz_ns');
  /** Always null. Needs format version 3. */
  public static readonly UNKNOWN = new IcebergType('unknown');
  /** Semi-structured data. Needs format version 3. */
  public static readonly VARIANT = new IcebergType('variant');

  /**
   * @param precision the number of digits, at most 38
   * @param scale how many of them follow the point
   */
  public static decimal(precision: number, scale: number): IcebergType {
    requireWhole('decimal precision', precision, 1, MAX_DECIMAL_PRECISION);
    requireWhole(`the scale of a decimal of precision ${precision}`, scale, 0, precision);
    return new IcebergType(`decimal(${precision},${scale})`);
  }

  /** Exactly this many bytes. Athena does not support it. */
  public static fixed(length: number): IcebergType {
    requireWhole('fixed length', length, 1);
    return new IcebergType(`fixed[${length}]`);
  }

  /**
   * Needs format version 3.
   * @param crs the coordinate reference system; OGC:CRS84 by default
   */
  public static geometry(crs?: string): IcebergType {
    return new IcebergType(crs === undefined ? 'geometry' : `geometry(${checkedCrs(crs)})`);
  }

  /**
   * Needs format version 3.
   * @param crs the coordinate reference system; OGC:CRS84 by default
   * @param algorithm how edges are interpolated; spherical by default
   */
  public static geography(crs?: string, algorithm?: string): IcebergType {
    if (crs === undefined && algorithm === undefined) return new IcebergType('geography');
    if (algorithm !== undefined && !EDGE_ALGORITHMS.includes(algorithm)) {
      throw new Error(
        withId(
          'type-invalid',
          `a geography's algorithm must be one of ${EDGE_ALGORITHMS.join(', ')}, got '${algorithm}'`,
        ),
      );
    }
    return new IcebergType(`geography(${checkedCrs(crs ?? 'OGC:CRS84')}${algorithm ? `,${algorithm}` : ''})`);
  }

  /**
   * @param elementRequired whether elements can never be null; true by default
   * @param elementId see `IcebergColumn.id`
   */
  public static list(element: IcebergType, elementRequired?: boolean, elementId?: number): IcebergType {
    return new IcebergType('list', [
      { name: 'element', type: element, required: elementRequired ?? true, id: elementId },
    ]);
  }

  /**
   * @param valueRequired whether values can never be null; true by default
   * @param keyId see `IcebergColumn.id`
   * @param valueId see `IcebergColumn.id`
   */
  public static map(
    key: IcebergType,
    value: IcebergType,
    valueRequired?: boolean,
    keyId?: number,
    valueId?: number,
  ): IcebergType {
    return new IcebergType('map', [
      { name: 'key', type: key, required: true, id: keyId },
      { name: 'value', type: value, required: valueRequired ?? true, id: valueId },
    ]);
  }

  public static struct(fields: IcebergColumn[]): IcebergType {
    return new IcebergType('struct', [...fields]);
  }

  /** @internal */
  public readonly _name: string;
  /** @internal */
  public readonly _parts?: IcebergColumn[];

  private constructor(name: string, parts?: IcebergColumn[]) {
    this._name = name;
    this._parts = parts;
  }
}

const EDGE_ALGORITHMS = ['spherical', 'vincenty', 'thomas', 'andoyer', 'karney'];

function checkedCrs(crs: string): string {
  if (/^[^\s,()]+$/.test(crs)) return crs;
  throw new Error(
    withId('type-invalid', `a coordinate reference system looks like OGC:CRS84 or srid:4326, got '${crs}'`),
  );
}
