import { AwsError, type Call, type Service } from './protocol.ts';

/** What the local AWS does with one call. Fields combine, and take effect in this order. */
export interface AwsFault {
  delayMs?: number;
  hang?: boolean;
  /** Cut the connection before or after the call takes effect. */
  reset?: 'before' | 'after';
  /** The named ones take the code and status that the called service would give. */
  error?: 'throttle' | 'denied' | 'disabledRegion' | { code: string; message?: string; status?: number };
}

export type AwsHook = (call: Call) => AwsFault | void | Promise<AwsFault | void>;

const THROTTLED: Record<Service, [code: string, status: number]> = {
  ssm: ['ThrottlingException', 400],
  eks: ['TooManyRequestsException', 429],
  organizations: ['TooManyRequestsException', 400],
  sts: ['Throttling', 400],
  sns: ['Throttling', 400],
  s3: ['SlowDown', 503],
  lambda: ['TooManyRequestsException', 429],
};

const DENIED: typeof THROTTLED = {
  ssm: ['AccessDeniedException', 400],
  eks: ['AccessDeniedException', 403],
  organizations: ['AccessDeniedException', 400],
  sts: ['AccessDenied', 403],
  sns: ['AuthorizationError', 403],
  s3: ['AccessDenied', 403],
  lambda: ['AccessDeniedException', 403],
};

/** Also what a region that is not enabled answers, since it does not know the account's keys. */
export function unknownKey(service: string): AwsError {
  const codes: Record<string, string> = {
    sts: 'InvalidClientTokenId',
    sns: 'InvalidClientTokenId',
    s3: 'InvalidAccessKeyId',
  };
  const message = 'The security token included in the request is invalid.';
  return new AwsError(codes[service] ?? 'UnrecognizedClientException', message, 403);
}

export function errorFor(error: NonNullable<AwsFault['error']>, { service, action }: Call): AwsError {
  if (typeof error === 'object') return new AwsError(error.code, error.message ?? error.code, error.status);
  if (error === 'disabledRegion') return unknownKey(service);
  const [code, status] = (error === 'throttle' ? THROTTLED : DENIED)[service];
  const message = error === 'throttle' ? 'Rate exceeded' : `User is not authorized to perform: ${service}:${action}`;
  return new AwsError(code, message, status);
}
