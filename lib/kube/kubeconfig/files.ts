import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import path from 'node:path';
import { parseDocument } from 'yaml';
import type { Document } from 'yaml';
import * as z from 'zod';
import { describeMismatch, InputError, messageOf } from '../../base/errors.ts';

type Kind = 'cluster' | 'user' | 'context';

/** One named cluster, user or context. Its fields are checked only if it is used, so a stale entry stops no other. */
export interface Entry {
  kind: Kind;
  name: string;
  /** The absolute path of the file that holds it. Its own paths are relative to that file's folder. */
  file: string;
  /** Its place in that file's list. */
  index: number;
  fields: Record<string, unknown>;
}

export interface Kubeconfig {
  currentContext: string;
  clusters: Map<string, Entry>;
  users: Map<string, Entry>;
  contexts: Map<string, Entry>;
}

const fieldsSchema = z.record(z.string(), z.unknown()).nullish();
const listSchema = z
  .array(z.object({ name: z.string().nullish(), cluster: fieldsSchema, user: fieldsSchema, context: fieldsSchema }))
  .nullish();
const fileSchema = z.object({
  'current-context': z.string().nullish(),
  clusters: listSchema,
  users: listSchema,
  contexts: listSchema,
});

/** Merges files as kubectl does: the first to set something wins. */
export function loadKubeconfig(explicit: string | undefined): Kubeconfig {
  const listed = (process.env.KUBECONFIG || path.join(homedir(), '.kube', 'config'))
    .split(path.delimiter)
    .filter(Boolean);
  const files = explicit ? [explicit] : listed.filter((file) => existsSync(file));
  if (files.length === 0) {
    throw new InputError(
      `no kubeconfig at ${listed.join(' or ')}; pass --kubeconfig FILE, or --cluster or --fleet for EKS`,
    );
  }
  const contents = files.map((file) => ({ file: path.resolve(file), content: readContent(file) }));
  const firstOfEach = (kind: Kind): Map<string, Entry> => {
    const entries = contents.flatMap(({ file, content }) =>
      (content[`${kind}s`] ?? []).flatMap(({ name, [kind]: fields }, index): Entry[] =>
        name ? [{ kind, name, file, index, fields: fields ?? {} }] : [],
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

export function readDocument(file: string): Document {
  const document = parseDocument(readFileSync(file, 'utf8'), { merge: true, logLevel: 'error' });
  // The lines after the first quote the file, which holds credentials.
  if (document.errors[0]) throw new Error(document.errors[0].message.split('\n')[0]);
  return document;
}

function readContent(file: string): z.output<typeof fileSchema> {
  try {
    // As for kubectl, an empty file sets nothing.
    const { data, error } = fileSchema.safeParse(readDocument(file).toJS() ?? {});
    if (data) return data;
    const isMap = error.issues.every((issue) => issue.path.length > 0);
    throw new Error(isMap ? describeMismatch(error) : 'it is not a map of clusters, users and contexts');
  } catch (error) {
    throw new InputError(`cannot read the kubeconfig ${file}: ${messageOf(error)}; check --kubeconfig or KUBECONFIG`);
  }
}
