import * as z from 'zod';
import { Cached } from '../base/cached.ts';
import { SECOND } from '../base/duration.ts';
import { Failure } from '../base/errors.ts';
import { isConflict, isObjectMissing } from '../kube/api-error.ts';
import { TooSlow } from '../kube/client.ts';
import type { KubeClient } from '../kube/client.ts';
import { microTime, optional, orElse, part, timeSchema } from '../kube/objects/fields.ts';
import { apiVersionOf, LEASES } from '../kube/objects/resources.ts';
import type { Right } from '../kube/objects/resources.ts';
import { pathOf } from '../kube/wire.ts';

const ADDRESS = { namespace: 'kube-system', name: 'kubesweep' };
const TITLE = 'the Lease kube-system/kubesweep';
const DURATION_SECONDS = 60;
/** Often, because a renewal is also how we learn that the Lease was taken from us. */
const RENEW_EVERY_MS = 2 * SECOND;
/** Writes wait once the last renewal is this old. */
const TRUSTED_FOR_MS = 5 * SECOND;
const MOST_CONFLICTS = 4;

export const LEASE_RIGHTS: readonly Right[] = [
  // RBAC cannot hold a create to one name.
  { resource: LEASES, verb: 'create', where: { namespace: ADDRESS.namespace }, applyOnly: true },
  ...(['get', 'update'] as const).map((verb): Right => ({
    resource: LEASES,
    verb,
    where: { namespace: ADDRESS.namespace },
    names: [ADDRESS.name],
    applyOnly: true,
  })),
];

const leaseSchema = z.object({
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

/** The right to write to one cluster. */
export class Lease {
  /** Fresh while the Lease is known to be ours. Once it is lost, refreshing fails. */
  readonly held = new Cached<void>(TRUSTED_FOR_MS, () => this.#renew(), undefined);
  readonly #client: KubeClient;
  readonly #holder: string;
  readonly #clock: () => number;
  readonly #onLost: (error: unknown) => void;
  #current: LeaseObject | undefined;
  #timer: NodeJS.Timeout | undefined;
  #isReleased = false;
  /** We asked to take the Lease, and have not learnt that we did. */
  #isInDoubt = false;

  /** `clock` is the API server's. */
  constructor(client: KubeClient, holder: string, clock: () => number, onLost: (error: unknown) => void) {
    this.#client = client;
    this.#holder = holder;
    this.#clock = clock;
    this.#onLost = onLost;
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

  async #renew(): Promise<void> {
    const wasOurs = this.#current !== undefined;
    const failing = (error: unknown): never => {
      throw Failure.within(`cannot ${wasOurs ? 'renew' : 'take'} ${TITLE}`, error);
    };
    if (!wasOurs) this.#current = await this.#read().catch(failing);
    for (let conflicts = 0; !this.#isReleased; conflicts += 1) {
      this.#mustBeAvailable(wasOurs);
      try {
        this.#isInDoubt = !wasOurs;
        this.#current = await this.#write(this.#current, this.#holder);
        this.#isInDoubt = false;
        // A renewal that was held up for most of a minute proves nothing about now.
        if (this.#clock() + 2 * TRUSTED_FOR_MS < expiryOf(this.#current)) return;
        if (conflicts >= MOST_CONFLICTS) throw new TooSlow();
      } catch (error) {
        // A conflict may be with our own write, whose reply was lost.
        if (!isRace(error) || conflicts >= MOST_CONFLICTS) failing(error);
        this.#current = await this.#read().catch(failing);
      }
    }
  }

  #mustBeAvailable(wasOurs: boolean): void {
    const holder = this.#current?.spec.holderIdentity;
    if (holder === this.#holder) return;
    const hint = `Only one sweep writes to a cluster at a time. The next run goes on; a Lease that is not renewed expires after ${DURATION_SECONDS} seconds.`;
    if (wasOurs) throw new Failure(`lost ${TITLE}${holder ? ` to ${holder}` : ''}`, { hint });
    if (this.#current && holder && this.#clock() <= expiryOf(this.#current)) {
      throw new LeaseHeld(`${TITLE} is held by ${holder}, so this cluster was only observed`, { hint });
    }
  }

  async #read(signal?: AbortSignal): Promise<LeaseObject | undefined> {
    try {
      const path = pathOf(LEASES, ADDRESS);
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
      path: pathOf(LEASES, over ? ADDRESS : { namespace: ADDRESS.namespace }),
      body: {
        apiVersion: apiVersionOf(LEASES),
        kind: LEASES.kind,
        metadata: over?.metadata ?? ADDRESS,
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
