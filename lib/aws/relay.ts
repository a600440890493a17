import { InvokeCommand, LambdaClient, LambdaServiceException } from '@aws-sdk/client-lambda';
import type { LambdaClientConfig } from '@aws-sdk/client-lambda';
import type { Hint } from '../base/advice.ts';
import { Failure, messageOf } from '../base/errors.ts';
import type { Invoked, RelayLink } from '../contract/relay-link.ts';
import { deployRelayHint } from './eks-hints.ts';
import type { EksCluster } from './eks.ts';
import { relayName } from './relay-name.ts';
import { createAgents, failureOf } from './session.ts';

/** Lambda did not start the function, and soon will: it is throttling, or is still connecting the function to its VPC. */
const BUSY = /^(TooManyRequests|EC2Throttled|ResourceConflict|ResourceNotReady)Exception$/;

const BUSY_HINT =
  "Lambda had no room to run it for minutes. Raise the account's quota of concurrent executions, and check that the function's reserved concurrency is not 0. Under Step Functions, keep `concurrency` below half of that quota.";
const DENIED_HINT =
  "Allow lambda:InvokeFunction on kubesweep-relay-* to this role. kubesweep's own roles have that once the stack and the member role are deployed from this release. Check any permissions boundary too.";

/** Invokes one cluster's relay, over sockets of its own, so that a relay that hangs holds up no other. */
export function openRelay(
  cluster: EksCluster,
  signer: Pick<LambdaClientConfig, 'credentials' | 'systemClockOffset'>,
): RelayLink {
  const name = relayName(cluster.name);
  const requestHandler = createAgents(Infinity);
  // Only the caller may send a write again, after it has checked the facts once more.
  const client = new LambdaClient({ ...signer, region: cluster.region, maxAttempts: 1, requestHandler });

  const explain = (error: unknown): Invoked => {
    const what = `invoke the relay ${name}`;
    if (!(error instanceof LambdaServiceException))
      return { fate: 'lost', failure: failureOf(what, 'The next run tries again.', error) };
    const failure = (words: string, hint: Hint, kind: Failure['kind'] = 'unreachable'): Failure =>
      new Failure(words, { cause: error, hint, kind });
    const told = `cannot ${what}: ${error.name}: ${messageOf(error)}`;
    if (BUSY.test(error.name)) return { fate: 'busy', failure: failure(told, BUSY_HINT) };
    if (error.name === 'AccessDeniedException')
      return { fate: 'refused', failure: failure(told, DENIED_HINT, 'denied') };
    if (error.name === 'ResourceNotFoundException') {
      const missing = `there is no relay ${name} in account ${cluster.account}, ${cluster.region}`;
      return { fate: 'refused', failure: failure(missing, deployRelayHint(cluster)) };
    }
    const isRefused = (error.$metadata.httpStatusCode ?? 500) < 500;
    return { fate: isRefused ? 'refused' : 'lost', failure: failureOf(what, 'Check the AWS credentials.', error) };
  };

  return {
    invoke: (Payload, abortSignal) =>
      client.send(new InvokeCommand({ FunctionName: name, Payload }), { abortSignal }).then((reply): Invoked => {
        if (!reply.FunctionError) return { fate: 'returned', payload: reply.Payload?.transformToString() ?? '' };
        const hint = `Look in its log, /aws/lambda/${name}.`;
        const failure = new Failure(`the relay ${name} crashed or timed out`, { hint, kind: 'unreachable' });
        return { fate: 'lost', failure };
      }, explain),
    close: () => Object.values(requestHandler).forEach((agent) => agent.destroy()),
  };
}
