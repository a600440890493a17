import { randomBytes } from 'node:crypto';
import { deployment, helmRecord, namespace, runningPod } from '../../test/support/index.ts';
import type { ControlPlane } from '../../test/support/index.ts';
import { Mould, namespaceOf, range } from './mould.ts';

const NAMESPACES = 50;
const SLOT = { namespace: 'team-xxxx', release: 'app-yyyy' };
/** A small chart's, once Helm has packed it. */
const RECORD_BYTES = 4000;

const releaseOf = (index: number): string => `app-${String(index).padStart(4, '0')}`;

/**
 * Stores a Deployment and a pod for each release, which the in-use protection must read. Gives a function that stores some
 * revisions of every release, and gives their ids. The last of `revisions` is the deployed one.
 */
export async function releaseFactory(
  plane: ControlPlane,
  releases: number,
  revisions: number,
): Promise<(from: number, to: number) => Promise<string[]>> {
  await plane.seed(range(0, NAMESPACES).map((at) => namespace(namespaceOf(at))));
  const id = `${SLOT.namespace}/${SLOT.release}`;
  const fillings = range(0, releases).map((index) => [
    [SLOT.namespace, namespaceOf(index % NAMESPACES)] as const,
    [SLOT.release, releaseOf(index)] as const,
  ]);
  for (const workload of [deployment(id), runningPod(id, { owner: 'None' })])
    await (await Mould.of(plane, workload, workload.status)).cast(fillings);

  const moulds: Mould[] = [];
  for (const revision of range(1, revisions + 1)) {
    const record = helmRecord(id, revision, revision === revisions ? 'deployed' : 'superseded');
    moulds.push(await Mould.of(plane, { ...record, data: { release: randomBytes(RECORD_BYTES).toString('base64') } }));
  }
  return async (from, to) => {
    const ids: string[] = [];
    for (const mould of moulds.slice(from - 1, to)) ids.push(...(await mould.cast(fillings)));
    return ids.toSorted();
  };
}
