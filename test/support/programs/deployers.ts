import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { tempDir } from '../cleanup.ts';
import { condaEnvironment } from './conda.ts';

/** The real helm and kustomize, from conda-forge. */
export async function deployerPrograms(): Promise<{ helm: string; kustomize: string }> {
  const bin = await condaEnvironment('deployers', ['kubernetes-helm=4.2.0', 'kustomize=5.8.1']);
  return { helm: join(bin, 'helm'), kustomize: join(bin, 'kustomize') };
}

/** A chart of one ConfigMap, `settings`. `data` is its one entry, as a template. */
export function writeChart(data: string): string {
  const chart = tempDir('chart');
  mkdirSync(join(chart, 'templates'));
  writeFileSync(join(chart, 'Chart.yaml'), 'apiVersion: v2\nname: web\nversion: 1.0.0\n');
  writeFileSync(
    join(chart, 'templates/settings.yaml'),
    `apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings}\ndata:\n  ${data}\n`,
  );
  return chart;
}
