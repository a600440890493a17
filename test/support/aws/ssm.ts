import { arnOf, AwsError, awkwardPage, json, unsupported, type Call, type HttpReply } from './protocol.ts';

export interface Place {
  account: string;
  region: string;
}

export interface Parameter {
  value: string;
  type: string;
  tier: string;
  version: number;
  before?: Parameter;
}

interface Input {
  Name?: string;
  Path?: string;
  Value?: string;
  Type?: string;
  Tier?: string;
  Overwrite?: boolean;
  Recursive?: boolean;
  WithDecryption?: boolean;
  MaxResults?: number;
  NextToken?: string;
  ParameterFilters?: { Key: string; Option?: string; Values?: string[] }[];
}

const invalid = (message: string) => new AwsError('ValidationException', message);

export class ParameterStore {
  readonly #places = new Map<string, Map<string, Parameter>>();
  readonly #home: Place;

  constructor(home: Place) {
    this.#home = home;
  }

  /** Stores a parameter with none of the service's checks. */
  put(name: string, value: string, options: Partial<Place & Pick<Parameter, 'type' | 'tier'>> = {}): void {
    const { type = 'String', tier = 'Standard' } = options;
    const put = { value, type, tier, version: (this.get(name, options)?.version ?? 0) + 1 };
    // Not enumerable, so that a test can compare the parameter whole.
    this.#in(options).set(name, Object.defineProperty(put, 'before', { value: this.get(name, options) }));
  }

  get(name: string, place: Partial<Place> = {}): Parameter | undefined {
    return this.#in(place).get(name);
  }

  delete(name: string, place: Partial<Place> = {}): void {
    this.#in(place).delete(name);
  }

  clear(): void {
    this.#places.clear();
  }

  handle(call: Call<Input>): HttpReply {
    const { Name = '', Path = '', Recursive, MaxResults = 10, NextToken, ParameterFilters = [] } = call.input;
    const all = [...this.#in(call)];
    switch (call.action) {
      case 'GetParameter': {
        const [name = '', version] = Name.split(':');
        let found = this.get(name, call);
        if (!found) throw new AwsError('ParameterNotFound', `Parameter ${Name} not found.`);
        const wanted = Number(version ?? found.version);
        while (found && found.version !== wanted) found = found.before;
        if (!found) throw new AwsError('ParameterVersionNotFound', `Parameter ${Name} not found.`);
        return json({ Parameter: view(call, name, found) });
      }
      case 'GetParametersByPath': {
        if (!Path.startsWith('/') || MaxResults > 10)
          throw invalid('Path must begin with /, and MaxResults be at most 10');
        const folder = Path.replace(/\/?$/, '/');
        const below = all.filter(
          ([name]) => name.startsWith(folder) && (Recursive || !name.includes('/', folder.length)),
        );
        const { items, next } = awkwardPage(below, NextToken, MaxResults);
        return json({ Parameters: items.map(([name, found]) => view(call, name, found)), NextToken: next });
      }
      case 'DescribeParameters': {
        const matches = (name: string) =>
          ParameterFilters.every(({ Key, Option, Values = [] }) => {
            if (Key !== 'Name') throw unsupported(`the filter ${Key}`);
            return Values.some((value) => (Option === 'BeginsWith' ? name.startsWith(value) : name === value));
          });
        const { items, next } = awkwardPage(
          all.filter(([name]) => matches(name)),
          NextToken,
          MaxResults,
        );
        const described = items.map(([name, { type, tier, version }]) => ({
          Name: name,
          Type: type,
          Tier: tier,
          Version: version,
        }));
        return json({ Parameters: described, NextToken: next });
      }
      case 'PutParameter':
        return json(this.#putChecked(call));
      default:
        throw unsupported(call.action);
    }
  }

  #putChecked({ input, account, region }: Call<Input>): object {
    const { Name = '', Value = '', Overwrite } = input;
    const old = this.get(Name, { account, region });
    const type = input.Type ?? old?.type;
    const bytes = Buffer.byteLength(Value);
    const needed = bytes > 4096 || old?.tier === 'Advanced' ? 'Advanced' : 'Standard';
    const tier = input.Tier === 'Intelligent-Tiering' ? needed : (input.Tier ?? old?.tier ?? 'Standard');
    const limit = tier === 'Advanced' ? 8192 : 4096;

    if (!/^[\w./-]+$/.test(Name) || /^\/?(aws|ssm)/i.test(Name)) throw invalid(`${Name} is not a valid name`);
    if (old && !Overwrite) throw new AwsError('ParameterAlreadyExists', 'The parameter already exists.');
    if (!type) throw invalid('A parameter type is required when you create a parameter.');
    if (bytes === 0 || bytes > limit) throw invalid(`${tier} tier parameters hold 1 to ${limit} characters.`);
    if (/\{\{.*\}\}/.test(Value)) throw invalid('A parameter value cannot nest another parameter.');
    if (old?.tier === 'Advanced' && tier !== 'Advanced') throw invalid('An advanced parameter cannot be downgraded.');
    this.put(Name, Value, { account, region, type, tier });
    return { Version: (old?.version ?? 0) + 1, Tier: tier };
  }

  #in({ account = this.#home.account, region = this.#home.region }: Partial<Place>): Map<string, Parameter> {
    const key = `${account}/${region}`;
    const parameters = this.#places.get(key) ?? new Map<string, Parameter>();
    this.#places.set(key, parameters);
    return parameters;
  }
}

function view(call: Call<Input>, name: string, { value, type, version }: Parameter): object {
  const sealed = type === 'SecureString' && !call.input.WithDecryption;
  return {
    Name: name,
    ARN: arnOf('ssm', call, `parameter${name}`),
    Type: type,
    Value: sealed ? `AQICAH${Buffer.from(value).toString('base64')}` : value,
    Version: version,
  };
}
