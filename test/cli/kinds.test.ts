import { readdirSync, readFileSync } from 'node:fs';
import { Ajv } from 'ajv';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { metricsIn } from '../fleet/metrics.ts';
import { configMap, invoke, job, runCli } from '../support/index.ts';
import { useControlPlane, useLocalAws } from '../support/vitest/use.ts';

const [plane, aws] = await Promise.all([useControlPlane(), useLocalAws()]);
const rule = { name: 'r', resource: 'ConfigMap', when: 'object.metadata.name == "old"', after: '1d', mode: 'apply' };

test('the Lambda applies a rule, and counts its changes by collector', async () => {
  await plane.seed([job('ci/import', { outcome: 'Complete' }), configMap('ci/old', {}), configMap('ci/other', {})]);
  aws.ssm.put('/kubesweep/policy', JSON.stringify({ mode: 'apply', jobs: { completeAfter: '1h' }, rules: [rule] }));
  await aws.eks.add('prod', plane);

  const { result, logs } = await invoke('sweep', {}, { env: aws.env });

  expect(result).toMatchObject({ status: 'ok' });
  expect([await plane.names('Job'), await plane.names('ConfigMap', 'ci')]).toEqual([[], ['ci/other']]);
  expect(metricsIn(logs)).toMatchObject({
    'Changes Outcome=applied Policy=jobs': 1,
    'Changes Outcome=applied Policy=rules': 1,
  });
});

test('the JSON schema takes the examples, and misses no required key of a rule', async () => {
  const schema = JSON.parse((await runCli(['config', 'schema'])).stdout);
  const accepts = new Ajv({ strict: false, validateFormats: false }).compile(schema);
  const folder = new URL('../../examples/', import.meta.url);
  const examples = readdirSync(folder)
    .filter((file) => file.endsWith('.yaml'))
    .map((file) => parse(readFileSync(new URL(file, folder), 'utf8')));
  expect(
    [...examples, { rules: [rule, { ...rule, name: 'newest', keep: 5, per: 'owner' }] }].filter(
      (policy) => !accepts(policy),
    ),
  ).toEqual([]);
  expect(accepts({ rules: [{ ...rule, after: undefined }] })).toBe(false);
});
