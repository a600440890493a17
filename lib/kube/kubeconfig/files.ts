import { homedir } from 'node:os';
import path from 'node:path';
import * as z from 'zod';
import { describeMismatch, InputError, messageOf } from '../../base/errors.ts';
import { parseKubeconfig, readText } from './document.ts';

type EntryKind = 'cluster' | 'user' | 'context';

/** One named cluster, user or context. Its fields are checked only if it is used, so a stale entry stops no other. */
export interface Entry {
  kind: EntryKind;
  name: string;
  /** The absolute path of the file that holds it. Its own paths are relative to that file's folder. */
  file: string;
  fields: Record<string, unknown>;
  /** Its item in that file's list, which holds its name and its fields. */
  item: Record<string, unknown>;
}

export interface Kubeconfig {
  currentContext: string;
  clusters: Map<string, Entry>;
  users: Map<string, Entry>;
  contexts: Map<string, Entry>;
}

type NamedItem = Pick<Entry, 'fields' | 'item'> & { name: string | null | undefined };

function listOf(kind: EntryKind): z.ZodType<NamedItem[] | null | undefined> {
  const fields = z.record(z.string(), z.unknown()).nullish();
  return z
    .array(
      z
        .looseObject({ name: z.string().nullish() })
        .and(z.object({ [kind]: fields }))
        .nullable()
        .transform((item) => ({ name: item?.name, fields: item?.[kind] ?? {}, item: item ?? {} })),
    )
    .nullish();
}

const fileSchema = z.object({
  'current-context': z.string().nullish(),
  clusters: listOf('cluster'),
  users: listOf('user'),
  contexts: listOf('context'),
});

/** The files that are read unless `--kubeconfig` names one. */
export function defaultFiles(): string[] {
  return (process.env.KUBECONFIG || path.join(homedir(), '.kube', 'config')).split(path.delimiter).filter(Boolean);
}

/** Merges files as kubectl does: the first to set something wins. */
export function loadKubeconfig(files: readonly string[]): Kubeconfig {
  const contents = files.map((file) => ({ file: path.resolve(file), content: readContent(file) }));
  const firstOfEach = (kind: EntryKind): Map<string, Entry> => {
    const entries = contents.flatMap(({ file, content }) =>
      (content[`${kind}s`] ?? []).flatMap(({ name, fields, item }): Entry[] =>
        name ? [{ kind, name, file, fields, item }] : [],
      ),
    );
    return new Map(entries.toReversed().map((entry) => [entry.name, entry]));
  };
  return {
    currentContext: contents.map(({ content }) => content['current-context']).find(Boolean) ?? '',
    clusters: firstOfEach('cluster'),
    users: firstOfEach('user'),
    contexts: firstOfEach('context'),
  };
}

function readContent(file: string): z.output<typeof fileSchema> {
  try {
    // As for kubectl, an empty file sets nothing.
    const { data, error } = fileSchema.safeParse(parseKubeconfig(readText(file))?.toJS({ maxAliasCount: -1 }) ?? {});
    if (data) return data;
    const isMap = error.issues.every((issue) => issue.path.length > 0);
    throw new Error(isMap ? describeMismatch(error) : 'it is not a map of clusters, users and contexts');
  } catch (error) {
    throw new InputError(`cannot read the kubeconfig ${file}: ${messageOf(error)}; check --kubeconfig or KUBECONFIG`);
  }
}
