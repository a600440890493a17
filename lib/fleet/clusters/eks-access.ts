import { accessEntryHint, unreachableHint } from '../../aws/eks-hints.ts';
import { Eks } from '../../aws/eks.ts';
import type { EksCluster } from '../../aws/eks.ts';
import type { Caller, Sts, TemporaryCredentials } from '../../aws/identity.ts';
import type { AwsSession } from '../../aws/session.ts';
import { getOrAdd } from '../../base/collections.ts';
import { MINUTE } from '../../base/duration.ts';
import type { FleetSettings } from '../../config/fleet.ts';
import type { Target } from '../../sweep/target.ts';

/** An account and region. What is unset is our own; `roleArn` is set for another account. */
export interface Place {
  roleArn?: string | undefined;
  region?: string | undefined;
}

/** The SDK asks for new credentials five minutes before the old ones expire. */
const RENEW_BEFORE_MS = 6 * MINUTE;

/** Our way into each account and region of a fleet. */
export class EksAccess {
  readonly session: AwsSession;
  readonly settings: FleetSettings;
  readonly #clients = new Map<string, Eks>();
  readonly #assumed = new Map<string, Promise<TemporaryCredentials>>();
  #sts: Promise<Sts> | undefined;
  #caller: Promise<Caller> | undefined;

  constructor(session: AwsSession, settings: FleetSettings) {
    this.session = session;
    this.settings = settings;
  }

  caller(): Promise<Caller> {
    return (this.#caller ??= this.#loadSts().then((sts) => sts.caller()));
  }

  /** Undefined for our own account, where no role is assumed. */
  async roleIn(account: string): Promise<string | undefined> {
    const { account: own, partition } = await this.caller();
    return account === own ? undefined : `arn:${partition}:iam::${account}:role/${this.settings.roleName}`;
  }

  /** One session for each account, shared by its regions. */
  async assume(roleArn: string): Promise<TemporaryCredentials> {
    const assume = async (): Promise<TemporaryCredentials> =>
      (await this.#loadSts()).assumeRole(roleArn, this.settings.externalId);
    const held = getOrAdd(this.#assumed, roleArn, assume);
    const { expiration } = await held;
    if (expiration && expiration.getTime() - Date.now() < RENEW_BEFORE_MS && this.#assumed.get(roleArn) === held)
      this.#assumed.delete(roleArn);
    return getOrAdd(this.#assumed, roleArn, assume);
  }

  eks({ roleArn, region }: Place): Eks {
    const credentials = roleArn === undefined ? undefined : (): Promise<TemporaryCredentials> => this.assume(roleArn);
    return getOrAdd(this.#clients, `${roleArn} ${region}`, () => new Eks(this.session, region, credentials));
  }

  targetFor(cluster: EksCluster, place: Place): Target {
    const { name, arn, account, region, status, tags, endpoint, certificateAuthority } = cluster;
    const identity = { name, arn, account, region, status, tags };
    if (status === 'CREATING' || status === 'PENDING')
      return { identity, skip: `it is still being created (${status})` };
    if (!endpoint || !certificateAuthority) return { identity, skip: `it is ${status}, and has no endpoint` };

    const principal = async (): Promise<string> =>
      place.roleArn ?? (await this.caller().catch(() => undefined))?.principalArn ?? 'ROLE_ARN';
    const tls = { ca: Buffer.from(certificateAuthority, 'base64').toString() };
    return {
      identity,
      endpoint: {
        server: endpoint,
        credentials: async () => ({
          tls,
          headers: { authorization: `Bearer ${await this.eks(place).token(cluster)}` },
        }),
        hints: {
          unauthorized: async () => accessEntryHint(cluster, await principal()),
          unreachable: unreachableHint(cluster),
        },
      },
    };
  }

  /** A fleet in our own account never needs STS. */
  #loadSts(): Promise<Sts> {
    return (this.#sts ??= import('../../aws/identity.ts').then((identity) => new identity.Sts(this.session)));
  }
}
