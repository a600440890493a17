import { describe, expect, test } from 'vitest';
import { parsePolicy } from '../../lib/config/config.ts';
import { useControlPlane, useLocalAws } from '../support/vitest/use.ts';
import { conditionsOf, deployment, statusesOf } from './deployment.ts';

const plane = await useControlPlane();
const aws = await useLocalAws();
const { policy, sweep, status, takeAlerts } = deployment(aws);

const [HOME, ZERO, THIRD, FOURTH, FIFTH] = [
  '111111111111',
  '012345670123',
  '333333333333',
  '444444444444',
  '555555555555',
];
const [TEAMS, SHOP, EMPTY] = ['ou-ab12-teams000', 'ou-ab12-shop0000', 'ou-ab12-empty000'];
const entered = () =>
  aws.calls
    .filter(({ action }) => action === 'AssumeRole')
    .map(({ input }) => String(input.RoleArn).replaceAll(/\D/g, ''));
const messagesOf = (problems) => problems.map(({ message }) => message);
const read = (clusters: string) => parsePolicy({ origin: 'policy', text: `clusters: { ${clusters} }` }).fleet;

describe('the keys', () => {
  test('an id keeps its leading zero without quotes, and an empty key is none', () => {
    expect(read(`excludeAccounts: [${ZERO}], accountRegions: { ${ZERO}: [eu-west-1] }`)).toMatchObject({
      excludeAccounts: [ZERO],
      accountRegions: { [ZERO]: ['eu-west-1'] },
    });
    expect(read('excludeAccounts: , organizationalUnits: , accountRegions: ')).toEqual(read(''));
  });

  test.each([
    ['excludeAccounts: [1234]', /excludeAccounts.*12 digits/],
    [`organizationalUnits: [${TEAMS}]`, /organizationalUnits.*needs `accounts: organization`/],
    ['accounts: organization, organizationalUnits: [Sandbox]', /the id \(not the name or ARN\)/],
    ['accountRegions: { prod: [eu-west-1] }', /accountRegions\.prod.*12 digits/],
    ['accountRegions: [eu-west-1]', /expected a map such as/],
    [`accountRegions: { ${THIRD}: eu-west-1 }`, /a list of regions/],
    [`accountRegions: { ${THIRD}: [] }`, /name a region, or .*excludeAccounts/],
    [`accounts: [${HOME}], accountRegions: { ${THIRD}: [eu-west-1] }`, /333333333333.*add it to clusters\.accounts/],
  ])('%s is refused', (clusters, cause) => {
    expect(() => read(clusters)).toThrow(cause);
  });
});

describe('which accounts and regions are searched', () => {
  async function organization() {
    aws.addUnit(TEAMS);
    aws.addUnit(EMPTY, TEAMS);
    aws.addUnit(SHOP, TEAMS);
    aws.addAccount(ZERO, { parent: TEAMS });
    aws.addAccount(THIRD, { parent: SHOP });
    aws.addAccount(FOURTH, { parent: SHOP, state: 'SUSPENDED' });
    aws.addAccount(FIFTH);
    const names = { [HOME]: 'home', [ZERO]: 'teams', [THIRD]: 'shop', [FOURTH]: 'closed', [FIFTH]: 'top' };
    for (const [account, name] of Object.entries(names)) await aws.eks.add(name, plane, { account });
  }

  test('a unit gives its active accounts at any depth, each once, beside those that are named', async () => {
    await organization();
    policy({ clusters: { accounts: ['organization', HOME], organizationalUnits: [TEAMS, SHOP] } });

    const report = await sweep();

    expect(statusesOf(report)).toEqual({ home: 'ok', shop: 'ok', teams: 'ok' });
    expect(report).toMatchObject({ status: 'ok', warnings: [] });
    expect(entered().toSorted()).toEqual([ZERO, THIRD]);
  });

  test('the root gives all, an exclusion wins over a name, and an id that does nothing is warned of', async () => {
    await organization();
    policy({
      clusters: {
        accounts: ['organization', THIRD],
        organizationalUnits: ['r-ab12', EMPTY],
        excludeAccounts: [THIRD, '999999999999'],
        accountRegions: { [THIRD]: ['eu-west-1'] },
      },
    });

    const report = await sweep();

    expect(statusesOf(report)).toEqual({ home: 'ok', teams: 'ok', top: 'ok' });
    expect(entered()).not.toContain(THIRD);
    expect(messagesOf(report.warnings)).toEqual([
      expect.stringContaining(`organizationalUnits names ${EMPTY}`),
      expect.stringContaining('excludeAccounts names 999999999999'),
      expect.stringContaining(`accountRegions names ${THIRD}`),
    ]);
  });

  test('a unit that does not exist hides no other', async () => {
    await organization();
    policy({ clusters: { accounts: 'organization', organizationalUnits: ['ou-ab12-mistyped', SHOP] } });

    const report = await sweep();

    expect([report.status, statusesOf(report)]).toEqual(['partial', { shop: 'ok' }]);
    expect(report.errors).toEqual([
      { message: expect.stringContaining('ou-ab12-mistyped'), hint: expect.stringContaining('organizationalUnits') },
    ]);
  });

  test('accountRegions takes the place of a region that the account cannot use, as the error says', async () => {
    aws.addAccount(THIRD);
    await aws.eks.add('ours', plane);
    await aws.eks.add('theirs', plane, { account: THIRD, region: 'eu-west-1' });
    aws.hook = ({ account, region }) =>
      account === THIRD && region === 'us-east-1' ? { error: 'disabledRegion' } : undefined;
    policy({ clusters: { accounts: 'organization' } });
    expect((await sweep()).errors[0]?.hint).toMatch(/clusters\.accountRegions.*clusters\.excludeAccounts/);

    policy({ clusters: { accounts: 'organization', accountRegions: { [THIRD]: ['eu-west-1'] } } });
    const report = await sweep();

    expect([report.status, statusesOf(report)]).toEqual(['ok', { ours: 'ok', theirs: 'ok' }]);
    expect(conditionsOf(status(THIRD)).Ready).toBe('True Ready');
  });

  test('the keys also bind our own account where no account is named', async () => {
    await aws.eks.add('near', plane);
    await aws.eks.add('far', plane, { region: 'eu-west-1' });

    policy({ clusters: { accountRegions: { [HOME]: ['eu-west-1'] } } });
    expect(statusesOf(await sweep())).toEqual({ far: 'ok' });
    policy({ clusters: { excludeAccounts: [HOME] } });
    expect(statusesOf(await sweep())).toEqual({});
  });
});

