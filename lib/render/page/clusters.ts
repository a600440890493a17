import type { Report } from '../../contract/report.ts';
import { formatCount } from '../counts.ts';
import { countsOf, FATES, type Fate } from '../fates.ts';
import { actionsOf, byConcern, namedClusters, sumKept, sumOf, type NamedCluster } from '../summary.ts';
import { markup, type Markup } from './markup.ts';
import { FATE_WORDS, filterAddress } from './words.ts';

export function clustersSection(report: Report): Markup | undefined {
  if (report.clusters.length === 0) return undefined;
  const counts = countsOf(actionsOf(report), report.totals);
  const fates = FATES.filter((fate) => counts[fate] > 0);
  const headers = [...fates.map((fate) => FATE_WORDS[fate].label), 'Kept'].map(
    (label) => markup`<th scope="col" class="number">${label}</th>`,
  );
  const clusters = namedClusters(report).toSorted(byConcern);
  return markup`<section>
  <h2 id="clusters" tabindex="-1">Clusters</h2>
  <div class="card scroll" role="region" aria-labelledby="clusters" tabindex="0">
    <table aria-labelledby="clusters">
      <thead><tr><th scope="col">Cluster</th><th scope="col">Status</th><th scope="col">Mode</th>${headers}</tr></thead>
      <tbody>${clusters.map((cluster) => clusterRow(cluster, fates, clusters.length > 1))}</tbody>
    </table>
  </div>
</section>`;
}

function clusterRow(cluster: NamedCluster, fates: readonly Fate[], canFilter: boolean): Markup {
  const { label, arn, status, mode, actions } = cluster;
  const link = canFilter && actions.length > 0 && markup`<a href="${filterAddress({ cluster: label })}">${label}</a>`;
  return markup`<tr>
    <th scope="row" title="${arn}">${link || label}</th>
    <td><span class="dot ${status}">${status}</span></td>
    <td>${mode}</td>
    ${countCells(cluster, fates)}
  </tr>`;
}

/** Zeros would say that a cluster which was never read is clean. */
function countCells(cluster: NamedCluster, fates: readonly Fate[]): Markup {
  const { status, reason, errors, totals, actions } = cluster;
  const kept = sumKept([cluster]);
  if (status !== 'ok' && sumOf(totals) + kept === 0) {
    const why = reason ?? errors[0]?.message;
    return markup`<td class="muted unknown" colspan="${fates.length + 1}">Not counted${why && `: ${why}`}</td>`;
  }
  const counts = countsOf(actions, totals);
  return markup`${[...fates.map((fate) => counts[fate]), kept].map(
    (count) => markup`<td class="number ${count === 0 && 'muted'}">${formatCount(count)}</td>`,
  )}`;
}
