import { randomUUID } from 'node:crypto';
import { addOn } from '../../test/support/index.ts';
import type { ControlPlane, Fault, KubeObject } from '../../test/support/index.ts';
import { installAddOns } from '../../test/support/kube/crds.ts';
import { namespaceOf, range } from './mould.ts';
import type { View } from './views.ts';

const NAMESPACES = 50;
const FIELDS = range(0, 12).map((at) => `spec.results.check${at}`);
const LIST = /^\/apis\/widgets\.example\/v1(?:\/namespaces\/([^/]+))?\/widgets$/;
const TOKEN = 'replay-';

/** A report such as a policy engine leaves, with an expiry mark that has run out. */
function widget(namespace: string, name: string, daysOld: number): KubeObject {
  const at = `${daysOld}d` as const;
  return addOn('Widget', `${namespace}/${name}`, {
    created: at,
    labels: { 'app.kubernetes.io/managed-by': 'auditor', 'audit.example/source': 'admission', 'kubesweep/ttl': '1d' },
    annotations: { 'audit.example/resource': `deployments.apps/${name}` },
    writes: [{ manager: 'auditor', at, fields: ['metadata.labels.kubesweep/ttl', ...FIELDS] }],
    spec: { summary: { pass: 11, fail: 1 } },
  });
}

/** Stores custom objects, of which the first `oldest` are older than all others. It gives the ids of those. */
export async function storeWidgets(plane: ControlPlane, count: number, oldest: number): Promise<string[]> {
  if ((await plane.request('GET', '/apis/widgets.example/v1')).status === 404) await installAddOns(plane, ['Widget']);
  const widgets = range(0, count).map((at) =>
    widget(namespaceOf(at % NAMESPACES), `stored-${at}`, at < oldest ? 40 : 30),
  );
  await plane.seed(widgets);
  return widgets.slice(0, oldest).map(({ metadata }) => `${metadata.namespace}/${metadata.name}`);
}

/**
 * After the server's own last page, a list goes on with so many more. etcd could not hold a million here. They are of any
 * age below that of the stored ones, so no run gets as far as deleting one.
 */
export function withReplayedWidgets(more: number): View {
  const moulds = range(2, 29).map((days) => {
    const { metadata } = widget('NAMESPACE', 'NAME', days);
    const object = { kind: 'PartialObjectMetadata', metadata: { ...metadata, uid: 'UID', resourceVersion: '1' } };
    return JSON.stringify(object);
  });
  const item = (at: number, namespace = namespaceOf(Math.floor((at * NAMESPACES) / more))): string =>
    (moulds[(at * 7) % moulds.length] ?? '')
      .replace('NAMESPACE', namespace)
      .replaceAll('NAME', `replayed-${at}`)
      .replace('UID', randomUUID());

  return () =>
    ({ method, path, query }): Fault | undefined => {
      const list = method === 'GET' && query.has('limit') && !query.has('fieldSelector') ? LIST.exec(path) : null;
      if (!list || more === 0) return undefined;
      const token = query.get('continue') ?? '';
      if (!token.startsWith(TOKEN)) return { json: ({ metadata = {} }) => void (metadata.continue ||= `${TOKEN}0`) };

      const [, namespace] = list;
      const end = namespace ? more / NAMESPACES : more;
      const from = Number(token.slice(TOKEN.length));
      const to = Math.min(from + Number(query.get('limit')), end);
      const metadata = JSON.stringify({ continue: to < end ? TOKEN + to : undefined });
      const items = range(from, to).map((at) => item(at, namespace));
      const body = `{"kind":"PartialObjectMetadataList","metadata":${metadata},"items":[${items.join()}]}`;
      return { reply: { status: 200, headers: { 'content-type': 'application/json' }, body } };
    };
}
