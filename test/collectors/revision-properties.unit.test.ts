import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { configuration, KEEP, millis, podAutoscaler, revision, route, service } from '../support/fixtures/index.ts';
import { idOf } from '../support/kube/kinds.ts';
import { deleted, judged, stopClock } from './judge.ts';

stopClock();

// Clusters are generated as plain descriptions. The oracle reads those, and the policy the objects made from them.

const RUNS = { seed: 20_250_601, numRuns: 250 };

const rarely = <T, U>(usual: T, rare: fc.Arbitrary<U>) =>
  fc.oneof({ weight: 9, arbitrary: fc.constant(usual) }, { weight: 1, arbitrary: rare });
const seldom = rarely(false, fc.constant(true));
const age = fc.constantFrom('1s', '15h', '48h', '3d', '9d', '30d');
const duration = fc.constantFrom('0', '1h', '48h', 'disabled');
const index = fc.nat(11);

const anyAutoscaler = fc.record({
  reachability: fc.constantFrom('Unreachable', 'Unreachable', 'Unreachable', 'Reachable', ''),
  active: fc.constantFrom('False', 'False', 'True', 'Unknown', null),
  since: fc.constantFrom('1m', '5m', '15m', '20m', '1d'),
  created: fc.constantFrom('15m', '30d'),
  scale: fc.constantFrom(0, 0, 0, -1, 1),
  class: fc.constantFrom('kpa', 'kpa', 'hpa'),
  behind: seldom,
  delay: fc.constantFrom('0s', '1h'),
});
const anyRevision = fc.record({
  state: rarely('reserve', fc.constantFrom('active', 'pending', '', null)),
  created: age,
  lastActive: fc.option(age, { nil: undefined }),
  lastPinned: fc.option(age, { nil: undefined }),
  ready: fc.boolean(),
  noGc: rarely('false', fc.constantFrom('true', 'True')),
  marked: seldom,
  garbled: seldom,
  autoscaler: fc.option(anyAutoscaler, { nil: undefined, freq: 2 }),
});
const anyFamily = fc.record({
  legacy: fc.boolean(),
  members: fc.array(anyRevision, { minLength: 1, maxLength: 12, size: 'max' }),
  latestReady: index,
  latestCreated: index,
  marked: rarely(undefined, fc.constantFrom('configuration', 'service')),
  behind: seldom,
  references: fc.array(
    fc.record({ to: index, from: fc.constantFrom('Route', 'Service'), in: fc.constantFrom('spec', 'status') }),
    { maxLength: 3 },
  ),
});
const anyPolicy = fc
  .record({
    strategy: fc.constantFrom('auto', 'auto', 'routingState', 'lastPinned'),
    keepRunning: fc.constantFrom(true, true, false),
    retainSinceCreateTime: duration,
    retainSinceLastActiveTime: duration,
    minNonActiveRevisions: fc.constantFrom(0, 0, 1, 3),
    room: fc.constantFrom(0, 2, 1000),
    lastPinned: fc.record({ createDelay: duration, timeout: duration, minimumGenerations: fc.nat(3) }),
  })
  .map(({ room, ...policy }) => ({ ...policy, maxNonActiveRevisions: policy.minNonActiveRevisions + room }));
const anyCluster = fc.record({ families: fc.tuple(anyFamily, anyFamily, anyFamily), policy: anyPolicy });

type Value<A> = A extends fc.Arbitrary<infer T> ? T : never;
type Family = Value<typeof anyFamily>;
type Member = Value<typeof anyRevision>;
type Policy = Value<typeof anyPolicy>;

/** One name twice, and one namespace twice. */
const FAMILIES = ['a/web', 'a/api', 'b/web'];
const labelOf = ({ legacy }: Family, { state }: Member) => (legacy && state === 'reserve' ? null : state);

