import * as z from 'zod';
import { onlyKind } from '../discovery.ts';
import { schemaOf } from '../objects/api.ts';
import type { k8s } from '../objects/api.ts';
import { listOf, optional } from '../objects/fields.ts';
import { certainKind, kindsNamed, readingsOf } from '../objects/kinds.ts';
import { groupOf, isKind } from '../objects/resources.ts';
import type { Resource } from '../objects/resources.ts';
import type { Item } from './files.ts';

const definitionSchema = schemaOf<k8s.V1CustomResourceDefinition>().object({
  kind: z.literal('CustomResourceDefinition'),
  spec: z.object({
    group: z.string(),
    names: z.object({
      kind: z.string(),
      plural: z.string(),
      singular: optional(z.string()),
      shortNames: listOf(z.string()),
    }),
  }),
});

/**
 * What a name means among a dump's own objects, which are given by kind. Objects do not say their plural. Where no
 * definition in the dump does either, the name is taken for a kind's if it is a regular plural of it.
 */
export function kindInDump(name: string, dumped: readonly (readonly Item[])[]): Resource | undefined {
  const word = readingsOf(name)[0]?.word ?? '';
  const definitions = dumped
    .filter(([first]) => first?.kind === 'CustomResourceDefinition')
    .flatMap((items) => items.flatMap(({ raw }) => definitionSchema.safeParse(raw).data?.spec ?? []))
    .map(({ group, names }) => ({ group, ...names }));
  const kinds = dumped.flatMap((items) =>
    items.slice(0, 1).map(({ apiVersion, kind, metadata }): Resource => {
      const [group, lower] = [groupOf(apiVersion), kind.toLowerCase()];
      const isPlural = [`${lower}s`, `${lower}es`, lower.replace(/y$/, 'ies')].includes(word);
      return {
        kind,
        group,
        version: apiVersion.slice(apiVersion.indexOf('/') + 1),
        plural: isPlural ? word : lower,
        isNamespaced: metadata.namespace !== undefined,
        ...definitions.find((definition) => isKind(definition, { group, kind })),
      };
    }),
  );
  const certain = certainKind(name);
  if (certain) return kinds.some((kind) => isKind(kind, certain)) ? certain : undefined;
  return onlyKind(name, kindsNamed(name, kinds));
}
