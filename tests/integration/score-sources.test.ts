import { LangfuseClient } from '@langfuse/client';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { addKey } from '../support/members.js';
import { logRequest, otlpSpan, send, toProtobuf } from '../support/otlp.js';
import { attributes, hex, sendSpans, sessionsWith, turnIds, turnSpan } from '../support/scores.js';
import { startTestServer, type TestServer } from '../support/server.js';

let server: TestServer;
beforeAll(async () => {
  server = await startTestServer({ settings: { redact: { patterns: ['sk-[a-z0-9]{8}'] } } });
});
afterAll(() => server.dispose());

const scoresOf = (sessionId: string) => server.api.get(`/api/scores?sessionId=${sessionId}`);
const turnCount = async (sessionId: string) =>
  (await server.api.get(`/api/session?sessionId=${sessionId}`)).turns.length;
const refusals = async () =>
  (await server.api.get('/api/intake')).refusals.map(({ reason }) => reason).join('\n');

const EVENT = 'gen_ai.evaluation.result';
const evaluation = (name: string, fields: Record<string, unknown>, more = {}) =>
  attributes({
    'gen_ai.evaluation.name': name,
    ...Object.fromEntries(Object.entries(fields).map(([key, value]) => [`gen_ai.evaluation.${key}`, value])),
    ...more,
  });
const evaluationLog = (fields: object) => ({
  timeUnixNano: '1767225700000000000',
  eventName: EVENT,
  ...fields,
});

test('evaluation events are read from logs and from spans, whichever comes first, and add no turn', async () => {
  const logs = logRequest(
    evaluationLog({
      ...turnIds('events'),
      attributes: evaluation('relevance', {
        'score.value': 0.5,
        'score.label': 'partly',
        explanation: 'Said sk-aaaa1111',
      }),
    }),
    evaluationLog({
      attributes: evaluation('solved', { 'score.label': 'no' }, { 'gen_ai.conversation.id': 'events' }),
    }),
    evaluationLog({
      attributes: evaluation('late', { 'score.value': 3 }, { 'gen_ai.response.id': 'chatcmpl-9' }),
    }),
    evaluationLog({ ...turnIds('events'), attributes: evaluation('broken', { 'score.value': 'high' }) }),
    evaluationLog({ attributes: evaluation('adrift', { 'score.value': 1 }) }),
  );
  const { json } = await send(`${server.otlpUrl}/v1/logs`, logs);
  expect(json.partialSuccess.errorMessage).toMatch(/"broken" was refused.*"adrift" was refused/);
  expect(await refusals()).toContain('"broken"');

  const events = [{ name: EVENT, timeUnixNano: '1', attributes: evaluation('toxic', { 'score.value': 0 }) }];
  const spans = [
    turnSpan('events', 0, { events }),
    turnSpan('events', 1, { more: { 'gen_ai.response.id': 'chatcmpl-9' } }),
  ];
  await sendSpans(server, ...spans);
  const expected = [
    {
      name: 'relevance',
      value: 0.5,
      label: 'partly',
      comment: 'Said [REDACTED]',
      source: 'otel',
      author: null,
    },
    { name: 'solved', value: 'no', traceId: null },
    { name: 'late', value: 3, ...turnIds('events', 1) },
    { name: 'toxic', value: 0, ...turnIds('events') },
  ];
  await expect.poll(() => scoresOf('events'), { timeout: 10_000 }).toMatchObject(expected);

  await sendSpans(server, ...spans);
  await send(`${server.otlpUrl}/v1/logs`, toProtobuf('logs', logs), {
    'content-type': 'application/x-protobuf',
  });
  expect(await scoresOf('events')).toMatchObject(expected);
  expect(await sessionsWith(server.api, 'relevance=partly', 'relevance<1')).toEqual(['events']);
  expect(await turnCount('events')).toBe(2);
});

