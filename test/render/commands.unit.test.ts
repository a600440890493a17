import { expect, it } from 'vitest';
import { advice, bareCommand } from '../../lib/base/advice.ts';
import { reportSchema } from '../../lib/contract/report-schema.ts';
import type { Report } from '../../lib/contract/report.ts';
import { RBAC_HINT } from '../../lib/kube/api-error.ts';
import { renderMarkdown } from '../../lib/render/markdown.ts';
import { renderHint } from '../../lib/render/problem.ts';
import { renderReport } from '../../lib/render/report-table.ts';
import { action, cluster, PIPE, report, times } from './reports.ts';

const ARN = 'arn:aws:eks:eu-west-1:111122223333:cluster/prod';
const TAINT = advice`Make sure that the machine is off, then run: ${bareCommand('kubectl taint node n1 off')}`;
const actions = [action('db-0', { outcome: 'blocked', ...TAINT })];
const tableOf = (of: Report, allRows = false) => renderReport(of, PIPE, { allRows });

it.each([
  [{ arn: ARN }, `kubectl --context ${ARN} taint node n1 off`],
  [{ arn: ARN, context: 'live' }, 'kubectl --context live taint node n1 off'],
  [{ context: "it's $(mine)" }, String.raw`kubectl --context 'it'\''s $(mine)' taint node n1 off`],
  [{}, 'kubectl --context CONTEXT taint node n1 off'],
])('names the cluster %j in a table and in Markdown, once the report was stored', (identity, command) => {
  const stored = reportSchema.parse(report([cluster('prod', { actions, ...identity }), cluster('dev')]));
  expect(tableOf(stored)).toContain(`then run: ${command}\n`);
  expect(renderMarkdown(stored)).toContain(`then run:\` \`${command}\` |`);
  expect(stored.clusters[0].actions[0].hint).toBe(TAINT.hint);
});

it('gives each cluster its own next step, though their hints are alike', () => {
  const table = tableOf(report(['a', 'b'].map((name) => cluster(name, { context: name, actions }))));
  expect(table.match(/on \w\n.*/g)).toEqual(
    ['a', 'b'].map((name) => `on ${name}\n   next: ${TAINT.hint.replace('kubectl', `kubectl --context ${name}`)}`),
  );
});

it('tells a shared problem once, with the commands for each cluster', () => {
  const errors = [{ message: 'forbidden', ...RBAC_HINT }];
  const fleet = report(times(7, (at) => cluster(`c${at}`, { context: `c${at}`, errors })));
  const [fix, ...others] = tableOf(fleet).match(/fix: .*/g);
  expect(others).toEqual([]);
  expect(fix).toContain('run `kubesweep rbac --context c0` with');
  expect(fix).toMatch(
    /For c4: `kubesweep rbac --context c4`, `kubectl --context c4 apply -f -`. Do the same for 2 more clusters.$/,
  );
  expect(tableOf(fleet, true)).toContain('`kubectl --context c6 apply -f -`');
});

it('wraps a hint at spaces, and never within a command', () => {
  const hint = advice`Set \`mode: apply\` once it finishes, and run: ${bareCommand('kubectl taint node n1 out-of-service')}`;
  expect(renderHint('fix:', hint, { width: 20, color: false }).split('\n')).toEqual([
    'fix: Set',
    '     `mode: apply`',
    '     once it',
    '     finishes, and',
    '     run:',
    '     kubectl taint node n1 out-of-service',
    '',
  ]);
});
