import { describe, expect, onTestFinished, test } from 'vitest';
import { MOST_EVENTS } from '../../../lib/apply/events/writer.ts';
import type { Report } from '../../../lib/contract/report.ts';
import { expired } from '../../plan/verdicts.ts';
import * as make from '../../support/fixtures/index.ts';
import { childClock, faults, GROUPS, invoke, runCli, startFaultProxy, waitFor } from '../../support/index.ts';
import type { Fixture, Hook, ProxiedRequest } from '../../support/index.ts';
import { useControlPlane, useLocalAws } from '../../support/vitest/use.ts';
import { fileWith, several, sweep } from '../../sweep/run.ts';

const plane = await useControlPlane({ knative: true });
const aws = await useLocalAws();

const ON = { events: { enabled: true }, pods: { dead: { after: '1h' } } };
const NOTICE = { ...ON, events: { enabled: true, notice: '2h' } };
const SOON = { ended: '10m' } as const;

const apply = (policy: object, kubeconfig = plane.kubeconfig()) => sweep('apply', kubeconfig, policy);
const isEvent = ({ method, path }: ProxiedRequest) => method === 'POST' && path.endsWith('/events');
const messages = ({ warnings }: { warnings: { message: string }[] }) => warnings.map(({ message }) => message);
const kubectl = async (command: string) => (await plane.kubectl(command.split(' '))).stdout;
const described = async (what: string) => (await kubectl(`describe ${what}`)).split('\nEvents:')[1];

/** Each as `namespace Kind/name`. */
async function told(reason: string) {
  const events = (await plane.list('Event')).filter((event) => event.reason === reason);
  return events
    .map(({ metadata, involvedObject }) => {
      const { kind, name } = involvedObject as Record<string, string>;
      return `${metadata.namespace} ${kind}/${name}`;
    })
    .toSorted();
}

function deployed(id: string, pods: string[], podOptions = {}, options = {}): Fixture[] {
  const top = make.deployment(id, options);
  const set = make.replicaSet(id, { controller: top });
  return [top, set, ...pods.map((pod) => make.evictedPod(`${id}-${pod}`, { controller: set, ...podOptions }))];
}

async function through(hook: Hook) {
  const proxy = await startFaultProxy(plane, { hook });
  onTestFinished(() => proxy.stop());
  return plane.kubeconfig({ server: proxy });
}

describe('Swept', () => {
  test('kubectl shows what went and why, once for each workload, and nothing that stayed', async () => {
    const web = make.configuration('shop/web', { latestReady: 'web-2' });
    await plane.seed([
      deployed('shop/checkout', ['a', 'b', 'refused']),
      deployed('shop/held', ['a'], { finalizers: ['example.com/hold'] }),
      make.evictedPod('shop/bare', { owner: 'None' }),
      make.job('shop/on-trial', { outcome: 'Complete' }),
      [web, make.revision('shop/web-1', { configuration: web }), make.revision('shop/web-2', { configuration: web })],
      make.configGc({ 'min-non-active-revisions': '0' }),
      make.node('node-1', { status: { conditions: [make.condition('Stale', 'True', '9d')] } }),
      [make.namespace('preview', expired()), make.evictedPod('preview/inside')],
    ]);
    const kubeconfig = await through(({ path }) => (path.endsWith('-refused') ? faults.status(403) : undefined));

    const report = await apply(
      {
        ...ON,
        jobs: { completeAfter: '1h', mode: 'plan' },
        nodes: { conditions: [{ type: 'Stale', versions: '*' }] },
        expiry: { resources: ['namespaces'] },
      },
      kubeconfig,
    );

    expect(messages(report).filter((message) => !message.includes('cannot be undone'))).toEqual([]);
    expect(await told('Swept')).toEqual([
      'default Namespace/preview',
      'default Node/node-1',
      'shop Configuration/web',
      'shop Deployment/checkout',
      'shop Pod/bare',
    ]);
    expect(await described('deployment checkout -n shop')).toMatch(
      /Normal +Swept .* kubesweep +Deleted 2 Pods \(Evicted.*\): checkout-[ab], checkout-[ab]\. Run \S+\.\n$/,
    );
    expect(await described('configuration web -n shop')).toContain('Deleted Revision web-1 (StaleRevision)');
    expect(await described('node node-1')).toContain('Removed a condition from Node node-1');
    expect(await kubectl('events -n shop --for pod/bare')).toContain('Deleted Pod bare');
  });

  test('a plan creates none, nor does the default policy, and neither reads more', async () => {
    await plane.seed([deployed('shop/old', ['a']), deployed('shop/young', ['a'], SOON)]);
    const requestsOf = async (policy: object) => {
      plane.audit.clear();
      await sweep('plan', plane.kubeconfig(), policy);
      return (await plane.audit.events()).map(({ verb, requestURI }) => `${verb} ${requestURI}`).toSorted();
    };
    expect(await requestsOf(NOTICE)).toEqual(await requestsOf({ pods: ON.pods }));
    expect(await plane.audit.writes()).toEqual([]);

    expect((await apply({})).outcomes).toMatchObject({ 'shop/old-a': 'applied Evicted' });
    expect((await plane.audit.events()).filter(({ requestURI }) => requestURI.includes('events'))).toEqual([]);
  });
});

