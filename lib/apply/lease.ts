import * as z from 'zod';
import { sleep } from '../base/abort.ts';
import { Cached } from '../base/cached.ts';
import { SECOND } from '../base/duration.ts';
import { Failure } from '../base/errors.ts';
import type { Problem } from '../base/problem.ts';
import { isConflict, isObjectMissing, isOutOfSpace, OUT_OF_SPACE_HINT } from '../kube/api-error.ts';
import { TooSlow } from '../kube/client.ts';
import type { KubeClient } from '../kube/client.ts';
import { schemaOf } from '../kube/objects/api.ts';
import type { k8s } from '../kube/objects/api.ts';
import { microTime, optional, orElse, part, timeSchema } from '../kube/objects/fields.ts';
import { apiVersionOf, LEASES } from '../kube/objects/resources.ts';
import type { Right } from '../kube/objects/resources.ts';
import { pathOf } from '../kube/wire.ts';

export const LEASE_ADDRESS = { namespace: 'kube-system', name: 'kubesweep' };
const TITLE = 'the Lease kube-system/kubesweep';
const DURATION_SECONDS = 60;
/** Often, because a renewal is also how we learn that the Lease was taken from us. */
const RENEW_EVERY_MS = 2 * SECOND;
/** Writes wait once the last renewal is this old. */
const TRUSTED_FOR_MS = 5 * SECOND;
/** An API server that has just started refuses everything until it has read the RBAC rules. */
const RETRY_RENEWAL_FOR_MS = 10 * SECOND;
const MOST_CONFLICTS = 4;

const HELD_HINT = `Only one sweep writes to a cluster at a time. The next run goes on; a Lease that is not renewed expires after ${DURATION_SECONDS} seconds.`;
const WENT_WITHOUT: Problem = {
  message: `etcd is out of space, so ${TITLE} could not be written, and the sweep went on without it`,
  hint: OUT_OF_SPACE_HINT,
};

export const LEASE_RIGHTS: readonly Right[] = [
  // RBAC cannot hold a create to one name.
  { resource: LEASES, verb: 'create', where: { namespace: LEASE_ADDRESS.namespace }, applyOnly: true },
  ...(['get', 'update'] as const).map((verb): Right => ({
    resource: LEASES,
    verb,
    where: { namespace: LEASE_ADDRESS.namespace },
    names: [LEASE_ADDRESS.name],
    applyOnly: true,
  })),
];

const leaseSchema = schemaOf<k8s.V1Lease>().object({
  metadata: z.looseObject({ resourceVersion: z.string(), creationTimestamp: z.string() }),
  spec: part({
    holderIdentity: orElse(z.string(), ''),
    leaseDurationSeconds: orElse(z.number(), DURATION_SECONDS),
    acquireTime: optional(timeSchema),
    renewTime: optional(timeSchema),
  }),
});
type LeaseObject = z.output<typeof leaseSchema>;

/** Another sweep is writing to the cluster. */
export class LeaseHeld extends Failure {}

class LeaseLost extends Failure {}

