import { once } from 'node:events';
import { createServer, request, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { brotliCompressSync, gunzipSync, gzipSync } from 'node:zlib';
import { afterAll, beforeAll, beforeEach, expect, it } from 'vitest';
import { WebSocket, WebSocketServer } from 'ws';
import { MAX_BODY_BYTES } from '../../server/agents/gateway/encodings.js';
import { recordingOf, startGateway, type TestGateway } from '../support/gateway.js';
import { gate, startLoopback } from '../support/loopback.js';

// What the gateway must not alter, checked on the bytes.

const RECORDING = recordingOf([[{ prompt: 'Be brief.' }]]);
const EDIT = { promptEdits: [{ find: 'brief', replace: 'kind' }] };
const ODD_MESSAGE = '{ "role": "user", "content": "caf\\u00e9 \\"{[,:\\\\" }';
const ODD_FIELDS = '"top_p":1.0,"seed":12345678901234567890,"logit_bias":{"9": 1, "2": -1}';
const callWith = (more = '') =>
  `{ "model": "gpt-4o", "messages": [{"role": "system", "content": "Be brief."}, ${ODD_MESSAGE}], ${ODD_FIELDS}${more} }\n`;
const USAGE = '"usage":{"prompt_tokens":11,"completion_tokens":3}';
const WHOLE = `{"choices":[{"message":{"role":"assistant","content":"Hé"},"finish_reason":"stop"}],${USAGE}}`;
const SSE = { 'content-type': 'text/event-stream' };

const streamOf = (withUsage: boolean) => {
  const rest = withUsage ? ',"usage":null' : '';
  return [
    `{"choices":[{"delta":{"content":"Hé ,\\"usage\\":null"}}]${rest}}`,
    `{"choices":[{"delta":{},"finish_reason":"stop"}]${rest}}`,
    ...(withUsage ? [`{"choices":[],${USAGE}}`] : []),
    '[DONE]',
  ]
    .map((data) => `data: ${data}\n\n`)
    .join('');
};

let received: { request: IncomingMessage; body: Buffer }[];
let answer: (response: ServerResponse, body: string) => unknown;
const upstream = createServer(async (request, response) => {
  const body = await buffer(request);
  received.push({ request, body });
  answer(response, body.toString());
});
let site: TestGateway;

beforeAll(async () => {
  await once(upstream.listen(0, '127.0.0.1'), 'listening');
  site = await startGateway(`http://127.0.0.1:${(upstream.address() as AddressInfo).port}`);
});
afterAll(async () => {
  await site.close();
  upstream.close().closeAllConnections();
});
beforeEach(() => {
  received = [];
  answer = (response) => response.end(WHOLE);
});

async function open(path: string, body?: string | Buffer, headers = {}, base = site.env.OPENAI_BASE_URL) {
  const sent = request(base + path, { method: body === undefined ? 'GET' : 'POST', headers }).end(body);
  return (await once(sent, 'response'))[0] as IncomingMessage;
}
async function send(...args: Parameters<typeof open>) {
  const response = await open(...args);
  return { status: response.statusCode, headers: response.headers, body: await buffer(response) };
}

it("passes the control's call and its answer as they are, and still reads the tokens", async () => {
  const packed = brotliCompressSync(WHOLE);
  answer = (response) =>
    response
      .writeHead(200, { 'content-encoding': 'br', 'set-cookie': ['a=1', 'b=2'], 'x-request-id': 'r1' })
      .end(packed);
  const body = gzipSync(callWith());
  const headers = { 'content-encoding': 'gzip', 'accept-encoding': 'gzip, br', 'X-Stainless-Lang': 'python' };
  const { play, of } = site.attach({}, RECORDING);
  const reply = await play(() => send('/chat/completions?api-version=1', body, headers));

  expect(received[0]!.body).toEqual(body);
  expect(received[0]!.request.url).toBe('/v1/chat/completions?api-version=1');
  expect(received[0]!.request.rawHeaders).toEqual(expect.arrayContaining(Object.entries(headers).flat()));
  expect(reply).toMatchObject({
    body: packed,
    headers: { 'set-cookie': ['a=1', 'b=2'], 'x-request-id': 'r1' },
  });
  expect(of('usage').at(-1).usage).toMatchObject({ inputTokens: 11, outputTokens: 3 });
});

it('keeps the text of every value that a variant does not change', async () => {
  await site
    .attach(EDIT, RECORDING)
    .play(() => send('/chat/completions', gzipSync(callWith()), { 'content-encoding': 'gzip' }));
  expect(received[0]!.request.headers['content-encoding']).toBeUndefined();
  expect(received[0]!.body.toString()).toBe(
    `{"model":"gpt-4o","messages":[{"role":"system","content":"Be kind."},${ODD_MESSAGE}],${ODD_FIELDS}}`,
  );
});

it('passes other routes, bodies that are not JSON, errors and redirects untouched', async () => {
  const { play } = site.attach({ ...EDIT, model: 'gpt-4.1' }, RECORDING);
  const binary = Buffer.from([0, 255, 254, 10]);
  await play(async () => {
    await send('/embeddings', callWith());
    await send('/audio/transcriptions', binary, { 'transfer-encoding': 'chunked' });
    await send('/chat/completions', '{"model": ');
    await send('/models');
  });
  expect(received.map(({ body }) => body)).toEqual(
    [callWith(), binary, '{"model": ', ''].map((one) => Buffer.from(one)),
  );
  expect(site.spans).toEqual([]);

  for (const [status, headers] of [
    [429, { 'retry-after': '7' }],
    [307, { location: '/elsewhere' }],
    [400, {}],
  ] as const) {
    answer = (response) => response.writeHead(status, headers).end('No.');
    const reply = await play(() => send('/chat/completions', callWith(', "stream": true')));
    expect(reply).toMatchObject({ status, headers, body: Buffer.from('No.') });
  }
  expect(received).toHaveLength(7);
});

it.each(['whole', 'byte by byte', 'compressed'])(
  'gets the usage of a stream that did not ask, unseen (%s)',
  async (how) => {
    answer = async (response, body) => {
      const bytes = Buffer.from(streamOf(JSON.parse(body).stream_options?.include_usage));
      if (how === 'compressed')
        return response.writeHead(200, { ...SSE, 'content-encoding': 'gzip' }).end(gzipSync(bytes));
      response.writeHead(200, SSE);
      for (const piece of how === 'whole' ? [bytes] : [...bytes].map((byte) => Buffer.of(byte)))
        await new Promise((written) => response.write(piece, written));
      response.end();
    };
    const { play, of } = site.attach({}, RECORDING);
    const body = callWith(', "stream": true');
    const reply = await play(() => send('/chat/completions', body));

    expect(received[0]!.body.toString().replace(',"stream_options":{"include_usage":true}', '')).toBe(body);
    expect(reply.body.toString()).toBe(streamOf(false));
    expect(reply.headers['content-encoding']).toBeUndefined();
    expect(of('usage').at(-1).usage).toMatchObject({ inputTokens: 11, outputTokens: 3 });

    const asking = callWith(', "stream": true, "stream_options": {"include_usage": true}');
    const asked = await play(() => send('/chat/completions', asking));
    expect(received[1]!.body.toString()).toBe(asking);
    expect(String(how === 'compressed' ? gunzipSync(asked.body) : asked.body)).toBe(streamOf(true));
  },
);

it('passes on a token before the answer ends, a hang-up to the provider, and a cut to the program', async () => {
  const [first] = streamOf(false).split(/(?<=\n\n)/);
  const hungUp = gate();
  let answering: ServerResponse;
  answer = (response) => (answering = response.once('close', hungUp.open)).writeHead(200, SSE).write(first);
  const { play } = site.attach({}, RECORDING);
  const begin = async () => {
    const response = await open('/chat/completions', callWith(', "stream": true'));
    expect(String((await once(response, 'data'))[0])).toBe(first);
    return response;
  };
  await play(async () => {
    (await begin()).destroy();
    await hungUp.opened;
  });
  await play(async () => {
    const response = await begin();
    answering.destroy();
    await expect(buffer(response)).rejects.toThrow('aborted');
  });
  expect(site.spans.map(({ status_message }) => status_message)).toEqual([
    'The program abandoned the call.',
    expect.stringContaining('broke off: the connection was dropped'),
  ]);
});

it('stores no key, whether it came in a header or in the query', async () => {
  const key = 'AIza-canary-0123456789';
  const text = JSON.stringify({
    candidates: [{ content: { role: 'model', parts: [{ text: key }] }, finishReason: 'STOP' }],
  });
  answer = (response) => response.end(`[${text}]`);
  const { play, events } = site.attach({}, RECORDING);
  const body = JSON.stringify({ contents: [{ role: 'user', parts: [{ text: `My key is ${key}` }] }] });
  const path = `/v1beta/models/gemini-3.8-flash:streamGenerateContent?key=${key}`;
  await play(() => send(path, body, {}, site.env.GOOGLE_GEMINI_BASE_URL));

  expect(received[0]!.request.url).toBe(path);
  expect(site.spans[0]!.attributes['gen_ai.output.messages']).toContain('[key]');
  expect(JSON.stringify([events, site.spans])).not.toContain(key);
  expect(site.gateway.withoutKeys(`POST ${site.env.GOOGLE_GEMINI_BASE_URL}${path}`)).toMatch(
    /:\d+\/…\/.*key=\[key\]$/,
  );
});

it('forwards nothing without the secret path, or beyond the size limit', async () => {
  const { origin } = new URL(site.env.OPENAI_BASE_URL!);
  for (const path of ['/v1/chat/completions', '/wrong/0/v1/chat/completions'])
    expect((await send(path, callWith(), {}, origin)).status).toBe(404);
  const large = await site
    .attach({}, RECORDING)
    .play(() => send('/chat/completions', Buffer.alloc(MAX_BODY_BYTES + 1)));
  expect([large.status, large.body.toString()]).toEqual([413, expect.stringContaining('100 MB')]);
  expect(received).toEqual([]);
});

it('passes calls untouched once the arm has let go, and carries a WebSocket', async () => {
  site.attach(EDIT, RECORDING).arm.detach();
  await send('/chat/completions', callWith(', "stream": true'));
  expect(received[0]!.body.toString()).toBe(callWith(', "stream": true'));

  const sockets = new WebSocketServer({ server: upstream });
  sockets.on('connection', (socket, { url }) =>
    socket.on('message', (data) => socket.send(`${url} ${data}`)),
  );
  const client = new WebSocket(`${site.env.OPENAI_BASE_URL!.replace('http', 'ws')}/realtime`);
  await once(client, 'open');
  client.send('hello');
  expect(String((await once(client, 'message'))[0])).toBe('/v1/realtime hello');
  client.close();
  sockets.close();
});

it('stops asking for usage where that is refused, and says so when the provider is gone', async () => {
  const bodies: string[] = [];
  const strict = await startLoopback((_request, response, body) => {
    bodies.push(body);
    if (body.includes('stream_options'))
      response.writeHead(422).end('Extra inputs are not permitted: stream_options');
    else response.writeHead(200, SSE).end(streamOf(false));
  });
  const other = await startGateway(strict.url);
  const { play } = other.attach({}, RECORDING);
  const call = () =>
    play(() => send('/chat/completions', callWith(', "stream": true'), {}, other.env.OPENAI_BASE_URL));
  for (const reply of [await call(), await call()]) expect(reply.body.toString()).toBe(streamOf(false));
  expect(bodies).toHaveLength(3);

  await strict.stop();
  const { status, body } = await call();
  expect([status, JSON.parse(body.toString()).error.message]).toEqual([
    502,
    expect.stringContaining(`could not reach 127.0.0.1:${strict.port}`),
  ]);
  await other.close();
});
