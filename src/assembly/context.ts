import * as os from 'node:os';
import { LakehouseError } from '../support/errors';

/** The CDK context keys that constructs and commands share. */
export const CONTEXT = {
  /** Public: the lock folder. Without it the construct is stateless. */
  locks: 'lakehouse:locks',
  /** Public: false leaves out the parameter that stops a plain `cdk deploy`. */
  guard: 'lakehouse:guard',
  /** A stale lock becomes data for the command instead of failing the synthesis. */
  lenient: 'lakehouse:private:lenient',
  /** True if the command reads no resource of a table, or the one stage whose it reads, with '' for the first. */
  outline: 'lakehouse:private:outline',
  /** A JSON file of table inputs by construct path, numbered from the live tables. */
  checkedInputs: 'lakehouse:private:checked-inputs',
  /** The name of a developer's own stage, which the app adds to the committed ones. */
  personalStage: 'lakehouse:private:personal-stage',
} as const;

/** CDK's own key. */
export const NO_CREATION_TRACES = 'aws:cdk:disable-creation-stack-traces';

/** Context that comes from the command line is text. */
export function isSwitchedOff(value: unknown): boolean {
  return value === false || value === 'false';
}

/** Stands for the developer's own stage, in `--stage` and as the value of `CONTEXT.personalStage`. */
export const PERSONAL_STAGE = 'personal';

export function personalStageName(): string {
  const user = process.env.LAKEHOUSE_USER ?? os.userInfo().username;
  const name = user.toLowerCase().replace(/[^a-z0-9]+/g, '');
  if (!name) throw new LakehouseError(`'${user}' has no letters to name a personal stage; set LAKEHOUSE_USER`);
  return `${PERSONAL_STAGE}-${name}`;
}
