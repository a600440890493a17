import intersects from 'semver/ranges/intersects.js';
import { warned } from '../../contract/check.ts';
import { nodeSchema } from '../../kube/objects/node.ts';
import { NODES } from '../../kube/objects/resources.ts';
import type { Collector } from '../collector.ts';
import { keep } from '../verdict.ts';
import { entriesFor, judgeNode, NODE_REASONS } from './judge.ts';
import { nodeSettings } from './settings.ts';
import type { NodeSettings } from './settings.ts';

/** Every Kubernetes that EKS still runs, for when the server's own version is not known. */
const EKS_VERSIONS = '>=1.23.0';

export const nodes: Collector<NodeSettings> = {
  settings: nodeSettings,
  reasons: NODE_REASONS,
  takes: 'stale node conditions',
  kinds: [NODES],
  decidedBy: { StaleCondition: ['nodes.conditions'], NoStaleCondition: ['nodes.conditions'] },

  rights(possible, serverVersion) {
    const canApply = (settings: NodeSettings): boolean =>
      serverVersion
        ? entriesFor(settings, serverVersion).length > 0
        : settings.conditions.some(({ versions }) => versions === undefined || intersects(versions, EKS_VERSIONS));
    if (!possible.some(canApply)) return [];
    return [
      { resource: NODES, verb: 'list', where: 'cluster' },
      { resource: NODES, subresource: 'status', verb: 'patch', where: 'cluster', applyOnly: true },
    ];
  },

  whyIdle(settings, serverVersion) {
    if (serverVersion === undefined || entriesFor(settings, serverVersion).length > 0) return undefined;
    return keep('NoStaleCondition', `no entry of nodes.conditions applies to Kubernetes ${serverVersion}`);
  },

  async scan(scan, settings) {
    if (scan.scope.isNarrowed) return false;
    const { version } = scan.reader;
    const entries = entriesFor(settings, version);
    if (version === undefined && entries.length < settings.conditions.length) {
      scan.warn({
        message: "the server's version is not known, so entries of nodes.conditions with versions were not applied",
      });
    }
    await scan.each(NODES, nodeSchema, {}, (node, raw) =>
      scan.propose(NODES, node.metadata, () => raw, { verdict: judgeNode(node, entries, scan.now) }),
    );
    return true;
  },

  async diagnose({ reader: { version }, isSet }, settings) {
    const applicable = entriesFor(settings, version);
    const idle = isSet('conditions') ? settings.conditions.filter((entry) => !applicable.includes(entry)) : [];
    return idle.map(({ type, versions }) =>
      warned('settings', {
        message: `${type} in nodes.conditions never applies here: ${version} is not in ${versions}`,
      }),
    );
  },
};
