import { partsOf } from '../../base/advice.ts';
import type { Advice } from '../../base/advice.ts';
import { groupBy } from '../../base/collections.ts';
import { clusterId } from '../../contract/cluster.ts';
import type { SeenBlockage } from '../../contract/status.ts';
import { qualifiedName } from '../../kube/objects/meta.ts';
import { accountLabel } from '../account.ts';
import { Commands } from '../commands.ts';
import type { Setup } from '../commands.ts';
import type { Run } from '../run.ts';
import type { News } from '../status/news.ts';

export interface Alert {
  subject: string;
  text: string;
}

/** Where a message is read, and how text is kept from acting there. */
export interface Medium {
  mostBytes: number;
  /** For names and messages, which a cluster's users may have written. */
  foreign: (text: string) => string;
  /** For our own sentences, which may quote a name. */
  prose: (text: string) => string;
  /** For a command that holds such a name. It must do the same afterwards. */
  command: (text: string) => string;
  wrap: (alert: Alert) => Alert;
}

/** Foreign text must not start a line that passes for ours, nor hide or reorder any. */
export function oneLine(text: string): string {
  return text.replaceAll(/[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}]+/gu, ' ');
}

export const PLAIN_TEXT: Medium = {
  // SNS takes 262,144.
  mostBytes: 250_000,
  foreign: oneLine,
  prose: oneLine,
  command: (text) => text,
  wrap: (alert) => alert,
};

/** One message for all the news. What needs a person comes first, since the end may be cut. */
export function alertFor(
  news: readonly News[],
  run: Pick<Run, 'runId' | 'sweeps'>,
  setup: Setup,
  medium: Medium,
): Alert {
  const clusters = new Map(run.sweeps.map(({ target: { identity } }) => [clusterId(identity), identity]));
  const paragraphs = news
    .toSorted((a, b) => Number(isDown(b)) - Number(isDown(a)) || Number(isBlocked(b)) - Number(isBlocked(a)))
    .map((each) => new Paragraph(each, new Commands(setup, clusters.get(each.id)), medium).lines());
  const footer = footerOf(run.runId, new Commands(setup));
  const text = [...fitted(paragraphs, medium.mostBytes - Buffer.byteLength(footer)), footer].join('\n\n');
  return medium.wrap({ subject: subjectOf(news), text });
}

function isDown({ ready }: News): boolean {
  return ready.at(-1)?.status === 'False';
}

function isBlocked({ blocked }: News): boolean {
  return Boolean(blocked.at(-1)?.overdue);
}

/** A subject takes no control characters and under 100 others, so nothing from a cluster goes into it. */
function subjectOf(news: readonly News[]): string {
  const counts = {
    'not ready': news.filter(isDown),
    blocked: news.filter(isBlocked),
    recovered: news.filter((each) => each.ready.length > 0 && !isDown(each)),
    unblocked: news.filter((each) => each.blocked.length > 0 && !isBlocked(each)),
  };
  const parts = Object.entries(counts).flatMap(([words, { length }]) => (length > 0 ? `${length} ${words}` : []));
  return `kubesweep: ${parts.join(', ')}`;
}

function footerOf(runId: string, commands: Commands): string {
  const pause = commands.pause();
  return [
    `The whole fleet:\n  ${commands.status()}`,
    `All that run ${runId} found and did:\n  ${commands.report(runId)}`,
    pause ? `To stop all sweeping:\n  ${pause}` : 'No pause binds this run. To stop it, stop whatever starts it.',
  ].join('\n');
}

/** Whole lines only, so that no command is ever cut short. */
function fitted(paragraphs: readonly string[][], mostBytes: number): string[] {
  const fitting: string[] = [];
  let bytes = 0;
  for (const lines of paragraphs) {
    const kept = lines.filter((line) => (bytes += Buffer.byteLength(line) + 2) <= mostBytes);
    if (kept.length === lines.length) fitting.push(kept.join('\n'));
    else if (kept.length > 1) fitting.push([...kept, '  (cut short)'].join('\n'));
  }
  const rest = paragraphs.length - fitting.length;
  return rest > 0 ? [...fitting, `And ${rest} more.`] : fitting;
}

/** The news of one cluster or account. */
class Paragraph {
  readonly #news: News;
  readonly #commands: Commands;
  readonly #medium: Medium;
  #usesKubectl = false;

  constructor(news: News, commands: Commands, medium: Medium) {
    this.#news = news;
    this.#commands = commands;
    this.#medium = medium;
  }

  lines(): string[] {
    const { kind, id, ready, blocked } = this.#news;
    const lines = [...ready.flatMap((each) => this.#ready(each)), ...blocked.flatMap((each) => this.#blocked(each))];
    const addContext = this.#usesKubectl && this.#commands.addContext();
    if (addContext) lines.push(`To give kubectl that context, in the cluster's account: ${this.#quoted(addContext)}`);
    const title = kind === 'Account' ? accountLabel(id) : `cluster ${this.#medium.foreign(id)}`;
    return [title, ...lines.map((line) => `  ${line}`)];
  }

  #ready({ status, reason, message, lastTransitionTime, isReminder, ...fix }: News['ready'][number]): string[] {
    if (status === 'True') return [`Ready again at ${lastTransitionTime}`];
    return [
      `${isReminder ? 'Still not ready, since' : 'Not ready at'} ${lastTransitionTime} (${reason}): ${this.#medium.foreign(message)}`,
      ...(fix.hint ? [`Fix: ${this.#hint(fix)}`] : []),
    ];
  }

  #blocked({ overdue, blockedFor, objects, seenAt }: SeenBlockage): string[] {
    if (overdue === 0) return [`Unblocked at ${seenAt}: nothing has been blocked for ${blockedFor} or more`];
    const steps = [...groupBy(objects, (object) => this.#hint(object, object.namespace))];
    const explain = objects.map((object) => this.#commands.explain(object)).find(Boolean);
    return [
      `Blocked at ${seenAt}: ${overdue} ${overdue === 1 ? 'object' : 'objects'}, for ${blockedFor} or more`,
      ...steps.flatMap(([step, like]) => [
        ...like.map(({ kind, since, reason, message, ...object }) =>
          this.#medium.foreign(`- ${kind} ${qualifiedName(object)}, since ${since} (${reason}): ${message}`),
        ),
        ...(step ? [`  Next: ${step}`] : []),
      ]),
      ...(overdue > objects.length ? [`- and ${overdue - objects.length} more`] : []),
      ...(explain ? [`To ask about one: ${this.#quoted(explain)}`] : []),
    ];
  }

  #hint(advice: Advice, namespace?: string): string {
    const parts = partsOf(this.#commands.complete(advice, namespace));
    this.#usesKubectl ||= parts.some(({ text, isCommand }) => isCommand && text.includes('kubectl '));
    return parts.map(({ text, isCommand }) => (isCommand ? this.#quoted(text) : this.#medium.prose(text))).join('');
  }

  #quoted(command: string): string {
    return `\`${this.#medium.command(command)}\``;
  }
}
