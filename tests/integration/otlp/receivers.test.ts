import { once } from 'node:events';
import { request } from 'node:http';
import { connect } from 'node:net';
import { gzipSync } from 'node:zlib';
import { status as grpcStatus } from '@grpc/grpc-js';
import { describe, expect, it, onTestFinished } from 'vitest';
import { Channel } from '../../../server/util/channel.js';
import { AppError } from '../../../server/util/errors.js';
import { MAX_REFUSALS } from '../../../server/ingest/activity.js';
import { decodePayload } from '../../../server/ingest/otlp/decode/index.js';
import { Ingest, type ReceiverOptions } from '../../../server/ingest/index.js';
import { MAX_BYTES_IN_FLIGHT, MAX_REQUEST_BYTES } from '../../../server/ingest/limits.js';
import { authorize } from '../../../server/ingest/otlp/receive/authorize.js';
import { callGrpc } from '../../support/grpc.js';
import { gate } from '../../support/loopback.js';
import { logRequest, otlpSpan, readProto, send, toProtobuf, traceRequest } from '../../support/otlp.js';

const PROTOBUF = { 'content-type': 'application/x-protobuf' };
const TRACES = '/opentelemetry.proto.collector.trace.v1.TraceService/Export';
const GOOD = traceRequest(otlpSpan());
const HALF_GOOD = traceRequest(otlpSpan(), otlpSpan({ name: 'bad', spanId: 'ab' }));

/** A request of `size` bytes, all in a field that readers ignore. */
function padding(size: number) {
  const [bytes, length] = [Buffer.alloc(size), size - 5];
  bytes.set([15 * 8 + 2, ...[0, 7, 14].map((shift) => (length >> shift) | 128), length >> 21]);
  return bytes;
}

/** Real receivers and the real decoder, before a store that a test can hold up or break. */
async function startReceivers(options: Partial<ReceiverOptions> = {}) {
  const store = { calls: 0, beforeWriting: async () => {} };
  const ingest = new Ingest({
    notices: new Channel(),
    scores: { record: () => Promise.reject(new Error('These requests hold no scores')) },
    telemetry: {
      async ingest(payload) {
        store.calls++;
        await store.beforeWriting();
        const { batch, ...problems } = decodePayload(payload);
        return { spans: batch.spans.length, logs: batch.logs.length, sessionIds: [], ...problems };
      },
    },
  });
  onTestFinished(() => ingest.close());
  const { otlpUrl, grpcPort } = await ingest.listen({
    host: '127.0.0.1',
    otlpPort: 0,
    grpcPort: 0,
    ...options,
  });
  return {
    store,
    ingest,
    otlpUrl,
    grpcPort: grpcPort!,
    post: (path: string, body, headers?, method?) => send(otlpUrl + path, body, headers, method),
    call: (method: string, body: Buffer, token?: string) => callGrpc(grpcPort!, method, body, token),
  };
}

