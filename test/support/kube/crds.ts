import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { waitFor } from '../wait.ts';
import type { Api } from './api.ts';
import { ADD_ONS, collectionPath, KNATIVE, resourceOf } from './kinds.ts';

function minimalCrd(key: string): object {
  const { apiVersion, plural, kind = key } = resourceOf(key);
  const [group, name] = apiVersion.split('/');
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    // A group under k8s.io must have this annotation.
    metadata: { name: `${plural}.${group}`, annotations: { 'api-approved.kubernetes.io': 'unapproved, for tests' } },
    spec: {
      group,
      scope: 'Namespaced',
      names: { kind, plural },
      versions: [{ name, served: true, storage: true, subresources: { status: {} }, schema }],
    },
  };
}

/** Installs our minimal CRDs, or Knative's own where `KNATIVE_CRDS` names a folder with `revision.yaml` and the rest. */
export async function installKnative(api: Api): Promise<void> {
  const folder = process.env.KNATIVE_CRDS;
  const crdOf = (kind: string): unknown =>
    folder ? parse(readFileSync(join(folder, `${kind.toLowerCase()}.yaml`), 'utf8')) : minimalCrd(kind);
  await Promise.all(Object.keys(KNATIVE).map((kind) => install(api, kind, crdOf(kind))));
}

export async function installAddOns(api: Api, kinds: readonly string[] = Object.keys(ADD_ONS)): Promise<void> {
  await Promise.all(kinds.map((kind) => install(api, kind, minimalCrd(kind))));
}

async function install(api: Api, kind: string, body: unknown): Promise<void> {
  await api.send('POST', '/apis/apiextensions.k8s.io/v1/customresourcedefinitions', { body });
  // Version 0 is served from the watch cache, so this also waits until that is ready.
  const path = `${collectionPath(kind)}?resourceVersion=0`;
  await waitFor(`${kind} to be served`, async () => (await api.request('GET', path)).status === 200);
}
