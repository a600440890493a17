import * as z from 'zod';
import { anyOf, untilAborted } from '../base/abort.ts';
import { Failure } from '../base/errors.ts';
import { hasStatus, isNotServed, isObjectMissing } from './api-error.ts';
import type { KubeClient } from './client.ts';
import { Discovery } from './discovery.ts';
import { schemaOf } from './objects/api.ts';
import type { k8s } from './objects/api.ts';
import type { Named } from './objects/meta.ts';
import { qualifiedName } from './objects/meta.ts';
import { fullName } from './objects/resources.ts';
import type { Resource } from './objects/resources.ts';
import { listPages } from './paging.ts';
import type { ClusterReader, ListOptions, ServedKinds, Since } from './reader.ts';
import { watchBriefly } from './watch.ts';
import { groupPath, pathOf } from './wire.ts';
import type { Form } from './wire.ts';

const versionSchema = schemaOf<k8s.VersionInfo>().object({ gitVersion: z.string() });
const groupSchema = schemaOf<k8s.V1APIResourceList>().object({ groupVersion: z.string() });
const anyObjectSchema = schemaOf<k8s.KubernetesObject>().looseObject({ metadata: z.looseObject({ name: z.string() }) });

export class LiveReader implements ClusterReader {
  readonly now: number;
  readonly version: string;
  readonly isDump = false;
  readonly #client: KubeClient;
  readonly #discovery: Discovery;
  readonly #signal: AbortSignal | undefined;
  readonly #connectedAt = performance.now();

  private constructor(client: KubeClient, version: string, now: number, discovery: Discovery, signal?: AbortSignal) {
    this.#discovery = discovery;
    this.#client = client;
    this.#signal = signal;
    this.version = version;
    this.now = now;
  }

  /** The first request to a cluster. It learns the server's version and its clock. */
  static async connect(client: KubeClient): Promise<LiveReader> {
    const { body, date } = await client.request({ path: '/version', expect: versionSchema });
    if (Number.isNaN(date)) {
      throw new Failure('the API server sent no Date header, so no age can be judged', {
        hint: 'Let the proxy in front of it pass that header.',
      });
    }
    return new LiveReader(client, body.gitVersion, date, new Discovery(client));
  }

  /** The server's clock as it runs on. `now` stays put, so that one sweep judges every object alike. */
  clock(): number {
    return this.now + Math.floor(performance.now() - this.#connectedAt);
  }

  resolve(name: string): Promise<Resource | undefined> {
    return untilAborted(this.#discovery.resolve(name), this.#signal ?? this.#client.signal);
  }

  kinds(): Promise<ServedKinds> {
    return untilAborted(this.#discovery.kinds(), this.#signal ?? this.#client.signal);
  }

  changesSince(resource: Resource, options: ListOptions, since: Since): Promise<string | undefined> {
    return watchBriefly(this.#client, resource, { ...options, signal: this.#signal }, since);
  }

  async list<T>(resource: Resource, options: ListOptions, pick: (item: unknown) => T | undefined): Promise<T[]> {
    try {
      return await listPages(this.#client, resource, { ...options, signal: this.#signal }, pick);
    } catch (error) {
      throw Failure.within(
        `cannot list ${fullName(resource)}${options.namespace ? ` in ${options.namespace}` : ''}`,
        error,
      );
    }
  }

  async get(resource: Resource, address: Named, form: Form = 'whole'): Promise<unknown> {
    try {
      const path = pathOf(resource, address);
      return (await this.#client.request({ path, form, expect: anyObjectSchema, signal: this.#signal })).body;
    } catch (error) {
      if (isObjectMissing(error)) return undefined;
      throw Failure.within(`cannot get ${resource.kind} ${qualifiedName(address)}`, error);
    }
  }

  until(signal: AbortSignal): ClusterReader {
    return new LiveReader(
      this.#client,
      this.version,
      this.now,
      this.#discovery,
      anyOf(this.#signal ?? this.#client.signal, signal),
    );
  }

  async isNotInstalled(resource: Resource, error: unknown): Promise<boolean> {
    const cause = error instanceof Failure ? error.cause : undefined;
    // RBAC answers before routing does, so a 403 does not show that there is anything to be denied.
    return isNotServed(cause) || (hasStatus(cause, 403) && !(await this.serves(resource).catch(() => true)));
  }

  /** By discovery, which anyone who is signed in may read. */
  async serves(resource: Resource): Promise<boolean> {
    try {
      await this.#client.request({ path: groupPath(resource), expect: groupSchema, signal: this.#signal });
      return true;
    } catch (error) {
      if (isNotServed(error)) return false;
      throw error;
    }
  }
}
