import { randomBytes } from 'node:crypto';
import {
  AwsError,
  awkwardPage,
  json,
  partitionOf,
  queryResult,
  unsupported,
  type Call,
  type HttpReply,
  type Xml,
} from './protocol.ts';

export interface Credentials {
  accessKeyId: string;
  secretAccessKey: string;
  sessionToken?: string;
}

export interface Session extends Credentials {
  account: string;
  /** `role/session`. */
  principal: string;
  expires?: number;
}

export interface AccountOptions {
  /** The role that may be assumed in it. Default `kubesweep`; `null` for none. */
  roleName?: string | null;
  externalId?: string;
  /** Default `ACTIVE`. */
  state?: string;
  /** The organizational unit that it is in. Default: the root. */
  parent?: string;
}

type Input = Partial<
  Record<'RoleArn' | 'RoleSessionName' | 'ExternalId' | 'DurationSeconds' | 'NextToken' | 'ParentId', string>
>;

export const ROOT = 'r-ab12';

/** STS and Organizations: the accounts, all in one organization, and who holds which key. */
export class Accounts {
  readonly members = new Map<string, AccountOptions>();
  /** Each organizational unit's parent. */
  readonly units = new Map<string, string>();
  readonly sessions = new Map<string, Session>();
  readonly #now: () => number;

  constructor(now: () => number) {
    this.#now = now;
  }

  issue(account: string, principal = 'kubesweep/test', expires?: number): Session {
    const session = {
      accessKeyId: `TEST${randomBytes(8).toString('hex').toUpperCase()}`,
      secretAccessKey: randomBytes(20).toString('hex'),
      // Real ones hold characters that a presigned URL must escape.
      sessionToken: `session+/${randomBytes(32).toString('base64')}`,
      account,
      principal,
      expires,
    };
    this.sessions.set(session.accessKeyId, session);
    return session;
  }

  handle(call: Call<Input>, caller: Session): HttpReply {
    switch (call.action) {
      case 'GetCallerIdentity':
        return queryResult(call.action, {
          Account: call.account,
          Arn: sessionArn(caller, call),
          UserId: caller.accessKeyId,
        });
      case 'AssumeRole':
        return queryResult(call.action, this.#assumeRole(call, caller));
      case 'ListOrganizationalUnitsForParent': {
        const parentId = this.#parentIn(call);
        const all = [...this.units].filter(([, parent]) => parent === parentId).map(([Id]) => ({ Id }));
        const { items, next } = awkwardPage(all, call.input.NextToken, 2);
        return json({ OrganizationalUnits: items, NextToken: next });
      }
      case 'ListAccounts':
      case 'ListAccountsForParent': {
        const parentId = call.action === 'ListAccounts' ? undefined : this.#parentIn(call);
        const all = [...this.members]
          .filter(([, { parent = ROOT }]) => !parentId || parent === parentId)
          .map(([Id, { state = 'ACTIVE' }]) => ({
            Id,
            Name: `account-${Id}`,
            State: state,
          }));
        const { items, next } = awkwardPage(all, call.input.NextToken, 2);
        return json({ Accounts: items, NextToken: next });
      }
      default:
        throw unsupported(call.action);
    }
  }

  #parentIn({ input: { ParentId = '' } }: Call<Input>): string {
    if (ParentId === ROOT || this.units.has(ParentId)) return ParentId;
    throw new AwsError('ParentNotFoundException', "We can't find a root or OU with the ParentId that you specified.");
  }

  #assumeRole(call: Call<Input>, caller: Session): Xml {
    const { RoleArn = '', RoleSessionName = '', ExternalId, DurationSeconds = '3600' } = call.input;
    const seconds = Number(DurationSeconds);
    if (!/^[\w+=,.@-]{2,64}$/.test(RoleSessionName) || seconds < 900 || seconds > 3600) {
      throw new AwsError('ValidationError', 'RoleSessionName or DurationSeconds is out of bounds');
    }
    const [, partition, account = '', role] = /^arn:([^:]+):iam::(\d{12}):role\/(.+)$/.exec(RoleArn) ?? [];
    const { roleName = 'kubesweep', externalId } = this.members.get(account) ?? { roleName: null };
    if (partition !== partitionOf(call.region) || role !== roleName || (externalId && externalId !== ExternalId)) {
      const message = `User: ${sessionArn(caller, call)} is not authorized to perform: sts:AssumeRole on resource: ${RoleArn}`;
      throw new AwsError('AccessDenied', message, 403);
    }
    const expires = this.#now() + seconds * 1000;
    const session = this.issue(account, `${role}/${RoleSessionName}`, expires);
    return {
      AssumedRoleUser: { Arn: sessionArn(session, call), AssumedRoleId: session.accessKeyId },
      Credentials: {
        AccessKeyId: session.accessKeyId,
        SecretAccessKey: session.secretAccessKey,
        SessionToken: session.sessionToken,
        Expiration: new Date(expires).toISOString(),
      },
    };
  }
}

function sessionArn({ account, principal }: Session, { region }: { region: string }): string {
  return `arn:${partitionOf(region)}:sts::${account}:assumed-role/${principal}`;
}
