import { CfnDeletionPolicy, type CfnResource, Token } from 'aws-cdk-lib';
import type { IConstruct } from 'constructs';
import { CONTEXT } from '../../../assembly/context';
import { type Ownership, RECORD_VERSION, TABLE_RECORD, type TableRecord } from '../../../assembly/records';
import type { FindingId } from '../../../findings/catalogue';
import type { Declaration } from '../../../iceberg/declaration';
import { allFields } from '../../../iceberg/fields';
import type { FormatVersion } from '../../../iceberg/types';
import {
  type DeclarationWarning,
  declarationFaults,
  declarationWarnings,
} from '../../../iceberg/validation/declaration';
import { withoutDroppedUses } from '../../../iceberg/validation/uses';
import { canonicalJson } from '../../../support/json';
import type { IcebergTableOptions } from '../../table-props';
import { AppState } from '../app-state';
import { isOutlined } from '../outline';
import type { Placement } from '../placing/placement';
import { addRecord, stagePathOf } from '../placing/record';
import { recordSettings } from '../placing/settings';
import { addressOf, textOf } from '../placing/text';
import { annotate, throwIfFaulty } from '../props/report';
import { declarationOf, ignoredMembers, personalFields, withoutTokens } from './declaration';
import { guard } from './guard';
import { LockedTable } from './locked';
import { checkReferences, rulesOf } from './rules';
import { tableSettings } from './settings';

interface Deployment extends Pick<TableRecord, 'maintenance' | 'tableBucket'> {
  readonly placement: Placement;
  /** Absent unless the stack owns the table. */
  readonly resource?: CfnResource;
  /** That which the resource names. @default the declared one */
  readonly formatVersion?: FormatVersion;
  /** What the resource holds besides its names. */
  readonly rendered: object;
  readonly names: () => Pick<TableRecord, 'database' | 'place'>;
}

/** What both kinds of table do with their props: validate them, hold them to the lock, guard and record them. */
export class TableSource {
  readonly locked?: LockedTable;
  readonly ownership: Ownership;
  readonly declaration: Declaration;
  /** Under `lakehouse lock`, less its uses of dropped columns, which that reports with the change's other refusals. */
  readonly usable: Declaration;
  readonly faults: readonly string[];
  private readonly tableName: string;
  private readonly file?: string;
  private readonly checked: CheckedProps;

  constructor(
    readonly table: IConstruct,
    private readonly props: IcebergTableOptions,
  ) {
    const state = AppState.of(table);
    this.file = state.tableFile;
    this.tableName = String(props.tableName ?? '');
    this.locked = LockedTable.of(table);
    this.ownership = props.ownership ?? 'stack';
    this.checked = state.oncePerFile('check', () => checkProps(props, this.locked));
    this.declaration = this.checked.declaration;
    this.usable = this.checked.usable;
    this.faults = [...this.checked.faults, ...lockingFaults(props, this.checked, this.locked !== undefined)];
  }

  /** Throws if there are faults, and otherwise gives these warnings after those of the declaration. */
  accept(faults: readonly string[], warnings: readonly DeclarationWarning[]): void {
    throwIfFaulty(this.table, this.tableName, faults);
    const own = AppState.of(this.table).oncePerFile('warn', () => declarationWarnings(this.declaration));
    for (const { id, message } of [...own, ...warnings]) this.warn(id, message);
    for (const message of this.checked.ignoredMembers) this.warn('column-member-ignored', message);
  }

  warn(id: FindingId, message: string): void {
    annotate(this.table, id, this.about(message));
  }

  about(message: string): string {
    return `table '${this.tableName}': ${message}`;
  }

  register(given: Deployment): void {
    const { table, locked } = this;
    let names: ReturnType<Deployment['names']> | undefined;
    const deployment = { ...given, names: () => (names ??= given.names()) };
    const { resource } = deployment;
    const isInOutline = isOutlined(table);
    if (locked && resource && !isInOutline) guard(table, () => this.fingerprint(deployment, resource));
    if (locked) table.node.addValidation({ validate: () => this.lockFaults(locked, deployment.names().place) });
    addRecord(table, TABLE_RECORD, () => {
      const record = this.record(deployment);
      // Declarations are most of the records' size, and a file's is the same in every stage.
      const isRepeat = isInOutline && AppState.of(table).once(`record ${this.file}`, () => table) !== table;
      return isRepeat ? { ...record, declaration: undefined } : record;
    });
    const { props, declaration } = this;
    checkReferences(
      table,
      () => `${deployment.names().database}.${this.tableName}`,
      declaration.columns,
      this.checked.rules,
    );
    recordSettings(table, 'table', () => tableSettings(table, { ...deployment, props, declaration }));
  }

