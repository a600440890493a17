import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { condaEnvironment, hasMicromamba } from './conda.ts';
import { fetchArchive, officialArchive } from './envtest.ts';

export const DEFAULT_VERSION = '1.34.3';
export const OLD_VERSION = '1.30.3';

export interface Programs {
  etcd: string;
  apiserver: string;
  kubectl: string;
}

/** Why a version cannot be had on this machine, or undefined where it can. */
export function whyUnavailable(version: string): string | undefined {
  if (version === DEFAULT_VERSION || hasMicromamba()) return undefined;
  return `Kubernetes ${version} comes only from conda-forge, and micromamba is not installed`;
}

function fromConda(version: string): Promise<string> {
  const packages = [`kubernetes-server=${version}`, `kubernetes-client=${version}`, 'etcd'];
  return condaEnvironment(`kubernetes-${version}`, packages);
}

async function locate(version: string): Promise<string> {
  const ready = process.env.KUBEBUILDER_ASSETS;
  if (ready && version === DEFAULT_VERSION) return ready;
  const reason = whyUnavailable(version);
  if (reason) throw new Error(reason);
  return hasMicromamba() ? fromConda(version) : fetchArchive(officialArchive());
}

export async function kubernetesPrograms(version = DEFAULT_VERSION): Promise<Programs> {
  const dir = await locate(version);
  const find = (name: string) => {
    const path = resolve(dir, name);
    if (!existsSync(path)) throw new Error(`There is no ${name} in ${dir}`);
    return path;
  };
  return { etcd: find('etcd'), apiserver: find('kube-apiserver'), kubectl: find('kubectl') };
}

const CONTROLLER_MANAGER = 'kube-controller-manager';

function suppliedControllerManager(): string | undefined {
  const ready = process.env.KUBEBUILDER_ASSETS;
  return ready && existsSync(resolve(ready, CONTROLLER_MANAGER)) ? resolve(ready, CONTROLLER_MANAGER) : undefined;
}

/** Why the real controllers cannot be had on this machine, or undefined where they can. */
export function whyNoControllers(): string | undefined {
  if (suppliedControllerManager() || hasMicromamba()) return undefined;
  return `The envtest archive has no ${CONTROLLER_MANAGER}. Install micromamba, or put one in KUBEBUILDER_ASSETS`;
}

export async function controllerManager(): Promise<string> {
  const reason = whyNoControllers();
  if (reason) throw new Error(reason);
  return suppliedControllerManager() ?? resolve(await fromConda(DEFAULT_VERSION), CONTROLLER_MANAGER);
}
