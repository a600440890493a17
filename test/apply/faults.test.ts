import { describe, expect, test } from 'vitest';
import { backoffMs } from '../../lib/kube/retry.ts';
import {
  configGc,
  faults,
  KEEP,
  NO_BACKOFF,
  node,
  evictedPod,
  route,
  runningPod,
  stuckPod,
  waitFor,
} from '../support/index.ts';
import type { Fault, ProxiedRequest } from '../support/index.ts';
import { PASSING_FAULTS } from './passing-faults.ts';
import { randomFrom } from './random.ts';
import {
  all,
  IS_RELAYED,
  isDelete,
  isLease,
  lastSegment,
  lists,
  messages,
  named,
  numbered,
  once,
  outcomes,
  useSandboxes,
} from './sandbox.ts';

const { plane, open } = await useSandboxes(5);

const PROTOCOLS = IS_RELAYED ? ['HTTP/1.1'] : ['HTTP/2', 'HTTP/1.1'];
async function openOver(protocol: string) {
  const box = await open();
  box.proxy.http2 = protocol === 'HTTP/2';
  return box;
}

const FAMILY = ['web-1', 'web-2', 'web-3', 'web-4'];

const listsEnded = (request: ProxiedRequest) => lists(request, 'pods') && request.url.includes('Running');
const plain = (status: number, body: unknown, type = 'text/plain'): Fault => ({
  reply: { status, headers: { 'content-type': type }, body },
});

describe.concurrent('retries', () => {
  test('a write that never gets through is tried 10 times, and fails as unconfirmed', async () => {
    const box = await open();
    await plane.seed(box.pods(['a']));
    box.proxy.hook = (request) => (isDelete(request) ? faults.status(500) : undefined);
    const report = await box.sweep({}, { nodeArgs: NO_BACKOFF });
    expect(report).toMatchObject({ status: 'partial', actions: [{ outcome: 'failed', unconfirmed: true }] });
    expect(box.deletes()).toHaveLength(10);
  });

  test("a gateway's 404 page does not pass for a cluster without Knative", async () => {
    const box = await open();
    await plane.seed([box.family(), box.pods(['a'])]);
    box.proxy.hook = (request) => (lists(request, 'revisions') ? faults.gatewayPage(404) : undefined);
    const report = await box.sweep({}, { nodeArgs: NO_BACKOFF });
    expect([report.status, outcomes(report)]).toEqual(['partial', { a: 'applied' }]);
    expect(messages(report)).toEqual([expect.stringContaining('an HTML page')]);
  });

  test.for(PROTOCOLS)('%s: with a fifth of all requests failing, the result is ok and exact', async (protocol) => {
    const box = await openOver(protocol);
    const dead = numbered(80);
    await plane.seed([
      box.pods(dead),
      box.family(),
      route(box.id('web'), { traffic: ['web-2'] }),
      runningPod(box.id('live')),
      evictedPod(box.id('marked'), { labels: KEEP }),
      stuckPod(box.id('stuck')),
    ]);
    const random = randomFrom('a fifth');
    let failed = 0;
    box.proxy.hook = () => ({
      pageSize: 10,
      ...(random.chance(0.2) && PASSING_FAULTS[failed++ % PASSING_FAULTS.length]),
    });
    const report = await box.sweep();
    expect(failed).toBeGreaterThan(PASSING_FAULTS.length);
    expect([report.run.status, report.errors]).toEqual(['ok', []]);
    expect([...named(report, 'applied'), ...named(report, 'gone')].toSorted()).toEqual([
      ...dead,
      'stuck',
      'web-1',
      'web-3',
    ]);
    expect([await box.left(), await box.left('Revision')]).toEqual([
      ['live', 'marked'],
      ['web-2', 'web-4'],
    ]);
  });

  test.for(PROTOCOLS)('%s: each passing fault is retried, and a delete that was acted on is gone', async (protocol) => {
    const box = await openOver(protocol);
    const pods = numbered(PASSING_FAULTS.length);
    await plane.seed(box.pods(pods));
    const pending = new Map(pods.map((name, at) => [name, PASSING_FAULTS[at]]));
    box.proxy.hook = (request) => {
      const fault = pending.get(lastSegment(request));
      pending.delete(lastSegment(request));
      return fault;
    };
    const report = await box.sweep();
    expect(outcomes(report)).toEqual({ ...all(pods, 'applied'), ...all(pods.slice(1, 3), 'gone') });
    expect([report.status, await box.left()]).toEqual(['ok', []]);
  });

  test.for(PROTOCOLS)('%s: the Lease is renewed while every write hangs', async (protocol) => {
    const box = await openOver(protocol);
    await plane.seed(box.pods(numbered(6)));
    const renewals = () => box.proxy.requests.filter((request) => isLease(request) && request.method === 'PUT').length;
    let renewedMeanwhile = false;
    box.proxy.hook = async (request) => {
      if (!isDelete(request) || box.deletes().length === 1 || renewedMeanwhile) return;
      const before = renewals();
      renewedMeanwhile = await waitFor('two renewals', () => renewals() >= before + 2, 25_000).then(
        () => true,
        () => false,
      );
    };
    const report = await box.sweep({ limits: { concurrency: 1 } });
    expect([renewedMeanwhile, box.deletes().length]).toEqual([true, 6]);
    expect([report.status, await box.left()]).toEqual(['ok', []]);
  });

  test('Retry-After is waited for', async () => {
    const box = await open();
    await plane.seed(box.pods(['a']));
    box.proxy.hook = once(isDelete, () => faults.throttle(2));
    expect(outcomes(await box.sweep())).toEqual({ a: 'applied' });
    const [first, second] = box.deletes();
    expect(second!.time - first!.time).toBeGreaterThanOrEqual(1990);
  });

  test.for([
    [0, 50],
    [3, 400],
    [9, 2000],
  ] as const)('the wait after failure %i is spread over %i ms', ([attempt, most]) => {
    const waits = Array.from({ length: 500 }, () => backoffMs(attempt, undefined));
    expect(Math.min(...waits)).toBeLessThan(most / 4);
    expect(Math.max(...waits)).toSatisfy((longest: number) => longest > most * 0.75 && longest <= most);
  });
});

