import type { LambdaContext } from '../lib/contract/event.ts';
import type { SummarizeOutput } from '../lib/contract/steps.ts';
import { withInvocation } from '../lib/lambda/invocation.ts';
import { summarizeStep } from '../lib/lambda/steps.ts';

/** The last step of a Step Functions run. It takes `{ runId }`, stores the report and sends the alert. */
export function handler(event?: unknown, context?: LambdaContext): Promise<SummarizeOutput> {
  return withInvocation(context, (invocation) => summarizeStep(event, invocation));
}
