import { spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Readable } from 'node:stream';
import { isatty } from 'node:tty';
import * as z from 'zod';
import { untilAborted } from '../../base/abort.ts';
import { codeOf, describeMismatch, Failure } from '../../base/errors.ts';
import { parseJson } from '../../base/json.ts';
import { ownLimitOf } from '../../base/own-limits.ts';
import { terminalTurn } from '../../base/terminal-turn.ts';
import type { SignIn } from '../endpoint.ts';
import type { ClusterFields, Exec } from './entries.ts';
import { bearer, cachedCredentials } from './user-credentials.ts';
import type { UserCredentials } from './user-credentials.ts';

export interface ClusterInfo {
  cluster: ClusterFields;
  ca: string | undefined;
}

const EXTENSION = 'client.authentication.k8s.io/exec';
const MOST_OUTPUT_BYTES = 1024 * 1024;

const credentialSchema = z.object({
  status: z.object({
    token: z.string().nullish(),
    clientCertificateData: z.string().nullish(),
    clientKeyData: z.string().nullish(),
    expirationTimestamp: z.iso.datetime({ offset: true }).nullish(),
  }),
});

/** Runs a credential plugin as kubectl does: with our stderr, and with our stdin where that is a terminal. */
export async function pluginCredentials(exec: Exec, cluster: ClusterInfo, signIn: SignIn): Promise<UserCredentials> {
  const interactive = exec.interactiveMode !== 'Never' && isatty(0);
  if (exec.interactiveMode === 'Always' && !interactive) {
    throw new Error('its exec plugin has interactiveMode: Always, and standard input is not a terminal');
  }
  const spec = { ...(exec.provideClusterInfo && { cluster: describeCluster(cluster) }), interactive };
  const info = JSON.stringify({ kind: 'ExecCredential', apiVersion: exec.apiVersion, spec });
  const run = (): Promise<string> => outputOf(exec, info, interactive, signIn.signal);
  return cachedCredentials([exec, info], signIn, async () =>
    parseExecCredential(await (interactive ? terminalTurn(run) : run())),
  );
}

function describeCluster({ cluster, ca }: ClusterInfo): object {
  return {
    server: cluster.server,
    'tls-server-name': cluster['tls-server-name'],
    'insecure-skip-tls-verify': cluster['insecure-skip-tls-verify'] || undefined,
    'certificate-authority-data': ca && Buffer.from(ca).toString('base64'),
    'proxy-url': cluster['proxy-url'],
    'disable-compression': cluster['disable-compression'] || undefined,
    config: cluster.extensions.find(({ name }) => name === EXTENSION)?.extension ?? null,
  };
}

async function outputOf(exec: Exec, info: string, interactive: boolean, signal: AbortSignal): Promise<string> {
  signal.throwIfAborted();
  const { command, args, env, installHint } = exec;
  const child = spawn(command, args, {
    env: {
      ...process.env,
      ...Object.fromEntries(env.map(({ name, value }) => [name, value])),
      KUBERNETES_EXEC_INFO: info,
    },
    stdio: [interactive ? 'inherit' : 'ignore', 'pipe', 'inherit'],
  });
  try {
    await once(child, 'spawn');
    const [output] = await untilAborted(Promise.all([readOutput(child.stdout), once(child, 'close')]), signal);
    if (child.exitCode === 0) return output;
    throw new Error(`it ended with ${child.signalCode ?? `exit code ${child.exitCode}`}`);
  } catch (cause) {
    // Neither a plugin that ignores the signal nor a child of its own may keep this process alive.
    if (child.pid) child.kill();
    child.stdout?.destroy();
    child.unref();
    if (codeOf(cause) !== 'ENOENT')
      throw ownLimitOf(cause) ?? Failure.within(`its exec plugin ${command} failed`, cause);
    const hint = installHint?.trim() ?? 'Install it, or mend exec.command in the kubeconfig.';
    throw new Failure(`its exec plugin ${command} was not found`, { cause, hint });
  }
}

async function readOutput(stdout: Readable): Promise<string> {
  let output = '';
  for await (const chunk of stdout.setEncoding('utf8')) {
    output += String(chunk);
    if (output.length > MOST_OUTPUT_BYTES) throw new Error('it printed more than 1 MiB');
  }
  return output;
}

/** No error quotes the output, which may be a token. */
function parseExecCredential(output: string): UserCredentials {
  const json = parseJson(output);
  if (json === undefined) throw new Error('its exec plugin did not print JSON');
  const { data, error } = credentialSchema.safeParse(json);
  if (!data) throw new Error(`its exec plugin printed no ExecCredential: ${describeMismatch(error)}`);
  const { token, clientCertificateData: cert, clientKeyData: key, expirationTimestamp } = data.status;
  if (!cert !== !key || !(token || cert)) {
    throw new Error('its exec plugin must give a token, or a certificate with its key');
  }
  return {
    ...(token && { authorization: bearer(token) }),
    ...(cert && key && { cert, key }),
    ...(expirationTimestamp && { expiresAt: Date.parse(expirationTimestamp) }),
  };
}
