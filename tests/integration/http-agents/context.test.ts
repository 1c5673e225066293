import { readFileSync } from 'node:fs';
import ts from 'typescript';
import { expect, onTestFinished, test, vi } from 'vitest';
import { sharedLockstep } from '../../support/http-agents/index.js';
import type { Seen } from '../../support/http-agents/shop.js';
import { sendJson, startLoopback } from '../../support/loopback.js';
import { runAt } from '../../support/replay.js';
import { batchOf, conversation, hexId, type ScriptedTurn } from '../../support/telemetry-records.js';

const lockstep = sharedLockstep();
const LOOKUP = { name: 'lookup', input: { id: 'A-1', full: true }, result: '{"item":"tent"}' };

async function record(sessionId: string, turns: (string | ScriptedTurn)[], attributes = {}) {
  await lockstep.server.app.telemetry.write(batchOf(conversation(sessionId, turns, { attributes })));
  return sessionId;
}

/** A JSON agent whose answer is what `reply` returns. */
async function agentThat(reply: (request: Seen) => unknown = () => 'Fine', fields: Record<string, any> = {}) {
  const requests: Seen[] = [];
  const server = await startLoopback(async ({ url, headers }, response, text) => {
    const request = { path: url!, headers, body: JSON.parse(text) };
    requests.push(request);
    sendJson(response, 200, { reply: { text: await reply(request) } });
  });
  onTestFinished(server.stop);
  const { path = '/', ...rest } = fields;
  return { requests, url: server.url, id: await lockstep.addAgent('json', server.url + path, rest) };
}

// The scripted spans last longer than their turns, and must not overlap.
let clock = Date.now();

/** Exports a turn's spans as an instrumented agent would, under the request's `traceparent` if given one. */
async function exportTurn(
  name: string,
  turn: ScriptedTurn,
  options: object,
  traceparent?: string,
  resource = {},
) {
  const [, traceId, parentId] = traceparent?.split('-') ?? [];
  const spans = conversation(name, [turn], { startMs: (clock += 1000), ...options }).map((span) => ({
    ...span,
    trace_id: traceId ?? hexId(`${name} ${turn.user}`, 16),
    parent_span_id: span.parent_span_id ?? parentId ?? null,
    resource_attributes: { ...span.resource_attributes, ...resource },
  }));
  await lockstep.server.app.telemetry.write(batchOf(spans));
}

const production = async () =>
  (await lockstep.server.api.get('/api/sessions')).map(({ session_id }) => session_id).sort();

test('filled values stay text, and are escaped for where they land', async () => {
  vi.stubEnv('SHOP_TOKEN', 'a-secret-token');
  onTestFinished(() => void vi.unstubAllEnvs());
  const user = '山田 a/b?c#{env:SHOP_TOKEN}\r\nx-admin: 1';
  const message = 'Say "{env:SHOP_TOKEN}" \\ {messages} $& 🙂';
  const attributes = { 'user.id': user, plan: 7, city: 'Zürich {userId}' };
  const sessionId = await record('会話 1', [message, 'two'], attributes);
  const agent = await agentThat(undefined, {
    path: '/users/{userId}/chat?q={message}',
    headers: { 'x-user': '{userId}', 'x-city': '{attribute:city}', authorization: 'Bearer {env:SHOP_TOKEN}' },
    body: {
      q: '{message}',
      all: '{messages}',
      who: ['{userId} on {attribute:plan}'],
      app: '{attribute:service.name}',
      keep: '{x}',
    },
  });
  const run = await lockstep.playSession(agent.id, sessionId);
  const done = await run.reaches({ status: 'completed' });
  const [{ path, headers, body }, second] = agent.requests as [Seen, Seen];
  expect(path).toBe(`/users/${encodeURIComponent(user)}/chat?q=${encodeURIComponent(message)}`);
  expect(headers).toMatchObject({
    'x-user': encodeURIComponent(user),
    'x-city': 'Zürich {userId}',
    'x-lockstep-source-session': encodeURIComponent('会話 1'),
    authorization: 'Bearer a-secret-token',
  });
  expect(headers['x-admin']).toBeUndefined();
  const asked = { role: 'user', content: message };
  expect(body).toEqual({
    q: message,
    all: [asked],
    who: [`${user} on 7`],
    app: expect.stringMatching(/^\w/),
    keep: '{x}',
  });
  expect(second.body.all).toEqual([
    asked,
    { role: 'assistant', content: 'Fine' },
    { role: 'user', content: 'two' },
  ]);
  expect(done.setups.control.notes).toEqual([expect.stringMatching(/^\{userId\}.*percent-encoded/)]);
  expect(JSON.stringify(done)).not.toContain('a-secret-token');

  // The run has its own copy of the attributes.
  await lockstep.server.app.telemetry.deleteSession(sessionId);
  const fork = runAt(lockstep.server, (await run.post('fork', { turn: 1 })).runId);
  await fork.post('start', { autoRun: true });
  await fork.reaches({ status: 'completed' });
  expect(agent.requests[2]!.body.who).toEqual([`${user} on 7`]);
});

