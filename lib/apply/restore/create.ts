import * as z from 'zod';
import { Failure, messageOf, problemOf } from '../../base/errors.ts';
import type { Problem } from '../../base/problem.ts';
import { resolveOwnerKind } from '../../cluster/owners.ts';
import { hasStatus, isConflict } from '../../kube/api-error.ts';
import type { KubeClient } from '../../kube/client.ts';
import { listOf, optional } from '../../kube/objects/fields.ts';
import { objectSchema } from '../../kube/objects/meta.ts';
import type { Meta } from '../../kube/objects/meta.ts';
import { isKind, NAMESPACES, REVISIONS } from '../../kube/objects/resources.ts';
import type { ClusterReader } from '../../kube/reader.ts';
import type { RestoredBody } from '../../kube/request-body.ts';
import { pathOf } from '../../kube/wire.ts';
import { withoutNodePorts } from './body.ts';
import { isDefaultAccount, isNamespaceOfOthers, isSameAs, readPresent } from './steps.ts';
import type { Creation, RestoreStep } from './steps.ts';

const MERGE_PATCH = 'application/merge-patch+json';

const PORTS_TAKEN: Problem = { message: 'another Service has taken its node port, so it has new ones' };

const ownersSchema = z.object({ metadata: z.object({ ownerReferences: listOf(z.looseObject({ uid: z.string() })) }) });
const managersSchema = z.object({
  metadata: z.object({ managedFields: listOf(z.looseObject({ subresource: optional(z.string()) })) }),
});
const untouchedAccountSchema = z.object({
  metadata: z.object({ labels: z.never().optional(), annotations: z.never().optional() }),
  imagePullSecrets: z.never().optional(),
  automountServiceAccountToken: z.never().optional(),
});

/** Makes every change of a restore. It only creates, so it overwrites nothing. */
export class Creator {
  readonly #client: KubeClient;
  readonly #reader: ClusterReader;
  /** What was to come back and did not: by uid, and Namespaces by name too. */
  readonly #missing = new Set<string | undefined>();

  constructor(client: KubeClient, reader: ClusterReader) {
    this.#client = client;
    this.#reader = reader;
  }

  /** Takes the steps in their order. One that fails stops only what needs it. */
  async run(steps: readonly RestoreStep[]): Promise<RestoreStep[]> {
    const done: RestoreStep[] = [];
    for (const step of steps) {
      const taken =
        step.fate === 'create'
          ? await this.#take(step, step.creation).catch((failure: unknown): RestoreStep => ({
              ...step,
              fate: 'failed',
              failure,
            }))
          : step;
      if (taken.fate === 'failed') this.#missing.add(step.uid);
      if ((taken.fate === 'failed' && step.kind === NAMESPACES.kind) || isNamespaceOfOthers(taken))
        this.#missing.add(step.name);
      done.push(taken);
    }
    return done;
  }

  async #take(step: RestoreStep, creation: Creation): Promise<RestoreStep> {
    const { resource, saved } = creation;
    if (this.#missing.has(step.namespace)) throw new Failure('its Namespace did not come back');
    const warnings: Problem[] = [];
    const isRevision = isKind(resource, REVISIONS);
    const body = isRevision ? creation.body : await this.#withOwners(creation, warnings);
    const created = await this.#create(creation, body, warnings);
    if (!created) return { ...step, fate: 'exists', isSame: false, warnings };
    // Until the field managers are put back, a tool that applies on the server, as Helm 4 does, would conflict with us.
    const managedFields = managersSchema.parse(saved.whole).metadata.managedFields.filter((each) => !each.subresource);
    if (!isRevision && managedFields.length > 0) {
      await this.#patch(creation, { metadata: { uid: created.uid, managedFields } }).catch((error: unknown) =>
        warnings.push(
          problemOf(Failure.within('its field managers were not put back, so its next apply may conflict', error)),
        ),
      );
    }
    return { ...step, fate: 'restored', warnings };
  }

  /** With an owner's old uid, the garbage collector would take the object at once. */
  async #withOwners({ body, saved }: Creation, warnings: Problem[]): Promise<RestoredBody> {
    const { namespace, ownerReferences: named } = saved.metadata;
    const written = ownersSchema.parse(saved.whole).metadata.ownerReferences;
    const ownerReferences = [];
    for (const owner of named) {
      const title = `its owner, ${owner.kind} ${owner.name},`;
      if (this.#missing.has(owner.uid)) throw new Failure(`${title} did not come back`);
      const kind = await resolveOwnerKind(this.#reader, owner);
      const address = { namespace: kind?.isNamespaced ? namespace : undefined, name: owner.name };
      const present = kind && (await readPresent(this.#reader, kind, address));
      if (!present || present.deletionTimestamp !== undefined)
        warnings.push({ message: `${title} is gone, and owns it no more` });
      else ownerReferences.push({ ...written.find(({ uid }) => uid === owner.uid), uid: present.uid });
    }
    return { ...body, metadata: { ...body.metadata, ownerReferences } };
  }

  /** Undefined where another object has its name. */
  async #create(creation: Creation, body: RestoredBody, warnings: Problem[]): Promise<Meta | undefined> {
    const { resource, saved } = creation;
    const path = pathOf(resource, { namespace: saved.metadata.namespace });
    try {
      return (await this.#client.request({ method: 'POST', path, restored: body, expect: objectSchema })).body.metadata;
    } catch (error) {
      const isPortTaken = hasStatus(error, 422) && messageOf(error).includes('port is already allocated');
      if (!isConflict(error) && !isPortTaken) throw error;
      // Where the first reply was lost, the retry meets what we created ourselves.
      const present = await readPresent(this.#reader, resource, saved.metadata);
      if (present) return isSameAs(present, saved.metadata.uid) ? present : this.#fillIn(creation, body, present);
      if (!isPortTaken || warnings.includes(PORTS_TAKEN)) throw error;
      warnings.push(PORTS_TAKEN);
      return this.#create(creation, withoutNodePorts(body), warnings);
    }
  }

  /** Gives the account `default` what the user had added to it, if it is still as Kubernetes made it. */
  async #fillIn(creation: Creation, body: RestoredBody, { uid, resourceVersion }: Meta): Promise<Meta | undefined> {
    const { resource, saved } = creation;
    if (!isDefaultAccount(resource, saved.metadata)) return undefined;
    if (!untouchedAccountSchema.safeParse(await this.#reader.get(resource, saved.metadata)).success) return undefined;
    return this.#patch(creation, { ...body, metadata: { ...body.metadata, uid, resourceVersion } });
  }

  async #patch({ resource, saved }: Creation, patch: Pick<RestoredBody, 'metadata'>): Promise<Meta> {
    const body = { apiVersion: saved.apiVersion, kind: resource.kind, ...patch };
    const request = { method: 'PATCH', path: pathOf(resource, saved.metadata), contentType: MERGE_PATCH } as const;
    return (await this.#client.request({ ...request, restored: body, expect: objectSchema })).body.metadata;
  }
}
