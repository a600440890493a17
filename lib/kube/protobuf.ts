import { PbfReader } from 'pbf';

// Decodes only the fields that a sweep reads, into the shape that JSON gives them.
// The field numbers are those of k8s.io/apimachinery's generated.proto, which never change.

const MAGIC = Buffer.from('k8s\0');

/** Of `kubesweep/`, however it was capitalized, and of `serving.knative.dev/no-gc`. */
const MARK_INITIALS = [...Buffer.from('kKs')];

interface Envelope {
  kind: string;
  raw?: Uint8Array;
}

interface OwnerFields {
  apiVersion?: string;
  kind?: string;
  name?: string;
  uid?: string;
  controller?: boolean;
}

interface ManagedFieldsEntry {
  manager?: string | undefined;
  time?: string | undefined;
  subresource?: string | undefined;
}

interface Metadata {
  name?: string;
  namespace?: string | undefined;
  uid?: string;
  resourceVersion?: string;
  generation?: number;
  creationTimestamp?: string | undefined;
  deletionTimestamp?: string | undefined;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  ownerReferences?: OwnerFields[];
  finalizers?: string[];
  managedFields?: ManagedFieldsEntry[];
}

interface Decoded {
  kind: string;
  metadata: Metadata & { continue?: string };
  items?: { metadata: Metadata }[];
}

/** pbf's own way with text takes several times the memory, and most of a list is short texts. */
class Reader extends PbfReader {
  readonly #bytes: Buffer;

