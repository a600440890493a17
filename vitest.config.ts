import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';

const ALL_TESTS = 'test/**/*.test.ts';
const UNIT_TESTS = 'test/**/*.unit.test.ts';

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
      { test: { ...shared, name: 'unit', include: [UNIT_TESTS], env: { KUBESWEEP_UNIT_TEST: '1' } } },
      {
        test: {
          ...shared,
          name: 'integration',
          include: [ALL_TESTS],
          exclude: [UNIT_TESTS],
          globalSetup: ['test/support/vitest/global-setup.ts'],
        },
      },
      {
        test: {
          ...shared,
          name: 'relay',
          include: ['test/apply/{faults,races}.test.ts'],
          env: { KUBESWEEP_TEST_VIA: 'relay' },
          globalSetup: ['test/support/vitest/global-setup.ts'],
        },
      },
    ],
  },
});
