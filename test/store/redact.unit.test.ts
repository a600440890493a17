import { expect, it } from 'vitest';
import { PODS } from '../../lib/kube/objects/resources.ts';
import { redact } from '../../lib/store/redact.ts';

const SECRET = 'hunter2';
const DIGEST = `sha256:${'a'.repeat(64)}`;
const TIME = '2026-03-01T12:00:00Z';

/** A pod with `secret` in each place that can hold one. With none, it is what the archive should save. */
function podWith(secret?: string) {
  const handler = {
    httpGet: {
      port: 80,
      path: secret && `/ready?token=${secret}`,
      httpHeaders: [{ name: 'Authorization', value: secret }],
    },
    exec: { command: secret && [secret] },
  };
  const container = {
    name: 'app',
    image: `registry.example:5000/app:1@${DIGEST}`,
    resources: { limits: { memory: '1Gi' } },
    command: secret && ['login', secret],
    args: secret && [secret],
    env: [
      { name: 'PASSWORD', value: secret },
      { name: 'KEY', valueFrom: { secretKeyRef: { name: 'db', key: 'key' } } },
    ],
    livenessProbe: { ...handler, periodSeconds: 5 },
    lifecycle: { preStop: handler },
    fieldOfALaterRelease: secret,
  };
  const containerStatuses = [
    {
      name: 'app',
      image: `${secret ? `me:${secret}` : '***'}@registry.example/app@${DIGEST}`,
      restartCount: 3,
      state: { waiting: { reason: 'ErrImagePull', message: secret } },
      lastState: { terminated: { reason: 'OOMKilled', exitCode: 137, finishedAt: TIME, message: secret } },
    },
  ];
  return {
    metadata: {
      name: 'a',
      labels: { app: 'a' },
      ownerReferences: [{ kind: 'ReplicaSet', name: 'web' }],
      annotations: { 'kapp.k14s.io/original': secret ?? '', constructor: secret ?? '', 'kubesweep/keep': 'false' },
      managedFields: secret && [{ manager: secret }],
    },
    spec: {
      nodeName: 'node-2',
      tolerations: [{ key: 'pool', value: 'batch' }],
      containers: [container],
      initContainers: [container],
      ephemeralContainers: [container],
      volumes: [
        { name: 'scratch', emptyDir: { sizeLimit: '1Gi' } },
        { name: 'share', csi: { driver: 'smb', volumeAttributes: secret && { password: secret } } },
        { name: 'old', flexVolume: { options: secret && { password: secret } } },
        { name: 'code', gitRepo: { repository: secret && `https://${secret}@git.example` } },
      ],
    },
    status: {
      phase: 'Failed',
      reason: 'Evicted',
      message: 'The node was low on resource: memory.',
      startTime: TIME,
      conditions: [
        { type: 'DisruptionTarget', status: 'True', message: 'The node was low on resource: memory.' },
        { type: 'example.com/gate', status: 'False', lastTransitionTime: TIME, message: secret },
      ],
      containerStatuses,
      initContainerStatuses: containerStatuses,
      ephemeralContainerStatuses: containerStatuses,
    },
  };
}

const pod = podWith(SECRET);

it('saves what explains an eviction, and no free text that a person or a container wrote', () => {
  const { object } = redact(PODS, pod, { redacts: true });
  expect(object).toEqual({ apiVersion: 'v1', kind: 'Pod', ...podWith() });
  expect(JSON.stringify(object)).not.toContain(SECRET);
});

it('keeps a pod whole where redaction is off', () => {
  expect(redact(PODS, pod, { redacts: false }).object).toEqual({ apiVersion: 'v1', kind: 'Pod', ...pod });
});

const kindOf = (kind, plural) => ({ kind, plural, group: '', version: 'v1', isNamespaced: true });
const holder = { metadata: { name: 'a', labels: { app: 'a' }, annotations: { copy: SECRET } }, data: { key: SECRET } };

it.for([
  ['ConfigMap', 'configmaps', true],
  ['Secret', 'secrets', true],
  ['Secret', 'secrets', false],
])(
  'saves only the metadata of a %s (%s) under redact: %s, without the values of its annotations',
  ([kind, plural, redacts]) => {
    expect(redact(kindOf(kind, plural), holder, { redacts })).toEqual({
      redacted: true,
      object: { apiVersion: 'v1', kind, metadata: { name: 'a', labels: { app: 'a' }, annotations: { copy: '' } } },
    });
  },
);
