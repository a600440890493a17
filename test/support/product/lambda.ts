import { randomUUID } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { arnOf } from '../aws/protocol.ts';
import { tempDir } from '../cleanup.ts';
import { start } from '../process.ts';
import { safeEnvironment } from './environment.ts';
import { builtFile, type LaunchOptions } from './launch.ts';

export type HandlerName = 'sweep' | 'discover' | 'worker' | 'summarize';

export interface InvokeOptions extends LaunchOptions {
  /** Lambda's timeout. Default: 900 seconds. */
  timeoutMs?: number;
  /** The account in the function's ARN. Default: the local AWS's own. */
  account?: string;
  memoryMb?: number;
  /** A program and its first arguments, which are to start Node: one that sets a limit, say. */
  launcher?: string[];
}

export interface Invocation<Result> {
  /** Undefined where there is an `error`. */
  result?: Result;
  error?: { errorType: string; errorMessage: string; trace?: string };
  /** The lines of stdout, then of stderr, that are JSON objects. */
  logs: Record<string, unknown>[];
  stdout: string;
  stderr: string;
  /** In bytes. These four are NaN where the process died. */
  peakRss: number;
  initMs: number;
  durationMs: number;
  cpuMs: number;
}

const RUNTIME = fileURLToPath(new URL('lambda-runtime.mjs', import.meta.url));

function jsonLines(text: string): Record<string, unknown>[] {
  return text.split('\n').flatMap((line) => {
    try {
      return line.startsWith('{') ? [JSON.parse(line) as Record<string, unknown>] : [];
    } catch {
      return [];
    }
  });
}

/** Runs a built handler once, from a cold start, in a process of its own. */
export async function invoke<Result = unknown>(
  name: HandlerName,
  event?: unknown,
  options: InvokeOptions = {},
): Promise<Invocation<Result>> {
  const { timeoutMs = 900_000, account = '111111111111', memoryMb = 512, nodeArgs = [] } = options;
  const functionName = `kubesweep-test-${name}`;
  const env = await safeEnvironment({
    AWS_LAMBDA_FUNCTION_NAME: functionName,
    AWS_LAMBDA_FUNCTION_MEMORY_SIZE: String(memoryMb),
    ...options.env,
  });
  const context = {
    functionName,
    functionVersion: '$LATEST',
    invokedFunctionArn: arnOf('lambda', { account, region: env.AWS_REGION ?? '' }, `function:${functionName}`),
    memoryLimitInMB: String(memoryMb),
    awsRequestId: randomUUID(),
    logGroupName: `/aws/lambda/${functionName}`,
    logStreamName: 'test',
  };
  const outcomeFile = join(tempDir('invocation'), 'outcome.json');
  const handlerUrl = pathToFileURL(builtFile(name, options.dist)).href;
  const input = JSON.stringify({ handlerUrl, event, context, timeoutMs, outcomeFile });

  const [program, ...args] = [...(options.launcher ?? []), process.execPath, ...nodeArgs, RUNTIME];
  // The runtime keeps the deadline itself; this one is for a handler that blocks its event loop.
  const running = start(program, args, {
    env,
    input,
    cwd: env.HOME,
    timeoutMs: timeoutMs + 30_000,
  });
  const { code, signal, stdout, stderr } = await running.done;
  const outcome = existsSync(outcomeFile)
    ? (JSON.parse(readFileSync(outcomeFile, 'utf8')) as Partial<Invocation<Result>>)
    : { error: { errorType: 'Runtime.ExitError', errorMessage: `Ended with ${code ?? signal}: ${stderr}` } };
  return {
    peakRss: NaN,
    initMs: NaN,
    durationMs: NaN,
    cpuMs: NaN,
    ...outcome,
    logs: jsonLines(`${stdout}\n${stderr}`),
    stdout,
    stderr,
  };
}