test('what cannot be filled or changed is refused before the run, and an untold user is noted', async () => {
  const { api } = lockstep.server;
  const known = await record('known', ['one'], { 'user.id': 'ada', plan: '..' });
  const anonymous = await record('anonymous', ['one']);
  async function refusal(sessionId: string, fields: object, variants: object[] = []) {
    const agent = await agentThat(undefined, fields);
    const { id: configId } = await api.post('/api/comparison-config', { agentId: agent.id, variants });
    const { status, body } = await api.request('POST', '/api/run-comparison', { sessionId, configId });
    expect([status, agent.requests]).toEqual([400, []]);
    return body.error;
  }
  const header = (value: string) => ({ headers: { 'x-a': value } });
  expect(await refusal(anonymous, header('{userId}'))).toContain(
    'Shop is sent {userId}, and this session has no user id',
  );
  expect(await refusal(known, header('{attribute:constructor}'))).toContain('no attribute "constructor"');
  expect(await refusal(known, header('{env:SHOP_UNSET}'))).toContain('{env:SHOP_UNSET}, which is not set');
  expect(await refusal(known, { path: '/{attribute:plan}/chat' })).toContain(
    "cannot be part of a URL's path",
  );
  expect(await refusal(known, {}, [{ model: 'other' }])).toContain('no way to change its model');

  const preview = async (fields: object) => {
    const config = { agentId: (await agentThat(undefined, fields)).id, variants: [] };
    return api.post('/api/comparison-preview', { sessionIds: [anonymous, known], config });
  };
  expect((await preview(header('{userId}'))).problems).toMatchObject([{ sessionIds: [anonymous] }]);
  expect((await preview({})).arms[0].notes).toMatchObject([
    { message: expect.stringContaining('not told who'), sessions: 1 },
  ]);
});

test('telemetry joins the arm by trace or by session id, and is never production traffic', async () => {
  const source = await record('joined', ['one', 'two']);
  const before = await production();
  const ways: Record<string, (request: Seen, turn: ScriptedTurn) => Promise<void>> = {
    // It even names the recorded session, which must not grow.
    trace: ({ headers }, turn) => exportTurn(source, turn, {}, headers.traceparent as string),
    unnamed: ({ headers }, turn) =>
      exportTurn('x', turn, { sessionKey: null }, headers.traceparent as string),
    session: ({ body }, turn) => exportTurn(body.thread, turn, {}),
  };
  for (const [way, send] of Object.entries(ways)) {
    const agent = await agentThat(async (request) => {
      await send(request, { user: request.body.q, answer: 'Fine', tool: LOOKUP });
      return 'Fine';
    });
    const run = await lockstep.playSession(agent.id, source, [{}]);
    const joined = {
      metrics: { totalTokens: 220, toolCallCount: 1 },
      traceId: expect.any(String),
      toolCalls: [{ name: 'lookup', output: { item: 'tent' }, status: 'completed' }],
    };
    const arm = { turns: [joined, joined] };
    await run.reaches({ status: 'completed', arms: { control: arm, variant: arm } });
    expect(await production(), way).toEqual(before);
  }
  await exportTurn(source, { user: 'stray' }, {}, undefined, { 'lockstep.replay': 'true' });
  expect(await production()).toEqual(before);
  expect((await lockstep.server.app.telemetry.session(source))!.turns).toHaveLength(2);
});

test('the agent can ask for a recorded result, with the lines from the docs', async () => {
  const docs = readFileSync(new URL('../../../docs/http-agents.md', import.meta.url), 'utf8');
  const snippet = /```ts\n(async function recordedResult[^]*?)```/.exec(docs)![1]!;
  const recordedResult = new Function(
    `${ts.transpile(snippet, { target: ts.ScriptTarget.ESNext })}; return recordedResult`,
  )();
  const source = await record('tools', [
    { user: 'one', tool: LOOKUP },
    { user: 'two', tool: { ...LOOKUP, result: 'gone' } },
  ]);
  const statuses: number[] = [];
  const agent = await agentThat(async ({ headers }) => {
    const url = headers['x-lockstep-tools-url'] as string;
    const post = async (to: string, body: object) =>
      statuses.push((await fetch(to, { method: 'POST', body: JSON.stringify(body) })).status);
    await post(url, { name: 'lookup', arguments: { id: 'B-2' } });
    await post(`${url}x`, { name: 'lookup', arguments: LOOKUP.input });
    await post(url, { arguments: {} });
    return JSON.stringify(await recordedResult(url, 'lookup', { full: true, id: 'A-1' }));
  });
  const done = await (await lockstep.playSession(agent.id, source, [{}])).reaches({ status: 'completed' });
  expect(done.arms.variant.turns).toMatchObject([
    {
      output: '{"item":"tent"}',
      toolCalls: [{ name: 'lookup', source: 'recorded' }],
      warnings: [expect.stringContaining('has none')],
    },
    { output: '"gone"' },
  ]);
  expect(statuses.sort()).toEqual([...Array(4).fill(400), ...Array(8).fill(404)]);
  const urls = new Set(agent.requests.map(({ headers }) => headers['x-lockstep-tools-url'] as string));
  expect(urls.size).toBe(2);
  const body = JSON.stringify({ name: 'lookup', arguments: LOOKUP.input });
  expect((await fetch([...urls][0]!, { method: 'POST', body })).status).toBe(404);
});

