import { describe, expect, test, vi } from 'vitest';
import { Failure } from '../../lib/base/errors.ts';
import { CORE_KINDS } from '../../lib/cluster/checked-kinds.ts';
import { Facts } from '../../lib/cluster/facts.ts';
import { Allowance } from '../../lib/kube/allowance.ts';
import { ApiError } from '../../lib/kube/api-error.ts';
import { NAMESPACES, SECRETS } from '../../lib/kube/objects/resources.ts';
import { choose } from '../../lib/plan/choose.ts';
import { decide } from '../../lib/plan/decide.ts';
import { scanCluster } from '../../lib/plan/scan-cluster.ts';
import { NOW, settingsOf, stopClock } from '../collectors/judge.ts';
import { ago } from '../support/fixtures/index.ts';
import { several } from '../sweep/run.ts';

// Clusters that are too large to seed in a test, held in memory.

stopClock();

const custom = (kind: string) => ({
  kind,
  group: 'example.com',
  version: 'v1',
  plural: `${kind.toLowerCase()}s`,
  isNamespaced: true,
});
const KINDS = [...CORE_KINDS, NAMESPACES, SECRETS, custom('Widget'), custom('Gadget')];
const managedFields = [{ manager: 'helm', time: ago('30d') }];
const [EXPIRED, LITTER] = [{ 'kubesweep/ttl': '1d' }, { litter: 'yes' }];
const RULE = { name: 'r', resource: 'widgets.example.com', labels: LITTER, after: '1h', mode: 'apply' };

const object = (name: string, more = {}) => ({
  metadata: { name, uid: name, resourceVersion: '1', creationTimestamp: ago('30d'), managedFields, ...more },
});
const widget = (n: number, more = {}) =>
  object(`w${n}`, { namespace: 'a', creationTimestamp: ago(`${900_000 - n}s`), ...more });
const gadgetOwner = (name: string) => [{ apiVersion: 'example.com/v1', kind: 'Gadget', name, uid: name }];

/** A kind that is `forbidden` answers 403. */
async function scan(objects, policy, request = {}) {
  const reads: string[] = [];
  const all = (verb, { kind }) => {
    reads.push(`${verb} ${kind}`);
    if (objects[kind] !== 'forbidden') return objects[kind] ?? [];
    throw Failure.within('cannot read', new ApiError({ status: 403, headers: {}, body: Buffer.alloc(0) }, '/'));
  };
  const reader = {
    now: NOW,
    version: 'v1.34.0',
    isDump: false,
    resolve: async (name) =>
      KINDS.find(({ kind, plural, group }) => [plural, `${plural}.${group}`, `${kind}.${group}`].includes(name)),
    kinds: async () => ({ kinds: KINDS, unanswered: [] }),
    changesSince: async () => undefined,
    isNotInstalled: async () => false,
    until: () => reader,
    get: async (resource, { name }) => all('get', resource).find(({ metadata }) => metadata.name === name),
    async list(resource, { namespace, onPage }, pick) {
      const picked = [];
      for (const [at, item] of all('list', resource).entries()) {
        if (!namespace || item.metadata.namespace === namespace) picked.push(pick(item));
        if (at % 500 === 499) await onPage?.('1');
      }
      return picked.filter((each) => each !== undefined);
    },
  };
  const settings = settingsOf({ ...policy, limits: { maxChanges: 2, ...policy.limits } });
  const result = await scanCluster(reader, { settings, collectors: ['expiry', 'rules'], now: NOW, ...request });
  const { queue, cap } = choose(result, settings.limits);
  return { reads, queue, planned: queue.slice(0, cap).map(({ name }) => name) };
}

test("what one collector blocks does not keep another's later candidates from their turn", async () => {
  const finalizers = ['example.com/hold'];
  const Widget = several(10_100, (n) => widget(n, { finalizers, labels: { ...EXPIRED, ...(n <= 10_050 && LITTER) } }));
  const policy = { expiry: { resources: ['widgets.example.com'], finalizers }, rules: [RULE] };
  expect((await scan({ Namespace: [object('a')], Widget }, policy)).planned).toEqual(['w10051', 'w10052']);
});

