import { setImmediate as tick } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { eachCluster } from '../../lib/base/each-cluster.ts';

test('clusters start in order as others end, and their results keep that order', async () => {
  const running = new Map<string, () => void>();
  let done = 0;
  const end = async (name: string) => {
    running.get(name)!();
    running.delete(name);
    await tick();
  };
  const results = eachCluster(
    ['a', 'b', 'c', 'd'],
    (name) => new Promise<string>((resolve) => running.set(name, () => resolve(name))),
    { atOnce: 2, onDone: () => void (done += 1) },
  );
  await tick();
  expect([...running.keys()]).toEqual(['a', 'b']);

  await end('b');
  expect([[...running.keys()], done]).toEqual([['a', 'c'], 1]);

  for (const name of ['c', 'd', 'a']) await end(name);
  expect(await results).toEqual(['a', 'b', 'c', 'd']);
});
