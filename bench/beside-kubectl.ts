import { startFaultProxy } from '../test/support/index.ts';
import type { Endpoint } from '../test/support/kube/api.ts';
import { startDistance } from './clusters/distance.ts';
import { prepareFloor } from './contenders.ts';
import type { Bench } from './measure.ts';
import { race, runLap } from './race.ts';
import type { Contender, Course } from './race.ts';

export interface Rivals {
  ours: (server: Endpoint, dist: string) => Contender;
  kubectl: (server: Endpoint) => Contender;
}

/** Races kubesweep, the floor and kubectl, on loopback and from 20 ms away. */
export async function besideKubectl(
  title: string,
  course: Course,
  rivals: Rivals,
  { dist, rounds, against }: Bench,
): Promise<void> {
  const { plane } = course;
  const ours = (server: Endpoint): Contender => rivals.ours(server, dist);
  // An untimed lap warms the server, and gives the floor its script.
  const recorder = await startFaultProxy(plane);
  await runLap(course, ours(recorder)).finally(recorder.stop);
  const turns = (server: Endpoint): Contender[] => {
    const other = against && { ...rivals.ours(server, against), name: 'the other build' };
    if (other) return [ours(server), other, other, ours(server)];
    const floor = { ...ours(server), name: 'floor', prepare: () => prepareFloor(plane, server, recorder.requests) };
    return [ours(server), floor, rivals.kubectl(server), floor, ours(server)];
  };

  const heading = `${title}, in ${recorder.requests.length} requests`;
  await race(`${heading}: loopback`, course, turns(plane), rounds);
  const distance = await startDistance(plane, 20);
  const far = { ...course, takeBytes: distance.takeBytes };
  await race(`${heading}: 20 ms away`, far, turns(distance), rounds).finally(distance.stop);
}
