import type { IncomingHttpHeaders } from 'node:http';

export type Service = 'ssm' | 'eks' | 'sts' | 'organizations' | 'sns' | 's3' | 'lambda';

export interface Call<Input = Record<string, unknown>> {
  service: Service;
  action: string;
  account: string;
  region: string;
  /** Named as in the SDK's commands. */
  input: Input;
}

export interface HttpRequest {
  method: string;
  url: URL;
  headers: IncomingHttpHeaders;
  body: Buffer;
}

export interface HttpReply {
  status?: number;
  headers?: Record<string, string>;
  body?: string | Buffer;
}

export class AwsError extends Error {
  readonly code: string;
  readonly status: number;

  constructor(code: string, message: string, status = 400) {
    super(message);
    this.code = code;
    this.status = status;
  }
}

export const unsupported = (what: string) => new AwsError('NotImplemented', `The local AWS does not offer ${what}`);

const PARTITIONS = { 'cn-': 'aws-cn', 'us-gov-': 'aws-us-gov', 'eusc-': 'aws-eusc' };

export function partitionOf(region: string): string {
  return Object.entries(PARTITIONS).find(([prefix]) => region.startsWith(prefix))?.[1] ?? 'aws';
}

export function arnOf(service: string, { region, account }: { region: string; account: string }, resource: string) {
  return `arn:${partitionOf(region)}:${service}:${region}:${account}:${resource}`;
}

export function json(body: object): HttpReply {
  return { headers: { 'content-type': 'application/json' }, body: JSON.stringify(body) };
}

export type Xml = string | number | boolean | undefined | Xml[] | { [name: string]: Xml };

function element(name: string, value: Xml): string {
  if (value === undefined) return '';
  if (Array.isArray(value)) return value.map((item) => element(name, item)).join('');
  if (typeof value !== 'object') {
    return `<${name}>${String(value).replaceAll('&', '&amp;').replaceAll('<', '&lt;')}</${name}>`;
  }
  const children = Object.entries(value).map(([child, inner]) => element(child, inner));
  return `<${name}>${children.join('')}</${name}>`;
}

export function xml(root: string, content: Xml): HttpReply {
  return { headers: { 'content-type': 'text/xml' }, body: element(root, content) };
}

export function queryResult(action: string, result: Xml): HttpReply {
  return xml(`${action}Response`, { [`${action}Result`]: result });
}

export function errorReply(service: string, { code, message, status }: AwsError): HttpReply {
  const fields = { Code: code, Message: message };
  if (service === 's3') return { status, ...xml('Error', fields) };
  if (service === 'sts' || service === 'sns') return { status, ...xml('ErrorResponse', { Error: fields }) };
  const reply = json({ __type: code, message });
  return { ...reply, status, headers: { ...reply.headers, 'x-amzn-errortype': code } };
}

/** Pages as the services may: the first page is empty yet carries a token, and so is the third. */
export function awkwardPage<T>(all: T[], token: string | undefined, size: number): { items: T[]; next?: string } {
  const [page = 0, offset = 0] = token?.split(':').map(Number) ?? [];
  if (Number.isNaN(page + offset)) throw new AwsError('InvalidNextToken', 'The token is not valid');
  const items = page === 0 || page === 2 ? [] : all.slice(offset, offset + size);
  const end = offset + items.length;
  return { items, next: end < all.length ? `${page + 1}:${end}` : undefined };
}
