import { expect, test } from 'vitest';
import { bodyOf } from '../../../lib/apply/restore/body.ts';
import { CLAIMS, SECRETS, VOLUMES } from '../../../lib/kube/objects/resources.ts';

const NOW = Date.parse('2030-03-01T12:00:00Z');

function body(resource, whole, more = {}) {
  const metadata = { name: 'a', uid: 'former', labels: {}, annotations: {}, finalizers: [], ...more };
  return JSON.parse(JSON.stringify(bodyOf(resource, { apiVersion: 'v1', metadata, whole }, NOW)));
}

test('a claim is not tied to its old volume, loses its expiry marks, and is kept for a week', () => {
  const annotations = { 'pv.kubernetes.io/bind-completed': 'yes', 'janitor/ttl': '1d', team: 'shop' };
  const more = {
    annotations,
    labels: { 'kubesweep/ttl': '1d' },
    finalizers: ['kubernetes.io/pvc-protection', 'example.com/own'],
  };
  expect(body(CLAIMS, { spec: { volumeName: 'old', storageClassName: 'gp3' }, status: {} }, more)).toEqual({
    apiVersion: 'v1',
    kind: 'PersistentVolumeClaim',
    metadata: {
      name: 'a',
      labels: {},
      annotations: { team: 'shop', 'kubesweep/keep-until': '2030-03-08', 'kubesweep/restored-from': 'former' },
      finalizers: ['example.com/own'],
    },
    spec: { storageClassName: 'gp3' },
  });
});

test('a volume waits for a claim of the old name', () => {
  const claimRef = { namespace: 'shop', name: 'data', uid: 'old', resourceVersion: '7' };
  expect(body(VOLUMES, { spec: { claimRef } }).spec).toEqual({ claimRef: { namespace: 'shop', name: 'data' } });
});

test('a token is left for Kubernetes to fill in', () => {
  const annotations = { 'kubernetes.io/service-account.uid': 'old', 'kubernetes.io/service-account.name': 'robot' };
  const token = body(
    SECRETS,
    { type: 'kubernetes.io/service-account-token', data: { token: 'b2xk' } },
    { annotations },
  );
  expect([token.data, Object.keys(token.metadata.annotations).filter((key) => key.startsWith('kubernetes'))]).toEqual([
    undefined,
    ['kubernetes.io/service-account.name'],
  ]);
});
