import type { Report } from '../contract/report.ts';
import { fitReport } from '../fleet/report-size.ts';
import { skippedReport } from '../fleet/report.ts';
import { sweepFleet } from '../fleet/sweep-fleet.ts';
import type { Invocation } from './invocation.ts';
import { receive, start } from './start.ts';

/** Lambda returns at most 6 MB. */
const MOST_REPORT_BYTES = 5_000_000;

/** A whole run in one invocation. */
export async function sweep(input: unknown, invocation: Invocation): Promise<Report> {
  const { telemetry, options } = invocation;
  const received = await receive(input, invocation);
  if (received.skipped) {
    telemetry.skipped(received.skipped, received.trigger);
    return skippedReport(received.stamp, received.skipped);
  }
  telemetry.setEvent(received.event);
  const { run, paused } = await start(received, invocation);
  const closed = await sweepFleet(run, { ...options, paused });
  telemetry.run(closed, run, received.event);
  return fitReport(closed.report, MOST_REPORT_BYTES);
}
