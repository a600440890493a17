import { hasEnded, kill, start } from '../process.ts';
import { controllerManager } from '../programs/kubernetes.ts';
import { waitFor } from '../wait.ts';
import type { ControlPlane } from './control-plane.ts';

/** kube-controller-manager's names, without the `-controller` at their end. */
export type Controller =
  | 'cronjob'
  | 'daemonset'
  | 'deployment'
  | 'disruption'
  | 'garbage-collector'
  | 'job'
  | 'namespace'
  | 'persistentvolume-binder'
  | 'persistentvolume-protection'
  | 'persistentvolumeclaim-protection'
  | 'pod-garbage-collector'
  | 'replicaset'
  | 'serviceaccount'
  | 'statefulset'
  | 'ttl-after-finished';

/** Runs the real controllers against a control plane, as a user that the audit log leaves out. Gives a way to stop them. */
export async function startControllers(plane: ControlPlane, controllers: Controller[]): Promise<() => Promise<void>> {
  const names = controllers.map((name) => `${name}-controller`);
  const flags = [
    `--kubeconfig=${plane.kubeconfig({ token: plane.tokens.harness })}`,
    `--controllers=${names.join(',')}`,
    '--leader-elect=false',
    '--secure-port=0',
    '--kube-api-qps=1000',
    '--kube-api-burst=1000',
    // The level at which it says that a controller has started.
    '--v=1',
  ];
  const manager = start(await controllerManager(), flags, { env: { GOGC: process.env.GOGC } });
  let log = '';
  manager.child.stderr.on('data', (text: string) => (log += text));
  try {
    await waitFor('the controllers to start', () => {
      if (hasEnded(manager.child)) throw new Error(`kube-controller-manager ended:\n${log.slice(-4000)}`);
      return names.every((name) => log.includes(`"Started controller" controller="${name}"`));
    });
  } catch (error) {
    await kill(manager);
    throw error;
  }
  return () => kill(manager);
}
