import { expect, test } from 'vitest';
import { parsePolicy } from '../../lib/config/config.ts';
import { clusterId } from '../../lib/contract/cluster.ts';
import { targetsOf } from '../../lib/fleet/clusters/contexts.ts';
import { planRun } from '../../lib/fleet/run.ts';
import { newStamp } from '../../lib/fleet/start.ts';

const ARN = 'arn:aws:eks:us-east-1:111111111111:cluster/prod';
const EKSCTL = 'prod.us-east-1.eksctl.io';

/** What `apply` would do with each cluster. `contexts` maps a context's name to its cluster entry's. */
function fates(policy: object, contexts: Record<string, string>) {
  const config = parsePolicy({ origin: 'policy', text: JSON.stringify(policy) });
  const loaded = Object.entries(contexts).map(([name, clusterName]) => ({ name, clusterName, endpoint: {} }));
  const { sweeps } = planRun(
    newStamp(),
    config,
    { targets: targetsOf(loaded, config.fleet) },
    { defaultMode: 'apply' },
  );
  return sweeps.map(({ target, mode }) => [clusterId(target.identity), target.skip ?? mode]);
}

test('a protection for one of two contexts of a cluster is not lost by sweeping both', () => {
  const policy = { overrides: [{ match: { name: 'prod-*' }, mode: 'plan' }] };
  expect(fates(policy, { admin: 'one', 'prod-main': 'one', dev: 'two', 'dev-too': 'two' })).toEqual([
    ['admin', 'plan'],
    ['dev', 'apply'],
  ]);
});

test("eksctl's clusters of one name stay apart, and the policy knows them by that name", () => {
  const policy = { overrides: [{ match: { name: 'prod', region: 'eu-*' }, mode: 'plan' }] };
  expect(fates(policy, { a: EKSCTL, b: 'prod.eu-west-1.eksctl.io' })).toEqual([
    [EKSCTL, 'apply'],
    ['prod.eu-west-1.eksctl.io', 'plan'],
  ]);
});

test.each([
  [{ exclude: ['prod'] }, 'kind', 'clusters.exclude leaves it out'],
  [{ include: ['dev'] }, EKSCTL, 'clusters.include leaves it out'],
  [{ regions: ['eu-west-1'] }, EKSCTL, 'clusters.regions leaves it out'],
  [{ accounts: ['222222222222'] }, ARN, 'clusters.accounts leaves it out'],
  [{ tags: { sweep: 'yes' } }, ARN, 'plan'],
  [{ accounts: 'organization', regions: ['us-east-1'] }, ARN, 'apply'],
  [{ accounts: ['111111111111'], excludeAccounts: ['111111111111'] }, ARN, 'clusters.excludeAccounts leaves it out'],
  [{ excludeAccounts: ['222222222222'] }, ARN, 'apply'],
  [{ excludeAccounts: ['222222222222'] }, EKSCTL, 'plan'],
  [{ excludeAccounts: ['222222222222'] }, 'kind', 'apply'],
  [{ accounts: 'organization', organizationalUnits: ['r-ab12'] }, ARN, 'plan'],
  [{ accounts: ['organization', '111111111111'], organizationalUnits: ['r-ab12'] }, ARN, 'apply'],
  [{ accountRegions: { 111111111111: ['eu-west-1'] } }, ARN, 'clusters.accountRegions leaves it out'],
  [{ regions: ['eu-west-1'], accountRegions: { 111111111111: ['us-east-1'] } }, ARN, 'apply'],
  [{ regions: ['eu-west-1'], accountRegions: { 111111111111: ['us-east-1'] } }, EKSCTL, 'plan'],
  [
    { regions: ['eu-west-1'], accountRegions: { 111111111111: ['eu-west-2'] } },
    EKSCTL,
    'clusters.regions leaves it out',
  ],
  [{ include: ['dev'], regions: ['eu-west-1'], tags: { sweep: 'yes' } }, 'kind', 'apply'],
])('under clusters %j, the context prod for %s: %s', (clusters, entry, fate) => {
  expect(fates({ clusters }, { prod: entry })).toEqual([[expect.stringContaining('prod'), fate]]);
});
