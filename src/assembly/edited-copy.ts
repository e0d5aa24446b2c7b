import * as fs from 'node:fs';
import * as path from 'node:path';
import { readText, writeFileAtomic } from '../support/files';
import { temporaryFolder } from '../support/temporary';
import type { App, AppStack } from './app';
import type { Template } from './template';

interface Manifest {
  readonly artifacts: Record<string, { properties?: { templateFile?: string; stackTemplateAssetObjectUrl?: string } }>;
}

/** A copy of the assembly in which one stack has another template. */
export function withTemplate(app: App, stack: AppStack, template: Template): { app: App; stack: AppStack } {
  const assemblyDir = temporaryFolder('assembly');
  fs.cpSync(app.assemblyDir, assemblyDir, { recursive: true });
  const original = path.join(assemblyDir, path.relative(app.assemblyDir, stack.templateFile));
  // The original stays, as it is an asset that is published under the hash of its content.
  const templateFile = original.replace(/(\.json)?$/, '.part.json');
  writeFileAtomic(templateFile, JSON.stringify(template));

  const manifestFile = path.join(path.dirname(original), 'manifest.json');
  const manifest = JSON.parse(readText(manifestFile)) as Manifest;
  for (const { properties } of Object.values(manifest.artifacts)) {
    if (properties?.templateFile !== path.basename(original)) continue;
    properties.templateFile = path.basename(templateFile);
    properties.stackTemplateAssetObjectUrl = undefined;
  }
  writeFileAtomic(manifestFile, JSON.stringify(manifest));
  return { app: { ...app, assemblyDir }, stack: { ...stack, templateFile } };
}
