// The thread behind a LocalFunction. It stands for a VPC, whose own DNS knows a private endpoint.
import dns from 'node:dns';
import { parentPort, workerData } from 'node:worker_threads';

dns.lookup = (host, options, done) => {
  if (!host.endsWith('.kubesweep.invalid')) done(Object.assign(new Error(`no ${host} here`), { code: 'ENOTFOUND' }));
  else if (options.all) done(null, [{ address: '127.0.0.1', family: 4 }]);
  else done(null, '127.0.0.1', 4);
};

const { handler } = await import(workerData);

parentPort.on('message', ({ id, payload }) => {
  // oxlint-disable-next-line unicorn/require-post-message-target-origin -- a thread has no origin
  const answer = (result, isError) => parentPort.postMessage({ id, payload: JSON.stringify(result), isError });
  handler(JSON.parse(payload)).then(
    (result) => answer(result, false),
    (error) => answer({ errorType: error.name, errorMessage: error.message }, true),
  );
});
