import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { setTimeout } from 'node:timers/promises';
import { SimulatedAccount, type SimulatorOptions } from '../../../src/simulator/account';
import { ServiceError } from '../../../src/simulator/errors';
import type { ResourceHandler } from '../../../src/simulator/stack';
import { LoopbackAthena } from './athena';
import { cloudFormationService } from './cloudformation';
import { GlueEntries } from './entries';
import { type EditEntry, glueService } from './glue';
import { isIcebergRest, LoopbackIcebergRest } from './iceberg-rest';
import { iamHandlers, requireDeployable } from './limits';
import { LoopbackMaintenance } from './maintenance';
import { jsonService, operationOf, queryService, type Service, sendError } from './protocol';
import { describeRequest, describeTableResource, type LoggedRequest, logRequest } from './request-log';
import { LoopbackS3 } from './s3';

export interface Fault {
  /** `unreachable` drops the connection. */
  readonly kind: 'denied' | 'lake-formation' | 'throttled' | 'expired' | 'unreachable' | 'answer-lost';
  /** Only requests whose address or body holds this text. */
  readonly matching?: string;
  /** @default every request */
  times?: number;
}

/**
 * A bootstrapped AWS account on 127.0.0.1, for the real SDK and CDK CLI.
 *
 *     const aws = await new LoopbackAws().start();
 *     aws.mount('athena', new LoopbackAthena());
 *     aws.fail('glue:GetTable', { kind: 'denied' });
 *     await lakehouse(project, ['deploy'], aws.env);
 */
export class LoopbackAws {
  readonly account: SimulatedAccount;
  readonly s3 = new LoopbackS3();
  readonly entries = new GlueEntries(this.s3);
  /** Mounted as `iceberg`, which answers every signed request below `/iceberg/`. */
  readonly iceberg: LoopbackIcebergRest;
  readonly maintenance: LoopbackMaintenance;
  /** Every request, as `glue:GetTable`. */
  readonly calls: string[] = [];
  /** The regions that requests were signed for, but for those to STS, which answers alike in all. */
  readonly regions = new Set<string>();
  readonly faults = new Map<string, Fault>();
  editEntry?: EditEntry;
  /** A test that sends bad requests on purpose takes them here, and so keeps them from the shared log. */
  log: (request: LoggedRequest) => void = logRequest;
  /** Awaited before a request is answered. */
  beforeCall?: (call: string) => unknown;
  latencyMs = 0;
  /** The most requests that were ever open together. */
  mostAtOnce = 0;
  private open = 0;
  private readonly services = new Map<string, Service>();
  private readonly server = createServer((request, response) => void this.answer(request, response));

  constructor(options: Omit<SimulatorOptions, 'storage' | 'templateAt'> = {}) {
    const { s3, entries: storage } = this;
    const templateAt = (url: string) => {
      const body = String(s3.read(`s3:/${new URL(url).pathname}`));
      requireDeployable(body, JSON.parse(body), 'fromS3');
      return JSON.parse(body);
    };
    this.account = new SimulatedAccount({ ...options, storage, templateAt });
    const { handlers } = this.account.cloudFormation;
    Object.assign(handlers, iamHandlers(), { 'AWS::Glue::Table': this.logging(handlers['AWS::Glue::Table']) });
    const { account, partition } = this.account.environment;
    const caller = { Account: account, Arn: `arn:${partition}:iam::${account}:user/simulated`, UserId: 'simulated' };
    const credentials = { AccessKeyId: 'role', SecretAccessKey: 'role', SessionToken: 'role' };
    this.iceberg = new LoopbackIcebergRest(storage, this.account.s3Tables.buckets);
    this.maintenance = new LoopbackMaintenance(this.account);
    this.mount('s3', this.s3)
      .mount('iceberg', this.iceberg)
      .mount('athena', new LoopbackAthena())
      .mount('s3tables', this.maintenance)
      .mount('cloudformation', cloudFormationService(this.account, templateAt))
      .mount(
        'glue',
        glueService(this.account, storage, (entry) => this.editEntry?.(entry), this.maintenance.glueOperations),
      )
      .mount('ssm', jsonService({ GetParameter: ({ Name }) => ({ Parameter: { Name, Value: '99' } }) }))
      .mount(
        'sts',
        queryService({
          GetCallerIdentity: () => caller,
          AssumeRole: () => ({ Credentials: { ...credentials, Expiration: '2100-01-01T00:00:00Z' } }),
        }),
      );
  }

  get url(): string {
    return `http://127.0.0.1:${(this.server.address() as AddressInfo).port}`;
  }

