import {
  CreateAccessEntryCommand,
  DescribeAccessEntryCommand,
  EKSClient,
  UpdateAccessEntryCommand,
} from '@aws-sdk/client-eks';
import type { EksCluster } from './eks.ts';
import { failedWith, OFTEN_THROTTLED } from './session.ts';
import type { AwsSession } from './session.ts';

export interface AccessEntry {
  type: string;
  username: string | undefined;
  groups: string[];
}

const THROTTLED_HINT = 'AWS kept throttling the call. Run the command again.';

/** The access entry of one principal in one cluster, reached with our own credentials. */
export class AccessEntryClient {
  readonly #session: AwsSession;
  readonly #client: EKSClient;
  readonly #address: { clusterName: string; principalArn: string };

  constructor(session: AwsSession, { name, region }: EksCluster, principalArn: string) {
    this.#session = session;
    this.#client = new EKSClient({ ...session.clientConfig(), ...OFTEN_THROTTLED, region });
    this.#address = { clusterName: name, principalArn };
  }

  async read(): Promise<AccessEntry | undefined> {
    const command = new DescribeAccessEntryCommand(this.#address);
    const described = await this.#session
      .call(
        'read the access entry',
        'Your credentials need eks:DescribeAccessEntry.',
        (options) => this.#client.send(command, options),
        THROTTLED_HINT,
      )
      .catch((error: unknown) => (failedWith(error, 'ResourceNotFoundException') ? undefined : Promise.reject(error)));
    if (!described?.accessEntry) return undefined;
    const { type = 'STANDARD', username, kubernetesGroups = [] } = described.accessEntry;
    return { type, username, groups: kubernetesGroups };
  }

  /** Creates the entry or adds to it. It is read anew, since an update replaces all of its groups. */
  async join(group: string): Promise<void> {
    const entry = await this.read();
    if (entry?.groups.includes(group)) return;
    // An update that names no username would reset it.
    const input = { ...this.#address, username: entry?.username, kubernetesGroups: [...(entry?.groups ?? []), group] };
    await this.#session.call<unknown>(
      `${entry ? 'update' : 'create'} the access entry`,
      entry
        ? 'Your credentials need eks:UpdateAccessEntry.'
        : `Your credentials need eks:CreateAccessEntry, and ${input.principalArn} must exist, with that very path.`,
      (options) =>
        entry
          ? this.#client.send(new UpdateAccessEntryCommand(input), options)
          : this.#client.send(new CreateAccessEntryCommand(input), options),
      THROTTLED_HINT,
    );
  }
}
