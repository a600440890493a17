import { describe, expect, test } from 'vitest';
import type { Report } from '../../lib/contract/report.ts';
import { evictedPod, invoke, runCli, skewClock, tempDir } from '../support/index.ts';
import { useControlPlane, useLocalAws } from '../support/vitest/use.ts';
import { actionsOf, fileWith, runJson } from './helpers.ts';

const plane = await useControlPlane();
const aws = await useLocalAws();

const DAY = 86_400_000;
const dateIn = (days: number) => new Date(Date.now() + days * DAY).toISOString().slice(0, 10);
const cli = (...args: string[]) => runCli(args, { env: aws.env });
const json = (...args: string[]) => runJson(args, { env: aws.env });
const oneLine = (text: string) => text.replaceAll(/\s+/g, ' ');

describe('freeze', () => {
  const freeze = [{ from: dateIn(-1), to: dateIn(1) }];
  const until = `${dateIn(2)}T00:00:00Z`;

  test('a frozen cluster only plans, is ok and Ready, and every command says until when', async () => {
    await plane.seed([evictedPod('shop/old'), evictedPod('shop/young', { ended: '10m' })]);
    await aws.eks.add('prod', plane);
    aws.ssm.put('/kubesweep/policy', JSON.stringify({ mode: 'apply', freeze }));
    const store = tempDir('store');

    const { result } = await invoke<Report>(
      'sweep',
      { mode: 'apply' },
      { env: { ...aws.env, KUBESWEEP_STORE: store } },
    );
    const [applied, status, statusTable, old, young, later] = await Promise.all([
      cli('apply', '--fleet', '--yes'),
      json('status', '--store', store),
      cli('status', '--store', store),
      cli('explain', 'pod/old', '-n', 'shop', '--cluster', 'prod'),
      json('explain', 'pod/young', '-n', 'shop', '--cluster', 'prod'),
      json('plan', '--fleet', '--at', '+3d'),
    ]);

    expect(await plane.names('Pod')).toEqual(['shop/old', 'shop/young']);
    expect(result).toMatchObject({ status: 'ok', warnings: [], clusters: [{ mode: 'plan', frozen: { until } }] });
    expect(actionsOf(result)).toEqual(['planned Pod shop/old']);
    expect(status.json[0].conditions[0]).toMatchObject({ type: 'Ready', status: 'True' });
    for (const { stdout } of [applied, statusTable, old]) expect(oneLine(stdout)).toContain(`frozen until ${until}`);
    expect(Date.parse(young.json.eligibleAt)).toBe(Date.parse(until));
    expect(later.json.clusters[0].frozen).toBeUndefined();
  });

  test("the cluster's clock decides, and a plan that was saved in a freeze changes nothing in it", async () => {
    await plane.seed([evictedPod('shop/old')]);
    const [config, plan] = [fileWith(JSON.stringify({ freeze })), fileWith('', 'plan.json')];
    const env = { KUBECONFIG: plane.kubeconfig() };

    await runCli(['plan', '--config', config, '--out', plan], { env });
    const { json: report } = await runJson(['apply', '--config', config, '--plan', plan, '--yes'], {
      env,
      nodeArgs: skewClock('5d'),
    });

    expect(actionsOf(report)).toEqual(['planned Pod shop/old']);
    expect(await plane.names('Pod')).toEqual(['shop/old']);
  });

  test('a notice gives the end of the freeze, and not a time inside it', async () => {
    await plane.seed([evictedPod('shop/a', { ended: '1m' })]);
    const policy = {
      freeze: [{ from: dateIn(2), to: dateIn(4) }],
      pods: { dead: { after: '3d' } },
      events: { enabled: true, notice: '2d' },
    };

    await runCli(['apply', '--yes', '--config', fileWith(JSON.stringify(policy))], {
      env: { KUBECONFIG: plane.kubeconfig() },
    });

    expect((await plane.list('Event', 'shop')).map(({ message }) => message)).toEqual([
      expect.stringContaining(`after ${dateIn(5)}T00:00:00Z`),
    ]);
  });
});

describe('pause --until', () => {
  test('it stops runs, says until when, and ends by itself', async () => {
    await plane.seed([evictedPod('shop/a')]);
    await aws.eks.add('prod', plane);
    aws.ssm.put('/kubesweep/policy', 'mode: apply');
    const [store, until] = [tempDir('store'), `${dateIn(2)}T00:00:00Z`];

    expect((await cli('pause', '--until', dateIn(1))).stdout).toContain(`Paused until ${until}`);
    const paused = await json('apply', '--fleet', '--yes', '--store', store);
    const told = await Promise.all([
      cli('plan', '--fleet'),
      cli('report', '--store', store),
      cli('status', '--store', store),
      cli('explain', 'pod/a', '-n', 'shop', '--cluster', 'prod'),
    ]);
    expect(paused.json).toMatchObject({ status: 'paused', pausedUntil: until });
    for (const { stdout } of told) expect(oneLine(stdout)).toContain(`is paused until ${until}`);
    expect(await plane.names('Pod')).toEqual(['shop/a']);

    aws.ssm.put('/kubesweep/paused', new Date(Date.now() - 1000).toISOString());
    expect(actionsOf((await json('apply', '--fleet', '--yes')).json)).toEqual(['applied Pod shop/a']);
  });

  test('a duration counts from now', async () => {
    aws.ssm.put('/kubesweep/policy', '{}');
    await cli('pause', '--until', '4h');
    const hours = (Date.parse(aws.ssm.get('/kubesweep/paused').value) - Date.now()) / 3_600_000;
    expect(hours).toBeCloseTo(4, 1);
  });

  test.each(['true', '2099-01-01T00:00:00Z'])('it does not shorten the pause %s', async (held) => {
    aws.ssm.put('/kubesweep/paused', held);
    expect(await cli('pause', '--until', '30m')).toMatchObject({ code: 0, stdout: expect.stringContaining('already') });
    expect(aws.ssm.get('/kubesweep/paused').value).toBe(held);
  });

  test.each(['2020-01-01', '0', 'monday', '2099-01-01T10:00'])('%s is refused, and lifts no pause', async (until) => {
    aws.ssm.put('/kubesweep/paused', 'true');
    expect((await cli('pause', '--until', until)).code).toBe(2);
    expect(aws.ssm.get('/kubesweep/paused').value).toBe('true');
  });
});