test('an agent that is not told the customer no longer passes cleanly', async () => {
  const { api } = lockstep.server;
  const sessionIds = [];
  for (const user of ['ada', 'bo']) {
    sessionIds.push(
      await record(`of-${user}`, [{ user: 'Where is it?', tool: LOOKUP }], { 'user.id': user }),
    );
  }
  async function experimentWith(fields: object) {
    // Exporters send in batches, so the spans often come after the experiment has ended.
    const batch: (() => Promise<void>)[] = [];
    const agent = await agentThat(({ headers, body }) => {
      const result = headers['x-customer'] ? LOOKUP.result : '{"error":"No such customer"}';
      batch.push(() =>
        exportTurn(
          'own',
          { user: body.q, answer: 'Sorry', tool: { ...LOOKUP, result } },
          {},
          headers.traceparent as string,
        ),
      );
      return 'Sorry';
    }, fields);
    const { id: configId } = await api.post('/api/comparison-config', { agentId: agent.id, variants: [{}] });
    const { id } = await api.post('/api/experiments', {
      name: 'Orders',
      sessionIds,
      configId,
      checks: [{ type: 'contains', text: 'Sorry' }],
    });
    await expect.poll(async () => (await api.get(`/api/experiments/${id}`)).status).toBe('completed');
    for (const send of batch) await send();
    const isJoined = ({ status, trials }) =>
      status === 'completed' && trials.every(({ arms }) => arms?.control.tokens);
    await expect.poll(async () => isJoined(await api.get(`/api/experiments/${id}`))).toBe(true);
    return api.get(`/api/experiments/${id}`);
  }
  const { id, results, trials } = await experimentWith({});
  expect(results.checks[0].control).toEqual({ passed: 2, of: 2 });
  expect(results.sentence).toContain(
    "in 2 of 2 runs, the control's tools failed where the original's did not",
  );
  expect(results.caveats[0]).toMatch(/lookup.*told who the user is/);
  for (const format of ['md', 'junit']) {
    expect(await api.get(`/api/experiments/${id}/report?format=${format}`)).toContain(
      'tools failed for the control',
    );
  }
  const run = runAt(lockstep.server, trials[0].runId);
  const { control, variant } = (await run.get()).arms;
  expect(control.turns[0]).toMatchObject({
    failedTools: ['lookup'],
    warnings: [expect.stringContaining('No such customer')],
  });
  expect(variant.turns[0].failedTools).toBeUndefined();
  expect(await api.get(`${run.path}/report?format=md`)).toContain('tools failed where the original');

  const told = await experimentWith({ headers: { 'x-customer': '{userId}' } });
  expect(told.results.sentence).not.toContain('Warning');
  expect(told.results.caveats).toEqual([]);
});

test('a case is sent with its user and attributes after its session has been deleted', async () => {
  const { api } = lockstep.server;
  const agent = await agentThat(undefined, {
    body: { q: '{message}', who: '{userId} {attribute:plan} {attribute:user.email}' },
  });
  const sessionId = await record('to-copy', ['Hello'], {
    'user.id': 'u-1',
    plan: 'gold',
    'user.email': 'u@example.com',
  });
  const cases = [{ sessionId, checks: [{ type: 'contains', text: 'Fine' }] }];
  const { id: datasetId } = await api.post('/api/datasets', { name: 'Context', cases });
  await api.delete(`/api/session?sessionId=${sessionId}`);
  const { id: configId } = await api.post('/api/comparison-config', { agentId: agent.id, variants: [] });
  const { id } = await api.post('/api/experiments', { datasetId, configId });
  await expect
    .poll(() => api.get(`/api/experiments/${id}`))
    .toMatchObject({ results: { control: { passRate: 1 } } });
  expect(agent.requests).toMatchObject([
    {
      body: { q: 'Hello', who: 'u-1 gold u@example.com' },
      headers: { 'x-lockstep-source-session': sessionId },
    },
  ]);
});
