import { codeOf, Failure } from './errors.ts';

const FILES_HINT =
  'The limit is on our side. Raise the limit with `ulimit -n`, or sweep fewer clusters in one process.';
const MEMORY_HINT = 'The limit is on our side. Give kubesweep more memory, or sweep fewer clusters in one process.';

const RESOURCES = [
  { codes: ['EMFILE', 'ENFILE'], name: 'open files', hint: FILES_HINT },
  { codes: ['ENOMEM', 'ENOBUFS', 'Z_MEM_ERROR', 'ERR_MEMORY_ALLOCATION_FAILED'], name: 'memory', hint: MEMORY_HINT },
];

/** Tells an error that comes of this process's own limits from one of the network. Undefined for any other. */
export function ownLimitOf(error: unknown): Failure | undefined {
  // A name with several addresses fails with an error for each.
  if (error instanceof AggregateError) return error.errors.map(ownLimitOf).find(Boolean);
  const isAllocation = error instanceof RangeError && error.message.includes('allocation failed');
  const code = isAllocation ? 'ENOMEM' : (codeOf(error) ?? '');
  const resource = RESOURCES.find(({ codes }) => codes.includes(code));
  return (
    resource && new Failure(`kubesweep ran out of ${resource.name} (${code})`, { cause: error, hint: resource.hint })
  );
}
