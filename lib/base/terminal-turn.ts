import pLimit from 'p-limit';

/** Runs one at a time the programs that may ask a person something. While `activeCount` is above 0, draw nothing. */
export const terminalTurn = pLimit(1);
