import { Ajv } from 'ajv';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { parsePolicy } from '../../lib/config/config.ts';
import { runCli, writeKubeconfig } from '../support/index.ts';
import { useLocalAws } from '../support/vitest/use.ts';
import { fileWith, runJson } from './helpers.ts';

const aws = await useLocalAws();
const cli = (...args) => runCli(args, { env: aws.env });
const puts = () => aws.calls.filter(({ action }) => action === 'PutParameter');

describe('validate', () => {
  test('a valid policy passes, with a warning where it is futile', async () => {
    const { code, stdout, stderr } = await cli('config', 'validate', fileWith('namespaces: {include: []}'));

    expect(code).toBe(0);
    expect(stdout).toMatch(/policy\.yaml is valid/);
    expect(stderr).toMatch(/warning: .*select no namespace/);
  });

  test("a file is checked beneath the clusters' parameters, and for whether it fits in one", async () => {
    aws.ssm.put('/team/policy', '{broken');
    aws.ssm.put('/team/clusters/prod', 'limits: {maxChanges: 0}');
    const file = fileWith(`mode: plan\n#${'x'.repeat(5000)}`);

    const { code, stderr } = await cli('config', 'validate', file, '--ssm', '/team');

    expect(code).toBe(0);
    expect(stderr).toMatch(/policy\.yaml cannot be pushed as it is: .*holds 4096 bytes and this is 5012/);
    expect(stderr).toContain('/team/clusters/prod: limits.maxChanges is 0');
  });

  test("it compiles a rule's expression", async () => {
    const file = fileWith('rules: [{name: old, resource: configmaps, when: "object.data ==", after: 1d}]');

    expect(await cli('config', 'validate', file)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('rules[0].when'),
    });
  });

  test("it lists every problem under a prefix, the clusters' parameters included", async () => {
    aws.ssm.put('/team/policy', 'pods: {dead: {after: 5}}');
    aws.ssm.put('/team/clusters/prod', 'mdoe: plan');

    const { code, stdout, stderr } = await cli('config', 'validate', '--ssm', '/team');

    expect({ code, stdout }).toEqual({ code: 2, stdout: '' });
    expect(stderr).toMatch(/\/team\/policy.*pods\.dead\.after/);
    expect(stderr).toMatch(/\/team\/clusters\/prod.*did you mean "mode"/);
  });
});

