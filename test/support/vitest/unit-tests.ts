import { join } from 'node:path';
import { build, type Plugin } from 'esbuild';

/** Every server, program and browser that a test starts is started through one of these. */
const STARTERS = ['test/support/net.ts', 'test/support/process.ts', 'test/render/browser.ts'];

/** Follows imports within `test/` alone, and lets the bundler drop what an index file offers but a test does not use. */
const testCodeOnly = (root: string): Plugin => ({
  name: 'test-code-only',
  setup(bundler) {
    bundler.onResolve({ filter: /^\./ }, ({ path, resolveDir, kind }) => {
      if (kind === 'entry-point') return undefined;
      const file = join(resolveDir, path);
      return { path: file, external: !file.startsWith(join(root, 'test/')), sideEffects: false };
    });
  },
});

/**
 * The test files that start nothing, by what they import, so a new file needs no special name and no place in a list.
 * While some test does not compile, the bundler says where and none is found, which leaves them all to the other project.
 */
export async function findUnitTests(root: string, pattern: string): Promise<string[]> {
  const bundles = await build({
    absWorkingDir: root,
    entryPoints: [pattern],
    outdir: 'unwritten',
    write: false,
    bundle: true,
    format: 'esm',
    platform: 'node',
    packages: 'external',
    plugins: [testCodeOnly(root)],
    metafile: true,
    logLevel: 'error',
  }).catch(() => undefined);
  return Object.values(bundles?.metafile.outputs ?? {})
    .filter(({ inputs }) => STARTERS.every((starter) => !(starter in inputs)))
    .flatMap(({ entryPoint }) => entryPoint ?? []);
}
