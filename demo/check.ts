import { isDeepStrictEqual } from 'node:util';
import type { Action, ClusterReport } from '../lib/contract/report.ts';
import { idOf, type ControlPlane, type Fixture, type Kind, type KubeObject } from '../test/support/index.ts';
import type { Scene } from './scene.ts';

const KINDS: Kind[] = ['Pod', 'Node', 'Job', 'ReplicaSet', 'Namespace', 'Secret', 'ConfigMap'];
const RUNS: Kind[] = ['Workflow', 'PipelineRun', 'TaskRun'];

/** Every cluster has `default` and three `kube-*` Namespaces, and `expiry` looks at them too. */
const KEPT_EVERYWHERE = { NoExpiryMark: 4 };

export function actionOn({ metadata }: Fixture, { actions }: ClusterReport): Action | undefined {
  return actions.find(({ uid }) => uid === metadata.uid);
}

/** For a Node, the litter is the condition. No kubelet or controller runs, so what has begun to terminate counts as gone. */
function holds(objects: KubeObject[], { kind, metadata, status }: Fixture): boolean {
  const found = objects.find((object) => object.metadata.uid === metadata.uid);
  const types = (conditions: unknown): unknown =>
    Array.isArray(conditions) && conditions.map(({ type }: { type: string }) => type);
  return (
    found !== undefined &&
    found.metadata.deletionTimestamp === metadata.deletionTimestamp &&
    (kind !== 'Node' || isDeepStrictEqual(types(found.status?.conditions), types(status?.conditions)))
  );
}

/** Where the report, or what the API server now holds, departs from the scene. */
export async function mismatches(
  { knative, addOns, specimens }: Scene,
  plane: ControlPlane,
  report: ClusterReport,
  done: 'planned' | 'applied',
): Promise<string[]> {
  const kinds: Kind[] = [...KINDS, ...(knative ? ['Revision' as const] : []), ...(addOns ? RUNS : [])];
  const lists = kinds.map((kind) => plane.list(kind));
  const objects = (await Promise.all(lists)).flat();
  const problems = report.errors.map(({ message }) => message);
  const compare = (what: string, actual: unknown, expected: unknown): void => {
    if (!isDeepStrictEqual(actual, expected))
      problems.push(`${what}: expected ${JSON.stringify(expected)}, found ${JSON.stringify(actual)}`);
  };

  const kept: Record<string, number> = { ...KEPT_EVERYWHERE };
  const each = specimens.flatMap((specimen) => specimen.objects.map((object) => ({ ...specimen, object })));
  for (const { object, fate, reason } of each) {
    const action = actionOn(object, report);
    const told = { goes: `${done} ${reason}`, blocked: `blocked ${reason}`, stays: undefined }[fate];
    compare(`${idOf(object)} in the report`, action && `${action.outcome} ${action.reason}`, told);
    compare(`${idOf(object)} on the server`, holds(objects, object), fate !== 'goes' || done === 'planned');
    if (fate === 'stays') kept[reason] = (kept[reason] ?? 0) + 1;
  }
  compare('reasons for keeping', report.kept, kept);
  return problems;
}
