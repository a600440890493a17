import { hostname } from 'node:os';
import { Option } from 'commander';
import type { SweepEvent } from '../contract/event.ts';
import type { Report } from '../contract/report.ts';
import type { Run } from '../fleet/run.ts';
import { sweepFleet } from '../fleet/sweep-fleet.ts';
import type { FleetOptions } from '../fleet/sweep-fleet.ts';
import { renderReport } from '../render/report-table.ts';
import { toJson } from '../render/terminal.ts';
import { configOptions, narrowingOptions, outputOption, targetOptions } from './flags.ts';
import type { ConfigFlags, NarrowingFlags, TargetFlags } from './flags.ts';
import { withProgress } from './progress.ts';
import { EXIT, GRACE_MS } from './shell.ts';
import type { Shell } from './shell.ts';

// What `plan` and `apply` share.

export interface SweepFlags extends TargetFlags, ConfigFlags, NarrowingFlags {
  output: 'table' | 'json' | 'html';
  allRows?: boolean;
}

export function sweepOptions(): Option[] {
  const allRows = new Option('--all-rows', 'list every action, however many');
  return [
    ...narrowingOptions(),
    outputOption('table', 'json', 'html'),
    allRows,
    ...targetOptions(),
    ...configOptions(),
  ];
}

export function narrowingOf({ namespace, only }: NarrowingFlags): SweepEvent {
  return { namespaces: namespace, policies: only };
}

export function runSweeps(
  shell: Shell,
  run: Run,
  options: Pick<FleetOptions, 'paused' | 'store' | 'approved'>,
): Promise<Report> {
  return withProgress(shell, run.sweeps.length, async (hooks) => {
    const own = { operator: `kubesweep@${hostname()}`, stop: shell.stop, graceMs: GRACE_MS };
    return (await sweepFleet(run, { ...options, ...hooks, ...own })).report;
  });
}

export async function printReport(
  shell: Shell,
  report: Report,
  { output, allRows = false }: SweepFlags,
): Promise<void> {
  if (output === 'html') shell.print((await import('../render/html.ts')).renderHtml(report));
  else shell.print(output === 'json' ? toJson(report) : renderReport(report, shell.stdout, { allRows }));
  shell.exitCode = report.status === 'ok' ? EXIT.ok : EXIT.notOk;
}
