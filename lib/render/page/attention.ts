import type { Report } from '../../contract/report.ts';
import { piecesOf } from '../advice.ts';
import { formatCount, plural, someOf } from '../counts.ts';
import { blockedOf, nextStepOf, objectOf, type Group, type Row } from '../rows.ts';
import { problemsOf } from '../shared-problems.ts';
import type { SharedProblem } from '../shared-problems.ts';
import { describeAction } from '../summary.ts';
import { foldedList, markup, type Markup } from './markup.ts';
import { filterAddress, withCode } from './words.ts';

// What a person has to act on: problems, and objects that are blocked.

/** Further cards are folded away, so that the rest of the page stays in reach. */
const OPEN_CARDS = 4;
const MOST_NEXT_STEPS = 100;
const NAMES_ON_A_CARD = 5;

export function problemsSection(report: Report): Markup | undefined {
  const cards = [
    ...problemsOf(report, 'errors').map((problem) => problemCard('error', problem)),
    ...problemsOf(report, 'warnings').map((problem) => problemCard('warning', problem)),
  ];
  if (cards.length === 0) return undefined;
  return markup`<section><h2>Problems</h2>${foldedList('notices', cards, OPEN_CARDS, 'more problem')}</section>`;
}

export function blockedSection(rows: readonly Row[], withCluster: boolean): Markup | undefined {
  const groups = blockedOf(rows);
  if (groups.length === 0) return undefined;
  const cards = groups.slice(0, MOST_NEXT_STEPS).map((group) => blockedCard(group, withCluster));
  const all = markup`<a href="${filterAddress({ outcome: 'blocked' })}">List every blocked object with its next step</a>`;
  return markup`<section id="blocked">
  <h2>Blocked, and waiting for a person</h2>
  ${foldedList('notices', cards, OPEN_CARDS, 'more next step')}
  ${groups.length > OPEN_CARDS && markup`<p class="more">${all}</p>`}
</section>`;
}

function problemCard(label: 'error' | 'warning', { message, clusters, ...fix }: SharedProblem): Markup {
  const [some, all] = [someOf(clusters, false), someOf(clusters, true)];
  return markup`<li class="card ${label}">
    <p><strong>${label}</strong> <span class="muted">${some}</span></p>
    <p class="verbatim">${withCode(message)}</p>
    ${fix.hint && markup`<p class="verbatim fix"><b>Fix:</b> ${withCode(fix)}</p>`}
    ${some !== all && markup`<details><summary>All ${plural(clusters.length, 'cluster')}</summary>${all}</details>`}
  </li>`;
}

function blockedCard({ rows, ...first }: Group, withCluster: boolean): Markup {
  const named = rows.slice(0, NAMES_ON_A_CARD).map(({ cluster, action }) => {
    const place = [
      action.namespace && `in ${action.namespace}`,
      withCluster && `on ${cluster}`,
      action.trial && '(on trial)',
    ];
    return markup`<p><b>${objectOf(action)}</b> ${place.filter(Boolean).join(' ')}
      <span class="muted">· ${describeAction(action)}</span></p>`;
  });
  const more = rows.length - named.length;
  const address = filterAddress({
    outcome: 'blocked',
    search: first.step ? piecesOf(first.step).join('') : first.action.reason,
  });
  return markup`<li class="card blocked">
    ${named}
    ${more > 0 && markup`<p><a href="${address}">and ${formatCount(more)} more</a></p>`}
    <p class="verbatim fix"><b>Next step:</b> ${withCode(nextStepOf(first))}</p>
  </li>`;
}