/** The right to write to one cluster. */
export class Lease {
  /** Fresh while it is known that no other sweep holds the Lease. Once it is lost, refreshing fails. */
  readonly held = new Cached<void>(TRUSTED_FOR_MS, () => this.#confirm(), undefined);
  readonly #client: KubeClient;
  readonly #holder: string;
  readonly #clock: () => number;
  readonly #onLost: (error: unknown) => void;
  #current: LeaseObject | undefined;
  #timer: NodeJS.Timeout | undefined;
  #isReleased = false;
  /** We asked to take the Lease, and have not learnt that we did. */
  #isInDoubt = false;
  /**
   * Deletes are what frees a full etcd, and each is conditional, so the sweep goes on. It still reads the Lease, and
   * stops for another sweep that could take it.
   */
  #isUnwritable = false;

  /** `clock` is the API server's. */
  constructor(client: KubeClient, holder: string, clock: () => number, onLost: (error: unknown) => void) {
    this.#client = client;
    this.#holder = holder;
    this.#clock = clock;
    this.#onLost = onLost;
  }

  get warnings(): Problem[] {
    return this.#isUnwritable ? [WENT_WITHOUT] : [];
  }

  /** Throws where another sweep holds it. */
  async acquire(): Promise<void> {
    await this.held.refresh();
    this.#timer = setInterval(() => void this.held.refresh().catch(this.#onLost), RENEW_EVERY_MS);
  }

  /** Does nothing unless the Lease is ours. */
  async release(signal: AbortSignal): Promise<void> {
    clearInterval(this.#timer);
    this.#isReleased = true;
    const failing = (error: unknown): never => {
      throw Failure.within(`cannot release ${TITLE}`, error);
    };
    // Its own copy, since a renewal may still be in flight.
    let current = this.#isInDoubt ? await this.#read(signal).catch(failing) : this.#current;
    for (let conflicts = 0; current?.spec.holderIdentity === this.#holder; conflicts += 1) {
      try {
        await this.#write(current, '', signal);
        return;
      } catch (error) {
        if (!isRace(error) || conflicts === MOST_CONFLICTS) failing(error);
        current = await this.#read(signal).catch(failing);
      }
    }
  }

  /** Writes wait while a renewal is tried again. */
  async #confirm(): Promise<void> {
    const isRenewal = this.#timer !== undefined;
    const givesUpAt = performance.now() + (isRenewal ? RETRY_RENEWAL_FOR_MS : 0);
    for (;;) {
      try {
        return await this.#takeOrRenew(isRenewal);
      } catch (error) {
        if (error instanceof LeaseHeld || error instanceof LeaseLost) throw error;
        if (performance.now() >= givesUpAt)
          throw Failure.within(`cannot ${isRenewal ? 'renew' : 'take'} ${TITLE}`, error);
        await sleep(SECOND, this.#client.signal);
      }
    }
  }

  async #takeOrRenew(isRenewal: boolean): Promise<void> {
    if (!isRenewal || this.#isUnwritable) this.#current = await this.#read();
    for (let conflicts = 0; !this.#isReleased; conflicts += 1) {
      this.#mustBeAvailable(isRenewal);
      if (this.#isUnwritable) return;
      try {
        this.#isInDoubt = !isRenewal;
        this.#current = await this.#write(this.#current, this.#holder);
        this.#isInDoubt = false;
        // A renewal that was held up for most of a minute proves nothing about now.
        if (this.#clock() + 2 * TRUSTED_FOR_MS < expiryOf(this.#current)) return;
        if (conflicts >= MOST_CONFLICTS) throw new TooSlow();
      } catch (error) {
        if (isOutOfSpace(error)) this.#isUnwritable = true;
        // A conflict may be with our own write, whose reply was lost.
        else if (!isRace(error) || conflicts >= MOST_CONFLICTS) throw error;
        this.#current = await this.#read();
      }
    }
  }

  #mustBeAvailable(isRenewal: boolean): void {
    const holder = this.#current?.spec.holderIdentity;
    if (holder === this.#holder) return;
    const isHeld = this.#current && holder && this.#clock() <= expiryOf(this.#current);
    if (isRenewal && (isHeld || !this.#isUnwritable))
      throw new LeaseLost(`lost ${TITLE}${holder ? ` to ${holder}` : ''}`, { hint: HELD_HINT });
    if (isHeld)
      throw new LeaseHeld(`${TITLE} is held by ${holder}, so this cluster was only observed`, { hint: HELD_HINT });
  }

  async #read(signal?: AbortSignal): Promise<LeaseObject | undefined> {
    try {
      const path = pathOf(LEASES, LEASE_ADDRESS);
      return (await this.#client.request({ path, expect: leaseSchema, priority: 'lease', signal })).body;
    } catch (error) {
      if (isObjectMissing(error)) return undefined;
      throw error;
    }
  }

  async #write(over: LeaseObject | undefined, holderIdentity: string, signal?: AbortSignal): Promise<LeaseObject> {
    const now = this.#clock();
    const acquired = (over?.spec.holderIdentity === this.#holder ? over.spec.acquireTime : undefined) ?? now;
    const { body } = await this.#client.request({
      method: over ? 'PUT' : 'POST',
      path: pathOf(LEASES, over ? LEASE_ADDRESS : { namespace: LEASE_ADDRESS.namespace }),
      body: {
        apiVersion: apiVersionOf(LEASES),
        kind: LEASES.kind,
        metadata: over?.metadata ?? LEASE_ADDRESS,
        spec: {
          ...(holderIdentity && { holderIdentity }),
          leaseDurationSeconds: DURATION_SECONDS,
          acquireTime: microTime(acquired),
          renewTime: microTime(now),
        },
      },
      expect: leaseSchema,
      priority: 'lease',
      signal,
    });
    return body;
  }
}

function isRace(error: unknown): boolean {
  return isConflict(error) || isObjectMissing(error);
}

function expiryOf({ metadata, spec }: LeaseObject): number {
  return (
    (spec.renewTime ?? spec.acquireTime ?? Date.parse(metadata.creationTimestamp)) + spec.leaseDurationSeconds * SECOND
  );
}
