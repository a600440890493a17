import * as z from 'zod';
import { advice, command } from '../base/advice.ts';
import type { Hint } from '../base/advice.ts';
import { Failure } from '../base/errors.ts';
import type { FailureKind } from '../base/errors.ts';
import { schemaOf } from './objects/api.ts';
import type { k8s } from './objects/api.ts';
import type { Reply } from './transport.ts';
import { decodeBody } from './wire.ts';

const statusSchema = schemaOf<k8s.V1Status>().object({
  kind: z.literal('Status'),
  reason: z.string().optional(),
  message: z.string().optional(),
  metadata: z.object({ continue: z.string().optional() }).optional(),
  details: z
    .object({ name: z.string().optional(), causes: z.array(z.object({ reason: z.string().optional() })).optional() })
    .optional(),
});
type StatusBody = z.output<typeof statusSchema>;

/**
 * `notServed`: there is no such API group or resource. `budget`: a disruption budget refused an eviction.
 * `outOfSpace`: etcd is over its quota, or was, and its alarm has not been disarmed.
 */
type Meaning = 'objectMissing' | 'notServed' | 'conflict' | 'budget' | 'outOfSpace';

const LONGEST_MESSAGE = 500;
const CONFLICTS = new Set(['Conflict', 'AlreadyExists']);
const BY_ADMISSION = /admission ?(webhook|policy)/i;
const OUT_OF_SPACE = 'etcdserver: mvcc: database space exceeded';

export const RBAC_HINT = advice`As an administrator, run ${command('kubesweep rbac')} with the same policy (--ssm PREFIX or --config FILE; --read-only if it should only plan) and pipe it to ${command('kubectl apply -f -')}. Our identity must be in the group that it binds.`;
const ADMISSION_HINT =
  'An admission webhook or policy refused it. Exempt kubesweep there, or leave these objects out of the policy.';
export const OUT_OF_SPACE_HINT =
  'Stop whatever fills etcd. Then compact and defragment it, or raise its quota, and run `etcdctl alarm disarm`. On EKS only AWS can do that, so open a support case if it does not recover. Until then no pod can be deleted, and other kinds only while etcd is below its quota.';

/** The server, or something in front of it, answered with an error. */
export class ApiError extends Failure {
  override readonly name = 'ApiError';
  readonly status: number;
  /** An admission webhook or policy refused this one object. */
  readonly isByAdmission: boolean;
  /** Unset for a 404 or 409 that is not in the API server's own words, since anything on the way may send one. */
  readonly meaning: Meaning | undefined;
  /** Where a list's snapshot has expired: the token that goes on from the same place in a newer one. */
  readonly resumeToken: string | undefined;

  /** `path` is what was asked for. */
  constructor(reply: Reply, path: string, unauthorizedHint?: Hint) {
    const { status } = reply;
    const body = statusSchema.safeParse(decodeBody(reply)).data;
    const words = (body ? (body.message ?? body.reason ?? '') : describeForeign(reply)).slice(0, LONGEST_MESSAGE);
    const forbiddenHint = BY_ADMISSION.test(words) ? ADMISSION_HINT : RBAC_HINT;
    const meaning = interpret(status, body, words, path);
    const otherHint = meaning === 'outOfSpace' ? OUT_OF_SPACE_HINT : unauthorizedHint;
    super(`${status} ${words}`.trim(), {
      kind: kindOf(status),
      hint: status === 403 ? forbiddenHint : otherHint,
    });
    this.status = status;
    this.resumeToken = body?.metadata?.continue;
    this.isByAdmission = status < 500 && BY_ADMISSION.test(words);
    this.meaning = meaning;
  }
}

function interpret(status: number, body: StatusBody | undefined, words: string, path: string): Meaning | undefined {
  if (isBudgetRefusal(status, body)) return 'budget';
  if (status === 500 && body?.message?.endsWith(OUT_OF_SPACE) && !BY_ADMISSION.test(words)) return 'outOfSpace';
  // A webhook chooses its own status, and would refuse again on every run.
  if (status === 409) return CONFLICTS.has(body?.reason ?? '') && !BY_ADMISSION.test(words) ? 'conflict' : undefined;
  if (status !== 404) return undefined;
  if (!body) return words === '404 page not found' ? 'notServed' : undefined;
  if (body.reason !== 'NotFound') return undefined;
  const name = body.details?.name;
  if (!name) return 'notServed';
  // A gateway that is itself built on Kubernetes answers in this form about objects of its own.
  return path.split('/').includes(encodeURIComponent(name)) ? 'objectMissing' : undefined;
}

/** It has the status of throttling, or of a server's fault where two budgets cover the pod. */
function isBudgetRefusal(status: number, body: StatusBody | undefined): boolean {
  if (status === 500) return body?.message?.includes('more than one PodDisruptionBudget') ?? false;
  return status === 429 && (body?.details?.causes?.some(({ reason }) => reason === 'DisruptionBudget') ?? false);
}

export function isFromBudget(reply: Reply): boolean {
  return isBudgetRefusal(reply.status, statusSchema.safeParse(decodeBody(reply)).data);
}

function kindOf(status: number): FailureKind {
  if (status === 401 || status === 403) return 'denied';
  return status === 502 || status === 504 ? 'unreachable' : 'other';
}

function describeForeign(reply: Reply): string {
  if (isHtml(reply)) return 'an HTML page, probably from a gateway in front of the API server';
  const isText = reply.status >= 400 && reply.headers['content-type']?.startsWith('text/plain');
  return isText
    ? reply.body.toString('utf8', 0, LONGEST_MESSAGE).trim()
    : 'a reply that is not from the Kubernetes API';
}

export function isHtml({ headers }: Reply): boolean {
  return headers['content-type']?.startsWith('text/html') ?? false;
}

export function hasStatus(error: unknown, ...statuses: number[]): error is ApiError {
  return error instanceof ApiError && statuses.includes(error.status);
}

export function isObjectMissing(error: unknown): boolean {
  return error instanceof ApiError && error.meaning === 'objectMissing';
}

export function isNotServed(error: unknown): boolean {
  return error instanceof ApiError && error.meaning === 'notServed';
}

export function isConflict(error: unknown): boolean {
  return error instanceof ApiError && error.meaning === 'conflict';
}

export function isOutOfSpace(error: unknown): boolean {
  return error instanceof ApiError && error.meaning === 'outOfSpace';
}

export function isRefusedByAdmission(error: unknown): boolean {
  return error instanceof ApiError && error.isByAdmission;
}

export function isRefusedByBudget(error: unknown): boolean {
  return error instanceof ApiError && error.meaning === 'budget';
}
