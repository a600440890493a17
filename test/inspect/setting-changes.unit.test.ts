import { expect, test } from 'vitest';
import { settingChanges } from '../../lib/inspect/setting-changes.ts';
import { plain, policy } from '../config/read.ts';

const changes = (before: string, after: string) => settingChanges(policy(before), policy(after), []);
const rule = (keys: string, name = 'a') => `{name: ${name}, resource: configmaps, labels: {a: b}, after: 1d, ${keys}}`;
const rules = (...each: string[]) => `rules: [${each.join(', ')}]`;

test.each([
  ['{}', 'limits: {maxChanges: disabled}'],
  ['limits: {abortAbove: 10}', 'limits: {abortAbove: 11}'],
  ['{}', 'deleteVolumes: true'],
  ['{}', 'unchecked: [secrets]'],
  ['mode: plan', 'mode: apply'],
  ['{}', 'mode: apply'],
  ['jobs: {mode: plan}', '{}'],
  ['pods: {enabled: false}', '{}'],
  ['{}', 'pods: {dead: {after: 59m}}'],
  ['{}', 'pods: {stuck: {outageAbove: disabled}}'],
  ['{}', 'jobs: {failedAfter: 30d}'],
  ['{}', 'jobs: {ownerKinds: [None, CronJob]}'],
  ['{}', 'jobs: {deleteManaged: true}'],
  ['{}', 'helm: {keep: 9}'],
  ['{}', 'revisions: {keepRunning: false}'],
  ['revisions: {minNonActiveRevisions: 5}', 'revisions: {minNonActiveRevisions: 4}'],
  ['{}', 'expiry: {resources: [secrets]}'],
  ['{}', 'expiry: {finalizers: [a/b]}'],
  ['freeze: [{days: [Sat]}]', '{}'],
  ['namespaces: {exclude: [a]}', '{}'],
  ['namespaces: {labels: {a: b, c: d}}', 'namespaces: {labels: {a: b}}'],
  ['clusters: {exclude: [prod]}', '{}'],
  ['{}', rules(rule('mode: apply'))],
  [rules(rule('keep: 3')), rules(rule(''))],
])('from %s to %s weakens, and the way back does not', (careful, bold) => {
  expect([changes(careful, bold), changes(bold, careful)]).toMatchObject([[{ weakens: true }], [{ weakens: false }]]);
});

test.each([
  [rules(rule('when: "has(object.data)"')), rules(rule('when: "!has(object.data)"'))],
  ['{}', 'revisions: {retainSinceCreateTime: 30d}'],
  ['{}', 'archive: {redact: false}'],
  ['{}', 'archive: {secrets: true}'],
  ['{}', 'pods: {dead: {rules: [{phase: Failed}]}}'],
])('between %s and %s either may be the bolder, so both ways count as weakening', (a, b) => {
  expect([changes(a, b), changes(b, a)]).toMatchObject([[{ weakens: true }], [{ weakens: true }]]);
});

test('the same settings, written otherwise, are no change', () => {
  const [a, b] = [rule('', 'a'), rule('', 'b')];
  expect(changes(`{${rules(a, b)}}`, `{pods: {dead: {after: 60m}}, ${rules(b, a)}}`)).toEqual([]);
});

test('those that weaken come first, and an override is told though no cluster at hand matches it', () => {
  const after = '{limits: {concurrency: 4}, overrides: [{match: {name: prod}, deleteVolumes: true}]}';
  expect(plain(changes('{}', after))).toEqual([
    { key: 'deleteVolumes', before: false, after: true, weakens: true, where: ['match {name: prod}'] },
    { key: 'limits.concurrency', before: 16, after: 4, weakens: false },
  ]);
});

test('no password or external id is shown', () => {
  const found = changes('{}', '{proxyUrl: "http://me:hunter2@proxy:3128", clusters: {externalId: hunter3}}');
  expect(found.map(({ after }) => after)).toEqual(['***', 'http://***@proxy:3128']);
});
