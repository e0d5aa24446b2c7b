// Which fills a live table has yet to run, and the revisions that it passes through for them.

import { OPEN, parseFillMarks } from '../../evolution/live/fill-marks';
import type { LiveSchemas } from '../../evolution/live/live-keys';
import {
  convertedKey,
  fieldsByKey,
  fillsOf,
  headOf,
  type KeyedField,
  type Lock,
  type PlacedFill,
  type Revision,
} from '../../evolution/lock/lock';
import { CREATED_PROPERTY } from '../../evolution/numbering/render';
import { allFields, type NumberedField } from '../../iceberg/fields';
import { SafeNames } from './safe-names';
import { besides, withFieldsOf, withRoomFor } from './shapes';
import { type Columns, FillValues } from './values';

/** A live table's top-level columns, by key. */
export function liveColumns(live: LiveSchemas, keys: ReadonlyMap<number, string>): Map<string, NumberedField> {
  return new Map(
    live.layout.columns.flatMap((column) => (keys.has(column.id) ? [[keys.get(column.id)!, column] as const] : [])),
  );
}

/** The same, as a fill's SQL knows them. A nested field that no revision declares has its id for a key. */
export function keyedColumns(live: LiveSchemas, keys: ReadonlyMap<number, string>): Columns {
  const keyed = ({ id, fields, ...field }: NumberedField): KeyedField => ({
    ...field,
    key: keys.get(id) ?? String(id),
    fields: fields?.map(keyed),
  });
  return new Map([...liveColumns(live, keys)].map(([key, column]) => [key, keyed(column)]));
}

export class Route {
  /** In order. One whose column is dropped later is left out, unless another reads it. */
  readonly pending: FillValues[] = [];
  /** Those that this table has run. */
  readonly closed: PlacedFill[];
  readonly names: SafeNames;
  private readonly all: PlacedFill[];
  private readonly columns: ReadonlyMap<string, NumberedField>;

  constructor(
    private readonly lock: Lock,
    private readonly live: LiveSchemas,
    private readonly keys: ReadonlyMap<number, string>,
  ) {
    const { revisions } = lock;
    const marks = parseFillMarks(live.metadata.properties);
    this.columns = liveColumns(live, keys);
    this.names = new SafeNames(lock, live, keys);
    this.all = fillsOf(revisions);
    this.closed = this.all.filter(({ id }) => marks.has(id) && marks.get(id)!.state !== 'open');
    const reached = this.reachedIndex();
    const everHad = new Set(keys.values());
    const isPending = (fill: PlacedFill): boolean => {
      if (this.closed.includes(fill) || (reached !== undefined && fill.index <= reached)) return false;
      // A table that was born with the new column has nothing to convert.
      if (fill.from) return marks.has(fill.id) || !everHad.has(fill.key) || this.columns.has(fill.from);
      return reached !== undefined || marks.has(fill.id) || !this.columns.has(fill.key);
    };
    const needed = new Set(headOf(lock).columns.map(({ key }) => key));
    for (const fill of this.all.filter(isPending).reverse()) {
      if (!needed.has(fill.key)) continue;
      const values = new FillValues(fill, revisions);
      for (const { key } of values.sources.values()) needed.add(key);
      this.pending.unshift(values);
    }
  }

  /** Those that it has no use for, as when it was created after them. */
  get passedOver(): PlacedFill[] {
    return this.all.filter((fill) => !this.closed.includes(fill) && !this.pending.some((each) => each.fill === fill));
  }

  /** The columns of the newest revision that are required there, and not yet in the table. */
  get toRequire(): KeyedField[] {
    return headOf(this.lock).columns.filter((column) => this.waitsForRows(column));
  }

  /** What a column of any revision is in the newest. */
  atHead(key: string): KeyedField | undefined {
    return headOf(this.lock).columns.find((column) => column.key === convertedKey(key, this.all));
  }

  /** The lock, with the revision that the table has if that is one with open fills. */
  get knownLock(): Lock {
    const { revisions } = this.lock;
    const index = revisions.findIndex(({ id }) => id + OPEN === this.live.revisionId);
    return index < 1
      ? this.lock
      : { ...this.lock, revisions: [...revisions.slice(0, index), this.opened(index), ...revisions.slice(index)] };
  }

