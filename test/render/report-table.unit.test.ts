import { describe, expect, it } from 'vitest';
import { meaningOf } from '../../lib/collectors/index.ts';
import type { Report } from '../../lib/contract/report.ts';
import { renderMarkdown } from '../../lib/render/markdown.ts';
import { renderReport } from '../../lib/render/report-table.ts';
import { action, cluster, PIPE, report, reportSaying, times } from './reports.ts';

function linesOf(of: Report, allRows = false): string[] {
  return renderReport(of, PIPE, { allRows }).trimEnd().split('\n');
}

describe('a short report', () => {
  it('lists each action and ends with totals', () => {
    const actions = [
      action('web-1', { outcome: 'applied' }),
      action('web-2', { outcome: 'failed', detail: 'timed out', unconfirmed: true }),
    ];
    const prod = cluster('prod', { mode: 'apply', status: 'partial', actions, kept: { NotEnded: 1200 } });
    expect(linesOf(report([prod], { status: 'partial' }))).toEqual([
      'NAMESPACE  OBJECT     ACTION  OUTCOME  REASON   MESSAGE',
      'shop       Pod/web-1  delete  applied  Evicted  evicted 3h ago',
      'shop       Pod/web-2  delete  failed   Evicted  evicted 3h ago (timed out; unconfirmed: the change may have been made)',
      '',
      'KEPT   REASON    MEANING',
      `1,200  NotEnded  ${meaningOf('NotEnded')}`,
      '',
      'run: 1 cluster, in 2s',
      'total: 1 applied, 1 failed; 1,200 kept',
      'partial: This run is incomplete: prod was only partly done.',
    ]);
  });

  it('says why things were kept when there is nothing to do', () => {
    expect(linesOf(report([cluster('prod', { kept: { Routed: 2, NotEnded: 30 } })]))).toEqual([
      'KEPT  REASON    MEANING',
      `30    NotEnded  ${meaningOf('NotEnded')}`,
      `2     Routed    ${meaningOf('Routed')}`,
      '',
      'run: 1 cluster, in 2s',
      'total: no actions; 32 kept',
      'ok: Nothing to do.',
    ]);
  });

  it.each([
    [report([cluster('a', { actions: [action('x')] })]), 'ok: This is a plan: nothing was changed.'],
    [report([cluster('a', { mode: 'apply', actions: [action('x', { outcome: 'applied' })] })]), 'ok: Done.'],
    [report([cluster('a', { status: 'skipped' })]), 'ok: No cluster was swept.'],
    [report([cluster('a', { status: 'failed' })], { status: 'failed' }), 'failed: Nothing could be swept.'],
    [
      report([cluster('a', { status: 'partial' })], { status: 'partial' }),
      'partial: This is a plan: nothing was changed. It is incomplete: a was only partly done.',
    ],
    [
      report([cluster('a', { mode: 'apply', status: 'failed' }), cluster('b')], {
        status: 'partial',
        errors: [{ message: 'cannot list clusters' }],
      }),
      'partial: This run is incomplete: a failed; cannot list clusters.',
    ],
    [
      report([
        cluster('a', {
          mode: 'apply',
          actions: [action('x', { outcome: 'deferred', detail: 'over limits.maxChanges' })],
        }),
      ]),
      'ok: Done, but for what is deferred (over limits.maxChanges).',
    ],
    [report([], { status: 'paused' }), 'paused: Sweeping is paused. To go on, run: kubesweep resume'],
  ])('ends with its status (%#)', (of, last) => {
    expect(linesOf(of).at(-1)).toBe(last);
  });

  it('gives the main reasons for staying beside actions, with a turn for each collector and rule', () => {
    const keptBy = [
      ...times(9, (at) => ({ policy: 'pods', reason: `Reason${at}`, count: 100 - at })),
      { policy: 'rules', rules: ['old-jobs'], reason: 'Controlled', count: 15 },
    ];
    const fleet = report(['a', 'b'].map((name) => cluster(name, { actions: [action('x')], keptBy })));
    const lines = linesOf(fleet);
    expect(lines.slice(4, 6)).toEqual([
      'KEPT  BY             REASON      MEANING',
      '200   pods           Reason0     Reason0',
    ]);
    expect(lines.slice(12, 14)).toEqual([
      `30    rule old-jobs  Controlled  ${meaningOf('Controlled')}`,
      'note: Not shown: 2 more reasons. --all-rows lists them.',
    ]);
    expect(renderMarkdown(fleet)).toContain('| 30 | `rule old-jobs` | `Controlled` |');
  });

  it('takes one line for each action at 80 columns, but keeps the message of one that is blocked', () => {
    const evicted = { cause: 'Evicted: memory', message: 'evicted 3h ago: the node was low on resource: memory' };
    const held = { outcome: 'blocked', message: 'held by finalizers: example.com/hold' } as const;
    const of = report([
      cluster('prod', {
        actions: [action('checkout-7d9f8b6c5d-x2k4q', evicted), action('web-1', evicted), action('db-0', held)],
      }),
    ]);
    const at80 = (allRows: boolean) => renderReport(of, { width: 80, color: false }, { allRows });
    expect(at80(false).split('\n').slice(0, 6)).toEqual([
      'NAMESPACE  OBJECT                         ACTION  OUTCOME  REASON',
      'shop       Pod/checkout-7d9f8b6c5d-x2k4q  delete  planned  Evicted: memory',
      'shop       Pod/web-1                      delete  planned  Evicted: memory',
      'shop       Pod/db-0                       delete  blocked',
      '  held by finalizers: example.com/hold',
      'note: Shortened to fit. --all-rows gives each message.',
    ]);
    expect(at80(true)).toContain(evicted.message);
  });

  it('owns up to actions that the report left out', () => {
    expect(linesOf(report([cluster('a', { omittedActions: 7 })]))).toContain(
      'note: The report was cut to fit a limit: the totals count 7 more actions than it lists.',
    );
  });

  it('passes on no control character', () => {
    const text = linesOf(reportSaying('\u001b]0;title\u0007\u009b2J\r\u202e')).join('');
    expect(text).not.toMatch(/[\p{Cc}\p{Bidi_Control}]/u);
    expect(text).toContain(String.raw`\u001b]0;title\u0007\u009b2J\r\u202e`);
  });
});

