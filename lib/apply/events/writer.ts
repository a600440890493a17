import { untilAborted } from '../../base/abort.ts';
import type { Cached } from '../../base/cached.ts';
import { Failure, problemOf } from '../../base/errors.ts';
import type { Problem } from '../../base/problem.ts';
import { Paused } from '../../base/stop.ts';
import { hasStatus, isConflict, isObjectMissing, isRefusedByAdmission } from '../../kube/api-error.ts';
import type { Gate, KubeClient } from '../../kube/client.ts';
import { microTime } from '../../kube/objects/fields.ts';
import { namedSchema } from '../../kube/objects/meta.ts';
import { apiVersionOf, EVENTS } from '../../kube/objects/resources.ts';
import { pathOf } from '../../kube/wire.ts';
import type { Draft } from './drafts.ts';

export interface WriterOptions {
  client: KubeClient;
  /** The API server's. */
  clock: () => number;
  runId: string;
  paused: Cached<boolean> | undefined;
  /** Ends the requests in flight too: nothing waits for an Event. */
  stop: AbortSignal;
}

/** Of each reason, in one sweep. */
export const MOST_EVENTS = 500;
/** Few, since the clusters of a run share their connections, and others may still be deleting. */
const WIDTH = 4;

/** Creates Events. It never throws: all that goes wrong becomes one warning. */
export class EventWriter {
  readonly #options: WriterOptions;
  readonly #gate: Gate;
  /** By namespace: a refusal that every later Event there would get too. */
  readonly #refusals = new Map<string, unknown>();
  readonly #failures: unknown[] = [];

  constructor(options: WriterOptions) {
    const { paused, stop } = options;
    this.#options = options;
    this.#gate = {
      async open() {
        stop.throwIfAborted();
        if (paused && (await untilAborted(paused.current(), stop))) throw new Paused();
      },
      isOpen: () => paused?.value !== true,
      onSent: () => undefined,
      onRefused: () => undefined,
    };
  }

  get warning(): Problem | undefined {
    const { length } = this.#failures;
    const context = `${length} ${length === 1 ? 'Event was' : 'Events were'} not created`;
    return length > 0 ? problemOf(Failure.within(context, this.#failures[0])) : undefined;
  }

  /** Gives how many were over the bound. One that exists already does not count, so that the next run gets further. */
  async create(drafts: readonly Draft[]): Promise<number> {
    const queue = drafts.toReversed();
    let room = MOST_EVENTS;
    const work = async (): Promise<void> => {
      while (room > 0) {
        const draft = queue.pop();
        if (!draft) return;
        room -= 1;
        if (!(await this.#create(draft))) room += 1;
      }
    };
    await Promise.all(Array.from({ length: WIDTH }, work));
    return queue.length;
  }

  /** Resolves to whether it used up a place under the bound. */
  async #create(draft: Draft): Promise<boolean> {
    const { namespace } = draft.metadata;
    if (this.#refusals.has(namespace)) {
      this.#failures.push(this.#refusals.get(namespace));
      return false;
    }
    try {
      await this.#post(draft);
    } catch (error) {
      if (isConflict(error) || isNamespaceLeaving(error)) return false;
      if (hasStatus(error, 403) && !isRefusedByAdmission(error)) this.#refusals.set(namespace, error);
      this.#failures.push(error);
    }
    return true;
  }

  async #post(draft: Draft): Promise<void> {
    const { client, clock, runId, stop } = this.#options;
    await client.request({
      method: 'POST',
      path: pathOf(EVENTS, { namespace: draft.metadata.namespace }),
      body: {
        apiVersion: apiVersionOf(EVENTS),
        kind: EVENTS.kind,
        ...draft,
        type: 'Normal',
        eventTime: microTime(clock()),
        reportingController: 'kubesweep',
        reportingInstance: runId,
      },
      expect: namedSchema,
      gate: this.#gate,
      signal: stop,
    });
  }
}

/** A Namespace that is gone or terminating takes no new object, and has nobody left to tell. */
function isNamespaceLeaving(error: unknown): boolean {
  return isObjectMissing(error) || (hasStatus(error, 403) && error.message.includes('because it is being terminated'));
}
