import { guardsOf } from '../../collectors/verdict.ts';
import type { Verdict } from '../../collectors/verdict.ts';

/** The last moment that a `Date` can hold. An annotation can name a later one. */
const END_OF_TIME = 8.64e15;
const MOST_LOOKS_AHEAD = 4;

/** When the last guard on a kept object lapses, if time alone ends them all. */
export function eligibleAt(verdict: Verdict): number | undefined {
  const latest = Math.max(...guardsOf(verdict).map(({ until }) => until ?? Infinity));
  return Math.abs(latest) <= END_OF_TIME ? latest : undefined;
}

export interface Forecast {
  /** When the object would go, if nothing else changes. */
  goesAt: number | undefined;
  /** What would hold it after its present guards have lapsed. */
  later: { at: number; verdict: Verdict }[];
}

/** Guards hide what lies behind them, so the object is judged again for the moment at which they lapse. */
export async function forecast(verdict: Verdict, verdictAt: (time: number) => Promise<Verdict>): Promise<Forecast> {
  const later: Forecast['later'] = [];
  for (let at = eligibleAt(verdict); at !== undefined && later.length < MOST_LOOKS_AHEAD;) {
    const next = await verdictAt(at + 1);
    if (next.decision === 'change') return { goesAt: at, later };
    later.push({ at, verdict: next });
    at = eligibleAt(next);
  }
  return { goesAt: undefined, later };
}
