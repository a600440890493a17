import { advice, command } from '../../base/advice.ts';
import type { Advice } from '../../base/advice.ts';
import type { Report } from '../../contract/report.ts';
import { adviceFor } from '../advice.ts';
import { plural, someOf } from '../counts.ts';
import { namedClusters, sumKept } from '../summary.ts';
import type { NamedCluster } from '../summary.ts';
import { markup, type Markup } from './markup.ts';
import { withCode } from './words.ts';

const ASK = advice`To ask about one, run ${command('kubesweep explain KIND/NAME -n NAMESPACE')} with the same policy.`;

/** Why a filter may find no rows: a note for each cluster, and one for any. The script shows the one that fits. */
export function noRowsNotes(report: Report): Markup {
  const clusters = namedClusters(report);
  const [only, ...others] = clusters;
  const note = (cluster: string, text: Advice): Markup =>
    markup`<p class="fix" data-cluster="${cluster}" hidden>${withCode(text)}</p>`;
  const notes =
    only && others.length === 0
      ? [note('', whyNotIn(only))]
      : [...clusters.map((cluster) => note(cluster.label, whyNotIn(cluster))), note('', whyNotInAny(clusters))];
  return markup`<div id="no-rows" aria-live="polite">${notes}</div>`;
}

function whyNotIn(cluster: NamedCluster): Advice {
  const { label, status, reason, errors, omittedActions = 0 } = cluster;
  const why = reason ?? errors[0]?.message ?? status;
  if (status === 'failed' || status === 'skipped') return { hint: `${label} was not swept, so it has no rows: ${why}` };
  const gaps = [
    status !== 'ok' && `${label} was only partly done, so rows may be missing: ${why}. `,
    omittedActions > 0 && `The report leaves out ${plural(omittedActions, 'action')} of ${label}. `,
  ];
  return advice`${gaps.filter(Boolean).join('')}${describeKept([cluster])} ${adviceFor(cluster, ASK)}`;
}

function whyNotInAny(clusters: readonly NamedCluster[]): Advice {
  const unread = clusters.filter(({ status }) => status !== 'ok').map(({ label }) => label);
  const gap = unread.length > 0 ? `Rows may be missing for ${someOf(unread, false)}. ` : '';
  return { hint: `${gap}${describeKept(clusters)} Choose a cluster for the command that asks about one.` };
}

function describeKept(clusters: readonly NamedCluster[]): string {
  return `An object that stays has no row, and is only counted: ${plural(sumKept(clusters), 'object')} stayed.`;
}
