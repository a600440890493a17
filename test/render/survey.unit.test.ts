import { expect, test } from 'vitest';
import { parseStorageMetrics } from '../../lib/inspect/survey/metrics.ts';
import { renderSurveyMarkdown } from '../../lib/render/survey/markdown.ts';
import { renderSuggestion } from '../../lib/render/survey/suggestion.ts';
import { renderSurvey } from '../../lib/render/survey/table.ts';
import { plain, policy, settingsOf } from '../config/read.ts';

const GIB = 1024 ** 3;
const FLAGS = { target: '', policy: '', parameters: '', file: 'suggested.yaml' };
const PIPE = { width: undefined, color: false };

const surveyOf = (own = {}) => ({
  errors: [],
  warnings: [],
  clusters: [
    {
      name: 'prod',
      kinds: [{ resource: 'secrets', count: 40, collectors: ['helm'] }],
      litter: [{ collector: 'helm', count: 20, blocked: 0, state: 'off' }],
      stuck: [],
      errors: [],
      warnings: [],
      ...own,
    },
  ],
});
const suggest = (text, own?) => renderSuggestion(surveyOf(own), policy(text));

test.each([
  ['no policy', ''],
  ['only a comment', '# nothing yet\n'],
  ['JSON', '{"mode": "apply", "helm": {"keep": 3}, "namespaces": {"exclude": ["kube-*"]}}'],
  [
    'an empty section, and names that look like numbers',
    'helm:\npods:\nnamespaces: {exclude: [012, 1e3, no, "null"]}\n',
  ],
  ['a byte-order mark and CRLF', '\uFEFF---\r\nmode: apply\r\nhelm:\r\n  mode: apply\r\n'],
  ['aliases', 'helm: &shared {namespaces: [shop]}\njobs: {<<: *shared, completeAfter: 1d}\nreplicaSets: *shared\n'],
  ['overrides for another collector', 'overrides: [{match: {name: prod}, jobs: {completeAfter: 1d}}]'],
])('a suggestion for %s adds a trial, and changes nothing else', (_, text) => {
  const before = plain(settingsOf(text));
  expect(plain(settingsOf(suggest(text)))).toEqual({ ...before, helm: { ...before.helm, after: '30d', mode: 'plan' } });
});

test("a suggestion keeps the policy's comments", () => {
  expect(suggest('# Ours.\n\nmode: apply # since May\n')).toMatch(/# Ours\.\n[^]*mode: apply # since May\n/);
});

test.each(['{mode: apply}', '{after: 1d}'])('a collector for which an override says %s is left as it is', (own) => {
  const text = `overrides: [{match: {name: prod}, helm: ${own}}]`;
  expect(settingsOf(suggest(text))).toEqual(settingsOf(text));
  expect(suggest(text)).toContain('# helm would take 20');
});

test('with nothing found, the suggestion is still a policy', () => {
  expect(settingsOf(suggest('', { litter: [] }))).toEqual(settingsOf('{}'));
});

test("a cluster's text stays text", () => {
  const evil = 'x\nmode: apply\u001b[2J | <b>';
  const own = {
    name: evil,
    kinds: [{ resource: evil, count: 900, collectors: [], needsRule: true }],
    stuck: [{ kind: 'Namespace', name: evil, why: evil, hint: evil }],
  };
  expect(settingsOf(suggest('', own)).mode).toBeUndefined();
  for (const text of [renderSurvey(surveyOf(own), FLAGS, PIPE, false), renderSurveyMarkdown(surveyOf(own), FLAGS)]) {
    expect(text).not.toMatch(/^mode: apply/m);
    expect(text).not.toContain('\u001b');
  }
});

test('on EKS it says how full etcd is', () => {
  const text = renderSurvey(surveyOf({ storageBytes: 6 * GIB, quotaBytes: 8 * GIB }), FLAGS, PIPE, false);
  expect(text).toContain('prod holds 40 objects. etcd is at 6.0 GiB, 75% of 8.0 GiB.');
});

test('only a survey that read everything says that there is no litter', () => {
  const endOf = (incomplete) => {
    const litter = [{ collector: 'pods', count: 0, blocked: 0, state: 'on', incomplete }];
    return renderSurvey(surveyOf({ litter }), FLAGS, PIPE, false).trimEnd().split('\n').at(-1);
  };
  expect([endOf(undefined), endOf(true)]).toEqual([
    'note: There is no litter to sweep.',
    'note: No litter was found in what could be read.',
  ]);
});

test('the metrics are read under their old and new names', () => {
  const page = [
    '# HELP apiserver_storage_size_bytes 5',
    'apiserver_storage_size_bytes{storage_cluster_id="etcd-0"} 2.5e+09',
    'apiserver_storage_db_total_size_in_bytes{endpoint="http://events"} 1000',
    'apiserver_storage_objects{resource="jobs.batch"} 7',
    'apiserver_resource_objects{group="",resource="secrets"} 1.2e+06',
    'apiserver_resource_objects{group="apps",resource="replicasets"} 3',
    'apiserver_resource_objects{group="",resource="events"} -1',
  ].join('\n');
  expect(parseStorageMetrics(page)).toEqual({
    bytes: 2.5e9,
    counts: new Map(Object.entries({ 'jobs.batch': 7, secrets: 1.2e6, 'replicasets.apps': 3 })),
  });
});
