import { expect, it } from 'vitest';
import { markdownTable } from '../../lib/render/markdown-text.ts';
import { renderMarkdown } from '../../lib/render/markdown.ts';
import { action, cluster, report, reportSaying, times } from './reports.ts';

it('puts forced deletes first, and trials apart', () => {
  const actions = [
    action('web'),
    action('old', { trial: true }),
    action('db-0', { action: 'forceDelete', outcome: 'blocked', hint: 'Run `kubectl taint`.' }),
    action('api', { action: 'forceDelete' }),
  ];
  const lines = renderMarkdown(report([cluster('prod', { actions })])).split('\n');
  expect(lines.filter((line) => /^#|Pod\//.test(line))).toEqual([
    '### kubesweep plan: 2 planned, 1 on trial, 1 blocked',
    '#### 1 forced delete',
    '| `prod` | `shop` | `Pod/api` | **forceDelete** | planned | `evicted 3h ago` |',
    '#### 1 blocked',
    '| 1 | `Pod/db-0 in shop` | `evicted 3h ago` | `Run kubectl taint.` |',
    '#### 1 other action',
    '| `prod` | `shop` | `Pod/web` | delete | planned | `evicted 3h ago` |',
    '#### 1 on trial',
    '| `prod` | `shop` | `Pod/old` | delete | trial | `evicted 3h ago` |',
  ]);
});

it('sums up many actions by workload and cause', () => {
  const actions = times(1200, (index) => action(`p-${index}`, { workload: 'Deployment/web', cause: 'OutOfcpu' }));
  expect(renderMarkdown(report([cluster('prod', { actions })]))).toContain(
    '| `prod` | `shop` | `Deployment/web` | `Pod` | 1,200 | delete | planned | `OutOfcpu` |\n',
  );
});

it('fits a comment whatever the report holds, and says what it leaves out', () => {
  const kinds = [{}, { trial: true }, { action: 'forceDelete' }, { outcome: 'blocked' }] as const;
  const clusters = times(200, (index) => {
    const text = `${index}${'商|'.repeat(400)}`;
    const actions = kinds.map((kind) => action(text, { namespace: text, cause: text, hint: text, ...kind }));
    return cluster(text, { actions, errors: [{ message: text, hint: text }] });
  });
  const markdown = renderMarkdown(report(clusters, { runId: '`'.repeat(9000) }));
  expect(Buffer.byteLength(markdown)).toBeLessThan(65_536);
  expect(markdown).toContain('#### 200 forced deletes');
  expect(markdown.match(/^Not shown: \d+ more rows/gm)).toHaveLength(5);
});

it('has text from a cluster only inside code', () => {
  const markdown = renderMarkdown(reportSaying('@team #1 <b> [a](https://example.com) ` | ``\n# x'));
  const outsideCode = markdown.replaceAll(/(?<!`)(`+)(?!`).*?(?<!`)\1(?!`)/g, '');
  expect(markdown).toContain('@team');
  expect(outsideCode).not.toMatch(/@|<|example|`|# x/);
});

it.each([
  ['a|b', '`a\\|b`'],
  ['a\\|b', '`a\\u005c\\|b`'],
  ['`a``', '``` `a`` ```'],
  ['a\nb', '`a\\nb`'],
  [' ', ''],
])('keeps %j in its cell', (text, expected) => {
  expect(markdownTable(['A', 'B'], [[text, 1]])).toBe(`| A | B |\n| --- | --: |\n| ${expected} | 1 |\n`);
});
