import { createHash } from 'node:crypto';
import { job, namespace } from '../../test/support/index.ts';
import type { ControlPlane } from '../../test/support/index.ts';
import { Mould, namespaceOf, range } from './mould.ts';

const NAMESPACES = 50;
const SLOT = { namespace: 'team-xxxx', suffix: 'yyyyyyy' };

export type JobKind = 'active' | 'finished';

/** Gives a function that stores so many Jobs of a kind, and gives their sorted ids. */
export async function jobFactory(plane: ControlPlane): Promise<(kind: JobKind, count: number) => Promise<string[]>> {
  await plane.seed(range(0, NAMESPACES).map((at) => namespace(namespaceOf(at))));
  const moulds = { active: await jobMould(plane, 'active'), finished: await jobMould(plane, 'finished') };
  return async (kind, count) => {
    const fillings = range(0, count).map((index) => {
      const scatter = createHash('sha256').update(`${kind}${index}`).digest('hex').slice(0, 2);
      const suffix = scatter + kind.charAt(0) + index.toString(36).padStart(4, '0');
      return [[SLOT.namespace, namespaceOf(index % NAMESPACES)] as const, [SLOT.suffix, suffix] as const];
    });
    return (await moulds[kind].cast(fillings)).toSorted();
  };
}

function jobMould(plane: ControlPlane, kind: JobKind): Promise<Mould> {
  const container = {
    name: 'report',
    image: 'registry.example/shop/report:2.41.0',
    args: ['--output', 's3://reports/daily'],
    env: ['LOG_LEVEL', 'REGION', 'DATABASE_HOST'].map((name) => ({ name, value: `${name.toLowerCase()}.example` })),
    resources: { requests: { cpu: '100m', memory: '256Mi' }, limits: { memory: '256Mi' } },
  };
  const { status: finished = {} } = job('ended', { outcome: 'Complete' });
  return Mould.of(
    plane,
    {
      apiVersion: 'batch/v1',
      kind: 'Job',
      metadata: { namespace: SLOT.namespace, name: `report-${SLOT.suffix}`, labels: { app: 'report' } },
      spec: { template: { spec: { restartPolicy: 'Never', containers: [container] } } },
    },
    kind === 'finished' ? finished : { startTime: finished.startTime, active: 1 },
  );
}
