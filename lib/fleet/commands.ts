import { advice, adviceOf, command, partsOf } from '../base/advice.ts';
import type { Advice } from '../base/advice.ts';
import { shellWords } from '../base/text.ts';
import { parseClusterArn } from '../contract/cluster.ts';
import type { ClusterIdentity } from '../contract/cluster.ts';
import type { BlockedObject } from '../contract/status.ts';
import { RBAC_HINT } from '../kube/api-error.ts';

/** How a run was set up. Whoever reads its alert has none of this in their shell. */
export interface Setup {
  region?: string | undefined;
  store?: string | undefined;
  /** Where a pause binds the run. */
  prefix?: string | undefined;
  /** The flags that name its policy. Unset where none can, as for standard input. */
  policy?: readonly string[] | undefined;
  /** In the form of $KUBECONFIG. */
  kubeconfig?: string | undefined;
}

const READS_STORE = new Set(['status', 'runs', 'report', 'history']);
const TAKES_TARGET = new Set(['rbac', 'explain']);

/** For a dump, which does not tell where it came from. kubectl refuses it until the reader puts a name in its place. */
const UNKNOWN_CONTEXT = 'CONTEXT';

/** An action does not tell the API group, and only these collectors can mean two kinds by one name. */
const OF_ANY_KIND = new Set(['expiry', 'rules']);

/** Commands that run as they are printed, about the fleet or one cluster of it. */
export class Commands {
  readonly #setup: Setup;
  readonly #cluster: ClusterIdentity | undefined;

  constructor(setup: Setup, cluster?: ClusterIdentity) {
    this.#setup = setup;
    this.#cluster = cluster;
  }

  status(): string {
    return this.#kubesweep('status', ...flag('--store', this.#setup.store), ...flag('--ssm', this.#setup.prefix));
  }

  report(runId: string): string {
    return this.#kubesweep('report', runId, ...flag('--store', this.#setup.store));
  }

  pause(): string | undefined {
    const { prefix } = this.#setup;
    return prefix && this.#kubesweep('pause', '--ssm', prefix);
  }

  explain({ policy, kind, name, namespace }: BlockedObject): string | undefined {
    if (OF_ANY_KIND.has(policy)) return undefined;
    return this.#ofCluster('explain', `${kind.toLowerCase()}/${name}`, ...flag('-n', namespace));
  }

  /** Makes the context that kubectl's commands name, where the run itself had none. */
  addContext(): string | undefined {
    const eks = this.#cluster?.context === undefined ? parseClusterArn(this.#cluster?.arn ?? '') : undefined;
    return eks && shellWords('aws', 'eks', 'update-kubeconfig', '--region', eks.region, '--name', eks.name);
  }

  /**
   * A hint is written for someone who is at the cluster already. This completes its commands, so that none acts on
   * whichever cluster the reader's kubectl points at. `namespace` is that of the object which it is about.
   */
  complete(given: Advice, namespace?: string): Advice {
    const rbac = given.hint === RBAC_HINT.hint && this.#ofCluster('rbac');
    if (rbac) {
      const piped = command(`${rbac} | ${this.#completed('kubectl apply -f -')}`);
      return advice`As an administrator, run ${piped}. Give rbac --read-only if it should only plan. Our identity must be in the group that it binds.`;
    }
    if (!given.commands) return adviceOf(given);
    const parts = partsOf(given).map((part) =>
      part.isCommand ? { ...part, text: this.#completed(part.text, namespace) } : part,
    );
    return {
      hint: parts.map(({ text, isQuoted }) => (isQuoted ? `\`${text}\`` : text)).join(''),
      commands: parts.filter(({ isCommand }) => isCommand).map(({ text }) => text),
    };
  }

  #completed(text: string, namespace?: string): string {
    const { region, store, policy = [] } = this.#setup;
    const [program, verb = '', ...rest] = text.split(' ');
    if (program === 'kubesweep') {
      const target = TAKES_TARGET.has(verb) ? this.#target() : [];
      const flags = READS_STORE.has(verb) ? flag('--store', store) : [...target, ...policy];
      return joined(
        target.length > 0 ? this.#kubeconfig() : '',
        assigned('AWS_REGION', region),
        text,
        shellWords(...flags),
      );
    }
    const cluster = this.#cluster;
    if (program !== 'kubectl' || !cluster) return text;
    const isGet = verb === 'get';
    const context = cluster.context ?? cluster.arn ?? (isGet ? undefined : UNKNOWN_CONTEXT);
    const flags = [...flag('--context', context), ...flag('-n', isGet ? namespace : undefined)];
    return joined(this.#kubeconfig(), program, shellWords(...flags), [verb, ...rest].join(' '));
  }

  #target(): string[] {
    const { context, arn } = this.#cluster ?? {};
    return context === undefined ? flag('--cluster', arn) : flag('--context', context);
  }

  /** Unset where the flags that name the policy are not known. */
  #ofCluster(...words: string[]): string | undefined {
    return this.#setup.policy && this.#cluster && this.#completed(shellWords('kubesweep', ...words));
  }

  #kubesweep(...words: string[]): string {
    return joined(assigned('AWS_REGION', this.#setup.region), shellWords('kubesweep', ...words));
  }

  #kubeconfig(): string {
    return this.#cluster?.context === undefined ? '' : assigned('KUBECONFIG', this.#setup.kubeconfig);
  }
}

function flag(name: string, value: string | undefined): string[] {
  return value === undefined ? [] : [name, value];
}

function assigned(variable: string, value: string | undefined): string {
  return value ? `${variable}=${shellWords(value)}` : '';
}

function joined(...parts: string[]): string {
  return parts.filter(Boolean).join(' ');
}
