import { messageOf } from '../../base/errors.ts';
import type { Setting } from '../../contract/setting.ts';
import { autoscalerSchema } from '../../kube/objects/knative.ts';
import { AUTOSCALERS } from '../../kube/objects/resources.ts';
import { getOrFind } from '../../kube/reads.ts';
import type { Background, Explained } from '../collector.ts';
import { CONFIG_AUTOSCALER, viewAutoscaler } from './autoscaler-view.ts';
import { CONFIG_GC } from './config-gc.ts';
import { readConfigGc, readConfigMap } from './config-map.ts';
import { DEFAULT_RETENTION, retentionOver } from './retention.ts';
import type { RevisionSettings } from './settings.ts';

export async function explainRevision(
  revision: Explained,
  settings: RevisionSettings,
): Promise<Background<RevisionSettings>> {
  const configGc = await readConfigGc(revision.reader, settings).catch(() => undefined);
  return {
    inherited: configGc && {
      origin: CONFIG_GC,
      values: configGc,
      effective: { ...settings, ...retentionOver(retentionOver(DEFAULT_RETENTION, configGc), settings) },
    },
    related: {
      key: 'autoscaler',
      values: await autoscalerOf(revision, settings),
      ifAbsent: 'It has no PodAutoscaler that could be read.',
    },
  };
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
