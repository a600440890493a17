import { Failure, problemOf } from '../base/errors.ts';
import { isSelected } from '../base/match.ts';
import type { Problem } from '../base/problem.ts';
import type { Background } from '../collectors/collector.ts';
import { COLLECTOR_NAMES, COLLECTORS, switchesOf } from '../collectors/index.ts';
import type { CollectorName } from '../collectors/index.ts';
import { keep, keptBy } from '../collectors/verdict.ts';
import type { Keep, Verdict } from '../collectors/verdict.ts';
import { listSettings } from '../config/resolve.ts';
import type { Mode } from '../contract/event.ts';
import type { ActionType } from '../contract/report.ts';
import type { Setting } from '../contract/setting.ts';
import { qualifiedName } from '../kube/objects/meta.ts';
import type { Named } from '../kube/objects/meta.ts';
import { isKind } from '../kube/objects/resources.ts';
import type { Resource } from '../kube/objects/resources.ts';
import type { ClusterReader } from '../kube/reader.ts';
import { getOrFind } from '../kube/reads.ts';
import { arbitrate } from '../scan/arbitrate.ts';
import { forecast } from '../scan/forecast.ts';
import { namespaceGuards } from '../scan/namespaces.ts';
import { scanCluster } from '../scan/scan-cluster.ts';
import type { ScanResult } from '../scan/scan-cluster.ts';
import type { ClusterSweep } from '../sweep/target.ts';

export interface ObjectName extends Named {
  resource: Resource;
}

export interface Explanation {
  cluster: string;
  kind: string;
  namespace: string | undefined;
  name: string;
  /** What the cluster's settings allow, for `kubesweep apply`. */
  mode: Mode;
  verdict: 'keep' | 'blocked' | ActionType;
  /** For an object that stays, every guard. */
  reasons: { reason: string; message: string }[];
  /** Set where time alone will make it a candidate. */
  eligibleAt: string | undefined;
  /** The API server's clock. */
  now: string;
  settings: Setting[];
  related: Background<unknown>['related'];
  errors: Problem[];
  warnings: Problem[];
}

type Problems = Pick<ScanResult, 'errors' | 'warnings'>;

/** The verdict on one object, from the scan that a sweep of its namespace makes. */
export async function explain(sweep: ClusterSweep, reader: ClusterReader, object: ObjectName): Promise<Explanation> {
  const { resource, namespace, name } = object;
  if ((await getOrFind(reader, resource, object)) === undefined) {
    throw new Failure(`there is no ${resource.kind} ${qualifiedName(object)} in ${sweep.target.identity.name}`, {
      hint: 'Check the name and -n. If it was swept, `kubesweep history` tells when and why.',
    });
  }
  const collectors = COLLECTOR_NAMES.filter((each) => COLLECTORS[each].kinds.some((kind) => isKind(kind, resource)));
  const problems: Problems = { errors: [], warnings: [...sweep.warnings] };
  const verdictAt = (now: number): Promise<Verdict> =>
    verdictOn(object, { ...sweep, collectors }, reader, now, problems);
  const verdict = await verdictAt(reader.now);
  const { goesAt, later } = await forecast(verdict, verdictAt);

  const warn = (problem: Problem): void => void problems.warnings.push(problem);
  const backgrounds = await Promise.all(
    collectors.map(async (each) => ({
      collector: each,
      ...(await COLLECTORS[each].explain?.({ reader, address: object, warn }, sweep.settings[each])),
    })),
  );
  const scope = resource.isNamespaced ? listSettings({ namespaces: sweep.settings.namespaces }, sweep.layers) : [];
  return {
    cluster: sweep.target.identity.name,
    kind: resource.kind,
    namespace,
    name,
    mode: sweep.mode,
    verdict: verdict.decision === 'change' ? verdict.action : verdict.decision === 'block' ? 'blocked' : 'keep',
    reasons: [
      ...reasonsOf(verdict),
      ...later.flatMap((each) => reasonsOf(each.verdict, `then, at ${new Date(each.at).toISOString()}: `)),
    ],
    eligibleAt: goesAt === undefined ? undefined : new Date(goesAt).toISOString(),
    now: new Date(reader.now).toISOString(),
    settings: [...scope, ...backgrounds.flatMap(({ collector, inherited }) => settingsOf(sweep, collector, inherited))],
    related: backgrounds.find(({ related }) => related)?.related,
    errors: problems.errors.map(problemOf),
    warnings: problems.warnings,
  };
}

function reasonsOf(verdict: Verdict, lead = ''): Explanation['reasons'] {
  const all = verdict.decision === 'keep' ? verdict.guards : [verdict];
  return all.map(({ reason, message }) => ({ reason, message: lead + message }));
}

async function verdictOn(
  { resource, namespace, name }: ObjectName,
  { settings, collectors }: ClusterSweep,
  reader: ClusterReader,
  now: number,
  problems: Problems,
): Promise<Verdict> {
  const whyIdle = (each: CollectorName): Keep | undefined =>
    switchesOf(settings, each).enabled
      ? COLLECTORS[each].whyIdle?.(settings[each], reader.version)
      : keep('Disabled', `${each}.enabled is false`);
  const active = collectors.filter((each) => !whyIdle(each));
  const idle = active.length === 0 ? keptBy(collectors.flatMap((each) => whyIdle(each)?.guards ?? [])) : undefined;
  if (idle) return idle;

  const namespaces = namespace === undefined ? undefined : [namespace];
  const scan = await scanCluster(reader, { settings, collectors: active, namespaces, isDetailed: true, now });
  problems.errors.push(...scan.errors);
  const [judged] = arbitrate(
    scan.objects.filter(
      (each) => isKind(each.resource, resource) && each.name === name && each.namespace === namespace,
    ),
  );
  if (judged) return judged.verdict;

  // A sweep does not even list a namespace that the policy leaves out.
  const isUnlisted = namespace !== undefined && !isSelected(settings.namespaces, namespace);
  const outOfScope = isUnlisted ? keptBy(namespaceGuards(namespace, undefined, settings.namespaces)) : undefined;
  if (outOfScope) return outOfScope;
  problems.warnings.push(...scan.warnings);
  return keep('Unreadable', 'it, or something that a guard needs, could not be read');
}

function settingsOf(
  { settings, layers }: ClusterSweep,
  collector: CollectorName,
  inherited: Background<unknown>['inherited'],
): Setting[] {
  if (!inherited) return listSettings({ [collector]: settings[collector] }, layers);
  const { origin, values, effective } = inherited;
  return listSettings({ [collector]: effective }, [{ origin, values: { [collector]: values } }, ...layers]);
}
