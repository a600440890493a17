import type { RequestOptions } from 'node:https';
import { KubeConfig } from '@kubernetes/client-node';
import * as z from 'zod';
import { Failure, InputError } from '../../base/errors.ts';
import type { Credentials, Endpoint } from '../endpoint.ts';
import { proxyFromEnvironment } from './proxy.ts';

// The sign-in from inside a pod. client-node is slow to load, so this module is imported only there.

const CHECK = 'Check that the pod mounts the token of its service account, or give it a kubeconfig.';

/** What client-node leaves in the options of a request, which it types loosely. */
const optionsSchema = z.object({
  ca: z.instanceof(Buffer).transform(String),
  headers: z.object({ Authorization: z.string().trim() }),
});

/** The pod's own cluster, as its service account. */
export function inCluster(): { namespace: string | undefined; endpoint: Endpoint } {
  const config = load();
  const server = config.getCurrentCluster()?.server ?? '';
  if (!URL.canParse(server)) throw new InputError('KUBERNETES_SERVICE_HOST and KUBERNETES_SERVICE_PORT give no URL');
  const hints = {
    unauthorized: async () => `The token of the pod's service account was refused. ${CHECK}`,
    unreachable: 'Check that no NetworkPolicy keeps the pod from the API server.',
  };
  const mounted = config.getContextObject(config.getCurrentContext())?.namespace;
  return {
    namespace: process.env.POD_NAMESPACE || mounted?.trim() || undefined,
    endpoint: { server, proxyUrl: proxyFromEnvironment(new URL(server), process.env), credentials, hints },
  };
}

function load(): KubeConfig {
  const config = new KubeConfig();
  config.loadFromCluster();
  // client-node would send the token in the clear to the ports 80, 8001 and 8080. kubectl never does.
  config.clusters = config.clusters.map((each) => ({ ...each, server: each.server.replace(/^http:/, 'https:') }));
  return config;
}

/** From a new KubeConfig each time, since one would give out the same token for a minute, even after a 401. */
async function credentials(): Promise<Credentials> {
  const options: RequestOptions = {};
  try {
    await load().applyToHTTPSOptions(options);
    const { data } = optionsSchema.safeParse(options);
    if (!data) throw new Error('its token is empty');
    return { headers: { authorization: data.headers.Authorization }, tls: { ca: data.ca } };
  } catch (cause) {
    const { message } = Failure.within("cannot sign in with the pod's service account", cause);
    throw new Failure(message, { cause, kind: 'denied', hint: CHECK });
  }
}
