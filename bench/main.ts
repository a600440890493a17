// npm run bench -- [--rounds N] [--against DIST] [SCENARIO...]
import os from 'node:os';
import { parseArgs } from 'node:util';
import { build } from '../scripts/build.ts';
import {
  DEFAULT_VERSION,
  kubernetesPrograms,
  run as runProgram,
  startControlPlane,
  tempDir,
} from '../test/support/index.ts';
import { benchBacklog } from './scenarios/backlog.ts';
import { benchCustomBacklog } from './scenarios/custom-backlog.ts';
import { benchFleetApply } from './scenarios/fleet-apply.ts';
import { benchFleetPlan } from './scenarios/fleet-plan.ts';
import { benchHelm } from './scenarios/helm.ts';
import { benchHugePods } from './scenarios/huge-pods.ts';
import { benchJobs } from './scenarios/jobs.ts';
import { benchPaced } from './scenarios/paced.ts';
import { benchPodsWithStore } from './scenarios/pods-store.ts';
import { benchPods } from './scenarios/pods.ts';
import { benchRelay } from './scenarios/relay.ts';
import { benchRevisions } from './scenarios/revisions.ts';
import { benchSurvey } from './scenarios/survey.ts';

const SCENARIOS = [
  { name: 'fleet-plan', knative: true, run: benchFleetPlan },
  { name: 'fleet-apply', knative: false, run: benchFleetApply },
  { name: 'backlog', knative: false, run: benchBacklog },
  { name: 'custom-backlog', knative: false, run: benchCustomBacklog },
  { name: 'paced', knative: false, run: benchPaced },
  { name: 'huge-pods', knative: false, run: benchHugePods },
  { name: 'revisions', knative: true, run: benchRevisions },
  { name: 'pods', knative: false, run: benchPods },
  { name: 'pods-store', knative: false, run: benchPodsWithStore },
  { name: 'relay', knative: false, run: benchRelay },
  { name: 'jobs', knative: false, run: benchJobs },
  { name: 'helm', knative: false, run: benchHelm },
  { name: 'survey', knative: false, run: benchSurvey },
];

const { values, positionals } = parseArgs({
  options: { rounds: { type: 'string', default: '3' }, against: { type: 'string' } },
  allowPositionals: true,
});
const rounds = Number(values.rounds);
const chosen = SCENARIOS.filter(({ name }) => positionals.length === 0 || positionals.includes(name));
if (!Number.isInteger(rounds) || rounds < 1 || chosen.length < new Set(positionals).size) {
  console.error(
    `usage: npm run bench -- [--rounds N] [--against DIST] ${SCENARIOS.map(({ name }) => `[${name}]`).join(' ')}`,
  );
  process.exit(2);
}

const dist = tempDir('dist');
await build(dist);
const etcd = /Version: (\S+)/.exec(await runProgram((await kubernetesPrograms()).etcd, ['--version']))?.[1];
console.log(
  `${os.availableParallelism()} cores (${os.cpus()[0]?.model}), Node ${process.version}, Kubernetes ${DEFAULT_VERSION}, etcd ${etcd}`,
);
console.log('A figure with a range is the median, with the lowest and the highest.');

for (const { name, knative, run } of chosen) {
  const startedAt = performance.now();
  const loadBefore = os.loadavg()[0]?.toFixed(1);
  const plane = await startControlPlane({ knative });
  try {
    await run(plane, { dist, rounds, against: values.against });
    const seconds = ((performance.now() - startedAt) / 1000).toFixed(0);
    console.log(`(${name} took ${seconds} s, from a load average of ${loadBefore})`);
  } catch (error) {
    console.error(`\n${name} failed:`, error);
    process.exitCode = 1;
  } finally {
    await plane.stop();
  }
}
