import { advice, bareCommand, command } from '../base/advice.ts';
import type { Advice } from '../base/advice.ts';
import { unique } from '../base/collections.ts';
import { Failure, messageOf } from '../base/errors.ts';
import { shellWords } from '../base/text.ts';
import { RBAC_HINT } from '../kube/api-error.ts';
import { fullName, isAnyOf, NODES, PODS, WORKLOAD_KINDS } from '../kube/objects/resources.ts';
import type { Resource } from '../kube/objects/resources.ts';
import { isForbidden } from '../kube/reads.ts';

/** A verdict depends on something that we have no right to read. */
export class Forbidden extends Failure {
  /** Such as `list pods in shop`. */
  readonly right: string;
  /** `rbac` prints this right for any cluster, so the role is out of date. Of other owners it can only guess. */
  readonly isForeseen: boolean;

  constructor(verb: 'get' | 'list', resource: Resource, namespace: string | undefined, cause: unknown) {
    const isForeseen = verb === 'list' || isAnyOf([PODS, NODES, ...WORKLOAD_KINDS], resource);
    super(messageOf(cause), { cause, kind: 'denied', hint: isForeseen ? RBAC_HINT : hintToGrant(resource) });
    this.right = `${verb} ${fullName(resource)}${namespace ? ` in ${namespace}` : ''}`;
    this.isForeseen = isForeseen;
  }
}

/** Passes on the failure of a read, as `Forbidden` where that is what it is. */
export function naming(verb: 'get' | 'list', resource: Resource, namespace?: string): (error: unknown) => never {
  return (error) => {
    throw isForbidden(error) ? new Forbidden(verb, resource, namespace, error) : error;
  };
}

function hintToGrant(resource: Resource): Advice {
  const role = shellWords(`kubesweep-get-${fullName(resource)}`);
  const create = `kubectl create clusterrole ${role} --verb=get --resource=${shellWords(fullName(resource))}`;
  const bind = `kubectl create clusterrolebinding ${role} --clusterrole=${role} --group=kubesweep`;
  return advice`Run ${command('kubesweep rbac')} with --context or --cluster, so that it sees this cluster's owners. Or grant this one right to our group: ${bareCommand(create)} && ${bareCommand(bind)}`;
}

const MOST_RIGHTS_NAMED = 10;

/** Tells each failure once. A role that is out of date lacks many rights in many namespaces, and one error tells of them all. */
export function gatherErrors(errors: readonly unknown[]): unknown[] {
  const lacking = errors.filter((error) => error instanceof Forbidden);
  const others = errors.filter((error) => !(error instanceof Forbidden));
  const distinct = [...new Map(others.map((error) => [messageOf(error), error])).values()];
  if (lacking.length < 2) return [...lacking, ...distinct];
  const rights = unique(lacking.map(({ right }) => right)).toSorted();
  const more = rights.length > MOST_RIGHTS_NAMED ? `, and ${rights.length - MOST_RIGHTS_NAMED} more` : '';
  const message = `may not ${rights.slice(0, MOST_RIGHTS_NAMED).join(', ')}${more}. So the litter there is blocked`;
  const gathered = new Failure(message, { cause: lacking[0]?.cause, kind: 'denied', hint: RBAC_HINT });
  return [gathered, ...distinct];
}
