import type { Lock } from '../../../src/evolution/lock/lock';
import { NO_IDS, receive } from '../../../src/evolution/numbering/numbering';
import { assumedLayouts, layoutOf } from '../../../src/evolution/numbering/render';
import type { Declaration } from '../../../src/iceberg/declaration';
import { allFields } from '../../../src/iceberg/fields';
import { by, field, historyOf, list, sorted, table } from '../shapes';

const [id, ts] = [field('id', 'long!'), field('ts', 'timestamptz')];

function layoutsOf(...declarations: Declaration[]) {
  const lock: Lock = {
    path: 's/t',
    database: 'd',
    table: 't',
    formatVersion: 2,
    places: {},
    revisions: historyOf(...declarations),
  };
  return assumedLayouts(lock);
}

test('a new field takes an id above every id ever issued, nested and dropped ones included', () => {
  const layouts = layoutsOf(
    table([id]),
    table([id, list('tmp', field('', 'int'))]),
    table([id], { droppedColumns: ['tmp'] }),
    table([field('region', 'string'), id]),
  );
  expect(allFields(layouts[3].columns).map(({ field, path }) => [path, field.id])).toEqual([
    ['region', 4],
    ['id', 1],
  ]);
  expect(layouts[3].properties['lakehouse.fields']).toMatch(/^1=\w{8},2=\w{8},3=\w{8},4=\w{8}$/);
});

test('a partition field that comes back has its old id and name, and another transform has neither', () => {
  const specs = [[by('id', 'bucket[4]')], [by('id', 'bucket[8]')], [], [by('ts', 'day'), by('id', 'bucket[4]')]];
  const layouts = layoutsOf(...specs.map((partitionSpec) => table([id, ts], { partitionSpec })));
  expect(layouts.map(({ partitionFields }) => partitionFields?.map((each) => `${each.id} ${each.name}`))).toEqual([
    ['1000 id_bucket'],
    ['1001 id_bucket_8'],
    [],
    ['1002 ts_day', '1000 id_bucket'],
  ]);
});

test('a removed sort order is cleared outright, and one that never was is not mentioned', () => {
  const layouts = layoutsOf(table([id]), table([id], { sortOrder: [sorted('id')] }), table([id]));
  expect(layouts.map(({ sortFields }) => sortFields?.length)).toEqual([undefined, 1, 0]);
});

test('a change of the key alone also changes a doc, or Glue would lose it', () => {
  const layouts = layoutsOf(
    table([id]),
    table([id], { identifiers: ['id'] }),
    table([id, ts], { identifiers: ['id'] }),
  );
  expect(layouts.map(({ columns }) => columns[0].doc)).toEqual([undefined, '[key: 1]', undefined]);
});

test.each([{ sortOrder: [sorted('gone')] }, { partitionSpec: [by('gone')] }, { identifiers: ['gone'] }])(
  'a revision that uses a column that it lacks gets no layout: %j',
  (use) => {
    const [revision] = historyOf(table([id]));
    expect(() => layoutOf({ ...revision, ...use }, receive(NO_IDS, revision))).toThrow("uses the column 'gone'");
  },
);
