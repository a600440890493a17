import * as z from 'zod';
import { getOrAdd } from '../../base/collections.ts';
import { SECOND } from '../../base/duration.ts';
import { Failure } from '../../base/errors.ts';
import type { Evidence } from '../../cluster/evidence.ts';
import { Fact } from '../../cluster/facts.ts';
import { naming } from '../../cluster/unread.ts';
import { schemaOf } from '../../kube/objects/api.ts';
import type { k8s } from '../../kube/objects/api.ts';
import { optional, part } from '../../kube/objects/fields.ts';
import type { Named } from '../../kube/objects/meta.ts';
import { nodeSchema } from '../../kube/objects/node.ts';
import { parseOrFail } from '../../kube/objects/parse.ts';
import type { Pod } from '../../kube/objects/pod.ts';
import { DEPLOYMENTS, isKind, NODES } from '../../kube/objects/resources.ts';
import { NotInDump } from '../../kube/reader.ts';
import { getOrFind } from '../../kube/reads.ts';
import type { Scan } from '../scan.ts';
import type { PodFacts } from './facts.ts';
import { countStuckPods } from './read.ts';
import type { PodSettings } from './settings.ts';
import { describeOutage, isDeadNode, riskOfRunningTwice } from './stuck.ts';

/** How long a node that came back to life, or a Deployment's new strategy, can go unseen. */
const MAX_AGE_MS = 10 * SECOND;

const strategySchema = schemaOf<k8s.V1Deployment>().object({
  spec: part({ strategy: part({ type: optional(z.string()) }) }),
});

/** What decides whether a stuck pod that may still run can be forced. */
export class StuckFacts {
  readonly #scan: Scan;
  readonly #settings: PodSettings;
  readonly #stuckSeen: number;
  /** By name. */
  readonly #isDead = new Map<string, Fact<boolean>>();
  /** By a Deployment's uid. */
  readonly #recreates = new Map<string, Fact<boolean>>();
  #outage: Promise<string | undefined> | undefined;

  constructor(scan: Scan, settings: PodSettings, stuckSeen: number) {
    this.#scan = scan;
    this.#settings = settings;
    this.#stuckSeen = stuckSeen;
  }

  /** It looks for a reason not to force the pod, and only if there is one asks whether the node is dead. */
  async of(pod: Pod & { nodeName: string }, evidence: Evidence): Promise<Omit<PodFacts, 'now'>> {
    const ownRisk = riskOfRunningTwice(pod, this.#settings.stuck);
    const workloadRisk = ownRisk ? undefined : await this.#riskOfWorkload(evidence);
    const outage = ownRisk || workloadRisk ? undefined : await (this.#outage ??= this.#findOutage());
    if (!ownRisk && !workloadRisk && !outage) return {};
    const isDead = getOrAdd(
      this.#isDead,
      pod.nodeName,
      () => new Fact(MAX_AGE_MS, () => this.#readIsDead(pod.nodeName)),
    );
    return { workloadRisk, outage, nodeIsDead: await evidence.facts.get(isDead) };
  }

  async #riskOfWorkload(evidence: Evidence): Promise<string | undefined> {
    for (const { owner } of await evidence.controllers()) {
      if (owner === 'notDumped') return 'its workload could not be read';
      if (owner === 'gone' || !isKind(owner.resource, DEPLOYMENTS)) continue;
      const recreates = getOrAdd(
        this.#recreates,
        owner.uid,
        () => new Fact(MAX_AGE_MS, () => this.#readRecreates(owner)),
      );
      if (await evidence.facts.get(recreates)) return 'its Deployment must never run two versions at once';
    }
    return undefined;
  }

  async #readRecreates(address: Named): Promise<boolean> {
    const raw = await getOrFind(this.#scan.reader, DEPLOYMENTS, address).catch(
      naming('get', DEPLOYMENTS, address.namespace),
    );
    return raw !== undefined && parseOrFail(DEPLOYMENTS, strategySchema, raw).spec.strategy.type === 'Recreate';
  }

  /** A narrowed run has seen only part of the policy's scope, and an outage elsewhere in it is still an outage. */
  async #findOutage(): Promise<string | undefined> {
    const [scan, { stuck }] = [this.#scan, this.#settings];
    if (!scan.scope.isNarrowed || stuck.outageAbove === 'disabled') return describeOutage(this.#stuckSeen, stuck);
    try {
      return describeOutage(await countStuckPods(scan, this.#settings, await scan.scope.whole()), stuck);
    } catch (error) {
      scan.fail(Failure.within("stuck pods could not be counted over the policy's whole scope", error));
      return 'an outage cannot be ruled out';
    }
  }

  async #readIsDead(name: string): Promise<boolean> {
    try {
      const raw = await this.#scan.reader.get(NODES, { name });
      if (raw === undefined) return isDeadNode(undefined);
      const node = nodeSchema.safeParse(raw).data;
      return node !== undefined && isDeadNode(node);
    } catch (error) {
      if (!(error instanceof NotInDump)) return naming('get', NODES)(error);
      this.#scan.fail(error);
      return false;
    }
  }
}
