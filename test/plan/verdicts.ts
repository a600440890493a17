import { problemOf } from '../../lib/base/errors.ts';
import { enabledCollectors, type CollectorName } from '../../lib/collectors/index.ts';
import { eligibleAt } from '../../lib/collectors/verdict.ts';
import { parsePolicy } from '../../lib/config/config.ts';
import { resolveBase } from '../../lib/config/resolve.ts';
import { DumpReader } from '../../lib/kube/dump/reader.ts';
import { arbitrate } from '../../lib/plan/arbitrate.ts';
import { scanCluster } from '../../lib/plan/scan-cluster.ts';
import { brief, served } from '../collectors/judge.ts';
import { deployment, now, replicaSet, type Fixture } from '../support/fixtures/index.ts';
import type { ObjectOptions } from '../support/fixtures/object.ts';
import type { Age } from '../support/fixtures/time.ts';

/** Leaves only what a test's policy turns on. */
export const ONLY = { pods: { enabled: false }, revisions: { enabled: false }, nodes: { enabled: false } };

const OPT_IN: readonly CollectorName[] = ['jobs', 'replicaSets', 'helm', 'pipelines', 'expiry', 'rules'];

/** The engine's verdicts on some objects, with no server. `policy` may be the text of a file. */
export async function judge(objects: (Fixture | Fixture[])[], policy: object | string, collectors = OPT_IN) {
  const text = typeof policy === 'string' ? policy : JSON.stringify(policy);
  const { settings } = resolveBase(parsePolicy({ origin: 'policy', text }));
  const dump = { apiVersion: 'v1', kind: 'List', items: objects.flat().map(served) };
  const scan = await scanCluster(new DumpReader([{ origin: 'dump', text: JSON.stringify(dump) }]), {
    settings,
    collectors: enabledCollectors(settings, collectors),
    isDetailed: true,
    now: now(),
  });
  const byName = Object.fromEntries(arbitrate(scan.decisions).map((each) => [each.name, each]));
  return {
    byName,
    /** `{ old: 'delete JobComplete' }` */
    verdicts: Object.fromEntries(Object.entries(byName).map(([name, { verdict }]) => [name, brief(verdict)])),
    goesIn: (name: string) => eligibleAt(byName[name].verdict) - now(),
    warnings: scan.warnings.filter(({ message }) => !message.startsWith('the dump has no')),
    gaps: scan.warnings.map(({ message }) => message).filter((message) => message.startsWith('the dump has no')),
    errors: scan.errors.map(problemOf),
  };
}

export const written = (at: Age = '30d'): ObjectOptions => ({ writes: [{ manager: 'helm', at, fields: ['spec'] }] });

/** A `kubesweep/ttl` that ran out long ago. */
export const expired = (options: ObjectOptions = {}): ObjectOptions => ({
  ...written(),
  ...options,
  labels: { 'kubesweep/ttl': '1d', ...options.labels },
});

/** A Deployment and its ReplicaSets `name-1` to `name-<revisions>`, of which only the last has replicas. */
export function rolledOut(
  id: string,
  revisions: number,
  options: ObjectOptions = {},
  own: Record<number, object> = {},
) {
  const annotations = { 'deployment.kubernetes.io/revision': String(revisions), ...options.annotations };
  const controller = deployment(id, { ...written(), ...options, annotations });
  const replicaSets = Array.from({ length: revisions }, (_, at) => at + 1).map((revision) =>
    replicaSet(`${id}-${revision}`, {
      controller,
      revision,
      replicas: revision === revisions ? 1 : 0,
      ...written(),
      ...own[revision],
    }),
  );
  return [controller, ...replicaSets];
}
