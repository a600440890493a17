import type { Problem } from '../base/problem.ts';

export const DIMENSIONS = ['workload', 'cause', 'node', 'namespace', 'cluster', 'kind'] as const;
export type Dimension = (typeof DIMENSIONS)[number];

/** The key of objects that have no node or namespace. */
export const NONE = '(none)';

export interface Count {
  key: string;
  count: number;
}

/** What some objects have in common: in each dimension, the commonest value, and how many values there are. */
export type Shares = Record<Dimension, Count & { values: number }>;

/** What `kubesweep top -o json` prints. */
export interface Top {
  by: Dimension;
  /** Largest first. */
  rows: Count[];
  /** For each row, in the same order. */
  details: { key: string; shares: Shares; days: Day[] }[];
  /** Oldest first. A day with nothing is left out. */
  days: (Day & { most: Count })[];
  errors: Problem[];
  warnings: Problem[];
}

/** In UTC: the day of a removal or, for what is still there, the day on which it became litter. */
export interface Day {
  day: string;
  count: number;
}