describe('over HTTP', () => {
  it('answers a success in the encoding of the request', async () => {
    const { post, ingest } = await startReceivers();
    const json = await post('/v1/traces', GOOD, { 'content-type': 'Application/JSON; charset=utf-8' });
    expect([json.status, json.headers['content-type'], String(json.bytes)]).toEqual([
      200,
      'application/json',
      '{}',
    ]);
    const zipped = gzipSync(toProtobuf('logs', logRequest({})));
    const binary = await post('/v1/logs', zipped, { ...PROTOBUF, 'content-encoding': 'gzip' });
    expect([binary.status, binary.headers['content-type'], binary.bytes.length]).toEqual([
      200,
      PROTOBUF['content-type'],
      0,
    ]);
    expect(ingest.status()).toMatchObject({ spans: 1, logs: 1, refusals: [] });
  });

  it("takes empty requests and Langfuse's path, and drops metrics", async () => {
    const { post, ingest, store } = await startReceivers();
    expect((await post('/v1/metrics', { resourceMetrics: [{}] })).json).toEqual({});
    expect(store.calls).toBe(0);
    expect((await post('/v1/traces', '', PROTOBUF)).status).toBe(200);
    expect((await post('/v1/traces', {})).json).toEqual({});
    expect(
      (await post('/api/public/otel/v1/traces', GOOD, { authorization: `Basic ${btoa('pk:sk')}` })).status,
    ).toBe(200);
    expect(ingest.status().spans).toBe(1);
  });

  it('reports a partial success', async () => {
    const { post, ingest } = await startReceivers();
    const errorMessage = expect.stringContaining('"bad"');
    expect((await post('/v1/traces', HALF_GOOD)).json).toEqual({
      partialSuccess: { rejectedSpans: '1', errorMessage },
    });
    expect((await post('/v1/logs', logRequest(7))).json.partialSuccess.rejectedLogRecords).toBe('1');
    const { bytes } = await post('/v1/traces', toProtobuf('traces', HALF_GOOD), PROTOBUF);
    expect(readProto('Response', bytes)).toEqual({ partialSuccess: { rejected: 1, errorMessage } });
    expect(ingest.status().refusals[0]).toMatchObject({ status: 200, count: 2, reason: errorMessage });
  });

  it.each([
    [400, 'not JSON', '/v1/traces', {}, 'POST'],
    [404, 'not at /traces', '/traces', {}, 'POST'],
    [405, 'POST, not PUT', '/v1/traces', {}, 'PUT'],
    [415, 'not "text/plain"', '/v1/traces', { 'content-type': 'text/plain' }, 'POST'],
    [415, 'not "zstd"', '/v1/traces', { 'content-encoding': 'zstd' }, 'POST'],
    [403, 'Web pages may not', '/v1/traces', { origin: 'https://page.example' }, 'POST'],
    [403, '"rebound.example" need a token', '/v1/traces', { host: 'rebound.example' }, 'POST'],
  ])('refuses with %i and a reason: %s', async (status, reason, path, headers, method) => {
    const { post, ingest } = await startReceivers();
    const message = expect.stringContaining(reason);
    expect(await post(path, '{', { 'user-agent': 'exporter/1', ...headers }, method)).toMatchObject({
      status,
      json: { message },
    });
    expect(ingest.status().refusals).toMatchObject([
      { status, path, reason: message, userAgent: 'exporter/1' },
    ]);
  });

  it('refuses protobuf with a protobuf status', async () => {
    const { status, bytes } = await (await startReceivers()).post('/v1/traces', 'nonsense', PROTOBUF);
    expect([status, readProto('Status', bytes)]).toEqual([
      400,
      { code: 3, message: expect.stringContaining('not an OTLP') },
    ]);
  });

  it('takes a body at the limit, and refuses one byte more', async () => {
    const { post } = await startReceivers();
    expect((await post('/v1/traces', padding(MAX_REQUEST_BYTES), PROTOBUF)).status).toBe(200);
    expect((await post('/v1/traces', padding(MAX_REQUEST_BYTES + 1), PROTOBUF)).status).toBe(413);
  });

  it('acknowledges only what is stored, and asks for a retry while it holds too much', async () => {
    const { post, store } = await startReceivers();
    const disk = gate();
    store.beforeWriting = () => disk.opened;
    const full = padding(MAX_REQUEST_BYTES);
    let answered = 0;
    const held = Array.from({ length: MAX_BYTES_IN_FLIGHT / MAX_REQUEST_BYTES }, () =>
      post('/v1/traces', full, PROTOBUF).finally(() => answered++),
    );
    await expect.poll(() => store.calls).toBe(held.length);
    expect(await post('/v1/traces', '1')).toMatchObject({ status: 503, headers: { 'retry-after': '1' } });
    expect(answered).toBe(0);
    disk.open();
    expect((await Promise.all(held)).map(({ status }) => status)).toEqual([200, 200, 200, 200]);
    expect((await post('/v1/traces', GOOD)).status).toBe(200);
  });

  it('stores nothing of a request whose sender leaves', async () => {
    const { otlpUrl, ingest, store } = await startReceivers();
    const headers = { 'content-type': 'application/json', expect: '100-continue' };
    const half = request(`${otlpUrl}/v1/traces`, { method: 'POST', headers }).on('error', () => {});
    await once(half, 'continue');
    half.write('{}', () => half.destroy());
    await expect.poll(() => ingest.status().refusals[0]?.reason).toContain('closed before');
    expect(store.calls).toBe(0);
  });
});

describe('over gRPC', () => {
  it('answers successes, partial successes and bad data', async () => {
    const { call } = await startReceivers();
    expect(await call(TRACES, toProtobuf('traces', GOOD))).toMatchObject({
      code: grpcStatus.OK,
      reply: { length: 0 },
    });
    expect(
      readProto('Response', (await call(TRACES, toProtobuf('traces', HALF_GOOD))).reply).partialSuccess
        .rejected,
    ).toBe(1);
    expect(await call(TRACES, Buffer.from('nonsense'))).toMatchObject({
      code: grpcStatus.INVALID_ARGUMENT,
      details: expect.stringContaining('not an OTLP protobuf request'),
    });
    expect((await call('/other.Service/Call', Buffer.alloc(0))).code).toBe(grpcStatus.UNIMPLEMENTED);
    const metrics = '/opentelemetry.proto.collector.metrics.v1.MetricsService/Export';
    expect((await call(metrics, Buffer.from('dropped'))).code).toBe(grpcStatus.OK);
  });

  it('takes a message at the limit, and refuses one byte more', async () => {
    const { call } = await startReceivers();
    expect((await call(TRACES, padding(MAX_REQUEST_BYTES))).code).toBe(grpcStatus.OK);
    expect((await call(TRACES, padding(MAX_REQUEST_BYTES + 1))).code).toBe(grpcStatus.RESOURCE_EXHAUSTED);
  });
});

