// The floor: the requests of a sweep, from a bare client that is told what to delete and decides nothing.
// Plain JavaScript, so that no loader adds to its time.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { connect } from 'node:http2';
import { constants, gunzipSync } from 'node:zlib';

const WINDOW = 32 * 1024 * 1024;

const { url, ca, token, concurrency, stages, deletes } = JSON.parse(readFileSync(process.argv[2], 'utf8'));
const session = connect(url, { ca, settings: { initialWindowSize: WINDOW } });
await once(session, 'connect');
session.setLocalWindowSize(WINDOW);

function send({ method = 'GET', path, accept = 'application/json', body }) {
  const headers = { ':method': method, ':path': path, accept, 'accept-encoding': 'gzip' };
  const type = body && { 'content-type': 'application/json' };
  const stream = session.request({ ...headers, ...type, authorization: `Bearer ${token}` }, { endStream: !body });
  if (body) stream.end(body);
  return new Promise((resolve, reject) => {
    const chunks = [];
    let isGzip = false;
    stream.on('response', (head) => (isGzip = head['content-encoding'] === 'gzip'));
    stream.on('data', (chunk) => chunks.push(chunk)).on('error', reject);
    stream.on('end', () => resolve({ bytes: Buffer.concat(chunks), isGzip }));
  });
}

/** The continue token leads a page in JSON and in protobuf, so only the first bytes are unpacked. */
async function read({ path, accept, limits }) {
  for (let next = ''; next !== undefined;) {
    if (next && limits.length > 0) path = path.replace(/limit=\d+/, `limit=${limits.shift()}`);
    const { bytes, isGzip } = await send({ path: next ? `${path}&continue=${next}` : path, accept });
    const head = isGzip ? gunzipSync(bytes.subarray(0, 1024), { finishFlush: constants.Z_SYNC_FLUSH }) : bytes;
    next = /eyJ2Ijoi[\w-]+/.exec(head.toString('latin1', 0, 512))?.[0];
  }
}

async function inParallel(requests, make) {
  const queue = requests.values();
  const work = async () => {
    for (const each of queue) await make(each);
  };
  await Promise.all(Array.from({ length: concurrency }, work));
}

const lease = '/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/kubesweep';
const rewrite = ({ bytes }) => send({ method: 'PUT', path: lease, body: bytes.toString() });

for (const stage of stages) await inParallel(stage, read);
const held = await rewrite(await send({ path: lease }));
await inParallel(deletes, send);
await rewrite(held);
session.destroy();
