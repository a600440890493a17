import { groupBy } from '../../base/collections.ts';
import { Failure } from '../../base/errors.ts';
import type { Problem } from '../../base/problem.ts';
import { revisionSchema } from '../../kube/objects/knative.ts';
import type { Revision } from '../../kube/objects/knative.ts';
import { REVISIONS } from '../../kube/objects/resources.ts';
import type { Found, Judgement, Scan } from '../scan.ts';
import type { Verdict } from '../verdict.ts';
import { readWishes } from './annotations.ts';
import { CONFIG_GC, effectiveRetention, parseConfigGc } from './config-gc.ts';
import { readConfigMap } from './config-map.ts';
import { familyAmong, familyOf } from './family.ts';
import { judgeRevisions, strategyFor } from './judge.ts';
import { rechecksFor } from './recheck.ts';
import type { Basis } from './recheck.ts';
import { chooseRereading, factsOf, referencesIn, surroundingsOf } from './references.ts';
import { readRunning } from './running.ts';
import type { RevisionSettings } from './settings.ts';

/** The manifests are kept apart, so that a recheck does not hold them. */
type Listed = ReadonlyMap<Revision, Found['raw']>;

const MOST_ANNOTATIONS_TOLD = 10;

export async function scanRevisions(scan: Scan, settings: RevisionSettings): Promise<Judgement[] | undefined> {
  const listed = await listRevisions(scan);
  if (!listed) return undefined;
  if (listed.size === 0) return [];
  try {
    return await judgeAll(scan, listed, settings);
  } catch (error) {
    throw Failure.within('no Revision is deleted', error);
  }
}

/** Undefined for a cluster without Knative. */
async function listRevisions(scan: Scan): Promise<Listed | undefined> {
  try {
    return new Map(await scan.list(REVISIONS, revisionSchema, {}, (each, raw) => [each, scan.hold(raw)] as const));
  } catch (error) {
    if (await scan.reader.isNotInstalled(REVISIONS, error)) return undefined;
    throw error;
  }
}

async function judgeAll(scan: Scan, listed: Listed, settings: RevisionSettings): Promise<Judgement[]> {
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
  for (const fact of factsOf(everywhere)) await fact.refresh();
  const referencesFor = chooseRereading(reader, places, everywhere, [...listed.keys()]);

  const basis: Basis = { rules, running, now, everywhere, referencesFor };
  const judgements = families.flatMap((revisions) => judgeFamily(scan, revisions, listed, basis));
  const some = (decision: Verdict['decision']): boolean =>
    judgements.some((each) => typeof each === 'object' && each.verdict.decision === decision);

  // Knative always ships it, so its absence most often means that we looked in the wrong place.
  if (!configGc && some('change')) {
    scan.warn({
      message: `there is no ConfigMap ${knativeNamespace}/${CONFIG_GC}, so Revisions go by the policy and the defaults alone`,
      hint: 'If Knative is installed in another namespace, set revisions.knativeNamespace.',
    });
  }
  if (doubt && some('block')) scan.warn(doubt);
  const selected = families.filter(([first]) => scan.scope.selects(first?.metadata.namespace));
  for (const problem of annotationProblems(selected, basis)) scan.warn(problem);
  return judgements;
}

function judgeFamily(scan: Scan, revisions: readonly Revision[], listed: Listed, basis: Basis): Judgement[] {
  const { everywhere, running, rules, now } = basis;
  const recheckOf = rechecksFor(revisions, basis);
  return [...judgeRevisions(revisions, surroundingsOf(everywhere, running), rules, now)].map(([revision, verdict]) =>
    scan.judge({
      resource: REVISIONS,
      metadata: revision.metadata,
      verdict,
      raw: listed.get(revision),
      recheck: verdict.decision === 'change' ? recheckOf(revision) : undefined,
    }),
  );
}

/** Tenants write these, so their number is bounded. Those that stop all collection come first. */
function annotationProblems(families: readonly Revision[][], { everywhere, running, rules }: Basis): Problem[] {
  const wishes = families.flatMap((revisions) => {
    const family = familyAmong(revisions, surroundingsOf(everywhere, running));
    return family ? readWishes(family, rules, strategyFor(revisions, rules)) : [];
  });
  const problems = [...wishes.flatMap(({ unreadable }) => unreadable), ...wishes.flatMap(({ futile }) => futile)];
  const untold = problems.splice(MOST_ANNOTATIONS_TOLD).length;
  const rest = {
    message: `${untold} more retention annotations cannot be parsed, or do less than they say`,
    hint: 'Plan one namespace at a time, with -n, to see them.',
  };
  return untold > 0 ? [...problems, rest] : problems;
}
