import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { afterAll, describe, expect, it } from 'vitest';
import { createAuthority, invoke, listen, runCli, tempDir, writeKubeconfig } from '../support/index.ts';
import { useLocalAws } from '../support/vitest/use.ts';
import { ALIAS_BOMB } from './read.ts';

const aws = await useLocalAws();

// Stands where the cluster would be: a run that never connects has written nothing.
let connections = 0;
const cluster = await listen(createServer().on('connection', () => connections++));
afterAll(() => cluster.stop());
const server = { url: `https://127.0.0.1:${cluster.port}`, ca: (await createAuthority('unused')).cert };
const env = { KUBECONFIG: writeKubeconfig([{ name: 'prod', server, token: 'dummy' }]) };

function fileWith(content: string | Buffer) {
  const file = join(tempDir('policy'), 'policy.yaml');
  writeFileSync(file, content);
  return file;
}

describe('the CLI', () => {
  it.concurrent.each([
    [
      'several faults',
      'namespaces: { exlude: [a] }\npods: { dead: { after: 5 } }',
      /policy.yaml:1:15: .*"exclude".*policy.yaml:2:17: /s,
    ],
    [
      'Latin-1',
      Buffer.from('# für\nnamespaces: { labels: { a: für } }', 'latin1'),
      /policy.yaml:2:28: this is not UTF-8 text; save the file as UTF-8/,
    ],
    [
      'UTF-16 with no byte-order mark',
      Buffer.from('# ours\nmode: plan', 'utf16le'),
      /policy.yaml:2:1: this is not UTF-8 text/,
    ],
    ['an empty file', '\n', /policy.yaml is empty/],
    ['a file over 1 MB', `# ${'x'.repeat(1_000_000)}`, /policy.yaml is larger than 1 MB/],
    ['an alias bomb', ALIAS_BOMB, /aliases cannot be expanded/],
  ])('refuses %s with exit 2, no stack trace and no request', async (_, content, problem) => {
    const { code, stdout, stderr } = await runCli(['apply', '--yes', '--config', fileWith(content)], { env });
    expect(stderr).toMatch(problem);
    expect(stderr).not.toMatch(/^\s+at /m);
    expect({ code, stdout, connections }).toEqual({ code: 2, stdout: '', connections: 0 });
  });

  const saved = '\uFEFF# für\r\nmode: Plan\r\nnamespaces:\r\n  labels: { team: café }\r\n';
  it.each([
    ['UTF-8', Buffer.from(saved)],
    ['UTF-16LE', Buffer.from(saved, 'utf16le')],
    ['UTF-16BE', Buffer.from(saved, 'utf16le').swap16()],
  ])('reads a Windows file in %s from standard input', async (_, input) => {
    const { stdout } = await runCli(['config', 'show', '--config', '-', '-o', 'json'], { env, input });
    expect(JSON.parse(stdout)).toMatchObject({ mode: 'plan', namespaces: { labels: { team: 'café' } } });
  });
});

describe('the handler', () => {
  const servicesCalled = () => [...new Set(aws.calls.map(({ service }) => service))];

  it('refuses faulty parameters before it looks for a cluster', async () => {
    aws.ssm.put('/kubesweep/policy', 'mode: apply\nnamespaces: { exlude: [a] }');
    aws.ssm.put('/kubesweep/paused', 'yes');
    aws.ssm.put('/kubesweep/cluster/prod', 'mode: plan');
    const { error } = await invoke('sweep', {}, { env: aws.env });
    expect(error?.errorMessage.split('\n')).toEqual([
      expect.stringMatching(/^\/kubesweep\/policy:2:15: .*"exclude"/),
      expect.stringMatching(/^\/kubesweep\/paused: /),
      expect.stringMatching(/^\/kubesweep\/cluster\/prod: /),
    ]);
    expect(servicesCalled()).toEqual(['ssm']);
  });

  it('refuses an unknown key in its event before any call', async () => {
    const { error } = await invoke('sweep', { dryRun: true }, { env: aws.env });
    expect(error?.errorMessage).toMatch(/event.dryRun: unknown key.*a valid event is/s);
    expect(servicesCalled()).toEqual([]);
  });

  it('finds an encrypted "True " on the last page under a prefix with a trailing slash', async () => {
    for (let at = 0; at < 25; at++) aws.ssm.put(`/ops/clusters/c${at}`, 'mode: plan');
    aws.ssm.put('/ops/paused', 'True ', { type: 'SecureString' });
    const { result } = await invoke('sweep', {}, { env: { ...aws.env, KUBESWEEP_SSM_PREFIX: '/ops/' } });
    expect(result).toMatchObject({ status: 'paused' });
  });
});
