import { meaningOf } from '../../collectors/index.ts';
import { OUTCOMES, totalsOf, type Report } from '../../contract/report.ts';
import { formatCount } from '../counts.ts';
import { describeTotals, keptOf, omittedOf, tally } from '../summary.ts';
import { markup, type Markup } from './markup.ts';

interface Bar {
  reason: string;
  count: number;
  segments: readonly (readonly [className: string, count: number])[];
  /** The segments in words, for those who cannot tell them by colour. */
  caption?: string;
}

export function chartsSection(report: Report): Markup {
  const kept = keptOf(report).map(([reason, count]): Bar => ({ reason, count, segments: [['kept', count]] }));
  const title = omittedOf(report) > 0 ? 'Reasons for the actions listed' : 'Reasons for action';
  return markup`<div class="charts">${chart(title, actionBars(report))}${chart('Reasons to keep', kept)}</div>`;
}

function actionBars({ clusters }: Report): Bar[] {
  const actions = clusters.flatMap((cluster) => cluster.actions);
  return tally(actions.map(({ reason }) => [reason, 1])).map(([reason, count]) => {
    const totals = totalsOf(actions.filter((action) => action.reason === reason));
    const segments = OUTCOMES.map((outcome) => [outcome, totals[outcome]] as const);
    return { reason, count, segments, caption: describeTotals(totals, []) };
  });
}

function chart(title: string, bars: readonly Bar[]): Markup | undefined {
  if (bars.length === 0) return undefined;
  const longest = Math.max(...bars.map(({ count }) => count));
  const items = bars.map(
    ({ reason, count, segments, caption }) => markup`<li>
      <p><b>${reason}</b> <span class="muted">${meaningOf(reason) !== reason && meaningOf(reason)}</span></p>
      <b class="number">${formatCount(count)}</b>
      ${drawing(segments, longest)}
      ${caption && markup`<small class="muted">${caption}</small>`}
    </li>`,
  );
  return markup`<section><h2>${title}</h2><ol class="card chart">${items}</ol></section>`;
}

/** SVG, because the page's policy forbids the style attribute. */
function drawing(segments: Bar['segments'], longest: number): Markup {
  const rectangles: Markup[] = [];
  let start = 0;
  for (const [className, count] of segments) {
    if (count > 0) rectangles.push(markup`<rect class="${className}" x="${start}" width="${count}" height="1"/>`);
    start += count;
  }
  return markup`<svg viewBox="0 0 ${longest} 1" preserveAspectRatio="none" aria-hidden="true">${rectangles}</svg>`;
}
