import { readFileSync } from 'node:fs';
import { stripVTControlCharacters } from 'node:util';
import { describe, expect, test } from 'vitest';
import {
  configGc,
  configuration,
  evictedPod,
  faults,
  GROUPS,
  KEEP,
  node,
  revision,
  runCli,
  runningPod,
  waitFor,
  writeKubeconfig,
} from '../support/index.ts';
import { useControlPlane, useFaultProxy, useLocalAws } from '../support/vitest/use.ts';
import { actionsOf, fileWith, startOnTerminal } from './helpers.ts';

const plane = await useControlPlane({ knative: true });
const proxy = await useFaultProxy(plane);
const aws = await useLocalAws();
const KUBECONFIG = plane.kubeconfig({ server: proxy });
const ESC = '\u001b';
const QUESTION = /\[y\/N\]/;
const writes = () => proxy.requests.filter(({ method }) => method !== 'GET');

const onTerminal = (args, { env = {}, ...options } = {}) =>
  startOnTerminal(args, { ...options, env: { KUBECONFIG, ...env } });
const shownBy = async (args, options) => (await (await onTerminal(args, options)).done).stdout;

async function answer(running, keys) {
  await running.waitForOutput(QUESTION);
  running.child.stdin.write(keys);
  return running.done;
}

// `script` takes other arguments outside Linux.
describe.runIf(process.platform === 'linux')('on a terminal', () => {
  test('apply shows the plan, asks, and changes only the uids that it showed', async () => {
    await plane.seed([
      evictedPod('shop/shown'),
      evictedPod('shop/replaced'),
      evictedPod('shop/marked-since'),
      runningPod('shop/running'),
    ]);
    const result = fileWith('', 'report.json');
    const running = await onTerminal(['apply', '-o', 'json'], { stdoutTo: result });
    await running.waitForOutput(QUESTION);
    expect(writes()).toEqual([]);

    await plane.delete('Pod', 'shop/replaced');
    await plane.seed([evictedPod('shop/replaced'), evictedPod('shop/new')]);
    await plane.patch('Pod', 'shop/marked-since', { metadata: { labels: KEEP } });
    const { code, stdout } = await answer(running, 'y\r');

    expect(code).toBe(0);
    expect(stdout).toMatch(/Pod\/shown.*Make 3 changes \(3 cannot be undone\) in test, with no archive\?/s);
    expect(await plane.names('Pod')).toEqual(['shop/marked-since', 'shop/new', 'shop/replaced', 'shop/running']);
    expect(actionsOf(JSON.parse(readFileSync(result, 'utf8')))).toEqual([
      'applied Pod shop/shown',
      'changed Pod shop/marked-since',
      'changed Pod shop/replaced',
      'deferred Pod shop/new',
      'deferred Pod shop/replaced',
    ]);
  });

  test('a shown Revision that someone deletes first is gone, with no more rights than `rbac` prints', async () => {
    await plane.seed([
      configGc({ 'min-non-active-revisions': '0' }),
      configuration('shop/web', { latestReady: 'web-3' }),
      [1, 2, 3].map((at) => revision(`shop/web-${at}`)),
    ]);
    const env = { KUBECONFIG: plane.kubeconfig({ token: plane.tokens.alice }) };
    await plane.kubectl(['apply', '-f', '-'], { input: (await runCli(['rbac', '--group', GROUPS.alice])).stdout });
    await waitFor('the rights', async () => (await runCli(['doctor'], { env })).code === 0);

    const result = fileWith('', 'report.json');
    const running = await onTerminal(['apply', '-o', 'json'], { env, stdoutTo: result });
    await running.waitForOutput(QUESTION);
    await plane.delete('Revision', 'shop/web-1');

    expect((await answer(running, 'y\r')).code).toBe(0);
    expect(actionsOf(JSON.parse(readFileSync(result, 'utf8')))).toEqual([
      'applied Revision shop/web-2',
      'gone Revision shop/web-1',
    ]);
    expect(await plane.names('Revision')).toEqual(['shop/web-3']);
  });

  test('a yes removes only the node conditions that were shown', async () => {
    const withHeartbeats = (A, B) => [
      { type: 'A', heartbeat: A },
      { type: 'B', heartbeat: B },
    ];
    const before = node('n', { conditions: withHeartbeats('2d', '1m') });
    await plane.seed([before]);
    const policy = fileWith(
      'nodes: {conditions: [{type: A, heartbeatOlderThan: 1d}, {type: B, heartbeatOlderThan: 1d}]}',
    );
    const result = fileWith('', 'report.json');
    const running = await onTerminal(['apply', '--config', policy, '-o', 'json'], { stdoutTo: result });
    await running.waitForOutput(QUESTION);
    await plane.seed([node('n', { conditions: withHeartbeats('2d', '2d'), metadata: { uid: before.metadata.uid } })]);

    expect((await answer(running, 'y\r')).code).toBe(0);
    expect((await plane.get('Node', 'n')).status).toMatchObject({ conditions: [{ type: 'Ready' }, { type: 'B' }] });
    expect(JSON.parse(readFileSync(result, 'utf8')).clusters[0].actions).toMatchObject([
      { outcome: 'applied', conditions: ['A'], message: expect.not.stringContaining('B') },
    ]);
  });

  test('a yes covers neither a cluster that only plans nor one that had nothing to show', async () => {
    await plane.seed([evictedPod('a/pod'), evictedPod('b/pod')]);
    const policy = fileWith(`
      overrides:
        - {match: {name: a}, namespaces: {include: [a]}, mode: plan}
        - {match: {name: b}, namespaces: {include: [b]}}
        - {match: {name: c}, namespaces: {include: [c]}}`);
    const env = { KUBECONFIG: writeKubeconfig(['a', 'b', 'c'].map((name) => plane.context({ name }))) };
    const running = await onTerminal(
      ['apply', '--config', policy, '--context', 'b', '--context', 'c', '--context', 'a'],
      { env },
    );
    await running.waitForOutput(QUESTION);
    await plane.seed([evictedPod('c/pod')]);

    expect((await answer(running, 'yes\r')).stdout).toContain('Make 1 change (1 cannot be undone) in b,');
    expect(await plane.names('Pod')).toEqual(['a/pod', 'c/pod']);
  });

  test.for([
    ['no', 'n\r'],
    ['Enter', '\r'],
    ['Ctrl-C', '\u0003'],
    ['Ctrl-D', '\u0004'],
  ])('%s changes nothing, and exits 1', async ([, keys]) => {
    await plane.seed([evictedPod('shop/a')]);

    const { code, stdout } = await answer(await onTerminal(['apply']), keys);

    expect([code, writes()]).toEqual([1, []]);
    expect(stdout).toContain('Nothing was changed.');
  });

  test('with nothing to do, apply does not ask', async () => {
    await plane.seed([runningPod('shop/a')]);

    const { code, stdout } = await (await onTerminal(['apply'])).done;

    expect(code).toBe(0);
    expect(stdout).toContain('NotEnded');
    expect(stdout).not.toMatch(QUESTION);
  });

  test('config push writes only after a yes', async () => {
    const push = () => onTerminal(['config', 'push', fileWith('mode: apply')], { env: aws.env });

    expect((await answer(await push(), 'n\r')).code).toBe(1);
    expect(aws.ssm.get('/kubesweep/policy')).toBeUndefined();
    expect((await answer(await push(), 'y\r')).code).toBe(0);
    expect(aws.ssm.get('/kubesweep/policy').value).toBe('mode: apply');
  });

  test('there is colour, but not with NO_COLOR or in a pipe', async () => {
    await plane.seed([evictedPod('shop/a')]);
    const colour = new RegExp(`${ESC}\\[\\d+m`);

    const [coloured, plain, piped] = await Promise.all([
      shownBy(['plan']),
      shownBy(['plan'], { env: { NO_COLOR: '1' } }),
      runCli(['plan'], { env: { KUBECONFIG, TERM: 'xterm' } }),
    ]);

    expect([coloured, plain, piped.stdout].map((text) => [text.includes('Pod/a'), colour.test(text)])).toEqual([
      [true, true],
      [true, false],
      [true, false],
    ]);
  });

  test.for([[['plan']], [['explain', 'pod/a', '-n', 'shop']], [['doctor']]])('%j fits 60 columns', async ([args]) => {
    await plane.seed([evictedPod('shop/a'), evictedPod(`shop/${'long-'.repeat(12)}name`)]);

    const lines = stripVTControlCharacters(await shownBy(args, { columns: 60 })).split(/[\r\n]+/);

    expect(lines.join()).toMatch(/REASON|FINDING/);
    // What is there to be copied is never broken: a name or a command, on a line of its own.
    expect(lines.filter((line) => line.length > 60 && !/^ *(\S+$|(next: +|fix: )?`?kubectl )/.test(line))).toEqual([]);
  });

  test('long work shows progress on stderr, and Ctrl-C ends it with a report that is not ok', async () => {
    await plane.seed([evictedPod('shop/a')]);
    proxy.hook = ({ method }) => (method === 'DELETE' ? { hang: true } : undefined);
    const result = fileWith('', 'report.json');
    const running = await onTerminal(['apply', '--yes', '-o', 'json'], { stdoutTo: result });

    await running.waitForOutput(/0 of 1 clusters? done, 0 of 1 change/);
    running.child.stdin.write('\u0003');

    expect((await running.done).code).toBe(1);
    expect(JSON.parse(readFileSync(result, 'utf8'))).toMatchObject({
      status: expect.stringMatching(/partial|failed/),
      totals: { applied: 0 },
    });
  });

  test("control characters in a cluster's objects, errors and version are spelt out", async () => {
    const text = `${ESC}]0;title\u0007\u009b2J\u202e`;
    await plane.seed([evictedPod('shop/a', { message: text })]);
    proxy.hook = ({ method, url }) => {
      if (url.endsWith('/version')) return { json: (body) => ({ ...body, gitVersion: `v1.34.0-${text}` }) };
      return method === 'DELETE' ? faults.status(403, 'Forbidden', text) : undefined;
    };
    const commands = [['apply', '--yes'], ['plan', '-o', 'json'], ['explain', 'pod/a', '-n', 'shop'], ['doctor']];

    for (const shown of await Promise.all(
      commands.map((args) => shownBy(args, { env: { TERM: 'dumb' }, columns: 500 })),
    )) {
      expect(shown).toContain(String.raw`\u001b]0;title`);
      expect(shown.replaceAll('\r\n', '')).not.toMatch(/[\p{Cc}\p{Bidi_Control}]/u);
    }
  });
});
