// The preload behind child-clock.ts. It adds the milliseconds in a file to `performance.now()`, and fires the timers
// that this makes due. The wall clock is left alone, since the servers' clocks do not move either.
import { readFileSync } from 'node:fs';

const file = new URL(import.meta.url).searchParams.get('file');
const real = { setTimeout, setInterval, clearTimeout, now: performance.now.bind(performance) };
const skipped = () => Number(readFileSync(file, 'utf8'));
performance.now = () => real.now() + skipped();

const pending = new Map();

function cancel(timer) {
  pending.delete(timer);
  real.clearTimeout(timer);
}

function watched(schedule, repeats) {
  return Object.assign((callback, ms = 0, ...args) => {
    const arm = () => pending.set(timer, { dueAt: performance.now() + ms, fire });
    const fire = () => {
      if (repeats) arm();
      else cancel(timer);
      callback(...args);
    };
    const timer = schedule(fire, ms);
    arm();
    return timer;
  }, schedule);
}

globalThis.setTimeout = watched(real.setTimeout, false);
globalThis.setInterval = watched(real.setInterval, true);
globalThis.clearTimeout = globalThis.clearInterval = cancel;

// One at a time and in order, so that what a timer sets off can still cancel a later one.
real
  .setInterval(() => {
    if (skipped() === 0) return;
    const [first] = [...pending.values()].toSorted((a, b) => a.dueAt - b.dueAt);
    if (first?.dueAt <= performance.now()) first.fire();
  }, 10)
  .unref();
