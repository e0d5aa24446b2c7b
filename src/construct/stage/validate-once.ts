import * as fs from 'node:fs';
import * as path from 'node:path';
import {
  CloudFormationValidatePlugin,
  type IPolicyValidationContext,
  type PolicyValidationPluginReport,
  type PolicyViolation,
} from 'aws-cdk-lib';
import type { Template } from '../../cloudformation/template';
import { Cache } from '../../support/cache';
import { groupBy } from '../../support/group-by';
import { shortHash } from '../../support/json';
import { temporaryFolder } from '../../support/temporary';

let validator: CloudFormationValidatePlugin | undefined;

const STAGES_OWN = new Set(['CatalogId', 'DatabaseName', 'Location']);

/**
 * Makes CDK's validator pass over a template that it has seen, and report what it said then. It stands in for the
 * instance that CDK uses by default, so that all of CDK's ways to switch that off or replace it keep working.
 * @param tableStacks the construct paths of the stacks that every stage fills from the same table files
 */
export function validateEachTemplateOnce(projectDir: string, tableStacks: ReadonlySet<string>): void {
  // Starting a validator takes seconds, so the real one waits for the first template that is new.
  const standIn = Object.assign(Object.create(CloudFormationValidatePlugin.prototype), {
    name: CloudFormationValidatePlugin.PLUGIN_NAME,
    validate: (context: IPolicyValidationContext) => validate(projectDir, tableStacks, context),
  });
  Object.assign(CloudFormationValidatePlugin, { _singletonInstance: () => standIn });
}

function validate(
  projectDir: string,
  tableStacks: ReadonlySet<string>,
  context: IPolicyValidationContext,
): PolicyValidationPluginReport {
  // The validator and its rules are bundled with CDK.
  const cache = new Cache<PolicyViolation[]>(projectDir, 'validated', [require('aws-cdk-lib/package.json').version]);
  const seen = new Set<string>();
  const keyed = context.stackTemplates.map((stack) => {
    const { templatePath, ...where } = stack;
    const whole = fs.readFileSync(templatePath, 'utf8');
    const text = tableStacks.has(stack.stackConstructPath) ? withoutRepeats(whole, stack.region, seen) : whole;
    return { stack, text, key: cache.keyOf(context.accountId, context.region, where, text) };
  });
  const unseen = keyed.filter(({ key }) => !cache.get(key));
  if (unseen.length > 0) {
    const folder = temporaryFolder('validate');
    const templatePaths = unseen.map((_, at) => path.join(folder, `${at}.template.json`));
    const stackTemplates = unseen.map(({ stack, text }, at) => {
      fs.writeFileSync(templatePaths[at], text);
      return { ...stack, templatePath: templatePaths[at] };
    });
    validator ??= new CloudFormationValidatePlugin();
    const { violations } = validator.validate({ ...context, stackTemplates, templatePaths });
    for (const [at, { key }] of unseen.entries()) cache.set(key, movedTo('', templatePaths[at], violations));
    cache.save();
  }
  const violations = merged(keyed.flatMap(({ stack, key }) => movedTo(stack.templatePath, '', cache.get(key)!)));
  return { success: !violations.some(({ severity }) => severity === 'error' || severity === 'fatal'), violations };
}

/**
 * The template less the tables that an earlier stage in the region has too, but for the stage's own names, and the
 * optimizers that an earlier table has too. Its first table stays, so that those names are validated, and so does
 * whatever the rest refers to.
 */
function withoutRepeats(text: string, region: string | undefined, seen: Set<string>): string {
  const template = JSON.parse(text) as Template;
  const resources = Object.entries(template.Resources ?? {});
  const ofTables = resources.filter(([, { Type }]) => /^AWS::Glue::Table(Optimizer)?$/.test(Type));
  const repeats = new Set<string>();
  const tableNames = new Set<unknown>(ofTables.map(([, { Properties }]) => Properties?.Name));
  const withoutNames = (key: string, value: unknown): unknown =>
    STAGES_OWN.has(key) || (key === 'TableName' && tableNames.has(value)) ? undefined : value;
  for (const [id, { Metadata: _, DependsOn: __, ...resource }] of ofTables) {
    const shape = shortHash(`${region} ${JSON.stringify(resource, withoutNames)}`, 32);
    if (seen.has(shape) && id !== ofTables[0][0]) repeats.add(id);
    seen.add(shape);
  }
  if (repeats.size === 0) return text;
  const { Resources: _, ...sections } = template;
  const kept: unknown[] = [sections, ...resources.filter(([id]) => !repeats.has(id))];
  for (const each of kept) {
    for (const word of JSON.stringify(each).match(/\w+/g) ?? []) {
      if (repeats.delete(word)) kept.push(template.Resources![word]);
    }
  }
  return JSON.stringify({ ...template, Resources: Object.fromEntries(resources.filter(([id]) => !repeats.has(id))) });
}

/** The violations of one template, under another path. Each run of the app may write to another folder. */
function movedTo(to: string, from: string, violations: readonly PolicyViolation[]): PolicyViolation[] {
  return violations.flatMap((violation) => {
    const violatingResources = violation.violatingResources
      .filter(({ templatePath }) => templatePath === from)
      .map((resource) => ({ ...resource, templatePath: to }));
    return violatingResources.length > 0 ? { ...violation, violatingResources } : [];
  });
}

/** As the validator reports a fault that several templates have. */
function merged(violations: readonly PolicyViolation[]): PolicyViolation[] {
  const alike = groupBy(violations, ({ ruleName, severity, description }) => `${ruleName} ${severity} ${description}`);
  return [...alike.values()].map((each) => ({
    ...each[0],
    violatingResources: each.flatMap(({ violatingResources }) => violatingResources),
  }));
}
