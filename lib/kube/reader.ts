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
  /**
   * For a list whose objects are judged one by one. If its snapshot expires it goes on from where it was, so `pick` sees
   * each object once.
   */
  mayResume?: boolean;
  /** Called after each page, with the list's resourceVersion if it has one. The next page waits for it. */
  onPage?: ((resourceVersion: string | undefined) => Promise<void> | void) | undefined;
}

/** A place in a kind's history, and who is told, in order, what has happened to its objects since then. */
export interface Since {
  resourceVersion: string;
  onChange: (object: unknown, isDeleted: boolean) => void;
}

/** The kinds that can be listed and deleted, in one version each, and the API groups that did not say theirs. */
export interface ServedKinds {
  kinds: Resource[];
  unanswered: { group: string; error: unknown }[];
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
  kinds(): Promise<ServedKinds>;
  /**
   * The whole list or an error, never a part. Each item is handed to `pick` as its page arrives, and only what that
   * returns is held. Unless it `mayResume`, a list may start over, so `pick` must have no effects.
   */
  list<T>(resource: Resource, options: ListOptions, pick: (item: unknown) => T | undefined): Promise<T[]>;
  /**
   * Tells what a list would now show differently, and gives the version that it got to. Undefined where it may have told
   * only a part, and only a new list will do.
   */
  changesSince(resource: Resource, options: ListOptions, since: Since): Promise<string | undefined>;
  /** Undefined only where the object surely does not exist. */
  get(resource: Resource, address: Named, form?: Form): Promise<unknown>;
  /** Whether an error from `list` means only that the resource's API group is not installed. */
  isNotInstalled(resource: Resource, error: unknown): Promise<boolean>;
  /** The same cluster, with reads that end when `signal` aborts. */
  until(signal: AbortSignal): ClusterReader;
}

/** A dump holds nothing of a kind that was asked for. */
export class NotInDump extends Failure {}
