import { createServer } from 'node:http';
import { type AddressInfo, connect, type Socket } from 'node:net';
import * as path from 'node:path';
import { pipeline } from 'node:stream';
import { SdkAccount } from '../../src/aws/sdk-account';
import { AwsSession } from '../../src/aws/session';
import { LoopbackAws } from '../harness/aws/server';
import { lakehouse } from '../harness/cli';
import { REPOSITORY } from '../harness/folders';
import { declared, recordedApp } from '../harness/recorded-app';

const aws = new LoopbackAws();
const tunnels: string[] = [];
const proxy = createServer().on('connect', ({ url }, socket) => {
  tunnels.push(url!);
  socket.write('HTTP/1.1 200 OK\r\n\r\n');
  // The tunnel leads to the loopback account, whatever was asked for.
  pipeline((socket as Socket).unref(), connect(Number(new URL(aws.url).port), '127.0.0.1').unref(), socket, () => {});
});
beforeAll(() =>
  Promise.all([aws.start(), new Promise<void>((resolve) => proxy.unref().listen(0, '127.0.0.1', resolve))]),
);
afterAll(() => aws.stop());

async function identityWith(env: Record<string, string>) {
  const before = process.env;
  process.env = { ...before, ...aws.env, ...env };
  tunnels.length = 0;
  try {
    return await new SdkAccount(new AwsSession({ projectDir: REPOSITORY })).identity();
  } finally {
    process.env = before;
  }
}

test('requests go through the proxy of the environment, but for the hosts in NO_PROXY', async () => {
  const url = `http://127.0.0.1:${(proxy.address() as AddressInfo).port}`;
  await identityWith({ HTTP_PROXY: url });
  expect(tunnels).toEqual([new URL(aws.url).host]);
  await identityWith({ HTTP_PROXY: url, NO_PROXY: 'example.com,127.0.0.1' });
  expect(tunnels).toEqual([]);
  // The account speaks no TLS, so this fails once it is through the tunnel.
  await expect(identityWith({ HTTPS_PROXY: url, AWS_ENDPOINT_URL: 'https://127.0.0.1:9' })).rejects.toThrow(
    'cannot identify',
  );
  expect(tunnels).toContain('127.0.0.1:9');
});

test('a profile that needs an MFA code is told how to get keys for it', async () => {
  const config = `[profile base]\naws_access_key_id = a\naws_secret_access_key = b
[profile admin]\nsource_profile = base\nrole_arn = arn:aws:iam::111111111111:role/admin\nmfa_serial = arn:aws:iam::111111111111:mfa/me`;
  const project = recordedApp({ dev: { 'sales.orders': declared({ id: 'long' }) } }, { config });
  const env = { AWS_ENDPOINT_URL: aws.url, AWS_CONFIG_FILE: path.join(project, 'config') };
  expect(await lakehouse(project, ['check', '--profile', 'admin'], env)).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('aws configure export-credentials --profile admin --format env'),
  });
});
