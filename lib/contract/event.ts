/** A collector's name: its key in the policy. Later releases add more. */
export type PolicyName = 'pods' | 'revisions' | 'nodes' | (string & {});

export const MODES = ['plan', 'apply'] as const;
export type Mode = (typeof MODES)[number];

/** Asks for one run. Each field narrows the policy; none widens it. */
export interface SweepEvent {
  mode?: Mode | undefined;
  /** Names or ARNs. */
  clusters?: string[] | undefined;
  namespaces?: string[] | undefined;
  policies?: PolicyName[] | undefined;
}

/** The part of Lambda's context that the handlers read. */
export interface LambdaContext {
  awsRequestId: string;
  functionName: string;
  getRemainingTimeInMillis(): number;
}
