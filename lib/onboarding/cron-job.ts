import { MINUTE, SECOND } from '../base/duration.ts';
import type { Limits } from '../config/schema.ts';
import type { Mode } from '../contract/event.ts';
import type { Json, k8s } from '../kube/objects/api.ts';

/** Of the Namespace by default, and of the ServiceAccount, the ConfigMap and the CronJob. */
export const RUNNER_NAME = 'kubesweep';

const POLICY_FOLDER = '/etc/kubesweep';
const POLICY_FILE = 'policy.yaml';
/** The image's own user. */
const USER = 1000;
/** For pulling the image, and for winding up after `limits.clusterTimeout`. */
const SLACK_MS = 5 * MINUTE;

export interface Runner {
  image: string;
  schedule: string;
  namespace: string;
  /** As YAML. */
  policy: string;
  mode: Mode;
  limits: Limits;
  store: string | undefined;
  undoKeyArn: string | undefined;
}

type Objects = [Json<k8s.V1Namespace>, Json<k8s.V1ServiceAccount>, Json<k8s.V1ConfigMap>, Json<k8s.V1CronJob>];

/** What sweeps a cluster from inside, but for its rights. */
export function runnerObjects(runner: Runner): Objects {
  const { namespace, schedule, policy, limits } = runner;
  const labels = { 'app.kubernetes.io/managed-by': 'kubesweep' };
  const metadata = { name: RUNNER_NAME, namespace, labels };
  // Another Namespace may hold other pods, which this must not start to refuse.
  const own = namespace === RUNNER_NAME && {
    labels: { ...labels, 'pod-security.kubernetes.io/enforce': 'restricted' },
  };
  const { clusterTimeout } = limits;
  return [
    { apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace, ...own } },
    { apiVersion: 'v1', kind: 'ServiceAccount', metadata },
    { apiVersion: 'v1', kind: 'ConfigMap', metadata, data: { [POLICY_FILE]: policy } },
    {
      apiVersion: 'batch/v1',
      kind: 'CronJob',
      metadata,
      spec: {
        schedule,
        concurrencyPolicy: 'Forbid',
        startingDeadlineSeconds: 300,
        successfulJobsHistoryLimit: 3,
        failedJobsHistoryLimit: 3,
        jobTemplate: {
          spec: {
            // The next scheduled run is the retry.
            backoffLimit: 0,
            activeDeadlineSeconds:
              clusterTimeout === 'disabled' ? undefined : Math.ceil((clusterTimeout.ms + SLACK_MS) / SECOND),
            template: { metadata: { labels: { 'app.kubernetes.io/name': RUNNER_NAME } }, spec: podOf(runner) },
          },
        },
      },
    },
  ];
}

/** It meets the `restricted` level of Pod Security. */
function podOf({ image, mode, store, undoKeyArn }: Runner): Json<k8s.V1PodSpec> {
  const command = mode === 'apply' ? ['apply', '--yes', ...(store ? ['--store', store] : [])] : ['plan'];
  return {
    serviceAccountName: RUNNER_NAME,
    restartPolicy: 'Never',
    enableServiceLinks: false,
    securityContext: {
      runAsNonRoot: true,
      runAsUser: USER,
      runAsGroup: USER,
      seccompProfile: { type: 'RuntimeDefault' },
    },
    containers: [
      {
        name: RUNNER_NAME,
        image,
        args: [...command, '--config', `${POLICY_FOLDER}/${POLICY_FILE}`],
        env: store && undoKeyArn ? [{ name: 'KUBESWEEP_UNDO_KEY_ARN', value: undoKeyArn }] : undefined,
        resources: { requests: { cpu: '100m', memory: '256Mi' }, limits: { memory: '1Gi' } },
        securityContext: {
          allowPrivilegeEscalation: false,
          readOnlyRootFilesystem: true,
          capabilities: { drop: ['ALL'] },
        },
        volumeMounts: [{ name: 'policy', mountPath: POLICY_FOLDER, readOnly: true }],
      },
    ],
    volumes: [{ name: 'policy', configMap: { name: RUNNER_NAME } }],
  };
}
