import * as fs from 'node:fs';
import * as path from 'node:path';
import type { TableAddress } from '../../../src/aws/account';
import { Session } from '../../../src/engine/duckdb/session';
import { sqlType as duckDbType } from '../../../src/engine/duckdb/types';
import { rowObjects } from '../../../src/engine/engine';
import { parseFillMarks } from '../../../src/evolution/live/fill-marks';
import { parseFieldsProperty } from '../../../src/evolution/live/live-keys';
import { fillsOf, type Revision } from '../../../src/evolution/lock/lock';
import { currentLayout, type TableMetadata } from '../../../src/iceberg/metadata';
import { sqlType } from '../../../src/sql/literals';
import { quoteName, quoteString } from '../../../src/sql/quote';
import { currentSnapshot } from '../../../src/warehouse/snapshots';
import { folderWith, REPOSITORY } from '../../harness/folders';
import { Sandbox } from '../../harness/sandbox/sandbox';
import type { Dice } from '../../histories/edits';
import type { Column } from '../../histories/source';
import { fieldsOf } from '../../histories/source';
import { JavaPeer } from '../iceberg-java/peer';
import type { Filter, Json, Meant } from './meanings';
import { ID, type Meanings } from './meanings';

/** The sandbox, with the programs that write to it and read from it. */
export class Engines {
  static async start(): Promise<Engines> {
    const aws = await new Sandbox().start();
    Object.assign(process.env, aws.env);
    const folder = fs.realpathSync(folderWith());
    return new Engines(aws, new JavaPeer(aws), await Session.open(REPOSITORY, folder), folder);
  }

  private files = 0;

  private constructor(
    readonly aws: Sandbox,
    readonly java: JavaPeer,
    private readonly duckDb: Session,
    private readonly folder: string,
  ) {}

  async stop(): Promise<void> {
    this.java.stop();
    this.duckDb.close();
    await this.aws.stop();
  }

  /** The sandbox keeps every file in memory. */
  forgetFiles(): void {
    this.aws.s3.objects.clear();
    this.aws.calls.length = 0;
  }

  /** Stores a row as a Parquet file without field ids, and returns its address. */
  async plainParquet(columns: readonly Column[], row: Record<string, Json>): Promise<string> {
    const file = path.join(this.folder, 'plain.parquet');
    const structure = Object.fromEntries(columns.map((column) => [column.name, duckDbType(column)]));
    const parsed = `json_transform_strict(${quoteString(JSON.stringify(row))}, ${quoteString(JSON.stringify(structure))})`;
    await this.duckDb.run(`COPY (SELECT unnest(${parsed})) TO ${quoteString(file)} (FORMAT parquet)`);
    const url = `s3://plain/${this.files++}.parquet`;
    this.aws.s3.write(url, fs.readFileSync(file));
    return url;
  }
}

/** A deployed table, with what was meant by all that engines have done to it. */
export class EngineTable {
  /** As Java names it. The sandbox gives Trino and Java a table bucket's namespaces as databases. */
  private readonly inGlue: { database: string; table: string };
  private readonly name: string;

  constructor(
    private readonly engines: Engines,
    readonly address: TableAddress,
    readonly meanings: Meanings,
  ) {
    const [, bucket] = address.catalogId.split(':');
    this.inGlue = { database: bucket ? `${bucket}/${address.database}` : address.database, table: address.table };
    this.name = quoteName(bucket ?? 'awsdatacatalog', address.database, address.table);
  }

  get metadata(): TableMetadata {
    return this.engines.aws.entries.load(this.address)!.metadata;
  }

  /** Trino 434 cannot change rows to which equality deletes apply (trinodb/trino#15952). */
  get trinoCanChangeRows(): boolean {
    const equalityDeletes = currentSnapshot(this.metadata)?.summary?.['total-equality-deletes'];
    return this.metadata['format-version'] === 2 && equalityDeletes === '0' && this.meanings.rows.length > 0;
  }

