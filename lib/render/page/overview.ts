import type { Report } from '../../contract/report.ts';
import { formatCount, plural } from '../counts.ts';
import { countForced, countsOf, FATES } from '../fates.ts';
import { actionsOf, describeDuration, describeStatus, isPlan, RESUME, sumKept } from '../summary.ts';
import { markup, type Markup } from './markup.ts';
import { FATE_WORDS, filterAddress, withCode } from './words.ts';

interface Tile {
  tone: string;
  label: string;
  count: number;
  unit: string;
  meaning: string;
  href: string;
}

/** "Plan for prod-eu", "Sweep of 3 clusters" */
export function reportTitle(report: Report): string {
  const [only, ...others] = report.clusters;
  if (!only) return 'A run that reached no cluster';
  const what = others.length === 0 ? only.name : plural(report.clusters.length, 'cluster');
  return `${isPlan(report) ? 'Plan for' : 'Sweep of'} ${what}`;
}

export function overview(report: Report): Markup {
  const { startedAt, runId, status } = report;
  const started = startedAt.replace(/T(\d\d:\d\d).*Z$/, ' $1 UTC');
  return markup`<header>
  <p class="brand">kubesweep</p>
  <h1>${reportTitle(report)}</h1>
  <p class="muted">Started <time datetime="${startedAt}">${started}</time>
    · took ${describeDuration(report)} · run ${runId}</p>
  <p class="verdict ${status}"><strong>${status}</strong> ${withCode({ hint: describeStatus(report), commands: [RESUME] })}</p>
  <ul class="tiles">${tilesOf(report)
    .filter(({ count }) => count > 0)
    .map(tile)}</ul>
</header>`;
}

function tilesOf(report: Report): Tile[] {
  const actions = actionsOf(report);
  const counts = countsOf(actions, report.totals);
  const clusters = (status: string, label: string, meaning: string): Tile => {
    const count = report.clusters.filter((cluster) => cluster.status === status).length;
    return { tone: status, label, count, unit: 'cluster', meaning, href: '#clusters' };
  };
  const outcomes = FATES.flatMap((fate): Tile[] => [
    { ...FATE_WORDS[fate], tone: fate, count: counts[fate], unit: 'object', href: filterAddress({ outcome: fate }) },
    {
      tone: 'forced',
      label: 'Of these, forced',
      count:
        fate === 'planned' || fate === 'applied' ? countForced(actions.filter(({ outcome }) => outcome === fate)) : 0,
      unit: 'pod',
      meaning: 'A forced delete does not wait for the node',
      href: filterAddress({ action: 'forceDelete', outcome: fate }),
    },
  ]);
  const kept = sumKept(report.clusters);
  return [
    clusters('failed', 'Failed', 'Could not be swept'),
    clusters('partial', 'Incomplete', 'There may be more litter'),
    ...outcomes,
    {
      tone: 'kept',
      label: 'Kept',
      count: kept,
      unit: 'object',
      meaning: 'Looked at, and left in place',
      href: '#kept',
    },
  ];
}

function tile({ tone, label, count, unit, meaning, href }: Tile): Markup {
  return markup`<li><a class="card ${tone}" href="${href}">
    <span class="dot">${label}</span>
    <span><b>${formatCount(count)}</b> ${unit}${count !== 1 && 's'}</span>
    <small class="muted">${meaning}</small>
  </a></li>`;
}
