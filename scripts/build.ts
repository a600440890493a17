import { execFileSync } from 'node:child_process';
import fs from 'node:fs/promises';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import * as esbuild from 'esbuild';
import * as pageAssets from '../lib/render/page/assets.ts';
import { noticesFor } from './notices.ts';

const ROOT = fileURLToPath(new URL('..', import.meta.url));
const NOTICES = 'THIRD-PARTY-NOTICES.txt';

/** The page's script and stylesheet are files that their module reads. A bundle holds their text instead. */
const inlinePageAssets: esbuild.Plugin = {
  name: 'inline-page-assets',
  setup(bundler) {
    bundler.onLoad({ filter: /lib[/\\]render[/\\]page[/\\]assets\.ts$/ }, () => ({
      contents: JSON.stringify({ ...pageAssets }),
      loader: 'json',
    }));
  },
};

/** An `import` of node:http runs its getters, and from Node 22 one of them loads all of undici. A `require` runs none. */
const requireHttp: esbuild.Plugin = {
  name: 'require-http',
  setup(bundler) {
    const namespace = 'required';
    bundler.onResolve({ filter: /^(node:)?http$/ }, ({ kind }) =>
      kind === 'import-statement' ? { path: 'node:http', namespace, sideEffects: false } : undefined,
    );
    bundler.onLoad({ filter: /./, namespace }, () => ({ contents: "module.exports = require('node:http');" }));
  },
};

/** One file that people can read. CloudFormation takes a template's own code only as CommonJS. */
async function relayCode(format: 'cjs' | 'esm'): Promise<string> {
  const options = { absWorkingDir: ROOT, entryPoints: ['handlers/relay.ts'], target: 'node20.19', format };
  const { outputFiles } = await esbuild.build({ ...options, platform: 'node', bundle: true, write: false });
  return outputFiles.map(({ text }) => text).join('');
}

/** `notices` lists the licences of this bundle alone, so Lambda's zip holds none of the CLI's. */
async function bundle(outdir: string, entries: readonly string[], chunkFolder: string, notices: string): Promise<void> {
  const { metafile } = await esbuild.build({
    absWorkingDir: ROOT,
    entryPoints: entries.map((entry) => `handlers/${entry}.ts`),
    outdir,
    chunkNames: `${chunkFolder}/[name]-[hash]`,
    bundle: true,
    // What a run does not use is in a chunk that it never loads.
    splitting: true,
    format: 'esm',
    platform: 'node',
    target: 'node20.19',
    // The AWS SDK can be tree-shaken only as ES modules.
    mainFields: ['module', 'main'],
    // Names stay, so that a stack trace in a log can be read with no source map.
    minifyWhitespace: true,
    minifySyntax: true,
    legalComments: 'none',
    metafile: true,
    // wrap-ansi measures as our tables do. Its own choice builds an Intl.Segmenter on import, which slows every command's start.
    alias: { 'string-width': 'fast-string-width' },
    plugins: [inlinePageAssets, requireHttp],
    define: { RELAY_CODE: JSON.stringify(await relayCode('cjs')) },
    banner: {
      js: "import { createRequire as __createRequire } from 'node:module'; const require = __createRequire(import.meta.url);",
    },
  });
  const inputs = Object.values(metafile.outputs).flatMap((output) => Object.keys(output.inputs));
  await fs.writeFile(path.join(outdir, notices), await noticesFor(ROOT, inputs));
}

/** Writes the handlers and the CLI. They share no chunk, so that Lambda's zip can leave the CLI out. */
export async function build(outdir: string): Promise<void> {
  await Promise.all([
    bundle(outdir, ['sweep', 'discover', 'worker', 'summarize', 'index'], 'chunks', NOTICES),
    bundle(outdir, ['cli'], 'cli', `cli/${NOTICES}`),
  ]);
  await fs.writeFile(path.join(outdir, 'relay.js'), await relayCode('esm'));
  await fs.writeFile(path.join(outdir, 'package.json'), '{ "type": "module" }\n');
}

/** Declarations for the public entry points, and the few that those import. */
export async function buildTypes(outdir: string): Promise<void> {
  const folder = path.join(outdir, 'types');
  const compiler = path.join(ROOT, 'node_modules', 'typescript', 'bin', 'tsc');
  const emit = [
    '--noEmit',
    'false',
    '--declaration',
    '--emitDeclarationOnly',
    '--noCheck',
    '--rootDir',
    ROOT,
    '--outDir',
    folder,
  ];
  execFileSync(process.execPath, [compiler, '--project', ROOT, ...emit], { stdio: 'inherit' });

  const needed = new Set(['index', 'relay'].map((entry) => path.join(folder, 'handlers', `${entry}.d.ts`)));
  for (const file of needed) {
    for (const [, imported = ''] of (await fs.readFile(file, 'utf8')).matchAll(/from '(\.[^']+)\.ts'/g)) {
      needed.add(path.join(path.dirname(file), `${imported}.d.ts`));
    }
  }
  const contents = await Promise.all(
    [...needed].map(async (file) => ({ file, text: await fs.readFile(file, 'utf8') })),
  );
  await fs.rm(folder, { recursive: true });
  for (const { file, text } of contents) {
    await fs.mkdir(path.dirname(file), { recursive: true });
    await fs.writeFile(file, text.replaceAll(/(from '\.[^']+)\.ts'/g, "$1.js'"));
  }
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const dist = path.join(ROOT, 'dist');
  await fs.rm(dist, { recursive: true, force: true });
  await Promise.all([build(dist), buildTypes(dist)]);
}