  async append(by: 'Trino' | 'Java', dice: Dice): Promise<void> {
    const { meanings } = this;
    const rows = Array.from({ length: 3 }, () => meanings.newRow(dice));
    const shown = rows.map((row) => meanings.show(row));
    const tuple = (row: Record<string, Json>) =>
      meanings.source.columns.map((column) => literal(column, row[column.name]));
    if (by === 'Java') await this.java('append', { rows: shown });
    else await this.trino(`INSERT INTO ${this.name} VALUES ${shown.map((row) => `ROW(${tuple(row)})`)}`);
    meanings.rows.push(...rows);
  }

  /**
   * Writes a file now, and gives the function that commits it. That says whether a convert had closed meanwhile, whose
   * column the row then lacks.
   */
  async holdAppend(dice: Dice, revisions: () => readonly Revision[]): Promise<() => Promise<boolean>> {
    const [row, { columns }] = [this.meanings.newRow(dice), this.meanings.source];
    const ids = currentLayout(this.metadata).columns.map(({ id }) => id);
    const keys = parseFieldsProperty(this.metadata.properties['lakehouse.fields']);
    const doneBefore = parseFillMarks(this.metadata.properties);
    await this.java('hold', { rows: [this.meanings.show(row)] });
    return async () => {
      await this.java('release');
      const marks = parseFillMarks(this.metadata.properties);
      const closed = fillsOf(revisions()).filter(
        ({ id }) => !doneBefore.has(id) && (marks.get(id)?.state ?? 'open') !== 'open',
      );
      const lost = columns.filter((_, at) => closed.some(({ from }) => from === keys.get(ids[at])));
      for (const who of fieldsOf({ columns: lost }).keys()) row.values.delete(who);
      this.meanings.rows.push({ ...row, partitions: 'unknown', missed: new Set(closed.map(({ id }) => id)) });
      return lost.length > 0;
    };
  }

  /** The condition is in the table's names of the moment, which the witness need not know. */
  async deleteWhere(condition: string): Promise<void> {
    for (let runs = 0; runs < 2 && !this.trinoCanChangeRows; runs++) await this.compact();
    const cells = (await this.trino(`SELECT * FROM ${this.name} WHERE ${condition}`)).rows.flat();
    await this.trino(`DELETE FROM ${this.name} WHERE ${condition}`);
    this.meanings.rows = this.meanings.rows.filter(
      ({ values }) => !cells.some((cell) => Number(cell) === values.get(ID)),
    );
  }

  async addFile(dice: Dice): Promise<void> {
    const row = this.meanings.newRow(dice);
    const shown = this.meanings.show(row);
    await this.java('add file', {
      rows: [shown],
      url: await this.engines.plainParquet(this.meanings.source.columns, shown),
    });
    this.meanings.rows.push(row);
  }

  /** False if it has no key, or no row that an equality delete would reach. */
  async upsert(dice: Dice): Promise<boolean> {
    const { meanings } = this;
    const { key, partitions } = meanings.source;
    const old = dice.pick(meanings.rows.filter((row) => row.partitions === JSON.stringify(partitions)));
    if (!old || key.length === 0 || this.metadata['format-version'] !== 2) return false;
    const row = meanings.newRow(dice, old);
    await this.java('upsert', { rows: [meanings.show(row)] });
    meanings.rows = [...meanings.rows.filter((each) => each !== old), row];
    return true;
  }

  async delete(dice: Dice): Promise<void> {
    const row = dice.pick(this.meanings.rows);
    await this.trino(`DELETE FROM ${this.name} WHERE ${this.isRow(row)}`);
    this.meanings.rows = this.meanings.rows.filter((each) => each !== row);
  }

  async update(dice: Dice): Promise<void> {
    const { meanings } = this;
    const [row, fresh] = [dice.pick(meanings.rows), meanings.newRow(dice)];
    const column = dice.pick(meanings.source.columns);
    const value = literal(column, meanings.show(fresh)[column.name]);
    await this.trino(`UPDATE ${this.name} SET ${quoteName(column.name)} = ${value} WHERE ${this.isRow(row)}`);
    for (const who of fieldsOf({ columns: [column] }).keys()) {
      if (fresh.values.has(who)) row.values.set(who, fresh.values.get(who)!);
      else row.values.delete(who);
    }
    meanings.rewritten([row]);
  }

