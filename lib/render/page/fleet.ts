import { OUTCOMES, type Outcome, type Report } from '../../contract/report.ts';
import { formatCount, plural } from '../counts.ts';
import {
  byConcern,
  describeDuration,
  describeFleet,
  describeStatus,
  namedClusters,
  problemsOf,
  someOf,
  sumKept,
  type NamedCluster,
  type SharedProblem,
} from '../summary.ts';
import { markup, type Markup } from './markup.ts';

/** Further problems are folded away, so that the rest of the page stays in reach. */
const OPEN_PROBLEMS = 6;

export function overview(report: Report): Markup {
  const tiles = OUTCOMES.map((outcome) => tile(outcome, report.totals[outcome]));
  return markup`<header>
  <h1>kubesweep report</h1>
  <p class="muted">${describeFleet(report)} · started ${report.startedAt} · took ${describeDuration(report)}
    · run ${report.runId}</p>
  <p class="verdict ${report.status}"><strong>${report.status}</strong> ${describeStatus(report)}</p>
  <dl class="tiles">${tiles}${tile('kept', sumKept(report.clusters))}</dl>
</header>`;
}

export function problemsSection(report: Report): Markup | undefined {
  const items = [
    ...problemsOf(report, 'errors').map((problem) => problemItem('error', problem)),
    ...problemsOf(report, 'warnings').map((problem) => problemItem('warning', problem)),
  ];
  if (items.length === 0) return undefined;
  const rest = items.slice(OPEN_PROBLEMS);
  const folded = markup`<details>
    <summary>${plural(rest.length, 'more problem')}</summary><ul class="problems">${rest}</ul>
  </details>`;
  return markup`<section>
  <h2>Problems</h2>
  <ul class="problems">${items.slice(0, OPEN_PROBLEMS)}</ul>
  ${rest.length > 0 && folded}
</section>`;
}

export function clustersSection(report: Report): Markup | undefined {
  if (report.clusters.length === 0) return undefined;
  const outcomes = OUTCOMES.filter((outcome) => report.totals[outcome] > 0);
  const counts = [...outcomes, 'kept'].map((name) => markup`<th scope="col" class="number">${name}</th>`);
  const clusters = namedClusters(report).toSorted(byConcern);
  return markup`<section>
  <h2 id="clusters">Clusters</h2>
  <div class="card scroll" role="region" aria-labelledby="clusters" tabindex="0">
    <table aria-labelledby="clusters">
      <thead><tr><th scope="col">Cluster</th><th scope="col">Status</th><th scope="col">Mode</th>${counts}</tr></thead>
      <tbody>${clusters.map((cluster) => clusterRow(cluster, outcomes))}</tbody>
    </table>
  </div>
</section>`;
}

function tile(name: Outcome | 'kept', count: number): Markup {
  return markup`<div class="card ${count > 0 ? name : 'none'}"><dt class="dot">${name}</dt><dd>${formatCount(count)}</dd></div>`;
}

function problemItem(label: 'error' | 'warning', { message, hint, clusters }: SharedProblem): Markup {
  const [some, all] = [someOf(clusters, false), someOf(clusters, true)];
  return markup`<li class="card ${label}">
    <p><strong>${label}</strong> <span class="muted">${some}</span></p>
    <p class="verbatim">${message}</p>
    ${hint && markup`<p class="verbatim fix"><b>Fix:</b> ${hint}</p>`}
    ${some !== all && markup`<details><summary>All ${plural(clusters.length, 'cluster')}</summary>${all}</details>`}
  </li>`;
}

function clusterRow(cluster: NamedCluster, outcomes: readonly Outcome[]): Markup {
  const { label, arn, status, reason, mode, totals } = cluster;
  const counts = [...outcomes.map((outcome) => totals[outcome]), sumKept([cluster])];
  return markup`<tr>
    <th scope="row" title="${arn}">${label}</th>
    <td><span class="dot ${status}">${status}</span>${reason && markup` <small class="muted">${reason}</small>`}</td>
    <td>${mode}</td>
    ${counts.map((count) => markup`<td class="number ${count === 0 && 'muted'}">${formatCount(count)}</td>`)}
  </tr>`;
}