describe('SweepDue', () => {
  test('is only on what will really go, though nothing is deleted, and its command keeps the object', async () => {
    const [nightly, web] = [make.cronJob('shop/nightly'), make.configuration('shop/web', { latestReady: 'web-2' })];
    const justDone = { outcome: 'Complete', ...SOON } as const;
    const ended = new Date(Math.floor(Date.now() / 1000 - 600) * 1000);
    const { status } = make.evictedPod('shop/due', SOON);
    const endedThen = JSON.parse(JSON.stringify(status).replaceAll(/\d{4}-[\d-]+T[\d:.]+Z/g, ended.toISOString()));
    await plane.seed([
      make.evictedPod('shop/due', { status: endedThen }),
      make.evictedPod('shop/marked', { ...SOON, labels: make.KEEP }),
      make.evictedPod('shop/finalized', { ...SOON, finalizers: ['example.com/hold'] }),
      deployed('shop/protected', ['a'], SOON, { annotations: make.KEEP }),
      make.failingPod('shop/on-trial'),
      [make.job('shop/import', justDone), make.job('shop/not-yet', { ...justDone, outcome: 'Failed' })],
      [nightly, make.job('shop/newest', { ...justDone, controller: nightly })],
      [web, make.revision('shop/web-1', { lastActive: '14h' }), make.revision('shop/web-2')],
      make.configGc({ 'min-non-active-revisions': '0' }),
      make.namespace('preview', { created: '30d' }),
    ]);
    const policy = {
      ...NOTICE,
      pods: { ...ON.pods, failing: { after: '4h', mode: 'plan' } },
      jobs: { completeAfter: '1h', failedAfter: '1d', ownerKinds: ['*'] },
      rules: [
        { name: 'previews', resource: 'ns', when: 'object.metadata.name == "preview"', after: '721h', mode: 'apply' },
      ],
    };

    const report = await apply(policy);

    expect(report).toMatchObject({ status: 'ok', warnings: [], actions: [] });
    expect(await told('SweepDue')).toEqual([
      'preview Namespace/preview',
      'shop Job/import',
      'shop Pod/due',
      'shop Revision/web-1',
    ]);
    expect(await described('revision web-1 -n shop')).toContain('serving.knative.dev/no-gc=true');
    const notice = (await described('pod due -n shop')) ?? '';
    expect(Date.parse(/will delete this Pod after (\S+)/.exec(notice)![1]!)).toBe(ended.getTime() + 3_600_000);

    for (const { message } of await plane.list('Event'))
      await kubectl(String(message).split('To keep it: kubectl ')[1]!);
    const later = await sweep('plan', plane.kubeconfig(), policy, '--at', '+2h');
    expect(later.outcomes).toEqual({ 'shop/finalized': 'blocked Finalizers', 'shop/on-trial': 'planned Failing' });
  });

  test('is bounded and fair, goes further in the next run, and is never there twice', async () => {
    const loud = several(MOST_EVENTS + 9, (n) => `p${n}`);
    await plane.seed([
      loud.map((name) => make.evictedPod(`loud/${name}`, { ended: '30m' })),
      make.evictedPod('quiet/last', SOON),
    ]);

    const first = await apply(NOTICE);
    expect(first.status).toBe('ok');
    expect(messages(first)).toEqual([expect.stringContaining('up to 10 more objects fall due')]);
    expect(await told('SweepDue')).toHaveLength(MOST_EVENTS);
    expect(await told('SweepDue')).toContain('quiet Pod/last');

    expect((await Promise.all([apply(NOTICE), apply(NOTICE)])).flatMap(messages)).toEqual([]);
    expect(await told('SweepDue')).toEqual([...loud.map((name) => `loud Pod/${name}`), 'quiet Pod/last'].toSorted());
  });

  test('is not given by a run that abortAbove blocks', async () => {
    await plane.seed([make.evictedPod('shop/old'), make.evictedPod('shop/young', SOON)]);
    expect((await apply({ ...NOTICE, limits: { abortAbove: 0 } })).outcomes).toEqual({ 'shop/old': 'blocked Evicted' });
    expect(await plane.list('Event')).toEqual([]);
  });
});

