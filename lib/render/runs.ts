import { human } from '../base/duration.ts';
import { shorten } from '../base/text.ts';
import type { RunSummary } from '../store/runs.ts';
import { formatCount } from './counts.ts';
import { describeTotals } from './summary.ts';
import { renderTable } from './table.ts';
import type { Cell } from './table.ts';
import type { Style, Terminal } from './terminal.ts';

const STYLES: Readonly<Record<string, Style>> = { ok: 'good', paused: 'warn' };
/** `kubesweep report` has the whole of it. */
const LONGEST_ERROR = 120;

/** A run's id tells when it began, so no column does. */
export function renderRuns(runs: readonly RunSummary[], terminal: Terminal): string {
  const rows = runs.map(({ runId, status, mode = '', durationMs, clusters, failedClusters, ...run }): Cell[] => [
    runId,
    { text: status, style: STYLES[status] ?? 'bad' },
    mode,
    formatCount(clusters) + (failedClusters > 0 ? ` (${formatCount(failedClusters)} failed)` : ''),
    human(durationMs),
    resultOf(run),
  ]);
  return renderTable(
    ['RUN', 'STATUS', 'MODE', 'CLUSTERS', { header: 'TOOK', optional: true }, 'RESULT'],
    rows,
    terminal,
  );
}

function resultOf({ totals, firstError = '' }: Pick<RunSummary, 'totals' | 'firstError'>): string {
  const error = shorten(firstError, LONGEST_ERROR);
  return [describeTotals(totals, []), error].filter(Boolean).join('; ') || 'no changes';
}
