import { type Template, type TemplateResource, tableInputOf } from '../../cloudformation/template';
import { groupBy } from '../../support/group-by';
import { sameJson, shortHash } from '../../support/json';

const USUAL = '(as usual)';

export function canRepeat(resource: TemplateResource | undefined): boolean {
  return /^AWS::Glue::Table(Optimizer)?$/.test(resource?.Type ?? '');
}

/**
 * The template less the tables that an earlier stage in the region has too, but for the stage's own names, and the
 * optimizers that an earlier table has too. Its first table stays, so that those names are validated, and so does
 * whatever the rest refers to.
 * @param seen the shapes of earlier templates, to which it adds
 */
export function withoutRepeats(text: string, region: string | undefined, seen: Set<string>): string {
  const template = JSON.parse(text) as Template;
  const { Resources = {}, ...sections } = template;
  const resources = Object.entries(Resources);
  const candidates = resources.filter(([, resource]) => canRepeat(resource));
  const tables = candidates.map(([, resource]) => resource).filter(({ Type }) => Type === 'AWS::Glue::Table');
  if (tables.length === 0) return text;
  const shapeOf = shapesAmong(tables, Resources);
  const namesakes = groupBy(candidates, ([, resource]) => identityOf(resource));
  const repeats = new Set<string>();
  for (const [id, resource] of candidates) {
    const shape = shortHash(`${region} ${shapeOf(resource)}`, 32);
    const isAlone = namesakes.get(identityOf(resource))!.length === 1;
    if (seen.has(shape) && resource !== tables[0] && isAlone) repeats.add(id);
    seen.add(shape);
  }
  if (repeats.size === 0) return text;
  const kept: unknown[] = [sections, ...resources.filter(([id]) => !repeats.has(id))];
  for (const each of kept) {
    for (const word of JSON.stringify(each).match(/\w+/g) ?? []) {
      if (repeats.delete(word)) kept.push(Resources[word]);
    }
  }
  return JSON.stringify({ ...template, Resources: Object.fromEntries(resources.filter(([id]) => !repeats.has(id))) });
}

/** A name is left out of a shape only where it follows the first table's pattern, so an override always shows. */
function shapesAmong(
  tables: readonly TemplateResource[],
  resources: Record<string, TemplateResource>,
): (resource: TemplateResource) => string {
  const [first] = tables;
  const tableNames = new Set(tables.map(({ Properties }) => Properties?.Name));
  const usualFolder = parentFolderOf(first);
  return (resource) => {
    const { Metadata: { 'aws:cdk:path': _, ...Metadata } = {}, DependsOn = [], ...rest } = resource;
    const Properties = { ...rest.Properties };
    for (const key of ['CatalogId', 'DatabaseName']) {
      if (sameJson(Properties[key], first.Properties?.[key])) Properties[key] = USUAL;
    }
    if (tableNames.has(Properties.TableName)) Properties.TableName &&= USUAL;
    const waitsFor = [DependsOn].flat().map((id) => `${resources[id]?.Type} ${resources[id]?.Properties?.Type}`);
    const input = tableInputOf(resource);
    const isInUsualFolder = parentFolderOf(resource) === usualFolder;
    return JSON.stringify({ ...rest, Properties, Metadata, waitsFor: waitsFor.sort() }, (_key, value) =>
      input && value === input && isInUsualFolder ? { ...input, Location: USUAL } : value,
    );
  };
}

function parentFolderOf(table: TemplateResource): string | undefined {
  return JSON.stringify(tableInputOf(table)?.Location)?.replace(`/${table.Properties?.Name}/"`, '/"');
}

/** What no two resources of a stack may share. */
function identityOf({ Type, Properties: { Name, TableName, Type: optimizer } = {} }: TemplateResource): string {
  return JSON.stringify([Type, Name, TableName, optimizer]);
}
