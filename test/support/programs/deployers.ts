import { join } from 'node:path';
import { condaEnvironment } from './conda.ts';

/** The real helm and kustomize, from conda-forge. */
export async function deployerPrograms(): Promise<{ helm: string; kustomize: string }> {
  const bin = await condaEnvironment('deployers', ['kubernetes-helm=4.2.0', 'kustomize=5.8.1']);
  return { helm: join(bin, 'helm'), kustomize: join(bin, 'kustomize') };
}
