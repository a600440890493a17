import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod';
import { advice, command } from '../base/advice.ts';
import { groupBy, unique } from '../base/collections.ts';
import { Failure } from '../base/errors.ts';
import { schemaOf } from '../kube/objects/api.ts';
import type { k8s } from '../kube/objects/api.ts';
import { listOf, optional } from '../kube/objects/fields.ts';
import { qualifiedName } from '../kube/objects/meta.ts';

// How the roles and bindings of a cluster differ from those that a policy needs. Pure.

export const RBAC_KINDS = ['ClusterRole', 'ClusterRoleBinding', 'Role', 'RoleBinding'] as const;

const names = z.array(z.string()).optional();
const ruleSchema = z.object({
  apiGroups: names,
  resources: names,
  resourceNames: names,
  nonResourceURLs: names,
  verbs: listOf(z.string()),
});
const subjectSchema = z.looseObject({ kind: z.string(), name: z.string(), namespace: z.string().optional() });
type BoundSubject = z.output<typeof subjectSchema>;

/** Loose, so that an update keeps the fields that others have set. */
export const rbacObjectSchema = schemaOf<k8s.V1ClusterRole & k8s.V1ClusterRoleBinding>().looseObject({
  kind: z.enum(RBAC_KINDS),
  metadata: z.looseObject({
    name: z.string(),
    namespace: z.string().optional(),
    labels: z.record(z.string(), z.string()).optional(),
  }),
  rules: optional(z.array(ruleSchema)),
  roleRef: z.looseObject({ apiGroup: z.string(), kind: z.string(), name: z.string() }).optional(),
  subjects: z.array(subjectSchema).optional(),
});
export type RbacObject = z.output<typeof rbacObjectSchema>;

export interface AccessChange {
  verb: 'create' | 'update' | 'keep';
  what: string;
  gained: string[];
  lost: string[];
  /** What others put there, which stays. */
  kept: string[];
}

export interface RbacChange extends AccessChange {
  /** What to write. For an update it has the version that was shown, so that nothing unseen is overwritten. */
  object: RbacObject;
}

export function labelOf({ kind, metadata }: RbacObject): string {
  return `${kind} ${qualifiedName(metadata)}`;
}

export function removalOf({ kind, metadata: { name, namespace } }: RbacObject): string {
  return `kubectl delete ${kind.toLowerCase()} ${name}${namespace ? ` -n ${namespace}` : ''}`;
}

/** A role gets exactly the wanted rules. A binding gains the wanted subjects, and loses none. */
export function changeFor(wanted: RbacObject, live: RbacObject | undefined): RbacChange {
  const what = labelOf(wanted);
  if (live && !isDeepStrictEqual(live.roleRef, wanted.roleRef)) {
    throw new Failure(`${what} binds another role, ${live.roleRef?.name}, and Kubernetes lets no one change that`, {
      hint: advice`If nothing else needs it, run ${command(removalOf(live))} and then this command again.`,
    });
  }
  const [had, needs] = [rightsOf(live), rightsOf(wanted)];
  const newSubjects = subjectsOnlyIn(wanted, live);
  const gained = [...describeRights(needs, had), ...newSubjects.map(describeSubject)];
  const lost = describeRights(had, needs);
  const kept = subjectsOnlyIn(live, wanted).map(describeSubject);
  if (!live) return { verb: 'create', what, gained, lost, kept, object: wanted };

  const object = {
    ...live,
    ...wanted,
    metadata: { ...live.metadata, labels: { ...live.metadata.labels, ...wanted.metadata.labels } },
    subjects: wanted.subjects && [...(live.subjects ?? []), ...newSubjects],
  };
  return { verb: gained.length + lost.length > 0 ? 'update' : 'keep', what, gained, lost, kept, object };
}

function subjectsOnlyIn(one: RbacObject | undefined, other: RbacObject | undefined): BoundSubject[] {
  const known = new Set(other?.subjects?.map(describeSubject));
  return (one?.subjects ?? []).filter((subject) => !known.has(describeSubject(subject)));
}

function describeSubject(subject: BoundSubject): string {
  return `${subject.kind} ${qualifiedName(subject)}`;
}

interface Permitted {
  verb: string;
  on: string;
}

function rightsOf(role: RbacObject | undefined): Permitted[] {
  return (role?.rules ?? []).flatMap(
    ({ apiGroups = [], resources = [], resourceNames = [], nonResourceURLs = [], verbs }) => {
      const kinds = apiGroups.flatMap((group) =>
        resources.map((resource) => (group ? `${resource}.${group}` : resource)),
      );
      const objects =
        resourceNames.length > 0
          ? kinds.flatMap((kind) => resourceNames.map((name) => `${kind} named ${name}`))
          : kinds;
      return [...objects, ...nonResourceURLs].flatMap((on) => verbs.map((verb) => ({ verb, on })));
    },
  );
}

/** Those that `except` lacks, in one line for each set of verbs. */
function describeRights(rights: readonly Permitted[], except: readonly Permitted[]): string[] {
  const known = new Set(except.map(({ verb, on }) => `${verb} ${on}`));
  const byObject = groupBy(
    rights.filter(({ verb, on }) => !known.has(`${verb} ${on}`)),
    ({ on }) => on,
  );
  const byVerbs = groupBy([...byObject], ([, same]) => unique(same.map(({ verb }) => verb)).join(', '));
  return [...byVerbs].map(([verbs, same]) => `${verbs}: ${same.map(([on]) => on).join(', ')}`);
}
