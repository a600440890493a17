import { hostname } from 'node:os';
import type { Option } from 'commander';
import type { SweepEvent } from '../contract/event.ts';
import type { Report } from '../contract/report.ts';
import type { Run } from '../fleet/run.ts';
import { sweepFleet } from '../fleet/sweep-fleet.ts';
import type { FleetOptions } from '../fleet/sweep-fleet.ts';
import { someOf } from '../render/counts.ts';
import { renderReport } from '../render/report-table.ts';
import { problemsOf } from '../render/shared-problems.ts';
import { toJson } from '../render/terminal.ts';
import { allRowsOption, configOptions, narrowingOptions, outputOption, targetOptions } from './flags.ts';
import type { ConfigFlags, NarrowingFlags, TargetFlags } from './flags.ts';
import { withProgress } from './progress.ts';
import { EXIT, GRACE_MS } from './shell.ts';
import type { Shell } from './shell.ts';

// What `plan` and `apply` share.

export interface ReportFlags {
  output: keyof typeof FORMATS;
  allRows?: boolean;
}

export type SweepFlags = TargetFlags & ConfigFlags & NarrowingFlags & ReportFlags;

/** The larger renderers are loaded only when they are asked for. */
const FORMATS = {
  table: (report, { stdout }, allRows) => renderReport(report, stdout, { allRows }),
  json: toJson,
  html: async (report) => (await import('../render/html.ts')).renderHtml(report),
  markdown: async (report) => (await import('../render/markdown.ts')).renderMarkdown(report),
  csv: async (report) => (await import('../render/csv.ts')).renderCsv(report),
} satisfies Record<string, (report: Report, shell: Shell, allRows: boolean) => string | Promise<string>>;

export function reportOptions(): Option[] {
  return [outputOption('table', 'json', 'html', 'markdown', 'csv'), allRowsOption()];
}

export function sweepOptions(): Option[] {
  return [...narrowingOptions(), ...reportOptions(), ...targetOptions(), ...configOptions()];
}

export function narrowingOf({ namespace, only }: NarrowingFlags): SweepEvent {
  return { namespaces: namespace, policies: only };
}

export function runSweeps(
  shell: Shell,
  run: Run,
  options: Pick<FleetOptions, 'prefix' | 'paused' | 'store' | 'futureStore' | 'topics' | 'approved' | 'aheadMs'>,
): Promise<Report> {
  return withProgress(shell, run.sweeps.length, async (hooks) => {
    const own = { operator: `kubesweep@${hostname()}`, stop: shell.stop, graceMs: GRACE_MS };
    return (await sweepFleet({ ...run, isByHand: true }, { ...options, ...hooks, ...own })).report;
  });
}

export async function printReport(
  shell: Shell,
  report: Report,
  { output, allRows = false }: ReportFlags,
): Promise<void> {
  shell.print(await FORMATS[output](report, shell, allRows));
  // CSV has no place for problems.
  for (const label of output === 'csv' ? (['warning', 'error'] as const) : []) {
    const told = problemsOf(report, `${label}s`, allRows).map(({ clusters, message, ...fix }) => ({
      message: [someOf(clusters, false), message].filter(Boolean).join(': '),
      ...fix,
    }));
    shell.tell(label, told);
  }
  shell.exitCode = report.status === 'ok' ? EXIT.ok : EXIT.notOk;
}
