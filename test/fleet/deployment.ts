import type { Report } from '../../lib/contract/report.ts';
import type { Status } from '../../lib/contract/status.ts';
import { invoke, type LocalAws } from '../support/index.ts';

export const TOPIC = 'arn:aws:sns:us-east-1:111111111111:kubesweep';

export const PARAMETER_CHANGE = {
  source: 'aws.ssm',
  'detail-type': 'Parameter Store Change',
  resources: ['arn:aws:ssm:us-east-1:111111111111:parameter/kubesweep/policy'],
  detail: { operation: 'Update', name: '/kubesweep/policy', type: 'String' },
};

type Options = NonNullable<Parameters<typeof invoke>[2]>;

/** The handlers as the stack sets them up, with a bucket and a topic. */
export function deployment(aws: LocalAws) {
  const bucket = () => aws.s3.bucket('archive');
  const env = () => {
    bucket();
    return { ...aws.env, KUBESWEEP_STORE: 's3://archive/prod', KUBESWEEP_TOPIC_ARN: TOPIC };
  };
  const call = <Result = Report>(name: Parameters<typeof invoke>[0], event?: unknown, options: Options = {}) =>
    // A change of a parameter waits a tenth of the timeout for others.
    invoke<Result>(name, event, {
      ...(event === PARAMETER_CHANGE && { timeoutMs: 30_000 }),
      ...options,
      env: { ...env(), ...options.env },
    });
  const stored = <T>(folder: string) =>
    [...bucket()].filter(([key]) => key.startsWith(`prod/${folder}`)).map(([, body]) => JSON.parse(String(body)) as T);

  return {
    bucket,
    env,
    call,
    stored,
    policy: (document: object | string) =>
      aws.ssm.put('/kubesweep/policy', typeof document === 'string' ? document : JSON.stringify(document)),
    /** A run that must start. */
    sweep: async (event: unknown = {}, options?: Options) => {
      const { result, error } = await call('sweep', event, options);
      if (!result) throw new Error(error?.errorMessage);
      return result;
    },
    /** By ARN, name or account id. */
    status: (which: string) => {
      const found = stored<Status>('status/').find(({ id, name }) => id === which || name === which);
      if (!found) throw new Error(`${which} has no status`);
      return found;
    },
    /** The messages sent since the last call. */
    takeAlerts: () => aws.sns.messages.splice(0),
  };
}

export const statusesOf = ({ clusters }: Report) =>
  Object.fromEntries(clusters.map(({ name, status }) => [name, status]));

export const conditionsOf = ({ conditions }: Status) =>
  Object.fromEntries(conditions.map(({ type, status, reason }) => [type, `${status} ${reason}`]));

export const timesOf = ({ conditions }: Status) =>
  Object.fromEntries(conditions.map(({ type, lastTransitionTime }) => [type, lastTransitionTime]));