describe.concurrent('lists', () => {
  test('an empty page with a token goes on', async () => {
    const box = await open();
    await plane.seed(box.pods(['a', 'b']));
    const empty = { kind: 'PodList', metadata: { continue: 'start' }, items: [] };
    box.proxy.hook = (request) => {
      if (!listsEnded(request)) return undefined;
      return request.query.has('continue')
        ? { url: request.url.replace('&continue=start', '') }
        : { reply: { status: 200, body: empty } };
    };
    expect([(await box.sweep()).status, await box.left()]).toEqual(['ok', []]);
  });

  test('Revisions are judged together, so a 410 starts their list again', async () => {
    const box = await open();
    await plane.seed(box.family());
    const expire = once(
      ({ query }) => query.has('continue'),
      async () => {
        // It was on the first page, which must now be forgotten.
        await plane.patch('Revision', box.id('web-1'), { metadata: { labels: KEEP } });
        return faults.expired();
      },
    );
    box.proxy.hook = async (request) =>
      lists(request, 'revisions') ? ((await expire(request)) ?? { pageSize: 2 }) : undefined;
    const report = await box.sweep();
    expect([report.status, outcomes(report)]).toEqual(['ok', all(['web-2', 'web-3'], 'applied')]);
    expect(await box.left('Revision')).toEqual(['web-1', 'web-4']);
  });

  test.for([
    ['pods', 'is refused', faults.status(403), ['a', 'b'], FAMILY],
    ['pods', 'keeps expiring', faults.expired(), ['a', 'b'], FAMILY],
    ['routes', 'is refused', faults.status(403), [], FAMILY],
    ['revisions', 'is refused', faults.status(403), [], FAMILY],
  ] as const)(
    'nothing is written on the first page of %s where the second %s',
    async ([plural, , fault, pods, revisions]) => {
      const box = await open();
      await plane.seed([box.pods(['a', 'b']), box.family(), route(box.id('one')), route(box.id('two'))]);
      box.proxy.hook = (request) => {
        if (!lists(request, plural)) return undefined;
        return request.query.has('continue') ? fault : { pageSize: 1 };
      };
      expect((await box.sweep()).run.status).toBe('partial');
      expect([await box.left(), await box.left('Revision')]).toEqual([pods, revisions]);
    },
  );

  test('a protobuf list that was cut short is asked for again', async () => {
    const box = await open();
    await plane.seed([stuckPod(box.id('a'))]);
    const onlyItsKind = Buffer.from('k8s\0\n\x1b\x12\x19PartialObjectMetadataList');
    box.proxy.hook = once(
      ({ headers }) => Boolean(headers.accept?.includes('protobuf')),
      () => plain(200, onlyItsKind, 'application/vnd.kubernetes.protobuf'),
    );
    expect(outcomes(await box.sweep())).toEqual({ a: 'applied' });
  });

  test.for([
    ['routes', faults.status(403)],
    ['services', faults.status(404)],
    ['podautoscalers', faults.status(403)],
    ['configurations', faults.status(400)],
  ] as const)('where %s cannot be read, no Revision goes, pods do, and the run is partial', async ([plural, fault]) => {
    const box = await open();
    await plane.seed([box.family(), box.pods(['a'])]);
    box.proxy.hook = (request) => (lists(request, plural) ? fault : undefined);
    const report = await box.sweep();
    expect(report.run.status).toBe('partial');
    expect(messages(report)).toEqual([expect.stringContaining(`no Revision is deleted: cannot list ${plural}`)]);
    expect([await box.left(), await box.left('Revision')]).toEqual([[], FAMILY]);
  });

  test('an API group that is unavailable stops only the policy that needs it', async () => {
    const box = await open();
    await plane.seed([
      box.family(),
      box.pods(['a']),
      node('stale', { conditions: [{ type: 'Old', heartbeat: '3d' }] }),
    ]);
    box.proxy.hook = ({ path }) => (path.startsWith('/apis/serving.knative.dev') ? faults.status(503) : undefined);
    const report = await box.sweep(
      { nodes: { conditions: [{ type: 'Old', heartbeatOlderThan: '1d' }] } },
      { nodeArgs: NO_BACKOFF },
    );
    expect([report.status, outcomes(report)]).toEqual(['partial', { a: 'applied', stale: 'applied' }]);
    expect(await box.left('Revision')).toEqual(FAMILY);
  });

  test("without the server's clock nothing is judged", async () => {
    const box = await open();
    await plane.seed(box.pods(['a']));
    box.proxy.hook = () => ({ responseHeaders: { date: 'unknown' } });
    const report = await box.sweep();
    expect([report.run.status, messages(report)]).toEqual(['failed', [expect.stringContaining('Date header')]]);
    expect(await box.left()).toEqual(['a']);
  });
});

