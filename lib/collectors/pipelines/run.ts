import * as z from 'zod';
import { optional } from '../../kube/objects/fields.ts';
import { metaSchema } from '../../kube/objects/meta.ts';
import type { Meta } from '../../kube/objects/meta.ts';

/** A run of either project, as far as its verdict turns on it. */
export interface PipelineRun {
  metadata: Meta;
  /** Undefined until it has finished. */
  end: { outcome: 'succeeded' | 'failed'; at: number | undefined } | undefined;
  /** What it came from, such as `Pipeline build`. Undefined where nothing says. */
  pipeline: string | undefined;
  /** Who has yet to save it. */
  awaitedBy: string | undefined;
  /** Its own controller will delete it. */
  hasOwnTtl: boolean;
  /** It may have created objects of any kind as their owner. */
  ownsObjects: boolean;
}

export const runMetaSchema = metaSchema.extend({ generateName: optional(z.string()) });

export const referenceSchema = optional(z.object({ name: optional(z.string()) }));

/** The first of some sources, each a sort and a name, that has a name. */
export function firstNamed(...sources: [sort: string, name: string | undefined][]): string | undefined {
  return sources.find(([, name]) => name)?.join(' ');
}
