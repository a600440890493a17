import { cpSync, existsSync, mkdirSync, readFileSync, renameSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { builtFile, safeEnvironment, start, tempDir, waitFor, type Finished } from '../support/index.ts';
import type { Environment } from '../support/process.ts';
import type { Template } from './cloudformation.ts';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));

export const ENGINES = ['lambda', 'stepfunctions'] as const;
export type Engine = (typeof ENGINES)[number];

/** Packaging is slow, so one engine is packaged with the defaults and the other with every parameter set. */
export const PARAMETERS = {
  lambda: {},
  stepfunctions: {
    engine: 'stepfunctions',
    schedule: 'rate(2 hours)',
    memory: '512',
    timeout: '600',
    concurrency: '7',
    ssmPrefix: '/ops/sweep/',
    memberRole: 'janitor',
    retentionDays: '90',
    logRetentionDays: '7',
    clusterMetrics: 'true',
    email: 'ops@example.com',
    silenceHours: '5',
    kmsKeyArn: 'arn:aws:kms:us-east-1:111111111111:key/1234abcd',
    subnetIds: 'subnet-0000000a, subnet-0000000b',
    securityGroupIds: 'sg-0000000c',
    permissionsBoundary: 'arn:aws:iam::111111111111:policy/org/boundary',
    chatTopicArn: 'arn:aws:sns:us-east-1:111111111111:chat',
    chatKeyArn: 'arn:aws:kms:us-east-1:111111111111:key/5678abcd',
    shortTlsHello: 'true',
  },
};

export const flagsOf = (parameters: Record<string, string>): string[] =>
  Object.entries(parameters).flatMap(([name, value]) => ['--param', `${name}=${value}`]);

/** A copy of the stack with no `dist/`. Its `npm run build` fetches the tests' build, unless another is given. */
export function copyService(dir = tempDir('service'), build = 'cp -R "$KUBESWEEP_TEST_DIST" dist'): string {
  for (const name of ['serverless.yml', 'stack']) cpSync(join(ROOT, name), join(dir, name), { recursive: true });
  // The plugin imports zod.
  if (!existsSync(join(dir, 'node_modules'))) {
    mkdirSync(join(dir, 'node_modules'));
    symlinkSync(join(ROOT, 'node_modules/zod'), join(dir, 'node_modules/zod'));
  }
  writeFileSync(join(dir, 'package.json'), JSON.stringify({ type: 'module', scripts: { build } }));
  return dir;
}

export async function serverless(dir: string, args: string[], overrides: Environment = {}): Promise<Finished> {
  const env = await safeEnvironment({
    KUBESWEEP_TEST_DIST: dirname(builtFile('sweep')),
    SLS_TELEMETRY_DISABLED: '1',
    SLS_NOTIFICATIONS_MODE: 'off',
    SLS_AWS_MONITORING_FREQUENCY: '100',
    npm_config_update_notifier: 'false',
    ...overrides,
  });
  return start(join(ROOT, 'node_modules/.bin/serverless'), args, { cwd: dir, env, timeoutMs: 120_000 }).done;
}

export interface Packaged {
  template: Template;
  /** Holds the templates and the zip. */
  dir: string;
}

/** Packages once for a whole test run, beside its build. No credentials are set, and AWS refuses every call. */
export async function packaged(engine: Engine): Promise<Packaged> {
  const service = `${dirname(builtFile('sweep'))}-${engine}`;
  const outcome = join(service, 'outcome.json');
  const isFirst = mkdirSync(service, { recursive: true }) !== undefined;
  if (isFirst) {
    const noCredentials = { AWS_ACCESS_KEY_ID: undefined, AWS_SECRET_ACCESS_KEY: undefined };
    const finished = await serverless(copyService(service), ['package', ...flagsOf(PARAMETERS[engine])], noCredentials);
    writeFileSync(`${outcome}.part`, JSON.stringify(finished));
    renameSync(`${outcome}.part`, outcome);
  }
  await waitFor(`the ${engine} package`, () => existsSync(outcome), 120_000);
  const { code, stdout, stderr } = JSON.parse(readFileSync(outcome, 'utf8')) as Finished;
  if (code !== 0) throw new Error(`serverless package failed:\n${stdout}${stderr}`);

  const dir = join(service, '.serverless');
  return { dir, template: JSON.parse(readFileSync(join(dir, 'cloudformation-template-update-stack.json'), 'utf8')) };
}
