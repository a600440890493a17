import { KEEP, namespace } from '../../support/index.ts';
import type { Fixture, Kind, KubeObject } from '../../support/index.ts';
import type { Random } from '../random.ts';
import { CONDITION, LITTER, sickNode, SORTS, WANTED } from './sorts.ts';
import type { Family, Sort } from './sorts.ts';

export const SWEPT_KINDS: Kind[] = [
  'Pod',
  'Revision',
  'Node',
  'Job',
  'ReplicaSet',
  'Deployment',
  'Namespace',
  'Secret',
  'Workflow',
  'PipelineRun',
];

export interface Litter {
  sort: Sort;
  object: Fixture;
  relatives: Fixture[];
}

/** Stuck pods are seeded with a `deletionTimestamp` from before this. */
const STARTED = Date.now() - 60_000;

/** Whether a sweep has yet to take it. No kubelet or controller runs, so evicted pods and deleted Namespaces linger. */
export function isStanding({ kind, metadata, status }: KubeObject): boolean {
  if (kind === 'Node') return JSON.stringify(status?.conditions).includes(CONDITION);
  // With no grace left, the server is half-way through the delete.
  if (metadata.deletionGracePeriodSeconds === 0) return false;
  return metadata.deletionTimestamp === undefined || Date.parse(metadata.deletionTimestamp) < STARTED;
}

/** Each object's fate is known by how it was made, and not by asking the collectors. */
export function randomCluster(random: Random, leastOf: (sort: Sort) => number) {
  const teams = Array.from({ length: random.between(1, 3) }, (_, at) => `team-${at + 1}`);
  const wanted: KubeObject[] = [
    sickNode('node-1', '1m'),
    namespace('marked', { annotations: KEEP }),
    ...teams.map((team) => namespace(team)),
  ];
  const litter: Litter[] = [];
  let made = 0;
  const idIn = (place: string) => `${place}/app${(made += 1)}`;

  for (const sort of SORTS) {
    const make = (place: string): Family => random.pick<(id: string) => Family>(LITTER[sort])(idIn(place));
    for (let count = leastOf(sort) + random.between(0, 4); count > 0; count -= 1) {
      const [object, ...relatives] = make(random.pick(teams));
      litter.push({ sort, object, relatives });
      wanted.push(...relatives);
    }
    const sheltered = make('marked');
    if (sheltered[0].metadata.namespace) wanted.push(...sheltered);
  }
  for (const make of WANTED) if (random.chance(0.6)) wanted.push(...make(idIn(random.pick(teams))));
  return { wanted, litter };
}
