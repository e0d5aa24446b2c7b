export const DEPLOYING = {
  /** The credentials are for another account than the stage's. Fix: Sign in, or pass `--profile`. */
  'wrong-account': ['error', 'What is live there says nothing about this stage.'],
  /** A stack is in the middle of an operation, or of a failed rollback. Fix: Wait, or finish it in CloudFormation. */
  'stack-busy': ['error', 'Its tables can change while they are read.'],
  /** A live column that the lock does not account for. Fix: Declare it and `pull`, or `pull --discard`. */
  'unknown-column': [
    'error',
    'A deploy that changes this table would remove the column, and its values could no longer be read.',
  ],
  /** No live column is known by key. Fix: `pull`. */
  'table-unkeyed': [
    'error',
    "Sending other ids than the table has would show one column's values under another's name.",
  ],
  /** The live table has a revision that the lock lacks. Fix: Update the checkout, or `pull`. */
  'table-ahead': ['error', 'A deploy from here would undo a change that this checkout does not have.'],
  /** Its name, database or location would change. Fix: Put it back, or `pull --recreate`. */
  'table-replaced': [
    'error',
    'CloudFormation would create an empty table, and the stored rows would stay with the old one.',
  ],
  /** Its name, database or location would change. Fix: Put it back, or `pull --recreate`. */
  'table-relocated': [
    'error',
    'Stored files would stay at the old location, where grants and maintenance no longer reach.',
  ],
  /**
   * A deployed table is neither declared nor retired, or its deletion would take its successor. Fix: Update the
   * checkout, or `pull --release`. For a successor, deploy the retirement on its own first. For a table that becomes
   * watched or adopted, first deploy it with `RemovalPolicy.RETAIN`.
   */
  'table-removed': ['error', 'The deploy would take it out of its stack.'],
  /**
   * The table exists and the stack does not hold it, as after a destroy that retained it. Fix: [Watch or adopt
   * it](importing.md).
   */
  'table-outside-stack': [
    'error',
    'CloudFormation cannot create a table whose name is taken, nor take that table over.',
  ],
  /**
   * Its catalog entry is gone or has lost its metadata pointer. Fix: Point the entry at the newest metadata file, or
   * `pull --recreate`.
   */
  'table-missing': ['error', 'It cannot be queried, and CloudFormation cannot update it.'],
  /**
   * Its catalog entry is gone or has lost its metadata pointer. Fix: Point the entry at the newest metadata file, or
   * `pull --recreate`.
   */
  'table-not-iceberg': ['error', 'Athena cannot read its rows, and an update would not repair it.'],
  /** An engine renamed a column, or changed a setting. Fix: Declare it so, or deploy any change to the table. */
  'table-drifted': ['warning', 'Stored values still read right, but the table is not what the source says.'],
  /** Glue lists a column that the metadata lacks. Fix: Declare it and deploy. */
  'catalog-disagrees': [
    'warning',
    "Engines go by the metadata, so Glue's console and its API show a column that cannot be read.",
  ],
  /** A writer left `last-column-id` below an id in use. Fix: Add columns only from this repository. */
  'id-counter-low': [
    'warning',
    "A column that an engine adds could take another field's id, and show that field's values.",
  ],
  /**
   * A table would be replaced while its stack has failed, or gains or changes another table. Fix: Deploy with the old
   * names first, then rename. If the table is gone, deploy once without it.
   */
  'replacement-not-alone': [
    'error',
    'CloudFormation replaces a resource only if it may roll back, and here a rollback could do damage.',
  ],
  /** The stage's file allows a recreation that no deploy needs, and that a later one could use. Fix: `pull`. */
  'recreate-unneeded': [
    'warning',
    'A later deploy could start the table again, empty, where it would otherwise be refused.',
  ],
  /**
   * The stage's file allows a discard or a recreation, and the deploy will use it. Fix: Remove the entry to keep the
   * data.
   */
  'data-loss': [
    'warning',
    'The values can no longer be read in this stage. They stay in the data files until those are rewritten and their snapshots expire.',
  ],
  /**
   * A column would go that the equality deletes of an upsert may name. Fix: Stop the upserts, and compact the table,
   * twice if once leaves deletes. If a tag has such deletes, keep the column or drop the tag.
   */
  'equality-column-dropped': [
    'error',
    'Every query that meets those deletes would fail, even count(*), as they could no longer be applied.',
  ],
  /**
   * A column would be dropped for one that takes its name, and that was never filled in this stage. Fix: Bring it back
   * with `restoredColumns`, then use `backfill` or `convert`. Or `pull --discard`.
   */
  'replacement-unfilled': ['error', 'Every stored row would read NULL under that name.'],
  /**
   * Rows are in the way of a [fill](moving-data.md), or of a required column. Fix: Correct the rows that the printed
   * query lists.
   */
  'fill-value-fails': ['error', 'The fill could not finish. The old values are all still there.'],
  /**
   * Rows are in the way of a [fill](moving-data.md), or of a required column. Fix: Correct the rows that the printed
   * query lists.
   */
  'fill-value-lost': ['error', 'What is lost could not be brought back. The old values are all still there.'],
  /**
   * Rows are in the way of a [fill](moving-data.md), or of a required column. Fix: Correct the rows that the printed
   * query lists.
   */
  'required-has-nulls': ['error', 'A NULL in a required column leads to files that no engine can read.'],
  /** Compaction has left files without a column that is to be required. Fix: Rewrite them with Spark. */
  'required-lacks-files': [
    'error',
    "Iceberg's Java library fails on a file that lacks a required column. The column stays optional until then.",
  ],
  /** A fill was cut off, or writers keep committing. Fix: Deploy again. */
  'fill-unfinished': ['error', 'The table can be read and written meanwhile, and the next deploy finishes the work.'],
  /** This stage has run a fill whose expression was corrected later. Fix: `pull`, to keep its values. */
  'fill-edited': ['error', "This stage's values would differ from those of the others, as a fill never runs twice."],
  /** The table was rolled back to before a fill. Fix: [Roll it forward](snapshots.md#undo-a-bad-load). */
  'fill-rolled-back': ['warning', 'The column reads NULL in those rows, and no deploy fills it again.'],
  /**
   * An engine gave a column a default, which CloudFormation cannot send. Fix: [Adopt the
   * table](importing.md#adopting-a-table).
   */
  'default-lost': ['error', 'The update would remove it, and rows that rely on it would read NULL.'],
  /**
   * The table has files without field ids, and a column would take a name that their mapping gives to another. Fix:
   * Use a name that the table has never had.
   */
  'mapped-name-reused': [
    'error',
    "Data files without field ids are read by name, so one column's values would show under another.",
  ],
  /** An engine dropped a declared column. Fix: See [recovery](recovery.md#a-column-that-an-engine-dropped). */
  'column-dropped-outside': [
    'error',
    'Queries that use it fail, and the next change of the table would show values that someone meant to hide.',
  ],
  /**
   * One id has had two unrelated names, as when two deploys of an older release overlapped. Fix: Copy the right values
   * to a new column.
   */
  'id-shared': ['warning', "If two deploys each gave this id to a new column, it shows the other column's values too."],
  /** A retired table still exists. Fix: Keep it, or run the printed commands. */
  'table-retired': ['note', 'It keeps its rows and costs storage, and no deploy changes, maintains or checks it.'],
  /**
   * Another deploy or an engine changed a stack or a table after the check. Fix: Update the checkout, and deploy
   * again.
   */
  'deploy-overtaken': [
    'error',
    'What was checked no longer holds, so going on could undo the other change or mix up their columns.',
  ],
  /**
   * The account has no `s3tablescatalog`, so Athena cannot reach [S3 tables](s3-tables.md). Fix: Set `s3TablesCatalog:
   * true`, or enable the integration in the S3 console.
   */
  's3-tables-catalog-missing': ['error', 'Athena and Firehose cannot reach any S3 table, so the smoke step fails.'],
  /**
   * A stack would create that catalog, and it is there already. Fix: Give the stage `existing: { s3TablesCatalog: true
   * }`.
   */
  's3-tables-catalog-exists': ['error', 'An account has only one in a region, so the stack would fail.'],
  /**
   * A deployed database would get another name, which Glue refuses. Fix: List its old name in `existing.databases`. To
   * start again under the new name, deploy that, take the entry out, and follow each table's `table-replaced`.
   */
  'database-renamed': ['error', 'Glue cannot rename a database, so the stack would fail.'],
  /**
   * A stack would create a database that exists, as after its stack was deleted. Fix: List it in the stage's
   * `existing.databases`.
   */
  'database-outside-stack': [
    'error',
    'CloudFormation cannot create a database whose name is taken, so the stack would fail.',
  ],
  /**
   * A table that gets maintenance has an optimizer from elsewhere. Fix: Run the printed `aws glue
   * delete-table-optimizer`.
   */
  'optimizer-exists': [
    'error',
    'Glue takes one of each type for a table, even a disabled one, so the stack would fail.',
  ],
  /** The credentials may not read the table's optimizers. Fix: Allow `glue:GetTableOptimizer`. */
  'optimizer-unchecked': ['warning', 'If the table has an optimizer from elsewhere, its stack will fail.'],
  /** The stage's region has no Glue optimizers. Fix: Give the stage `maintenance: false`. */
  'region-lacks-optimizers': ['error', 'Every stack with a maintained table would fail.'],
  /** Firehose cannot deliver to Iceberg tables in the stage's region. Fix: Leave the stream out of the stage. */
  'region-lacks-streams': ['warning', 'The stack that has the stream is likely to fail.'],
  /** A deployed stream would lose `appendOnly`. Fix: Keep it, or deploy once without the stream. */
  'append-only-removed': [
    'error',
    'Firehose cannot switch it off, and a stream that has it may apply updates and deletes out of order.',
  ],
  /**
   * A table to be created has a name, doc or location that Glue's API refuses. Fix: Shorten it, or write it on one
   * line.
   */
  'refused-by-glue': ['error', 'Glue would not create the table.'],
  /**
   * An adopted table is a resource link, or Lake Formation hides some of its columns. Fix: Watch a link. For hidden
   * columns, grant the role SELECT on all of them.
   */
  'commit-impossible': ['error', 'An adopted table changes only by a commit, which has to replace its Glue entry.'],
  /** A stack failed. Fix: See [recovery](recovery.md#a-failed-deploy). */
  'deploy-failed': ['error', 'The stacks after it were not deployed.'],
  /** After the deploy, the metadata is not what was sent. Fix: Stop the table's writers and run `check`. */
  'verification-failed': [
    'error',
    'Glue did not do what the template says, so the table may read differently from what was meant.',
  ],
  /** A new adopted table needs two passes over a nested stack that holds its database too. Fix: Follow the message. */
  'stack-cannot-wait': [
    'error',
    'The table has to be created between two deploys of its stack, and the stack cannot be split so.',
  ],
} as const;
