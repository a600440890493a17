import { expect, it } from 'vitest';
import { PODS } from '../../lib/kube/objects/resources.ts';
import { redact } from '../../lib/scan/redact.ts';

const SECRET = 'hunter2';
const fromSecret = { name: 'KEY', valueFrom: { secretKeyRef: { name: 'db', key: 'key' } } };
const container = {
  name: 'app',
  image: 'app:1',
  command: ['login', SECRET],
  args: [SECRET],
  env: [{ name: 'PASSWORD', value: SECRET }, fromSecret],
  livenessProbe: { httpGet: { path: '/', httpHeaders: [{ name: 'Authorization', value: SECRET }] } },
  lifecycle: { preStop: { exec: { command: [SECRET] } } },
};
const tolerations = [{ key: 'pool', value: 'batch' }];
const pod = {
  metadata: { name: 'a', annotations: { team: 'café', 'kubectl.kubernetes.io/last-applied-configuration': SECRET } },
  spec: { containers: [container], initContainers: [container], ephemeralContainers: [container], tolerations },
  status: { phase: 'Failed' },
};

it('takes the secrets out of every kind of container, probe and hook, and leaves the rest', () => {
  const left = {
    name: 'app',
    image: 'app:1',
    env: [{ name: 'PASSWORD' }, fromSecret],
    livenessProbe: { httpGet: { path: '/', httpHeaders: [{ name: 'Authorization' }] } },
    lifecycle: { preStop: { exec: {} } },
  };
  expect(redact(PODS, pod, true).object).toEqual({
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name: 'a', annotations: { team: 'café' } },
    spec: { containers: [left], initContainers: [left], ephemeralContainers: [left], tolerations },
    status: { phase: 'Failed' },
  });
});

it('keeps a pod whole where redaction is off', () => {
  expect(redact(PODS, pod, false).object).toEqual({ apiVersion: 'v1', kind: 'Pod', ...pod });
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
    expect(redact(kindOf(kind, plural), holder, redacts)).toEqual({
      redacted: true,
      object: { apiVersion: 'v1', kind, metadata: { name: 'a', labels: { app: 'a' }, annotations: { copy: '' } } },
    });
  },
);
