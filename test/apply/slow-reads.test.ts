import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { cronJob, endedPod, job, KEEP, waitFor } from '../support/index.ts';
import { lists, once, outcomes, useSandboxes } from './sandbox.ts';

const { plane, open } = await useSandboxes(2);

const POLICY = { pods: { enabled: false }, jobs: { completeAfter: '1h', ownerKinds: ['None', 'CronJob'] } };
const MARK = { metadata: { labels: KEEP } };

describe.concurrent('one slow list does not make what was read before it count as fresh', () => {
  test("a Job's pod is marked while the claims are listed", async () => {
    const box = await open();
    const jobs = ['marked', 'plain'].map((name) => job(box.id(name), { outcome: 'Complete' }));
    await plane.seed([jobs, endedPod(box.id('run'), { controller: jobs[0], exitCode: 0 })]);
    box.proxy.hook = once(
      (request) => lists(request, 'persistentvolumeclaims'),
      async () => {
        await waitFor('the pods', () => box.proxy.requests.some((each) => lists(each, 'pods') && each.status));
        await plane.patch('Pod', box.id('run'), MARK);
        await sleep(3500);
      },
    );

    expect(outcomes(await box.sweep(POLICY))).toEqual({ marked: 'changed', plain: 'applied' });
    expect(await box.left('Job')).toEqual(['marked']);
  });

  test("a Job's CronJob is marked while the claims are listed", async () => {
    const box = await open();
    const controller = cronJob(box.id('nightly'));
    const run = (name: string, created: string) => job(box.id(name), { controller, outcome: 'Complete', created });
    await plane.seed([controller, run('nightly-29000000', '2d'), run('nightly-29001440', '1d')]);
    box.proxy.hook = once(
      (request) => lists(request, 'persistentvolumeclaims'),
      async () => {
        await plane.patch('CronJob', box.id('nightly'), MARK);
        box.advance(11_000);
      },
    );

    expect(outcomes(await box.sweep(POLICY))).toEqual({ 'nightly-29000000': 'changed' });
    expect(await box.left('Job')).toEqual(['nightly-29000000', 'nightly-29001440']);
  });
});
