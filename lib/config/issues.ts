import type * as z from 'zod';
import { unique } from '../base/collections.ts';
import type { Path } from './document.ts';

const MOST_TOLD = 100;

/** One line for each of a schema's complaints, led by its place. */
export function describeIssues(error: z.ZodError, place: (path: Path) => string): string[] {
  const complaints = error.issues.flatMap((issue) => {
    if (issue.code !== 'unrecognized_keys') return [issue];
    const messages = issue.message.split('\n');
    return issue.keys.map((key, at) => ({ path: [...issue.path, key], message: messages[at] }));
  });
  const told = unique(complaints.slice(0, MOST_TOLD).map(({ path, message }) => `${place(path)}: ${message}`));
  return complaints.length > MOST_TOLD ? [...told, `and ${complaints.length - MOST_TOLD} more`] : told;
}
