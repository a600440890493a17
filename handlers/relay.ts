import type { Handler } from 'aws-lambda';
import type { RelayReply } from '../lib/contract/relay.ts';
import { relay } from '../lib/lambda/relay.ts';

/** Passes one request of a sweep to the API server in `KUBESWEEP_RELAY_SERVER`. */
export function handler(event?: unknown): Promise<RelayReply> {
  return relay(event, process.env.KUBESWEEP_RELAY_SERVER);
}

handler satisfies Handler;
