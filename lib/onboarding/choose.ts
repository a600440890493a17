import type { AwsSession } from '../aws/session.ts';
import { Failure } from '../base/errors.ts';
import type { Problem } from '../base/problem.ts';
import type { Config } from '../config/config.ts';
import { findInEks } from '../fleet/clusters/discovery.ts';
import { EksAccess } from '../fleet/clusters/eks-access.ts';
import { startRun } from '../fleet/start.ts';
import { Onboarding } from './onboarding.ts';
import { fleetInOwnAccount } from './own-account.ts';
import { principalIn } from './principal.ts';
import type { Role } from './principal.ts';

export interface OnboardingRequest {
  /** Unset: the whole fleet. */
  clusters: string[] | undefined;
  role: Role;
  readOnly: boolean;
}

export interface Chosen {
  /** Each cluster's ARN, with its onboarding or with why it can have none. */
  clusters: { arn: string; onboarding: Onboarding | Failure }[];
  errors: Problem[];
}

/** Finds the chosen clusters with the caller's own credentials, and assumes no role. A pause does not stop it. */
export async function chooseClusters(
  session: AwsSession,
  config: Config,
  { clusters, role, readOnly }: OnboardingRequest,
  { signal, warn }: { signal: AbortSignal; warn: (warnings: readonly Problem[]) => void },
): Promise<Chosen> {
  const access = new EksAccess(session, config.fleet);
  const caller = await access.caller();
  const principalArn = principalIn(caller, role, config.fleet);
  const { fleet, warnings } = await fleetInOwnAccount(access, clusters, signal);
  // Told at once, since they may explain why a named cluster is not found.
  warn(warnings);
  if (principalArn !== role.arn)
    warn([{ message: `kubesweep enters account ${caller.account} as ${principalArn}, so that role gets the entries` }]);

  const own = { ...config, fleet, paused: false };
  const request = { defaultMode: 'apply', clusters, takesElsewhere: clusters !== undefined } as const;
  const { sweeps: all, discovery, errors } = await startRun(own, findInEks(session), request);
  const sweeps = all.filter(({ target }) => !target.isElsewhere);
  const described = new Map(
    discovery?.clusters.flatMap((found) => ('place' in found ? [[found.cluster.arn, found.cluster]] : [])),
  );
  const options = { session, caller, config, principalArn, readOnly, signal };
  return {
    errors,
    clusters: sweeps.map((sweep) => {
      const { identity, skip, failure } = sweep.target;
      const { arn = identity.name } = identity;
      const cluster = described.get(arn);
      if (cluster && !skip) return { arn, onboarding: new Onboarding(sweep, cluster, options) };
      const notYet = new Failure(`it cannot be onboarded: ${skip}`, {
        hint: 'Run the command again when it is ACTIVE.',
      });
      return { arn, onboarding: failure ?? notYet };
    }),
  };
}
