import { groupBy } from '../../base/collections.ts';
import { Duration } from '../../base/duration.ts';
import type { Problem } from '../../base/problem.ts';
import { duration, wholeNumber } from '../../base/values.ts';
import type { Meta } from '../../kube/objects/meta.ts';
import type { Family } from './family.ts';
import { floorOf } from './retention.ts';
import type { Floor, Retention, Strategy } from './retention.ts';

const A_DURATION = 'a duration such as 36h or 30d';

const ANNOTATIONS = [
  { key: 'kubesweep/min-non-active-revisions', raises: 'count', schema: wholeNumber(0), form: 'a whole number' },
  { key: 'kubesweep/retain-since-create-time', raises: 'sinceCreated', schema: duration, form: A_DURATION },
  { key: 'kubesweep/retain-since-last-active-time', raises: 'sinceActive', schema: duration, form: A_DURATION },
] as const;

/** An annotation that asks for at least as much as the policy retains. */
export interface RetentionExtension {
  key: string;
  raises: keyof Floor;
  value: number | Duration;
  /** Such as `Service web`. */
  origin: string;
}

export interface Extensions {
  /** For each annotation, the one that asks for most. */
  granted: RetentionExtension[];
  /** Those that cannot be parsed. They might ask for anything. */
  unreadable: Problem[];
  /** Those that do less than they say. */
  futile: Problem[];
}

/** The retention annotations of a Configuration and its Service, held against the policy. */
export function readExtensions(family: Family, retention: Retention, strategy: Strategy): Extensions {
  const { configuration, services } = family;
  const owners = [
    ...services.map(({ metadata }) => ({ origin: `Service ${metadata.name}`, metadata })),
    { origin: `Configuration ${configuration.metadata.name}`, metadata: configuration.metadata },
  ];
  const { maxNonActiveRevisions: max } = retention;
  const floor = floorOf(retention, strategy);
  const place = `in ${configuration.metadata.namespace}`;
  const extensions: Extensions = { granted: [], unreadable: [], futile: [] };

  for (const { key, raises, schema, form } of ANNOTATIONS) {
    let most: RetentionExtension | undefined;
    // Knative copies a Service's annotations to its Configuration, and the copy needs no warning of its own.
    for (const [text, [owner]] of groupBy(owners, ({ metadata }) => metadata.annotations[key])) {
      if (text === undefined || !owner) continue;
      const subject = `${key}: ${JSON.stringify(text.slice(0, 40))} on ${owner.origin} ${place}`;
      const value = schema.safeParse(text).data;
      if (value === undefined) {
        extensions.unreadable.push({
          message: `${subject} cannot be parsed, so all of its Revisions are kept`,
          hint: `Set the annotation to ${form}, or remove it.`,
        });
      } else if (amountOf(value) < floor[raises].amount) {
        extensions.futile.push({
          message: `${subject} has no effect, since revisions.${floor[raises].setting} retains more`,
          hint: 'An annotation can only keep more than the policy does. Raise it, or remove it.',
        });
      } else {
        const isCapped = typeof value === 'number' && max !== 'disabled' && value > max;
        if (isCapped) {
          extensions.futile.push({
            message: `${subject} is above revisions.maxNonActiveRevisions, so it counts as ${max}`,
          });
        }
        const extension = { key, raises, value: isCapped ? max : value, origin: owner.origin };
        if (!most || amountOf(extension.value) > amountOf(most.value)) most = extension;
      }
    }
    if (most) extensions.granted.push(most);

    const isAnnotated = ({ metadata }: { metadata: Meta }): boolean => key in metadata.annotations;
    const isMisplaced = owners.some(({ metadata }) => key in metadata.labels) || latestOf(family).some(isAnnotated);
    if (isMisplaced && !owners.some(isAnnotated)) {
      extensions.futile.push({
        message: `${key} has no effect where ${owners[0]?.origin} ${place} has it, as a label or in its template`,
        hint: 'Move it to metadata.annotations of the Service or Configuration itself.',
      });
    }
  }
  return extensions;
}

export function amountOf(value: number | Duration): number {
  return value instanceof Duration ? value.ms : value;
}

/** It carries the annotations of the present template. */
function latestOf({ configuration, revisions }: Family): Family['revisions'] {
  return revisions.filter(({ metadata }) => metadata.name === configuration.status.latestCreatedRevisionName);
}
