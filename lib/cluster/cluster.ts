import pLimit from 'p-limit';
import type { LimitFunction } from 'p-limit';
import { getOrAdd } from '../base/collections.ts';
import type { Problem } from '../base/problem.ts';
import { kindOf } from '../kube/objects/meta.ts';
import { fullName, isAnyOf } from '../kube/objects/resources.ts';
import type { Resource } from '../kube/objects/resources.ts';
import { readerOver } from '../kube/reader-over.ts';
import type { ClusterReader } from '../kube/reader.ts';
import { dependentsView, STEPS_VIEW } from './dependents.ts';
import { DumpGaps } from './dump-gaps.ts';
import { Listings } from './listing.ts';
import type { ClusterObject } from './object.ts';
import { Owners } from './owners.ts';
import type { Scope } from './scope.ts';
import { USERS_VIEW } from './users.ts';
import type { User } from './users.ts';

/** What one sweep knows of a cluster beyond its litter. All collectors share it, and nothing is read until it is needed. */
export class Cluster {
  readonly reader: ClusterReader;
  readonly scope: Scope;
  readonly owners: Owners;
  readonly dependents: Listings<ClusterObject>;
  /** The same for the steps of pipeline runs. */
  readonly steps: Listings<ClusterObject>;
  readonly users: Listings<User>;
  #dependentsAcross: Promise<Listings<ClusterObject>> | undefined;
  readonly #gaps = new DumpGaps();

  constructor(reader: ClusterReader, scope: Scope, concurrency: number) {
    this.reader = sharingOut(reader, concurrency);
    this.scope = scope;
    this.owners = new Owners(this.reader, this.#gaps);
    this.dependents = new Listings(this.reader, dependentsView());
    this.steps = new Listings(this.reader, STEPS_VIEW);
    this.users = new Listings(this.reader, USERS_VIEW);
  }

  /** For a candidate outside all namespaces. Whatever it owns in one matters, since that Namespace may protect it. */
  dependentsAcross(): Promise<Listings<ClusterObject>> {
    return (this.#dependentsAcross ??= this.reader.kinds().then(({ kinds }) => {
      const outside = kinds.filter(({ isNamespaced }) => !isNamespaced);
      const view = dependentsView(
        ({ namespace, ownerReferences }) =>
          namespace !== undefined && ownerReferences.some((owner) => isAnyOf(outside, kindOf(owner))),
      );
      return new Listings(this.reader, view);
    }));
  }

  /** Those of some kinds that can be listed. A kind that a dump lacks is a warning, since its cluster may have some. */
  async listable(kinds: readonly Resource[]): Promise<Resource[]> {
    if (!this.reader.isDump) return [...kinds];
    const { kinds: dumped } = await this.reader.kinds();
    for (const kind of kinds) if (!isAnyOf(dumped, kind)) this.#gaps.lacksKind(fullName(kind));
    return kinds.filter((kind) => isAnyOf(dumped, kind));
  }

  warnings(): Problem[] {
    return [...this.#gaps.warnings(), ...this.scope.warnings()];
  }
}

/** No API group takes more than half of the requests in flight, or it would hold up all others if it hung. */
function sharingOut(reader: ClusterReader, concurrency: number): ClusterReader {
  const limits = new Map<string, LimitFunction>();
  const limitOf = ({ group }: Resource): LimitFunction =>
    getOrAdd(limits, group, () => pLimit(Math.ceil(concurrency / 2)));
  return readerOver(reader, {
    list: (resource, ...rest) => limitOf(resource)(() => reader.list(resource, ...rest)),
    get: (resource, ...rest) => limitOf(resource)(() => reader.get(resource, ...rest)),
  });
}
