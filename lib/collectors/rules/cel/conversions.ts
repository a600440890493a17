import { celEnv, celFunc, CelScalar, isCelError, objectType } from '@bufbuild/cel';
import type { CelFunc, CelType, CelValue } from '@bufbuild/cel';
import { SECOND } from '../../../base/duration.ts';
import { timeSchema } from '../../../kube/objects/fields.ts';
import { TIMESTAMP } from './check.ts';

// Where the library departs from CEL, it makes up a value, and mostly one that makes an object look old.

const { DOUBLE, INT, STRING, UINT } = CelScalar;
const TIME: CelType = objectType(TIMESTAMP);
const library = celEnv().funcs;

function convert(name: string, value: CelValue): CelValue {
  const result = library.find(name)?.call(0, undefined, [value]);
  if (result === undefined || isCelError(result)) throw new Error(result?.message);
  return result;
}

function fromText(name: string, type: CelType, isValid: (text: string) => boolean): CelFunc {
  return celFunc(name, [STRING], type, (text) => {
    if (!isValid(text)) throw new Error(`${name}() cannot read this text`);
    return convert(name, text);
  });
}

/** These take the place of the library's own. */
export const CONVERSIONS: readonly CelFunc[] = [
  // It counts in milliseconds, which puts every Unix time in January 1970.
  celFunc<[typeof INT], CelType>('timestamp', [INT], TIME, (seconds) => convert('timestamp', seconds * BigInt(SECOND))),
  // It takes empty text for zero, and 30 February for a day in March.
  fromText('timestamp', TIME, (text) => timeSchema.safeParse(text).success),
  fromText('duration', objectType('google.protobuf.Duration'), (text) => /\d/.test(text)),
  fromText('int', INT, (text) => /^[+-]?\d+$/.test(text)),
  fromText('uint', UINT, (text) => /^\d+$/.test(text)),
  fromText('double', DOUBLE, (text) => /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i.test(text)),
];
