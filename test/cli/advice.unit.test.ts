import { expect, test } from 'vitest';
import { retainsMore, DEFAULT_RETENTION, retentionOver } from '../../lib/collectors/revisions/retention.ts';
import { futileSettings } from '../../lib/config/advice.ts';
import { parsePolicy } from '../../lib/config/config.ts';
import { resolveBase } from '../../lib/config/resolve.ts';

const settingsOf = (text) => resolveBase(parsePolicy({ origin: 'policy', text })).settings;
const NEVER_STALE = 'retainSinceCreateTime: disabled, retainSinceLastActiveTime: disabled';

test.for([
  ['{pods: {enabled: false}, revisions: {enabled: false}, nodes: {enabled: false}}', /every collector is disabled/],
  ['namespaces: {include: []}', /select no namespace/],
  ['namespaces: {exclude: ["*"]}', /select no namespace/],
  ['namespaces: {include: [shop], exclude: ["sh*"]}', /select no namespace/],
  ['limits: {maxChanges: 0}', /every change is deferred/],
  ['limits: {abortAbove: 0}', /every change is blocked/],
  ['pods: {dead: {after: disabled}}', /nothing in pods\.dead/],
  ['pods: {dead: {reasons: [], disrupted: false, ownerKinds: []}}', /nothing in pods\.dead/],
  ['pods: {dead: {rules: [{after: disabled}]}}', /nothing in pods\.dead/],
  ['pods: {dead: {rules: [{after: 1h}, {phase: Failed}]}}', /rules\[1\] is never reached/],
  ['pods: {dead: {rules: [{ownerKinds: []}]}}', /rules\[0\] can match no pod/],
  ['{namespaces: {include: [shop]}, pods: {dead: {rules: [{namespaces: [etl]}]}}}', /rules\[0\] can match no pod/],
  [`revisions: {${NEVER_STALE}, maxNonActiveRevisions: disabled}`, /no Revision is collected/],
])('%s can never collect something', ([policy, warning]) => {
  expect(futileSettings(settingsOf(policy))).toEqual([expect.stringMatching(warning)]);
});

test.for([
  '{}',
  'namespaces: {include: ["shop-*"], exclude: [shop-a]}',
  'pods: {dead: {after: disabled, rules: [{phase: Failed, after: 1h}]}}',
  'pods: {dead: {rules: [{phase: Failed, after: disabled}]}}',
  'pods: {enabled: false, dead: {after: disabled}}',
  `revisions: {${NEVER_STALE}}`,
])('%s draws no warning', (policy) => {
  expect(futileSettings(settingsOf(policy))).toEqual([]);
});

test.for([
  ['', '', []],
  ['retainSinceCreateTime: 1h, minNonActiveRevisions: 2', '', []],
  ['retainSinceCreateTime: 30d, minNonActiveRevisions: 21', '', ['retainSinceCreateTime', 'minNonActiveRevisions']],
  ['maxNonActiveRevisions: disabled', '', ['maxNonActiveRevisions']],
  ['retainSinceCreateTime: disabled', '', []],
  ['', 'retainSinceLastActiveTime: disabled', ['retainSinceLastActiveTime']],
  [NEVER_STALE, '', ['retainSinceCreateTime', 'retainSinceLastActiveTime']],
  ['retainSinceCreateTime: 30d, minNonActiveRevisions: 50', NEVER_STALE, []],
])("a policy of {%s} against Knative's {%s} retains more by %j", ([ours, theirs, keys]) => {
  const retention = (text) => retentionOver(DEFAULT_RETENTION, settingsOf(`revisions: {${text}}`).revisions);

  expect(retainsMore(retention(ours), retention(theirs))).toEqual(keys);
});
