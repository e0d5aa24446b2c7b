import * as fs from 'node:fs';
import * as path from 'node:path';
import type { Template, TemplateResource } from '../cloudformation/template';
import { LakehouseError, messageOf } from '../support/errors';
import { displayPath, readText } from '../support/files';
import type { AppStack, AppStage, AppTable } from './app';
import { PERSONAL_STAGE } from './context';
import {
  DEFAULT_STAGE,
  RECORD_VERSION,
  STAGE_RECORD,
  type StageRecord,
  TABLE_RECORD,
  type TableRecord,
} from './records';

type Metadata = Record<string, { type: string; data?: unknown }[]>;

interface Artifact {
  readonly type: string;
  readonly displayName?: string;
  readonly environment?: string;
  readonly dependencies?: string[];
  readonly metadata?: Metadata;
  readonly additionalMetadataFile?: string;
  readonly properties?: Partial<
    Record<
      'directoryName' | 'displayName' | 'templateFile' | 'stackName' | 'assumeRoleArn' | 'assumeRoleExternalId',
      string
    >
  >;
}

interface Manifest {
  readonly artifacts?: Record<string, Artifact>;
  readonly missing?: { key: string }[];
}

export interface Assembly {
  readonly stages: AppStage[];
  /** The app's error annotations, each with its construct path. */
  readonly errors: string[];
  /** Context lookups that the app asked for and only the CDK CLI can make. */
  readonly missingContext: string[];
}

/** @param flags what each stage's `stageFlags` end in */
export function readAssembly(assemblyDir: string, flags: readonly string[] = []): Assembly {
  if (!fs.existsSync(path.join(assemblyDir, 'manifest.json'))) {
    throw new LakehouseError(
      `${displayPath(assemblyDir)} is not a cloud assembly, as it has no manifest.json; check that the app calls app.synth()`,
    );
  }
  const assembly: Assembly = { stages: [], errors: [], missingContext: [] };
  readStage(assemblyDir, DEFAULT_STAGE, assembly, flags);
  shareDeclarations(assembly.stages.flatMap(({ tables }) => tables));
  return assembly;
}

/** Under `CONTEXT.outline`, only one stage's record has the declaration of a table file. */
function shareDeclarations(tables: readonly AppTable[]): void {
  const byFile = new Map(tables.filter((each) => each.declaration).map((each) => [each.sourceFile, each.declaration]));
  for (const table of tables)
    if (!table.declaration) Object.assign(table, { declaration: byFile.get(table.sourceFile) });
}

export function readTemplate(stack: AppStack): Template {
  return readJson<Template>(stack.templateFile);
}

/** Nothing for a resource that is no nested stack, or whose template is not in the assembly. */
export function readNestedTemplate(stack: AppStack, resource: TemplateResource | undefined): Template | undefined {
  const file = resource?.Type === 'AWS::CloudFormation::Stack' && resource.Metadata?.['aws:asset:path'];
  return typeof file === 'string' ? readJson(path.resolve(path.dirname(stack.templateFile), file)) : undefined;
}

/** The records of one type that a stage's constructs wrote. */
export function recordsOf<Data>(stacks: readonly AppStack[], type: string): { path: string; data: Data }[] {
  return stacks.flatMap((stack) =>
    stack.records.filter((record) => record.type === type).map(({ path, data }) => ({ path, data: data as Data })),
  );
}

