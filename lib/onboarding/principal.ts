import type { Caller } from '../aws/identity.ts';
import { InputError } from '../base/errors.ts';
import type { FleetSettings } from '../config/fleet.ts';

export interface Role {
  arn: string;
  partition: string;
  account: string;
}

export function parseRole(typed: string): Role {
  const arn = typed.trim();
  const [, partition, account] = /^arn:(aws[a-z-]*):iam::(\d{12}):role\/[\w+=,.@/-]*[\w+=,.@-]$/.exec(arn) ?? [];
  if (partition && account) return { arn, partition, account };

  const [, session] = /^arn:aws[a-z-]*:sts::\d{12}:assumed-role\/([\w+=,.@-]+)/.exec(arn) ?? [];
  throw new InputError(
    session
      ? `--principal is a session, and an access entry needs its role. A session's ARN lacks the role's path, so get the role's with \`aws iam get-role --role-name ${session} --query Role.Arn --output text\``
      : "--principal must be a role's ARN, such as arn:aws:iam::111111111111:role/kubesweep-prod-eu-west-1-function: the stack's FunctionRoleArn output",
  );
}

/**
 * Whom the clusters of the caller's account see when kubesweep runs as `role`. From any other account it comes in
 * through the member role, so an entry for `role` itself would never be used.
 */
export function principalIn({ account, partition }: Caller, role: Role, fleet: FleetSettings): string {
  if (role.partition !== partition)
    throw new InputError(`--principal is in the partition ${role.partition}, and your credentials are in ${partition}`);
  if (role.account === account) return role.arn;
  if (fleet.accounts.length === 0) {
    throw new InputError(
      `your credentials are for account ${account}, but with this policy a role of account ${role.account} sweeps only its own; use that account's credentials, or pass --config with a policy whose clusters.accounts has ${account}`,
    );
  }
  return `arn:${partition}:iam::${account}:role/${fleet.roleName}`;
}

/** As a session and the aws-auth ConfigMap name a role. */
export function withoutPath(roleArn: string): string {
  return roleArn.replace(/:role\/.*\//, ':role/');
}
