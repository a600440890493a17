import * as z from 'zod';
import { AccessEntryClient } from '../aws/access-entries.ts';
import { administratorHint, DEFAULT_GROUP, enableEntriesHint } from '../aws/eks-hints.ts';
import type { EksCluster } from '../aws/eks.ts';
import type { Caller } from '../aws/identity.ts';
import type { AwsSession } from '../aws/session.ts';
import { advice, bareCommand } from '../base/advice.ts';
import { unique } from '../base/collections.ts';
import { Failure, messageOf } from '../base/errors.ts';
import type { Problem } from '../base/problem.ts';
import type { Config } from '../config/config.ts';
import { kindsFor } from '../inspect/kinds.ts';
import { possibleSettings } from '../inspect/possible.ts';
import { rbacFor } from '../inspect/rbac.ts';
import { ApiError } from '../kube/api-error.ts';
import { configMapSchema } from '../kube/objects/meta.ts';
import { CONFIG_MAPS, NAMESPACES } from '../kube/objects/resources.ts';
import type { ClusterReader } from '../kube/reader.ts';
import { withConnection } from '../sweep/target.ts';
import type { ClusterSweep, Connection } from '../sweep/target.ts';
import { withoutPath } from './principal.ts';
import { changeFor, labelOf, rbacObjectSchema, removalOf } from './rbac-changes.ts';
import type { AccessChange, RbacChange, RbacObject } from './rbac-changes.ts';
import { readRbac, writeRbac } from './rbac-requests.ts';

export interface OnboardingOptions {
  session: AwsSession;
  caller: Caller;
  config: Config;
  principalArn: string;
  readOnly: boolean;
  signal: AbortSignal;
}

export interface OnboardingPlan {
  entry: AccessChange;
  rbac: RbacChange[];
  warnings: Problem[];
}

/** Lets a role into one cluster. Whatever can be seen to stand in the way fails the plan, before any change. */
export class Onboarding {
  readonly #sweep: ClusterSweep;
  readonly #cluster: EksCluster;
  readonly #options: OnboardingOptions;
  readonly #entry: AccessEntryClient;

  constructor(sweep: ClusterSweep, cluster: EksCluster, options: OnboardingOptions) {
    this.#sweep = sweep;
    this.#cluster = cluster;
    this.#options = options;
    this.#entry = new AccessEntryClient(options.session, cluster, options.principalArn);
  }

