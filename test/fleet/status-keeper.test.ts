import { afterEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { AwsSession } from '../../lib/aws/session.ts';
import { NO_POLICY, parsePolicy } from '../../lib/config/config.ts';
import type { Findings } from '../../lib/contract/status.ts';
import { alertFor, PLAIN_TEXT } from '../../lib/fleet/alerts/message.ts';
import { planRun } from '../../lib/fleet/run.ts';
import { StatusKeeper } from '../../lib/fleet/status/keeper.ts';
import { claimNews, newsFor, type SendAlert } from '../../lib/fleet/status/news.ts';
import { openStore } from '../../lib/store/open.ts';
import { readStatuses } from '../../lib/store/statuses.ts';
import type { Store } from '../../lib/store/store.ts';
import { tempDir } from '../support/index.ts';
import { useLocalAws } from '../support/vitest/use.ts';
import { conditionsOf } from './deployment.ts';

// Orders of events that real runs cannot be made to take on demand. The stores are real.

const aws = await useLocalAws();
afterEach(() => void vi.unstubAllEnvs());

const found = (status: 'True' | 'False' | 'Unknown', reason: string) => ({ status, reason, message: reason });
const READ = { Reachable: found('True', 'Answered'), Authorized: found('True', 'Allowed') };
const blocked = (overdue: number, isWhole = true, blockedFor = '6h') => ({
  blocked: { count: 1, overdue, blockedFor, objects: [], isWhole },
});
const FINDINGS = {
  young: blocked(0),
  overdue: blocked(1),
  moreOverdue: blocked(2),
  partlyOverdue: blocked(1, false),
  partlyClear: blocked(0, false),
  turnedOff: blocked(0, true, 'disabled'),
  up: { ...READ, Swept: found('True', 'Applied') },
  down: { Reachable: found('False', 'Unreachable'), Swept: found('False', 'Failed') },
  partial: { ...READ, Swept: found('False', 'Partial') },
  narrowedUp: READ,
  narrowedDown: { Reachable: found('False', 'Unreachable') },
  skipped: {
    Reachable: found('Unknown', 'Skipped'),
    Authorized: found('Unknown', 'Skipped'),
    Swept: found('Unknown', 'Skipped'),
  },
} satisfies Record<string, Findings>;

const minute = (n: number) => new Date(Date.UTC(2024, 0, 1, 0, n)).toISOString();

function open(location: string): Promise<Store> {
  for (const [name, value] of Object.entries(aws.env)) vi.stubEnv(name, value);
  aws.s3.bucket('archive');
  const session = new AwsSession(new AbortController().signal);
  onTestFinished(() => session.close());
  return openStore(location, session);
}

type Topic = 'works' | 'fails' | 'unset';
const refuse = () => Promise.reject(new Error('no topic'));

/** Runs over the one cluster `prod`. `settings` stands for a version of the policy. */
function fleetIn(store: Store) {
  const sent: string[] = [];
  const chatted: string[] = [];
  const into =
    (messages: string[]): SendAlert =>
    async (news, run) =>
      void messages.push(
        alertFor(news, run, {}, PLAIN_TEXT)
          .text.match(/Not ready|Ready again|Blocked|Unblocked/g)
          ?.join(', ') ?? '',
      );
  return {
    sent,
    chatted,
    async begin(startedAt: string, settings = 1, name = 'prod') {
      const config = parsePolicy({ origin: 'policy', text: `limits: { maxChanges: ${settings} }` });
      const run = planRun(
        { runId: startedAt, startedAt },
        config,
        { targets: [{ identity: { name } }] },
        { defaultMode: 'apply' },
      );
      const keeper = new StatusKeeper(store, run);
      await keeper.open();
      return async (findings: Findings, topic: Topic = 'works', chat: Topic = 'unset') => {
        const topics = new Map<string, SendAlert>();
        if (topic !== 'unset') topics.set('text', topic === 'works' ? into(sent) : refuse);
        if (chat !== 'unset') topics.set('chat', chat === 'works' ? into(chatted) : refuse);
        await keeper.close([findings], topics);
        return keeper.errors;
      };
    },
    status: async () => (await readStatuses(store)).statuses[0]!,
  };
}

describe('what is told', () => {
  type Step = [keyof typeof FINDINGS, { settings?: number; topic?: 'fails' | 'unset'; name?: string }?];
  const [DOWN, UP] = ['Not ready', 'Ready again'];

  test.each<[string, Step[], string[]]>([
    ['first seen ready', [['up'], ['up']], []],
    ['first seen down, and staying down', [['down'], ['down']], [DOWN]],
    ['down for another reason', [['down'], ['partial']], [DOWN]],
    ['unknown between two ready runs', [['up'], ['skipped'], ['up']], []],
    ['unknown between two failures', [['down'], ['skipped'], ['down']], [DOWN]],
    ['recovery by way of unknown', [['down'], ['skipped'], ['up']], [DOWN, UP]],
    ['new settings while ready', [['up'], ['narrowedUp', { settings: 2 }], ['up', { settings: 2 }]], []],
    ['new settings while down', [['down'], ['narrowedDown', { settings: 2 }], ['down', { settings: 2 }]], [DOWN]],
    [
      'new settings that do not help',
      [['partial'], ['narrowedUp', { settings: 2 }], ['partial', { settings: 2 }]],
      [DOWN],
    ],
    ['new settings that break it', [['up'], ['narrowedDown', { settings: 2 }]], [DOWN]],
    ['a narrowed run between two failures', [['partial'], ['narrowedUp'], ['partial']], [DOWN]],
    ['leaving the fleet while down', [['down'], ['up', { name: 'other' }]], [DOWN]],
    ['a failed send', [['down', { topic: 'fails' }], ['down'], ['down']], [DOWN]],
    [
      'a failed send, then new settings',
      [
        ['down', { topic: 'fails' }],
        ['narrowedUp', { settings: 2 }],
      ],
      [DOWN],
    ],
    ['a failed send, then recovery', [['down', { topic: 'fails' }], ['up']], [`${DOWN}, ${UP}`]],
    ['a failure that a run with no topic saw first', [['up'], ['down', { topic: 'unset' }], ['down']], [DOWN]],
    ['a recovery that a run with no topic saw first', [['down'], ['up', { topic: 'unset' }], ['up']], [DOWN, UP]],
    ['blocked, for long enough, and then for more', [['young'], ['overdue'], ['moreOverdue']], ['Blocked']],
    [
      'blocked, released and blocked again',
      [['overdue'], ['young'], ['young'], ['overdue']],
      ['Blocked', 'Unblocked', 'Blocked'],
    ],
    ['a run that saw only a part, and nothing blocked there', [['overdue'], ['partlyClear'], ['overdue']], ['Blocked']],
    ['a run that saw only a part, and something blocked', [['young'], ['partlyOverdue']], ['Blocked']],
    ['a failed run while blocked', [['overdue'], ['down']], ['Blocked', DOWN]],
    ['the alert turned off and on', [['overdue'], ['turnedOff'], ['overdue']], ['Blocked', 'Blocked']],
    ['blocked, first seen by a run with no topic', [['overdue', { topic: 'unset' }], ['overdue']], ['Blocked']],
    ['a failed send, then release', [['overdue', { topic: 'fails' }], ['young']], ['Blocked, Unblocked']],
  ])('%s', async (_, steps, messages) => {
    const fleet = fleetIn(await open(tempDir('store')));
    for (const [at, [findings, { settings, topic, name } = {}]] of steps.entries())
      await (
        await fleet.begin(minute(at), settings, name)
      )(FINDINGS[findings], topic);
    expect(fleet.sent).toEqual(messages);
  });

  test('each topic hears each piece of news once, whichever of them fails or is left out meanwhile', async () => {
    const fleet = fleetIn(await open(tempDir('store')));
    const runs: [Findings, Topic, Topic][] = [
      [{ ...FINDINGS.partial, ...FINDINGS.overdue }, 'works', 'fails'],
      [FINDINGS.partial, 'works', 'fails'],
      [FINDINGS.partial, 'works', 'unset'],
      [FINDINGS.up, 'fails', 'works'],
      [FINDINGS.up, 'works', 'works'],
      [FINDINGS.up, 'works', 'works'],
    ];
    for (const [at, run] of runs.entries()) await (await fleet.begin(minute(at)))(...run);

    expect(fleet.sent).toEqual([`${DOWN}, Blocked`, UP]);
    expect(fleet.chatted).toEqual([`${DOWN}, ${UP}, Blocked`]);
    expect(await fleet.status()).toMatchObject({ unsent: [], unsentBlocked: [] });
  });

  test('a slow run does not announce the release of what a later run found blocked', async () => {
    const fleet = fleetIn(await open(tempDir('store')));
    const endSlow = await fleet.begin(minute(0));
    await (
      await fleet.begin(minute(1))
    )(FINDINGS.overdue);
    await endSlow(FINDINGS.young);
    expect(fleet.sent).toEqual(['Blocked']);
  });

  test('a message about thousands of clusters fits SNS, and counts what it leaves out', async () => {
    const fleet = fleetIn(await open(tempDir('store')));
    await (
      await fleet.begin(minute(0))
    )({ Swept: { ...found('False', 'Failed'), message: 'é'.repeat(200) } }, 'fails');
    const status = await fleet.status();

    const { subject, text } = alertFor(
      Array.from({ length: 3000 }, () => newsFor('text', status)!),
      { runId: 'run', sweeps: [] },
      {},
      PLAIN_TEXT,
    );

    expect(subject).toBe('kubesweep: 3000 not ready');
    expect(Buffer.byteLength(text)).toBeLessThan(262_144);
    expect(text).toContain(`And ${3000 - text.match(/Not ready/g)!.length} more.`);
  });
});

test("Ready names the latest run's failure, not an older one that it could not check", async () => {
  const fleet = fleetIn(await open(tempDir('store')));
  await (
    await fleet.begin(minute(0))
  )(FINDINGS.down);
  await (
    await fleet.begin(minute(1))
  )({ Authorized: found('False', 'Denied'), Swept: found('False', 'Failed') });
  expect(conditionsOf(await fleet.status()).Ready).toBe('False Denied');
});

test('a run on a machine whose clock is years ahead does not freeze the status', async () => {
  const fleet = fleetIn(await open(tempDir('store')));
  await (
    await fleet.begin('2999-01-01T00:00:00.000Z')
  )(FINDINGS.up);
  await (
    await fleet.begin(minute(0), 2)
  )(FINDINGS.partial);
  expect(await fleet.status()).toMatchObject({ generation: 2, down: true, lastRun: { startedAt: minute(0) } });
});

describe.each([
  ['S3', () => 's3://archive/prod'],
  ['a folder', () => tempDir('store')],
])('overlapping runs in %s', (_, location) => {
  test('lose no update when they write at once', async () => {
    const fleet = fleetIn(await open(location()));
    const ends = await Promise.all([0, 1, 2].map((at) => fleet.begin(minute(at))));

    const errors = await Promise.all(
      Object.entries(FINDINGS.up).map(([type, finding], at) => ends[at]!({ [type]: finding })),
    );

    expect(errors.flat()).toEqual([]);
    const status = await fleet.status();
    expect(status).toMatchObject({ generation: 1, observedGeneration: 1, lastRun: { runId: minute(2) } });
    expect(conditionsOf(status)).toEqual({
      Ready: 'True Ready',
      Reachable: 'True Answered',
      Authorized: 'True Allowed',
      Swept: 'True Applied',
    });
  });

  test('send the same news once', async () => {
    const fleet = fleetIn(await open(location()));
    const ends = await Promise.all([0, 1, 2, 3].map((at) => fleet.begin(minute(at))));

    await Promise.all(ends.map((end) => end(FINDINGS.down)));

    expect(fleet.sent).toEqual(['Not ready']);
    expect(await fleet.status()).not.toHaveProperty('claim');
  });

  test('a slow run does not announce the recovery of a cluster that a later run found still down', async () => {
    const fleet = fleetIn(await open(location()));
    await (
      await fleet.begin(minute(0))
    )(FINDINGS.down);
    const endSlow = await fleet.begin(minute(1));
    await (
      await fleet.begin(minute(2))
    )(FINDINGS.down);

    await endSlow(FINDINGS.up);

    expect([conditionsOf(await fleet.status()).Ready, fleet.sent]).toEqual(['False Unreachable', ['Not ready']]);
  });

  test('a run with old settings does not vouch for the new ones', async () => {
    const fleet = fleetIn(await open(location()));
    const endOld = await fleet.begin(minute(0), 1);
    await fleet.begin(minute(1), 2);

    await endOld(FINDINGS.up);

    const status = await fleet.status();
    expect([status.generation, status.observedGeneration, conditionsOf(status).Ready]).toEqual([
      2,
      0,
      'Unknown NewObservedGenFailure',
    ]);
  });

  test('a slow run does not announce the recovery of a cluster that a later run found down', async () => {
    const fleet = fleetIn(await open(location()));
    const endSlow = await fleet.begin(minute(0));
    await (
      await fleet.begin(minute(1))
    )(FINDINGS.down);

    await endSlow(FINDINGS.up);

    expect([conditionsOf(await fleet.status()).Ready, fleet.sent]).toEqual(['False Unreachable', ['Not ready']]);
  });
});

test.each([
  ['still holds', minute(14), 'other'],
  ['has run out', minute(9), 'ours'],
  ['is by a clock years ahead', '2999-01-01T00:00:00.000Z', 'ours'],
])("where another run's claim on the news %s", async (_, until, sender) => {
  const fleet = fleetIn(await open(tempDir('store')));
  await (
    await fleet.begin(minute(0))
  )(FINDINGS.down, 'fails');
  const status = { ...(await fleet.status()), claim: { runId: 'other', until } };

  expect(claimNews(status, ['text'], { runId: 'ours', startedAt: minute(10), now: minute(10) }).claim?.runId).toBe(
    sender,
  );
});

test('a first policy starts a generation, even one that changes no setting', async () => {
  const store = await open(tempDir('store'));
  for (const [at, source] of [NO_POLICY, { origin: 'policy', text: '{}' }].entries()) {
    const fleet = { targets: [{ identity: { name: 'prod' } }] };
    const run = planRun({ runId: minute(at), startedAt: minute(at) }, parsePolicy(source), fleet, {
      defaultMode: 'plan',
    });
    await new StatusKeeper(store, run).open();
  }
  expect((await fleetIn(store).status()).generation).toBe(2);
});

test('a write to S3 whose reply is lost counts once', async () => {
  const fleet = fleetIn(await open('s3://archive/prod'));
  let writes = 0;
  aws.hook = ({ action }) => (action === 'PutObject' && [1, 3].includes(++writes) ? { reset: 'after' } : undefined);

  expect(await (await fleet.begin(minute(0)))(FINDINGS.down)).toEqual([]);

  expect(await fleet.status()).toMatchObject({ generation: 1, unsent: [] });
  expect(fleet.sent).toEqual(['Not ready']);
});
