// The preload behind child-clock.ts. It moves this process's clocks and timers as the state in a file says.
import { readFileSync } from 'node:fs';

/** Deadlines are further off than this. Timeouts of requests, and the Lease's renewals, are not. */
const LONG_MS = 40_000;

const file = new URL(import.meta.url).searchParams.get('file');
const state = () => JSON.parse(readFileSync(file, 'utf8'));
const real = { Date, setTimeout, setInterval, clearTimeout, now: performance.now.bind(performance) };
performance.now = () => real.now() + state().skippedMs;

const wallNow = () => real.Date.now() + state().wallOffsetMs;
globalThis.Date = new Proxy(real.Date, {
  construct: (target, args, newTarget) => Reflect.construct(target, args.length > 0 ? args : [wallNow()], newTarget),
  apply: () => new real.Date(wallNow()).toString(),
  get: (target, key) => (key === 'now' ? wallNow : Reflect.get(target, key)),
});

const pending = new Map();

function cancel(timer) {
  pending.delete(timer);
  real.clearTimeout(timer);
}

function watched(schedule, repeats) {
  return Object.assign((callback, ms = 0, ...args) => {
    const arm = () => pending.set(timer, { dueAt: performance.now() + ms, isLong: ms > LONG_MS, fire });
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

/** All long timers move forward alike, so that the first is due at once. Lambda's own timeout is one of them. */
function skipToDeadline() {
  const long = [...pending.values()].filter(({ isLong }) => isLong);
  const lead = Math.min(...long.map(({ dueAt }) => dueAt)) - performance.now();
  for (const timer of long) timer.dueAt -= lead;
}

// What was asked of an earlier process with this clock is not asked of this one.
const earlierSkips = state().deadlineSkips;
let hasSkipped = false;

// One at a time and in order, so that what a timer sets off can still cancel a later one.
real
  .setInterval(() => {
    const { skippedMs, deadlineSkips } = state();
    if (!hasSkipped && deadlineSkips > earlierSkips) {
      hasSkipped = true;
      skipToDeadline();
    }
    if (skippedMs === 0 && !hasSkipped) return;
    const [first] = [...pending.values()].toSorted((a, b) => a.dueAt - b.dueAt);
    if (first?.dueAt <= performance.now()) first.fire();
  }, 10)
  .unref();
