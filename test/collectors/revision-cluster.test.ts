import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { byKey, fileWith, runJson } from '../cli/helpers.ts';
import {
  configAutoscaler,
  configGc,
  configuration,
  faults,
  podAutoscaler,
  revision,
  service,
  tempDir,
} from '../support/index.ts';
import { useControlPlane, useFaultProxy } from '../support/vitest/use.ts';
import { sweep } from '../sweep/run.ts';

const plane = await useControlPlane({ knative: true });
const proxy = await useFaultProxy(plane);
const KUBECONFIG = plane.kubeconfig({ server: proxy });
const cli = (...args: string[]) => runJson(args, { env: { KUBECONFIG } });
const run = (command: 'plan' | 'apply', policy = {}) =>
  sweep(command, KUBECONFIG, policy, '--only', 'revisions', '--store', tempDir('store'));
const messagesOf = (problems: { message: string }[]) => problems.map(({ message }) => message);

const MIN = 'kubesweep/min-non-active-revisions';
const keepingNone = (more = {}) => configGc({ 'min-non-active-revisions': '0', ...more });
/** A Service whose fourth Revision is the latest. Knative copies its annotations to the Configuration. */
const family = (name: string, options = {}) => [
  service(`shop/${name}`, options),
  configuration(`shop/${name}`, { latestReady: `${name}-4`, service: name, ...options }),
  ...[1, 2, 3, 4].map((at) => revision(`shop/${name}-${at}`)),
];

describe('where Knative does not scale to zero', () => {
  const leaking = () => [
    keepingNone(),
    configuration('shop/web', { latestReady: 'web-4' }),
    ...[1, 2].flatMap((at) => [
      revision(`shop/web-${at}`),
      podAutoscaler(`shop/web-${at}`, { active: 'True', scale: at }),
    ]),
  ];
  const config = () => configAutoscaler({ 'enable-scale-to-zero': 'false' });

  test('a Revision at one pod goes, and one at more is blocked, which doctor tells too', async () => {
    await plane.seed([leaking(), config()]);
    const { status, warnings, outcomes } = await run('apply');
    expect([status, warnings]).toEqual(['ok', []]);
    expect(outcomes).toEqual({ 'shop/web-1': 'applied StaleRevision', 'shop/web-2': 'blocked StillRunning' });
    expect(await plane.names('Revision')).toEqual(['shop/web-2']);
    expect((await cli('doctor')).stdout).toContain('Revisions still run long after their retention: shop/web-2');
  });

  test('without the right to config-autoscaler, the run is ok, deletes neither, and says why', async () => {
    await plane.seed([leaking(), config()]);
    proxy.hook = ({ path }) => (path.endsWith('/config-autoscaler') ? faults.status(403) : undefined);
    const { status, warnings, outcomes } = await run('apply');
    expect([status, messagesOf(warnings)]).toEqual(['ok', [expect.stringMatching(/config-autoscaler.*StillRunning/)]]);
    expect(outcomes).toEqual({ 'shop/web-1': 'blocked StillRunning', 'shop/web-2': 'blocked StillRunning' });
  });

  test('config-autoscaler is not asked for where no verdict can turn on it', async () => {
    await plane.seed([keepingNone(), family('web'), podAutoscaler('shop/web-1')]);
    expect((await run('plan')).outcomes['shop/web-1']).toBe('planned StaleRevision');
    expect(proxy.requests.filter(({ path }) => path.endsWith('/config-autoscaler'))).toEqual([]);
  });
});

