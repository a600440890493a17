import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { Failure } from '../../lib/base/errors.ts';
import { enabledCollectors } from '../../lib/collectors/index.ts';
import { verdictOn } from '../../lib/inspect/verdict.ts';
import { ApiError } from '../../lib/kube/api-error.ts';
import { DumpReader } from '../../lib/kube/dump/reader.ts';
import { readerOver } from '../../lib/kube/reader-over.ts';
import { choose } from '../../lib/plan/choose.ts';
import { kindsOf } from '../../lib/plan/named-kinds.ts';
import { scanCluster } from '../../lib/plan/scan-cluster.ts';
import { NOW, served, settingsOf, stopClock } from '../collectors/judge.ts';
import { expired, written } from '../plan/verdicts.ts';
import * as make from '../support/fixtures/index.ts';

// Random owner graphs under random policies. What the garbage collector would take is worked out here, apart from the product.

stopClock();
const RUNS = {
  seed: Number(process.env.KUBESWEEP_PROPERTY_SEED || 1),
  numRuns: Number(process.env.KUBESWEEP_PROPERTY_RUNS || 300),
};

const ownerless = (builder) => (id, options) => builder(id, { owner: 'None', ...options });
const BUILDERS = {
  deadPod: ownerless(make.evictedPod),
  runningPod: ownerless(make.runningPod),
  stuckPod: ownerless(make.stuckPod),
  claim: make.persistentVolumeClaim,
  job: (id, options) => make.job(id, { outcome: 'Complete', ...options }),
  deployment: make.deployment,
  configMap: (id, options) => make.configMap(id, {}, options),
  widget: (id, options) => make.addOn('Widget', id, { status: { phase: 'Succeeded' }, ...options }),
  gadget: (id, options) => make.addOn('Gadget', id, options),
};
const KINDS = ['Pod', 'PersistentVolumeClaim', 'Job', 'Deployment', 'ConfigMap', 'Widget', 'Gadget', 'Namespace'];
const CORE = ['Pod', 'PersistentVolumeClaim', 'Job', 'Deployment'];
const NAMED = ['pods', 'pvc', 'jobs', 'deployments', 'configmaps', 'widgets', 'ns'];
const NAMESPACES = ['a', 'b'];

const rarely = fc.nat(7).map((n) => n === 7);
const place = fc.nat(30);
const graphs = fc.record({
  namespaces: fc.tuple(
    ...NAMESPACES.map(() => fc.record({ isExpired: fc.boolean(), isMarked: fc.nat(19).map((n) => n === 19) })),
  ),
  objects: fc.array(
    fc.record({
      sort: fc.constantFrom(...Object.keys(BUILDERS)),
      namespace: fc.constantFrom('a', 'a', 'b'),
      owners: fc.array(fc.record({ place, isController: rarely }), { maxLength: 2 }),
      uses: fc.option(place, { freq: 2 }),
      isExpired: fc.boolean(),
      isMarked: rarely,
      hasFinalizer: fc.nat(15).map((n) => n === 15),
    }),
    { minLength: 4, maxLength: 14, size: 'max' },
  ),
});

const options = {
  mode: fc.constantFrom('apply', 'apply', 'apply', 'plan'),
  namespaces: fc.constantFrom(['*'], ['*'], ['*'], ['a']),
  deleteVolumes: fc.boolean(),
  finalizers: fc.constantFrom([], ['example.com/*']),
  unchecked: fc.constantFrom([], [], ['configmaps'], ['*']),
};
const policies = fc.record({
  pods: fc.record({ ...options, enabled: fc.boolean() }),
  jobs: fc.record({ ...options, completeAfter: fc.constantFrom('1h', 'disabled') }),
  expiry: fc.record({ ...options, resources: fc.subarray(NAMED) }),
  rules: fc
    .array(fc.record({ ...options, resource: fc.constantFrom(...NAMED) }), { maxLength: 3 })
    .map((rules) => rules.map((rule, at) => ({ ...rule, name: `r${at}`, labels: { litter: 'yes' }, after: '1h' }))),
  revisions: fc.constant({ enabled: false }),
  nodes: fc.constant({ enabled: false }),
  limits: fc.constant({ maxChanges: 'disabled' }),
});

function build({ namespaces, objects }, alsoMarked = -1) {
  const common = ({ isExpired, isMarked }, at) => {
    const labels = { ...(isExpired && { litter: 'yes' }), ...((isMarked || at === alsoMarked) && make.KEEP) };
    return isExpired ? expired({ labels }) : { labels, ...written() };
  };
  const all = [
    ...objects.map((each, at) =>
      BUILDERS[each.sort](`${each.namespace}/o${at}`, {
        ...common(each, at),
        finalizers: each.hasFinalizer ? ['example.com/hold'] : undefined,
      }),
    ),
    ...namespaces.map((each, at) => make.namespace(NAMESPACES[at], common(each, objects.length + at))),
  ];
  objects.forEach(({ namespace, owners, uses }, at) => {
    const own = all[at];
    const near = all.filter((other) => other !== own && (other.metadata.namespace ?? namespace) === namespace);
    const references = owners.map((owner, n) =>
      make.ownerReference(near[owner.place % near.length], owner.isController && n === 0),
    );
    own.metadata.ownerReferences = [...new Map(references.map((each) => [each.uid, each])).values()];
    const name = uses === null || own.kind !== 'Pod' ? undefined : near[uses % near.length].metadata.name;
    if (name)
      own.spec.volumes = [
        { name: 'c', configMap: { name } },
        { name: 'v', persistentVolumeClaim: { claimName: name } },
      ];
  });
  return all;
}

