import { afterAll } from 'vitest';
import type { Report } from '../../../lib/contract/report.ts';
import { fileWith } from '../../cli/helpers.ts';
import { inFolder } from '../../store/stores.ts';
import { runCli, safeEnvironment, start, startControlPlane, waitFor } from '../../support/index.ts';

export const LITTER = { litter: 'yes' };
export const WHOLE = { archive: { redact: false, secrets: true } };

export const rulesFor = (...resources: string[]) =>
  resources.map((resource) => ({ name: resource, resource, labels: LITTER, after: '0s', mode: 'apply' }));

/** A control plane of its own, since these tests make kinds that a reset does not clear. */
export async function useUndoing() {
  const plane = await startControlPlane();
  afterAll(() => plane.stop());
  const KUBECONFIG = plane.kubeconfig();
  const env = await safeEnvironment({ KUBECONFIG });

  async function kubectl(args: string, objects?: object[]) {
    const input = objects && JSON.stringify({ apiVersion: 'v1', kind: 'List', items: objects });
    const { code, stdout, stderr } = await start(plane.programs.kubectl, args.split(' '), { env, input }).done;
    if (code !== 0) throw new Error(stderr);
    return stdout;
  }

  /** Commands over one store. */
  function withStore(store = inFolder(), more = {}) {
    const cli = (args: string, policy?: object) =>
      runCli(
        [
          ...args.split(' '),
          '--store',
          store.location,
          ...(policy ? ['--config', fileWith(JSON.stringify(policy))] : []),
        ],
        { env: { KUBECONFIG, ...more } },
      );
    /** The server's clock has whole seconds, and an object must be older than that. */
    const report = async (command: string, policy: object): Promise<Report> => {
      const serverTime = async () => (await plane.request('GET', '/version')).headers.date;
      const before = await serverTime();
      await waitFor('the next second', async () => (await serverTime()) !== before);
      return JSON.parse((await cli(`${command} -o json`, policy)).stdout);
    };
    return { store, cli, plan: (policy) => report('plan', policy), sweep: (policy) => report('apply --yes', policy) };
  }

  return {
    plane,
    KUBECONFIG,
    kubectl,
    withStore,
    create: (objects: object[]) => kubectl('create -f -', objects),
    read: async (what: string) => JSON.parse(await kubectl(`get ${what} -o json`)),
    names: async (what: string) => (await kubectl(`get ${what} -o name`)).split('\n').filter(Boolean).toSorted(),
  };
}

export const object = (apiVersion: string, kind: string, id: string, { metadata = {}, ...rest } = {}) => {
  const [name, namespace] = id.split('/').toReversed();
  return { apiVersion, kind, metadata: { name, namespace, ...metadata }, ...rest };
};
export const littered = { metadata: { labels: LITTER } };
export const podTemplate = (app: string, spec = {}) => ({
  metadata: { labels: { app } },
  spec: { containers: [{ name: 'app', image: 'registry.example/app' }], ...spec },
});
export const undoByName = ({ clusters: [cluster] }: Report) =>
  Object.fromEntries(cluster!.actions.map(({ name, outcome, undo }) => [name, `${outcome} ${undo}`]));
