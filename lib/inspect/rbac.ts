import { DEFAULT_GROUP } from '../aws/eks-hints.ts';
import { compareText, groupBy, unique } from '../base/collections.ts';
import type { Settings } from '../config/schema.ts';
import type { Json, k8s } from '../kube/objects/api.ts';
import type { Verb } from '../kube/objects/resources.ts';
import { grantsFor, withoutNarrower } from './grants.ts';
import type { Grant } from './grants.ts';
import type { ClusterKinds } from './kinds.ts';

const RBAC_GROUP = 'rbac.authorization.k8s.io';
const VERB_ORDER: readonly Verb[] = ['get', 'list', 'watch', 'create', 'update', 'patch', 'delete'];

interface PolicyRule {
  apiGroups: string[];
  resources: string[];
  resourceNames?: string[] | undefined;
  verbs: string[];
}

export type RoleOrBinding = Json<k8s.V1Role> | Json<k8s.V1RoleBinding>;

/** Who gets the rights. */
export type Grantee = { group: string } | { namespace: string; name: string };

/** The roles and bindings for all the settings that a policy can give. */
export function rbacFor(
  possible: readonly Settings[],
  { subject, readOnly, kinds }: { subject: Grantee; readOnly: boolean; kinds?: ClusterKinds },
): RoleOrBinding[] {
  // The rule of a grant that moves to the whole cluster still names its objects.
  const grants = grantsFor(possible, { readOnly, kinds }).map((grant) =>
    grant.mayBeAbsent ? { ...grant, namespace: undefined } : grant,
  );
  const { name, bound } = bindingOf(subject);

  return [...groupBy(withoutNarrower(grants), ({ namespace }) => namespace)]
    .toSorted(([a = ''], [b = '']) => compareText(a, b))
    .flatMap(([namespace, own]): RoleOrBinding[] => {
      const kind = namespace ? 'Role' : 'ClusterRole';
      const header = (suffix: string): Json<k8s.KubernetesObject> => ({
        apiVersion: `${RBAC_GROUP}/v1`,
        kind: kind + suffix,
        metadata: { name, namespace, labels: { 'app.kubernetes.io/managed-by': 'kubesweep' } },
      });
      return [
        { ...header(''), rules: rulesOf(own) },
        {
          ...header('Binding'),
          roleRef: { apiGroup: RBAC_GROUP, kind, name },
          subjects: [bound],
        },
      ];
    });
}

/** Each subject has roles of its own, so that granting to one never changes the rights of another. */
function bindingOf(subject: Grantee): { name: string; bound: Json<k8s.RbacV1Subject> } {
  if (!('group' in subject))
    return { name: `kubesweep:${subject.namespace}:${subject.name}`, bound: { kind: 'ServiceAccount', ...subject } };
  const { group } = subject;
  const name = group === DEFAULT_GROUP ? group : `kubesweep-${group}`;
  return { name, bound: { apiGroup: RBAC_GROUP, kind: 'Group', name: group } };
}

/** As few rules as say the same: one for each verb's names, then verbs and resources gathered where all else is equal. */
function rulesOf(grants: readonly Grant[]): PolicyRule[] {
  const rules = grants
    .toSorted((a, b) => VERB_ORDER.indexOf(a.verb) - VERB_ORDER.indexOf(b.verb))
    .map(({ resource, subresource, names, verb }): PolicyRule => ({
      apiGroups: [resource.group],
      resources: [subresource ? `${resource.plural}/${subresource}` : resource.plural],
      resourceNames: names && [...names],
      verbs: [verb],
    }));
  const place = ({ apiGroups, resources }: PolicyRule): string => `${apiGroups.join()} ${resources.join()}`;
  const sorted = rules.toSorted((a, b) => compareText(place(a), place(b)));
  return gather(gather(gather(sorted, 'resourceNames'), 'verbs'), 'resources');
}

/** Joins the rules that differ only in `field`. One with no names is for all objects, so it never joins one that has them. */
function gather(rules: readonly PolicyRule[], field: keyof PolicyRule): PolicyRule[] {
  const groups = groupBy(rules, (rule) => JSON.stringify({ ...rule, [field]: rule[field] && [] }));
  return [...groups.values()].flatMap((same) =>
    same
      .slice(0, 1)
      .map((rule) => ({ ...rule, [field]: rule[field] && unique(same.flatMap((each) => each[field] ?? [])) })),
  );
}
