import { describe, expect, it } from 'vitest';
import type { Report } from '../../lib/contract/report.ts';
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
      'run: 1 cluster, in 2s',
      'total: 1 applied, 1 failed; 1,200 kept',
      'partial: Something failed or time ran out, so this run is incomplete.',
    ]);
  });

  it('says why things were kept when there is nothing to do', () => {
    expect(linesOf(report([cluster('prod', { kept: { Routed: 2, NotEnded: 30 } })]))).toEqual([
      'KEPT  REASON    MEANING',
      '30    NotEnded  neither ended nor terminating',
      '2     Routed    a Route or Service names it',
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
    [report([], { status: 'paused' }), 'paused: Sweeping is paused. To go on, run: kubesweep resume'],
  ])('ends with its status (%#)', (of, last) => {
    expect(linesOf(of).at(-1)).toBe(last);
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
      'NAMESPACE  OWNER           OBJECTS  OUTCOME  REASON',
      'data       -               1 Pod    blocked  Finalizers',
      'shop       ReplicaSet/web  40 Pods  planned  Evicted',
      'note: 41 actions are summed up. --all-rows lists every row.',
    ]);
  });

  it('lists every row when asked', () => {
    const names = linesOf(long, true).flatMap((line) => /Pod\/(\S+)/.exec(line)?.[1] ?? []);
    expect(names).toEqual([...times(40, (index) => `web-${index}`), 'db-0']);
  });

  it('shows every outcome among thousands of groups, and counts the rest', () => {
    const blocked = times(3000, (index) => action(`p-${index}`, { owner: `Job/j-${index}`, outcome: 'blocked' }));
    const lines = linesOf(report([cluster('prod', { actions: [...blocked, action('web')] })]));
    expect(lines.slice(40, 42)).toEqual([
      'shop       -         1 Pod    planned  Evicted',
      'note: 3,001 actions are summed up. Not shown: 2,961 more groups (2,961 blocked). --all-rows lists every row.',
    ]);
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
