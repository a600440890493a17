import { JOBS } from '../../kube/objects/resources.ts';
import type { Collector } from '../collector.ts';
import type { Found, Judgement, Scan } from '../scan.ts';
import { guarded, keep } from '../verdict.ts';
import { jobSchema } from './job.ts';
import { cronRunOf, JOB_REASONS, judgeJob, newestOf } from './judge.ts';
import type { CronRun } from './judge.ts';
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
async function scanJobs(scan: Scan, settings: JobSettings): Promise<Judgement[]> {
  type Listed = { run: CronRun | undefined } & ({ judged: Judgement } | { waiting: Found });
  const listed = await scan.list(JOBS, jobSchema, {}, (job, raw): Listed => {
    const found = { resource: JOBS, metadata: job.metadata, verdict: judgeJob(job, settings, scan.now) };
    const run = cronRunOf(job.metadata);
    return run && (found.verdict.decision !== 'keep' || scan.isDetailed)
      ? { run, waiting: { ...found, raw: scan.hold(raw) } }
      : { run, judged: scan.judge({ ...found, raw: () => raw }) };
  });
  const newest = newestOf(listed.flatMap(({ run }) => run ?? []));
  return listed.map((each) => {
    if ('judged' in each) return each.judged;
    const { metadata, verdict } = each.waiting;
    return scan.judge({ ...each.waiting, verdict: guarded(newest.has(metadata.uid) ? [NEWEST] : [], verdict) });
  });
}
