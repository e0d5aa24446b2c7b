// Every change was judged against the files of the snapshot that was then current. Another snapshot has other files.

import { type Finding, finding } from '../../findings/finding';
import { ancestors, isCollectionPart, type NumberedField, type Placed } from '../../iceberg/fields';
import { fieldsById, type SnapshotJson, storedFields } from '../../iceberg/metadata';
import { NAME_MAPPING } from '../../iceberg/name-mapping';
import type { Lineage } from '../../iceberg/refs';
import { schemasWithAt } from '../../iceberg/stored-files';
import { isSameType, isWidening } from '../../iceberg/types';
import { convertedKey, fieldsByKey, fillsOf, headOf, type Lock } from '../lock/lock';
import { changesEncoding } from '../rules/engine-faults';
import { emptiedStructs } from '../rules/fields';
import { proofsIn } from './fill-marks';
import { type FieldsById, LiveSchemas, liveKeys } from './live-keys';
import { idsInEqualityDeletes } from './stored-rows';

type Stored = Placed<NumberedField>;

/** Why snapshots of one table would read wrong if they became current under today's schema. */
export class SnapshotJudge {
  private readonly live: LiveSchemas;

  /** @param lock gives filled columns their names, and knows keys that the metadata has forgotten */
  constructor(
    private readonly lineage: Lineage,
    private readonly lock: Lock | undefined,
  ) {
    this.live = new LiveSchemas(lineage.metadata);
  }

  findings(snapshot: SnapshotJson, fix: string): Finding[] {
    const ofFills = this.fillFindings(snapshot, fix);
    // A fill explains whatever else differs.
    if (ofFills.length > 0) return ofFills;
    const withData = schemasWithAt('data-files', this.lineage.metadata, snapshot['snapshot-id']);
    if (withData.length === 0) return [];
    const known = this.schemasThatRead(snapshot);
    const stored = withData.map(fieldsById);
    const ofReplacement = this.replacementFindings(snapshot, known.length > 0 ? known : stored, fix);
    if (ofReplacement.length > 0) return ofReplacement;
    return [
      ...this.requiredFindings(snapshot, known.length > 0 ? known : stored, fix, known.length > 0 ? 'every' : 'some'),
      ...this.deleteFindings(snapshot, known, fix),
      ...this.filterFindings(snapshot, stored, known, fix),
      ...this.structFindings(snapshot, stored, known, fix),
    ];
  }

  /** Time travel has the snapshot's own columns, but engines apply its deletes under today's. */
  canTravelTo(snapshot: SnapshotJson): boolean {
    return this.deleteFindings(snapshot, this.schemasThatRead(snapshot), '').length === 0;
  }

  /** For commits of a branch, which no deploy has seen: each is held against the schema that it was written with. */
  branchFindings(commits: readonly SnapshotJson[], fix: string): Finding[] {
    const bySchema = new Map(commits.map((commit) => [commit['schema-id'], commit]));
    return [...bySchema].flatMap(([id, commit]) => {
      const written = this.schemas([id]);
      return [...this.requiredFindings(commit, written, fix, 'some'), ...this.filterFindings(commit, written, [], fix)];
    });
  }

  /** Its own, and those that the table was given while it was current, which the next commit on main shows. */
  private schemasThatRead(snapshot: SnapshotJson): FieldsById[] {
    const { lineage } = this;
    const logged = (lineage.metadata['snapshot-log'] ?? []).map((entry) => entry['snapshot-id']);
    const next = [...lineage.ancestry([lineage.metadata['current-snapshot-id'], ...logged])].filter(
      (each) => each['parent-snapshot-id'] === snapshot['snapshot-id'],
    );
    return this.schemas([snapshot, ...next].map((each) => each['schema-id']));
  }

  private schemas(ids: readonly (number | undefined)[]): FieldsById[] {
    return this.lineage.metadata.schemas.filter((schema) => ids.includes(schema['schema-id'])).map(fieldsById);
  }

  private fillFindings(snapshot: SnapshotJson, fix: string): Finding[] {
    const ancestry = [...this.lineage.ancestry([snapshot['snapshot-id']])];
    const isBefore = (proved: bigint, newestAt: number): boolean => {
      if (snapshot['snapshot-id'] === proved) return false;
      const child = ancestry.find((each) => each['parent-snapshot-id'] === proved);
      if (child && this.lineage.get(proved)?.['timestamp-ms'] === newestAt) return false;
      // Only the time tells where its ancestors have expired, or where it was rolled back before a fill that wrote nothing.
      return (child ?? ancestry.at(-1)!)['timestamp-ms'] <= newestAt;
    };
    return proofsIn(this.lineage.metadata)
      .filter((proof) => isBefore(proof.snapshot, proof.newestAt))
      .map(({ fill, snapshot: proved }) => {
        const column = this.filledColumn(fill);
        const message = `${nameOf(snapshot)} is from before ${column ? `column '${column}'` : 'a column'} was filled`;
        const first = this.lineage.get(proved) ? `The fill was complete in snapshot ${proved}. ` : '';
        return finding('snapshot-before-fill', message, first + fix, { field: column });
      });
  }

  private filledColumn(id: string): string | undefined {
    const fills = fillsOf(this.lock?.revisions ?? []);
    const fill = fills.find((each) => each.id === id);
    return fill && fieldsByKey(headOf(this.lock!)).get(convertedKey(fill.key, fills))?.path;
  }

