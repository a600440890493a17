import type { Advice } from '../../base/advice.ts';
import { groupBy, unique } from '../../base/collections.ts';
import { COLLECTOR_NAMES, COLLECTORS } from '../../collectors/index.ts';
import type { ClusterSurvey, KindCount, LitterCount, Stuck, Survey } from '../../contract/survey.ts';
import { adviceFor } from '../advice.ts';
import { formatCount, plural, someOf, tally } from '../counts.ts';
import { namedClusters } from '../summary.ts';

// What a survey says in sum, worded once for every format.

export interface Overview {
  /** Those that answered, the fullest first. */
  clusters: (ClusterSurvey & { label: string })[];
  heading: string;
  kinds: KindCount[];
  litter: LitterRow[];
  stuck: (Omit<Stuck, 'hint'> & Advice & { cluster: string })[];
  /** About the large kinds that no collector covers, if there are any. */
  uncovered: string | undefined;
}

export interface LitterRow extends Pick<LitterCount, 'collector' | 'count' | 'blocked'> {
  /** The count, or what is known of it. */
  found: string;
  takes: string;
  state: string;
  /** What it would take in the clusters where it is off. */
  untapped: number;
}

/** The words that repeat the survey's flags in another command. */
export interface Flags {
  target: string;
  policy: string;
  /** Where the suggested policy should be saved. */
  file: string;
  /** What must stay beside `--config` for the clusters' own parameters to apply. */
  parameters: string;
}

export function overviewOf(survey: Survey): Overview {
  const clusters = namedClusters(survey)
    .filter(({ kinds, litter }) => kinds.length + litter.length > 0)
    .toSorted((a, b) => (b.storageBytes ?? 0) - (a.storageBytes ?? 0));
  const kinds = sumKinds(clusters.flatMap((each) => each.kinds));
  const large = kinds
    .filter(({ needsRule }) => needsRule)
    .map(({ resource, count }) => `${resource} (${formatCount(count)})`);
  return {
    clusters,
    heading: headingOf(clusters, survey.clusters.length),
    kinds,
    litter: sumLitter(clusters.flatMap((each) => each.litter)),
    stuck: clusters.flatMap((cluster) =>
      cluster.stuck.map((each) => ({ ...each, ...adviceFor(cluster, each), cluster: cluster.label })),
    ),
    uncovered:
      large.length > 0 ? `No collector covers ${someOf(large, false)}. A rule can, if they are litter.` : undefined,
  };
}

function headingOf(clusters: Overview['clusters'], asked: number): string {
  const [fullest] = clusters;
  if (!fullest) return 'No cluster was surveyed.';
  const objects = plural(sumCounts(clusters.flatMap(({ kinds }) => kinds)), 'object');
  const size = fullest.storageBytes === undefined ? undefined : describeStorage(fullest);
  if (asked === 1)
    return `${fullest.label} holds ${objects}. ${size ? `etcd is at ${size}.` : "etcd's size is not known."}`;
  const which = clusters.length < asked ? `${clusters.length} of ${asked} clusters` : plural(asked, 'cluster');
  return `There are ${objects} in ${which}.${size ? ` The largest etcd is that of ${fullest.label}, at ${size}.` : ''}`;
}

/** "2.1 GiB, 26% of 8.0 GiB" */
export function describeStorage({ storageBytes, quotaBytes }: ClusterSurvey): string {
  if (storageBytes === undefined) return 'unknown';
  const share = quotaBytes ? `, ${Math.round((100 * storageBytes) / quotaBytes)}% of ${inBytes(quotaBytes)}` : '';
  return inBytes(storageBytes) + share;
}

function inBytes(bytes: number): string {
  const mebibytes = bytes / 1024 ** 2;
  return mebibytes < 1000 ? `${mebibytes.toFixed(1)} MiB` : `${(mebibytes / 1024).toFixed(1)} GiB`;
}

export function sumCounts(counts: readonly { count: number }[]): number {
  return counts.reduce((sum, { count }) => sum + count, 0);
}

function sumKinds(all: readonly KindCount[]): KindCount[] {
  const byResource = groupBy(all, ({ resource }) => resource);
  return tally(all.map(({ resource, count }) => [resource, count])).map(([resource, count]) => {
    const own = byResource.get(resource) ?? [];
    const collectors = unique(own.flatMap((each) => each.collectors));
    return { resource, count, collectors, needsRule: own.some(({ needsRule }) => needsRule) || undefined };
  });
}

/** The most litter first. */
function sumLitter(all: readonly LitterCount[]): LitterRow[] {
  const rows = COLLECTOR_NAMES.flatMap((collector): LitterRow[] => {
    const own = all.filter((each) => each.collector === collector);
    if (own.length === 0) return [];
    const count = sumCounts(own);
    const blocked = own.reduce((sum, each) => sum + each.blocked, 0);
    const isWhole = own.every(({ incomplete }) => !incomplete);
    const found = isWhole ? formatCount(count) : count > 0 ? `${formatCount(count)}+` : 'unknown';
    const untapped = sumCounts(own.filter(({ state }) => state === 'off'));
    return [
      { collector, count, blocked, found, takes: COLLECTORS[collector].takes, state: describeState(own), untapped },
    ];
  });
  return rows.toSorted((a, b) => b.count - a.count);
}

function describeState(own: readonly LitterCount[]): string {
  const states = tally(own.map(({ state }) => [state, 1]));
  return states.map(([state, count]) => (states.length > 1 ? `${state} in ${count}` : state)).join(', ');
}

/** "helm (after: 30d)", for each collector that is off and found something. */
export function describeUntapped({ litter }: Overview): string | undefined {
  const off = COLLECTOR_NAMES.filter((name) =>
    litter.some(({ collector, untapped }) => collector === name && untapped),
  );
  const settings = off.flatMap((name) =>
    Object.entries(COLLECTORS[name].suggestion?.settings ?? {}).map(([key, value]) => `${name}.${key}: ${value}`),
  );
  const count = litter.reduce((sum, { untapped }) => sum + untapped, 0);
  return count > 0
    ? `Collectors that are off would take ${plural(count, 'object')}, with ${settings.join(', ')}.`
    : undefined;
}

/** The commands to run next, each with what it is for. */
export function nextCommands({ litter }: Overview, { target, policy, file, parameters }: Flags): [string, string][] {
  const command = (...words: string[]): string => ['kubesweep', ...words].filter(Boolean).join(' ');
  if (litter.some(({ untapped }) => untapped > 0)) {
    return [
      [`${command('survey', target, policy, '--suggest')} > ${file}`, 'adds them, as trials'],
      [command('plan', target, '--config', file, parameters), 'lists what would go'],
    ];
  }
  const hasLitter = litter.some(({ count, blocked }) => count + blocked > 0);
  return hasLitter ? [[command('plan', target, policy), 'lists the litter']] : [];
}

/** For when there is no command to run. Only a survey that saw everything may say that there is nothing. */
export function describeNothing({ litter }: Overview, survey: Survey): string {
  const isWhole =
    litter.every(({ found }) => found === '0') &&
    survey.clusters.every((cluster) => cluster.litter.length > 0) &&
    [survey, ...survey.clusters].every(({ errors }) => errors.length === 0);
  return isWhole ? 'There is no litter to sweep.' : 'No litter was found in what could be read.';
}
