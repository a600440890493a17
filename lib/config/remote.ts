import { ParameterStore } from '../aws/parameters.ts';
import type { AwsSession } from '../aws/session.ts';
import { Cached } from '../base/cached.ts';
import { SECOND } from '../base/duration.ts';
import { Failure } from '../base/errors.ts';
import type { Config } from './config.ts';
import type { Source } from './document.ts';
import { parseParameters, parsePaused, pausedParameter } from './parameters.ts';
import type { Pause } from './parameters.ts';
import { verified } from './verify.ts';

/** Well inside the 10 seconds in which a pause must stop the writes. */
const PAUSED_MAX_AGE_MS = 4 * SECOND;
/** An answer may be as old as its call took, and that counts towards the 10 seconds too. */
const LONGEST_READ_MS = 5 * SECOND;
const MOST_READS = 3;

export interface StoredSource extends Source {
  /** Set for a SecureString. */
  secureVersion?: number | undefined;
}

export interface LoadedConfig {
  prefix: string;
  config: Config;
  parameters: Source[];
  /** For the writes that follow to ask again. */
  paused: Cached<boolean>;
}

/** The parameters under one prefix. */
export class RemoteConfig {
  readonly prefix: string;
  readonly parameters: ParameterStore;

  constructor(session: AwsSession, prefix: string) {
    this.prefix = prefix;
    this.parameters = new ParameterStore(session);
  }

  async read(): Promise<StoredSource[]> {
    const parameters = await this.parameters.readAll(this.prefix);
    return parameters.map(({ name, value, secureVersion }) => ({ origin: name, text: value, secureVersion }));
  }

  /** `file` takes the place of the policy. */
  async load(file?: Source): Promise<LoadedConfig> {
    const readAt = performance.now();
    const parameters = await this.read();
    const config = await verified(parseParameters(this.prefix, parameters, { file }));
    return { prefix: this.prefix, config, parameters, paused: this.watchPaused(config.paused ? undefined : readAt) };
  }

  async readPause(): Promise<Pause> {
    const origin = pausedParameter(this.prefix);
    return parsePaused({ origin, text: (await this.parameters.read(origin)) ?? 'false' }, Date.now());
  }

  /** `seenUnpausedAt` saves the first read. While `paused` cannot be read, nothing is written. */
  watchPaused(seenUnpausedAt?: number): Cached<boolean> {
    const read = async (): Promise<boolean> => {
      try {
        for (let reads = 0; reads < MOST_READS; reads += 1) {
          const askedAt = performance.now();
          const { paused } = await this.readPause();
          if (paused || performance.now() - askedAt <= LONGEST_READ_MS) return paused;
        }
        throw new Failure('Parameter Store answers too slowly', { hint: 'The next run tries again.' });
      } catch (error) {
        throw Failure.within('stopped, since it is not known whether kubesweep is paused', error);
      }
    };
    return new Cached(PAUSED_MAX_AGE_MS, read, false, seenUnpausedAt);
  }
}
