import { NODES, PODS } from '../../kube/objects/resources.ts';
import type { Right } from '../../kube/objects/resources.ts';
import type { Collector } from '../collector.ts';
import { advisePods } from './advice.ts';
import { POD_REASONS } from './reasons.ts';
import { scanPods } from './scan.ts';
import { podSettings } from './settings.ts';
import type { PodSettings } from './settings.ts';

const FOR_STUCK_PODS: readonly Right[] = [
  { resource: PODS, verb: 'get', where: 'scope' },
  { resource: NODES, verb: 'get', where: 'cluster' },
];

export const pods: Collector<PodSettings> = {
  settings: podSettings,
  reasons: POD_REASONS,
  kinds: [PODS],
  rights: (possible) => [
    { resource: PODS, verb: 'list', where: 'scope' },
    { resource: PODS, verb: 'delete', where: 'scope', applyOnly: true },
    ...(possible.some(({ stuck }) => stuck.after !== 'disabled') ? FOR_STUCK_PODS : []),
  ],
  scan: scanPods,
  advise: advisePods,
};
