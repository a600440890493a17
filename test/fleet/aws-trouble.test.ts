import { afterEach, beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { ParameterStore } from '../../lib/aws/parameters.ts';
import { AwsSession } from '../../lib/aws/session.ts';
import { anyOf } from '../../lib/base/abort.ts';
import { parsePolicy } from '../../lib/config/config.ts';
import { discover } from '../../lib/fleet/clusters/discovery.ts';
import { EksAccess } from '../../lib/fleet/clusters/eks-access.ts';
import { startLocalAws, waitFor, type LocalAws } from '../support/index.ts';

// One for each test, since calls that a test gave up on may still arrive during the next.
let aws: LocalAws;
beforeEach(async () => {
  aws = await startLocalAws();
  return () => aws.stop();
});
afterEach(() => void vi.unstubAllEnvs());

function openSession() {
  for (const [name, value] of Object.entries(aws.env)) vi.stubEnv(name, value);
  const ended = new AbortController();
  const session = new AwsSession(anyOf(ended.signal));
  onTestFinished(() => {
    ended.abort();
    session.close();
  });
  return session;
}

/** Gives up on what hangs as soon as `isTime` holds. */
async function discoverUntil(clusters: object, isTime: () => boolean) {
  const { fleet } = parsePolicy({ origin: 'policy', text: JSON.stringify({ clusters }) });
  const giveUp = new AbortController();
  const found = discover(new EksAccess(openSession(), fleet), undefined, anyOf(giveUp.signal));
  await waitFor('the calls that can be made', isTime);
  giveUp.abort(new Error('too late'));
  return found;
}

const listings = (where: string) =>
  aws.calls.filter(({ action, region }) => action === 'ListClusters' && region === where);

test('a region that hangs does not keep the other regions of later accounts from being searched', async () => {
  const accounts = Array.from({ length: 20 }, (_, at) => String(200_000_000_000 + at));
  for (const id of accounts) aws.addAccount(id);
  aws.hook = ({ region }) => ({ hang: region === 'eu-west-1' });

  const found = await discoverUntil(
    { accounts, regions: ['us-east-1', 'eu-west-1'] },
    () => listings('us-east-1').length === 20,
  );

  expect(found.accounts.map(({ id }) => id)).toEqual(accounts);
  // More would mean that the others had waited for a call to time out.
  expect(listings('eu-west-1').length).toBeLessThanOrEqual(16);
});

test("an organization's list that hangs is given up, and holds up no named account", async () => {
  aws.hook = ({ service }) => ({ hang: service === 'organizations' });

  const found = await discoverUntil(
    { accounts: ['organization', aws.account] },
    () => listings('us-east-1').length > 0,
  );

  expect(found.errors).toEqual([{ message: "cannot list the organization's accounts: too late" }]);
  expect(found.accounts.map(({ id }) => id)).toEqual([aws.account]);
});

test('an STS that hangs is given up', async () => {
  aws.hook = ({ service }) => ({ hang: service === 'sts' });

  const found = await discoverUntil({ accounts: [aws.account] }, () => aws.calls.length > 0);

  expect(found.errors).toEqual([{ message: 'cannot learn who we are in AWS: too late' }]);
});

test('a throttled Parameter Store is asked eight times, and the fix names its limit', async () => {
  // Only the last answer throttles, and the jitter is zero, so that the SDK does not wait.
  aws.hook = () => ({ error: aws.calls.length < 8 ? { code: 'InternalServerError', status: 500 } : 'throttle' });
  const random = vi.spyOn(Math, 'random').mockReturnValue(0);
  onTestFinished(() => random.mockRestore());

  await expect(new ParameterStore(openSession()).readAll('/kubesweep')).rejects.toMatchObject({
    hint: expect.stringMatching(/40 reads a second.*`concurrency`/),
  });
  expect(aws.calls).toHaveLength(8);
});

test('a host name that does not exist points to the list of regions', async () => {
  const error = Object.assign(new Error('getaddrinfo ENOTFOUND'), { code: 'ENOTFOUND' });

  await expect(openSession().call('list EKS clusters', '', () => Promise.reject(error))).rejects.toMatchObject({
    kind: 'unreachable',
    hint: expect.stringContaining('clusters.regions'),
  });
});
