import { QueryError } from '../../src/engine/engine';
import { LoopbackAthena } from '../harness/aws/athena';
import { LoopbackAws } from '../harness/aws/server';
import { LoopbackGitHub } from '../harness/github';
import { Repository } from './support/repository';
import { type JobRun, Runner } from './support/runner';

jest.setTimeout(600_000);

const [DEV, PRE_PROD] = ['111111111111', '222222222222'];
const athenas = { [DEV]: new LoopbackAthena(), [PRE_PROD]: new LoopbackAthena() };
const github = new LoopbackGitHub();
const accounts = Object.fromEntries(
  [DEV, PRE_PROD].map((account) => [
    account,
    new LoopbackAws({ account, region: 'eu-west-1' }).mount('athena', athenas[account]),
  ]),
);
const servers = [github, ...Object.values(accounts)];
let lake: Repository;
let runner: Runner;

/** Each job's result, with its output if it failed. */
const results = (runs: Record<string, JobRun>) =>
  Object.fromEntries(
    Object.entries(runs).map(([id, { result, output }]) => [id, result === 'failure' ? output : result]),
  );

async function columnsOfOrders(account: string, database: string): Promise<string[]> {
  const live = await accounts[account].account.readTable({ catalogId: account, database, table: 'orders' });
  return live.kind === 'iceberg' ? [...live.catalogColumns] : [];
}

// One repository from empty accounts on, so each test starts where the last one ended.
beforeAll(async () => {
  await Promise.all(servers.map((server) => server.start()));
  lake = Repository.copy();
  runner = new Runner(lake, github, accounts);
  lake.edit('.projenrc.ts', "{ name: 'dev' }", `{ name: 'dev', account: '${DEV}', region: 'eu-west-1' }`);
  lake.edit(
    '.projenrc.ts',
    "{ name: 'pre-prod' }",
    `{ name: 'pre-prod', account: '${PRE_PROD}', region: 'eu-west-1' }`,
  );
  lake.edit('.projenrc.ts', /\/\/ githubRepository.*/, "githubRepository: 'acme/lake',");
  await lake.run('npx projen');
  await lake.commit();
  await lake.run('npx projen access:dev --require-approval never', accounts[DEV].env);
  await lake.run('npx projen access:pre-prod --require-approval never', accounts[PRE_PROD].env);
}, 600_000);
afterAll(() => Promise.all(servers.map((server) => server.stop())));

test('a pull request gets its plan as a comment, and a refused change fails both jobs with the fix', async () => {
  await lake.run('git switch --quiet --create rename');
  lake.edit('src/tables/sales/customers.ts', "name: 'email'", "name: 'mail'");
  await lake.commit();
  await lake.run('git switch --quiet main');
  const refusal = expect.stringContaining("renamedFrom: 'email'");
  expect(results(await runner.workflow('pull-request', 'rename'))).toEqual({ build: refusal, plan: refusal });
  expect(github.comments).toMatchObject([{ body: refusal }]);
});

test('main builds, then deploys and smoke-tests the stages in order', async () => {
  expect(results(await runner.workflow('deploy'))).toEqual({
    build: 'success',
    'deploy-dev': 'success',
    'deploy-pre-prod': 'success',
  });
  expect(await columnsOfOrders(PRE_PROD, 'my_lake_pre_prod_sales')).toContain('status');
  const checks = Object.values(athenas)
    .flatMap(({ executions }) => executions)
    .filter(({ sql }) => sql.includes('< c.joined_on'));
  expect(checks.map(({ workgroup, sql }) => [workgroup, /my_lake\w+/.exec(sql)?.[0]])).toEqual([
    ['my-lake-dev', 'my_lake_dev_sales'],
    ['my-lake-pre-prod', 'my_lake_pre_prod_sales'],
  ]);
});

test('the scheduled check passes on every stage under the read-only role', async () => {
  expect(results(await runner.workflow('check'))).toEqual({ 'check-dev': 'success', 'check-pre-prod': 'success' });
});

test('a failure in the first stage keeps a change from the next', async () => {
  lake.edit('src/tables/sales/orders.ts', "{ name: 'total'", "{ name: 'note', type: IcebergType.STRING },\n    $&");
  await lake.run('npx projen lock');
  await lake.commit();
  athenas[DEV].answer = () => {
    throw new QueryError('the table cannot be read');
  };
  expect(results(await runner.workflow('deploy'))).toEqual({
    build: 'success',
    'deploy-dev': expect.stringContaining('the table cannot be read'),
    'deploy-pre-prod': 'skipped',
  });
  expect(await columnsOfOrders(DEV, 'my_lake_dev_sales')).toContain('note');
  expect(await columnsOfOrders(PRE_PROD, 'my_lake_pre_prod_sales')).not.toContain('note');
});
