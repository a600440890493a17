import { groupBy } from '../../lib/base/collections.ts';
import { scalesToZero } from '../../lib/collectors/revisions/autoscaler-view.ts';
import { indexRunning } from '../../lib/collectors/revisions/autoscaler.ts';
import { effectiveRetention, parseConfigGc } from '../../lib/collectors/revisions/config-gc.ts';
import { familyOf, indexByName, indexRouters } from '../../lib/collectors/revisions/family.ts';
import { judgeRevisions } from '../../lib/collectors/revisions/judge.ts';
import type { Verdict } from '../../lib/collectors/verdict.ts';
import { parsePolicy } from '../../lib/config/config.ts';
import { resolveBase } from '../../lib/config/resolve.ts';
import { autoscalerSchema, configurationSchema, revisionSchema, routerSchema } from '../../lib/kube/objects/knative.ts';
import { qualifiedName } from '../../lib/kube/objects/meta.ts';
import { fixNow, type Fixture } from '../support/fixtures/index.ts';

export const NOW = Date.parse('2025-06-01T12:00:00Z');

/** Stops the fixtures' clock for a test file, so that an age can be exactly on a boundary. */
export const stopClock = () => fixNow(NOW);

export const settingsOf = (policy: object = {}) =>
  resolveBase(parsePolicy({ origin: 'policy', text: JSON.stringify(policy) })).settings;

/** A fixture as an API server would send it. */
export const served = (object: Fixture) => ({ ...object, metadata: { ...object.metadata, resourceVersion: '1' } });

/** `keep Routed`, `delete Evicted` or `block Finalizers`. */
export function brief(verdict: Verdict): string {
  if (verdict.decision === 'keep') return `keep ${verdict.guards[0].reason}`;
  return `${verdict.decision === 'block' ? 'block' : verdict.action} ${verdict.reason}`;
}

/** The verdict on each Revision among `objects`, by `namespace/name`. */
export function revisionVerdicts(
  objects: Fixture[],
  policy: object = {},
  configGc: Record<string, string> = {},
  configAutoscaler: Record<string, string> = {},
) {
  const all = <T>(kind: string, schema: { parse: (item: unknown) => T }) =>
    objects.filter((object) => object.kind === kind).map((object) => schema.parse(served(object)));
  const { revisions: settings } = settingsOf({ revisions: policy });
  const rules = { ...settings, ...effectiveRetention(settings, parseConfigGc(configGc)) };
  const surroundings = {
    configurations: indexByName(all('Configuration', configurationSchema)),
    routes: indexRouters('Route', all('Route', routerSchema)),
    services: indexRouters('Service', all('Service', routerSchema)),
    running: indexRunning(
      settings.keepRunning ? all('PodAutoscaler', autoscalerSchema) : [],
      scalesToZero(configAutoscaler),
      NOW,
    ),
  };
  return new Map(
    [...groupBy(all('Revision', revisionSchema), familyOf).values()]
      .flatMap((family) => [...judgeRevisions(family, surroundings, rules, NOW)])
      // The protections keep those that are terminating.
      .filter(([{ metadata }]) => metadata.deletionTimestamp === undefined)
      .map(([{ metadata }, verdict]) => [qualifiedName(metadata), verdict]),
  );
}

/** The same in brief, by bare name. */
export function judged(...args: Parameters<typeof revisionVerdicts>): Record<string, string> {
  return Object.fromEntries(
    [...revisionVerdicts(...args)].map(([id, verdict]) => [id.replace(/^default\//, ''), brief(verdict)]),
  );
}

export const deleted = (...args: Parameters<typeof revisionVerdicts>) =>
  Object.entries(judged(...args))
    .flatMap(([name, verdict]) => (verdict.startsWith('delete') ? name : []))
    .toSorted();
