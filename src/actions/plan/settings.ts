import type { AppStage, AppTable } from '../../assembly/app';
import { recordsOf } from '../../assembly/read-assembly';
import { SETTINGS_RECORD, type SettingsRecord, type SettingValue } from '../../assembly/settings';
import { driverOf } from '../../planning/drivers';
import { ownMember } from '../../support/json';
import type { Entry } from './entry';
import { GRADED_WHEN_IMPORTED, GRADED_WHEN_NEW, gradeSetting, UNPRINTED, USUAL_SETTINGS } from './setting-grades';
import { type ComparedStage, placeOf } from './stages';

type Configured = Omit<SettingsRecord, 'recordVersion'>;
type Unplaced = Omit<Entry, 'about' | 'subjects' | 'stages'>;

/** The settings that differ in one stage, and the streams and buckets that come and go. */
export function settingEntries(stage: ComparedStage): Entry[] {
  if (!stage.after) return [];
  const [before, after] = [configuredIn(stage.before), configuredIn(stage.after)];
  const placed = (subject: Configured, entries: Unplaced[]): Entry[] =>
    entries.map((entry) => ({ ...entry, ...placeOf(stage, subject) }));
  return [
    ...[...after].flatMap(([key, now]) => {
      const was = before.get(key);
      return placed(now, was ? changes(was, now, stage) : arrival(now, stage.tables.get(now.path)));
    }),
    ...[...before].flatMap(([key, was]) => (after.has(key) ? [] : placed(was, departure(was)))),
  ];
}

function configuredIn(stage: AppStage | undefined): Map<string, Configured> {
  if (!stage) return new Map();
  // A stage that is no `LakehouseStage` has only these, and no record to replace them.
  const plain: Configured = { about: 'stage', path: '', settings: { account: stage.account, region: stage.region } };
  const recorded = recordsOf<SettingsRecord>(stage.stacks, SETTINGS_RECORD).map(({ data }) => data);
  return new Map([plain, ...recorded].map((each) => [`${each.about} ${each.path}`, each]));
}

function changes(
  { settings: was }: Configured,
  { about, settings: now }: Configured,
  stage: ComparedStage,
): Unplaced[] {
  const differing = [...new Set([...Object.keys(now), ...Object.keys(was)])]
    .map((name) => ({ name, before: ownMember(was, name), after: ownMember(now, name) }))
    .filter(
      ({ before, after }) => (placedIn(stage.after!, before) ?? false) !== (placedIn(stage.after!, after) ?? false),
    );
  const switchedOff = differing.filter(({ name, after }) => name.endsWith('.enabled') && !after);
  const goesWithItsPart = (name: string): boolean =>
    switchedOff.some((part) => part.name !== name && name.startsWith(part.name.replace(/enabled$/, '')));
  return differing
    .filter(({ name }) => !goesWithItsPart(name))
    .map(({ name, before, after }) => ({
      kind: 'setting-changed',
      description: describe(name, before, after),
      ...(isOfNewDatabase(name, stage) ? { risk: 'low' } : gradeSetting(about, name, before, after)),
    }));
}

/** An ARN is spelled out once its stage has an account and a region, and still names what it did. */
function placedIn({ account, region }: AppStage, value: SettingValue): SettingValue {
  if (typeof value !== 'string' || !value.startsWith('arn:')) return value;
  const known: Record<string, string | undefined> = { AccountId: account, Region: region };
  return value
    .replace(/^arn:(\$\{AWS::Partition\}|[^:]*):/, 'arn::')
    .replace(/\$\{AWS::(\w+)\}/g, (placeholder, name) => known[name] ?? placeholder);
}

/** Such a database has no tables that the setting could replace. */
function isOfNewDatabase(setting: string, { before }: ComparedStage): boolean {
  const [, folder] = /^existing\.databases\.(.+)$/.exec(setting) ?? [];
  return folder !== undefined && before?.databases !== undefined && !Object.hasOwn(before.databases, folder);
}

function describe(name: string, before: SettingValue, after: SettingValue): string {
  if (typeof (after ?? before) === 'boolean') return `turn ${after ? 'on' : 'off'} ${name.replace(/\.enabled$/, '')}`;
  if (UNPRINTED.test(name)) return `${after === undefined ? 'remove' : 'set'} ${name}`;
  const was = before === undefined ? '' : ` (was ${shown(before)})`;
  return after === undefined ? `remove ${name}${was}` : `set ${name} to ${shown(after)}${was}`;
}

function shown(value: SettingValue): string {
  if (typeof value === 'number') return `${Number(value.toFixed(3))}`;
  return value === '' ? "''" : `${value}`;
}

function arrival({ about, settings }: Configured, table: AppTable | undefined): Unplaced[] {
  const hasRows = about === 'table' && table !== undefined && !driverOf(table).isInTemplate;
  // What is off for a table that others have kept so far is no news, and what is on is.
  const usual = (name: string): SettingValue =>
    hasRows && name.endsWith('.enabled') ? false : ownMember(USUAL_SETTINGS[about], name);
  const stated = Object.entries(settings)
    .filter(([name, value]) => value !== (usual(name) ?? false))
    .map(([name, value]) => {
      const isGraded = GRADED_WHEN_NEW.test(name) || (hasRows && GRADED_WHEN_IMPORTED.test(name));
      const grade = isGraded ? gradeSetting(about, name, usual(name), value) : undefined;
      return { name, value, grade: grade?.risk === 'low' ? undefined : grade };
    });
  const plain = stated
    // The key is the stage's, or the bucket's.
    .filter(({ name, grade }) => !grade && name !== 'encryptionKey')
    .map(({ name, value }) => (UNPRINTED.test(name) ? name : `${name} = ${shown(value)}`));
  const details = plain.length > 0 ? [`Settings: ${plain.join(', ')}`] : undefined;
  const entries = stated.flatMap(({ name, value, grade }): Unplaced[] =>
    grade ? [{ kind: 'setting-changed', description: describe(name, undefined, value), ...grade }] : [],
  );
  // A table's lock tells of its arrival.
  if (about !== 'table') {
    entries.unshift({ kind: `${kindOf(about)}-added`, description: `add the ${about}`, risk: 'medium', details });
  } else if (plain.length > 0) {
    entries.push({ kind: 'settings-chosen', description: `start with ${plain.join(', ')}`, risk: 'low' });
  }
  return entries;
}

function departure({ about, settings }: Configured): Unplaced[] {
  const removed: Unplaced = { kind: `${kindOf(about)}-removed`, description: `remove the ${about}`, risk: 'high' };
  if (settings.removalPolicy === 'DESTROY') {
    const { consequence, danger } = gradeSetting(about, 'removalPolicy', undefined, 'DESTROY');
    return [{ ...removed, description: `delete the ${about}, as its removalPolicy is DESTROY`, danger, consequence }];
  }
  if (about === 'stream')
    return [{ ...removed, danger: 'loses-data', consequence: 'Records that are under way or sent later are lost.' }];
  return about === 'table' ? [] : [removed];
}

function kindOf(about: string): string {
  return about.replace(' ', '-');
}
