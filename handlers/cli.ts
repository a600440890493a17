#!/usr/bin/env node
import path from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { main } from '../lib/cli/main.ts';
import { EXIT } from '../lib/cli/shell.ts';

// On a large machine V8 lets the heap grow to four times what is live, and a long apply would fill that with garbage.
setFlagsFromString('--heap-growing-percent=20');
// Node 20 has only the costly one of V8's two optimizers, and most sweeps are over before its work has paid off.
if (process.version.startsWith('v20.')) setFlagsFromString('--interrupt-budget=1000000 --no-turbo-inlining');
// The SDK is bundled, so its notice about Node 20 is for us and not for the user.
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= 'true';
// Output that fails, on a full disk or to a `head` that has seen enough, must not kill a sweep that holds the Lease.
let lostOutput: Error | undefined;
process.stderr.on('error', () => {});
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') lostOutput ??= error;
});

const [, script = '', ...args] = process.argv;
const code = await main(path.basename(script) === 'kubectl-sweep' ? 'kubectl sweep' : 'kubesweep', args);
// An exec plugin that hangs would keep the process alive, so it exits as soon as its output has left.
await flushed(process.stdout);
if (lostOutput) process.stderr.write(`error: the output could not be written: ${lostOutput.message}\n`);
await flushed(process.stderr);
process.exit(lostOutput ? EXIT.notOk : code);

/** A stream tells of a failed write only after that write's callback. */
function flushed(stream: NodeJS.WriteStream): Promise<void> {
  return new Promise((resolve) => stream.write('', () => setImmediate(resolve)));
}