test('with one request at a time, decisions can read between the pages of a list', async () => {
  const Namespace = several(2500, (n) => object(`n${String(n).padStart(4, '0')}`, { labels: EXPIRED }));
  const policy = { expiry: { resources: ['namespaces'] }, limits: { concurrency: 1 } };
  expect((await scan({ Namespace }, policy)).planned).toEqual(['n0001', 'n0002']);
});

test('before a write, an owner of a very large kind is got, and the kind is not listed again', async () => {
  const Gadget = several(6000, (n) => object(`g${n}`, { namespace: 'a' }));
  const Widget = several(30, (n) => widget(n, { labels: LITTER, ownerReferences: gadgetOwner(`g${n}`) }));
  const { queue, reads } = await scan(
    { Namespace: [object('a')], Gadget, Widget },
    { unchecked: ['*'], rules: [RULE] },
  );
  Gadget[0].metadata.labels = { 'kubesweep/keep': 'true' };
  reads.length = 0;
  const { verdict } = await decide(queue[0].cases, new Facts(60_000));
  expect([verdict.decision, reads.filter((read) => read.endsWith('Gadget'))]).toEqual(['keep', ['get Gadget']]);
});

test.each([
  ['needs no right', {}, ['pr']],
  ['is still followed up from a marked object', { labels: { 'kubesweep/keep': 'true' } }, []],
])('an owner of an unchecked kind %s', async (_, marks, planned) => {
  const Secret = [object('tls', { namespace: 'prod', ownerReferences: gadgetOwner('issuer'), ...marks })];
  const objects = { Namespace: [object('pr', { labels: EXPIRED }), object('prod')], Secret, Gadget: 'forbidden' };
  const policy = { unchecked: ['*.example.com'], expiry: { resources: ['namespaces'] } };
  expect((await scan(objects, policy)).planned).toEqual(planned);
});

describe.each([{ kind: 'Widget' }, { name: 'other' }])("a reference with an owner's uid and the wrong %j", (wrong) => {
  const [right] = gadgetOwner('g');
  const both = [{ ...right, ...wrong }, right];
  const KEEP = { 'kubesweep/keep': 'true' };
  const Namespace = [object('a')];

  test("hides that owner's mark from none that name it rightly", async () => {
    const Gadget = [object('g', { namespace: 'a', labels: KEEP })];
    const Widget = [both.slice(0, 1), [right], both].map((ownerReferences, n) =>
      widget(n, { labels: LITTER, ownerReferences }),
    );
    expect((await scan({ Namespace, Gadget, Widget }, { unchecked: ['*'], rules: [RULE] })).planned).toEqual(['w0']);
  });

  test('does not hide that a marked object would go along', async () => {
    const Widget = several(2, (n) => widget(n, { labels: LITTER }));
    const Gadget = [object('g', { namespace: 'a', ownerReferences: [{ ...gadgetOwner('w1')[0], kind: 'Widget' }] })];
    const Pod = [object('p', { namespace: 'a', labels: KEEP, ownerReferences: both })];
    expect((await scan({ Namespace, Gadget, Widget, Pod }, { rules: [RULE] })).planned).toEqual(['w2']);
  });
});

test('scans that share their places make few decisions at once beyond them, and all end', async () => {
  const places = new Allowance(1000);
  let fewest = Infinity;
  vi.spyOn(places, 'giveBack').mockImplementation((amount) => {
    fewest = Math.min(fewest, places.left);
    places.take(-amount);
  });
  const objects = { Namespace: [object('a')], Widget: several(1500, (n) => widget(n, { labels: LITTER })) };
  const scans = await Promise.all(several(4, () => scan(objects, { unchecked: ['*'], rules: [RULE] }, { places })));
  expect(scans.map(({ planned }) => planned)).toEqual(several(4, () => ['w1', 'w2']));
  // Each of the three that came later may still decide a hundred.
  expect([fewest, places.left]).toEqual([-300, 1000]);
});
