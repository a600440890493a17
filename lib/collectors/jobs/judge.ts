import { groupBy } from '../../base/collections.ts';
import { matchesAny } from '../../base/match.ts';
import { controllerOf, findCondition, identityOf, isTrue } from '../../kube/objects/meta.ts';
import type { Meta } from '../../kube/objects/meta.ts';
import { CRON_JOBS } from '../../kube/objects/resources.ts';
import type { CodeOf, Reasons } from '../reasons.ts';
import { doubt, keep } from '../verdict.ts';
import type { Verdict } from '../verdict.ts';
import { afterWaiting } from '../waiting.ts';
import type { Job } from './job.ts';
import type { JobSettings } from './settings.ts';

export const JOB_REASONS = {
  stays: {
    NotFinished: 'a Job that is neither Complete nor Failed, or still has an active pod',
    NativeTtl: 'Kubernetes deletes it, by ttlSecondsAfterFinished',
    OwnerNotListed: 'its owner is not of a kind in jobs.ownerKinds',
    NewestOfCronJob: "its CronJob's newest Job, or the newest that the schedule started",
    RecentlyFinished: 'finished too recently',
  },
  goes: { JobComplete: 'a Job that completed long enough ago', JobFailed: 'a Job that failed long enough ago' },
  blocked: {},
} as const satisfies Reasons;

export type JobVerdict = Verdict<CodeOf<typeof JOB_REASONS>>;

/** Failed comes first: it is the one that people keep for longer. */
const ENDINGS = [
  { type: 'Failed', key: 'failedAfter', event: 'it failed', due: 'JobFailed' },
  { type: 'Complete', key: 'completeAfter', event: 'it completed', due: 'JobComplete' },
] as const;

/** The verdict by the Job alone. Its CronJob's other Jobs can still keep it. */
export function judgeJob({ metadata, spec, status }: Job, settings: JobSettings, now: number): JobVerdict {
  const ending = ENDINGS.find(({ type }) => isTrue(status.conditions, type));
  if (!ending) return keep('NotFinished', 'it is neither Complete nor Failed');
  if (status.active > 0) return keep('NotFinished', 'it still has active pods');
  if (spec.ttlSecondsAfterFinished !== undefined)
    return keep('NativeTtl', 'Kubernetes deletes it, by ttlSecondsAfterFinished');

  const { type, key, event, due } = ending;
  const after = settings[key];
  if (after === 'disabled') return keep('Disabled', `jobs.${key} is disabled`);
  const unlisted = ownerKindsOf(metadata).find((kind) => !matchesAny(settings.ownerKinds, kind));
  if (unlisted) return keep('OwnerNotListed', `jobs.ownerKinds does not list ${unlisted}`);

  const { lastTransitionTime: since, reason } = findCondition(status.conditions, type) ?? {};
  if (since === undefined)
    return doubt('Unreadable', `its condition ${type} has no time`, 'Delete such a Job by hand once it is not needed.');
  const cause = type === 'Failed' && reason ? `${due}: ${reason}` : undefined;
  return afterWaiting({ since, after, event, waiting: 'RecentlyFinished', due, cause }, now);
}

/** An operator need not call itself the controller to notice that its Job is gone. */
function ownerKindsOf(metadata: Meta): string[] {
  return metadata.ownerReferences.length > 0 ? metadata.ownerReferences.map(({ kind }) => kind) : ['None'];
}

/** A Job of a CronJob. */
export interface CronRun {
  uid: string;
  cronJob: string;
  created: number;
  isManual: boolean;
}

export function cronRunOf(metadata: Meta): CronRun | undefined {
  const { uid, creationTimestamp: created, deletionTimestamp, annotations } = metadata;
  const controller = controllerOf(metadata);
  if (controller?.kind !== CRON_JOBS.kind || deletionTimestamp !== undefined) return undefined;
  return {
    uid,
    cronJob: identityOf({ ...controller, namespace: metadata.namespace }),
    created,
    isManual: annotations['cronjob.kubernetes.io/instantiate'] === 'manual',
  };
}

/**
 * The uids of each CronJob's newest Job, and of its newest scheduled one where a person has started another since. A
 * CronJob that has lost its status goes by that Job, and without it would run again.
 */
export function newestOf(runs: readonly CronRun[]): Set<string> {
  const latest = (among: readonly CronRun[]): string[] => {
    const time = among.reduce((most, { created }) => Math.max(most, created), -Infinity);
    return among.filter(({ created }) => created === time).map(({ uid }) => uid);
  };
  const families = [...groupBy(runs, ({ cronJob }) => cronJob).values()];
  return new Set(families.flatMap((own) => [...latest(own), ...latest(own.filter(({ isManual }) => !isManual))]));
}