  /** What points a process at this account. The CDK CLI remembers a key's account, so the key names it. */
  get env(): Record<string, string> {
    const { account, region } = this.account.environment;
    return {
      AWS_ENDPOINT_URL: this.url,
      AWS_ACCESS_KEY_ID: `loopback${account}`,
      AWS_SECRET_ACCESS_KEY: 'loopback',
      AWS_REGION: region,
      AWS_MAX_ATTEMPTS: '2',
    };
  }

  async start(): Promise<this> {
    await new Promise<void>((resolve) => this.server.listen(0, '127.0.0.1', resolve));
    return this;
  }

  async stop(): Promise<void> {
    this.server.closeAllConnections();
    await new Promise((resolve) => this.server.close(resolve));
  }

  /** `name` is the one that requests are signed for, such as `athena`. */
  mount(name: string, service: Service): this {
    if (service instanceof LoopbackAthena) service.onView = (...view) => this.storeView(...view);
    this.services.set(name, service);
    return this;
  }

  /** An Athena with no engine behind it takes any query for a view, and stores it as Trino does. */
  protected storeView(database: string, table: string, originalSql: string): void {
    const address = { catalogId: this.account.environment.account, database, table };
    if (!this.entries.get(address)) this.account.glue.createPlainTable(address);
    const ViewOriginalText = `/* Presto View: ${Buffer.from(JSON.stringify({ originalSql })).toString('base64')} */`;
    this.entries.put(address, { TableType: 'VIRTUAL_VIEW', ViewOriginalText, Parameters: { presto_view: 'true' } });
  }

  /** Fails a call, `glue:GetTable`, or every call of a service, `glue`, until `faults` is cleared. */
  fail(call: string, fault: Fault): void {
    this.faults.set(call, { ...fault });
  }

  private logging(table: ResourceHandler): ResourceHandler {
    return {
      ...table,
      create: (properties, context) => {
        this.log(describeTableResource(properties));
        return table.create(properties, context);
      },
      update: (current, properties, context) => {
        this.log(describeTableResource(properties));
        return table.update!(current, properties, context);
      },
    };
  }

  private async answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    this.mostAtOnce = Math.max(this.mostAtOnce, ++this.open);
    try {
      if (/aws-sdk-java/.test(request.headers['user-agent'] ?? '')) response.setHeader('keep-alive', 'timeout=1');
      const body = await buffer(request);
      if (this.latencyMs > 0) await setTimeout(this.latencyMs);
      const scope = /Credential=(?:[^/]*\/){2}([^/]+)\/([^/]+)/.exec(request.headers.authorization ?? '');
      const [, region = 'unsigned', signedFor = 'unsigned'] = scope ?? [];
      if (signedFor !== 'sts') this.regions.add(region);
      const name = ['glue', 's3tables'].includes(signedFor) && isIcebergRest(request) ? 'iceberg' : signedFor;
      const call = `${name}:${operationOf(request, body)}`;
      this.calls.push(call);
      this.log(describeRequest(name, request, body));
      await this.beforeCall?.(call);
      const fault = this.faults.get(call) ?? this.faults.get(name);
      if (fault && fault.times !== 0 && `${request.url} ${body}`.includes(fault.matching ?? '')) {
        if (fault.times) fault.times--;
        if (fault.kind === 'answer-lost') {
          response.end = () => request.socket.destroy() as any;
          return await this.services.get(name)!.handle(request, body, response);
        }
        if (fault.kind === 'unreachable') return void request.socket.destroy();
        throw errorOf(fault.kind, call, 'x-amz-target' in request.headers);
      }
      const service = this.services.get(name);
      if (!service) throw new ServiceError('InvalidAction', `The loopback server has no service ${name}`);
      await service.handle(request, body, response);
    } catch (error: any) {
      const sent = error instanceof ServiceError ? error : new ServiceError('InternalFailure', error.stack);
      sendError(request, response, sent);
    } finally {
      this.open--;
    }
  }
}

function errorOf(
  kind: Exclude<Fault['kind'], 'unreachable' | 'answer-lost'>,
  call: string,
  isJson: boolean,
): ServiceError {
  const [code, message] = {
    denied: ['AccessDenied', `User: simulated is not authorized to perform: ${call}`],
    'lake-formation': ['AccessDenied', 'Insufficient Lake Formation permission(s): Required Describe on the table'],
    throttled: [call.startsWith('s3:') ? 'SlowDown' : 'Throttling', 'Rate exceeded'],
    expired: ['ExpiredToken', 'The security token included in the request is expired'],
  }[kind];
  return new ServiceError(isJson ? `${code}Exception` : code, message);
}
