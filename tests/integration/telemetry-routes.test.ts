import { afterAll, beforeAll, expect, test } from 'vitest';
import { metrics, session } from '../../src/lib/protocol/conversation.js';
import * as schemas from '../../src/lib/protocol/telemetry.js';
import { apiClient, startTestServer, type TestServer } from '../support/server.js';
import { batchOf, conversation, hexId, sharedTrace, spanOf } from '../support/telemetry-records.js';

const ODD_ID = 'a/b c?&%#日本';
const ODD = encodeURIComponent(ODD_ID);
const PIXEL =
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==';
const SHARED = `/api/traces/${hexId('shared', 16)}`;

let server: TestServer;
const statusOf = async (path: string, method = 'GET', body?: unknown) =>
  (await server.api.request(method, path, body)).status;

beforeAll(async () => {
  server = await startTestServer();
  const turn = {
    user: 'what is this?',
    image: PIXEL,
    tool: { name: 'look', result: '{"id":9007199254740993}' },
    answer: 'A dot.',
  };
  await server.app.telemetry.write(
    batchOf(conversation(ODD_ID, [turn, 'thanks'], { attributes: { a: 1, b: 2 } })),
  );
  await server.app.telemetry.write(sharedTrace());
});
afterAll(() => server.dispose());

test('every answer fits its published schema, for an id that holds anything', async () => {
  const trace = `/api/traces/${hexId(`${ODD_ID}#0`, 16).toUpperCase()}`;
  const answers = [
    ['/api/sessions?q=dot&attr=a%3D1&attr=b%3D2', schemas.sessionRow.array().length(1)],
    ['/api/session-facets?errors=false', schemas.sessionFacets],
    ['/api/overview?from=0', schemas.overview],
    ['/api/telemetry-status', schemas.telemetryStatus],
    [`/api/session?sessionId=${ODD}`, session],
    [`/api/session-conversation?sessionId=${ODD}`, session.shape.turns.length(2)],
    [`/api/session-metrics/${ODD}`, metrics],
    [`/api/traces?sessionId=${ODD}`, schemas.traceRow.array().length(2)],
    [trace, schemas.traceDetail],
    [`${trace}/outline`, schemas.traceOutline],
    [`${trace}/spans/${hexId(`${ODD_ID}#0/chat`, 8)}`, schemas.spanDetail],
  ] as const;
  for (const [path, schema] of answers) {
    const body = await server.api.get(path);
    expect(schema.parse(body), path).toEqual(body);
  }
  expect(await server.api.get(`/api/session-first-message/${ODD}`)).toEqual({ message: 'what is this?' });
  expect((await server.api.get(trace)).messages).toMatchObject({
    userInput: 'what is this?',
    llmOutput: 'A dot.',
  });
});

test('large integers keep every digit', async () => {
  await server.app.telemetry.write(batchOf(spanOf('big', 's', { attributes: { n: 2n ** 63n - 1n } })));
  expect((await server.api.request('GET', `/api/traces/${hexId('big', 16)}`)).text).toContain(
    '"n":9223372036854775807',
  );
  expect((await server.api.request('GET', `/api/session-metrics/${ODD}`)).text).toContain(
    '"id":9007199254740993',
  );
});

test('an image is served on demand, and only with its session', async () => {
  const { body, text } = await server.api.request('GET', `/api/session?sessionId=${ODD}`);
  expect(text).not.toContain(PIXEL);
  const { url } = body.turns[0].userImages[0];
  const response = await fetch(server.url + url, { headers: { authorization: `Bearer ${server.token}` } });

  expect(response.headers.get('content-type')).toBe('image/png');
  expect(Buffer.from(await response.arrayBuffer()).toString('base64')).toBe(PIXEL);
  expect((await fetch(server.url + url)).status).toBe(401);
  expect(await statusOf(url.replace(/sessionId=[^&]+/, 'sessionId=mine'))).toBe(404);
});

test('what is unknown is 404, and a bad query is 400', async () => {
  const unknown = [
    'session?sessionId=no',
    'session-conversation?sessionId=no',
    'session-metrics/no',
    'session-first-message/no',
    'traces/no',
    'traces/no/outline',
  ];
  for (const path of unknown) expect(await statusOf(`/api/${path}`), path).toBe(404);
  expect(await statusOf(`${SHARED}/spans/no`)).toBe(404);
  expect(await statusOf('/api/session?sessionId=no', 'DELETE')).toBe(404);
  expect(await statusOf('/api/session-sets/no', 'DELETE')).toBe(404);

  const bad = [
    'limit=0',
    'limit=10001',
    'offset=-1',
    'sort=name',
    'from=soon',
    'attr=novalue',
    `q=${'a'.repeat(1001)}`,
  ];
  for (const query of bad) expect(await statusOf(`/api/sessions?${query}`), query).toBe(400);
  expect(
    await statusOf(`/api/sessions?limit=10000&offset=${Number.MAX_SAFE_INTEGER}&q=${'a'.repeat(1000)}`),
  ).toBe(200);
  expect(await statusOf('/api/session')).toBe(400);
});

test('a set is saved, listed and deleted, and holds at most 10,000 sessions', async () => {
  const save = (count: number) =>
    server.api.request('POST', '/api/session-sets', {
      name: 'Refunds',
      sessionIds: Array(count).fill('mine'),
    });
  expect((await save(schemas.MAX_SET_SIZE + 1)).status).toBe(400);
  const { body: set } = await save(schemas.MAX_SET_SIZE);
  expect(await server.api.get('/api/session-sets')).toEqual([
    { id: set.id, name: 'Refunds', sessionIds: ['mine'] },
  ]);
  await server.api.delete(`/api/session-sets/${set.id}`);
  expect(await server.api.get('/api/session-sets')).toEqual([]);
});

test("a guest reads their run's session and nothing else, and the run outlives its telemetry", async () => {
  const { id: configId } = await server.api.post('/api/comparison-config', { dimensions: [] });
  const { runId } = await server.api.post('/api/run-comparison', { sessionId: 'mine', configId });
  const link = await server.api.post(`/api/comparison-run/${runId}/links`, { role: 'viewer' });
  const { token } = await apiClient(server.url).post('/api/join', { token: link.token, name: 'Guest' });
  const guest = apiClient(server.url, token);

  for (const path of [
    '/api/session?sessionId=mine',
    '/api/session-metrics/mine',
    '/api/traces?sessionId=mine',
    SHARED,
    `${SHARED}/outline`,
  ]) {
    expect(JSON.stringify(await guest.get(path)), path).not.toContain('their');
  }
  const refused = [
    ...[
      'sessions',
      'session-facets',
      'overview',
      'session-sets',
      'comparison-session-ids',
      'telemetry-status',
      'traces',
    ],
    ...['session?sessionId=theirs', 'session-image?sessionId=theirs&image=x', 'traces?sessionId=theirs'],
    ...['session-metrics/theirs?sessionId=mine', 'session-first-message/theirs?sessionId=mine'],
  ];
  for (const path of refused) expect((await guest.request('GET', `/api/${path}`)).status, path).toBe(403);
  expect((await guest.request('GET', `${SHARED}/spans/${hexId('theirs#0/chat', 8)}`)).status).toBe(404);
  expect((await guest.request('GET', `/api/traces/${hexId(`${ODD_ID}#0`, 16)}?sessionId=mine`)).status).toBe(
    404,
  );
  expect((await guest.request('DELETE', '/api/session?sessionId=mine')).status).toBe(403);
  expect((await guest.request('POST', '/api/reset-database')).status).toBe(403);

  await server.api.delete('/api/session?sessionId=mine');
  expect(await statusOf('/api/session?sessionId=mine')).toBe(404);
  await server.api.post('/api/reset-database');
  expect(await server.api.get('/api/sessions')).toEqual([]);
  expect(await server.api.get(`/api/comparison-run/${runId}`)).toMatchObject({
    firstUserMessage: 'my question',
  });
});
