import { availableParallelism } from 'node:os';
import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';
import { findUnitTests } from './test/support/vitest/unit-tests.ts';

const ALL_TESTS = 'test/**/*.test.ts';
const unitTests = await findUnitTests(fileURLToPath(new URL('.', import.meta.url)), ALL_TESTS);

const shared = {
  setupFiles: ['test/support/vitest/setup.ts'],
  // So that a worker's files can share its modules and its API servers.
  isolate: false,
  testTimeout: 120_000,
  hookTimeout: 300_000,
};

export default defineConfig({
  test: {
    // A worker keeps a core busy, and its API servers take half a gigabyte. Set in a project, no flag could lower it.
    maxWorkers: Math.min(availableParallelism(), 4),
    projects: [
      { test: { ...shared, name: 'unit', include: unitTests } },
      {
        test: {
          ...shared,
          name: 'integration',
          include: [ALL_TESTS],
          exclude: unitTests,
          globalSetup: ['test/support/vitest/global-setup.ts'],
        },
      },
    ],
  },
});
