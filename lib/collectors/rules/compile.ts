import { InputError } from '../../base/errors.ts';
import type { Evaluate } from './cel/program.ts';
import type { Rule } from './settings.ts';

export interface CompiledRule extends Omit<Rule, 'when' | 'since'> {
  when: Evaluate<boolean> | undefined;
  since: Evaluate<number> | undefined;
}

interface Compilation {
  rules: CompiledRule[];
  faults: { path: readonly PropertyKey[]; message: string }[];
}

/** CEL is a large library, so it is loaded only where a rule has an expression. */
export async function compileRules(written: readonly Rule[]): Promise<Compilation> {
  const cel = written.some(({ when, since }) => when ?? since) ? await import('./cel/program.ts') : undefined;
  const faults: Compilation['faults'] = [];
  const rules = written.map((rule, at) => {
    const compiled = <T>(key: 'when' | 'since', compile?: (source: string) => Evaluate<T>): Evaluate<T> | undefined => {
      const source = rule[key];
      try {
        return source === undefined ? undefined : compile?.(source);
      } catch (error) {
        if (!(error instanceof InputError)) throw error;
        faults.push({ path: [at, key], message: error.message });
        return undefined;
      }
    };
    return { ...rule, when: compiled('when', cel?.compileCondition), since: compiled('since', cel?.compileTime) };
  });
  return { rules: faults.length > 0 ? [] : rules, faults };
}
