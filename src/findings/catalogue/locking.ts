export const LOCKING = {
  /** A field is gone with no marker. Fix: `renamedFrom` or `droppedColumns`. */
  'column-vanished': [
    'error',
    'Its stored values could no longer be read. If this is a rename, the new column would be empty.',
  ],
  /** A field moves into or out of a struct. Fix: Add a field, and give a top-level one a `backfill`. */
  'column-moved': ['error', 'Data files keep a field inside its struct, so it would read as null in every stored row.'],
  /** A field has the `id` of a dropped one. Fix: Remove the `id`. */
  'id-reused': [
    'error',
    "The id says that this is the dropped field, so that field's old values would show under this name.",
  ],
  /** A dropped name is declared again. Fix: `restoredColumns` or `recreatedColumns`. */
  'dropped-name-returns': [
    'error',
    'Stored files still hold the dropped values, and only you know whether they should show.',
  ],
  /**
   * A `renamedFrom` that was written for another field is back, as after a revert or a merge, and its old name is
   * declared or dropped too. Fix: Remove the marker, or rename in a change of its own.
   */
  'marker-reused': ['error', "If the marker is left over, it would move that column's values under this name."],
  /** A field is both declared and in `droppedColumns`. Fix: Remove one. */
  'dropped-column-declared': ['error', 'The source says both that the column stays and that it goes.'],
  /**
   * A change of type that is no widening. Fix: [`convert`](moving-data.md#change-a-columns-type). In a deploy: the
   * live column is wider, or otherwise different. Fix: Declare it as it is live, or `pull --discard`.
   */
  'type-narrowed': ['error', 'Stored values may not fit the narrower type, so reads would fail or be cut short.'],
  /**
   * A change of type that is no widening. Fix: [`convert`](moving-data.md#change-a-columns-type). In a deploy: the
   * live column is wider, or otherwise different. Fix: Declare it as it is live, or `pull --discard`.
   */
  'type-changed': ['error', 'Stored values keep their type, so reads would fail or be cast silently.'],
  /**
   * A new column with no `backfill`, or a nested field, becomes required. Fix: Give it a
   * [`backfill`](moving-data.md#make-a-column-required), or keep it optional. In a deploy: the live table lacks a
   * required column. Fix: Give it a `backfill`, make it optional, or `pull --recreate`.
   */
  'required-column-added': [
    'error',
    'Stored rows have no value for it, so a column that is never null would read as null.',
  ],
  /**
   * A nested field becomes required, which [only a column can](moving-data.md#make-a-column-required). Fix: Keep it
   * optional. In a deploy: the live field is optional. Fix: Declare it as it is live, or `pull --discard`.
   */
  'column-made-required': [
    'error',
    'Stored rows may hold null there, and engines trust that a required column has none.',
  ],
  /**
   * A map's key changes. Fix: Keep the key, or [`convert`](moving-data.md#change-a-columns-type) the column. In a deploy: the
   * live map has another key. Fix: Declare it as it is live, or `pull --discard`.
   */
  'map-key-changed': ['error', "Iceberg cannot change a map's key, because stored keys could stop being distinct."],
  /**
   * A struct loses all the fields that it had at some time. Fix: Keep one, or replace the whole column. In a deploy: a
   * struct would keep none of its stored fields. Fix: Declare one of them, or `pull --recreate`.
   */
  'struct-emptied': [
    'error',
    'Trino, the engine under Athena, reads such a stored struct as NULL or fails on it, and compaction makes that permanent.',
  ],
  /**
   * A column that any past or present partition spec used is dropped. Fix: Keep it, optional and empty. In a deploy: a
   * live partition spec, even a past one, is in the way. Fix: Declare what it needs, or `pull --recreate`.
   */
  'partition-source-dropped': [
    'error',
    'Athena fails every query on a table that has lost a column which any of its partition specs, even a past one, used.',
  ],
  /** A dropped column is still in the sort order or the identifier fields. Fix: Remove it there too. */
  'sort-column-dropped': ['error', 'A sort order on a missing column makes the table invalid.'],
  /** A dropped column is still in the sort order or the identifier fields. Fix: Remove it there too. */
  'key-column-dropped': ['error', 'A key on a missing column makes the table invalid.'],
  /**
   * A column or partition field takes the name of a partition field, even a past one. Fix: Another name. In a deploy:
   * a live partition spec, even a past one, is in the way. Fix: Declare what it needs, or `pull --recreate`.
   */
  'partition-name-taken': [
    'error',
    'Engines cannot open a table in which one name means two things, even in a past spec.',
  ],
  /** A partition field gets another `name`. Fix: Keep the name. */
  'partition-renamed': [
    'error',
    'Each stage keeps the name under which it stores the partition, so this would have no effect.',
  ],
  /**
   * A version 1 table removes or reorders partition fields. Fix: Only append. In a deploy: a live partition spec, even
   * a past one, is in the way. Fix: Declare what it needs, or `pull --recreate`.
   */
  'v1-partition-changed': [
    'error',
    'Format version 1 knows partition fields by position, so stored files would be misplaced.',
  ],
  /**
   * The live table has an older format version. Fix: Declare the older one again, upgrade it with Spark, or `pull
   * --recreate`.
   */
  'format-version-changed': ['error', 'No deploy changes the format version of a table that exists.'],
  /** The table's name changes. Fix: Declare a new table, copy the rows and retire the old one. */
  'table-renamed': ['error', 'CloudFormation would replace the table with an empty one.'],
  /** The table's database changes. Fix: Declare a new table, copy the rows and retire the old one. */
  'database-changed': ['error', 'CloudFormation would replace the table with an empty one.'],
  /** The table's location changes. Fix: Declare a new table, copy the rows and retire the old one. */
  'location-changed': [
    'error',
    'Stored files would stay at the old location, where grants and maintenance no longer reach.',
  ],
  /**
   * A new table's location overlaps that of a retired one. Fix: Another location, or delete the retired table and then
   * its lock.
   */
  'location-taken': [
    'error',
    'A retired table keeps its files, and cleaning up the new one would delete them as orphans.',
  ],
  /** The construct path or the stack changes. Fix: Put it back. */
  'table-moved': ['error', 'CloudFormation would remove the table and create an empty one.'],
  /** The app no longer declares a table. Fix: `lock --retire`. */
  'table-vanished': ['error', 'The next deploy would take the table out of its stack.'],
  /** A watched table is edited. Fix: [Adopt it](importing.md). */
  'table-watched': ['error', 'Nothing deploys a watched table, so the source would no longer describe it.'],
  /** Two stages declare one table differently. Fix: One declaration, or two construct ids. */
  'stages-differ': ['error', 'One lock describes the table in every stage, so that what you test is what you deploy.'],
  /** A new table would take its stack past 400 resources or 700 kB. Fix: Add the line named, such as `stack: 2`. */
  'stack-full': ['error', 'A locked table can never move, so the stack must keep room for its tables to grow.'],
  /**
   * A stack's merged tables need more than CloudFormation's 500 resources or 1 MB. Fix: Give `stack: 2` to tables that
   * no stage has yet, or adopt some that a stage has.
   */
  'stack-too-large': ['error', 'CloudFormation would refuse it, so nothing in it could be deployed.'],
  /** `lock --check` found a lock out of date. Fix: Run `lock`. */
  'lock-stale': ['error', 'The lock says which field is which, so the table cannot be synthesized without it.'],
  /**
   * Two names are swapped back with the markers of the first swap. Fix: [Go through a third
   * name](changing-tables.md#markers).
   */
  'marker-spent': ['warning', 'This only reorders the two columns. Each name keeps the values that it has now.'],
  /** A transform's generated row file is out of date. Fix: Run `lock`. */
  'row-type-stale': ['error', "The stream's transform would be checked against other columns than the table has."],
  /** A marker names a column that it cannot apply to. Fix: Correct the name, or remove it. */
  'marker-unused': ['warning', 'The marker has no effect, so the change may not be the one that was meant.'],
  /**
   * A column that was ever an identifier field is dropped. Fix: If anything upserts into the table, compact it first.
   */
  'past-key-dropped': [
    'warning',
    'An upsert leaves equality deletes that name the key. While one names a dropped column, every query on the table fails.',
  ],
  /**
   * A column takes a name that another column of the table once had. Fix: Choose another name, or add
   * [`rewrittenColumns`](moving-data.md#rewrite-a-column-as-it-is). It is refused where no rewrite is possible.
   */
  'reused-name-misread': [
    'warning',
    'Trino, the engine under Athena, skips those files by the wrong column. A filter on it misses rows, and so do UPDATE and DELETE.',
  ],
  /**
   * A float becomes a double, or a decimal grows past 18 digits. Fix: Add
   * [`rewrittenColumns`](moving-data.md#rewrite-a-column-as-it-is).
   */
  'widened-type-misread': [
    'warning',
    'Trino, the engine under Athena, misreads the statistics of those files, so a filter on it can fail with "Corrupted statistics".',
  ],
  /** A stage no longer has the table. Fix: Run the printed `pull --release`. */
  'stage-left': [
    'warning',
    'If that stage has the table, its deploys are refused until someone decides what becomes of it.',
  ],
  /**
   * A streamed table's column is renamed, or an upserted one's partitions change or its key is dropped. Fix: [Stop the
   * producers](streaming.md#changing-a-streamed-table), and say so.
   */
  'stream-column-renamed': [
    'error',
    'Firehose skips a key that matches no column, so rows that are under way lose the value, and an upsert erases the stored one.',
  ],
  /** A backfill, convert or rewrite that no deploy could carry out. Fix: See [the limits](moving-data.md#limits). */
  'fill-impossible': ['error', 'Rewriting its rows would fail, or would damage them.'],
  /** A backfill, convert or rewrite that no deploy could carry out. Fix: See [the limits](moving-data.md#limits). */
  'fill-expression-invalid': ['error', 'A deploy could not fill the column, or would fill it with wrong values.'],
  /** A backfill, convert or rewrite that no deploy could carry out. Fix: See [the limits](moving-data.md#limits). */
  'convert-same-type': [
    'error',
    'Nothing would tell converted values from others, so a revert would change nothing, and they could be converted twice.',
  ],
  /**
   * A streamed table's column is converted, rewritten or required. Fix: [Pause the
   * stream](streaming.md#changing-a-streamed-table), and say so.
   */
  'stream-column-rewritten': [
    'error',
    'A record that is written with the old schema would lose that value, or leave a file that no engine can read.',
  ],
  /**
   * A streamed table's column is renamed, or an upserted one's partitions change or its key is dropped. Fix: [Stop the
   * producers](streaming.md#changing-a-streamed-table), and say so.
   */
  'stream-key-dropped': [
    'error',
    'An upsert that lands during the deploy leaves a delete that names the column, and then every query on the table fails.',
  ],
  /**
   * A streamed table's column is renamed, or an upserted one's partitions change or its key is dropped. Fix: [Stop the
   * producers](streaming.md#changing-a-streamed-table), and say so.
   */
  'stream-upsert-repartitioned': [
    'error',
    'A delete reaches only files with its own partitioning, so an update of a stored row leaves the old row beside the new one.',
  ],
} as const;
