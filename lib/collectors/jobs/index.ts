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
  advise: ({ ownerKinds }) => (ownerKinds.length === 0 ? ['jobs.ownerKinds is empty, so no Job is collected'] : []),
  decidedBy: {
    Disabled: ['jobs.completeAfter', 'jobs.failedAfter'],
    RecentlyFinished: ['jobs.completeAfter', 'jobs.failedAfter'],
    JobComplete: ['jobs.completeAfter'],
    JobFailed: ['jobs.failedAfter'],
    OwnerNotListed: ['jobs.ownerKinds'],
  },
};

/** Judges Jobs as their pages arrive. Only those of a CronJob that might go wait for the end of the list. */
async function scanJobs(scan: Scan, settings: JobSettings): Promise<boolean> {
  const runs: CronRun[] = [];
  const waiting: { metadata: Meta; verdict: JobVerdict; raw: Raw | undefined }[] = [];
  await scan.each(JOBS, jobSchema, {}, (job, raw) => {
    const { metadata } = job;
    const verdict = judgeJob(job, settings, scan.now);
    const run = cronRunOf(metadata);
    if (run) runs.push(run);
    if (run && (verdict.decision !== 'keep' || scan.isDetailed))
      waiting.push({ metadata, verdict, raw: scan.hold(raw) });
    else scan.propose(JOBS, metadata, () => raw, { verdict });
  });
  const newest = newestOf(runs);
  for (const { metadata, verdict, raw } of waiting)
    scan.propose(JOBS, metadata, raw, { verdict: guarded(newest.has(metadata.uid) ? [NEWEST] : [], verdict) });
  return true;
}
