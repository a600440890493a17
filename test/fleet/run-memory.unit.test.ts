import { performance } from 'node:perf_hooks';
import { setImmediate as tick } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { RunMemory } from '../../lib/fleet/run-memory.ts';
import type { MemoryShare } from '../../lib/sweep/memory-share.ts';

const MB = 1024 * 1024;
const TURN_MS = 3000;

/** Three sweeps start at once, and the large ones share 10 MB. */
function runOf() {
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
  const load = vi.spyOn(performance, 'eventLoopUtilization');
  onTestFinished(() => {
    vi.useRealTimers();
    load.mockRestore();
  });
  const stopping = new AbortController();
  const sizes = { small: MB, starting: 3 * MB, reviving: 4 * MB, large: 10 * MB, turnMs: TURN_MS };
  const budget = new RunMemory(stopping.signal, sizes);
  const open = new Map<string, { room: MemoryShare; end: () => void }>();
  const step = async (name: string, act: (sweep: { room: MemoryShare; end: () => void }) => void) => {
    act(open.get(name)!);
    await tick();
  };
  return {
    stopping,
    running: () => [...open.keys()].toSorted(),
    async ask(...names: string[]) {
      for (const name of names)
        void budget.run((room) =>
          new Promise<void>((end) => {
            open.set(name, { room, end });
            room.outgrown.addEventListener('abort', () => end());
          }).finally(() => open.delete(name)),
        );
      await tick();
    },
    /** Lets turns pass in a process that is this busy. */
    async wait(turns: number, utilization: number) {
      load.mockReturnValue({ idle: 1 - utilization, active: utilization, utilization });
      await vi.advanceTimersByTimeAsync(turns * TURN_MS);
    },
    hold: (name: string, megabytes: number) => step(name, ({ room }) => room.hold(megabytes * MB)),
    settle: (name: string) => step(name, ({ room }) => room.settle()),
    end: (name: string) => step(name, ({ end }) => end()),
  };
}

test('sweeps start in order, as others end', async () => {
  const run = runOf();
  await run.ask('a', 'b', 'c', 'd', 'e');
  expect(run.running()).toEqual(['a', 'b', 'c']);
  await run.end('b');
  expect(run.running()).toEqual(['a', 'c', 'd']);
});

test('a scan that outgrows what is left waits for room, while small clusters pass it', async () => {
  const run = runOf();
  await run.ask('first', 'second', 'small', 'tiny');
  await run.hold('first', 8);
  await run.hold('second', 7);
  expect(run.running()).toEqual(['first', 'small', 'tiny']);

  await run.end('small');
  expect(run.running()).toEqual(['first', 'tiny']);
  await run.end('first');
  expect(run.running()).toEqual(['second', 'tiny']);
});

test('one that grows later does not take the room that another waits for', async () => {
  const run = runOf();
  await run.ask('first', 'second', 'third', 'later');
  await run.hold('first', 5);
  await run.hold('second', 5);
  await run.hold('third', 5);
  expect(run.running()).toEqual(['first', 'later', 'second']);
  await run.hold('later', 2);
  expect(run.running()).toEqual(['first', 'second']);
});

test('a cluster larger than the whole budget is swept, and however long it takes it holds up only another such', async () => {
  const run = runOf();
  await run.ask('huge', 'second', 'large', 'later');
  await run.hold('huge', 50);
  await run.hold('second', 50);
  await run.hold('huge', 500);
  await run.settle('huge');
  await run.hold('large', 5);
  expect(run.running()).toEqual(['huge', 'large', 'later']);

  await run.hold('later', 3);
  expect(run.running()).toEqual(['huge', 'large']);
  await run.end('large');
  expect(run.running()).toEqual(['huge', 'later']);
  await run.end('huge');
  expect(run.running()).toEqual(['later', 'second']);
});

test('a sweep that may have begun to write is never dropped', async () => {
  const run = runOf();
  await run.ask('large', 'writing');
  await run.hold('large', 9);
  await run.settle('writing');
  await run.hold('writing', 50);
  expect(run.running()).toEqual(['large', 'writing']);
});

test('hung clusters make way, and cannot all come back to life at once', async () => {
  const run = runOf();
  const names = ['a', 'b', 'c', 'd', 'e', 'f', 'g', 'h'];
  await run.ask(...names);
  await run.wait(names.length, 0);
  expect(run.running()).toEqual(names);

  for (const name of names) await run.hold(name, 0.7);

  // Four fit. When `d` answered, the four behind it still held their sockets.
  expect(run.running()).toEqual(['a', 'b', 'c', 'e']);
});

test('a cluster is not taken for hung while the process itself is busy', async () => {
  const run = runOf();
  await run.ask('a', 'b', 'c', 'd');
  await run.wait(5, 1);
  expect(run.running()).toEqual(['a', 'b', 'c']);
});

test('once the run stops, nothing waits', async () => {
  const run = runOf();
  await run.ask('a', 'b', 'c', 'd', 'e');
  run.stopping.abort();
  await run.end('a');
  expect(run.running()).toEqual(['b', 'c', 'd', 'e']);
});
