import { expect, test } from 'vitest';
import { DumpReader } from '../../lib/kube/dump/reader.ts';
import { readerOver } from '../../lib/kube/reader-over.ts';
import { Inventory } from '../../lib/plan/safeguards/inventory.ts';
import { accountFor } from '../../lib/sweep/approved.ts';
import { served, settingsOf } from '../collectors/judge.ts';
import { configMap, deployment, job, runningPod } from '../support/fixtures/index.ts';
import { several } from '../sweep/run.ts';

const dumpOf = (items: object[]) =>
  new DumpReader([
    { origin: 'dump', text: JSON.stringify({ apiVersion: 'v1', kind: 'List', items: items.map(served) }) },
  ]);

function inventoryOf(items: object[], places: (string | undefined)[] = [undefined]) {
  const dump = dumpOf(items);
  const lists: string[] = [];
  const list = (resource, options, pick) => {
    lists.push(`${resource.plural} in ${options.namespace ?? 'all'}`);
    return dump.list(resource, options, pick);
  };
  return { inventory: new Inventory(readerOver(dump, { list }), places), taken: () => lists.splice(0).toSorted() };
}

test.each([
  [10, ['pods in n1']],
  [11, ['pods in all']],
])('with candidates in %i namespaces, what goes along is read as %j', async (count, lists) => {
  const { inventory, taken } = inventoryOf([runningPod('n1/p')]);
  await inventory.in(several(count, (n) => `n${n}`))('n1');
  expect(taken()).toEqual(lists);
});

test('a numerous kind is read again only once one of it would go along, and pods always', async () => {
  const { inventory, taken } = inventoryOf([
    ...several(1001, (n) => [job(`ci/j${n}`), runningPod(`ci/p${n}`)]).flat(),
    deployment('ci/web'),
  ]);
  const contents = await inventory.in(['ci'])('ci');
  taken();

  await contents.refresh();
  expect(taken()).toEqual(['deployments in ci', 'pods in ci']);

  inventory.follow(contents.value.all.filter(({ name }) => name === 'j1'));
  await contents.refresh();
  expect(taken()).toEqual(['deployments in ci', 'jobs in ci', 'pods in ci']);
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
