import { keepMarksOn } from '../../cluster/marks.ts';
import { SERVING } from '../../kube/objects/knative.ts';
import type { Configuration, Revision } from '../../kube/objects/knative.ts';
import { qualifiedName } from '../../kube/objects/meta.ts';
import { markGuards } from '../marks.ts';
import { servicesOf } from './family.ts';
import type { Surroundings } from './family.ts';
import type { RevisionGuard, RevisionReason } from './reasons.ts';
import type { Strategy } from './retention.ts';

/** Every sign, its autoscaler aside, that a Revision is wanted. */
export function inUseGuards(
  revision: Revision,
  configuration: Configuration,
  { routes, services }: Surroundings,
  strategy: Strategy,
  now: number,
): RevisionGuard[] {
  const { name, labels, annotations } = revision.metadata;
  const { latestReadyRevisionName, latestCreatedRevisionName } = configuration.status;
  const key = qualifiedName(revision.metadata);
  const state = labels[SERVING.routingState];
  const isReserve = state === 'reserve' || (state === undefined && strategy === 'lastPinned');
  const when = (holds: boolean, reason: RevisionReason, message: string): RevisionGuard[] =>
    holds ? [{ reason, message }] : [];

  return [
    ...when(name === latestReadyRevisionName, 'LatestReady', 'it is the latest ready Revision'),
    ...when(
      name === latestCreatedRevisionName,
      'LatestCreated',
      'it is the latest created Revision, which Knative would create again',
    ),
    ...[routes, services]
      .flatMap(({ references }) => references.get(key) ?? [])
      .map((message): RevisionGuard => ({ reason: 'Routed', message })),
    ...when(!isReserve, 'NotReserve', `its routingState is ${state === undefined ? 'not set' : `"${state}"`}`),
    ...when(annotations[SERVING.noGc]?.toLowerCase() === 'true', 'NoGc', `it is annotated ${SERVING.noGc}`),
    // The protections would keep these anyway. Told here, they also take no place among those that retention counts.
    ...markGuards(keepMarksOn(revision.metadata), now),
    ...markGuards(keepMarksOn(configuration.metadata), now, `Configuration ${configuration.metadata.name} is `),
    ...servicesOf(revision, configuration, services).flatMap(({ metadata }) =>
      markGuards(keepMarksOn(metadata), now, `Service ${metadata.name} is `),
    ),
  ];
}
