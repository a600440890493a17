import { execFileSync } from 'node:child_process';
import { describe, expect, test } from 'vitest';
import { dueNote, sweptNote } from '../../../lib/apply/events/notes.ts';
import { change, keep } from '../../../lib/collectors/verdict.ts';
import { cautionsOf } from '../../../lib/config/cautions.ts';
import { grantsFor } from '../../../lib/inspect/grants.ts';
import { metaSchema } from '../../../lib/kube/objects/meta.ts';
import { PODS } from '../../../lib/kube/objects/resources.ts';
import type { Candidate } from '../../../lib/plan/decision.ts';
import { MOST_FOLLOWED, Upcoming } from '../../../lib/plan/forecast/upcoming.ts';
import { keepCommand } from '../../../lib/plan/keep-command.ts';
import { policy, problemsOf, settingsOf } from '../../config/read.ts';

const several = <T>(count: number, make: (n: number) => T) => Array.from({ length: count }, (_, at) => make(at));
const pod = (name: string, cause = 'Evicted: memory', message = 'evicted 3h ago') =>
  ({
    collector: 'pods',
    resource: PODS,
    namespace: 'shop',
    name,
    verdict: { ...change('delete', 'Evicted', message, 0), cause },
  }) as Candidate;

describe('a note', () => {
  test('tells the largest cause first, and the story of an object that is alone', () => {
    expect(sweptNote([pod('c', 'OutOfcpu', 'ended 2h ago'), pod('a'), pod('b')], 'R')).toBe(
      'Deleted 2 Pods (Evicted: memory): a, b. Deleted Pod c (OutOfcpu): ended 2h ago. Run R.',
    );
  });

  test('names fewer objects rather than cut a name', () => {
    const names = several(40, (n) => String(n).padEnd(253, 'x'));
    const taken = names.map((name) => pod(name));
    expect(sweptNote(taken, 'R')).toBe(
      `Deleted 40 Pods (Evicted: memory): ${names.slice(0, 3).join(', ')} and 37 more. Run R.`,
    );
  });

  test('is one line of at most 1,024 bytes, whatever a cluster says', () => {
    const taken = several(90, (n) => pod('a', `\u001B[2J\n${'😀'.repeat(n)}`));
    const note = sweptNote(taken, 'R');
    expect(Buffer.byteLength(note)).toBeLessThanOrEqual(1024);
    expect(note).toMatch(/^Deleted 1 Pod [^\p{Cc}\p{Cs}]+… Run R\.$/u);
  });

  test('keeps the whole command of a notice', () => {
    const name = 'n'.repeat(253);
    const note = dueNote({ object: pod(name, 'é'.repeat(900)), at: Date.parse('2030-01-02T03:04:05.100Z') });
    expect(Buffer.byteLength(note)).toBeLessThanOrEqual(1024);
    expect(note).toMatch(/^kubesweep will delete this Pod after 2030-01-02T03:04:06Z /);
    expect(note.split('To keep it: ')[1]).toBe(`kubectl annotate --overwrite pods/${name} -n shop kubesweep/keep=true`);
  });

  test('gives a shell an odd name as one word', () => {
    const name = `it's $(echo a) b`;
    const command = keepCommand({ resource: PODS, name }, ['rules']).hint.replace('kubectl', String.raw`printf '%s\n'`);
    expect(execFileSync('sh', ['-c', command], { encoding: 'utf8' }).split('\n')[2]).toBe(`pods/${name}`);
  });
});

describe('what is held for notices', () => {
  const meta = (namespace: string, uid: string, owner?: string) =>
    metaSchema.parse({
      namespace,
      name: uid,
      uid,
      resourceVersion: '1',
      creationTimestamp: '2020-01-01T00:00:00Z',
      ownerReferences: owner && [{ apiVersion: 'v1', kind: 'Job', name: owner, uid: owner, controller: true }],
    });

  test('is only what time alone frees before the horizon, once each', () => {
    const upcoming = new Upcoming(100);
    for (const [uid, until] of [
      ['soon', 99],
      ['soon', 99],
      ['late', 100],
      ['never', undefined],
    ] as const)
      upcoming.offer('pods', meta('shop', uid), keep('Waiting', '', until));
    expect(upcoming.take()).toMatchObject({ waiting: [{ uid: 'soon', at: 99 }], dropped: 0 });
  });

  test('is bounded, and a flood crowds out no other namespace or workload', () => {
    const upcoming = new Upcoming(Infinity);
    const flood = 5 * MOST_FOLLOWED;
    upcoming.offer('pods', meta('quiet', 'elsewhere'), keep('Waiting', '', 2 * flood));
    upcoming.offer('pods', meta('loud', 'neighbour', 'other'), keep('Waiting', '', 2 * flood));
    for (let at = flood; at > 0; at -= 1)
      upcoming.offer('pods', meta('loud', `p${at}`, 'flood'), keep('Waiting', '', at));

    const { waiting, dropped } = upcoming.take();
    expect(waiting.map(({ uid }) => uid)).toEqual([
      'p1',
      'elsewhere',
      'neighbour',
      ...several(MOST_FOLLOWED - 3, (n) => `p${n + 2}`),
    ]);
    expect(dropped).toBe(flood + 2 - MOST_FOLLOWED);
  });
});

describe('the policy', () => {
  const override = (events: string, name = 'a') => `{match: {name: ${name}}, events: {${events}} }`;

  test.for([
    ['events: {notice: 1h}', ['p.yaml']],
    ['events: {enabled: false, notice: 1h}', ['p.yaml']],
    ['events: {enabled: true, notice: 1h}', []],
    [`events: {notice: 1h}\noverrides: [${override('enabled: true')}]`, []],
    [`events: {enabled: true}\noverrides: [${override('notice: 1h')}]`, []],
    [`events: {enabled: true, notice: 1h}\noverrides: [${override('enabled: false')}]`, []],
    [`events: {enabled: true}\noverrides: [${override('enabled: false, notice: 1h')}]`, ['p.yaml overrides[0]']],
    [`overrides: [${override('enabled: true')}, ${override('notice: 1h', 'b')}]`, ['p.yaml overrides[1]']],
  ] as const)('%j has an idle notice in %j', ([text, origins]) => {
    expect(cautionsOf(policy(text)).map(({ message }) => message)).toEqual(
      origins.map((origin) => `${origin}: events.notice is set and events.enabled is false, so no notice is given`),
    );
  });

  test('refuses a notice of no time', () => {
    expect(problemsOf(() => policy('events: {enabled: true, notice: 0}')).join()).toContain('must be above 0');
  });

  const ON = 'events: {enabled: true}\nnamespaces: {include: [shop]}';
  test.for([
    ['{}', false, []],
    ['events: {notice: 1h}', false, []],
    ['events: {enabled: true}', false, ['everywhere']],
    ['events: {enabled: true}', true, []],
    [ON, false, ['shop']],
    [`${ON}\nexpiry: {resources: [namespaces]}`, false, ['shop', 'default']],
    [`${ON}\npods: {mode: plan}\nrevisions: {mode: plan}`, false, []],
  ] as const)('%j, read-only %s, may create Events in %j', ([text, readOnly, places]) => {
    const grants = grantsFor([settingsOf(text)], { readOnly }).filter(({ resource }) => resource.kind === 'Event');
    expect(grants.map(({ verb, namespace = 'everywhere' }) => `${verb} ${namespace}`)).toEqual(
      places.map((place) => `create ${place}`),
    );
  });
});