describe.concurrent('an answer that is not from the API server', () => {
  const aboutItsOwn = { kind: 'Status', reason: 'NotFound', details: { kind: 'clusters', name: 'c-1234' } };

  test.for([
    ['in plain text', plain(404, 'default backend - 404')],
    ['in JSON', plain(404, { message: 'no route' }, 'application/json')],
    ['that names nothing', faults.status(404)],
    ['that names another object', plain(404, aboutItsOwn, 'application/json')],
  ] as const)('a 404 %s proves no node dead, no config-gc missing and no pod gone', async ([, fault]) => {
    const box = await open();
    await plane.seed([
      box.family(),
      configGc({ 'retain-since-create-time': 'disabled' }, box.ns),
      node(box.ns),
      stuckPod(box.id('db-0'), { owner: 'StatefulSet', node: box.ns }),
      box.pods(['a']),
    ]);
    box.proxy.hook = ({ path }) => (/\/(nodes|configmaps)\/|\/pods\/a$/.test(path) ? fault : undefined);
    const report = await box.sweep();
    expect([report.status, outcomes(report)]).toEqual(['partial', { a: 'failed' }]);
    expect(messages(report)).toEqual(
      [/cannot get Node/, /config-gc/, /writes to Pods/].map((each) => expect.stringMatching(each)),
    );
    expect([await box.left(), await box.left('Revision')]).toEqual([['a', 'db-0'], FAMILY]);
  });

  test.for([
    ['a gateway', plain(409, 'tunnel is busy')],
    ['a webhook', faults.status(409, 'Conflict', 'admission webhook "hold.example" denied the request')],
  ])('a 409 from %s is a failure, not a pod that changed', async ([, fault]) => {
    const box = await open();
    await plane.seed(box.pods(['a']));
    box.proxy.hook = (request) => (isDelete(request) ? fault : undefined);
    const report = await box.sweep();
    expect([report.status, outcomes(report)]).toEqual(['partial', { a: 'failed' }]);
  });
});