describe('show', () => {
  const policy = `
    proxyUrl: http://user:hunter2@127.0.0.1:3128
    namespaces: {exclude: [bank]}
    pods: {dead: {after: 2h}}
    overrides: [{match: {region: "eu-*"}, pods: {dead: {after: 3h}}, namespaces: {exclude: ["no"]}}]`;

  test("it gives a cluster's effective settings and their origins, as a valid policy with no password", async () => {
    aws.ssm.put('/kubesweep/policy', policy);
    aws.ssm.put('/kubesweep/clusters/prod', 'limits: {maxChanges: 7}');
    // The cluster is not contacted.
    const server = { url: aws.url, ca: '' };
    const kubeconfig = writeKubeconfig([
      { name: 'p', cluster: 'arn:aws:eks:eu-west-1:111111111111:cluster/prod', server },
    ]);

    const { code, stdout } = await cli('config', 'show', '--ssm', '/kubesweep', '--kubeconfig', kubeconfig);

    expect(code).toBe(0);
    expect(stdout).toMatch(/after: 3h # .*overrides\[0\]/);
    expect(stdout).toContain('maxChanges: 7 # /kubesweep/clusters/prod');
    expect(stdout).toContain('concurrency: 16\n');
    expect(stdout).not.toContain('hunter2');
    expect(parse(stdout, { version: '1.1' }).namespaces.exclude).toEqual(['bank', 'no']);
    expect(() => parsePolicy({ origin: 'shown', text: stdout })).not.toThrow();
  });

  test('with no cluster it gives the policy without overrides, and says so', async () => {
    const { code, json, stderr } = await runJson(['config', 'show', '--config', fileWith(policy)]);

    expect([code, json.pods.dead.after]).toEqual([0, '2h']);
    expect(stderr).toMatch(/no override is applied/);
  });
});

describe('schema', async () => {
  const accepts = new Ajv({ strict: false, validateFormats: false }).compile(
    JSON.parse((await runCli(['config', 'schema'])).stdout),
  );
  const read = (text) => () => parsePolicy({ origin: 'policy', text });

  test.for([
    '{}',
    'mode: apply',
    'pods:',
    'namespaces: {exclude: }',
    'clusters: {accounts: organization}',
    'clusters: {accounts: ["012345678901"], regions: [eu-west-1], tags: {team: shop}}',
    'clusters: {accounts: [111111111111]}',
    'namespaces: {labels: {sweep: true, tier: 1}}',
    'limits: {maxChanges: disabled, changesPerSecond: 0.5, requestTimeout: 1m30s}',
    'pods: {dead: {after: 0}}',
    'pods: {dead: {after: 1.5h, rules: [{namespaces: ["etl-*"], phase: Succeeded, after: disabled}]}}',
    'nodes: {conditions: [{type: Old, heartbeatOlderThan: 7d}]}',
    'overrides: [{match: {status: DELETING, account: 111111111111}, namespaces: {include: ["*"]}}]',
  ])('it accepts %s, as kubesweep does', (text) => {
    expect(read(text)).not.toThrow();
    expect(accepts(parse(text)), JSON.stringify(accepts.errors)).toBe(true);
  });

  test.for([
    'mode: delete',
    'pod: {}',
    'pods: {dead: {after: 5}}',
    'pods: {dead: {after: 5 minutes}}',
    'pods: {enabled: maybe}',
    'namespaces: {include: }',
    'namespaces: {include: shop}',
    'namespaces: {exclude: [Shop]}',
    'limits: {concurrency: 0}',
    'limits: {maxChanges: -1}',
    'clusters: {accounts: everyone}',
    'clusters: {accounts: [123]}',
    'nodes: {conditions: [{heartbeatOlderThan: 1d}]}',
    'overrides: [{mode: plan}]',
    'overrides: [{match: {}, clusters: {}}]',
  ])('it rejects %s, as kubesweep does', (text) => {
    expect(read(text)).toThrow(/^policy/);
    expect(accepts(parse(text))).toBe(false);
  });
});

describe('push', () => {
  test('it shows the difference without passwords, writes the file as it is, and keeps a SecureString secure', async () => {
    aws.ssm.put('/kubesweep/policy', 'mode: plan\nproxyUrl: http://a:hunter2@127.0.0.1\n', { type: 'SecureString' });
    const text = '# Reviewed.\nmode: apply\n';

    const { code, stdout } = await cli('config', 'push', fileWith(text));

    expect(code).toBe(0);
    expect(stdout).toContain('-mode: plan\n-proxyUrl: http://***@127.0.0.1\n+# Reviewed.\n+mode: apply\n');
    expect(aws.ssm.get('/kubesweep/policy')).toMatchObject({ value: text, type: 'SecureString' });
  });

  test('the same text is not written again', async () => {
    aws.ssm.put('/kubesweep/policy', 'mode: plan');

    expect(await cli('config', 'push', fileWith('mode: plan'))).toMatchObject({ code: 0, stdout: '' });
    expect(puts()).toEqual([]);
  });

  test("it writes one cluster's parameter, and warns of another that is broken", async () => {
    aws.ssm.put('/kubesweep/policy', 'mdoe: plan');
    const arn = 'arn:aws:eks:eu-west-1:111111111111:cluster/prod';

    const { code, stderr } = await cli('config', 'push', fileWith('mode: plan'), '--cluster', arn);

    expect(code).toBe(0);
    expect(stderr).toMatch(/no run can start.*\/kubesweep\/policy/);
    expect(aws.ssm.get('/kubesweep/clusters/111111111111/eu-west-1/prod').value).toBe('mode: plan');
  });

  test('a parameter of the advanced tier takes more than 4096 bytes', async () => {
    const padded = (mode) => `mode: ${mode}\n#${'x'.repeat(5000)}`;
    aws.ssm.put('/kubesweep/policy', 'mode: plan', { tier: 'Advanced' });

    expect((await cli('config', 'push', fileWith(padded('apply')))).code).toBe(0);
    expect(aws.ssm.get('/kubesweep/policy')).toMatchObject({ value: padded('apply'), tier: 'Advanced' });
  });

  test.for([
    ['is invalid', 'mode: aply', /policy\.yaml.*mode/],
    ['is too large', `mode: plan\n#${'x'.repeat(5000)}`, /holds 4096 bytes/],
    ['has {{ and }}', 'mode: plan # {{ template }}', /space between the braces/],
  ])('a file that %s is refused, and nothing is written', async ([, text, cause]) => {
    const { code, stderr } = await cli('config', 'push', fileWith(text));

    expect([code, puts()]).toEqual([2, []]);
    expect(stderr).toMatch(cause);
  });
});

describe('pause and resume', () => {
  test('they set paused, even beside a broken policy, and a paused apply contacts no cluster', async () => {
    const env = { ...aws.env, KUBESWEEP_SSM_PREFIX: '/team' };
    aws.ssm.put('/team/policy', '{broken');
    expect(await runCli(['pause'], { env })).toMatchObject({ code: 0, stderr: '' });
    expect(aws.ssm.get('/team/paused').value).toBe('true');

    aws.ssm.put('/team/policy', 'mode: apply');
    expect(await runJson(['apply', '--fleet', '--yes'], { env })).toMatchObject({
      code: 1,
      json: { status: 'paused' },
    });
    expect(aws.calls.filter(({ service }) => service === 'eks')).toEqual([]);

    expect((await runCli(['resume'], { env })).code).toBe(0);
    expect(aws.ssm.get('/team/paused').value).toBe('false');
  });

  test('a pause where there is no policy is written, and still fails, since it may be the wrong place', async () => {
    const { code, stdout, stderr } = await cli('pause');

    expect([code, stdout, aws.ssm.get('/kubesweep/paused').value]).toEqual([1, '', 'true']);
    expect(stderr).toMatch(/^error: no policy here, so check the prefix.*account, region and prefix/s);
  });

  test('a pause by someone who may not read the policy works, and says that its place was not checked', async () => {
    aws.hook = ({ input }) => (input.Name === '/kubesweep/policy' ? { error: 'denied' } : undefined);

    const { code, stderr } = await cli('pause');

    expect([code, aws.ssm.get('/kubesweep/paused').value]).toEqual([0, 'true']);
    expect(stderr).toMatch(/^warning: cannot tell whether this is the right prefix/);
  });

  test('a pause that was refused does not look like one that worked', async () => {
    aws.hook = ({ action }) => (action === 'PutParameter' ? { error: 'denied' } : undefined);

    const { code, stdout, stderr } = await cli('pause');

    expect({ code, stdout }).toEqual({ code: 1, stdout: '' });
    expect(stderr).toMatch(/fix: Allow ssm:PutParameter/);
  });
});
