import { groupBy } from '../../base/collections.ts';
import { Failure } from '../../base/errors.ts';
import type { Problem } from '../../base/problem.ts';
import { anyAge } from '../../cluster/facts.ts';
import { revisionSchema } from '../../kube/objects/knative.ts';
import type { Revision } from '../../kube/objects/knative.ts';
import { REVISIONS } from '../../kube/objects/resources.ts';
import type { Raw, Scan } from '../scan.ts';
import type { Verdict } from '../verdict.ts';
import { readExtensions } from './annotations.ts';
import { CONFIG_GC, effectiveRetention, parseConfigGc } from './config-gc.ts';
import { readConfigMap } from './config-map.ts';
import { confirmationsFor } from './confirm.ts';
import type { Basis } from './confirm.ts';
import { familyAmong, familyOf } from './family.ts';
import { judgeRevisions, strategyFor } from './judge.ts';
import { chooseRereading, referencesIn, surroundingsOf } from './references.ts';
import { readRunning } from './running.ts';
import type { RevisionSettings } from './settings.ts';

/** The manifests are kept apart, so that a confirmation does not hold them. */
type RawByRevision = ReadonlyMap<Revision, Raw | undefined>;

const MOST_ANNOTATIONS_TOLD = 10;

export async function scanRevisions(scan: Scan, settings: RevisionSettings): Promise<boolean> {
  const listed = await listRevisions(scan);
  if (!listed?.size) return listed !== undefined;
  try {
    await judgeAll(scan, listed, settings);
    return true;
  } catch (error) {
    throw Failure.within('no Revision is deleted', error);
  }
}

/** Undefined for a cluster without Knative. */
async function listRevisions(scan: Scan): Promise<RawByRevision | undefined> {
  try {
    return new Map(await scan.list(REVISIONS, revisionSchema, (each, raw) => [each, scan.hold(raw)] as const));
  } catch (error) {
    if (await scan.reader.isNotInstalled(REVISIONS, error)) return undefined;
    throw error;
  }
}

async function judgeAll(scan: Scan, listed: RawByRevision, settings: RevisionSettings): Promise<void> {
  const { reader, now } = scan;
  const { places } = scan.scope;
  const { knativeNamespace } = settings;
  const families = [...groupBy(listed.keys(), familyOf).values()];

  // One after another, so that a cluster holds one page at a time.
  const configGc = await readConfigMap(reader, knativeNamespace, CONFIG_GC);
  const usesLastPinned = families.some((revisions) => strategyFor(revisions, settings) === 'lastPinned');
  const rules = { ...settings, ...effectiveRetention(settings, parseConfigGc(configGc ?? {}, { usesLastPinned })) };
  const { running, doubt } = await readRunning(scan, settings);
  const everywhere = referencesIn(reader, places);
  const first = {
    configurations: await anyAge(everywhere.configurations),
    routes: await anyAge(everywhere.routes),
    services: await anyAge(everywhere.services),
  };
  const referencesFor = chooseRereading(scan, everywhere, first, [...listed.keys()]);

  const basis: Basis = { rules, running, now, first, referencesFor };
  const isSelected = ([revision]: readonly Revision[]): boolean => scan.scope.selects(revision?.metadata.namespace);
  const verdicts = families.flatMap((revisions) => {
    const proposed = proposeFamily(scan, revisions, listed, basis);
    return isSelected(revisions) ? proposed : [];
  });
  const some = (wanted: Verdict['decision']): boolean => verdicts.some(({ decision }) => decision === wanted);

  // Knative always ships it, so its absence most often means that we looked in the wrong place.
  if (!configGc && some('change')) {
    scan.warn({
      message: `there is no ConfigMap ${knativeNamespace}/${CONFIG_GC}, so Revisions go by the policy and the defaults alone`,
      hint: 'If Knative is installed in another namespace, set revisions.knativeNamespace.',
    });
  }
  if (doubt && some('block')) scan.warn(doubt);
  for (const problem of annotationProblems(families.filter(isSelected), basis)) scan.warn(problem);
}

function proposeFamily(scan: Scan, revisions: readonly Revision[], listed: RawByRevision, basis: Basis): Verdict[] {
  const { first, running, rules, now } = basis;
  const verdicts = judgeRevisions(revisions, surroundingsOf(first, running), rules, now);
  const confirmationOf = confirmationsFor(revisions, verdicts, basis);
  for (const [revision, verdict] of verdicts) {
    const confirm = verdict.decision === 'change' ? confirmationOf(revision) : undefined;
    scan.propose(REVISIONS, revision.metadata, listed.get(revision), { verdict, confirm });
  }
  return [...verdicts.values()];
}

/** Tenants write these, so their number is bounded. Those that stop all collection come first. */
function annotationProblems(families: readonly Revision[][], { first, running, rules }: Basis): Problem[] {
  const extensions = families.flatMap((revisions) => {
    const family = familyAmong(revisions, surroundingsOf(first, running));
    return family ? readExtensions(family, rules, strategyFor(revisions, rules)) : [];
  });
  const problems = [
    ...extensions.flatMap(({ unreadable }) => unreadable),
    ...extensions.flatMap(({ futile }) => futile),
  ];
  const untold = problems.splice(MOST_ANNOTATIONS_TOLD).length;
  const rest = {
    message: `${untold} more retention annotations cannot be parsed, or do less than they say`,
    hint: 'Plan one namespace at a time, with -n, to see them.',
  };
  return untold > 0 ? [...problems, rest] : problems;
}
