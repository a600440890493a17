import type { Handler } from 'aws-lambda';
import type { LambdaContext } from '../lib/contract/event.ts';
import type { Report } from '../lib/contract/report.ts';
import { withInvocation } from '../lib/lambda/invocation.ts';
import { sweep } from '../lib/lambda/sweep.ts';

/** Sweeps the fleet and returns the report. It throws only when the run could not start. */
export function handler(event?: unknown, context?: LambdaContext): Promise<Report> {
  return withInvocation(context, (invocation) => sweep(event, invocation));
}

handler satisfies Handler;