test('an account that is left out stops holding a red status, and alerts again if it comes back broken', async () => {
  aws.addAccount(ZERO, { roleName: null });
  aws.addAccount(THIRD);
  await aws.eks.add('ours', plane);
  await aws.eks.add('locked', plane, { account: THIRD, user: null });
  const readiness = () => [ZERO, 'locked', 'ours'].map((which) => conditionsOf(status(which)).Ready?.split(' ')[0]);
  const subjects = () => takeAlerts().map((alert) => JSON.stringify(alert).match(/\d+ (not ready|recovered)/g));

  policy({ clusters: { accounts: 'organization' } });
  expect((await sweep()).errors[0]?.hint).toMatch(/clusters\.excludeAccounts.*clusters\.organizationalUnits/);
  expect([readiness(), subjects()]).toEqual([['False', 'False', 'True'], [['2 not ready']]]);

  // Neither of these runs sees the whole fleet.
  aws.hook = ({ service }) => (service === 'organizations' ? { error: 'denied' } : undefined);
  await sweep();
  aws.hook = undefined;
  await sweep({ clusters: [`arn:aws:eks:us-east-1:${HOME}:cluster/ours`] });
  expect(readiness()).toEqual(['False', 'False', 'True']);

  policy({ clusters: { accounts: 'organization', excludeAccounts: [ZERO, THIRD] } });
  expect(await sweep()).toMatchObject({ status: 'ok', errors: [], warnings: [] });
  expect([readiness(), subjects()]).toEqual([['Unknown', 'Unknown', 'True'], []]);
  expect(conditionsOf(status(ZERO)).Ready).toBe('Unknown LeftOut');

  policy({ clusters: { accounts: 'organization' } });
  await sweep();
  expect([readiness(), subjects()]).toEqual([['False', 'False', 'True'], [['2 not ready']]]);
});

test('a local cluster on Outposts is signed in to by its id, and a refused or silent cluster gets the whole fix', async () => {
  await aws.eks.add('local', plane, { localId: '6f1c0d52-8a0e-4b53-9c3e-2f4f5d1b7a90' });
  await aws.eks.add('recreated', plane, { user: null });
  await aws.eks.add('silent', plane, { hook: () => ({ hang: true }) });
  policy({ overrides: [{ match: { name: 'silent' }, limits: { requestTimeout: '200ms' } }] });

  const { clusters } = await sweep();

  expect(clusters.map(({ status: result, errors }) => errors[0]?.hint ?? result)).toEqual([
    'ok',
    expect.stringContaining(
      `aws eks delete-access-entry --region us-east-1 --cluster-name recreated --principal-arn arn:aws:iam::${HOME}:role/kubesweep`,
    ),
    expect.stringMatching(/publicAccessCidrs.*security group/),
  ]);
});
