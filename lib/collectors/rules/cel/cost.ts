import { celFunc, CelScalar, isCelList, isCelMap } from '@bufbuild/cel';
import type { CelFunc, CelValue } from '@bufbuild/cel';
import { RE2JS } from '@bufbuild/re2';
import { getOrAdd } from '../../../base/collections.ts';
import { costOfCompiling, sizeOfPattern } from './patterns.ts';
import { childrenOf } from './syntax.ts';
import type { Expr } from './syntax.ts';

/** What one expression may spend on one object. It is counted and not timed, so a verdict is the same on any machine. */
const MOST_COST = 100_000;
export const TOO_COSTLY = `it costs more than the limit of ${MOST_COST}; let it look at fewer values, or give matches() a smaller pattern`;
const CHARACTERS_PER_UNIT = 20;
/** The library loads the zone anew for each call such as `getHours("Europe/Paris")`. */
const COST_OF_TIME_ZONE = 100;

// No expression can name these.
const [WEIGH, STEP] = ['@weigh', '@step'];
/** The library gives these their operands unevaluated. Their work does not grow with the operands. */
const LAZY = new Set(['_&&_', '_||_', '_?_:_', '_[_]', '@not_strictly_false']);

interface Matcher {
  test: (text: string) => boolean;
}

/** The library has no limit of its own, so calls that charge for the work are put into the expression. */
export class Meter {
  readonly funcs: CelFunc[] = [
    celFunc(WEIGH, [CelScalar.DYN], CelScalar.DYN, (value) => {
      this.#weigh(value);
      return value;
    }),
    celFunc(STEP, [CelScalar.INT, CelScalar.DYN], CelScalar.DYN, (cost, value) => {
      this.#spend(Number(cost));
      return value;
    }),
  ];
  /** What `matches` runs on. The library's own would compile the pattern anew for every text, and at no charge. */
  readonly re2 = {
    compile: (pattern: string): Matcher => getOrAdd(this.#matchers, pattern, () => this.#compile(pattern)),
  };
  /** Kept for one evaluation only, since a matcher grows with the texts that it has seen. */
  readonly #matchers = new Map<string, Matcher>();
  #spent = 0;

  /** `||` can swallow the error of a call that went over, so ask this too. */
  get isExhausted(): boolean {
    return this.#spent > MOST_COST;
  }

  reset(): void {
    this.#spent = 0;
    this.#matchers.clear();
  }

  #compile(pattern: string): Matcher {
    this.#spend(costOfCompiling(pattern));
    const compiled = RE2JS.compile(pattern);
    const size = sizeOfPattern(pattern);
    return {
      test: (text) => {
        this.#spend((size * text.length) / CHARACTERS_PER_UNIT);
        return compiled.test(text);
      },
    };
  }

  #weigh(value: CelValue): void {
    const length = typeof value === 'string' || value instanceof Uint8Array ? value.length : 0;
    this.#spend(1 + length / CHARACTERS_PER_UNIT);
    if (isCelList(value) || isCelMap(value)) for (const inner of value.values()) this.#weigh(inner);
  }

  #spend(cost: number): void {
    this.#spent += cost;
    if (this.isExhausted) throw new Error(TOO_COSTLY);
  }
}

/** Makes each call pay for the size of its operands, and each turn of a loop for the size of its body. */
export function addCharges(node: Expr): void {
  const { exprKind } = node;
  const size = sizeOf(node);
  childrenOf(node).forEach(addCharges);
  if (exprKind.case === 'callExpr' && !LAZY.has(exprKind.value.function)) {
    const call = exprKind.value;
    call.target &&= weighed(call.target);
    call.args = call.args.map(weighed);
    if (call.function.startsWith('get')) call.args = call.args.map((zone) => charged(COST_OF_TIME_ZONE, zone));
  } else if (exprKind.case === 'comprehensionExpr' && exprKind.value.loopCondition) {
    const loop = exprKind.value;
    loop.iterRange &&= weighed(loop.iterRange);
    loop.loopCondition &&= charged(size, loop.loopCondition);
  }
}

/** A loop's own result so far was paid for as it grew. */
function weighed(node: Expr): Expr {
  const isAccumulator = node.exprKind.case === 'identExpr' && node.exprKind.value.name.startsWith('@');
  return isAccumulator ? node : callOf(node, WEIGH, [node]);
}

function charged(cost: number, node: Expr): Expr {
  const constant: Expr = {
    ...node,
    exprKind: {
      case: 'constExpr',
      value: { $typeName: 'cel.expr.Constant', constantKind: { case: 'int64Value', value: BigInt(cost) } },
    },
  };
  return callOf(node, STEP, [constant, node]);
}

function callOf(at: Expr, name: string, args: Expr[]): Expr {
  return { ...at, exprKind: { case: 'callExpr', value: { $typeName: 'cel.expr.Expr.Call', function: name, args } } };
}

function sizeOf(node: Expr): number {
  return childrenOf(node).reduce((sum, child) => sum + sizeOf(child), 1);
}