test('OpenInference annotations score a span, a trace or a session, in place or from a linked span', async () => {
  const inline = turnSpan('notes', 0, {
    more: {
      'annotations.0.annotation.name': 'hallucination',
      'annotations.0.annotation.score': 1,
      'annotations.0.annotation.label': 'made up',
      'annotations.1.annotation.name': 'only words',
      'annotations.1.annotation.explanation': 'No verdict',
      'trace.evaluations.0.evaluation.name': 'retrieval',
      'trace.evaluations.0.evaluation.score': 0.9,
      'session.annotations.0.annotation.name': 'coherence',
      'session.annotations.0.annotation.label': 'coherent',
    },
  });
  const carrier = (label: string) =>
    otlpSpan({
      traceId: hex(label),
      links: [turnIds('notes', 1)],
      attributes: attributes({
        'openinference.span.kind': 'EVALUATOR',
        'session.id': 'notes',
        'evaluations.0.evaluation.name': 'correctness',
        'evaluations.0.evaluation.label': label,
        'evaluations.0.evaluation.identifier': 'judge-v2',
      }),
    });
  const { json } = await sendSpans(server, inline, turnSpan('notes', 1), carrier('wrong'));
  expect(json.partialSuccess.errorMessage).toContain('"only words" was refused');
  await sendSpans(server, carrier('right'));
  expect(await scoresOf('notes')).toMatchObject([
    { name: 'hallucination', value: 1, label: 'made up', source: 'openinference', ...turnIds('notes') },
    { name: 'retrieval', value: 0.9, traceId: turnIds('notes').traceId, spanId: null },
    { name: 'coherence', value: 'coherent', traceId: null },
    { name: 'correctness', value: 'right', ...turnIds('notes', 1) },
  ]);
  expect(await turnCount('notes')).toBe(2);
});

test("Langfuse's JavaScript SDK posts scores, and is told which one was refused", async () => {
  const key = await addKey(server.api, 'ingest');
  const connect = (secretKey: string) =>
    new LangfuseClient({ baseUrl: server.otlpUrl, publicKey: 'lockstep', secretKey });
  const langfuse = connect(key.token);
  const { traceId, spanId } = turnIds('langfuse');
  langfuse.score.create({ id: 'thumb', traceId, name: 'feedback', value: 'up' });
  langfuse.score.create({ traceId, observationId: spanId, name: 'correct', value: 0, dataType: 'BOOLEAN' });
  langfuse.score.create({ sessionId: 'langfuse', name: 'stars', value: 4, comment: 'Quick' });
  langfuse.score.create({ traceId, name: 'output', value: 'Say this.', dataType: 'CORRECTION' });
  await langfuse.flush();
  langfuse.score.create({ id: 'thumb', traceId, name: 'feedback', value: 'down' });
  await langfuse.flush();
  await sendSpans(server, turnSpan('langfuse'));
  expect(await scoresOf('langfuse')).toMatchObject([
    { name: 'feedback', value: 'down', source: 'langfuse', traceId },
    { name: 'correct', value: false, spanId },
    { name: 'stars', value: 4, comment: 'Quick' },
    { name: 'output', value: 'corrected', comment: 'Say this.' },
  ]);

  const event = (id: string, type: string, body: object): any => ({
    id,
    type,
    timestamp: '2026-01-01T00:00:00Z',
    body,
  });
  const batch = [
    event('1', 'score-create', { datasetRunId: 'run', name: 'of a run', value: 1 }),
    event('2', 'score-create', { traceId, name: 'kept', value: 1 }),
    event('3', 'trace-create', { id: traceId }),
  ];
  expect(await langfuse.api.ingestion.batch({ batch })).toEqual({
    successes: [{ id: '2', status: 201 }],
    errors: [
      { id: '1', status: 400, message: expect.stringContaining('"of a run" was refused') },
      { id: '3', status: 400, message: expect.stringContaining('Only scores') },
    ],
  });
  expect(await refusals()).toContain('"of a run"');

  await server.api.delete(`/api/keys/${key.id}`);
  await expect(langfuse.api.ingestion.batch({ batch })).rejects.toMatchObject({ statusCode: 401 });
});

test("Langfuse's score route takes one score or a list, but not from a web page", async () => {
  const url = `${server.otlpUrl}/api/public/scores`;
  const good = { id: 'mine', sessionId: 'rest', name: 'good', value: 1 };
  expect(await send(url, good)).toMatchObject({ status: 200, json: { id: 'mine' } });
  expect(await send(url, [good])).toMatchObject({ status: 202, json: { message: 'Accepted' } });
  expect(await send(url, [good, { ...good, name: 'bad', value: null }])).toMatchObject({
    status: 207,
    json: { accepted: 1, rejected: 1, errors: [{ message: expect.stringContaining('"bad"') }] },
  });
  expect(await send(url, '{')).toMatchObject({ status: 400, json: { message: 'The body is not JSON.' } });
  expect((await send(url, good, { origin: 'http://127.0.0.1:1' })).status).toBe(403);
  expect(await scoresOf('rest')).toHaveLength(1);
});