  async plan(): Promise<OnboardingPlan> {
    if (!this.#cluster.hasAccessEntries) {
      throw new Failure('its authentication mode is CONFIG_MAP, which takes no access entries', {
        hint: advice`${enableEntriesHint(this.#cluster)} Then run this command again.`,
      });
    }
    const entry = await this.#planEntry();
    return this.#connected(async ({ reader }) => {
      const live = new Map((await readRbac(reader, DEFAULT_GROUP)).map((object) => [labelOf(object), object]));
      const { wanted, warnings } = await this.#wanted();
      await mustHaveNamespaces(reader, wanted);
      const rbac = wanted.map((object) => changeFor(object, live.get(labelOf(object))));
      const leftovers = [...live].filter(([label]) => rbac.every(({ what }) => what !== label));
      return {
        entry,
        rbac,
        warnings: [
          ...warnings,
          ...(entry.verb === 'create' ? await this.#checkAwsAuth(reader) : []),
          ...leftoverWarnings(leftovers.map(([, object]) => object)),
        ],
      };
    });
  }

  async carryOut({ entry, rbac }: OnboardingPlan): Promise<void> {
    if (entry.verb !== 'keep') await this.#entry.join(DEFAULT_GROUP);
    await this.#connected(async (connection) => {
      for (const change of rbac) if (change.verb !== 'keep') await writeRbac(connection, change);
    });
  }

  async #planEntry(): Promise<AccessChange> {
    const { principalArn } = this.#options;
    const entry = await this.#entry.read();
    if (entry && entry.type !== 'STANDARD') {
      throw new Failure(`${principalArn} has an access entry of type ${entry.type}, which takes no groups`, {
        hint: "That is a role for nodes. Pass kubesweep's own role as --principal.",
      });
    }
    const isIn = entry?.groups.includes(DEFAULT_GROUP) ?? false;
    const ifPresent = isIn ? 'keep' : 'update';
    return {
      verb: entry ? ifPresent : 'create',
      what: `access entry ${principalArn}`,
      gained: isIn ? [] : [`Group ${DEFAULT_GROUP}`],
      lost: [],
      kept: (entry?.groups ?? []).filter((group) => group !== DEFAULT_GROUP).map((group) => `Group ${group}`),
    };
  }

  /** What `rbac` prints for this cluster. A kind that cannot be resolved would cost the role a right that it may have. */
  async #wanted(): Promise<{ wanted: RbacObject[]; warnings: Problem[] }> {
    const { config, readOnly, signal } = this.#options;
    const possible = possibleSettings(config, [this.#sweep.target.identity]);
    const { kinds, warnings, errors } = await kindsFor(possible, [this.#sweep], signal);
    if (errors.length > 0) throw Failure.within('cannot tell which rights the policy needs', errors[0]);
    const objects = rbacFor(possible, { subject: { group: DEFAULT_GROUP }, readOnly, kinds });
    const none = objects.length === 0 ? [{ message: 'the policy sweeps nothing here, so it needs no rights' }] : [];
    return { wanted: z.array(rbacObjectSchema).parse(objects), warnings: [...warnings, ...none] };
  }

  /** An access entry takes the place of the role's line in aws-auth, and so of the rights that came by it. */
  async #checkAwsAuth(reader: ClusterReader): Promise<Problem[]> {
    const role = withoutPath(this.#options.principalArn);
    const awsAuth = configMapSchema.safeParse(
      await reader.get(CONFIG_MAPS, { namespace: 'kube-system', name: 'aws-auth' }),
    );
    if (!awsAuth.data?.data.mapRoles?.match(/arn:[\w+=.@:/-]+/g)?.includes(role)) return [];
    if (role !== this.#options.caller.principalArn)
      return [{ message: `the access entry overrides what the aws-auth ConfigMap gives ${role}` }];
    throw new Failure(
      '--principal is your own role, and an access entry would end the rights that aws-auth gives you',
      {
        hint: 'Pass the role that kubesweep runs as.',
      },
    );
  }

  /** The usual hints for a refusal are about kubesweep's role. Here it is the caller who was refused. */
  #connected<T>(use: (connection: Connection) => Promise<T>): Promise<T> {
    const { caller, signal } = this.#options;
    return withConnection(this.#sweep, signal, use).catch((cause: unknown) => {
      if (!isRefusal(cause)) throw cause;
      const hint = administratorHint(this.#cluster, caller.principalArn);
      throw new Failure(`as ${caller.principalArn}: ${messageOf(cause)}`, { cause, hint });
    });
  }
}

function isRefusal(error: unknown): boolean {
  if (error instanceof ApiError) return error.kind === 'denied' && !error.isByAdmission;
  return error instanceof Failure && isRefusal(error.cause);
}

async function mustHaveNamespaces(reader: ClusterReader, wanted: readonly RbacObject[]): Promise<void> {
  const names = unique(wanted.flatMap(({ metadata }) => metadata.namespace ?? []));
  const found = await Promise.all(names.map((name) => reader.get(NAMESPACES, { name })));
  const missing = names.filter((_, at) => found[at] === undefined);
  if (missing.length === 0) return;
  throw new Failure(`the policy needs a Role in a namespace that does not exist: ${missing.join(', ')}`, {
    hint: "Create it, or take it out of this cluster's namespaces.include.",
  });
}

function leftoverWarnings(leftovers: readonly RbacObject[]): Problem[] {
  if (leftovers.length === 0) return [];
  const removals = leftovers.map((each) => bareCommand(removalOf(each))).reduce((all, next) => advice`${all}; ${next}`);
  return [
    {
      message: `these are not needed now, and are left with the rights that they give: ${leftovers.map(labelOf).join(', ')}`,
      ...advice`To remove them, run: ${removals}`,
    },
  ];
}
