export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

const UNIT_MS: Readonly<Record<string, number>> = {
  ns: 1e-6,
  us: 1e-3,
  µs: 1e-3,
  μs: 1e-3,
  ms: 1,
  s: SECOND,
  m: MINUTE,
  h: HOUR,
  d: DAY,
  w: 7 * DAY,
};
const TERM = String.raw`(\d+(?:\.\d*)?|\.\d+)(ns|us|µs|μs|ms|s|m|h|d|w)`;
export const DURATION_SYNTAX = String.raw`\+?(0|(${TERM})+)`;
const WHOLE = new RegExp(`^${DURATION_SYNTAX}$`);
const TERMS = new RegExp(TERM, 'g');
/** Go counts nanoseconds in 64 bits. */
const LONGEST_MS = 2 ** 63 / 1e6;

export class Duration {
  readonly ms: number;

  constructor(ms: number) {
    this.ms = ms;
  }

  /** Go's form plus `d` and `w`. Never negative. */
  static parse(text: string): Duration | undefined {
    if (!WHOLE.test(text)) return undefined;
    let ms = 0;
    for (const [, amount, unit = ''] of text.matchAll(TERMS)) ms += Number(amount) * (UNIT_MS[unit] ?? Number.NaN);
    return ms <= LONGEST_MS ? new Duration(Math.round(ms)) : undefined;
  }

  /** Go's own form, which is all that Knative reads. */
  static parseGo(text: string): Duration | undefined {
    return /[dw]/.test(text) ? undefined : Duration.parse(text);
  }

  /** Exact, and read back by `parse`. */
  toString(): string {
    return terms(this.ms, ['d', 'h', 'm', 's', 'ms']).join('') || '0';
  }

  toJSON(): string {
    return this.toString();
  }
}

export type DurationOrDisabled = Duration | 'disabled';

/** An age for people: its largest unit, and the next smaller one. */
export function human(ms: number): string {
  const units = ms >= DAY ? ['d', 'h'] : ms >= HOUR ? ['h', 'm'] : ['m', 's'];
  return terms(Math.max(ms, 0), units).join('') || '0s';
}

/** In UTC, to the second. */
export function timeText(time: number): string {
  return new Date(time).toISOString().replace(/\.\d+/, '');
}

function terms(ms: number, units: readonly string[]): string[] {
  let rest = ms;
  return units.flatMap((unit) => {
    const size = UNIT_MS[unit] ?? Number.NaN;
    const amount = Math.floor(rest / size);
    rest -= amount * size;
    return amount > 0 ? [`${amount}${unit}`] : [];
  });
}
