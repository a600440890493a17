import * as z from 'zod';
import { getOrAdd, groupBy } from '../base/collections.ts';
import { Failure } from '../base/errors.ts';
import { isNotServed } from './api-error.ts';
import type { KubeClient } from './client.ts';
import { schemaOf } from './objects/api.ts';
import type { k8s } from './objects/api.ts';
import { listOf, optional } from './objects/fields.ts';
import { certainKind, kindsNamed, readingsOf } from './objects/kinds.ts';
import { fullName } from './objects/resources.ts';
import type { Resource } from './objects/resources.ts';
import type { ServedKinds } from './reader.ts';

const versionSchema = z.object({ version: z.string() });
const groupsSchema = schemaOf<k8s.V1APIGroupList>().object({
  groups: z.array(
    z.object({ name: z.string(), versions: z.array(versionSchema), preferredVersion: optional(versionSchema) }),
  ),
});
const resourcesSchema = schemaOf<k8s.V1APIResourceList>().object({
  groupVersion: z.string(),
  resources: listOf(
    z.object({
      name: z.string(),
      singularName: optional(z.string()),
      kind: z.string(),
      namespaced: z.boolean(),
      shortNames: listOf(z.string()),
      verbs: listOf(z.string()),
    }),
  ),
});

/** Asks a server what a kind's name means. It asks only the API groups that the name can be in, and each once. */
export class Discovery {
  readonly #client: KubeClient;
  readonly #resources = new Map<string, Promise<Resource[]>>();
  #kinds: Promise<ServedKinds> | undefined;
  #groups: Promise<ReadonlyMap<string, readonly string[]>> | undefined;

  constructor(client: KubeClient) {
    this.#client = client;
  }

  async resolve(name: string): Promise<Resource | undefined> {
    for (const { group = certainKind(name)?.group, version } of readingsOf(name)) {
      const found = await (group === undefined ? this.#inAnyGroup(name) : this.#inGroup(name, group, version));
      if (found) return found;
    }
    return undefined;
  }

  kinds(): Promise<ServedKinds> {
    return (this.#kinds ??= this.#readKinds());
  }

  async #readKinds(): Promise<ServedKinds> {
    const groups = new Map([['', ['v1']], ...(await this.#readGroups())]);
    const unanswered: ServedKinds['unanswered'] = [];
    const reads = [...groups].flatMap(([group, versions]) =>
      versions.map((version) =>
        this.#readResources(group, version).catch((error: unknown) => {
          unanswered.push({ group, error });
          return [];
        }),
      ),
    );
    const all = (await Promise.all(reads)).flat().filter(({ isReadOnly }) => !isReadOnly);
    return { kinds: [...groupBy(all, fullName).values()].flatMap((versions) => versions.slice(0, 1)), unanswered };
  }

  /** Where kubectl would take the first of several, this takes none: the wrong one would be deleted. */
  async #inAnyGroup(name: string): Promise<Resource | undefined> {
    const core = await this.#inGroup(name, '');
    if (core) return core;
    const groups = [...(await this.#readGroups()).keys()];
    const answers = await Promise.allSettled(groups.map((group) => this.#inGroup(name, group)));
    const found = answers.flatMap((answer) => (answer.status === 'fulfilled' && answer.value ? answer.value : []));
    const down = answers.find((answer) => answer.status === 'rejected');
    if (down && found.length === 0) throw Failure.within(`cannot tell what ${name} means`, down.reason);
    return onlyKind(name, kindsNamed(name, found));
  }

  async #inGroup(name: string, group: string, wanted?: string): Promise<Resource | undefined> {
    const versions = group === '' ? ['v1'] : ((await this.#readGroups()).get(group) ?? []);
    for (const version of versions.filter((each) => each === (wanted ?? each))) {
      const [found] = kindsNamed(name, await this.#readResources(group, version));
      if (found) return found;
    }
    return undefined;
  }

  /** Each group's versions, the preferred one first. The server answers this even for a group that is down. */
  #readGroups(): Promise<ReadonlyMap<string, readonly string[]>> {
    return (this.#groups ??= this.#client.request({ path: '/apis', expect: groupsSchema }).then(
      ({ body }) =>
        new Map(
          body.groups.map(({ name, versions, preferredVersion }) => [
            name,
            [preferredVersion ?? [], versions].flat().map(({ version }) => version),
          ]),
        ),
      (error: unknown) => Promise.reject(Failure.within('cannot list the API groups', error)),
    ));
  }

  #readResources(group: string, version: string): Promise<Resource[]> {
    const path = group ? `/apis/${group}/${version}` : `/api/${version}`;
    return getOrAdd(this.#resources, path, async () => {
      try {
        const { body } = await this.#client.request({ path, expect: resourcesSchema });
        return body.resources
          .filter(({ name }) => !name.includes('/'))
          .map(({ name, singularName, kind, namespaced, shortNames, verbs }) => ({
            kind,
            group,
            version,
            plural: name,
            singular: singularName,
            isNamespaced: namespaced,
            shortNames,
            isReadOnly: !verbs.includes('delete') || !verbs.includes('list'),
          }));
      } catch (error) {
        if (isNotServed(error)) return [];
        throw Failure.within(`cannot discover ${path}`, error);
      }
    });
  }
}

export function onlyKind(name: string, found: readonly Resource[]): Resource | undefined {
  if (found.length <= 1) return found[0];
  throw new Failure(`${name} could mean ${found.map(fullName).join(' or ')}`, { hint: 'Write the one that you mean.' });
}
