import { accessEntryHint, deployRelayHint, relayBlockedHint, unreachableHint } from '../../aws/eks-hints.ts';
import { Eks } from '../../aws/eks.ts';
import type { EksCluster } from '../../aws/eks.ts';
import type { Caller, Sts, TemporaryCredentials } from '../../aws/identity.ts';
import { failedWith } from '../../aws/session.ts';
import type { AwsSession } from '../../aws/session.ts';
import { getOrAdd } from '../../base/collections.ts';
import { MINUTE } from '../../base/duration.ts';
import { Failure, messageOf } from '../../base/errors.ts';
import { regionsOf } from '../../config/fleet.ts';
import type { FleetSettings } from '../../config/fleet.ts';
import type { Endpoint } from '../../kube/endpoint.ts';
import type { Target } from '../../sweep/target.ts';

/** An account and region. What is unset is our own; `roleArn` is set for another account. */
export interface Place {
  roleArn?: string | undefined;
  region?: string | undefined;
}

/** The SDK asks for new credentials five minutes before the old ones expire. */
const RENEW_BEFORE_MS = 6 * MINUTE;

const REGION_OFF_HINT =
  'The account has these regions turned off. Give it one that is on, in clusters.accountRegions, or add it to clusters.excludeAccounts.';
const SILENT_RELAY_HINT = "Check that we can reach Lambda's API in the cluster's region, and look in the relay's log.";

/** Our way into each account and region of a fleet. */
export class EksAccess {
  readonly session: AwsSession;
  readonly settings: FleetSettings;
  readonly #clients = new Map<string, Eks>();
  readonly #assumed = new Map<string, Promise<TemporaryCredentials>>();
  readonly #sts = new Map<string | undefined, Promise<Sts>>();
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
    const assume = (): Promise<TemporaryCredentials> => this.#enter(roleArn);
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
    const direct: Endpoint = {
      server: endpoint,
      mayRefuseInError: true,
      credentials: async () => ({ tls, headers: { authorization: `Bearer ${await this.eks(place).token(cluster)}` } }),
      hints: {
        unauthorized: async () => accessEntryHint(cluster, await principal()),
        unreachable: unreachableHint(cluster),
      },
    };
    const relay = {
      open: () => this.eks(place).openRelay(cluster),
      hints: { redeploy: deployRelayHint(cluster), blocked: relayBlockedHint(cluster) },
    };
    const relayed = { ...direct, relay, hints: { ...direct.hints, unreachable: SILENT_RELAY_HINT } };
    return { identity, endpoint: direct, eks: { relayed, isPrivate: cluster.isPrivate } };
  }

  /** STS gives no session in a region that the account has turned off, so its own regions are tried after ours. */
  async #enter(roleArn: string): Promise<TemporaryCredentials> {
    let refusal: unknown;
    for (const region of [undefined, ...regionsOf(this.settings, roleArn.split(':')[4])]) {
      try {
        return await (await this.#loadSts(region)).assumeRole(roleArn, this.settings.externalId);
      } catch (error) {
        if (!failedWith(error, 'RegionDisabledException')) throw error;
        refusal = error;
      }
    }
    throw new Failure(messageOf(refusal), { cause: refusal, kind: 'denied', hint: REGION_OFF_HINT });
  }

  /** A fleet in our own account never needs STS. */
  #loadSts(region?: string): Promise<Sts> {
    const load = async (): Promise<Sts> => new (await import('../../aws/identity.ts')).Sts(this.session, region);
    return getOrAdd(this.#sts, region, load);
  }
}
