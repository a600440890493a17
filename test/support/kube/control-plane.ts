import type { Certificate } from '../pki.ts';
import { start, type Finished } from '../process.ts';
import { kubernetesPrograms, type Programs } from '../programs/kubernetes.ts';
import { Api } from './api.ts';
import { AuditLog } from './audit.ts';
import { installAddOns, installKnative } from './crds.ts';
import { Etcd } from './etcd.ts';
import type { KubeObject } from './kinds.ts';
import { writeKubeconfig, type Context } from './kubeconfig.ts';
import { Kubelet } from './kubelet.ts';
import { grant, type Rule } from './rbac.ts';
import { prepareReset } from './reset.ts';
import { seed } from './seed.ts';
import { GROUPS, startServers, type Servers, type User } from './servers.ts';

export interface ControlPlaneOptions {
  version?: string;
  /** Install Knative's CRDs. */
  knative?: boolean;
  /** Install those of `ADD_ONS`. */
  addOns?: boolean;
  audit?: boolean;
  /** Further flags for kube-apiserver. */
  flags?: string[];
}

/** A real etcd and kube-apiserver, with no controllers. `kubelet` lets a test play that part. */
export class ControlPlane extends Api {
  readonly programs: Programs;
  readonly etcd: Etcd;
  readonly kubelet = new Kubelet(this);
  /** `admin` may do anything; `alice`, `bob` and `carol` nothing until they are granted it. */
  readonly tokens: Record<User, string>;
  readonly #servers: Servers;
  readonly #audit: AuditLog | undefined;
  readonly #wipe: () => Promise<void>;

  constructor(programs: Programs, servers: Servers, wipe: () => Promise<void>, audit?: AuditLog) {
    super(servers, servers.tokens.harness);
    this.programs = programs;
    this.etcd = new Etcd(servers.etcdUrl);
    this.tokens = servers.tokens;
    this.#servers = servers;
    this.#audit = audit;
    this.#wipe = wipe;
  }

  /** Every request but the harness's own. */
  get audit(): AuditLog {
    if (!this.#audit) throw new Error('Start the control plane with { audit: true }');
    return this.#audit;
  }

  /** Stores objects with their uid, times and status as given. Missing Namespaces are created. */
  seed(objects: (KubeObject | KubeObject[])[]): Promise<void> {
    return seed(this, this.etcd, objects.flat());
  }

  /** Removes every object of the kinds in `RESOURCES` that the server did not make itself, and clears the audit log. */
  async reset(): Promise<void> {
    await this.#wipe();
    this.#audit?.clear();
  }

  grant(user: Exclude<User, 'admin' | 'harness'>, rules: Rule[], namespace?: string): Promise<void> {
    return grant(this, GROUPS[user], rules, namespace);
  }

  issueClientCertificate(user: string, groups: string[] = []): Promise<Certificate> {
    return this.#servers.authority.issueClient(user, groups);
  }

  /** A kubeconfig context that signs in as `admin` unless it is given other credentials. */
  context(overrides: Partial<Context> = {}): Context {
    const token = overrides.clientCertificate || overrides.user ? undefined : this.tokens.admin;
    return { name: 'test', server: { url: this.url, ca: this.ca }, token, ...overrides };
  }

  /** Writes a kubeconfig of one context, and gives its path. */
  kubeconfig(overrides?: Partial<Context>): string {
    return writeKubeconfig([this.context(overrides)]);
  }

  kubectl(
    args: string[],
    { input = '', kubeconfig = this.kubeconfig({ token: this.tokens.harness }) } = {},
  ): Promise<Finished> {
    const env = { HOME: this.#servers.dir, PATH: process.env.PATH, KUBECONFIG: kubeconfig };
    return start(this.programs.kubectl, args, { env, input }).done;
  }

  stop(): Promise<void> {
    return this.#servers.stop();
  }
}

export async function startControlPlane(options: ControlPlaneOptions = {}): Promise<ControlPlane> {
  const { version, knative = false, addOns = false, audit = false, flags = [] } = options;
  const programs = await kubernetesPrograms(version);
  const servers = await startServers(programs, audit, flags);
  try {
    const wipe = await prepareReset(new Etcd(servers.etcdUrl));
    const plane = new ControlPlane(programs, servers, wipe, audit ? new AuditLog(servers.dir) : undefined);
    if (knative) await installKnative(plane);
    if (addOns) await installAddOns(plane);
    return plane;
  } catch (error) {
    await servers.stop();
    throw error;
  }
}
