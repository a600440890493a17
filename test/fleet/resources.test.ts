import { expect, onTestFinished, test } from 'vitest';
import { AwsSession } from '../../lib/aws/session.ts';
import { parsePolicy } from '../../lib/config/config.ts';
import { RunMemory } from '../../lib/fleet/run-memory.ts';
import { planRun } from '../../lib/fleet/run.ts';
import { newStamp } from '../../lib/fleet/start.ts';
import { runSweep } from '../../lib/fleet/sweep-fleet.ts';
import { evictedPod, runningPod, startFaultProxy, waitFor } from '../support/index.ts';
import { useControlPlane } from '../support/vitest/use.ts';

const plane = await useControlPlane();
const KB = 1024;
const stop = new AbortController().signal;

test('a cluster that finds no room writes nothing, and is swept whole once there is some', async () => {
  const dead = Array.from({ length: 40 }, (_, at) => `dead-${String(at).padStart(2, '0')}`);
  await plane.seed([dead.map((name) => evictedPod(`shop/${name}`)), runningPod('shop/alive')]);
  const proxy = await startFaultProxy(plane);
  onTestFinished(proxy.stop);
  const endpoint = {
    server: proxy.url,
    credentials: async () => ({ tls: { ca: proxy.ca }, headers: { authorization: `Bearer ${plane.tokens.admin}` } }),
    hints: { unauthorized: async () => '', unreachable: '' },
  };
  const fleet = { targets: [{ identity: { name: 'prod' }, endpoint }] };
  const run = planRun(newStamp(), parsePolicy({ origin: 'policy', text: '{}' }), fleet, { defaultMode: 'apply' });
  const budget = new RunMemory(stop, {
    small: 250 * KB,
    starting: 500 * KB,
    reviving: 500 * KB,
    large: 50 * KB,
    turnMs: 1e9,
  });
  let endOther = () => {};
  void budget.run((room) => (room.hold(50 * KB), new Promise<void>((end) => (endOther = end))));
  const told: string[] = [];
  const onSwept = ({ report }: { report: { status: string } }) => void told.push(report.status);

  const sweeping = runSweep(run, run.sweeps[0]!, { operator: 'test', stop, graceMs: 1000, onSwept }, budget);
  await waitFor('the first list', () => proxy.requests.some(({ path, status }) => path.endsWith('/pods') && status));
  // The third can start only when the sweep has given its place back.
  await budget.run(async () => {});
  expect([proxy.requests.filter(({ method }) => method !== 'GET'), told]).toEqual([[], []]);

  endOther();
  const { report } = await sweeping;

  expect(report.actions.map(({ name, outcome }) => `${name} ${outcome}`).toSorted()).toEqual(
    dead.map((name) => `${name} applied`),
  );
  expect([told, await plane.names('Pod')]).toEqual([['ok'], ['shop/alive']]);
});

test('running out of files in a call to AWS is not blamed on the network', async () => {
  const noFiles = Object.assign(new Error('connect EMFILE'), { code: 'EMFILE' });
  await expect(new AwsSession(stop).call('write it', 'Allow it.', () => Promise.reject(noFiles))).rejects.toMatchObject(
    {
      message: 'cannot write it: kubesweep ran out of open files (EMFILE)',
      kind: 'other',
      hint: expect.stringContaining('ulimit'),
    },
  );
});
