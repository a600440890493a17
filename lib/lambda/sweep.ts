import type { Report } from '../contract/report.ts';
import { fitReport } from '../fleet/report.ts';
import { sweepFleet } from '../fleet/sweep-fleet.ts';
import type { Invocation } from './invocation.ts';
import { startFromEvent } from './start.ts';

/** Lambda returns at most 6 MB. */
const MOST_REPORT_BYTES = 5_000_000;

/** A whole run in one invocation. */
export async function sweep(input: unknown, invocation: Invocation): Promise<Report> {
  const { telemetry, options } = invocation;
  const { run, event, paused } = await startFromEvent(input, invocation);
  const { report, results } = await sweepFleet(run, { ...options, paused });
  telemetry.run(report, results, run, event);
  return fitReport(report, MOST_REPORT_BYTES);
}