  async compact(): Promise<void> {
    await this.trino(`OPTIMIZE ${this.name} REWRITE DATA USING BIN_PACK`);
    this.meanings.rewritten(this.meanings.rows);
  }

  expire(): Promise<void> {
    return this.java('expire');
  }

  /** Throws unless both engines read, filter and count the rows as they were meant. */
  async judge(dice: Dice): Promise<void> {
    const { meanings } = this;
    const [all] = await this.java('read', { filters: [{}] });
    meanings.settle(all);
    meanings.require('Java', all);
    const filters = meanings.someFilters(dice);
    const inSql = ({ path: dotted, type, test, value }: Filter) =>
      `${quoteName(...dotted.split('.'))} ${test} ${value ? literal({ type } as Column, value) : ''}`;
    const parts = ['true', ...filters.map(inSql)].map(
      (where, at) => `SELECT ${at}, * FROM ${this.name} WHERE ${where}`,
    );
    const [inJava, { columns, rows }, counted] = await Promise.all([
      this.java('read', { filters }),
      this.trino(parts.join(' UNION ALL ')),
      this.trino(`SELECT count(*) FROM ${this.name}`),
    ]);
    [undefined, ...filters].forEach((filter, at) => {
      const found = rows.filter(([part]) => part === at).map(([, ...cells]) => cells);
      meanings.require('Trino', rowObjects({ columns: columns.slice(1), rows: found }).map(asText), filter);
      if (filter) meanings.require('Java', inJava[at - 1], filter);
    });
    if (Number(counted.rows[0][0]) !== meanings.rows.length) throw new Error(`misread: Trino counts ${counted.rows}`);
    this.remember();
  }

  /** Gives the id of the current snapshot, whose rows the witness now keeps. */
  remember(): bigint {
    const id = this.metadata['current-snapshot-id']!;
    this.meanings.remember(id);
    return id;
  }

  /** A tag has the columns of its own time, so only its rows are counted. */
  async judgeTag(name: string, snapshot: bigint): Promise<void> {
    const { rows } = await this.trino(`SELECT count(*) FROM ${this.name} FOR VERSION AS OF ${quoteString(name)}`);
    if (Number(rows[0][0]) !== this.meanings.earlier.get(snapshot)!.length)
      throw new Error(`misread: Trino counts ${rows} in the tag ${name}`);
  }

  private isRow(row: Meant): string {
    return `${quoteName(fieldsOf(this.meanings.source).get(ID)!.path)} = ${row.values.get(ID)}`;
  }

  private trino(sql: string) {
    return this.engines.aws.query(sql).catch(({ message }) => {
      throw new Error(`Trino cannot ${sql.split(' ')[0]}: ${message}`);
    });
  }

  private java(action: string, more?: object) {
    return this.engines.java.ask(action, this.inGlue, more);
  }
}

function literal(column: Column, value: any): string {
  const [first, second] = column.fields ?? [];
  const inside = (): string => {
    if (value === null) return 'NULL';
    if (column.type === 'struct') return `ROW(${column.fields!.map((each) => literal(each, value[each.name]))})`;
    if (column.type === 'list') return `ARRAY[${value.map((item: Json) => literal(first, item))}]`;
    if (column.type !== 'map') return quoteString(value);
    const items = Object.values(value).map((item) => literal(second, item));
    return `MAP(ARRAY[${Object.keys(value).map(quoteString)}], ARRAY[${items}])`;
  };
  return `CAST(${inside()} AS ${sqlType(column)})`;
}

function asText(cell: any): Json {
  if (cell === null || typeof cell !== 'object') return cell === null ? null : String(cell);
  if (Array.isArray(cell)) return cell.map(asText);
  return Object.fromEntries(Object.entries(cell).map(([name, member]) => [name, asText(member)]));
}
