import { DEFAULT_GROUP } from '../aws/eks-hints.ts';
import { compareText, groupBy, unique } from '../base/collections.ts';
import type { Config } from '../config/config.ts';
import { mergeLayers } from '../config/layers.ts';
import { matches } from '../config/resolve.ts';
import { settingsSchema } from '../config/schema.ts';
import type { Settings } from '../config/schema.ts';
import type { ClusterIdentity } from '../contract/cluster.ts';
import { isKind } from '../kube/objects/resources.ts';
import type { Verb } from '../kube/objects/resources.ts';
import { grantsFor } from './grants.ts';
import type { Grant } from './grants.ts';
import type { Meanings } from './kinds.ts';

const RBAC_GROUP = 'rbac.authorization.k8s.io';
const VERB_ORDER: readonly Verb[] = ['get', 'list', 'create', 'update', 'patch', 'delete'];

interface Rule {
  apiGroups: string[];
  resources: string[];
  resourceNames?: string[] | undefined;
  verbs: string[];
}

/** The roles and bindings for a policy: for the given clusters, or for any that it could meet. */
export function rbacFor(
  config: Config,
  clusters: readonly ClusterIdentity[] | undefined,
  { group, readOnly, meanings }: { group: string; readOnly: boolean; meanings?: Meanings },
): object[] {
  // The rule of a grant that moves to the whole cluster still names its objects.
  const grants = grantsFor(possibleSettings(config, clusters), { readOnly, meanings }).map((grant) =>
    grant.mayBeAbsent ? { ...grant, namespace: undefined } : grant,
  );
  const needed = grants.filter((grant) => !grants.some((other) => isWider(other, grant)));
  const name = group === DEFAULT_GROUP ? group : `kubesweep-${group}`;

  return [...groupBy(needed, ({ namespace }) => namespace)]
    .toSorted(([a = ''], [b = '']) => compareText(a, b))
    .flatMap(([namespace, own]) => {
      const kind = namespace ? 'Role' : 'ClusterRole';
      const header = (suffix: string): object => ({
        apiVersion: `${RBAC_GROUP}/v1`,
        kind: kind + suffix,
        metadata: { name, namespace, labels: { 'app.kubernetes.io/managed-by': 'kubesweep' } },
      });
      return [
        { ...header(''), rules: rulesOf(own) },
        {
          ...header('Binding'),
          roleRef: { apiGroup: RBAC_GROUP, kind, name },
          subjects: [{ apiGroup: RBAC_GROUP, kind: 'Group', name: group }],
        },
      ];
    });
}

/** The policy alone, and under each layer that may apply. A key's value comes from one layer, so this has every value. */
export function possibleSettings(
  { base, overrides, clusterLayers }: Config,
  clusters: readonly ClusterIdentity[] | undefined,
): Settings[] {
  // A cluster's status will change, and its rights must be there when it does.
  const answers = ({ match }: (typeof overrides)[number]): (boolean | undefined)[] =>
    clusters?.map((cluster) => matches(match, { ...cluster, status: undefined })) ?? [undefined];
  const layers = [...overrides, ...clusterLayers].filter((layer) => answers(layer).some((answer) => answer !== false));
  const sure = layers.filter((layer) => answers(layer).every(Boolean));
  const unsure = layers.filter((layer) => !sure.includes(layer));
  const merged = [undefined, ...unsure].map((chosen) =>
    JSON.stringify(mergeLayers([base, ...layers.filter((layer) => sure.includes(layer) || layer === chosen)])),
  );
  return unique(merged).map((json) => settingsSchema.parse(JSON.parse(json)));
}

function isWider(a: Grant, b: Grant): boolean {
  if (!isKind(a.resource, b.resource) || a.subresource !== b.subresource || a.verb !== b.verb) return false;
  const covers =
    (a.namespace === undefined || a.namespace === b.namespace) && (!a.names || String(a.names) === String(b.names));
  return covers && (a.namespace !== b.namespace || String(a.names) !== String(b.names));
}

/** As few rules as say the same: one for each verb's names, then verbs and resources gathered where all else is equal. */
function rulesOf(grants: readonly Grant[]): Rule[] {
  const rules = grants
    .toSorted((a, b) => VERB_ORDER.indexOf(a.verb) - VERB_ORDER.indexOf(b.verb))
    .map(({ resource, subresource, names, verb }): Rule => ({
      apiGroups: [resource.group],
      resources: [subresource ? `${resource.plural}/${subresource}` : resource.plural],
      resourceNames: names && [...names],
      verbs: [verb],
    }));
  const place = ({ apiGroups, resources }: Rule): string => `${apiGroups.join()} ${resources.join()}`;
  const sorted = rules.toSorted((a, b) => compareText(place(a), place(b)));
  return gather(gather(gather(sorted, 'resourceNames'), 'verbs'), 'resources');
}

/** Joins the rules that differ only in `field`. One with no names is for all objects, so it never joins one that has them. */
function gather(rules: readonly Rule[], field: keyof Rule): Rule[] {
  const groups = groupBy(rules, (rule) => JSON.stringify({ ...rule, [field]: rule[field] && [] }));
  return [...groups.values()].flatMap((same) =>
    same
      .slice(0, 1)
      .map((rule) => ({ ...rule, [field]: rule[field] && unique(same.flatMap((each) => each[field] ?? [])) })),
  );
}