it('asks for a retry on both transports when the store is busy', async () => {
  const { post, call, store } = await startReceivers();
  store.beforeWriting = () => Promise.reject(new AppError('unavailable', 'The disk is full.'));
  expect(await post('/v1/traces', GOOD)).toMatchObject({ status: 503, headers: { 'retry-after': '1' } });
  expect(await call(TRACES, Buffer.alloc(0))).toMatchObject({
    code: grpcStatus.UNAVAILABLE,
    details: 'The disk is full.',
  });
});

it('explains a sender that has the wrong port or expects TLS', async () => {
  const { otlpUrl, grpcPort, ingest } = await startReceivers();
  const reasons = () =>
    ingest
      .status()
      .refusals.map(({ reason }) => reason)
      .join('\n');
  const { port } = new URL(otlpUrl);
  await callGrpc(port, TRACES, Buffer.alloc(0));
  await expect.poll(reasons).toContain('gRPC was sent to the HTTP port');
  await expect(fetch(`https://127.0.0.1:${port}/v1/traces`)).rejects.toThrow();
  await expect.poll(reasons).toContain('no TLS');
  await expect(send(`http://127.0.0.1:${grpcPort}/v1/traces`, GOOD)).rejects.toThrow();
  await expect.poll(reasons).toContain('other than plain gRPC');
});

it('keeps the latest refusals', async () => {
  const { post, ingest } = await startReceivers();
  for (let n = 0; n <= MAX_REFUSALS; n++) await post(`/${n}`, {});
  const paths = ingest.status().refusals.map(({ path }) => path);
  expect([paths.length, paths[0], paths.at(-1)]).toEqual([MAX_REFUSALS, `/${MAX_REFUSALS}`, '/1']);
});

it('names the option to change when a port is taken', async () => {
  const { grpcPort } = await startReceivers();
  await expect(startReceivers({ otlpPort: grpcPort })).rejects.toThrow(/is taken.*--otlp-port/);
  await expect(startReceivers({ grpcPort })).rejects.toThrow(/is taken.*--grpc-port/);
});

it('closes with idle connections open', async () => {
  const { otlpUrl, grpcPort, ingest, post } = await startReceivers();
  await post('/v1/traces', GOOD);
  const idle = connect(grpcPort, '127.0.0.1').resume();
  await once(idle, 'connect');
  await ingest.close();
  await expect(send(`${otlpUrl}/v1/traces`, GOOD)).rejects.toThrow();
  await expect.poll(() => idle.destroyed).toBe(true);
});

describe('the ingest token', () => {
  it('is needed from everyone beyond loopback, as Bearer or as the password of Basic', async () => {
    const { post, call } = await startReceivers({ host: '0.0.0.0', ingestToken: 'se:cret' });
    const statusWith = async (authorization?: string) =>
      (await post('/v1/traces', GOOD, authorization && { authorization })).status;
    const attempts = [
      undefined,
      'Bearer wrong',
      `Basic ${btoa('se:cret')}`,
      'Bearer se:cret',
      `Basic ${btoa('any:se:cret')}`,
    ];
    expect(await Promise.all(attempts.map(statusWith))).toEqual([401, 401, 401, 200, 200]);
    expect((await call(TRACES, Buffer.alloc(0))).code).toBe(grpcStatus.UNAUTHENTICATED);
    expect((await call(TRACES, Buffer.alloc(0), 'se:cret')).code).toBe(grpcStatus.OK);
  });

  it('is not needed on loopback, except under another name, as behind a proxy', async () => {
    const { post } = await startReceivers({ ingestToken: 'secret' });
    const statusWith = async (headers: object) => (await post('/v1/traces', GOOD, headers)).status;
    const proxied = { host: 'otel.example' };
    const attempts = [
      {},
      { host: 'host.docker.internal:4318' },
      proxied,
      { ...proxied, authorization: 'Bearer secret' },
    ];
    expect(await Promise.all(attempts.map(statusWith))).toEqual([200, 200, 403, 200]);
  });

  it('keeps other machines out when none is set', () => {
    const from = (peer: string) => () => authorize({ host: '0.0.0.0' }, { host: 'localhost:4318' }, peer);
    expect(from('192.0.2.7')).toThrow('LOCKSTEP_INGEST_TOKEN');
    expect(from('::ffff:127.0.0.1')).not.toThrow();
  });
});
