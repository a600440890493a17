import { groupBy } from '../../base/collections.ts';
import { Failure } from '../../base/errors.ts';
import { autoscalerSchema, revisionSchema } from '../../kube/objects/knative.ts';
import type { Revision } from '../../kube/objects/knative.ts';
import { AUTOSCALERS, REVISIONS } from '../../kube/objects/resources.ts';
import { listProtectors } from '../../kube/reads.ts';
import type { Found, Judgement, Scan } from '../scan.ts';
import type { Verdict } from '../verdict.ts';
import { CONFIG_GC, effectiveRetention, parseConfigGc } from './config-gc.ts';
import { readConfigMap } from './config-map.ts';
import { familyOf, indexByName } from './family.ts';
import { judgeRevisions } from './judge.ts';
import type { RevisionRules } from './judge.ts';
import { chooseRereading, factsOf, referencesIn } from './references.ts';
import type { References } from './references.ts';
import type { RevisionSettings } from './settings.ts';

type Listed = Revision & Pick<Found, 'raw'>;

/** One Configuration's verdicts, by the references as they now are. */
type FamilyJudge = (references: References) => ReadonlyMap<Revision, Verdict>;

export async function scanRevisions(scan: Scan, settings: RevisionSettings): Promise<Judgement[] | undefined> {
  const revisions = await listRevisions(scan);
  if (!revisions) return undefined;
  if (revisions.length === 0) return [];
  try {
    const { knativeNamespace } = settings;
    const configGc = await readConfigMap(scan.reader, knativeNamespace, CONFIG_GC);
    const rules = { ...settings, ...effectiveRetention(settings, parseConfigGc(configGc ?? {})) };
    const judgements = await judgeAll(scan, revisions, rules);
    // Knative always ships it, so its absence most often means that we looked in the wrong place.
    if (!configGc && judgements.some((each) => typeof each === 'object' && each.verdict.decision === 'change')) {
      scan.warn({
        message: `there is no ConfigMap ${knativeNamespace}/${CONFIG_GC}, so Revisions go by the policy and the defaults alone`,
        hint: 'If Knative is installed in another namespace, set revisions.knativeNamespace.',
      });
    }
    return judgements;
  } catch (error) {
    throw Failure.within('no Revision is deleted', error);
  }
}

/** Undefined for a cluster without Knative. */
async function listRevisions(scan: Scan): Promise<Listed[] | undefined> {
  try {
    return await scan.list(REVISIONS, revisionSchema, {}, (revision, raw) => ({ ...revision, raw: scan.hold(raw) }));
  } catch (error) {
    if (await scan.reader.isNotInstalled(REVISIONS, error)) return undefined;
    throw error;
  }
}

async function judgeAll(scan: Scan, revisions: readonly Listed[], rules: RevisionRules): Promise<Judgement[]> {
  const { reader, now } = scan;
  const { places } = scan.scope;
  // One after another, so that a cluster holds one of these pages at a time.
  const autoscalers = indexByName(
    rules.keepRunning ? await listProtectors(reader, AUTOSCALERS, autoscalerSchema, places) : [],
  );
  const everywhere = referencesIn(reader, places);
  for (const fact of factsOf(everywhere)) await fact.refresh();
  const referencesFor = chooseRereading(reader, places, everywhere, revisions);

  return [...groupBy(revisions, familyOf).values()].flatMap((family) => {
    const judge = untilRefreshed(({ configurations, routes, services }) =>
      judgeRevisions(
        family,
        { configurations: configurations.value, routes: routes.value, services: services.value, autoscalers },
        rules,
        now,
      ),
    );
    const verdicts = judge(everywhere);
    return family.flatMap((revision) => {
      const { metadata, raw } = revision;
      const verdict = verdicts.get(revision);
      const references = referencesFor(metadata.namespace);
      // The whole family is judged again: a rollback to one Revision also changes which others the minimum retains.
      const recheck = { facts: factsOf(references), judge: () => judge(references).get(revision) };
      return verdict ? scan.judge({ resource: REVISIONS, metadata, verdict, raw, recheck }) : [];
    });
  });
}

/** Judges a family once for each reading of its references, not once for each of its deletes. */
function untilRefreshed(judge: FamilyJudge): FamilyJudge {
  let last: { references: References; reads: number; verdicts: ReadonlyMap<Revision, Verdict> } | undefined;
  return (references) => {
    const reads = factsOf(references).reduce((sum, fact) => sum + fact.reads, 0);
    if (last?.references !== references || last.reads !== reads)
      last = { references, reads, verdicts: judge(references) };
    return last.verdicts;
  };
}
