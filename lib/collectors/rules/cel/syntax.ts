import { parse } from '@bufbuild/cel';
import * as z from 'zod';
import { InputError } from '../../../base/errors.ts';

export type Expr = NonNullable<ReturnType<typeof parse>['expr']>;

export interface Syntax {
  root: Expr;
  /** Where a node stands in the expression, in words. */
  placeOf: (id: bigint | undefined) => string;
}

const syntaxErrorSchema = z.object({
  rawMessage: z.string(),
  location: z.object({ start: z.object({ offset: z.number() }) }),
});

export function parseSyntax(source: string): Syntax {
  const placeAt = (offset: number): string => {
    // The parser counts the blanks before a token as part of it.
    const start = offset + Math.max(source.slice(offset).search(/\S/), 0);
    const lines = source.slice(0, start).split('\n');
    return `line ${lines.length}, column ${(lines.at(-1)?.length ?? 0) + 1} of the expression`;
  };
  try {
    const { expr, sourceInfo } = parse(source);
    if (expr) return { root: expr, placeOf: (id) => placeAt(sourceInfo?.positions[String(id)] ?? 0) };
  } catch (error) {
    const fault = syntaxErrorSchema.safeParse(error).data;
    if (fault) {
      const what = fault.rawMessage.replace(/ but expecting .*/s, '');
      throw new InputError(`${placeAt(fault.location.start.offset)}: not valid CEL from here on (${what})`);
    }
  }
  throw new InputError(`${placeAt(0)}: nested too deeply, or not valid CEL`);
}

export function childrenOf({ exprKind }: Expr): Expr[] {
  const present = (...nodes: (Expr | undefined)[]): Expr[] => nodes.filter((node) => node !== undefined);
  switch (exprKind.case) {
    case 'selectExpr':
      return present(exprKind.value.operand);
    case 'callExpr':
      return present(exprKind.value.target, ...exprKind.value.args);
    case 'listExpr':
      return exprKind.value.elements;
    case 'structExpr':
      return exprKind.value.entries.flatMap(({ keyKind, value }) =>
        present(keyKind.case === 'mapKey' ? keyKind.value : undefined, value),
      );
    case 'comprehensionExpr': {
      const { iterRange, accuInit, loopCondition, loopStep, result } = exprKind.value;
      return present(iterRange, accuInit, loopCondition, loopStep, result);
    }
    default:
      return [];
  }
}
