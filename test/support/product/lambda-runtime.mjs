// Plays Lambda's part for one invocation. Plain JavaScript, so that no loader adds to the time and memory measured.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';

const { handlerUrl, event, context, timeoutMs, outcomeFile } = JSON.parse(readFileSync(0, 'utf8'));

function peakRss() {
  // On Linux, maxRSS starts at the parent's size.
  if (!existsSync('/proc/self/status')) return process.resourceUsage().maxRSS * 1024;
  return Number(/VmHWM:\s*(\d+)/.exec(readFileSync('/proc/self/status', 'utf8'))[1]) * 1024;
}

const { handler } = await import(handlerUrl);
const initMs = performance.now();
const elapsed = () => performance.now() - initMs;

const outcome = await new Promise((resolve) => {
  const timedOut = { errorType: 'Sandbox.Timedout', errorMessage: `Task timed out after ${timeoutMs} ms` };
  setTimeout(() => resolve({ error: timedOut }), timeoutMs);
  const getRemainingTimeInMillis = () => Math.max(0, Math.floor(timeoutMs - elapsed()));
  Promise.resolve()
    .then(() => handler(event, { ...context, getRemainingTimeInMillis }))
    .then(
      (result) => resolve(elapsed() > timeoutMs ? { error: timedOut } : { result }),
      (error) => resolve({ error: { errorType: error?.name, errorMessage: error?.message, trace: error?.stack } }),
    );
});

const { user, system } = process.cpuUsage();
const usage = { initMs, durationMs: elapsed(), cpuMs: (user + system) / 1000, peakRss: peakRss() };
writeFileSync(outcomeFile, JSON.stringify({ ...outcome, ...usage }));
// Lambda freezes the process once the handler settles, whatever is still pending.
process.stdout.write('', () => process.stderr.write('', () => process.exit(0)));
