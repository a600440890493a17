import { messageOf } from '../../base/errors.ts';
import { anyAge } from '../../cluster/facts.ts';
import type { Setting } from '../../contract/setting.ts';
import { autoscalerSchema, revisionSchema } from '../../kube/objects/knative.ts';
import { AUTOSCALERS, REVISIONS } from '../../kube/objects/resources.ts';
import { getOrFind, listIn } from '../../kube/reads.ts';
import type { Background, Explained } from '../collector.ts';
import { readExtensions } from './annotations.ts';
import { CONFIG_AUTOSCALER, viewAutoscaler } from './autoscaler-view.ts';
import { CONFIG_GC } from './config-gc.ts';
import { readConfigGc, readConfigMap } from './config-map.ts';
import { familyAmong, familyOf } from './family.ts';
import { strategyFor } from './judge.ts';
import type { RevisionRules } from './judge.ts';
import { referencesIn } from './references.ts';
import { DEFAULT_RETENTION, floorOf, retentionOver } from './retention.ts';
import type { RevisionSettings } from './settings.ts';

export async function explainRevision(
  revision: Explained,
  settings: RevisionSettings,
): Promise<Background<RevisionSettings>> {
  const configGc = await readConfigGc(revision.reader, settings).catch(() => undefined);
  const effective = { ...settings, ...retentionOver(retentionOver(DEFAULT_RETENTION, configGc ?? settings), settings) };
  // The scan made the same reads, and has told of any that failed.
  const overrides = await annotatedSettings(revision, effective).catch(() => undefined);
  return {
    inherited: configGc && { origin: CONFIG_GC, values: configGc, effective },
    overrides,
    related: {
      key: 'autoscaler',
      values: await autoscalerOf(revision, settings),
      ifAbsent: 'It has no PodAutoscaler that could be read.',
    },
  };
}

/** The settings that the annotations of its Service or Configuration raise. */
async function annotatedSettings({ reader, address, warn }: Explained, rules: RevisionRules): Promise<Setting[]> {
  const places = [address.namespace];
  const all = await listIn(reader, REVISIONS, places, {}, (raw) => revisionSchema.safeParse(raw).data);
  const own = all.find(({ metadata }) => metadata.name === address.name);
  const revisions = all.filter((each) => own && familyOf(each) === familyOf(own));
  const { configurations, services } = referencesIn(reader, places);
  const family = familyAmong(revisions, {
    configurations: (await anyAge(configurations)).index,
    services: (await anyAge(services)).index,
  });
  if (!family) return [];

  const strategy = strategyFor(revisions, rules);
  const { granted, unreadable, futile } = readExtensions(family, rules, strategy);
  for (const problem of [...unreadable, ...futile]) warn(problem);
  const floor = floorOf(rules, strategy);
  return granted.map(({ raises, value, origin }) => ({
    key: `revisions.${floor[raises].setting}`,
    value,
    origin: `annotation on ${origin}`,
  }));
}

async function autoscalerOf(
  { reader, address, warn }: Explained,
  { knativeNamespace }: RevisionSettings,
): Promise<Setting[] | undefined> {
  const warned =
    (consequence: string) =>
    (error: unknown): undefined => {
      warn({ message: `${consequence}: ${messageOf(error)}` });
    };
  const raw = await getOrFind(reader, AUTOSCALERS, address).catch(warned('its autoscaler is not shown'));
  const autoscaler = autoscalerSchema.safeParse(raw).data;
  if (!autoscaler) return undefined;
  const config = await readConfigMap(reader, knativeNamespace, CONFIG_AUTOSCALER).catch(
    warned("Knative's defaults stand in for unset values"),
  );
  return viewAutoscaler(autoscaler, config ?? {}, reader.now);
}
