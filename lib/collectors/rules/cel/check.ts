import { isCelError, plan } from '@bufbuild/cel';
import type { CelEnv } from '@bufbuild/cel';
import { InputError } from '../../../base/errors.ts';
import { childrenOf, parseSyntax } from './syntax.ts';
import type { Expr, Syntax } from './syntax.ts';

// The library finds these faults only when it evaluates, and so only in a cluster that has such an object.

export const TIMESTAMP = 'google.protobuf.Timestamp';
/** Any type: that of an object's field. */
export const DYN = 'dyn';

/** The names of the types that a node can have. */
type Types = readonly string[];
type Variables = ReadonlyMap<string, Types>;
type Call = Extract<Expr['exprKind'], { case: 'callExpr' }>['value'];

const TYPE_NAMES = ['bool', 'int', 'uint', 'double', 'string', 'bytes', 'list', 'map', 'null_type', 'type'];
const GLOBALS: Variables = new Map([
  ['object', ['map']],
  ['now', [TIMESTAMP]],
  ...TYPE_NAMES.map((name): [string, Types] => [name, ['type']]),
]);
const CONSTANTS: Readonly<Record<string, string>> = {
  boolValue: 'bool',
  int64Value: 'int',
  uint64Value: 'uint',
  doubleValue: 'double',
  stringValue: 'string',
  bytesValue: 'bytes',
  nullValue: 'null_type',
};
const LOGIC = new Set(['_&&_', '_||_', '@not_strictly_false']);

/** What an expression can give. It throws at the first variable, function or constant that cannot work. */
export function check(env: CelEnv, { root, placeOf }: Syntax): Types {
  const refuse = ({ id }: Expr, message: string): never => {
    throw new InputError(`${placeOf(id)}: ${message}`);
  };

  const typesOf = (node: Expr | undefined, variables: Variables): Types => {
    if (!node) return [DYN];
    const { exprKind } = node;
    if (exprKind.case === 'comprehensionExpr') {
      const { iterVar, iterRange, accuVar, accuInit, loopStep, result } = exprKind.value;
      typesOf(iterRange, variables);
      const inner = new Map([...variables, [iterVar, [DYN]], [accuVar, typesOf(accuInit, variables)]]);
      typesOf(loopStep, inner);
      return typesOf(result, inner);
    }
    const operands = childrenOf(node).map((child) => typesOf(child, variables));
    switch (exprKind.case) {
      case 'identExpr':
        return (
          variables.get(exprKind.value.name) ??
          refuse(node, `unknown variable ${exprKind.value.name}; a rule has object and now, and text needs quotes`)
        );
      case 'constExpr':
        return [CONSTANTS[exprKind.value.constantKind.case ?? ''] ?? DYN];
      case 'selectExpr':
        return [exprKind.value.testOnly ? 'bool' : DYN];
      case 'listExpr':
        return ['list'];
      case 'structExpr':
        return exprKind.value.messageName ? refuse(node, `unknown type ${exprKind.value.messageName}`) : ['map'];
      case 'callExpr':
        return typesOfCall(node, exprKind.value, operands);
      default:
        return [DYN];
    }
  };

  const typesOfCall = (node: Expr, call: Call, operands: readonly Types[]): Types => {
    const name = call.function.replace(/^[_@]|_$/g, '');
    if (call.function === '_[_]') return [DYN];
    if (call.function === '_?_:_') return operands.slice(1).flat();
    if (LOGIC.has(call.function))
      return operands.every((types) => canBe(types, 'bool'))
        ? ['bool']
        : refuse(node, `${name} needs true or false on both sides`);
    if (name === 'has') refuse(node, 'has() takes a field, as in has(object.status); for a key, write "key" in a map');

    const overloads = [...(env.funcs.find(call.function) ?? refuse(node, `unknown function ${name}`))];
    const fitting = overloads.filter(({ target, arguments: own }) => {
      const wanted = target ? [target, ...own] : own;
      const isSameShape = Boolean(target) === Boolean(call.target) && wanted.length === operands.length;
      return isSameShape && wanted.every((type, at) => canBe(operands[at] ?? [], type.name));
    });
    if (fitting.length === 0) refuse(node, `${name} cannot take (${operands.map(([type]) => type).join(', ')})`);
    const fault = faultOfConstants(env, node, call);
    return fault ? refuse(node, fault) : fitting.map(({ result }) => result.name);
  };

  return typesOf(root, GLOBALS);
}

export function canBe(types: Types, wanted: string): boolean {
  return wanted === DYN || types.includes(DYN) || types.includes(wanted);
}

/** Tries a call that would fail on every object alike, such as `duration("1d")` or a pattern that is none. */
function faultOfConstants(env: CelEnv, node: Expr, call: Call): string | undefined {
  if (call.args.length === 0 || call.args.some(({ exprKind }) => exprKind.case !== 'constExpr')) return undefined;
  if (call.target && call.function !== 'matches') return undefined;
  const result = plan(env, {
    ...node,
    exprKind: { case: 'callExpr', value: { ...call, target: call.target && parseSyntax('""').root } },
  })();
  if (!isCelError(result)) return undefined;
  return call.function === 'duration' ? `${result.message}; the largest unit is h, as in "72h"` : result.message;
}