  /** The revision before this one, with room for what this one fills. Its other changes wait for the close. */
  opened(index: number): Revision {
    const [before, after] = [index - 1, index].map((at) => this.at(at));
    const isConvert = ({ key }: KeyedField): boolean => this.all.some((fill) => fill.key === key && fill.from);
    const added = after.columns.filter(({ key }) => !before.columns.some((column) => column.key === key));
    const columns = before.columns.map((column) => {
      const isFilled = this.pending.some(({ fill }) => fill.index === index && fill.key === column.key);
      const filled = isFilled && after.columns.find(({ key }) => key === column.key);
      return filled ? withRoomFor(column, filled) : column;
    });
    for (const column of added) columns.push(besides(columns, { ...column, required: false }, isConvert(column)));
    const replaces = this.lock.revisions.slice(index).flatMap((each) => each.replaces ?? []);
    return { ...before, id: after.id + OPEN, replaces: replaces.flatMap((id) => [id, id + OPEN]), columns };
  }

  /** A revision as this table can have it now. */
  at(index: number): Revision {
    const declared = this.lock.revisions[index];
    const later = this.lock.revisions.slice(index + 1);
    // An amended change may have been converted here already.
    const own = declared.columns.map((column) => {
      const done = this.closed.find((fill) => fill.from === column.key && fill.index > index);
      return done ? { ...new FillValues(done, this.lock.revisions).target, name: column.name } : column;
    });
    const revision = this.names.inRevision({ ...declared, columns: this.withRestored(index, own) });
    // One that is required again later is not relaxed on the way, as it could only go back by a count of its NULLs.
    const requiredLater = new Set(
      later.flatMap(({ columns }) => columns.flatMap(({ key, required }) => (required ? key : []))),
    );
    const columns = revision.columns.map((column) => {
      const staysRequired = requiredLater.has(column.key) && this.columns.get(column.key)?.required === true;
      return { ...column, required: staysRequired || (column.required && !this.waitsForRows(column)) };
    });
    const replaces = [revision, ...later].flatMap((each) => each.replaces ?? []);
    return { ...revision, replaces, columns, identifiers: this.identifiersOf({ ...revision, columns }) };
  }

  /**
   * Adds the fields with values that a revision lacks and a later one restores. They stay meanwhile, or a rewritten row would
   * lose those values. Each is as it first comes back, since it may be widened or converted after that.
   */
  private withRestored(index: number, columns: readonly KeyedField[]): KeyedField[] {
    const { revisions } = this.lock;
    const keysIn = (some: readonly Revision[]): string[] => some.flatMap((each) => [...fieldsByKey(each).keys()]);
    const earlier = new Set(keysIn(revisions.slice(0, index)));
    const withValues = new Set([...this.live.current.keys()].map((id) => this.keys.get(id)));
    const everHad = new Set(this.keys.values());
    for (const { fill, target } of this.pending) {
      // What the fill's own revision restores is back before its rows are counted and rewritten.
      const restored = fill.index === index + 1 ? keysIn([revisions[fill.index]]) : [];
      for (const key of restored) if (everHad.has(key) && earlier.has(key)) withValues.add(key);
      // The new column of a later fill is for `opened` to add.
      for (const { field } of allFields([target])) {
        if (earlier.has(field.key)) withValues.add(field.key);
        else withValues.delete(field.key);
      }
    }
    const later = revisions.slice(index + 1).flatMap((each) => each.columns);
    return withFieldsOf(columns, later, (key) => withValues.has(key));
  }

  private waitsForRows({ key, required }: KeyedField): boolean {
    return (
      required &&
      !this.columns.get(key)?.required &&
      this.lock.revisions.some(({ requires }) => requires?.includes(key))
    );
  }

  /** An optional column cannot be part of the key, so the table keeps its own until the new one is required. */
  private identifiersOf(revision: Revision): readonly string[] {
    const fields = [...fieldsByKey(revision).values()].filter(({ field }) => field.required);
    if (revision.identifiers.every((path) => fields.some((each) => each.path === path))) return revision.identifiers;
    const paths = this.live.layout.identifierIds.map(
      (id) => fields.find(({ field }) => field.key === this.keys.get(id))?.path,
    );
    return paths.every((path) => path !== undefined) ? paths : [];
  }

  /** The index of the last revision that the table has whole, where the lock knows it. */
  private reachedIndex(): number | undefined {
    const { revisions } = this.lock;
    const id = this.live.revisionId ?? this.live.metadata.properties[CREATED_PROPERTY];
    const bare = id?.replace(OPEN, '');
    const own =
      id === undefined
        ? revisions.map(({ imported }) => imported).lastIndexOf(true)
        : revisions.findIndex((each) => each.id === id);
    const opened = revisions.findIndex((each) => each.id === bare);
    // A revision that was amended may have stood on any earlier one, so then only the marks tell.
    const isAmended = revisions.some(({ replaces }) => replaces?.includes(bare ?? ''));
    return own >= 0 ? own : opened >= 0 ? opened - 1 : isAmended ? -1 : undefined;
  }
}
