import { expect, test } from 'vitest';
import type { Diff } from '../../lib/contract/diff.ts';
import { renderDiffMarkdown } from '../../lib/render/diff.ts';

const made = { kind: 'Job', name: 'reindex', action: 'delete', outcome: 'planned', reason: 'JobComplete', message: '' };
const tried = { ...made, trial: true };

test.each([
  ['begins', [made, tried, tried], [], 'Only the new policy makes 1 change and has 2 changes on trial.'],
  ['ends', [made], [tried], 'Only the new policy makes 1 change. Only the old policy has 1 change on trial.'],
])('where a trial %s, its changes are not counted as made', (_, added, removed, summary) => {
  const problems = { errors: [], warnings: [] };
  const diff = {
    settings: [],
    rights: [],
    clusters: [{ name: 'prod', added, removed, ...problems }],
    ...problems,
  } as Diff;

  expect(renderDiffMarkdown(diff).split('\n')).toContain(summary);
});