describe.concurrent('refused writes', () => {
  const pods = numbered(30);

  test.for([
    ['403', faults.status(403), 5, 'kubesweep rbac'],
    ['401', faults.status(401), 20, 'access-entry'],
  ] as const)(
    '%s stops one kind in one namespace after five, with one error and a hint',
    async ([, fault, requests, hint]) => {
      const box = await open();
      const [other, others] = [`${box.ns}-other`, numbered(10, 'q')];
      await plane.seed([box.pods(pods), box.family(), box.pods(others, other)]);
      const isRefused = (request: ProxiedRequest) => isDelete(request) && request.path.includes(`/${box.ns}/pods/`);
      box.proxy.hook = (request) => (isRefused(request) ? fault : undefined);
      const report = await box.sweep({ namespaces: { include: [box.ns, other] } });
      const tried = named(report, 'failed');
      expect(tried).toEqual([pods[0], pods[1], expect.any(String), expect.any(String), pods.at(-1)]);
      expect(outcomes(report)).toEqual({
        ...all(pods, 'deferred'),
        ...all(tried, 'failed'),
        ...all([...others, 'web-1', 'web-2', 'web-3'], 'applied'),
      });
      expect(report.status).toBe('partial');
      expect(report.errors).toMatchObject([
        { message: expect.stringContaining(`Pods in ${box.ns}`), hint: expect.stringContaining(hint) },
      ]);
      expect(box.proxy.requests.filter(isRefused)).toHaveLength(requests);
      expect([await box.left(), await box.left('Pod', other)]).toEqual([pods, []]);
    },
  );

  test('refusals here and there stop nothing', async () => {
    const box = await open();
    await plane.seed(box.pods(pods));
    const refused = pods.filter((_, at) => at % 3 === 0);
    box.proxy.hook = (request) => (refused.includes(lastSegment(request)) ? faults.status(403) : undefined);
    const report = await box.sweep({ limits: { concurrency: 1 } });
    expect([report.status, named(report, 'failed'), await box.left()]).toEqual(['partial', refused, refused]);
  });

  test('a namespace whose refusals are slow to come holds up no other', async () => {
    const box = await open();
    const other = `${box.ns}-other`;
    await plane.seed([box.pods(pods), box.pods(numbered(30, 'q'), other)]);
    let leftMeanwhile;
    box.proxy.hook = async (request) => {
      if (!isDelete(request) || request.path.includes(other)) return undefined;
      if (lastSegment(request) === pods[0]) {
        await waitFor('the other namespace', async () => (await box.left('Pod', other)).length === 0, 25_000).catch(
          () => {},
        );
        leftMeanwhile = await box.left('Pod', other);
      }
      return faults.status(403);
    };
    await box.sweep({ namespaces: { include: [box.ns, other] }, limits: { concurrency: 4 } });
    expect(leftMeanwhile).toEqual([]);
  });
});

describe.concurrent('EKS tokens', () => {
  test('one is minted again before it expires', async () => {
    const box = await open();
    await plane.seed(box.pods(numbered(5)));
    const setClocks = (ms: number) => {
      box.aws.clockOffsetMs = ms;
      box.setWallOffset(ms);
    };
    // Each delete takes six minutes, and a token lasts fifteen.
    box.proxy.hook = (request) => {
      if (isDelete(request)) setClocks(box.aws.clockOffsetMs + 360_000);
    };
    const report = await box.sweep({ limits: { concurrency: 1 } });
    expect([report.status, box.cluster.refusals, await box.left()]).toEqual(['ok', [], []]);
  });

  test('one that is refused is replaced at once', async () => {
    const box = await open();
    await plane.seed(box.pods(['a']));
    // A token is signed by the second, so the next one differs.
    box.proxy.hook = once(isDelete, () => ({ delayMs: 1100, ...faults.status(401) }));
    expect(outcomes(await box.sweep())).toEqual({ a: 'applied' });
    const [first, second] = box.deletes().map(({ headers }) => headers.authorization);
    expect(second).not.toBe(first);
  });
});