/** A dump cannot tell a kind without objects from one that it lacks, so each kind has one that is of no interest. */
const BYSTANDERS = [
  make.namespace('other'),
  make.node('other'),
  ...Object.entries(BUILDERS).flatMap(([sort, builder]) =>
    builder(`other/${sort.toLowerCase()}`, { labels: make.KEEP, ...written() }),
  ),
];

function readerOf(objects, forbidden?: string) {
  const items = [...objects, ...BYSTANDERS].map(served);
  const dump = new DumpReader([{ origin: 'dump', text: JSON.stringify({ apiVersion: 'v1', kind: 'List', items }) }]);
  const refusal = Failure.within('refused', new ApiError({ status: 403, headers: {}, body: Buffer.from('') }, '/'));
  const unless =
    (read) =>
    (resource, ...rest) =>
      resource.kind === forbidden ? Promise.reject(refusal) : dump[read](resource, ...rest);
  return readerOver(dump, { list: unless('list'), get: unless('get') });
}

async function plan(objects, policy, forbidden?: string) {
  const settings = settingsOf(policy);
  const scan = await scanCluster(readerOf(objects, forbidden), {
    settings,
    collectors: enabledCollectors(settings),
    now: NOW,
  });
  return choose(scan, settings.limits).queue;
}

const namesOf = (queue) => queue.map(({ name }) => name);

/** All that goes with one object, even where it has another owner, following only the kinds that `through` allows. */
function along(top, objects, through) {
  const going = new Set([top]);
  for (const { kind, metadata } of going) {
    const isTaken = (other) =>
      other.metadata.ownerReferences?.some(({ uid }) => uid === metadata.uid) ||
      (kind === 'Namespace' && other.metadata.namespace === metadata.name);
    for (const other of objects) if (isTaken(other) && through(other)) going.add(other);
  }
  return [...going];
}

test('adding a mark never makes more go', async () => {
  let spared = 0;
  await fc.assert(
    fc.asyncProperty(graphs, policies, place, async (graph, policy, at) => {
      const before = namesOf(await plan(build(graph), policy));
      const after = namesOf(await plan(build(graph, at % (graph.objects.length + NAMESPACES.length)), policy));
      expect(before).toEqual(expect.arrayContaining(after));
      if (after.length < before.length) spared += 1;
    }),
    RUNS,
  );
  expect(spared).toBeGreaterThan(RUNS.numRuns / 20);
});

test('taking away a right never makes more go', async () => {
  let spared = 0;
  await fc.assert(
    fc.asyncProperty(graphs, policies, fc.constantFrom(...KINDS), async (graph, policy, kind) => {
      const objects = build(graph);
      const [before, after] = [namesOf(await plan(objects, policy)), namesOf(await plan(objects, policy, kind))];
      expect(before).toEqual(expect.arrayContaining(after));
      if (after.length < before.length) spared += 1;
    }),
    RUNS,
  );
  expect(spared).toBeGreaterThan(RUNS.numRuns / 20);
});

test('nothing marked, of a kind that is looked at, is lost', async () => {
  let cascades = 0;
  await fc.assert(
    fc.asyncProperty(graphs, policies, async (graph, policy) => {
      const objects = build(graph);
      for (const { uid, collector, rule } of await plan(objects, policy)) {
        const top = objects.find(({ metadata }) => metadata.uid === uid);
        const { unchecked } = rule ? policy.rules.find(({ name }) => name === rule) : policy[collector];
        const isNamed = ['expiry', 'rules'].includes(collector);
        const isWide = isNamed && ['Namespace', 'Widget'].includes(top.kind);
        const isUnchecked = ({ kind }) => unchecked.includes('*') || (kind === 'ConfigMap' && unchecked.length > 0);
        const isLookedAt = (each) => each === top || CORE.includes(each.kind) || (isWide && !isUnchecked(each));
        const going = along(top, objects, ({ kind }) => isNamed || CORE.includes(kind));
        expect(going.filter((each) => isLookedAt(each) && 'kubesweep/keep' in { ...each.metadata.labels })).toEqual([]);
        if (going.length > 1) cascades += 1;
      }
    }),
    RUNS,
  );
  expect(cascades).toBeGreaterThan(RUNS.numRuns / 20);
});

test('explain agrees with the plan', async () => {
  await fc.assert(
    fc.asyncProperty(graphs, policies, async (graph, policy) => {
      const [objects, settings] = [build(graph), settingsOf(policy)];
      const reader = readerOf(objects);
      const told = [];
      for (const { kind, metadata } of objects) {
        const resource = await reader.resolve(kind);
        const collectors = [];
        for (const name of enabledCollectors(settings))
          if ((await kindsOf(name, settings, reader)).some((each) => each.kind === kind)) collectors.push(name);
        const { verdict, decision } = await verdictOn({ resource, ...metadata }, { settings, collectors }, reader, NOW);
        if (verdict.decision === 'change' && !decision.isTrial) told.push(`${verdict.action} ${metadata.name}`);
      }
      const planned = (await plan(objects, policy)).map(({ verdict, name }) => `${verdict.action} ${name}`);
      expect(told.toSorted()).toEqual(planned.toSorted());
    }),
    { ...RUNS, numRuns: RUNS.numRuns / 3 },
  );
});
