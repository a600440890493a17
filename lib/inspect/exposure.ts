import { advice } from '../base/advice.ts';
import type { Problem } from '../base/problem.ts';
import { checkedKinds, CORE_KINDS, depthForNamedKind } from '../cluster/checked-kinds.ts';
import { Cluster } from '../cluster/cluster.ts';
import { Facts } from '../cluster/facts.ts';
import { titleOf } from '../cluster/object.ts';
import type { ClusterObject } from '../cluster/object.ts';
import { stepsOf } from '../cluster/runs.ts';
import { Scope } from '../cluster/scope.ts';
import { Vantage } from '../cluster/vantage.ts';
import { COLLECTORS, enabledCollectors, namedKindsOf, optionsOf } from '../collectors/index.ts';
import type { CollectorName } from '../collectors/index.ts';
import { markGuards } from '../collectors/marks.ts';
import type { Settings } from '../config/schema.ts';
import { kindsNamed } from '../kube/objects/kinds.ts';
import { isAnyOf, NAMESPACES } from '../kube/objects/resources.ts';
import type { Resource } from '../kube/objects/resources.ts';
import type { ClusterReader } from '../kube/reader.ts';
import { keepCommand } from '../plan/keep-command.ts';

/** A mark protects an object's owners only where its kind is looked at. This names each owner that could still take it along. */
export async function exposureOf(object: ClusterObject, settings: Settings, reader: ClusterReader): Promise<Problem[]> {
  const isMarked = ({ marks }: ClusterObject): boolean => markGuards(marks, reader.now).length > 0;
  if (!isMarked(object)) return [];
  const cluster = new Cluster(reader, new Scope(reader, settings.namespaces), settings.limits.concurrency);
  const vantage = new Vantage(cluster, ['*']);
  const { owners } = await vantage.ancestry(object, new Facts());
  const { namespace: name } = object;
  const home = name && { resource: NAMESPACES, name, uid: '', ownerReferences: [], finalizers: [], marks: [] };

  const exposures = [...owners, ...(home ? [home] : [])].map(async (owner, at): Promise<Problem[]> => {
    const between = owner === home ? [] : owners.slice(0, at).map(({ resource }) => resource);
    const blind = enabledCollectors(settings).filter((each) =>
      overlooks(each, settings, owner.resource, object.resource, between),
    );
    if (blind.length === 0 || [owner, ...(await vantage.ancestry(owner, new Facts())).owners].some(isMarked)) return [];
    const message = `its mark does not protect ${titleOf(owner)}. If ${blind.join(' or ')} takes that, this object goes with it`;
    return [{ message, ...advice`Mark that too: ${keepCommand(owner, blind)}` }];
  });
  return (await Promise.all(exposures)).flat();
}

/** Whether a collector may take an owner of this kind without seeing a mark on the other kind beneath it. */
function overlooks(
  name: CollectorName,
  settings: Settings,
  owner: Resource,
  marked: Resource,
  between: readonly Resource[],
): boolean {
  if (isAnyOf(COLLECTORS[name].kinds, owner))
    return name !== 'nodes' && [marked, ...between].some((kind) => !isAnyOf([...CORE_KINDS, ...stepsOf(owner)], kind));
  return namedKindsOf(settings, name).some((kind, entry) => {
    const { unchecked } = optionsOf(settings, name, entry);
    const checked = checkedKinds(owner, depthForNamedKind(owner), unchecked, [marked]);
    return kindsNamed(kind.name, [owner]).length > 0 && !isAnyOf(checked, marked);
  });
}
