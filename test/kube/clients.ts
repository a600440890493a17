import { onTestFinished } from 'vitest';
import * as z from 'zod';
import { anyOf } from '../../lib/base/abort.ts';
import { NetworkAllowance } from '../../lib/kube/allowance.ts';
import { KubeClient } from '../../lib/kube/client.ts';
import type { ClientOptions } from '../../lib/kube/client.ts';
import type { Endpoint } from '../../lib/kube/endpoint.ts';

export const VERSION = { path: '/version', expect: z.object({ gitVersion: z.string() }) };

/** A client that is closed when the test ends. */
export function clientOf(endpoint: Endpoint, options: Partial<ClientOptions> = {}) {
  const done = new AbortController();
  const defaults = { concurrency: 16, requestTimeout: 'disabled' as const, allowance: new NetworkAllowance() };
  const client = new KubeClient(endpoint, { ...defaults, signal: anyOf(done.signal), ...options });
  onTestFinished(() => {
    done.abort();
    client.close();
  });
  return client;
}

export function endpointOf({ url, ca }: { url: string; ca: string }, token: string): Endpoint {
  const credentials = { headers: { authorization: `Bearer ${token}` }, tls: { ca } };
  return {
    server: url,
    credentials: async () => credentials,
    hints: { unauthorized: async () => 'Sign in.', unreachable: 'Check the firewall.' },
  };
}

/** Calls whatever `stop` the thing has when the test ends. */
export function stopping<T extends { stop: () => Promise<void> }>(thing: T): T {
  onTestFinished(() => thing.stop());
  return thing;
}
