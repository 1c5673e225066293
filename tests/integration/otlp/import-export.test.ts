import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { request } from 'node:http';
import { afterAll, beforeAll, beforeEach, expect, it } from 'vitest';
import { jsonLines, logRequest, otlpSpan, send, TRACE_ID, traceRequest, upload } from '../../support/otlp.js';
import { startTestServer, type TestServer } from '../../support/server.js';

const FIXTURES = new URL('../../fixtures/', import.meta.url);
const fixture = (path: string) => readFileSync(new URL(path, FIXTURES));

let server: TestServer;
beforeAll(async () => void (server = await startTestServer()));
beforeEach(() => server.api.post('/api/reset-database'));
afterAll(() => server.dispose());

const sessionOf = (id: string) => server.api.get(`/api/session?sessionId=${encodeURIComponent(id)}`);
const said = ({ turns }) => turns.map(({ userInput, llmOutput }) => [userInput, llmOutput]);
const toolsOf = ({ toolCalls }) =>
  toolCalls.map(({ name, output, error }) => [name, error ? `failed: ${error}` : output]);

async function everything() {
  const ids = (await server.api.get('/api/sessions')).map((row) => row.session_id).sort();
  const { spans, logs } = await server.api.get('/api/telemetry-status');
  return { spans, logs, sessions: await Promise.all(ids.map(sessionOf)) };
}

it('imports OpenAI and Anthropic conversations, and a second time changes nothing', async () => {
  const file = fixture('imports/conversations.jsonl');
  const { json: result } = await upload(server, file);
  expect(result).toMatchObject({ sessionIds: { length: 3 }, warnings: [] });

  const openAiId = result.sessionIds.find((id) => id.startsWith('a-'));
  const openAi = await sessionOf(openAiId);
  expect(said(openAi)).toEqual([
    ['Où est ma commande ?', 'À Lyon.'],
    ['Merci', 'De rien.'],
    ['Merci', 'Avec plaisir.'],
    ['Au revoir', null],
  ]);
  expect(toolsOf(openAi.turns[0])).toEqual([
    ['find_order', 'in transit'],
    ['find_parcel', 'Lyon'],
  ]);
  expect(openAi).toMatchObject({
    model: 'gpt-4o',
    systemPrompt: 'You sell bicycles.',
    parameters: { temperature: 0.2 },
    tools: [{ name: 'find_order' }],
    metrics: { durationMs: null, inputTokens: null, estimatedCost: null },
  });
  expect((await server.api.request('GET', `/api/session-metrics/${openAiId}`)).text).toContain(
    '{"id":9007199254740993}',
  );
  expect(await server.api.get('/api/sessions?attr=metadata.reward%3D1')).toMatchObject([
    { session_id: openAiId },
  ]);

  const anthropic = await sessionOf('claude-chat');
  expect([anthropic.systemPrompt, said(anthropic)]).toEqual([
    'Be brief.',
    [['注文はどこですか 🚲', '発送済みです。']],
  ]);
  expect(toolsOf(anthropic.turns[0])).toEqual([
    ['find_order', 'shipped'],
    ['find_order', 'failed: No such order'],
  ]);

  const before = await everything();
  expect((await upload(server, file)).json).toEqual(result);
  expect(await everything()).toEqual(before);
});

it('adds only the new turns of a conversation that has grown', async () => {
  const messages = ['one', 'two'].flatMap((content) => [
    { role: 'user', content },
    { role: 'assistant', content: content.toUpperCase() },
  ]);
  await upload(server, { session_id: 'growing', messages: messages.slice(0, 2) });
  await upload(server, { session_id: 'growing', messages });
  expect(said(await sessionOf('growing'))).toEqual([
    ['one', 'ONE'],
    ['two', 'TWO'],
  ]);
});

