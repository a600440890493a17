import { AssumeRoleCommand, GetCallerIdentityCommand, STSClient } from '@aws-sdk/client-sts';
import { Failure } from '../base/errors.ts';
import type { AwsSession } from './session.ts';

export interface Caller {
  account: string;
  partition: string;
  /** The role or user, as an access entry names it: never a session. */
  principalArn: string;
}

export interface TemporaryCredentials {
  accessKeyId: string;
  secretAccessKey: string;
  sessionToken: string | undefined;
  expiration: Date | undefined;
}

export class Sts {
  readonly #session: AwsSession;
  readonly #client: STSClient;

  /** Without a region, our own. */
  constructor(session: AwsSession, region?: string) {
    this.#session = session;
    this.#client = new STSClient({ ...session.clientConfig(), region, retryMode: 'adaptive' });
  }

  async caller(): Promise<Caller> {
    const { Account = '', Arn = '' } = await this.#session.call(
      'learn who we are in AWS',
      'Check the AWS credentials.',
      (options) => this.#client.send(new GetCallerIdentityCommand({}), options),
    );
    const principalArn = Arn.replace(/:sts::(\d+):assumed-role\/([^/]+)\/.*$/, ':iam::$1:role/$2');
    return { account: Account, partition: Arn.split(':')[1] ?? 'aws', principalArn };
  }

  async assumeRole(roleArn: string, externalId: string | undefined): Promise<TemporaryCredentials> {
    const command = new AssumeRoleCommand({ RoleArn: roleArn, RoleSessionName: 'kubesweep', ExternalId: externalId });
    const hint =
      "Create that role from stack/member-role.yml so that it trusts kubesweep's role, and check clusters.roleName and clusters.externalId. To leave the account out, add it to clusters.excludeAccounts, or choose the accounts with clusters.organizationalUnits.";
    const { Credentials } = await this.#session.call(`assume ${roleArn}`, hint, (options) =>
      this.#client.send(command, options),
    );
    const { AccessKeyId, SecretAccessKey, SessionToken, Expiration } = Credentials ?? {};
    if (!AccessKeyId || !SecretAccessKey) throw new Failure(`STS gave no credentials for ${roleArn}`);
    return {
      accessKeyId: AccessKeyId,
      secretAccessKey: SecretAccessKey,
      sessionToken: SessionToken,
      expiration: Expiration,
    };
  }
}
