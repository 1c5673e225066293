import { existsSync, readFileSync, rmSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import protobuf from 'protobufjs';
import { afterAll, afterEach, beforeAll, expect, it } from 'vitest';
import {
  MAX_ITEM_CHARACTERS,
  MAX_RECORDS,
  MAX_REQUEST_BYTES,
  MAX_VALUE_DEPTH,
  MAX_VALUES,
  MIB,
} from '../../../server/ingest/limits.js';
import { jsonLines, otlpSpan, send, toProtobuf, traceRequest, upload } from '../../support/otlp.js';
import { startProcess } from '../../support/process.js';
import { scratchFolder } from '../../support/server.js';

const HEAP_MB = 768;
const RESIDENT_MB = 2048;
const GZIP = { 'content-encoding': 'gzip' };
const PROTOBUF = { 'content-type': 'application/x-protobuf' };

let server: Awaited<ReturnType<typeof startProcess>>;
beforeAll(async () => {
  const env = { NODE_OPTIONS: `--max-old-space-size=${HEAP_MB}` };
  server = await startProcess({ dataDir: scratchFolder(), env });
});
afterEach(() => {
  expect(server.output.stderr).toBe('');
  // Buffers lie outside the heap, and only Linux tells their peak.
  const status = `/proc/${server.pid}/status`;
  if (!existsSync(status)) return;
  expect(Number(/VmHWM:\s*(\d+)/.exec(readFileSync(status, 'utf8'))![1]) / 1024).toBeLessThan(RESIDENT_MB);
});
afterAll(async () => {
  await server.kill();
  rmSync(server.dataDir, { recursive: true });
});

const post = (body: object | string | Buffer, headers = {}) =>
  send(`${server.otlpUrl}/v1/traces`, body, headers);
const field = (number: number, bytes: Uint8Array) =>
  Buffer.from(
    protobuf.Writer.create()
      .uint32(number * 8 + 2)
      .bytes(bytes)
      .finish(),
  );
const traceId = (n: number) => String(n).padStart(32, '0');
const withValue = (n: number, value: object) =>
  traceRequest(otlpSpan({ traceId: traceId(n), attributes: [{ key: 'value', value }] }));
const storedValue = async (n: number) =>
  (await server.api.get(`/api/traces/${traceId(n)}`)).spans[0].attributes.value;

/** Gzip members may follow one another, so a huge body is made without being held. */
function packed(before: string, filler: string, bytes: number, after: string) {
  const whole = gzipSync(Buffer.alloc(MIB, filler));
  const rest = Buffer.alloc(bytes % MIB, filler);
  const middle = [...Array(Math.floor(bytes / MIB)).fill(whole), gzipSync(rest)];
  return Buffer.concat([gzipSync(before), ...middle, gzipSync(after)]);
}

/** `value` as JSON of exactly `size` bytes, with its text FILL stretched to make that up. */
function stretched(value: object, size: number, after = '') {
  const [head, tail] = JSON.stringify(value).split('FILL');
  const length = size - head.length - tail.length;
  return { length, body: packed(head, 'x', length, tail + after) };
}

it('stores a request that inflates to 64 MiB, and refuses one byte more', async () => {
  const { body, length } = stretched(withValue(1, { stringValue: 'FILL' }), MAX_REQUEST_BYTES);
  expect(await post(body, GZIP)).toMatchObject({ status: 200, json: {} });
  expect((await storedValue(1)).length).toBe(length);

  const over = stretched(withValue(2, { stringValue: 'FILL' }), MAX_REQUEST_BYTES + 1).body;
  for (const refused of [over, packed('', ' ', 4096 * MIB, '')]) {
    expect(await post(refused, GZIP)).toMatchObject({
      status: 413,
      json: { message: expect.stringContaining('more than 64 MiB') },
    });
  }
});

it('stores a value nested to the limit, and skips a deeper one but not its span', async () => {
  const nested = (depth: number) =>
    `${'{"arrayValue":{"values":['.repeat(depth)}{"intValue":1}${']}}'.repeat(depth)}`;
  const request = (n: number, depth: number) =>
    JSON.stringify(withValue(n, { deep: 0 })).replace('{"deep":0}', nested(depth));

  expect((await post(request(3, MAX_VALUE_DEPTH))).json).toEqual({});
  expect(JSON.stringify(await storedValue(3))).toBe(
    `${'['.repeat(MAX_VALUE_DEPTH)}1${']'.repeat(MAX_VALUE_DEPTH)}`,
  );
  for (const depth of [MAX_VALUE_DEPTH + 1, 200_000]) {
    const { json } = await post(request(depth, depth));
    expect(json.partialSuccess.errorMessage).toContain('"value" was skipped');
    expect(await storedValue(depth)).toBeUndefined();
  }
});

it('stores as many records as the limit, and refuses one more', async () => {
  const request = (n: number, events: number) =>
    toProtobuf('traces', traceRequest(otlpSpan({ traceId: traceId(n), events: Array(events).fill({}) })));
  expect((await post(request(4, MAX_RECORDS - 1), PROTOBUF)).status).toBe(200);
  expect((await post(request(5, MAX_RECORDS), PROTOBUF)).status).toBe(413);
});

it('takes as many values as the limit, and refuses one more', async () => {
  const list = (marks: number) =>
    `{"padding":[${'{},'.repeat(MAX_VALUES / 2 - 5)}0${',0'.repeat(marks - MAX_VALUES + 8)}]}`;
  expect((await post(list(MAX_VALUES))).status).toBe(200);
  expect((await post(list(MAX_VALUES + 1))).json.message).toContain('more than 5,000,000 values');

  const items = (count: number) => {
    const value = field(5, Buffer.alloc(2 * count, Buffer.of(0x0a, 0)));
    return field(1, field(1, field(1, field(2, value))));
  };
  expect((await post(items(MAX_VALUES - 1), PROTOBUF)).status).toBe(200);
  expect((await post(items(MAX_VALUES), PROTOBUF)).status).toBe(413);
});

it('refuses a small file that would unfold into millions of values, even inside a text', async () => {
  const [head, tail] = JSON.stringify(withValue(6, { stringValue: '[FILL{}]' })).split('FILL');
  const body = packed(head, '{}, ', 60 * MIB, tail);
  expect((await post(body, GZIP)).status).toBe(413);
  expect((await upload(server, body)).json.error).toContain('more than 20,000,000 values');
});

const NO_CONVERSATION = expect.stringContaining('No conversation was found');

it('imports a line of 256 MiB, and skips a longer one but not the next', async () => {
  const line = { ...withValue(7, { intValue: 7 }), padding: 'FILL' };
  const next = `\n${jsonLines(withValue(8, { intValue: 8 }))}`;
  expect((await upload(server, stretched(line, MAX_ITEM_CHARACTERS, next).body)).json).toMatchObject({
    spans: 2,
    warnings: [NO_CONVERSATION],
  });
  expect((await upload(server, stretched(line, MAX_ITEM_CHARACTERS + 1, next).body)).json).toMatchObject({
    spans: 1,
    warnings: [NO_CONVERSATION, expect.stringContaining('Line 1: This value is longer than 256 MiB')],
  });
});

it('imports a file larger than its heap', async () => {
  const line = stretched({ ...withValue(9, { intValue: 9 }), padding: 'FILL' }, 8 * MIB, '\n').body;
  const { json } = await upload(server, Buffer.concat(Array(100).fill(line)));
  expect(json).toMatchObject({ spans: 100, warnings: [NO_CONVERSATION] });
});
