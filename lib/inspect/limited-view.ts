import { Failure } from '../base/errors.ts';
import { CONFIG_MAPS, isKind, NAMESPACES } from '../kube/objects/resources.ts';
import type { Resource } from '../kube/objects/resources.ts';
import { readerOver } from '../kube/reader-over.ts';
import type { ClusterReader } from '../kube/reader.ts';

/**
 * A cluster as someone sees it who may have fewer rights than a sweep. Where they may not read a Namespace or a ConfigMap,
 * a blank one stands in, so that a verdict which does not turn on it can still be had.
 */
export class LimitedView {
  readonly reader: ClusterReader;
  /** The first refusal for each kind. */
  readonly refusals = new Map<Resource, Failure>();

  /** `namespaceLabels` are those that the policy asks of a Namespace. */
  constructor(reader: ClusterReader, namespaceLabels: Readonly<Record<string, string>>) {
    const note = (resource: Resource, error: unknown): boolean => {
      const isRefused = error instanceof Failure && error.kind === 'denied';
      if (isRefused && !this.refusals.has(resource)) this.refusals.set(resource, error);
      return isRefused;
    };
    this.reader = readerOver(reader, {
      list: (resource, options, pick) =>
        reader.list(resource, options, pick).catch((error: unknown) => {
          note(resource, error);
          throw error;
        }),
      get: (resource, address, form) =>
        reader.get(resource, address, form).catch((error: unknown) => {
          if (!note(resource, error) || !hasStandIn(resource)) throw error;
          return { metadata: { name: address.name, labels: namespaceLabels } };
        }),
    });
  }

  /** The refusals for which something stood in. */
  get guesses(): Failure[] {
    return [...this.refusals].filter(([resource]) => hasStandIn(resource)).map(([, failure]) => failure);
  }

  get guessedSettings(): boolean {
    return this.refusals.has(CONFIG_MAPS);
  }
}

function hasStandIn(resource: Resource): boolean {
  return isKind(resource, NAMESPACES) || isKind(resource, CONFIG_MAPS);
}