  private lockFaults(locked: LockedTable, { stage, ...place }: TableRecord['place']): string[] {
    const { formatVersion } = this.declaration;
    return locked.faults({ table: this.tableName, formatVersion, places: { [stage]: place } });
  }

  /** Names are in it because a database or bucket can be replaced while the `Ref` to it reads the same. */
  private fingerprint({ placement, formatVersion, rendered }: Deployment, resource: CfnResource): string {
    const { catalogId, databaseName, tableName, location } = placement;
    const names = [catalogId, databaseName, tableName, location].map((name) => textOf(this.table, name));
    // A checked input may come from the deployed template, whose keys are in another order.
    return canonicalJson([addressOf(resource), names, formatVersion ?? this.declaration.formatVersion, rendered]);
  }

  private record({ placement, resource, names, maintenance, tableBucket }: Deployment): TableRecord {
    const { table } = this;
    const policy = resource?.cfnOptions.deletionPolicy ?? CfnDeletionPolicy.DELETE;
    const name = textOf(table, this.tableName);
    const [{ owner }, { recorded, ignoredMembers, pii, rules }] = [this.props, this.checked];
    return {
      recordVersion: RECORD_VERSION,
      ...stagePathOf(table),
      ...names(),
      table: typeof name === 'string' ? name : table.node.id,
      catalogId: textOf(table, placement.catalogId),
      databaseName: textOf(table, placement.databaseName),
      location: textOf(table, placement.location),
      ownership: this.ownership,
      resource: resource && addressOf(resource),
      retained: !resource || policy !== CfnDeletionPolicy.DELETE,
      tableBucket,
      maintenance,
      sourceFile: this.file,
      ...(ignoredMembers.length > 0 && { ignoredMembers }),
      declaration: recorded,
      ...(owner?.trim() && { owner }),
      ...(pii.length > 0 && { pii }),
      ...(rules.length > 0 && { rules }),
    };
  }
}

type CheckedProps = ReturnType<typeof checkProps>;

/** All that follows from the props, whichever stage the table is in. */
function checkProps(props: IcebergTableOptions, locked: LockedTable | undefined) {
  const faults: string[] = [];
  const declaration = declarationOf(props, faults);
  const rules = rulesOf(props.rules, declaration.columns, faults);
  if (typeof (props.owner ?? '') !== 'string') faults.push('its owner must be text, such as the name of a team');
  const hasToken = Token.isUnresolved(JSON.stringify([props.tableName, declaration]));
  const plain = (each: Declaration): Declaration => (hasToken ? withoutTokens(each) : each);
  const usable = locked?.isLenient ? withoutDroppedUses(declaration) : declaration;
  return {
    ...{ declaration, usable, rules, hasToken },
    recorded: plain(declaration),
    pii: faults.length > 0 ? [] : personalFields(props.columns ?? []),
    ignoredMembers: ignoredMembers(props.columns ?? []),
    faults: [...faults, ...declarationFaults(plain(usable))],
  };
}

/** What a declaration may say only with locks, or only without. */
function lockingFaults(
  props: IcebergTableOptions,
  { declaration, hasToken }: CheckedProps,
  isLocked: boolean,
): string[] {
  const ownership = props.ownership ?? 'stack';
  if (!['stack', 'watched', 'adopted'].includes(ownership)) {
    return [`its ownership is '${ownership}'; use a member of IcebergOwnership`];
  }
  if (isLocked) {
    return hasToken ? ['its name, columns or properties hold a token, which a lock cannot record; use plain text'] : [];
  }
  const needsLocks = (what: string): string => `${what} needs locks; set the context key ${CONTEXT.locks} to a folder`;
  const tokenColumn = allFields(declaration.columns).find(({ field }) => Token.isUnresolved(field.name));
  return [
    ...(ownership === 'stack' ? [] : [needsLocks(`a table that is ${ownership}`)]),
    ...(tokenColumn ? [`column '${tokenColumn.path}' has a token for a name; use plain text`] : []),
  ];
}
