/** How much of a deletion `restore` can bring back. */
export const UNDO_LEVELS = ['full', 'partial', 'none'] as const;
export type UndoLevel = (typeof UNDO_LEVELS)[number];

/** Where a store keeps its undo copies. */
export const UNDO_FOLDER = 'undo/';