describe('a long report', () => {
  const long = report([
    cluster('prod', {
      actions: [
        ...times(40, (index) => action(`web-${index}`, { owner: 'ReplicaSet/web' })),
        action('db-0', { namespace: 'data', reason: 'Finalizers', outcome: 'blocked' }),
      ],
    }),
  ]);

  it('is summed up', () => {
    expect(linesOf(long).slice(0, 4)).toEqual([
      'NAMESPACE  WORKLOAD        OBJECTS  ACTION  OUTCOME  CAUSE',
      'data       -               1 Pod    delete  blocked  Finalizers',
      'shop       ReplicaSet/web  40 Pods  delete  planned  Evicted',
      'note: 41 actions are summed up. --all-rows lists every row.',
    ]);
  });

  it('lists every row when asked', () => {
    const names = linesOf(long, true).flatMap((line) => / {2}Pod\/(\S+)/.exec(line)?.[1] ?? []);
    expect(names).toEqual([...times(40, (index) => `web-${index}`), 'db-0']);
  });

  it('shows every outcome among thousands of groups, and counts the rest', () => {
    const blocked = times(3000, (index) => action(`p-${index}`, { owner: `Job/j-${index}`, outcome: 'blocked' }));
    const lines = linesOf(report([cluster('prod', { actions: [...blocked, action('web')] })]));
    expect(lines.slice(40, 42)).toEqual([
      'shop       -         1 Pod    delete  planned  Evicted',
      'note: 3,001 actions are summed up. Not shown: 2,961 more groups (2,961 blocked). --all-rows lists every row.',
    ]);
  });
});

