import type { Meta } from '../../kube/objects/meta.ts';
import { JOBS } from '../../kube/objects/resources.ts';
import type { Collector } from '../collector.ts';
import type { Raw, Scan } from '../scan.ts';
import { guarded, keep } from '../verdict.ts';
import { jobSchema } from './job.ts';
import { cronRunOf, JOB_REASONS, judgeJob, newestOf } from './judge.ts';
import type { CronRun, JobVerdict } from './judge.ts';
import { jobSettings, takesJobs } from './settings.ts';
import type { JobSettings } from './settings.ts';

const NEWEST = { reason: 'NewestOfCronJob', message: 'without its newest Job, a CronJob can run again' };

export const jobs: Collector<JobSettings> = {
  settings: jobSettings,
  reasons: JOB_REASONS,
  takes: 'finished Jobs',
  kinds: [JOBS],
  rights: (possible) =>
    possible.some(takesJobs)
      ? [
          { resource: JOBS, verb: 'list', where: 'scope' },
          { resource: JOBS, verb: 'delete', where: 'scope', applyOnly: true },
        ]
      : [],
  whyIdle: (settings) =>
    takesJobs(settings) ? undefined : keep('Disabled', 'jobs.completeAfter and jobs.failedAfter are disabled'),
  scan: scanJobs,
  suggestion: {
    settings: { completeAfter: '7d', failedAfter: '30d' },
    note: 'Their pods and logs go with them. A Job stays if it has an owner, or its deployer would run it again.',
  },
  advise: ({ ownerKinds }) => (ownerKinds.length === 0 ? ['jobs.ownerKinds is empty, so no Job is collected'] : []),
  decidedBy: {
    Disabled: ['jobs.completeAfter', 'jobs.failedAfter'],
    RecentlyFinished: ['jobs.completeAfter', 'jobs.failedAfter'],
    JobComplete: ['jobs.completeAfter'],
    JobFailed: ['jobs.failedAfter'],
    OwnerNotListed: ['jobs.ownerKinds'],
  },
};

/** A Job that is its CronJob's newest so far. `propose` is set while its verdict turns on whether it stays so. */
interface Contender extends CronRun {
  propose: ((isNewest: boolean) => void) | undefined;
}

/** Judges Jobs as their pages arrive. Only the newest of each CronJob waits, until a newer one comes or the list ends. */
async function scanJobs(scan: Scan, settings: JobSettings): Promise<boolean> {
  const contenders = new Map<string, Contender[]>();
  await scan.each(JOBS, jobSchema, {}, (job, raw) => {
    const { metadata } = job;
    const verdict = judgeJob(job, settings, scan.now);
    const run = cronRunOf(metadata);
    const waits = run !== undefined && (verdict.decision !== 'keep' || scan.isDetailed);
    if (!waits) scan.propose(JOBS, metadata, () => raw, { verdict });
    if (!run) return;

    const propose = waits ? proposer(scan, metadata, scan.hold(raw), verdict) : undefined;
    const family = [...(contenders.get(run.cronJob) ?? []), { ...run, propose }];
    const newest = newestOf(family);
    for (const each of family) if (!newest.has(each.uid)) each.propose?.(false);
    contenders.set(
      run.cronJob,
      family.filter(({ uid }) => newest.has(uid)),
    );
  });
  for (const { propose } of [...contenders.values()].flat()) propose?.(true);
  return true;
}

function proposer(scan: Scan, metadata: Meta, raw: Raw | undefined, verdict: JobVerdict): Contender['propose'] {
  return (isNewest) => scan.propose(JOBS, metadata, raw, { verdict: guarded(isNewest ? [NEWEST] : [], verdict) });
}
