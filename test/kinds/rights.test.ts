import { expect, test } from 'vitest';
import { parsePolicy } from '../../lib/config/config.ts';
import { rbacFor } from '../../lib/inspect/rbac.ts';
import { ONLY } from './verdicts.ts';

/** Each right as `verb resource`, and `in namespace` where it is in a Role. The Lease is left out. */
function rightsFor(policy: object): string[] {
  const config = parsePolicy({ origin: 'policy', text: JSON.stringify({ ...ONLY, ...policy }) });
  return rbacFor(config, undefined, { group: 'kubesweep', readOnly: false })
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

const writesOf = (policy: object) => rightsFor(policy).filter((right) => !/^(get|list) /.test(right));
const rule = (resource: string, mode?: string) => ({ name: resource, resource, when: 'true', after: '1d', mode });

test('the four ask for nothing while they are off', () => {
  expect(rightsFor({})).toEqual([]);
  expect(
    rightsFor({ jobs: { enabled: false, completeAfter: '1d' }, expiry: { enabled: false, resources: ['cm'] } }),
  ).toEqual([]);
});

test('beside its own kind, one lists only what could go along', () => {
  const along =
    'pods persistentvolumeclaims deployments replicasets statefulsets daemonsets jobs cronjobs services configurations routes revisions';
  expect(rightsFor({ namespaces: { include: ['ci'] }, expiry: { resources: ['secret'] } })).toEqual(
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
  const [{ rules }] = rbacFor(parsePolicy({ origin: 'policy', text }), undefined, { group: 'g', readOnly: false });
  expect(rules.filter(({ verbs }) => verbs.includes('delete'))).toEqual([
    { apiGroups: [''], resources: ['namespaces'], resourceNames: ['a'], verbs: ['get', 'delete'] },
  ]);
});
