import { randomBytes, randomUUID } from 'node:crypto';
import { ago } from '../../test/support/index.ts';
import type { ControlPlane } from '../../test/support/index.ts';
import { Mould } from './mould.ts';

export const HASH = '7d9f8b6c5d';
const HUGE_BYTES = 544_000;

/** What differs from pod to pod. */
export const SLOT = {
  namespace: 'team-xxxx',
  app: 'webapp-x',
  suffix: 'yyyyyyy',
  owner: randomUUID(),
  container: 'c'.repeat(64),
  address: '10.100.100.100',
};

/** A huge pod is an evicted one with a long argument that hardly compresses. */
export type PodShape = 'running' | 'evicted' | 'huge';

/** A Deployment's pod as a controller creates it and a kubelet reports on it, with the managed fields of both. */
export async function podMould(plane: ControlPlane, kind: PodShape): Promise<Mould> {
  const image = 'registry.example/shop/checkout:2.41.0';
  const probe = { httpGet: { path: '/healthz', port: 8080 }, periodSeconds: 10 };
  const pod = {
    apiVersion: 'v1',
    kind: 'Pod' as const,
    metadata: {
      name: `${SLOT.app}-${HASH}-${SLOT.suffix}`,
      namespace: SLOT.namespace,
      labels: {
        'app.kubernetes.io/name': SLOT.app,
        'app.kubernetes.io/version': '2.41.0',
        'pod-template-hash': HASH,
      },
      annotations: { 'prometheus.io/scrape': 'true', 'prometheus.io/port': '9090' },
      ownerReferences: [
        { apiVersion: 'apps/v1', kind: 'ReplicaSet', name: `${SLOT.app}-${HASH}`, uid: SLOT.owner, controller: true },
      ],
    },
    spec: {
      nodeName: 'node-1',
      containers: [
        {
          name: 'app',
          image,
          ports: [{ name: 'http', containerPort: 8080 }],
          env: ['LOG_LEVEL', 'REGION', 'QUEUE_URL', 'DATABASE_HOST'].map((name) => ({
            name,
            value: `${name.toLowerCase()}.example`,
          })),
          args: kind === 'huge' ? [randomBytes(HUGE_BYTES / 2).toString('hex')] : undefined,
          resources: { requests: { cpu: '100m', memory: '256Mi' }, limits: { memory: '256Mi' } },
          readinessProbe: probe,
          livenessProbe: probe,
          volumeMounts: [{ name: 'config', mountPath: '/etc/checkout' }],
        },
      ],
      volumes: [{ name: 'config', configMap: { name: 'checkout' } }],
    },
  };
  const isRunning = kind === 'running';
  const state = isRunning
    ? { running: { startedAt: ago('2d') } }
    : { terminated: { exitCode: 137, reason: 'Error', startedAt: ago('2d'), finishedAt: ago('3h') } };
  const status = {
    ...(isRunning
      ? { phase: 'Running' }
      : { phase: 'Failed', reason: 'Evicted', message: 'The node was low on resource: memory.' }),
    startTime: ago('2d'),
    hostIP: '10.0.0.1',
    podIP: SLOT.address,
    conditions: ['PodReadyToStartContainers', 'Initialized', 'Ready', 'ContainersReady', 'PodScheduled'].map(
      (type) => ({
        type,
        status: isRunning || /Initialized|Scheduled/.test(type) ? 'True' : 'False',
        lastTransitionTime: ago('3h'),
      }),
    ),
    containerStatuses: [
      {
        name: 'app',
        image,
        imageID: `registry.example/shop/checkout@sha256:${'ab'.repeat(32)}`,
        containerID: `containerd://${SLOT.container}`,
        ready: isRunning,
        restartCount: 0,
        state,
      },
    ],
  };
  return Mould.of(plane, pod, status);
}
