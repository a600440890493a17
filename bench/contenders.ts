import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import pLimit from 'p-limit';
import { groupBy } from '../lib/base/collections.ts';
import { builtFile, safeEnvironment, tempDir } from '../test/support/index.ts';
import type { ControlPlane, ProxiedRequest } from '../test/support/index.ts';
import type { Endpoint } from '../test/support/kube/api.ts';
import { measure } from './measure.ts';
import type { Measured } from './measure.ts';

/** kubesweep's default. */
const CONCURRENCY = 16;
/** Shared by all laps, so that kubectl has its discovery cache as it would in daily use. */
const KUBECTL_HOME = tempDir('kubectl');

export async function kubesweep(dist: string, kubeconfig: string, ...args: string[]): Promise<Measured> {
  const env = await safeEnvironment({ KUBECONFIG: kubeconfig });
  return measure(process.execPath, [builtFile('cli', dist), ...args], env);
}

/** The flags that give kubesweep a policy. */
export function policyFlags(policy: string): string[] {
  const file = join(tempDir('policy'), 'policy.yaml');
  writeFileSync(file, policy);
  return ['--config', file];
}

/** What a person would run: a look at all objects of a kind, whose output it gives, and a delete of those selected. */
export async function prepareKubectl(
  plane: ControlPlane,
  server: Endpoint,
  { kind, selector, labels = '' }: { kind: string; selector: string; labels?: string },
): Promise<() => Promise<Measured>> {
  const env = await safeEnvironment({ KUBECONFIG: plane.kubeconfig({ server }), HOME: KUBECTL_HOME });
  const kubectl = (...args: string[]): Promise<Measured> => measure(plane.programs.kubectl, args, env);
  await kubectl('api-resources');
  return async () => {
    const got = await kubectl('get', kind, '-A');
    const selectors = [`--field-selector=${selector}`, `--selector=${labels}`];
    const deleted = await kubectl('delete', kind, '-A', ...selectors, '--wait=false');
    return {
      seconds: got.seconds + deleted.seconds,
      cpuSeconds: got.cpuSeconds + deleted.cpuSeconds,
      memory: Math.max(got.memory, deleted.memory),
      stdout: got.stdout,
    };
  };
}

/** Gets the floor ready to repeat a recorded sweep. Preconditions are those of the litter as it is now. */
export async function prepareFloor(
  plane: ControlPlane,
  server: Endpoint,
  recorded: readonly ProxiedRequest[],
): Promise<() => Promise<Measured>> {
  const replay = ({ method, url, headers }: ProxiedRequest): object => ({ method, path: url, accept: headers.accept });
  const isLease = ({ path }: ProxiedRequest): boolean => path.includes('/leases');
  const allReads = recorded.slice(0, recorded.findIndex(isLease));
  const reads = allReads.filter(({ query }) => !query.has('continue'));
  const listOf = ({ path, query }: ProxiedRequest): string => `${path} ${query.get('fieldSelector')}`;
  // Our pages grow, so the floor's must too.
  const replayRead = (first: ProxiedRequest): object => {
    const later = allReads.filter((each) => each.query.has('continue') && listOf(each) === listOf(first));
    return { ...replay(first), limits: later.map(({ query }) => query.get('limit')) };
  };
  // Reads of one kind go side by side, and each kind waits for the one before it.
  const stages = groupBy(reads, ({ path }) => path.replace(/\/namespaces\/[^/]+\/([^/]+)\/.+/, '/$1/one'));
  const deletes = await pLimit(CONCURRENCY).map(
    recorded.filter(({ method }) => method === 'DELETE'),
    async (request) => {
      const { uid, resourceVersion } = (await plane.send('GET', `${request.path}?resourceVersion=0`)).metadata;
      const body = JSON.stringify({ ...JSON.parse(request.body), preconditions: { uid, resourceVersion } });
      return { ...replay(request), body };
    },
  );
  const script = join(tempDir('floor'), 'requests.json');
  writeFileSync(
    script,
    JSON.stringify({
      url: server.url,
      ca: server.ca,
      token: plane.tokens.admin,
      concurrency: CONCURRENCY,
      stages: [...stages.values()].map((stage) => stage.map(replayRead)),
      deletes,
    }),
  );
  return () => measure(process.execPath, [fileURLToPath(new URL('floor.mjs', import.meta.url)), script], {});
}
