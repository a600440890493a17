import { eligibleAt } from '../../collectors/verdict.ts';
import type { Verdict } from '../../collectors/verdict.ts';

const MOST_LOOKS_AHEAD = 4;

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