describe('what needs a second look', () => {
  const many = times(600, (index) => action(`p-${index}`, { workload: `Job/j-${index % 50}` }));
  const force = (name: string, rest = {}) => action(name, { action: 'forceDelete', reason: 'Stuck', ...rest });

  it('names and counts the one forced delete among 600, and no force that will not happen', () => {
    const actions = [...many, force('db-0'), force('db-1', { trial: true }), force('db-2', { outcome: 'deferred' })];
    const lines = linesOf(report([cluster('prod', { actions })]));
    expect(lines.slice(1, 3)).toEqual(['shop       Pod/db-0  forceDelete  planned  Stuck   evicted 3h ago', '']);
    expect(lines).toContain('forced: the total includes 1 forced delete');
  });

  it('leaves out no group of forced deletes', () => {
    const forced = times(90, (index) => force(`f-${index}`, { workload: `Deployment/d-${index}` }));
    const text = linesOf(report([cluster('prod', { actions: [...many, ...forced] })])).join('\n');
    expect(text.match(/Deployment\S+/g)).toEqual(forced.map(({ workload }) => workload));
  });

  it('sums up by workload and cause', () => {
    const actions = times(50, (index) =>
      action(`p-${index}`, {
        owner: `ReplicaSet/web-${index}`,
        workload: 'Deployment/web',
        reason: 'DeadReason',
        cause: index < 30 ? 'OutOfcpu' : 'NodeShutdown',
      }),
    );
    expect(linesOf(report([cluster('prod', { actions })])).slice(1, 3)).toEqual([
      'shop       Deployment/web  30 Pods  delete  planned  OutOfcpu',
      'shop       Deployment/web  20 Pods  delete  planned  NodeShutdown',
    ]);
  });

  it('gives the next step for what is blocked, once for all that share it', () => {
    const blocked = ['db-0', 'db-1'].map((name) => force(name, { outcome: 'blocked', hint: 'Taint the node.' }));
    expect(linesOf(report([cluster('prod', { actions: [...many, ...blocked] })])).join('\n')).toContain(
      'blocked: Pod/db-0 in shop, Pod/db-1 in shop\n   next: Taint the node.\n',
    );
  });

  it('tells a trial from a change, in rows, totals and status', () => {
    const actions = [action('a', { outcome: 'applied' }), action('b', { trial: true, rule: 'old' })];
    const lines = linesOf(report([cluster('prod', { mode: 'apply', actions })]));
    expect(lines[2]).toBe('shop       Pod/b   delete  trial    Evicted  evicted 3h ago');
    expect(lines.slice(-2)).toEqual(['total: 1 applied, 1 on trial; 0 kept', 'ok: Done, but for what is on trial.']);
  });

  it.each([1, 50])('breaks no name or id at 80 columns (%i actions)', (count) => {
    const [namespace, name] = ['payments-production-eu', 'checkout-api-canary-7d9f8b6c5d-x2k4q'];
    const actions = times(count, () => action(name, { namespace, workload: `Deployment/${name}` }));
    const twins = ['eu-west-1', 'us-east-1'].map((region) =>
      cluster('production', { arn: `arn:aws:eks:${region}:111122223333:cluster/production`, actions }),
    );
    const role = 'arn:aws:iam::111122223333:role/platform/kubesweep-production-sweeper';
    const of = report(twins, { errors: [{ message: `could not assume ${role} today` }] });
    const text = renderReport(of, { width: 80, color: false }, { allRows: false });
    for (const whole of [namespace, name, role, '111122223333/us-east-1/production']) expect(text).toContain(whole);
    expect(text.split('\n').filter((line) => line.length > 80)).toEqual([]);
  });
});

describe('a fleet', () => {
  it('shows modes that differ, skipped clusters and problems', () => {
    const clusters = [
      cluster('dev', { actions: [action('web')] }),
      cluster('old', { status: 'skipped', reason: 'being deleted' }),
      cluster('prod', { mode: 'apply', status: 'failed', errors: [{ message: 'refused', hint: 'grant access' }] }),
    ];
    expect(linesOf(report(clusters, { status: 'partial', warnings: [{ message: 'no policy' }] })).slice(0, -1)).toEqual(
      [
        'CLUSTER  NAMESPACE  OBJECT   ACTION  OUTCOME  REASON   MESSAGE',
        'dev      shop       Pod/web  delete  planned  Evicted  evicted 3h ago',
        '',
        'CLUSTER  MODE   STATUS  ACTIONS',
        'prod     apply  failed  -',
        'dev      plan   ok      1 planned',
        '',
        'skipped: old: being deleted',
        'warning: no policy',
        'error: prod: refused',
        '  fix: grant access',
        '',
        'run: 3 clusters: 1 failed, 1 skipped, 1 ok, in 2s',
        'total: 1 planned; 0 kept',
      ],
    );
  });

  it('tells apart clusters of one name', () => {
    const twins = ['eu-west-1', 'us-east-1'].map((region) =>
      cluster('prod', { arn: `arn:aws:eks:${region}:111122223333:cluster/prod` }),
    );
    expect(linesOf(report(twins)).slice(1, 3)).toEqual([
      '111122223333/eu-west-1/prod  ok      -',
      '111122223333/us-east-1/prod  ok      -',
    ]);
  });

  it('stays short with 200 clusters, and puts the failed ones first', () => {
    const clusters = times(200, (index) =>
      cluster(
        `c${index}`,
        index < 150 ? {} : { status: 'failed', errors: [{ message: 'refused' }], warnings: [{ message: `w${index}` }] },
      ),
    );
    const fleet = report(clusters, { status: 'partial' });
    const lines = linesOf(fleet);
    expect(lines).toHaveLength(34);
    expect(lines[1]).toBe('c150     failed  -');
    expect(lines).toContain('note: Not shown: 185 more clusters. --all-rows lists them.');
    expect(lines).toContain('note: Not shown: 40 more warnings. --all-rows lists them.');
    expect(lines).toContain('error: c150, c151, c152, c153, c154 and 45 more: refused');
    expect(linesOf(fleet, true)).toEqual(expect.arrayContaining(['c149     ok      -', 'warning: c199: w199']));
  });
});
