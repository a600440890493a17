import { expect, test } from 'vitest';
import { DumpReader } from '../../lib/kube/dump/reader.ts';
import { readerOver } from '../../lib/kube/reader-over.ts';
import { scanCluster } from '../../lib/plan/scan-cluster.ts';
import { accountFor } from '../../lib/sweep/approved.ts';
import { served, settingsOf } from '../collectors/judge.ts';
import { configMap, job, runningPod } from '../support/fixtures/index.ts';
import { several } from '../sweep/run.ts';

const dumpOf = (items: object[]) =>
  new DumpReader([
    { origin: 'dump', text: JSON.stringify({ apiVersion: 'v1', kind: 'List', items: items.map(served) }) },
  ]);

test.each([
  [10, several(10, (n) => `n${n}`).toSorted()],
  [11, [undefined]],
])('with candidates in %i namespaces, the pods that would go along are listed in %j', async (count, expected) => {
  const dump = dumpOf([runningPod('n1/p'), ...several(count, (n) => job(`n${n}/j`, { outcome: 'Complete' }))]);
  const places: string[] = [];
  const list = (resource, options, pick) => {
    if (resource.kind === 'Pod') places.push(options.namespace);
    return dump.list(resource, options, pick);
  };
  const settings = settingsOf({ jobs: { completeAfter: '1h' } });
  await scanCluster(readerOver(dump, { list }), { settings, collectors: ['jobs'] });
  expect(places.toSorted()).toEqual(expected);
});

test("a dump knows an add-on's kind by its objects, and its odd names by its definition", async () => {
  const of = (kind, apiVersion = 'a.example/v1') => ({ apiVersion, kind, metadata: { name: 'x' } });
  const names = { kind: 'Mouse', plural: 'mice', shortNames: ['ms'] };
  const definition = {
    ...of('CustomResourceDefinition', 'apiextensions.k8s.io/v1'),
    spec: { group: 'a.example', names },
  };
  const dump = dumpOf([
    of('Mouse'),
    of('Policy'),
    of('Service', 'serving.knative.dev/v1'),
    of('Box'),
    of('Box', 'b.example/v1'),
    definition,
  ]);
  const kindOf = async (name) => (await dump.resolve(name))?.kind;

  expect(await Promise.all(['mice', 'ms', 'policies.a.example', 'policies.b.example', 'services'].map(kindOf))).toEqual(
    ['Mouse', 'Mouse', 'Policy', undefined, undefined],
  );
  await expect(kindOf('boxes')).rejects.toThrow('could mean boxes.a.example or boxes.b.example');
});

test('what was agreed to at the prompt, and has lapsed, is accounted for in a kind that the policy names', async () => {
  const shown = ['renewed', 'deleted'].map((name) => ({ policy: 'expiry', kind: 'ConfigMap', namespace: 'ci', name }));
  const actions = await accountFor(shown, dumpOf([configMap('ci/renewed', {})]), [], {
    settings: settingsOf({ expiry: { resources: ['cm'] } }),
    collectors: ['expiry'],
  });
  expect(actions.map(({ name, outcome }) => [name, outcome])).toEqual([
    ['renewed', 'changed'],
    ['deleted', 'gone'],
  ]);
});
