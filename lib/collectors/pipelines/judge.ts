import { interned } from '../../base/text.ts';
import { RUN_KINDS } from '../../cluster/runs.ts';
import { kindOf } from '../../kube/objects/meta.ts';
import type { Meta, OwnerReference } from '../../kube/objects/meta.ts';
import { isAnyOf, isKind } from '../../kube/objects/resources.ts';
import { memberOf } from '../newest.ts';
import type { Member } from '../newest.ts';
import type { CodeOf, Reasons } from '../reasons.ts';
import { doubt, keep } from '../verdict.ts';
import type { Verdict } from '../verdict.ts';
import { afterWaiting } from '../waiting.ts';
import type { PipelineRun } from './run.ts';
import type { PipelineSettings } from './settings.ts';

export const PIPELINE_REASONS = {
  stays: {
    RunNotFinished: 'a pipeline run that has not finished',
    AwaitingArchive: 'a run that Argo is still to archive, or Tekton Results to store',
    RunHasTtl: 'Argo deletes it, by its ttlStrategy',
    RunOwnsObjects: 'a Workflow that creates objects as their owner, which only a rule looks at',
    RecentRun: 'a pipeline run that finished too recently',
  },
  goes: {
    RunSucceeded: 'a pipeline run that succeeded long enough ago',
    RunFailed: 'a pipeline run that failed long enough ago',
  },
  blocked: {},
} as const satisfies Reasons;

const CRON_WORKFLOWS = { group: 'argoproj.io', kind: 'CronWorkflow' };

const OUTCOMES = {
  succeeded: { key: 'succeededAfter', due: 'RunSucceeded' },
  failed: { key: 'failedAfter', due: 'RunFailed' },
} as const;

/** The verdict by the run alone. Being among its pipeline's newest can still keep it. */
export function judgeRun(
  { metadata, end, pipeline, awaitedBy, hasOwnTtl, ownsObjects }: PipelineRun,
  settings: PipelineSettings,
  now: number,
): Verdict<CodeOf<typeof PIPELINE_REASONS>> {
  const master = masterOf(metadata);
  if (master) return keep('Controlled', `it belongs to ${master.kind} ${master.name}`);
  if (!end) return keep('RunNotFinished', 'it has not finished');
  if (awaitedBy) return keep('AwaitingArchive', `${awaitedBy} has yet to save it`);
  if (hasOwnTtl) return keep('RunHasTtl', 'Argo deletes it, by its ttlStrategy');
  if (ownsObjects)
    return keep(
      'RunOwnsObjects',
      'what its resource templates created would go with it; a rule would look at those first',
    );

  const { key, due } = OUTCOMES[end.outcome];
  const after = settings[key];
  if (after === 'disabled') return keep('Disabled', `pipelines.${key} is disabled`);
  if (end.at === undefined)
    return doubt('Unreadable', 'it does not say when it finished', 'Delete such a run by hand once it is not needed.');
  const cause = pipeline ? `${due}: ${pipeline}` : undefined;
  return afterWaiting({ since: end.at, after, event: `it ${end.outcome}`, waiting: 'RecentRun', due, cause }, now);
}

/** Whoever may start it again once it is gone: a run that it is a step of, or any controller but a CronWorkflow. */
function masterOf({ ownerReferences }: Meta): OwnerReference | undefined {
  return ownerReferences.find(
    (owner) => isAnyOf(RUN_KINDS, kindOf(owner)) || (owner.controller && !isKind(kindOf(owner), CRON_WORKFLOWS)),
  );
}

/** A finished run's place among those of its pipeline that ended alike. `of` is that group in words. */
export function placeOf({ metadata, end, pipeline, hasOwnTtl }: PipelineRun): (Member & { of: string }) | undefined {
  // A run that Argo is about to delete must not take the place of one that would last.
  if (end?.at === undefined || hasOwnTtl || masterOf(metadata)) return undefined;
  const of = `runs that ${end.outcome}, of ${pipeline ?? 'those in its namespace with no pipeline'}`;
  return Object.assign(memberOf(metadata, `${end.outcome} ${pipeline ?? ''}`, end.at), { of: interned(of) });
}
