import { NODES, PODS } from '../../kube/objects/resources.ts';
import type { Right } from '../../kube/objects/resources.ts';
import type { Collector } from '../collector.ts';
import { advisePods } from './advice.ts';
import { cautionPods } from './cautions.ts';
import { lostPodProtections } from './lost-protections.ts';
import { DECIDED_BY, POD_REASONS } from './reasons.ts';
import { scanPods } from './scan.ts';
import { podSettings } from './settings.ts';
import type { PodSettings } from './settings.ts';

function rightsFor(possible: readonly PodSettings[]): Right[] {
  const mayForce = possible.some(({ stuck }) => stuck.after !== 'disabled');
  const seeksFailing = possible.some(({ failing }) => failing.after !== 'disabled');
  const mayEvict = seeksFailing && possible.some(({ failing }) => failing.mode !== 'plan');
  const rights: (Right | false)[] = [
    { resource: PODS, verb: 'list', where: 'scope' },
    { resource: PODS, verb: 'delete', where: 'scope', applyOnly: true },
    (mayForce || seeksFailing) && { resource: PODS, verb: 'get', where: 'scope' },
    mayForce && { resource: NODES, verb: 'get', where: 'cluster' },
    mayEvict && { resource: PODS, subresource: 'eviction', verb: 'create', where: 'scope', applyOnly: true },
  ];
  return rights.filter((right) => right !== false);
}

export const pods: Collector<PodSettings> = {
  settings: podSettings,
  reasons: POD_REASONS,
  takes: 'dead and stuck pods',
  decidedBy: DECIDED_BY,
  kinds: [PODS],
  rights: rightsFor,
  scan: scanPods,
  advise: advisePods,
  caution: cautionPods,
  lostProtections: lostPodProtections,
};
