import { kindName, kindsNamed } from '../kube/objects/kinds.ts';
import type { KindNames } from '../kube/objects/kinds.ts';
import { isKind, LEASES, NODES, REPLICA_SETS, REVISIONS } from '../kube/objects/resources.ts';

const [ADMISSION, RBAC] = ['admissionregistration.k8s.io', 'rbac.authorization.k8s.io'];
const BREAKS_CLUSTER = 'the whole cluster can depend on one';

/** Each with the reason that no policy may name it. */
const NEVER: readonly (KindNames & { why: string })[] = [
  { ...NODES, why: 'all their pods would go too' },
  { ...REVISIONS, why: 'the revisions collector knows which are in use' },
  { ...REPLICA_SETS, why: 'the replicaSets collector knows which are in use' },
  { ...LEASES, why: 'leaders and nodes are known by them' },
  { kind: 'Endpoints', group: '', plural: 'endpoints', why: "they carry copies of their Service's labels" },
  ...[
    { kind: 'CustomResourceDefinition', group: 'apiextensions.k8s.io' },
    { kind: 'APIService', group: 'apiregistration.k8s.io' },
    { kind: 'MutatingWebhookConfiguration', group: ADMISSION },
    { kind: 'ValidatingWebhookConfiguration', group: ADMISSION },
    { kind: 'ClusterRole', group: RBAC },
    { kind: 'ClusterRoleBinding', group: RBAC },
  ].map((each) => ({ ...each, plural: `${each.kind.toLowerCase()}s`, why: BREAKS_CLUSTER })),
];

/** Why no policy may name this kind. It goes by what a name resolved to, so no spelling gets round it. */
export function whyNever(resource: KindNames): string | undefined {
  const never = NEVER.find((each) => isKind(each, resource));
  return never && `${never.plural} are never deleted by expiry or a rule: ${never.why}`;
}

/** Only a cluster can say what a short name means, so those are refused there. */
const IN_FULL = NEVER.map(({ kind, group, plural }) => ({ kind, group, plural }));

/** A kind that a policy names for deletion. */
export const deletableKind = kindName.superRefine((name, context) => {
  const [never] = kindsNamed(name, IN_FULL);
  const message = /^all$/i.test(name) ? 'all is a wildcard; name each kind' : never && whyNever(never);
  if (message) context.addIssue({ code: 'custom', message });
});
