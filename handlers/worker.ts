import type { LambdaContext } from '../lib/contract/event.ts';
import type { WorkerOutput } from '../lib/contract/steps.ts';
import { withInvocation } from '../lib/lambda/invocation.ts';
import { workerStep } from '../lib/lambda/steps.ts';

/** Sweeps one cluster of a Step Functions run. It takes a `WorkerInput`. */
export function handler(event?: unknown, context?: LambdaContext): Promise<WorkerOutput> {
  return withInvocation(context, (invocation) => workerStep(event, invocation));
}
