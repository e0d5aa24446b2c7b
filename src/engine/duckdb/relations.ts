import type { Field } from '../../iceberg/fields';
import { columnsOf, currentSchema, type SnapshotJson } from '../../iceberg/metadata';
import { quoteName } from '../../sql/quote';
import { DEFAULT_CATALOG } from '../../sql/relocate';
import type { TableReference } from '../../sql/table-references';
import { didYouMean } from '../../support/words';
import { onBranch } from '../../warehouse/branches';
import { currentSnapshot, filesOf } from '../../warehouse/snapshots';
import type { LocalTable, Warehouse } from '../../warehouse/warehouse';
import { QueryError } from '../engine';
import { METADATA_TABLES } from './metadata-tables';
import { scanSql } from './scan';
import type { Session } from './session';

/** A name that SQL can read, and its columns. */
export interface Relation {
  readonly name: string;
  readonly columns: readonly Field[];
}

/** What one statement reads. Each table is loaded once, so that the statement sees one version of it. */
export class Relations {
  private readonly tables = new Map<string, LocalTable>();
  private readonly created = new Map<string, Relation & { readonly kind: 'VIEW' | 'TABLE' }>();

  constructor(
    private readonly session: Session,
    private readonly warehouse: Warehouse,
    private readonly defaultDatabase?: string,
    private readonly branch?: string,
  ) {}

  table({ catalog, database = this.defaultDatabase, table }: TableReference): LocalTable {
    if (catalog !== undefined && catalog !== DEFAULT_CATALOG) {
      throw new QueryError(`there is no catalog '${catalog}' here; name the table as database.table`);
    }
    if (database === 'information_schema')
      throw new QueryError(
        'the embedded engine has no information_schema; use DESCRIBE or SHOW TABLES, or run it with --engine trino',
      );
    const name = `${database}.${table}`.toLowerCase();
    if (this.tables.has(name)) return this.tables.get(name)!;
    const found = database && this.warehouse.find({ database, table });
    if (found) return this.tables.set(name, (this.branch && onBranch(found, this.branch)) || found).get(name)!;

    const all = this.warehouse.tables();
    const namesake = all.find((each) => each.table === table);
    const names = all.map((each) => `${each.database}.${each.table}`);
    const hint = namesake ? `; did you mean '${namesake.database}.${table}'?` : didYouMean(name, names);
    throw new QueryError(database ? `there is no table ${name}${hint}` : `table '${table}' needs its database${hint}`);
  }

  /** The name of a table's current rows, with its schema made. The caller defines it. */
  async nameOf(table: LocalTable, schema = table.database): Promise<string> {
    await this.session.define(`CREATE SCHEMA IF NOT EXISTS ${quoteName(DEFAULT_CATALOG, schema)}`);
    return quoteName(DEFAULT_CATALOG, schema, table.table);
  }

  /** The current rows, or those of a snapshot under the schema that it was written with. */
  async rows(table: LocalTable, snapshot?: SnapshotJson): Promise<Relation> {
    const { metadata, database } = table;
    // The table's own name stays, because columns may be qualified by it.
    const name = await this.nameOf(table, snapshot ? `${database}@${snapshot['snapshot-id']}` : database);
    if (!this.created.has(name)) {
      const schema = metadata.schemas.find((each) => snapshot && each['schema-id'] === snapshot['schema-id']);
      const columns = columnsOf(schema ?? currentSchema(metadata));
      const scan = scanSql(table, columns, filesOf(table, snapshot ?? currentSnapshot(metadata)));
      // The statement binds it anyway, which takes as long as reading a small table.
      await this.session.run(`CREATE OR REPLACE VIEW ${name} WITH (DEFER_BINDING) AS ${scan}`);
      this.created.set(name, { name, columns, kind: 'VIEW' });
    }
    return this.created.get(name)!;
  }

  async metadataTable(table: LocalTable, kind: string): Promise<Relation> {
    const read = METADATA_TABLES.get(kind);
    if (!read) {
      const kinds = [...METADATA_TABLES.keys()].map((each) => `$${each}`).join(', ');
      throw new QueryError(
        `${table.name} has no $${kind} table, only ${kinds}; for Trino's others, run it with --engine trino`,
      );
    }
    const { columns, rows } = read(table);
    const name = await this.session.createTable(`${table.name}$${kind}`, columns, rows);
    this.created.set(name, { name, columns, kind: 'TABLE' });
    return { name, columns };
  }

  async dropAll(): Promise<void> {
    const drops = [...this.created.values()].map(({ kind, name }) => `DROP ${kind} IF EXISTS ${name}`);
    if (drops.length > 0) await this.session.run(drops.join('; '));
  }
}
