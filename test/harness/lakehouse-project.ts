import * as fs from 'node:fs';
import * as path from 'node:path';
import { parse } from 'yaml';
import { LakehouseProject, type LakehouseProjectOptions } from '../../src/project';
import { folderWith } from './folders';

export const TWO_ACCOUNTS = {
  githubRepository: 'acme/lake',
  stages: [
    { name: 'dev', account: '111111111111', region: 'eu-west-1' },
    { name: 'prod', account: '222222222222', region: 'us-east-1' },
  ],
};

/** Runs the project type with no install. It always has its own folder: with none, projen could use the checkout. */
export function synthProject(
  options: Partial<LakehouseProjectOptions> = {},
  outdir = folderWith(),
  customize?: (project: LakehouseProject) => unknown,
) {
  process.env.PROJEN_DISABLE_POST = 'true';
  try {
    const project = new LakehouseProject({ name: 'my-lake', ...options, outdir });
    customize?.(project);
    project.synth();
  } finally {
    delete process.env.PROJEN_DISABLE_POST;
  }
  const text = (file: string) => fs.readFileSync(path.join(outdir, file), 'utf8');
  return {
    outdir,
    text,
    has: (file: string) => fs.existsSync(path.join(outdir, file)),
    json: (file: string) => JSON.parse(text(file)),
    workflow: (name: string) => parse(text(`.github/workflows/${name}.yml`)),
    /** Each step of a task, as a line. */
    steps: (task: string): string[] | undefined =>
      JSON.parse(text('.projen/tasks.json')).tasks[task]?.steps.map(
        (step: any) => step.execArgs?.join(' ') ?? step.spawn,
      ),
  };
}

/** Every file below a folder with its content, less what is installed or git's own. */
export function contentsOf(
  folder: string,
  skip = /^(node_modules|\.git|cdk\.out|\.lakehouse)$/,
): Record<string, string> {
  const walk = (relative: string): [string, string][] =>
    fs.readdirSync(path.join(folder, relative), { withFileTypes: true }).flatMap((entry): [string, string][] => {
      const name = path.posix.join(relative, entry.name);
      if (skip.test(entry.name)) return [];
      return entry.isDirectory() ? walk(name) : [[name, fs.readFileSync(path.join(folder, name), 'latin1')]];
    });
  return Object.fromEntries(walk(''));
}
