import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { tempDir } from '../cleanup.ts';
import type { Endpoint } from '../kube/api.ts';
import { start, type Environment, type Finished } from '../process.ts';
import { safeEnvironment } from './environment.ts';

// Each program here runs with mounts of its own, which nothing else on the machine sees.

export function withMount(source: string, target: string, command: string[], env?: Environment): Promise<Finished> {
  const script = 'mount --bind "$1" "$2" && shift 2 && exec "$@"';
  return start('unshare', ['-rm', 'sh', '-c', script, 'sh', source, target, ...command], { env }).done;
}

export function canMount(): Promise<boolean> {
  return withMount(tempDir('run'), '/var/run', ['true']).then(
    ({ code }) => code === 0,
    () => false,
  );
}

/** Runs a command with what the kubelet gives a pod of this cluster, and no kubeconfig. */
export async function runInPod(
  { url, ca }: Endpoint,
  command: string[],
  { token, namespace, env = {} }: { token: string; namespace: string; env?: Environment },
): Promise<Finished> {
  const run = tempDir('run');
  const account = join(run, 'secrets/kubernetes.io/serviceaccount');
  mkdirSync(account, { recursive: true });
  const files = { 'ca.crt': ca, namespace, ...(token && { token }) };
  for (const [name, content] of Object.entries(files)) writeFileSync(join(account, name), content);
  const { hostname, port } = new URL(url);
  const pod = { KUBECONFIG: undefined, KUBERNETES_SERVICE_HOST: hostname, KUBERNETES_SERVICE_PORT: port };
  return withMount(run, '/var/run', command, await safeEnvironment({ ...pod, ...env }));
}
