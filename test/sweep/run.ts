import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Report } from '../../lib/contract/report.ts';
import { idOf, runCli, tempDir, type Fixture } from '../support/index.ts';

export function fileWith(content: string): string {
  const file = join(tempDir('input'), 'file');
  writeFileSync(file, content);
  return file;
}

/** Runs `plan` or `apply` with a policy, and gives the report of the one cluster. */
export async function sweep(command: 'plan' | 'apply', kubeconfig: string, policy: object = {}, ...flags: string[]) {
  const args = [command, '--config', fileWith(JSON.stringify(policy)), '-o', 'json', ...flags];
  const { code, stdout, stderr } = await runCli(command === 'apply' ? [...args, '--yes'] : args, {
    env: { KUBECONFIG: kubeconfig },
  });
  if (!stdout) throw new Error(`kubesweep ${command} ended with ${code} and no report: ${stderr}`);
  const cluster = (JSON.parse(stdout) as Report).clusters[0]!;
  return { code, ...cluster, outcomes: outcomesOf(cluster) };
}

/** `{ 'shop/a': 'applied Evicted' }` */
export function outcomesOf({ actions }: Pick<Report['clusters'][number], 'actions'>): Record<string, string> {
  return Object.fromEntries(
    actions.map((action) => [idOf({ metadata: action }), `${action.outcome} ${action.reason}`]),
  );
}

export const idsOf = (objects: Fixture[], kind: string) =>
  objects
    .filter((object) => object.kind === kind)
    .map(idOf)
    .toSorted();

/** `count` objects, numbered from 1. */
export const several = <T>(count: number, make: (n: number) => T) =>
  Array.from({ length: count }, (_, at) => make(at + 1));
