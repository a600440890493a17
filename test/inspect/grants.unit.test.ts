import { expect, test } from 'vitest';
import { parsePolicy } from '../../lib/config/config.ts';
import { possibleSettings } from '../../lib/inspect/possible.ts';
import { rbacFor } from '../../lib/inspect/rbac.ts';
import { ONLY } from '../plan/verdicts.ts';

/** Each right as `verb resource`, and `in namespace` where it is in a Role. The Lease is left out. */
function rightsFor(policy: object): string[] {
  const config = parsePolicy({ origin: 'policy', text: JSON.stringify({ ...ONLY, ...policy }) });
  return rbacFor(possibleSettings(config, undefined), { subject: { group: 'kubesweep' }, readOnly: false })
    .flatMap(({ metadata: { namespace }, rules = [] }): string[] =>
      rules.flatMap(({ verbs, resources }) =>
        verbs.flatMap((verb) =>
          resources.map((resource) => `${verb} ${resource}${namespace ? ` in ${namespace}` : ''}`),
        ),
      ),
    )
    .filter((right) => !right.includes('leases'))
    .toSorted();
}

const writesOf = (policy: object) => rightsFor(policy).filter((right) => !/^(get|list|watch) /.test(right));
const rule = (resource: string, mode?: string) => ({ name: resource, resource, when: 'true', after: '1d', mode });

test('the four ask for nothing while they are off', () => {
  expect(rightsFor({})).toEqual([]);
  expect(
    rightsFor({ jobs: { enabled: false, completeAfter: '1d' }, expiry: { enabled: false, resources: ['cm'] } }),
  ).toEqual([]);
});

test('beside its own kind, one lists only what could go along', () => {
  const along =
    'pods persistentvolumeclaims deployments replicasets statefulsets daemonsets jobs cronjobs services configurations routes revisions volumesnapshots controllerrevisions';
  const rights = rightsFor({ namespaces: { include: ['ci'] }, expiry: { resources: ['secret'] } });
  expect(rights.filter((right) => !/^(get|watch) .* in ci/.test(right))).toEqual(
    [
      'get namespaces',
      'list secrets in ci',
      'delete secrets in ci',
      ...along.split(' ').map((kind) => `list ${kind} in ci`),
    ].toSorted(),
  );
});

test.each([
  [{ jobs: { failedAfter: '1d' } }, ['delete jobs']],
  [{ jobs: { failedAfter: '1d', mode: 'plan' } }, []],
  [{ replicaSets: { after: '1d' } }, ['delete replicasets']],
  [{ expiry: { resources: ['ing'], mode: 'plan' } }, []],
  [{ rules: [rule('cm'), rule('pods', 'apply')] }, ['create pods/eviction', 'delete pods']],
  [{ namespaces: { include: ['ci'] }, rules: [rule('pv', 'apply')] }, ['delete persistentvolumes']],
])('%j may write %j', (policy, writes) => {
  expect(writesOf(policy)).toEqual(writes);
});

test.each([
  ['a rule', { rules: [{ ...rule('secrets', 'apply'), namespaces: ['shop'] }] }],
  ['expiry', { expiry: { resources: ['secrets'], namespaces: ['shop'] } }],
])('%s on the Secrets of one namespace needs a Role there, and of the cluster only its Namespaces', (_, policy) => {
  const rights = rightsFor(policy);
  expect(rights.filter((right) => right.includes('secrets'))).toEqual([
    'delete secrets in shop',
    'list secrets in shop',
  ]);
  expect(rights.filter((right) => !right.endsWith(' in shop'))).toEqual(['get namespaces', 'list namespaces']);
});

test('rules on one kind that name many namespaces between them share one list of the cluster', () => {
  const of = (team) => ({ ...rule('cm'), name: team, namespaces: [1, 2, 3, 4, 5, 6].map((n) => `${team}-${n}`) });
  expect(rightsFor({ rules: [of('a')] })).not.toContain('list configmaps');
  expect(rightsFor({ rules: [of('a'), of('b')] })).toContain('list configmaps');
});

test("one layer's namespaces and another's kinds get their rights together", () => {
  const overrides = [
    { match: { name: 'a*' }, expiry: { resources: ['cm'] } },
    { match: { name: '*z' }, expiry: { namespaces: ['etl'] } },
  ];
  expect(writesOf({ expiry: { namespaces: ['ci'] }, overrides })).toEqual([
    'delete configmaps in ci',
    'delete configmaps in etl',
  ]);
});

test('an unchecked kind needs no right', () => {
  const lists = (unchecked) =>
    rightsFor({ unchecked, rules: [rule('cm')] }).filter((right) => right.startsWith('list volumesn'));
  expect([lists([]), lists(['*.k8s.io'])]).toEqual([['list volumesnapshots'], []]);
});

test('a kind that has no namespace can own one, so those are listed', () => {
  expect(rightsFor({ namespaces: { include: ['ci'] }, rules: [rule('pv')] })).toContain('list namespaces');
});

test('two overrides that turn a collector on only together still get its rights', () => {
  const overrides = [
    { match: { name: 'a*' }, jobs: { enabled: true } },
    { match: { name: '*z' }, jobs: { completeAfter: '1d' } },
  ];
  expect(writesOf({ jobs: { enabled: false }, overrides })).toEqual(['delete jobs']);
});

test('where the scope is plain names, only those Namespaces may be deleted', () => {
  const text = JSON.stringify({ namespaces: { include: ['a', 'b'], exclude: ['b'] }, expiry: { resources: ['ns'] } });
  const [{ rules }] = rbacFor(possibleSettings(parsePolicy({ origin: 'policy', text }), undefined), {
    subject: { group: 'g' },
    readOnly: false,
  });
  expect(rules.filter(({ verbs }) => verbs.includes('delete'))).toEqual([
    { apiGroups: [''], resources: ['namespaces'], resourceNames: ['a'], verbs: ['get', 'delete'] },
  ]);
});
