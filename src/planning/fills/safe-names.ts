import type { LiveSchemas } from '../../evolution/live/live-keys';
import {
  fieldsByKey,
  headOf,
  type KeyedField,
  type Lock,
  type Revision,
  temporaryName,
} from '../../evolution/lock/lock';
import { allFields } from '../../iceberg/fields';
import { NAME_MAPPING } from '../../iceberg/name-mapping';

/**
 * A name mapping lets no name be used twice, and only the newest revision can still choose others. So on the way there,
 * a field of such a table has its live name, its last one or its temporary one.
 */
export class SafeNames {
  private readonly mapping?: string;
  private ownNames?: ReadonlySet<string>;

  constructor(
    private readonly lock: Lock,
    private readonly live: LiveSchemas,
    private readonly keys: ReadonlyMap<number, string>,
  ) {
    this.mapping = live.metadata.properties[NAME_MAPPING]?.toLowerCase();
  }

  inRevision(revision: Revision): Revision {
    if (this.mapping === undefined) return revision;
    const columns = revision.columns.map((column) => ({
      ...this.inside(column),
      name: this.isOwnName(column) ? column.name : temporaryName(column.key),
    }));
    const renamed = allFields(columns);
    const paths = new Map(allFields(revision.columns).map(({ path }, at) => [path, renamed[at].path]));
    const pathOf = (path: string): string => paths.get(path) ?? path;
    return {
      ...revision,
      columns,
      partitionSpec: revision.partitionSpec.map((field) => ({ ...field, source: pathOf(field.source) })),
      sortOrder: revision.sortOrder.map((field) => ({ ...field, source: pathOf(field.source) })),
      identifiers: revision.identifiers.map(pathOf),
    };
  }

  /** A nested field keeps any name that no other field has a claim to. */
  inside(parent: KeyedField): KeyedField {
    if (this.mapping === undefined || !parent.fields) return parent;
    const isSafe = (field: KeyedField): boolean =>
      parent.type !== 'struct' || this.isOwnName(field) || !this.isClaimed(field);
    const fields = parent.fields.map((field) => ({
      ...this.inside(field),
      name: isSafe(field) ? field.name : temporaryName(field.key),
    }));
    return { ...parent, fields };
  }

  private isOwnName({ key, name }: KeyedField): boolean {
    this.ownNames ??= new Set([
      ...[...this.live.current].map(([id, { field }]) => `${this.keys.get(id)} ${field.name}`),
      ...[...fieldsByKey(headOf(this.lock)).values()].map(({ field }) => `${field.key} ${field.name}`),
    ]);
    return this.ownNames.has(`${key} ${name}`);
  }

  private isClaimed({ key, name }: KeyedField): boolean {
    const lowerCase = name.toLowerCase();
    return (
      this.mapping!.includes(JSON.stringify(lowerCase)) ||
      this.lock.revisions.some(({ columns }) =>
        allFields(columns).some(({ field }) => field.key !== key && field.name.toLowerCase() === lowerCase),
      )
    );
  }
}