it('imports Jaeger and Langfuse exports', async () => {
  expect((await upload(server, fixture('imports/jaeger.json'))).json).toMatchObject({
    sessionIds: ['jaeger-chat'],
    spans: 3,
  });
  const jaeger = await sessionOf('jaeger-chat');
  expect([said(jaeger), jaeger.metrics.totalTokens]).toEqual([[['Is the café open?', 'Until six.']], 15]);

  expect((await upload(server, fixture('imports/langfuse.json'))).json).toMatchObject({
    sessionIds: ['langfuse-chat'],
    spans: 4,
  });
  const langfuse = await sessionOf('langfuse-chat');
  expect([said(langfuse), toolsOf(langfuse.turns[0])]).toEqual([
    [['Where is order 7?', 'It left today.']],
    [['find_order', 'shipped']],
  ]);
  expect(langfuse).toMatchObject({
    userId: 'customer-7',
    metrics: { inputTokens: 220, cachedInputTokens: 40, outputTokens: 15, durationMs: 1200 },
  });
});

it('exports what imports back the same', async () => {
  for (const capture of ['otel-openai-chat', 'otel-openai-no-session', 'mastra']) {
    for (const name of readdirSync(new URL(`captures/${capture}`, FIXTURES)).filter((each) =>
      /^\d/.test(each),
    )) {
      const headers = name.endsWith('.pb') ? { 'content-type': 'application/x-protobuf' } : {};
      await send(
        `${server.otlpUrl}/v1/${name.split('.')[1]}`,
        fixture(`captures/${capture}/${name}`),
        headers,
      );
    }
  }
  const twin = { traceId: TRACE_ID, timeUnixNano: '7', body: { intValue: '9007199254740993' } };
  await send(`${server.otlpUrl}/v1/logs`, logRequest(twin, twin, { timeUnixNano: '8' }));
  await upload(server, fixture('imports/conversations.jsonl'));
  const before = await everything();
  expect(before.logs).toBe(51);
  const { text: exported } = await server.api.request('GET', '/api/export');

  await server.api.post('/api/reset-database');
  for (let times = 0; times < 2; times++) {
    const { json: result } = await upload(server, exported);
    expect(result).toMatchObject({ spans: before.spans, logs: before.logs, warnings: [] });
    expect(result.sessionIds.toSorted()).toEqual(before.sessions.map(({ sessionId }) => sessionId));
    expect(await everything()).toEqual(before);
  }
  expect((await server.api.request('GET', '/api/export')).text).toBe(exported);
});

it('exports the sessions that are asked for', async () => {
  await upload(server, fixture('imports/conversations.jsonl'));
  const { text } = await server.api.request('GET', '/api/export?sessionId=claude-chat');
  expect((await upload(server, text)).json.sessionIds).toEqual(['claude-chat']);
  expect((await server.api.request('GET', '/api/export?sessionId=claude-chat&sessionId=none')).status).toBe(
    404,
  );
});

it.each([
  ['', 'The file holds no traces'],
  ['name,age\nx,1\n', 'a table with the columns "name", "age"'],
  ['{"hello":"world"}', 'an object with "hello"'],
  ['PK\x03\x04 and so on', 'zip archive'],
])('refuses %j with its cause', async (file, cause) => {
  expect(await upload(server, file)).toMatchObject({
    status: 400,
    json: { error: expect.stringContaining(cause) },
  });
});

it('stores a file while it is still arriving, shows the progress, and outlives a sender that leaves', async () => {
  const filler = [{ key: 'text', value: { stringValue: 'x'.repeat(30_000) } }];
  const spans = Array.from({ length: 150 }, (_, n) =>
    otlpSpan({ spanId: String(n + 1).padStart(16, '0'), attributes: filler }),
  );
  const sending = request(`${server.url}/api/import?name=big.jsonl`, {
    method: 'POST',
    headers: { authorization: `Bearer ${server.token}` },
  });
  sending.write(jsonLines(...spans.map((span) => traceRequest(span))));

  const imports = async () => (await server.api.get('/api/intake')).imports;
  await expect.poll(async () => (await imports())[0]?.spans).toBeGreaterThan(100);
  expect((await imports())[0]).toMatchObject({
    name: 'big.jsonl',
    bytesRead: expect.toSatisfy((bytes) => bytes > 3e6),
  });
  await once(sending.destroy(), 'error');
  await expect.poll(imports).toEqual([]);
  expect((await server.api.get('/api/telemetry-status')).spans).toBeGreaterThan(100);
});