function objectsOf(family: Family, at: number) {
  const id = FAMILIES[at]!;
  const name = id.slice(2);
  const members = family.members.flatMap((member, n) => {
    const { created, lastActive, lastPinned, ready, autoscaler } = member;
    const garbage = { 'serving.knative.dev/routingStateModified': '?', 'serving.knative.dev/lastPinned': '?' };
    const annotations = { 'serving.knative.dev/no-gc': member.noGc, ...(member.garbled && garbage) };
    const options = { created, lastActive, lastPinned, ready, annotations, labels: member.marked ? KEEP : {} };
    const delay = { 'autoscaling.knative.dev/scaleDownDelay': autoscaler?.delay ?? '' };
    return [
      revision(`${id}-${n}`, { ...options, routingState: labelOf(family, member) }),
      ...(autoscaler ? [podAutoscaler(`${id}-${n}`, { ...autoscaler, annotations: delay })] : []),
    ];
  });
  return [
    ...members,
    configuration(id, {
      latestReady: `${name}-${family.latestReady}`,
      latestCreated: `${name}-${family.latestCreated}`,
      behind: family.behind,
      service: name,
      labels: family.marked === 'configuration' ? KEEP : {},
    }),
    service(id, { annotations: family.marked === 'service' ? KEEP : {} }),
    ...family.references.map((reference, n) =>
      (reference.from === 'Route' ? route : service)(`${id}-router-${n}`, {
        [`${reference.in}Traffic`]: [{ revisionName: `${name}-${reference.to}`, percent: 0 }],
      }),
    ),
  ];
}

function runs(autoscaler: Member['autoscaler']): boolean {
  if (!autoscaler || (autoscaler.class === 'hpa' && autoscaler.reachability === 'Unreachable')) return false;
  const { reachability, behind, active, scale, since, created, delay } = autoscaler;
  return [
    reachability === 'Reachable',
    behind,
    active === 'True',
    scale > 0,
    active === 'Unknown' && millis(since) <= millis('15m'),
    active === null && millis(created) <= millis('15m'),
    active === 'False' && millis(since) < Math.max(millis('5m'), millis(delay)),
  ].includes(true);
}

const usesPins = (family: Family, { strategy }: Policy) =>
  strategy === 'auto' ? family.members.every((each) => labelOf(family, each) === null) : strategy === 'lastPinned';

/** The ids of the Revisions that are not in use, by the documented definition. */
function idle(family: Family, at: number, policy: Policy): string[] {
  return family.members.flatMap((member, n) => {
    const label = labelOf(family, member);
    const isInUse = [
      n === family.latestReady || n === family.latestCreated,
      family.references.some(({ to }) => to === n),
      label === null ? !usesPins(family, policy) : label !== 'reserve',
      member.noGc !== 'false',
      member.marked || family.marked !== undefined,
      member.garbled,
      policy.keepRunning && runs(member.autoscaler),
      family.behind,
    ].includes(true);
    return isInUse ? [] : `${FAMILIES[at]}-${n}`;
  });
}

test('no cluster loses a Revision that is in use, though most lose some', () => {
  const reached = new Set<string>();
  let losers = 0;
  fc.assert(
    fc.property(anyCluster, ({ families, policy }) => {
      const verdicts = Object.entries(judged(families.flatMap(objectsOf), policy));
      const gone = verdicts.flatMap(([id, verdict]) => (verdict.startsWith('delete') ? id : []));
      const spare = families.flatMap((family, at) => idle(family, at, policy));
      expect(gone.filter((id) => !spare.includes(id))).toEqual([]);
      for (const [, verdict] of verdicts) reached.add(verdict.split(' ')[1]!);
      losers += Number(gone.length > 0);
    }),
    RUNS,
  );
  expect(losers).toBeGreaterThan(RUNS.numRuns / 2);
  expect([...reached].toSorted().join(' ')).toBe(
    'ConfigurationBehind Disabled KeepMark LatestCreated LatestReady NeverPinned NoGc NotReserve OverMaximum ' +
      'RecentlyActive RecentlyCreated Routed Running StaleRevision StillRunning UnreadableTime WithinMinimum',
  );
});

test('under routingState, the idle that stay number between the minimum and the maximum', () => {
  fc.assert(
    fc.property(anyFamily, anyPolicy, (generated, anyStrategy) => {
      const family = { ...generated, legacy: false };
      const policy = { ...anyStrategy, strategy: 'routingState' as const };
      const before = idle(family, 0, policy);
      const gone = deleted(objectsOf(family, 0), policy);
      const after = before.filter((id) => !gone.includes(id));
      expect(after.length).toBeGreaterThanOrEqual(Math.min(before.length, policy.minNonActiveRevisions));
      expect(after.length).toBeLessThanOrEqual(policy.maxNonActiveRevisions);
    }),
    RUNS,
  );
});

test('neither the order of a list nor a second pass changes what goes', () => {
  fc.assert(
    fc.property(anyFamily, anyPolicy, (family, policy) => {
      const objects = objectsOf(family, 0);
      const gone = deleted(objects, policy);
      expect(deleted(objects.toReversed(), policy)).toEqual(gone);
      expect(
        deleted(
          objects.filter((object) => !gone.includes(idOf(object))),
          policy,
        ),
      ).toEqual([]);
    }),
    RUNS,
  );
});