describe('trouble', () => {
  const litter = () => [deployed('shop/a', ['1']), deployed('shop/b', ['1']), make.evictedPod('shop/young', SOON)];
  const GONE = { 'shop/a-1': 'applied Evicted', 'shop/b-1': 'applied Evicted' };

  test('without the right, the run and doctor warn; with what rbac prints, Events are created', async () => {
    const env = { KUBECONFIG: plane.kubeconfig({ token: plane.tokens.alice }) };
    const config = (policy: object) => ['--config', fileWith(JSON.stringify(policy))];
    const doctor = () => runCli(['doctor', ...config(NOTICE), '-o', 'json'], { env });
    const bind = async (policy: object) => {
      const { stdout } = await runCli(['rbac', '--group', GROUPS.alice, ...config(policy)]);
      await plane.kubectl(['apply', '-f', '-'], { input: stdout });
    };
    await plane.seed(litter());

    await bind({});
    await waitFor('the rights', async () => (await doctor()).code === 0);
    expect((await doctor()).stdout).toContain('may not create events.events.k8s.io. So no Event');
    const report = await apply(NOTICE, env.KUBECONFIG);
    expect(report).toMatchObject({ code: 0, status: 'ok', outcomes: GONE });
    expect(messages(report)).toEqual([expect.stringMatching(/^3 Events were not created: 403 /)]);

    await bind(NOTICE);
    await waitFor('the right to Events', async () => !(await doctor()).stdout.includes('may not'));
    expect(messages(await apply(NOTICE, env.KUBECONFIG))).toEqual([]);
    expect(await told('SweepDue')).toEqual(['shop Pod/young']);
  });

  test('an Event whose reply was lost is not created twice', async () => {
    await plane.seed(litter());
    let lost = 0;
    const kubeconfig = await through((request) => (isEvent(request) && lost++ < 2 ? { reset: 'after' } : undefined));
    expect(messages(await apply(ON, kubeconfig))).toEqual([]);
    expect(await told('Swept')).toEqual(['shop Deployment/a', 'shop Deployment/b']);
  });

  async function scheduled(hookFor: (advance: ReturnType<typeof childClock>['advance']) => Hook) {
    await plane.seed(litter());
    const { advance, nodeArgs } = childClock();
    const proxy = await startFaultProxy(plane, { hook: hookFor(advance) });
    onTestFinished(() => proxy.stop());
    await aws.eks.add('prod', Object.create(plane, { url: { value: proxy.url }, ca: { value: proxy.ca } }));
    aws.ssm.put('/kubesweep/policy', JSON.stringify({ ...NOTICE, mode: 'apply', limits: { requestTimeout: '10m' } }));
    const { result } = await invoke<Report>('sweep', {}, { env: aws.env, nodeArgs });
    expect(await plane.names('Pod')).toEqual(['shop/young']);
    expect(await plane.list('Event')).toEqual([]);
    return result!.clusters[0]!;
  }

  test('Events that hang are given up, and cost no delete and no report', async () => {
    let hanging = 0;
    const report = await scheduled((advance) => (request) => {
      if (!isEvent(request)) return undefined;
      if (++hanging === 2) advance('2m');
      return { hang: true };
    });
    expect(report.status).toBe('ok');
    expect(messages(report)).toContain('2 Events were not created: the time for Events ran out');
  });

  test('a pause after the last delete stops them', async () => {
    const report = await scheduled((advance) => ({ method, path, body }) => {
      const isRelease = method === 'PUT' && path.includes('/leases') && !JSON.parse(body).spec.holderIdentity;
      if (!isRelease) return undefined;
      aws.ssm.put('/kubesweep/paused', 'true');
      advance('8s');
      return undefined;
    });
    expect(messages(report)).toEqual(['3 Events were not created: kubesweep was paused']);
  });
});
