import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { parseSettings } from '../../stack/settings.js';
import { ROOT } from '../package/checkout.ts';
import { tempDir } from '../support/index.ts';
import { REFUSED } from './refused.ts';
import { eventsOf, lacksTofu, tofu, variablesOf } from './tofu.ts';

const VARIABLES = join(ROOT, 'stack/terraform/variables.tf');

// Alone, the variables need no provider, so each case is cheap.
describe.skipIf(lacksTofu)("the Terraform module's variables", () => {
  let dir: string;

  async function plan(parameters: Record<string, unknown>, ...args: string[]) {
    writeFileSync(join(dir, 'terraform.tfvars.json'), JSON.stringify(variablesOf(parameters)));
    return tofu(dir, 'plan', ...args);
  }

  beforeAll(async () => {
    dir = tempDir('variables');
    cpSync(VARIABLES, join(dir, 'variables.tf'));
    const derived = 'output "derived" { value = "${local.ssm_prefix} for ${local.silence_hours} hours" }';
    writeFileSync(join(dir, 'outputs.tf'), derived);
    await tofu(dir, 'init');
  }, 900_000);

  test("are the stack's parameters, and its stage", () => {
    const parameters = parseSettings({ unknown: 1 })
      .problems[0]!.replace(/.* are /, '')
      .split(', ');
    const expected = variablesOf(Object.fromEntries(['stage', ...parameters].map((name) => [name, ''])));
    expect(readFileSync(VARIABLES, 'utf8').match(/(?<=^variable ")\w+/gm)).toEqual(Object.keys(expected));
  });

  test.each(REFUSED)('refuse %j, as the stack does', async (parameters) => {
    const { stdout } = await plan(parameters, '-json');
    const errors = eventsOf(stdout).filter(({ diagnostic }) => diagnostic?.severity === 'error');
    expect(errors.map(({ diagnostic }) => diagnostic.summary)).toEqual([
      expect.stringMatching(/^Invalid value for (input )?variable/),
    ]);
  });

  test.each([
    {
      schedule: 'rate(20 minutes)',
      ssmPrefix: 'kubesweep',
      memory: 128,
      timeout: 30,
      concurrency: 1,
      retentionDays: 1,
    },
    { schedule: 'rate(1 hour)', ssmPrefix: ' /ops//sweep/ ', memory: 10_240, concurrency: 1000, retentionDays: 36_500 },
    { schedule: 'rate(100 minutes)', ssmPrefix: '/a.b-c_d', memberRole: 'path/role', logRetentionDays: 3653 },
    { schedule: 'rate(3 days)', ssmPrefix: '/kubesweep/' },
    { schedule: 'cron(0 3 * * ? *)', ssmPrefix: '/kubesweep' },
    { schedule: 'cron(0 * * * ? *)', ssmPrefix: '/kubesweep', silenceHours: 2 },
  ])('read %j as the stack does', async (parameters) => {
    const { ssmPrefix, silenceHours } = parseSettings(parameters).settings;
    const { stdout, stderr } = await plan(parameters);
    expect(stdout + stderr).toContain(`"${String(ssmPrefix)} for ${String(silenceHours)} hours"`);
  });
});
