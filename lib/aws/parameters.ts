import {
  GetParameterCommand,
  paginateDescribeParameters,
  paginateGetParametersByPath,
  PutParameterCommand,
  SSMClient,
} from '@aws-sdk/client-ssm';
import type { GetParameterResult, ParameterMetadata } from '@aws-sdk/client-ssm';
import { InputError } from '../base/errors.ts';
import { STANDARD_TIER_BYTES, whyRefused } from './parameter-value.ts';
import { failedWith, OFTEN_THROTTLED } from './session.ts';
import type { AwsSession, CallOptions } from './session.ts';

export interface Parameter {
  name: string;
  value: string;
  /** Set for a SecureString that was read. */
  secureVersion?: number | undefined;
}

const THROTTLED_HINT =
  "Parameter Store allows an account 40 reads a second in a region. Lower the stack's `concurrency`, or turn on Parameter Store's higher throughput.";

function keyHint(action: string): string {
  return `A SecureString under your own key also needs ${action} on that key.`;
}

export class ParameterStore {
  readonly #session: AwsSession;
  readonly #client: SSMClient;

  constructor(session: AwsSession) {
    this.#session = session;
    this.#client = new SSMClient({ ...session.clientConfig(), ...OFTEN_THROTTLED });
  }

  /** Every parameter under a prefix, decrypted. */
  readAll(prefix: string): Promise<Parameter[]> {
    const hint = `Allow ssm:GetParametersByPath on parameter${prefix} and parameter${prefix}/*. ${keyHint('kms:Decrypt')}`;
    return this.#call(`read the parameters under ${prefix}`, hint, async (options) => {
      const parameters: Parameter[] = [];
      const query = { Path: prefix, Recursive: true, WithDecryption: true };
      for await (const page of paginateGetParametersByPath({ client: this.#client }, query, options)) {
        for (const { Name = '', Value = '', Type, Version } of page.Parameters ?? [])
          parameters.push({ name: Name, value: Value, secureVersion: Type === 'SecureString' ? Version : undefined });
      }
      return parameters;
    });
  }

  /** `NAME:VERSION` reads that version. */
  async read(name: string): Promise<string | undefined> {
    return (await this.#get(name))?.Value;
  }

  async write({ name, value }: Parameter): Promise<void> {
    const form = await this.check({ name, value });
    const command = new PutParameterCommand({ Name: name, Value: value, ...form, Overwrite: true });
    const hint = `Allow ssm:PutParameter on parameter${name}. ${keyHint('kms:Encrypt')}`;
    await this.#call(`write ${name}`, hint, (options) => this.#client.send(command, options));
  }

  /**
   * Throws where the value cannot be stored. Gives the type, key and tier that an existing parameter must keep: a
   * SecureString must not turn into plain text.
   */
  async check({ name, value }: Parameter): Promise<Pick<ParameterMetadata, 'Type' | 'KeyId' | 'Tier'>> {
    const { Type = 'String', Value: before = '' } = (await this.#get(name)) ?? {};
    const isLarge = [before, value].some((text) => Buffer.byteLength(text) > STANDARD_TIER_BYTES);
    // Asked only where it matters, so that `pause` needs as few rights as it can.
    const { KeyId, Tier } = (Type === 'SecureString' || isLarge ? await this.#describe(name) : undefined) ?? {};
    const refusal = whyRefused(name, value, Tier === 'Advanced');
    if (refusal) throw new InputError(refusal);
    return { Type, KeyId, Tier };
  }

  async #get(name: string): Promise<GetParameterResult['Parameter']> {
    const command = new GetParameterCommand({ Name: name, WithDecryption: true });
    const hint = `Allow ssm:GetParameter on parameter${name}. ${keyHint('kms:Decrypt')}`;
    try {
      return (await this.#call(`read ${name}`, hint, (options) => this.#client.send(command, options))).Parameter;
    } catch (error) {
      if (failedWith(error, 'ParameterNotFound', 'ParameterVersionNotFound')) return undefined;
      throw error;
    }
  }

  #describe(name: string): Promise<ParameterMetadata | undefined> {
    const query = { ParameterFilters: [{ Key: 'Name', Option: 'Equals', Values: [name] }] };
    return this.#call(`describe ${name}`, 'Allow ssm:DescribeParameters.', async (options) => {
      for await (const page of paginateDescribeParameters({ client: this.#client }, query, options)) {
        if (page.Parameters?.[0]) return page.Parameters[0];
      }
      return undefined;
    });
  }

  #call<T>(what: string, hint: string, send: (options: CallOptions) => Promise<T>): Promise<T> {
    return this.#session.call(what, hint, send, THROTTLED_HINT);
  }
}
