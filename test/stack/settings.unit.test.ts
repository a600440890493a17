import { expect, test } from 'vitest';
import { normalizePrefix } from '../../lib/config/parameters.ts';
import { parseSettings } from '../../stack/settings.js';
import { REFUSED } from './refused.ts';

test.each(['/kubesweep/', 'kubesweep', ' /ops//sweep/ '])(
  'the stack and the code read the prefix "%s" alike',
  (typed) => {
    expect(parseSettings({ ssmPrefix: typed }).settings.ssmPrefix).toBe(normalizePrefix(typed));
  },
);

test.each([
  ['rate(15 minutes)', 1],
  ['rate(1 hour)', 3],
  ['rate(3 days)', 168],
  ['cron(0 3 * * ? *)', 72],
])('under %s, silence raises the alarm after %i hours', (schedule, silenceHours) => {
  expect(parseSettings({ schedule })).toEqual({ settings: { inVpc: 'false', schedule, silenceHours }, problems: [] });
});

test.each([...REFUSED, [{ engin: 'stepfunctions' }, 'engin: unknown parameter; the parameters are engine, ']])(
  '%j is refused',
  (typed, problem) => {
    expect(parseSettings(typed).problems).toEqual([expect.stringContaining(problem)]);
  },
);

test('ids may be a YAML list', () => {
  const vpc = { subnetIds: ['subnet-0a', 'subnet-0b'], securityGroupIds: ['sg-0c'] };
  expect(parseSettings(vpc).settings.vpc).toEqual(vpc);
});