function readStage(folder: string, stage: string, assembly: Assembly, flags: readonly string[]): void {
  const manifest = readJson<Manifest>(path.join(folder, 'manifest.json'));
  const artifacts = manifest.artifacts ?? {};
  assembly.missingContext.push(...(manifest.missing ?? []).map(({ key }) => key));
  const isStack = (id: string): boolean => artifacts[id]?.type === 'aws:cloudformation:stack';
  const nameOf = (id: string): string => artifacts[id].properties?.stackName ?? id;

  const ordered = new Set<string>();
  const visit = (id: string): void => {
    if (ordered.has(id)) return;
    artifacts[id].dependencies?.filter(isStack).forEach(visit);
    ordered.add(id);
  };
  Object.keys(artifacts).filter(isStack).forEach(visit);

  const stacks = [...ordered].map((id): AppStack => {
    const artifact = artifacts[id];
    const entries = metadataOf(folder, artifact);
    const errors = entries.filter(({ type }) => type === 'aws:cdk:error');
    assembly.errors.push(...errors.map((error) => `${error.path}: ${String(error.data)}`));
    const [account, region] = (artifact.environment ?? '').replace('aws://', '').split('/');
    const { assumeRoleArn: arn, assumeRoleExternalId: externalId } = artifact.properties ?? {};
    return {
      stage,
      stackName: nameOf(id),
      path: artifact.displayName?.replace(/ \(.*\)$/, '') ?? id,
      account: account && account !== 'unknown-account' ? account : undefined,
      region: region && region !== 'unknown-region' ? region : undefined,
      templateFile: path.join(folder, artifact.properties?.templateFile ?? ''),
      ...(arn && { deployRole: { arn, externalId } }),
      dependsOn: (artifact.dependencies ?? []).filter(isStack).map(nameOf),
      records: entries
        .filter(({ type }) => type.startsWith('lakehouse:'))
        .map((entry) => ({ ...entry, data: parseRecord(entry.data, entry.path) })),
    };
  });
  if (stacks.length > 0) assembly.stages.push(stageOf(stage, stacks, flags));

  for (const { type, properties } of Object.values(artifacts)) {
    if (type !== 'cdk:cloud-assembly' || !properties?.directoryName) continue;
    const name = (properties.displayName ?? properties.directoryName).replaceAll('/', '-');
    readStage(path.join(folder, properties.directoryName), name, assembly, flags);
  }
}

function stageOf(assemblyName: string, stacks: readonly AppStack[], flags: readonly string[]): AppStage {
  const records = stacks.flatMap((stack) =>
    recordsOf<TableRecord>([stack], TABLE_RECORD).map(({ path, data }) => ({ ...data, constructPath: path, stack })),
  );
  const record = recordsOf<StageRecord>(stacks, STAGE_RECORD)[0]?.data;
  const { recordVersion: _, stage: __, ...settings } = record ?? {};
  const name = records[0]?.stage ?? assemblyName;
  const stageFlags = ['--stage', record?.personal ? PERSONAL_STAGE : name, ...flags];
  const tables = records.map(
    (each): AppTable => ({ ...each, name: `${each.database}.${each.table}`, stageFlags, profile: record?.profile }),
  );
  const { account, region } = tables[0]?.stack ?? stacks[0];
  return { ...settings, name, account, region, stacks, tables, stageFlags };
}

function metadataOf(folder: string, artifact: Artifact): { type: string; path: string; data: unknown }[] {
  const { metadata, additionalMetadataFile } = artifact;
  const sources = [metadata, additionalMetadataFile && readJson<Metadata>(path.join(folder, additionalMetadataFile))];
  return sources
    .flatMap((source) => Object.entries(source || {}))
    .flatMap(([at, entries]) => entries.map(({ type, data }) => ({ type, path: at.replace(/^\//, ''), data })));
}

function parseRecord(data: unknown, constructPath: string): unknown {
  const record = JSON.parse(String(data)) as { recordVersion?: number };
  if ((record.recordVersion ?? 0) > RECORD_VERSION) {
    throw new LakehouseError(
      `${constructPath} was synthesized by a newer projen-lakehouse than this command; install one version for both`,
    );
  }
  return record;
}

function readJson<Content>(file: string): Content {
  const text = readText(file);
  try {
    return JSON.parse(text) as Content;
  } catch (error) {
    throw new LakehouseError(`${displayPath(file)} is damaged (${messageOf(error)}); synthesize the app again`);
  }
}
