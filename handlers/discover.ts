import type { LambdaContext } from '../lib/contract/event.ts';
import type { DiscoverOutput } from '../lib/contract/steps.ts';
import { withInvocation } from '../lib/lambda/invocation.ts';
import { discoverStep } from '../lib/lambda/steps.ts';

/** The first step of a Step Functions run. It takes the same events as `sweep`. */
export function handler(event?: unknown, context?: LambdaContext): Promise<DiscoverOutput> {
  return withInvocation(context, (invocation) => discoverStep(event, invocation));
}