  constructor(bytes: Uint8Array) {
    super(bytes);
    this.#bytes = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  }

  override readString(): string {
    const length = this.readVarint();
    return this.#bytes.toString('utf8', this.pos, (this.pos += length));
  }
}

type FieldReader<T> = (field: number, into: T, reader: PbfReader) => void;

/** Reads a `PartialObjectMetadata` or a list of them. Of any other kind it gives the name alone. */
export function decodeProtobuf(body: Buffer, form: 'brief' | 'stub'): unknown {
  if (!body.subarray(0, MAGIC.length).equals(MAGIC)) throw new Error('not Kubernetes protobuf');
  const outer = new Reader(body.subarray(MAGIC.length));
  const envelope = outer.readFields<Envelope>(readEnvelope, { kind: '' });
  // Unlike JSON, a list that was cut short would still decode.
  if (!envelope.raw || outer.pos !== outer.length) throw new Error('truncated protobuf');

  const readObject: FieldReader<{ metadata: Metadata }> = (field, object, reader) => {
    if (field === 1) reader.readMessage(form === 'stub' ? readStub : readBrief, object.metadata);
  };
  const readList: FieldReader<Decoded> = (field, list, reader) => {
    if (field === 1) reader.readMessage(readListMeta, list.metadata);
    else if (field === 2) list.items?.push(reader.readMessage(readObject, { metadata: {} }));
  };
  const { kind } = envelope;
  const content = new Reader(envelope.raw);
  if (kind === 'PartialObjectMetadataList') return content.readFields(readList, { kind, metadata: {}, items: [] });
  const decoded: Decoded = { kind, metadata: {} };
  return kind === 'PartialObjectMetadata' ? content.readFields(readObject, decoded) : decoded;
}

/** From the first bytes of a `PartialObjectMetadataList`, whose own metadata comes before its items. */
export function decodeContinueToken(start: Buffer): string | undefined {
  const { kind, raw } = new Reader(start.subarray(MAGIC.length)).readFields<Envelope>(readEnvelope, { kind: '' });
  if (kind !== 'PartialObjectMetadataList' || !raw) return undefined;
  const content = new Reader(raw);
  if (content.nextField() !== 1) return undefined;
  const metadata = content.readMessage<Decoded['metadata']>(readListMeta, {});
  return content.pos <= content.length ? metadata.continue : undefined;
}

function readEnvelope(field: number, envelope: Envelope, reader: PbfReader): void {
  if (field === 1) reader.readMessage(readTypeMeta, envelope);
  else if (field === 2) envelope.raw = reader.readBytes();
}

function readTypeMeta(field: number, typeMeta: { kind: string }, reader: PbfReader): void {
  if (field === 2) typeMeta.kind = reader.readString();
}

function readListMeta(field: number, metadata: Decoded['metadata'], reader: PbfReader): void {
  if (field === 2) metadata.resourceVersion = reader.readString();
  else if (field === 3) metadata.continue = reader.readString();
}

function readStub(field: number, metadata: Metadata, reader: PbfReader): void {
  if (field === 1) metadata.name = reader.readString();
  else if (field === 3) metadata.namespace = readOptionalText(reader);
  else if (field === 5) metadata.uid = reader.readString();
  else if (field === 9) metadata.deletionTimestamp = readTime(reader);
  else if (field === 11 && mayBeMark(reader)) readEntryInto((metadata.labels ??= {}), reader);
  else if (field === 12 && mayBeMark(reader)) readEntryInto((metadata.annotations ??= {}), reader);
  else if (field === 13) (metadata.ownerReferences ??= []).push(reader.readMessage(readOwner, {}));
  else if (field === 14) (metadata.finalizers ??= []).push(reader.readString());
}

function readBrief(field: number, metadata: Metadata, reader: PbfReader): void {
  if (field === 6) metadata.resourceVersion = reader.readString();
  else if (field === 7) metadata.generation = reader.readVarint(true);
  else if (field === 8) metadata.creationTimestamp = readTime(reader);
  else if (field === 11) readEntryInto((metadata.labels ??= {}), reader);
  else if (field === 12) readEntryInto((metadata.annotations ??= {}), reader);
  else if (field === 17) (metadata.managedFields ??= []).push(reader.readMessage(readWrite, {}));
  else readStub(field, metadata, reader);
}

/** Looks at the first letter of an entry's key, and reads nothing. Most of a pod's metadata is in entries that are no marks. */
function mayBeMark(reader: PbfReader): boolean {
  const { pos } = reader;
  // The entry's length, the key's tag and the key's length come first.
  for (let skipped = 0; skipped < 3; skipped += 1) reader.readVarint();
  const initial = reader.buf[reader.pos];
  reader.pos = pos;
  return initial !== undefined && MARK_INITIALS.includes(initial);
}

function readOwner(field: number, owner: OwnerFields, reader: PbfReader): void {
  if (field === 1) owner.kind = reader.readString();
  else if (field === 3) owner.name = reader.readString();
  else if (field === 4) owner.uid = reader.readString();
  else if (field === 5) owner.apiVersion = reader.readString();
  else if (field === 6) owner.controller = reader.readBoolean();
}

function readWrite(field: number, write: ManagedFieldsEntry, reader: PbfReader): void {
  if (field === 1) write.manager = readOptionalText(reader);
  else if (field === 4) write.time = readTime(reader);
  else if (field === 8) write.subresource = readOptionalText(reader);
}

function readEntryInto(map: Record<string, string>, reader: PbfReader): void {
  const { key, value } = reader.readMessage(readEntry, { key: '', value: '' });
  map[key] = value;
}

function readEntry(field: number, entry: { key: string; value: string }, reader: PbfReader): void {
  if (field === 1) entry.key = reader.readString();
  else if (field === 2) entry.value = reader.readString();
}

/** Protobuf sends an empty text where JSON leaves the field out. */
function readOptionalText(reader: PbfReader): string | undefined {
  return reader.readString() || undefined;
}

/** An empty message is what JSON gives as null. */
function readTime(reader: PbfReader): string | undefined {
  return reader.readMessage<{ text?: string }>(readSeconds, {}).text;
}

function readSeconds(field: number, time: { text?: string }, reader: PbfReader): void {
  if (field === 1) time.text = new Date(reader.readVarint(true) * 1000).toISOString();
}
