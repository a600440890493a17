import { truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { ALIAS_BOMB } from '../config/read.ts';
import { deployment, runCli, tempDir } from '../support/index.ts';
import { useControlPlane } from '../support/vitest/use.ts';
import { actionsOf, fileWith, runJson } from './helpers.ts';

const plane = await useControlPlane();
const CAPPED = { env: { KUBECONFIG: plane.kubeconfig() }, memoryMb: 200 };
const COMMANDS = {
  dump: ['plan', '--from'],
  policy: ['plan', '--config'],
  plan: ['apply', '--yes', '--plan'],
};
const MB = 1_000_000;

describe('a pattern', () => {
  const applying = (when: string) => {
    const rules = [{ name: 'r', resource: 'deployments.apps', when, after: '1d', mode: 'apply' }];
    return runJson(['apply', '--yes', '--only', 'rules', '--config', fileWith(JSON.stringify({ rules }))], CAPPED);
  };
  const tooCostly = (count: number) => [
    { message: expect.stringMatching(`could not judge ${count} objects.*limit of 100000; .*smaller pattern`) },
    { message: expect.stringContaining('cannot be undone') },
  ];

  test('that is long, over thousands of strings, keeps those objects and judges the others', async () => {
    const withArgs = (name: string, args: string[]) =>
      deployment(`shop/${name}`, { podSpec: { containers: [{ name: 'app', image: 'app', args }] } });
    const many = [...Array.from({ length: 3000 }, (_, at) => `item-${at}`), 'x7yz'];
    const costly = Array.from({ length: 60 }, (_, at) => `costly-${at + 10}`);
    await plane.seed([
      costly.map((name) => withArgs(name, many)),
      withArgs('goes', ['x7yz']),
      withArgs('stays', ['a']),
    ]);
    const pattern = Array.from({ length: 200 }, (_, at) => `x${at}y+z`).join('|');

    const { json } = await applying(`object.spec.template.spec.containers[0].args.exists(a, a.matches("${pattern}"))`);

    expect(json.clusters[0]).toMatchObject({ kept: { RuleFailed: 60, NotSelected: 1 }, warnings: tooCostly(60) });
    expect(await plane.names('Deployment')).toEqual([...costly, 'stays'].map((name) => `shop/${name}`));
  });

  test('that comes from the object is used only if it is small', async () => {
    const patterns = { a: `.|${'a{1000}'.repeat(3900)}`, b: `.|(${'b'.repeat(3000)}){1000}`, goes: '^g', stays: '^g' };
    await plane.seed(
      Object.entries(patterns).map(([name, pattern]) => deployment(`shop/${name}`, { annotations: { pattern } })),
    );

    const { json } = await applying('object.metadata.name.matches(object.metadata.annotations.pattern)');

    expect(json.clusters[0].warnings).toMatchObject(tooCostly(2));
    expect(await plane.names('Deployment')).toEqual(['shop/a', 'shop/b', 'shop/stays']);
  });
});

describe('a file', () => {
  const list = '"apiVersion": "v1", "kind": "List", "items"';

  test.for<[keyof typeof COMMANDS, string, () => string, RegExp]>([
    ['dump', 'is all [', () => '['.repeat(2 * MB), /nested over 100 levels deep; .*-o json/],
    ['dump', 'is all ]', () => ']'.repeat(2 * MB), /not valid YAML/],
    ['dump', 'is all -', () => '-\n'.repeat(5 * MB), /4 million YAML keys and values; .*-o json/],
    ['dump', 'is JSON that is all [', () => `{${list}: ${'['.repeat(20 * MB)}`, /nested over 10000 levels/],
    ['dump', 'has a million wrong items', () => `{${list}: [${'1,'.repeat(MB)}1]}`, /is not what `kubectl get/],
    ['dump', 'is an alias bomb', () => ALIAS_BOMB, /aliases that cannot be expanded/],
    ['dump', 'holds itself', () => 'a: &a [*a]', /aliases that cannot be expanded/],
    ['policy', 'is all [', () => '['.repeat(MB), /nested far deeper than any policy/],
    ['policy', 'is all ]', () => ']'.repeat(MB), /more than 100000 keys, values and signs/],
    ['policy', 'is all commas', () => `[${','.repeat(MB - 2)}]`, /more than 100000 keys, values and signs/],
    ['policy', 'has the most faults that fit', () => `[${','.repeat(99_990)}]`, /not valid YAML/],
    ['plan', 'is all [', () => '['.repeat(20 * MB), /nested far deeper than any plan; make it again/],
    ['plan', 'has a million wrong clusters', () => `{"clusters": [${'{},'.repeat(MB)}{}]}`, /not a plan that this/],
  ])('as a %s that %s is refused', async ([kind, , text, message]) => {
    const { code, stderr } = await runCli([...COMMANDS[kind], fileWith(text(), kind)], CAPPED);
    expect([code, stderr]).toEqual([2, expect.stringMatching(message)]);
  });

  test('of 10 MB of ordinary YAML is read', async () => {
    await plane.seed([deployment('shop/web')]);
    const { stdout } = await plane.kubectl(['get', 'deployments', '-A', '-o', 'yaml']);
    const dump = fileWith(`${stdout}---\n`.repeat((10 * MB) / stdout.length), 'dump');
    const policy = fileWith('rules: [{name: r, resource: deployments.apps, when: "true", after: 1d}]');

    const { json } = await runJson(['plan', '--from', dump, '--config', policy], CAPPED);
    expect(actionsOf(json)).toEqual(['planned Deployment shop/web']);
  });

  /** It takes no room on the disk. */
  function hollowFile(folder: string, name: string, bytes: number): string {
    const file = join(folder, name);
    writeFileSync(file, '');
    truncateSync(file, bytes);
    return file;
  }

  test.for(['dump', 'plan'] as const)('as a %s over the limit is refused before it is read', async (kind) => {
    const { code, stderr } = await runCli([...COMMANDS[kind], hollowFile(tempDir(), kind, 501 * MB)], CAPPED);
    expect([code, stderr]).toEqual([2, expect.stringMatching(/is larger than 500 MB; \w+ fewer/)]);
  });

  test('in a folder that is over the limit is not read either', async () => {
    const folder = tempDir();
    for (const name of ['a.json', 'b.json']) hollowFile(folder, name, 300 * MB);
    const { code, stderr } = await runCli([...COMMANDS.dump, folder], CAPPED);
    expect([code, stderr]).toEqual([2, expect.stringContaining(`${folder} is larger than 500 MB`)]);
  });

  test.for([
    ['policy', 200, '1 MB'],
    ['dump', 450, '500 MB'],
  ] as const)('as a %s that never ends is read only up to the limit', async ([kind, memoryMb, limit]) => {
    const { code, stderr } = await runCli([...COMMANDS[kind], '/dev/zero'], { ...CAPPED, memoryMb });
    expect([code, stderr]).toEqual([2, expect.stringContaining(`is larger than ${limit}`)]);
  });
});
