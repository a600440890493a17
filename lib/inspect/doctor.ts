import * as z from 'zod';
import { groupBy, unique } from '../base/collections.ts';
import { Failure } from '../base/errors.ts';
import type { Examined } from '../collectors/collector.ts';
import { COLLECTORS } from '../collectors/index.ts';
import type { CollectorName } from '../collectors/index.ts';
import { futileSettings } from '../config/advice.ts';
import { originOf } from '../config/layers.ts';
import { failed, passed, warned } from '../contract/check.ts';
import type { Check } from '../contract/check.ts';
import { ApiError, RBAC_HINT } from '../kube/api-error.ts';
import { schemaOf } from '../kube/objects/api.ts';
import type { k8s } from '../kube/objects/api.ts';
import { isAddOnGroup } from '../kube/objects/kinds.ts';
import { ACCESS_REVIEWS, apiVersionOf, fullName } from '../kube/objects/resources.ts';
import type { Resource } from '../kube/objects/resources.ts';
import { pathOf } from '../kube/wire.ts';
import { scanCluster } from '../plan/scan-cluster.ts';
import type { Store } from '../store/store.ts';
import { withConnection } from '../sweep/target.ts';
import type { Connection, ClusterSweep } from '../sweep/target.ts';
import { checkEtcdSpace } from './etcd-space.ts';
import { grantsFor } from './grants.ts';
import type { Grant } from './grants.ts';
import { kindsIn } from './kinds.ts';
import { checkUndo } from './undo-check.ts';

/** Checks one cluster. It changes nothing: an access review is a question. */
export async function diagnose(sweep: ClusterSweep, signal: AbortSignal, store?: Store): Promise<Check[]> {
  const { identity, skip } = sweep.target;
  const checks = [...sweep.warnings, ...futileSettings(sweep.settings).map((message) => ({ message }))].map((problem) =>
    warned('settings', problem),
  );
  if (skip) checks.push(warned('reachable', { message: `skipped: ${skip}` }));
  else {
    const found = await withConnection(sweep, signal, (connection) =>
      diagnoseConnected(sweep, connection, store),
    ).catch((error: unknown) => {
      const isRefused = error instanceof Failure && error.kind === 'denied';
      return [
        ...(isRefused && error instanceof ApiError ? [passed('reachable', 'it answers')] : []),
        failed(isRefused ? 'credentials' : 'reachable', error),
      ];
    });
    checks.push(...found);
  }
  return checks.map((check) => ({ cluster: identity.name, ...check }));
}

async function diagnoseConnected(
  { settings, layers, mode, collectors }: ClusterSweep,
  connection: Connection,
  store: Store | undefined,
): Promise<Check[]> {
  const { reader } = connection;
  const checks = [passed('reachable', `Kubernetes ${reader.version}`), passed('credentials', 'accepted')];

  const installed: CollectorName[] = [];
  for (const name of collectors) {
    const { requires } = COLLECTORS[name];
    if (!requires || (await reader.serves(requires).catch(() => true))) installed.push(name);
  }
  const { kinds, warnings, errors } = await kindsIn(reader, [settings], installed);
  checks.push(...warnings.map((problem) => warned('kinds', problem)), ...errors.map((error) => failed('kinds', error)));
  const grants = grantsFor([settings], {
    readOnly: mode === 'plan',
    serverVersion: reader.version,
    collectors: installed,
    kinds,
    absent: await absentKinds(connection, installed),
  });
  checks.push(...(await checkRights(connection, grants).catch((error: unknown) => [failed('rights', error)])));
  if (mode === 'apply')
    checks.push(...(await checkEtcdSpace(connection)), ...checkUndo(settings, installed, kinds, store));

  for (const name of collectors) {
    const cluster: Examined = {
      reader,
      isInstalled: installed.includes(name),
      isSet: (key) => originOf(layers, [name, key]) !== undefined,
      judgeAll: () => scanCluster(reader, { settings, collectors: [name], isDetailed: true }),
    };
    const found = await COLLECTORS[name]
      .diagnose?.(cluster, settings[name])
      .catch((error: unknown) => [failed(name, error)]);
    checks.push(...(found ?? []));
  }
  return checks;
}

/** A cluster may have one of a collector's add-ons and not another. One whose API is down is still installed. */
async function absentKinds({ reader }: Connection, collectors: readonly CollectorName[]): Promise<Resource[]> {
  const ofAddOns = collectors.flatMap((name) => COLLECTORS[name].kinds).filter(({ group }) => isAddOnGroup(group));
  const served = await Promise.all(ofAddOns.map((kind) => reader.resolve(fullName(kind)).catch(() => kind)));
  return ofAddOns.filter((_, at) => !served[at]);
}

async function checkRights({ client }: Connection, grants: readonly Grant[]): Promise<Check[]> {
  const questions = grants.flatMap((grant) => (grant.names ?? [undefined]).map((name) => ({ ...grant, name })));
  const refusals = questions.map(async ({ resource, subresource, verb, namespace, name, ifMissing }) => {
    const { body } = await client.request({
      method: 'POST',
      path: pathOf(ACCESS_REVIEWS),
      body: {
        apiVersion: apiVersionOf(ACCESS_REVIEWS),
        kind: ACCESS_REVIEWS.kind,
        spec: {
          resourceAttributes: { group: resource.group, resource: resource.plural, subresource, verb, namespace, name },
        },
      },
      expect: schemaOf<k8s.V1SelfSubjectAccessReview>().object({ status: z.object({ allowed: z.boolean() }) }),
    });
    const what = [fullName(resource) + (subresource ? `/${subresource}` : ''), name, namespace && `in ${namespace}`];
    return body.status.allowed ? [] : [{ verb, what: what.filter(Boolean).join(' '), ifMissing }];
  });
  const missing = [...groupBy((await Promise.all(refusals)).flat(), ({ what }) => what)].map(([what, refused]) => ({
    words: `${unique(refused.map(({ verb }) => verb)).join(', ')} ${what}`,
    ifMissing: refused.every(({ ifMissing }) => ifMissing) ? refused[0]?.ifMissing : undefined,
  }));
  if (missing.length === 0) return [passed('rights', `all ${questions.length} that the policy needs`)];
  return [...groupBy(missing, ({ ifMissing }) => ifMissing)].flatMap(([ifMissing, rights]) =>
    ifMissing
      ? warned('rights', {
          message: `may not ${rights.map(({ words }) => words).join('; ')}. So ${ifMissing}`,
          ...RBAC_HINT,
        })
      : rights.map(({ words }) => failed('rights', new Failure(`may not ${words}`, { hint: RBAC_HINT }))),
  );
}