  /** @param lacking how many of these schemas must lack the requirement for that to be a fault */
  private requiredFindings(
    snapshot: SnapshotJson,
    schemas: readonly FieldsById[],
    fix: string,
    lacking: 'some' | 'every',
  ): Finding[] {
    const members = storedFields(this.lineage.metadata);
    const mayBeNull = ({ field, parent }: Stored, schema: FieldsById): boolean => {
      if (schema.has(field.id)) return !schema.get(field.id)!.field.required;
      const hasDefault = Object.entries(members.get(field.id) ?? {}).some(
        ([member, value]) => member === 'initial-default' && value !== null,
      );
      return !hasDefault && (!parent || schema.has(parent.field.id));
    };
    return [...this.live.current.values()]
      .filter((placed) => placed.field.required && schemas[lacking]((schema) => mayBeNull(placed, schema)))
      .map(({ path }) =>
        finding(
          'snapshot-before-required',
          `${nameOf(snapshot)} is from before column '${path}' became required`,
          fix,
          {
            field: path,
          },
        ),
      );
  }

  /** A job that replaces the whole table gives each column a new id, or keeps its id whatever its new type. */
  private replacementFindings(snapshot: SnapshotJson, schemas: readonly FieldsById[], fix: string): Finding[] {
    const today = [...this.live.current.values()];
    const sharesNoColumn = (schema: FieldsById): boolean => !today.some(({ field }) => schema.has(field.id));
    if (schemas.some(sharesNoColumn)) {
      const message = `${nameOf(snapshot)} has none of today's columns, as after a job has replaced the table`;
      return [finding('snapshot-misread', message, fix, { consequence: 'Every value would read NULL.' })];
    }
    return today.flatMap(({ field, path }) => {
      const types = schemas.map((schema) => schema.get(field.id)?.field.type ?? field.type);
      const other = types.find((type) => !isSameType(type, field.type) && !isWidening(type, field.type));
      if (other === undefined) return [];
      const message = `files of ${nameOf(snapshot)} store column '${path}' as ${other}, and it is ${field.type} today`;
      return finding('snapshot-misread', message, fix, {
        field: path,
        consequence: 'Engines fail on that column, or read wrong values.',
      });
    });
  }

  private deleteFindings(snapshot: SnapshotJson, known: readonly FieldsById[], fix: string): Finding[] {
    const written = schemasWithAt('equality-deletes', this.lineage.metadata, snapshot['snapshot-id']);
    if (written.length === 0) return [];
    const { lock, live } = this;
    const named = idsInEqualityDeletes(
      live.metadata,
      written,
      lock?.revisions ?? [],
      lock ? liveKeys(lock, live) : new Map(),
    );
    const fields = new Map([...written.map(fieldsById), ...known].flatMap((schema) => [...schema]));
    return [...fields]
      .filter(([id]) => named.has(id) && !live.current.has(id) && known.every((schema) => schema.has(id)))
      .map(([, { path }]) => {
        const message = `${nameOf(snapshot)} has equality deletes that may name column '${path}', which has been dropped`;
        return finding('snapshot-deletes-unreadable', message, fix, { field: path });
      });
  }

  private structFindings(
    snapshot: SnapshotJson,
    stored: readonly FieldsById[],
    known: readonly FieldsById[],
    fix: string,
  ): Finding[] {
    const { current } = this.live;
    const files = stored.flatMap((schema) => [...schema.values()]);
    const emptiedSince = (before: FieldsById): (string | undefined)[] =>
      emptiedStructs(
        files,
        ({ id }) => before.has(id),
        ({ id }) => current.get(id)?.path,
      ).map(({ field }) => field);
    const [first, ...others] = (known.length > 0 ? known : stored.slice(0, 1)).map(emptiedSince);
    return first
      .filter((path) => others.every((paths) => paths.includes(path)))
      .map((path) => {
        const message = `files of ${nameOf(snapshot)} may have none of the fields that '${path}' has today`;
        return finding('snapshot-misread', message, fix, {
          field: path,
          consequence: 'Trino reads such a struct as NULL, or fails on it.',
        });
      });
  }

  /** A deploy accepts a reused name or a wider type once compaction has replaced the files that would be misread. */
  private filterFindings(
    snapshot: SnapshotJson,
    stored: readonly FieldsById[],
    known: readonly FieldsById[],
    fix: string,
  ): Finding[] {
    const { current, metadata } = this.live;
    const isMapped = NAME_MAPPING in metadata.properties;
    const placeOf = ({ field, parent }: Stored): string => `${parent?.field.id}.${field.name.toLowerCase()}`;
    const byPlace = stored.map((schema) => new Map([...schema.values()].map((old) => [placeOf(old), old.field.id])));
    return [...current.values()].flatMap((placed) => {
      const { field, path } = placed;
      if ([placed, ...ancestors(placed)].some(isCollectionPart)) return [];
      const isNarrower = (schema: FieldsById): boolean =>
        changesEncoding(schema.get(field.id)?.field.type ?? field.type, field.type);
      const isWidened = stored.some(isNarrower) && known.every(isNarrower);
      const isReused = byPlace.some((ids) => {
        const other = ids.get(placeOf(placed)) ?? field.id;
        const wasSoAlready = (schema: FieldsById): boolean =>
          schema.get(field.id)?.field.name === field.name && schema.has(other) === current.has(other);
        return other !== field.id && (isMapped || current.has(other)) && !known.some(wasSoAlready);
      });
      if (!isWidened && !isReused) return [];
      const how = isWidened
        ? `store column '${path}' in a narrower type`
        : `store another column under the name '${path}'`;
      return finding('snapshot-misread', `files of ${nameOf(snapshot)} may ${how}`, fix, { field: path });
    });
  }
}

function nameOf(snapshot: SnapshotJson): string {
  return `snapshot ${snapshot['snapshot-id']}`;
}
