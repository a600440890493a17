import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { condaEnvironment, hasMicromamba, start } from '../support/index.ts';

const WORKFLOWS = ['examples/github-workflow.yml', '.github/workflows/ci.yml'];

test('actionlint finds nothing in the workflows', async ({ skip }) => {
  skip(!hasMicromamba() && !process.env.CI, 'micromamba, which fetches actionlint, is not installed');
  const bin = await condaEnvironment('actionlint', ['actionlint=1.7.12']);
  const cwd = fileURLToPath(new URL('../..', import.meta.url));
  expect(await start(join(bin, 'actionlint'), WORKFLOWS, { cwd }).done).toMatchObject({ code: 0, stdout: '' });
});
