import type * as z from 'zod';
import { Failure } from '../base/errors.ts';
import { hasStatus, isNotServed } from './api-error.ts';
import type { Named } from './objects/meta.ts';
import { parseOrFail } from './objects/parse.ts';
import { fullName } from './objects/resources.ts';
import type { Resource } from './objects/resources.ts';
import type { ClusterReader, ListOptions } from './reader.ts';
import type { Form } from './wire.ts';

/** Namespaces, or one `undefined` for the whole cluster. */
export type Places = readonly (string | undefined)[];

/** Whether a read failed for a right that we lack. */
export function isForbidden(error: unknown): boolean {
  return error instanceof Failure && hasStatus(error.cause, 403);
}

/** Reads a kind in its usual version, which saves asking for discovery, or else in the one that an old server has. */
export async function inServedVersion<T>(
  reader: ClusterReader,
  resource: Resource,
  read: (served: Resource) => Promise<T>,
): Promise<T> {
  try {
    return await read(resource);
  } catch (error) {
    const served = error instanceof Failure && isNotServed(error.cause) && (await reader.resolve(fullName(resource)));
    if (!served || served.version === resource.version) throw error;
    return read(served);
  }
}

/** One complete list over several namespaces. */
export async function listIn<T>(
  reader: ClusterReader,
  resource: Resource,
  places: Places,
  options: ListOptions,
  pick: (raw: unknown) => T | undefined,
): Promise<T[]> {
  return (await Promise.all(places.map((namespace) => reader.list(resource, { ...options, namespace }, pick)))).flat();
}

/** For objects that protect others. One that cannot be understood may protect anything, so it fails the list. */
export function listProtectors<T>(
  reader: ClusterReader,
  resource: Resource,
  schema: z.ZodType<T>,
  places: Places,
  options: ListOptions = {},
): Promise<T[]> {
  return listIn(reader, resource, places, options, (raw) => parseOrFail(resource, schema, raw));
}

/** One object, by a list of its name: a sweep may list every kind that it changes, and may get only some. */
export async function findByName(
  reader: ClusterReader,
  resource: Resource,
  { namespace, name }: Named,
  form?: Form,
): Promise<unknown> {
  if (reader.isDump) return reader.get(resource, { namespace, name });
  // Names of roles may hold the characters that a selector gives a meaning to.
  const fieldSelector = `metadata.name=${name.replaceAll(/[\\,=]/g, '\\$&')}`;
  return (await reader.list(resource, { namespace, fieldSelector, form }, (raw) => raw))[0];
}

/** One object, for a person who may have the right to get it or only the right to list it. */
export async function getOrFind(
  reader: ClusterReader,
  resource: Resource,
  address: Named,
  form?: Form,
): Promise<unknown> {
  try {
    return await reader.get(resource, address, form);
  } catch (error) {
    if (!(error instanceof Failure) || error.kind !== 'denied') throw error;
    return findByName(reader, resource, address, form).catch(() => Promise.reject(error));
  }
}
