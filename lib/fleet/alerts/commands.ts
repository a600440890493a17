import { shellWords } from '../../base/text.ts';
import { clusterId, parseClusterArn } from '../../contract/cluster.ts';
import type { ClusterIdentity } from '../../contract/cluster.ts';
import type { BlockedObject } from '../../contract/status.ts';
import { RBAC_HINT } from '../../kube/api-error.ts';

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

/** In backticks, or after a colon to the end of its sentence. */
const COMMAND_IN_HINT = /`((?:kubectl|kubesweep|aws) [^`]+)`|(?<=: )((?:kubectl|aws) .+?)(?=\. [A-Z]|$)/;

const READS_STORE = /^kubesweep (status|runs|report|history)\b/;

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
   * A hint is written for someone who is at the cluster already. This gives its prose and its commands in turn, the
   * commands completed, so that none acts on whichever cluster the reader's kubectl points at.
   */
  partsOf(hint: string, namespace?: string): { text: string; isCommand: boolean }[] {
    const rbac = hint === RBAC_HINT && this.#ofCluster('rbac');
    if (rbac)
      return [
        { text: 'As an administrator, run ', isCommand: false },
        { text: `${rbac} | ${this.#complete('kubectl apply -f -')}`, isCommand: true },
        {
          text: '. Give rbac --read-only if it should only plan. Our identity must be in the group that it binds.',
          isCommand: false,
        },
      ];
    // Splitting gives the prose, then each of the pattern's two groups.
    return hint.split(COMMAND_IN_HINT).flatMap((text: string | undefined, at) => {
      const isCommand = at % 3 > 0;
      return text ? [{ text: isCommand ? this.#complete(text, namespace) : text, isCommand }] : [];
    });
  }

  #complete(command: string, namespace?: string): string {
    const { region, store, policy = [] } = this.#setup;
    if (command.startsWith('kubesweep ')) {
      const flags = READS_STORE.test(command) ? flag('--store', store) : policy;
      return joined(assigned('AWS_REGION', region), command, shellWords(...flags));
    }
    const cluster = this.#cluster;
    if (!command.startsWith('kubectl ') || !cluster) return command;
    const flags = [
      ...flag('--context', cluster.context ?? clusterId(cluster)),
      ...flag('-n', command.startsWith('kubectl get ') ? namespace : undefined),
    ];
    return joined(this.#kubeconfig(), 'kubectl', shellWords(...flags), command.slice('kubectl '.length));
  }

  #ofCluster(...words: string[]): string | undefined {
    const [{ policy }, cluster] = [this.#setup, this.#cluster];
    if (!policy || !cluster) return undefined;
    const target = cluster.context === undefined ? ['--cluster', clusterId(cluster)] : ['--context', cluster.context];
    return joined(this.#kubeconfig(), this.#kubesweep(...words, ...target, ...policy));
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
