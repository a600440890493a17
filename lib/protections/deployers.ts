import { matchesAny } from '../base/match.ts';
import type { Meta } from '../kube/objects/meta.ts';

const KEYS = [
  'argocd.argoproj.io/*',
  'app.kubernetes.io/instance',
  '*.toolkit.fluxcd.io/*',
  'meta.helm.sh/*',
  'helm.sh/hook',
  'kapp.k14s.io/*',
  'configmanagement.gke.io/*',
  'pulumi.com/*',
];
const MANAGED_BY = 'app.kubernetes.io/managed-by';
const TOOLS = /^(helm|pulumi|terraform)$/i;
/** Terraform, OpenTofu, Crossplane and Pulumi may leave nothing but their name in `managedFields`. */
const MANAGERS = /^(hashicorp|terraform|opentofu|pulumi|crossplane|provider-kubernetes)/i;

/** The field managers of the tools that do leave labels. */
const LABELLING_MANAGERS = /^(argocd|kustomize-controller|helm|kapp|configsync)/i;

/** What shows that a tool applies this object's manifest, and so would create it again. */
export function deployerSign({ labels, annotations, managedFields }: Meta): string | undefined {
  const key = Object.keys({ ...labels, ...annotations }).find((each) => matchesAny(KEYS, each));
  const tool = [labels[MANAGED_BY], annotations[MANAGED_BY]].find((value = '') => TOOLS.test(value));
  const manager = managedFields.find((entry) => MANAGERS.test(entry.manager ?? ''))?.manager;
  return key ?? (tool && `${MANAGED_BY}: ${tool}`) ?? (manager && `the field manager ${manager}`);
}

/** The same for a pipeline run. It inherits its pipeline's labels, so only a tool that wrote to the run itself counts. */
export function ownDeployerSign({ managedFields }: Meta): string | undefined {
  const own = managedFields.find(({ manager = '' }) => MANAGERS.test(manager) || LABELLING_MANAGERS.test(manager));
  return own && `the field manager ${own.manager}`;
}
