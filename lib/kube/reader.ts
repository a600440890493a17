import { Failure } from '../base/errors.ts';
import type { Named } from './objects/meta.ts';
import type { Resource } from './objects/resources.ts';
import type { Form } from './wire.ts';

export interface ListOptions {
  /** Unset: all namespaces. */
  namespace?: string | undefined;
  /** A selector only saves work: a dump ignores it. */
  fieldSelector?: string | undefined;
  labelSelector?: string | undefined;
  form?: Form;
}

/** A cluster as a collector sees it: a live one, or a dump. It cannot write. */
export interface ClusterReader {
  /** The API server's clock when the sweep began. */
  readonly now: number;
  readonly version: string | undefined;
  /** What a dump lacks, the cluster may still have. */
  readonly isDump: boolean;
  /** A kind, by any name that kubectl takes. Undefined where there is no such kind. */
  resolve(name: string): Promise<Resource | undefined>;
  /**
   * The whole list or an error, never a part. Each item is handed to `pick` as its page arrives, and only what that
   * returns is held. A list may start over, so `pick` must have no effects.
   */
  list<T>(resource: Resource, options: ListOptions, pick: (item: unknown) => T | undefined): Promise<T[]>;
  /** Undefined only where the object surely does not exist. */
  get(resource: Resource, address: Named, form?: Form): Promise<unknown>;
  /** Whether an error from `list` means only that the resource's API group is not installed. */
  isNotInstalled(resource: Resource, error: unknown): Promise<boolean>;
  /** The same cluster, with reads that end when `signal` aborts. */
  until(signal: AbortSignal): ClusterReader;
}

/** A dump holds nothing of a kind that was asked for. */
export class NotInDump extends Failure {}
