import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { listen, LOOPBACK, readAll, type Listening } from '../net.ts';
import { refuseInUnitTest } from '../unit.ts';
import { Accounts, ROOT, type AccountOptions, type Credentials, type Session } from './accounts.ts';
import { Clusters, parseEks } from './eks.ts';
import { awsEnvironment, DUMMY_CREDENTIALS } from './environment.ts';
import { errorFor, unknownKey, type AwsHook } from './faults.ts';
import { Functions, parseLambda } from './lambda.ts';
import {
  AwsError,
  errorReply,
  unsupported,
  type Call,
  type HttpReply,
  type HttpRequest,
  type Service,
} from './protocol.ts';
import { Buckets, parseS3 } from './s3.ts';
import { Topics } from './sns.ts';
import { ParameterStore, type Place } from './ssm.ts';
import { roleOf, whyRefused } from './token.ts';

function parse(service: string, request: HttpRequest): Pick<Call, 'action' | 'input'> {
  if (service === 's3') return parseS3(request);
  if (service === 'lambda') return parseLambda(request);
  if (service === 'eks') return parseEks(request);
  const target = request.headers['x-amz-target'];
  if (typeof target === 'string') {
    return { action: target.replace(/^.*\./, ''), input: JSON.parse(request.body.toString()) as Call['input'] };
  }
  const { Action = '', Version: _version, ...input } = Object.fromEntries(new URLSearchParams(request.body.toString()));
  return { action: Action, input };
}

/** The AWS services that kubesweep uses, on one loopback port. A call's key gives its account, its scope the region. */
export class LocalAws implements Place {
  readonly account: string;
  readonly region: string;
  readonly ssm: ParameterStore;
  readonly eks: Clusters;
  readonly lambda: Functions;
  readonly s3 = new Buckets();
  readonly sns = new Topics();
  calls: Call[] = [];
  hook: AwsHook | undefined;
  /** How far AWS's clock is ahead of ours, for the life of tokens and assumed roles. */
  clockOffsetMs = 0;
  readonly #accounts = new Accounts(() => this.#now());
  #server: Listening | undefined;

  constructor({ account = '111111111111', region = 'us-east-1' }: Partial<Place> = {}) {
    this.account = account;
    this.region = region;
    this.ssm = new ParameterStore(this);
    this.lambda = new Functions(this);
    const { sessions } = this.#accounts;
    this.eks = new Clusters(this, {
      whyRefused: (token, cluster) => whyRefused(token, cluster, sessions, this.#now()),
      roleOf: (token) => roleOf(token, sessions),
    });
    this.#accounts.sessions.set(DUMMY_CREDENTIALS.accessKeyId, {
      ...DUMMY_CREDENTIALS,
      account,
      principal: 'kubesweep/test',
    });
    this.addAccount(account);
  }

  get url(): string {
    if (!this.#server) throw new Error('The local AWS has not been started');
    return `http://${LOOPBACK}:${this.#server.port}`;
  }

  /** The environment of a process in our own account and region. */
  get env(): Record<string, string> {
    return awsEnvironment(this.url, this.region);
  }

  /** The environment of a process that has another role, in any account. */
  envAs(role: string, account = this.account): Record<string, string> {
    const { accessKeyId, secretAccessKey, sessionToken = '' } = this.credentials(account, role);
    return {
      ...this.env,
      AWS_ACCESS_KEY_ID: accessKeyId,
      AWS_SECRET_ACCESS_KEY: secretAccessKey,
      AWS_SESSION_TOKEN: sessionToken,
    };
  }

  /** Options for an SDK client in this process. */
  clientConfig({ account = this.account, region = this.region }: Partial<Place> = {}) {
    return { endpoint: this.url, region, credentials: this.credentials(account) };
  }

  /** New temporary credentials. */
  credentials(account = this.account, role = 'kubesweep'): Credentials {
    const { accessKeyId, secretAccessKey, sessionToken } = this.#accounts.issue(account, `${role}/test`);
    return { accessKeyId, secretAccessKey, sessionToken };
  }

  /** Adds an account to the organization, with a role to assume. */
  addAccount(id: string, options: AccountOptions = {}): void {
    this.#accounts.members.set(id, options);
  }

  addUnit(id: string, parent = ROOT): void {
    this.#accounts.units.set(id, parent);
  }

  async start(): Promise<this> {
    // A hook that throws is a broken test, not a fault: leave the rejection unhandled so that the run fails.
    const server = createServer(
      { keepAliveTimeout: 120_000 },
      (request, response) => void this.#serve(request, response),
    );
    this.#server = await listen(server);
    return this;
  }

  /** Forgets everything but our own account. */
  async reset(): Promise<void> {
    await Promise.all([this.eks.clear(), this.lambda.clear()]);
    this.ssm.clear();
    this.s3.clear();
    this.sns.messages.length = 0;
    this.#accounts.members.clear();
    this.#accounts.units.clear();
    this.addAccount(this.account);
    this.calls = [];
    this.hook = undefined;
    this.clockOffsetMs = 0;
  }

  async stop(): Promise<void> {
    await Promise.all([this.eks.clear(), this.lambda.clear(), this.#server?.stop()]);
  }

  #now(): number {
    return Date.now() + this.clockOffsetMs;
  }

  async #serve(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const body = await readAll(incoming).catch(() => undefined);
    if (!body) return undefined;
    const { method = 'GET', headers } = incoming;
    const request = { method, url: new URL(incoming.url ?? '/', this.url), headers, body };
    const send = (reply: HttpReply) => void response.writeHead(reply.status ?? 200, reply.headers).end(reply.body);
    const cut = (): void => void incoming.socket.resetAndDestroy();

    const scope = /Credential=([^,]+)/.exec(headers.authorization ?? '')?.[1] ?? '';
    const [accessKeyId = '', , region = '', service = ''] = scope.split('/');
    const caller = this.#accounts.sessions.get(accessKeyId);
    if (!caller) return send(errorReply(service, unknownKey(service)));
    const call: Call = { service: service as Service, account: caller.account, region, ...parse(service, request) };
    this.calls.push(call);

    const fault = (await this.hook?.(call)) ?? {};
    if (fault.delayMs) await sleep(fault.delayMs);
    if (fault.hang) return undefined;
    if (fault.reset === 'before') return cut();
    let reply: HttpReply;
    try {
      if (fault.error) throw errorFor(fault.error, call);
      reply = await this.#dispatch(call, caller, request);
    } catch (error) {
      if (!(error instanceof AwsError)) throw error;
      reply = errorReply(service, error);
    }
    return fault.reset === 'after' ? cut() : send(reply);
  }

  #dispatch(call: Call, caller: Session, request: HttpRequest): HttpReply | Promise<HttpReply> {
    switch (call.service) {
      case 'sts':
      case 'organizations':
        return this.#accounts.handle(call, caller);
      case 's3':
      case 'lambda':
        return this[call.service].handle(call, request);
      case 'ssm':
      case 'eks':
      case 'sns':
        return this[call.service].handle(call);
      default:
        throw unsupported(call.service);
    }
  }
}

export function startLocalAws(home?: Partial<Place>): Promise<LocalAws> {
  refuseInUnitTest();
  return new LocalAws(home).start();
}