describe('retention annotations', () => {
  test('keep more, and each that does less than it says gets one warning', async () => {
    await plane.seed([
      keepingNone({ 'max-non-active-revisions': '2' }),
      family('bad', { annotations: { [MIN]: 'ten' } }),
      family('greedy', { annotations: { [MIN]: '9' } }),
      family('label', { labels: { [MIN]: '2' } }),
      family('less', { annotations: { 'kubesweep/retain-since-create-time': '1h' } }),
      family('more', { annotations: { [MIN]: '1' } }),
    ]);
    const { status, warnings, outcomes } = await run('plan');
    expect([status, Object.keys(outcomes).toSorted().join(' ').replaceAll('shop/', '')]).toEqual([
      'ok',
      'greedy-1 label-1 label-2 label-3 less-1 less-2 less-3 more-1 more-2',
    ]);
    expect(messagesOf(warnings)).toEqual([
      `${MIN}: "ten" on Service bad in shop cannot be parsed, so all of its Revisions are kept`,
      expect.stringMatching(/Service greedy .* counts as 2$/),
      expect.stringMatching(/no effect where Service label .* as a label/),
      expect.stringMatching(/Service less .* no effect, since revisions.retainSinceCreateTime retains more/),
    ]);
  });

  test('hold from the moment that they are added, in the middle of an apply', async () => {
    await plane.seed([keepingNone(), family('web')]);
    proxy.hook = async ({ method, path }) => {
      if (method !== 'DELETE' || !path.endsWith('/web-1')) return undefined;
      await plane.patch('Service', 'shop/web', { metadata: { annotations: { [MIN]: '1' } } });
      // Until what was read of the Service is too old to trust.
      return { delayMs: 2000 };
    };
    await run('apply', { limits: { concurrency: 1 } });
    expect(await plane.names('Revision')).toEqual(['shop/web-3', 'shop/web-4']);
  });

  test("show in explain with their origin, and doctor says that Knative's collector ignores them", async () => {
    await plane.seed([keepingNone(), family('web', { annotations: { [MIN]: '2' } })]);
    const policy = fileWith('revisions: {minNonActiveRevisions: 1}');
    const { json } = await cli('explain', 'revision/web-2', '-n', 'shop', '--config', policy);
    expect(messagesOf(json.reasons)).toEqual([`${MIN} on Service web retains 2 that are not in use`]);
    expect(byKey(json.settings)['revisions.minNonActiveRevisions']).toEqual([2, 'annotation on Service web']);
    expect((await cli('doctor')).stdout).toContain('ignores retention annotations, so it may delete shop/web-2 and 1');
  });
});

describe('config-gc', () => {
  test('a bad obsolete key stops the collection only where the lastPinned rule would use it', async () => {
    await plane.seed([keepingNone({ 'stale-revision-timeout': 'a while' }), family('web')]);
    const [modern, legacy] = await Promise.all([run('plan'), run('plan', { revisions: { strategy: 'lastPinned' } })]);
    expect([modern.status, modern.outcomes['shop/web-1']]).toEqual(['ok', 'planned StaleRevision']);
    expect([legacy.outcomes, messagesOf(legacy.errors)]).toEqual([{}, [expect.stringContaining('stale-revision')]]);
  });

  test("the manual's patches switch Knative's collector off, and hand collection back", async () => {
    const page = readFileSync(new URL('../../docs/collectors/revisions.md', import.meta.url), 'utf8');
    const [off, back] = [...page.matchAll(/^ *kubectl (.* patch configmap .*) '([^']+)'/gm)].map(([, words, patch]) => [
      ...words!.split(' '),
      patch!,
    ]);
    const dataAfter = async (args: string[]) => {
      expect(await plane.kubectl(args)).toMatchObject({ code: 0 });
      return (await plane.get<{ data: object }>('ConfigMap', 'knative-serving/config-gc')).data;
    };
    await plane.seed([keepingNone()]);

    expect(await dataAfter(off!)).toEqual({
      'min-non-active-revisions': '0',
      'retain-since-create-time': 'disabled',
      'retain-since-last-active-time': 'disabled',
      'max-non-active-revisions': 'disabled',
    });
    expect(await dataAfter(back!)).toEqual({ 'min-non-active-revisions': '0' });
  });
});
