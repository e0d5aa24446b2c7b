import { javascript, typescript } from 'projen';
import { PACKAGE_NAME } from '../support/package-source';
import type { LakehouseProjectOptions } from './options';
import { type Origin, withoutOwnDependency } from './origin';

/** The options of the TypeScript project underneath: the user's, over those of a fast toolchain. */
export function baseOptionsOf(options: LakehouseProjectOptions, origin: Origin): typescript.TypeScriptProjectOptions {
  return {
    packageManager: javascript.NodePackageManager.NPM,
    minNodeVersion: '20.19.0',
    workflowNodeVersion: '22',
    typescriptVersion: '^7.1.2',
    projenrcTs: true,
    runner: typescript.TypeScriptRunner.tsx(),
    projenrcTsOptions: { runner: typescript.TypeScriptRunner.tsx() },
    disableTsconfigDev: true,
    eslint: false,
    licensed: false,
    npmignoreEnabled: false,
    clobber: false,
    pullRequestTemplate: false,
    // projen's own workflows need a personal access token.
    buildWorkflow: false,
    ...options,
    // With no version, projen's dependency on itself is `*`.
    projenVersion: origin.projenVersion ?? `^${(require('projen/package.json') as { version: string }).version}`,
    defaultReleaseBranch: origin.branch,
    sampleCode: false,
    deps: withoutOwnDependency(options.deps),
    devDeps: origin.flags ? [] : withoutOwnDependency(options.devDeps),
    githubOptions: { mergify: false, pullRequestLint: false, ...options.githubOptions },
    depsUpgradeOptions: {
      workflow: false,
      ...options.depsUpgradeOptions,
      // Only `upgrade:lakehouse` shows that a new version leaves the tables alone.
      exclude: [PACKAGE_NAME, ...(options.depsUpgradeOptions?.exclude ?? [])],
    },
    jestOptions: {
      jestVersion: '^30',
      junitReporting: false,
      updateSnapshot: javascript.UpdateSnapshot.NEVER,
      ...options.jestOptions,
      // Jest would keep a core for itself, and so run one file at a time on GitHub's two.
      jestConfig: {
        collectCoverage: false,
        testTimeout: 120_000,
        maxWorkers: '100%',
        ...options.jestOptions?.jestConfig,
      },
    },
    tsconfig: {
      ...options.tsconfig,
      include: [`${options.testdir ?? 'test'}/**/*.ts`, '.projenrc.ts', ...(options.tsconfig?.include ?? [])],
      compilerOptions: {
        rootDir: '.',
        noEmit: true,
        declaration: false,
        target: 'ES2022',
        lib: ['es2022'],
        module: 'NodeNext',
        isolatedModules: true,
        skipLibCheck: true,
        ...options.tsconfig?.compilerOptions,
      },
    },
  };
}
