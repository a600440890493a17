import { faults } from '../../support/index.ts';
import type { Fault, ProxiedRequest } from '../../support/index.ts';
import { PASSING_FAULTS } from '../passing-faults.ts';
import type { Random } from '../random.ts';
import { isLease } from '../sandbox.ts';

/** No retry gets past these. */
const HARD_FAULTS: Fault[] = [
  faults.status(403),
  faults.expired(),
  { reply: { status: 404, headers: { 'content-type': 'text/plain' }, body: 'default backend - 404' } },
];

/** Breaks requests by chance, and keeps the evidence of which faults the sweep really met. */
export function saboteur(random: Random) {
  const unmet = new Set([...PASSING_FAULTS, ...HARD_FAULTS]);
  let dealt = new Map<ProxiedRequest, Fault>();

  /** Those that no sweep has met go first. */
  function choose(choices: Fault[]): Fault {
    const tried = [...dealt.values()];
    return choices.find((fault) => unmet.has(fault) && !tried.includes(fault)) ?? random.pick(choices);
  }

  return {
    unmet: () => [...unmet],
    strike(request: ProxiedRequest, hardOdds: number): Fault | undefined {
      // A Lease that could not be released would hold up the next sweep for a minute.
      const isHard = !isLease(request) && random.chance(hardOdds);
      if (isHard || random.chance(0.2)) dealt.set(request, choose(isHard ? HARD_FAULTS : PASSING_FAULTS));
      return dealt.get(request);
    },
    /** Takes the requests of a sweep that has ended. It met a hard fault that was its answer, or a passing one that it retried. */
    review(requests: ProxiedRequest[]) {
      for (const [request, fault] of dealt) {
        const later = requests.slice(requests.indexOf(request) + 1);
        const isRetried = later.some(({ method, url }) => method === request.method && url === request.url);
        if (HARD_FAULTS.includes(fault) ? request.status === fault.reply?.status : isRetried) unmet.delete(fault);
      }
      dealt = new Map();
    },
  };
}
