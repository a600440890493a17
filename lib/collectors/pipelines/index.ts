import { WITHOUT_WATCH } from '../../cluster/rights.ts';
import { RUN_FINALIZERS, RUN_KINDS } from '../../cluster/runs.ts';
import { kindOf } from '../../kube/objects/meta.ts';
import { isKind, WORKFLOWS } from '../../kube/objects/resources.ts';
import type { Resource, Right } from '../../kube/objects/resources.ts';
import type { Collector } from '../collector.ts';
import { Newest } from '../newest.ts';
import { readPeers } from '../peers.ts';
import type { Summary } from '../peers.ts';
import type { Scan } from '../scan.ts';
import { keep } from '../verdict.ts';
import type { Guard } from '../verdict.ts';
import { workflowSchema } from './argo.ts';
import { BusySteps } from './busy-steps.ts';
import { judgeRun, PIPELINE_REASONS, placeOf } from './judge.ts';
import type { PipelineRun } from './run.ts';
import { pipelineSettings, takesRuns } from './settings.ts';
import type { PipelineSettings } from './settings.ts';
import { tektonRunSchema } from './tekton.ts';

export const pipelines: Collector<PipelineSettings> = {
  settings: pipelineSettings,
  reasons: PIPELINE_REASONS,
  takes: 'finished Argo and Tekton runs',
  kinds: RUN_KINDS,
  finalizers: RUN_FINALIZERS,
  rights: (possible) =>
    (possible.some(takesRuns) ? RUN_KINDS : []).flatMap((resource): Right[] => [
      { resource, verb: 'list', where: 'scope' },
      { resource, verb: 'watch', where: 'scope', applyOnly: true, ifMissing: WITHOUT_WATCH },
      { resource, verb: 'delete', where: 'scope', applyOnly: true },
    ]),
  whyIdle: (settings) =>
    takesRuns(settings)
      ? undefined
      : keep('Disabled', 'pipelines.succeededAfter and pipelines.failedAfter are disabled'),
  scan: (scan, settings) => scan.eachServed((ofKind, resource) => scanRuns(ofKind, resource, settings)),
  suggestion: {
    settings: { succeededAfter: '7d', failedAfter: '30d' },
    note: "Their pods and logs go with them. Each pipeline's newest runs, and those still to be archived, always stay.",
  },
  decidedBy: {
    Disabled: ['pipelines.succeededAfter', 'pipelines.failedAfter'],
    RecentRun: ['pipelines.succeededAfter', 'pipelines.failedAfter'],
    AmongNewest: ['pipelines.keep'],
    RunSucceeded: ['pipelines.succeededAfter', 'pipelines.keep'],
    RunFailed: ['pipelines.failedAfter', 'pipelines.keep'],
  },
};

type OtherRuns = Summary<PipelineRun> & { newest: Newest; steps: BusySteps };

async function scanRuns(scan: Scan, resource: Resource, settings: PipelineSettings): Promise<void> {
  const schema = isKind(resource, WORKFLOWS) ? workflowSchema : tektonRunSchema;
  const isStep = (run: PipelineRun | undefined): boolean =>
    run?.metadata.ownerReferences.some((owner) => isKind(kindOf(owner), resource)) ?? false;
  const summarize = (): OtherRuns => {
    const [newest, steps] = [new Newest(settings.keep), new BusySteps()];
    const set = (uid: string, run: PipelineRun | undefined): void => {
      if (settings.keep > 0) newest.set(uid, run && placeOf(run));
      steps.set(uid, isStep(run) ? run : undefined);
    };
    return { newest, steps, set };
  };
  const peersIn = await readPeers(scan, resource, schema, {}, summarize);
  await scan.each(resource, schema, {}, (run, raw) => {
    const { metadata } = run;
    const standing = { uid: metadata.uid, place: settings.keep > 0 ? placeOf(run) : undefined };
    scan.propose(
      resource,
      metadata,
      () => raw,
      peersIn(metadata.namespace).unless(guardsAmong, standing, judgeRun(run, settings, scan.now)),
    );
  });
}

function guardsAmong({ uid, place }: { uid: string; place: ReturnType<typeof placeOf> }, others: OtherRuns): Guard[] {
  return [...others.steps.guards(uid), ...(place ? others.newest.guards(place, place.of) : [])];
}
