import { celFunc, CelScalar, isCelList, isCelMap } from '@bufbuild/cel';
import type { CelFunc, CelValue } from '@bufbuild/cel';
import { childrenOf } from './syntax.ts';
import type { Expr } from './syntax.ts';

/** What one expression may spend on one object. It is counted and not timed, so a verdict is the same on any machine. */
export const MOST_COST = 100_000;
const CHARACTERS_PER_UNIT = 20;

// No expression can name these.
const [WEIGH, STEP] = ['@weigh', '@step'];
/** The library gives these their operands unevaluated. Their work does not grow with the operands. */
const LAZY = new Set(['_&&_', '_||_', '_?_:_', '_[_]', '@not_strictly_false']);

/** The library has no limit of its own, so calls that charge for the work are put into the expression. */
export class Meter {
  readonly funcs: CelFunc[] = [
    celFunc(WEIGH, [CelScalar.DYN], CelScalar.DYN, (value) => {
      this.#weigh(value);
      return value;
    }),
    celFunc(STEP, [CelScalar.INT, CelScalar.DYN], CelScalar.DYN, (cost, goesOn) => {
      this.#spend(Number(cost));
      return goesOn;
    }),
  ];
  #spent = 0;

  /** `||` can swallow the error of a call that went over, so ask this too. */
  get isExhausted(): boolean {
    return this.#spent > MOST_COST;
  }

  reset(): void {
    this.#spent = 0;
  }

  #weigh(value: CelValue): void {
    const length = typeof value === 'string' || value instanceof Uint8Array ? value.length : 0;
    this.#spend(1 + length / CHARACTERS_PER_UNIT);
    if (isCelList(value) || isCelMap(value)) for (const inner of value.values()) this.#weigh(inner);
  }

  #spend(cost: number): void {
    this.#spent += cost;
    if (this.isExhausted) throw new Error('over the limit');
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
  } else if (exprKind.case === 'comprehensionExpr' && exprKind.value.loopCondition) {
    const loop = exprKind.value;
    const cost: Expr = {
      ...node,
      exprKind: {
        case: 'constExpr',
        value: { $typeName: 'cel.expr.Constant', constantKind: { case: 'int64Value', value: BigInt(size) } },
      },
    };
    loop.iterRange &&= weighed(loop.iterRange);
    loop.loopCondition &&= callOf(node, STEP, [cost, loop.loopCondition]);
  }
}

/** A loop's own result so far was paid for as it grew. */
function weighed(node: Expr): Expr {
  const isAccumulator = node.exprKind.case === 'identExpr' && node.exprKind.value.name.startsWith('@');
  return isAccumulator ? node : callOf(node, WEIGH, [node]);
}

function callOf(at: Expr, name: string, args: Expr[]): Expr {
  return { ...at, exprKind: { case: 'callExpr', value: { $typeName: 'cel.expr.Expr.Call', function: name, args } } };
}

function sizeOf(node: Expr): number {
  return childrenOf(node).reduce((sum, child) => sum + sizeOf(child), 1);
}
