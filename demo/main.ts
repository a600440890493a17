import { writeFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { messageOf } from '../lib/base/errors.ts';
import type { Mode } from '../lib/contract/event.ts';
import type { ClusterReport, Report } from '../lib/contract/report.ts';
import { renderHtml } from '../lib/render/html.ts';
import { build } from '../scripts/build.ts';
import {
  invoke,
  kubernetesPrograms,
  runCli,
  startControlPlane,
  startLocalAws,
  tempDir,
} from '../test/support/index.ts';
import type { ControlPlane, LocalAws } from '../test/support/index.ts';
import { mismatches } from './check.ts';
import { POLICY, scenes } from './litter.ts';
import { heading, printFates, printTotals } from './print.ts';
import type { Scene } from './scene.ts';

interface Cluster {
  scene: Scene;
  plane: ControlPlane;
}

const SCHEDULED_EVENT = { source: 'aws.events', 'detail-type': 'Scheduled Event', detail: {} };
const BUCKET = 'kubesweep-store';
/** As the stack sets it up. */
const STORE = {
  KUBESWEEP_STORE: `s3://${BUCKET}`,
  KUBESWEEP_UNDO_KEY_ARN: 'arn:aws:kms:us-east-1:111111111111:key/undo',
};

async function startCluster(scene: Scene, aws: LocalAws): Promise<Cluster> {
  const plane = await startControlPlane({ knative: scene.knative, addOns: scene.addOns });
  await plane.seed([scene.props, scene.specimens.flatMap(({ objects }) => objects)]);
  await aws.eks.add(scene.name, plane);
  return { scene, plane };
}

function partOf(report: Report, { name }: Scene): ClusterReport {
  const part = report.clusters.find((cluster) => cluster.name === name);
  if (!part) throw new Error(`The report does not mention ${name}: ${JSON.stringify(report.errors)}`);
  return part;
}

/** Runs the handler as the schedule would, and checks its report against the servers. */
async function sweep(mode: Mode, clusters: Cluster[], aws: LocalAws, dist: string): Promise<Report> {
  aws.ssm.put('/kubesweep/policy', `mode: ${mode}\n${POLICY}`);
  const { result, error } = await invoke<Report>('sweep', SCHEDULED_EVENT, { env: { ...aws.env, ...STORE }, dist });
  if (!result) throw new Error(`The handler failed: ${error?.errorMessage}`);
  for (const { scene, plane } of clusters) {
    const part = partOf(result, scene);
    const problems = await mismatches(scene, plane, part, mode === 'plan' ? 'planned' : 'applied');
    if (problems.length > 0) throw new Error([`${scene.name} is not as it should be:`, ...problems].join('\n  '));
    printTotals(part);
  }
  return result;
}

async function main(): Promise<void> {
  const { html } = parseArgs({ options: { html: { type: 'string' } } }).values;

  heading('Starting two real Kubernetes API servers and a local stand-in for AWS');
  const dist = tempDir('dist');
  const [aws] = await Promise.all([startLocalAws(), kubernetesPrograms(), build(dist)]);
  aws.s3.bucket(BUCKET);
  const clusters = await Promise.all(scenes().map((scene) => startCluster(scene, aws)));

  heading('A first look, with no policy: `kubesweep survey --fleet`');
  const survey = await runCli(['survey', '--fleet'], { env: aws.env, dist });
  if (survey.code !== 0) throw new Error(`The survey failed:\n${survey.stdout}${survey.stderr}`);
  console.log(survey.stdout.trimEnd().replaceAll(/^(?=.)/gm, '  '));

  heading('The policy in Parameter Store; all else is the default');
  console.log(POLICY.trimEnd().replaceAll(/^/gm, '  '));

  heading('A scheduled run with `mode: plan`');
  const plan = await sweep('plan', clusters, aws, dist);
  console.log('  The servers still hold everything.');
  if (html !== undefined) {
    // npm runs scripts in the package's folder, and INIT_CWD is where the person stood.
    const file = resolve(process.env.INIT_CWD ?? '', html);
    await writeFile(file, renderHtml(plan));
    console.log(`  Wrote the plan to ${file}`);
  }

  heading('A scheduled run with `mode: apply`');
  const applied = await sweep('apply', clusters, aws, dist);
  for (const { scene } of clusters) printFates(scene, partOf(applied, scene));
  heading('Every row was checked against the report and against what the servers now hold.');
  await Promise.all([aws.stop(), ...clusters.map(({ plane }) => plane.stop())]);
}

// The servers and their folders are tethered to this process, so they also go on a failure or Ctrl-C.
await main().catch((error: unknown) => {
  console.error(messageOf(error));
  process.exit(1);
});
