import { closeSync, fstatSync, openSync, readSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { waitFor } from '../wait.ts';

export interface AuditEvent {
  auditID: string;
  stage: 'RequestReceived' | 'ResponseStarted' | 'ResponseComplete' | 'Panic';
  verb: string;
  requestURI: string;
  requestReceivedTimestamp: string;
  userAgent?: string;
  user: { username?: string; groups?: string[] };
  objectRef?: { apiGroup?: string; resource: string; subresource?: string; namespace?: string; name?: string };
  responseStatus?: { code: number };
  /** The body of a write: DeleteOptions, an object or a patch. */
  requestObject?: { preconditions?: { uid?: string; resourceVersion?: string }; [field: string]: unknown };
}

const WRITES = ['create', 'update', 'patch', 'delete', 'deletecollection'];

/** Writes the audit policy into `dir` and gives the API server's flags for it. */
export function auditFlags(dir: string, ignoredUser: string): string[] {
  const rules = [
    { level: 'None', users: [ignoredUser, 'system:apiserver'] },
    { level: 'Request', verbs: WRITES },
    { level: 'Metadata' },
  ];
  const policy = join(dir, 'audit-policy.json');
  writeFileSync(policy, JSON.stringify({ apiVersion: 'audit.k8s.io/v1', kind: 'Policy', rules }));
  return [
    `--audit-policy-file=${policy}`,
    `--audit-log-path=${join(dir, 'audit.log')}`,
    '--audit-log-mode=blocking',
    '--audit-log-maxsize=10000',
  ];
}

export class AuditLog {
  readonly #file: string;
  #offset = 0;

  constructor(dir: string) {
    this.#file = join(dir, 'audit.log');
  }

  /**
   * One event for each request since the last `clear`, in order of arrival. A request's outcome is logged after its
   * reply, but its arrival before it is served, so waiting until each arrival has an outcome misses nothing.
   */
  events(): Promise<AuditEvent[]> {
    return waitFor('the audit log to settle', () => {
      const latest = new Map<string, AuditEvent>();
      for (const line of this.#unread().toString().split('\n').filter(Boolean)) {
        const event = JSON.parse(line) as AuditEvent;
        if (event.stage === 'RequestReceived' || latest.has(event.auditID)) latest.set(event.auditID, event);
      }
      const events = [...latest.values()];
      return events.every(({ stage }) => stage !== 'RequestReceived') && events;
    });
  }

  async writes(): Promise<AuditEvent[]> {
    return (await this.events()).filter(({ verb }) => WRITES.includes(verb));
  }

  clear(): void {
    this.#offset += this.#unread().length;
  }

  #unread(): Buffer {
    // The log grows with every test of a worker, so only its end is read.
    const descriptor = openSync(this.#file, 'r');
    const bytes = Buffer.alloc(fstatSync(descriptor).size - this.#offset);
    readSync(descriptor, bytes, { position: this.#offset });
    closeSync(descriptor);
    return bytes.subarray(0, bytes.lastIndexOf('\n') + 1);
  }
}
