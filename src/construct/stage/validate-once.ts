import * as fs from 'node:fs';
import * as path from 'node:path';
import {
  CloudFormationValidatePlugin,
  type IPolicyValidationContext,
  type PolicyValidationPluginReport,
  type PolicyViolation,
} from 'aws-cdk-lib';
import { Cache } from '../../support/cache';
import { groupBy } from '../../support/group-by';
import { temporaryFolder } from '../../support/temporary';
import { canRepeat, withoutRepeats } from './repeated-resources';

let validator: CloudFormationValidatePlugin | undefined;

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
  const whole = context.stackTemplates.map((stack) => ({ stack, text: fs.readFileSync(stack.templatePath, 'utf8') }));
  const shortened = whole.map(({ stack, text }) => ({
    stack,
    text: tableStacks.has(stack.stackConstructPath) ? withoutRepeats(text, stack.region, seen) : text,
  }));
  const found = violationsOf(shortened, context, cache);
  // What is wrong with one table may be wrong with its repeats, and each is reported and acknowledged by itself.
  const isTableAtFault = found.some(({ violatingResources }) =>
    violatingResources.some(({ templatePath, resourceLogicalId = '' }) =>
      canRepeat(JSON.parse(fs.readFileSync(templatePath!, 'utf8')).Resources?.[resourceLogicalId]),
    ),
  );
  const violations = merged(isTableAtFault ? violationsOf(whole, context, cache) : found);
  return { success: !violations.some(({ severity }) => severity === 'error' || severity === 'fatal'), violations };
}

function violationsOf(
  templates: readonly { stack: IPolicyValidationContext['stackTemplates'][number]; text: string }[],
  context: IPolicyValidationContext,
  cache: Cache<PolicyViolation[]>,
): PolicyViolation[] {
  const keyed = templates.map(({ stack, text }) => {
    const { templatePath: _, ...where } = stack;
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
  return keyed.flatMap(({ stack, key }) => movedTo(stack.templatePath, '', cache.get(key)!));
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
