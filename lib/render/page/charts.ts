import { compareText, groupBy } from '../../base/collections.ts';
import { causeOf, namespaceOf } from '../../contract/grouping.ts';
import type { Action, Report } from '../../contract/report.ts';
import { formatCount, plural } from '../counts.ts';
import { countsOf, FATES } from '../fates.ts';
import { keptOf } from '../kept.ts';
import { actionsOf, omittedOf } from '../summary.ts';
import { foldedList, markup, type Markup } from './markup.ts';
import { FATE_WORDS, filterAddress, namespaceLabel, workloadLabel } from './words.ts';

const OPEN_BARS = 5;
const MOST_BARS = 50;

/** What the actions of one bar share. */
interface Share {
  name: string;
  note?: string | undefined;
  filters: Parameters<typeof filterAddress>[0];
}

export function litterSection(report: Report): Markup | undefined {
  const actions = actionsOf(report);
  if (actions.length === 0) return undefined;
  const counts = countsOf(actions);
  const legend = FATES.filter((fate) => counts[fate] > 0).map(
    (fate) => markup`<span class="dot ${fate}">${FATE_WORDS[fate].label}</span> `,
  );
  return markup`<section id="litter">
  <div class="heading">
    <h2>Who makes the litter${omittedOf(report) > 0 && ' that is listed'}</h2>
    <p class="legend muted" aria-hidden="true">${legend}</p>
  </div>
  <div class="charts">
    ${ranking('namespace', actions, byNamespace)}${ranking('workload', actions, byWorkload)}${ranking('cause', actions, byCause)}
  </div>
</section>`;
}

export function keptSection(report: Report): Markup | undefined {
  const items = keptOf(report).map(
    ({ count, by, reason, meaning }) => markup`<li>
      <b class="number">${formatCount(count)}</b>
      <span>${by && `${by}: `}${reason} <span class="muted">${meaning !== reason && meaning}</span></span>
    </li>`,
  );
  if (items.length === 0) return undefined;
  return markup`<section><h2 id="kept" tabindex="-1">Why objects were kept</h2><ul class="card reasons">${items}</ul></section>`;
}

function byNamespace(action: Action): Share {
  const namespace = namespaceLabel(action);
  return { name: namespace, filters: { namespace } };
}

function byWorkload(action: Action): Share {
  const workload = workloadLabel(action);
  return { name: workload, note: namespaceOf(action), filters: { namespace: namespaceLabel(action), workload } };
}

function byCause(action: Action): Share {
  const cause = causeOf(action);
  return { name: cause, filters: { cause } };
}

function ranking(noun: string, actions: readonly Action[], shareOf: (action: Action) => Share): Markup {
  const ranked = [...groupBy(actions, (action) => JSON.stringify(shareOf(action)))]
    .toSorted(([a, some], [b, others]) => others.length - some.length || compareText(a, b))
    .map(([, like]) => like);
  const longest = ranked[0]?.length ?? 0;
  const bars = ranked
    .slice(0, MOST_BARS)
    .flatMap((like) => like.slice(0, 1).map((first) => bar(shareOf(first), like, longest)));
  return markup`<section class="card">
    <h3>By ${noun} ${ranked.length > MOST_BARS && markup`<span class="muted">(the top ${MOST_BARS} of ${plural(ranked.length, noun)})</span>`}</h3>
    ${foldedList('chart', bars, OPEN_BARS, `more ${noun}`)}
  </section>`;
}

/** SVG, because the page's policy forbids the style attribute. */
function bar({ name, note, filters }: Share, actions: readonly Action[], longest: number): Markup {
  const counts = countsOf(actions);
  const fates = FATES.filter((fate) => counts[fate] > 0);
  const caption = fates
    .map((fate) => `${formatCount(counts[fate])} ${FATE_WORDS[fate].label.toLowerCase()}`)
    .join(', ');
  const rectangles = fates.map((fate, at) => {
    const start = fates.slice(0, at).reduce((sum, before) => sum + counts[before], 0);
    return markup`<rect class="${fate}" x="${start}" width="${counts[fate]}" height="1"/>`;
  });
  return markup`<li><a href="${filterAddress(filters)}" title="${caption}">
    <span>${name} ${note && markup`<span class="muted">in ${note}</span>`}</span>
    <b class="number">${formatCount(actions.length)}</b>
    <svg viewBox="0 0 ${longest} 1" preserveAspectRatio="none" role="img" aria-label="${caption}">${rectangles}</svg>
  </a></li>`;
}
