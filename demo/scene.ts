import { deployment, replicaSet, type Fixture } from '../test/support/fixtures/index.ts';

/** Objects of one kind, and what must become of them. */
export interface Specimen {
  objects: [Fixture, ...Fixture[]];
  fate: 'goes' | 'stays' | 'blocked';
  /** The reason code that the report must give. */
  reason: string;
  /** For those that stay, which a report only counts: what they are. Without it they are checked, and not printed. */
  note?: string;
}

export interface Scene {
  name: string;
  knative: boolean;
  /** It has the kinds of Argo and Tekton. */
  addOns: boolean;
  specimens: Specimen[];
  /** Objects that are not judged themselves. */
  props: Fixture[];
}

type Objects = Specimen['objects'];

export const goes = (reason: string, ...objects: Objects): Specimen => ({ objects, fate: 'goes', reason });
export const blocked = (reason: string, ...objects: Objects): Specimen => ({ objects, fate: 'blocked', reason });
export const bystanders = (reason: string, ...objects: Objects): Specimen => ({ objects, fate: 'stays', reason });
export const stays = (reason: string, note: string, ...objects: Objects): Specimen => ({
  ...bystanders(reason, ...objects),
  note,
});

export const written = (at: string) => ({ writes: [{ manager: 'ci', at, fields: ['spec'] }] });

/** A Deployment at `revision`, with its current ReplicaSet. */
export function deployed(id: string, hash: string, revision = 1) {
  const owner = deployment(id, { annotations: { 'deployment.kubernetes.io/revision': String(revision) } });
  const controller = replicaSet(`${id}-${hash}`, { controller: owner, revision, ...written('2d') });
  return {
    deployment: owner,
    current: controller,
    pod: <Options>(make: (id: string, options: Options) => Fixture, suffix: string, options: Options): Fixture =>
      make(`${id}-${hash}-${suffix}`, { ...options, controller }),
    old: (oldHash: string, back: number, scaledDown: string): Fixture =>
      replicaSet(`${id}-${oldHash}`, {
        controller: owner,
        revision: revision - back,
        replicas: 0,
        ...written(scaledDown),
      }),
  };
}
