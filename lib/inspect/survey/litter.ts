import type { Problem } from '../../base/problem.ts';
import {
  COLLECTOR_NAMES,
  COLLECTORS,
  enabledCollectors,
  isEnabled,
  namedKindsOf,
  optionsOf,
} from '../../collectors/index.ts';
import type { CollectorName } from '../../collectors/index.ts';
import { mergeLayers, originOf } from '../../config/layers.ts';
import { settingsSchema } from '../../config/schema.ts';
import type { Settings } from '../../config/schema.ts';
import type { LitterCount } from '../../contract/survey.ts';
import type { ClusterReader } from '../../kube/reader.ts';
import { arbitrate } from '../../plan/arbitrate.ts';
import { scanCluster } from '../../plan/scan-cluster.ts';
import type { ClusterSweep } from '../../sweep/target.ts';

/** What each collector would take: by the policy where that has a say, and otherwise by its cautious settings. */
export async function countLitter(
  sweep: ClusterSweep,
  reader: ClusterReader,
  warn: (problem: Problem) => void,
  fail: (error: unknown) => void,
): Promise<LitterCount[]> {
  const tried = new Map(COLLECTOR_NAMES.map((name) => [name, settingsToTry(name, sweep)]));
  const cautious = { origin: 'the survey', values: Object.fromEntries(tried) };
  const settings = settingsSchema.parse(mergeLayers([...sweep.layers, cautious]));
  const collectors = enabledCollectors(settings);

  const scan = await scanCluster(reader, { settings, collectors, onlyCounts: true });
  for (const error of scan.errors) fail(error);
  for (const warning of scan.warnings) warn(warning);
  const held = arbitrate(scan.decisions);
  return collectors.map((collector): LitterCount => {
    const countOf = (decision: 'change' | 'block'): number =>
      scan.unlisted
        .filter((each) => each.collector === collector && (each.line === 'blocked') === (decision === 'block'))
        .reduce((sum, { count }) => sum + count, 0) +
      held.filter((each) => each.collector === collector && each.verdict.decision === decision).length;
    return {
      collector,
      count: countOf('change'),
      blocked: countOf('block'),
      state: tried.get(collector) ? 'off' : isTrial(settings, collector) ? 'trial' : 'on',
      tried: tried.get(collector),
      incomplete: scan.incomplete.includes(collector) || undefined,
    };
  });
}

/** Undefined where the policy has switched the collector off, or has set one of its times, even to `disabled`. */
function settingsToTry(name: CollectorName, { settings, layers }: ClusterSweep): LitterCount['tried'] {
  const suggested = COLLECTORS[name].suggestion?.settings;
  const isSet = Object.keys(suggested ?? {}).some((key) => originOf(layers, [name, key]) !== undefined);
  return isSet || !isEnabled(settings, name) ? undefined : suggested;
}

function isTrial(settings: Settings, name: CollectorName): boolean {
  const named = namedKindsOf(settings, name);
  const entries = named.length > 0 ? [...named.keys()] : [undefined];
  return entries.every((entry) => optionsOf(settings, name, entry).isTrial);
}
