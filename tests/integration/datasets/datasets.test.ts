import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { Sqlite } from '../../../server/store/sqlite/database.js';
import { ON_POSTGRES } from '../../support/database.js';
import { gate, startModelServer, type ModelServer } from '../../support/model-server.js';
import { recordSession, sendTraces } from '../../support/recording.js';
import { apiClient, startTestServer, type TestServer } from '../../support/server.js';
import { chatTraces } from '../../support/strict-replay.js';

const says = (text: string) => ({ type: 'contains', text });
const written = (id: string, content: string, more = {}) => ({
  id,
  messages: [{ role: 'user', content }],
  ...more,
});
const lines = (...cases: unknown[]) =>
  cases.map((it) => (typeof it === 'string' ? it : JSON.stringify(it))).join('\n');
const REFUND = {
  user: 'Refund order A-1001',
  tool: {
    name: 'refund',
    input: { order: 'A-1001', why: 'the customer says that it came broken' },
    output: { amount: 49.99 },
  },
  reply: 'I refunded $49.99.',
};

let model: ModelServer, server: TestServer, configId: string;
let held: ReturnType<typeof gate> | undefined;
let sent: any[] = [];

beforeAll(async () => {
  model = await startModelServer(async ({ body, prompt }) => {
    sent.push(body);
    await held?.opened;
    return `You said ${prompt}`;
  });
  server = await startTestServer({
    settings: {
      providers: [model.provider('openai', { id: 'chat', api: 'chat' })],
      redact: { patterns: ['sk-\\w+'] },
    },
  });
  const config = { agentId: 'model', controlModel: 'chat/gpt-4o', onDrift: 'continue', variants: [] };
  configId = (await server.api.post('/api/comparison-config', config)).id;
});
beforeEach(() => void (sent = []));
afterAll(async () => {
  await server.dispose();
  await model.stop();
});

async function load(name: string, body: string | Buffer, mode = 'add') {
  const response = await fetch(`${server.url}/api/datasets/import?${new URLSearchParams({ name, mode })}`, {
    method: 'POST',
    headers: { authorization: `Bearer ${server.token}` },
    body: body as string,
  });
  return { status: response.status, ...((await response.json()) as any) };
}
const exported = (id: string, query = ''): Promise<string> =>
  server.api.get(`/api/datasets/${id}/export${query}`);
const casesOf = (id: string) => server.api.get(`/api/datasets/${id}/cases`);
const caseAt = (id: string, caseId: string) => `/api/datasets/${id}/case?${new URLSearchParams({ caseId })}`;
const start = async (options: object) =>
  (await server.api.post('/api/experiments', { configId, ...options })).id;
async function ended(id: string) {
  await expect.poll(() => server.api.get(`/api/experiments/${id}`)).toMatchObject({ status: 'completed' });
  return server.api.get(`/api/experiments/${id}`);
}
const play = async (options: object) => ended(await start(options));

test('a case outlives its session and a reset, and its file sends the model what the session did', async () => {
  const traces = JSON.parse(
    chatTraces('kept', {
      tools: [{ name: 'lookup' }],
      settings: { temperature: 0.3, parallel_tool_calls: false },
      history: [
        { role: 'system', content: 'Be brief.' },
        { role: 'assistant', content: 'Welcome!' },
      ],
    }),
  );
  const own = { 'user.id': 'u-7', 'customer.tier': 'gold', 'host.name': 'prod-3', 'app.api_key': 'hunter2' };
  for (const [key, stringValue] of Object.entries(own))
    traces.resourceSpans[0].scopeSpans[0].spans[0].attributes.push({ key, value: { stringValue } });
  await sendTraces(server, JSON.stringify(traces));
  await play({ sessionIds: ['kept'], checks: [says('One')] });
  const fromSession = sent.splice(0);
  expect(fromSession).toHaveLength(2);

  const { id } = await server.api.post('/api/datasets', {
    name: 'Kept',
    cases: [{ sessionId: 'kept', checks: [says('One')] }],
  });
  expect(await server.api.get('/api/session-cases?sessionId=kept')).toEqual([
    { datasetId: id, datasetName: 'Kept', caseId: 'kept' },
  ]);
  const file = await exported(id);
  await server.api.delete('/api/session?sessionId=kept');
  await server.api.post('/api/reset-database');
  expect(await exported(id)).toBe(file);
  expect(JSON.parse(file)).toMatchObject({
    id: 'kept',
    userId: 'u-7',
    checks: [says('One')],
    tools: [{ name: 'lookup' }],
  });
  expect(JSON.parse(file).attributes).toEqual({ 'customer.tier': 'gold' });
  expect(JSON.parse(file).messages).toContainEqual({ role: 'user', content: 'One' });
  expect(file).not.toMatch(/[0-9a-f]{16}|178000000/);

  const copy = await load('Kept again', file);
  expect(await exported(copy.id)).toBe(file);
  for (const datasetId of [id, copy.id]) {
    const { trials } = await play({ datasetId });
    expect(sent.splice(0)).toEqual(fromSession);
    expect(trials).toMatchObject([{ case: { id: 'kept' }, arms: { control: { passed: true } } }]);

    const { id: ofRun } = await server.api.post('/api/datasets', {
      name: 'Kept',
      cases: [{ runId: trials[0].runId, checks: [says('One')] }],
    });
    expect(await exported(ofRun)).toBe(file);
  }
});

test('each case has its own checks, and an edit changes neither a running experiment nor its version', async () => {
  const cases = [
    written('a', 'apple', { checks: [says('apple')], required: true }),
    written('..', 'pear', { checks: [says('plum')] }),
  ];
  const { id } = await load('Fruit', lines(...cases));
  const before = await exported(id);
  held = gate();
  const running = await start({ datasetId: id, concurrency: 1, commit: 'abc123' });
  const conversation = { messages: [{ role: 'user', content: 'plum' }] };
  const { revision } = await server.api.get(caseAt(id, '..'));
  await server.api.patch(caseAt(id, '..'), { conversation, revision });
  expect((await server.api.request('PATCH', caseAt(id, '..'), { note: 'late', revision })).status).toBe(409);
  expect((await server.api.request('DELETE', `/api/datasets/${id}`)).status).toBe(409);
  held.open();
  held = undefined;

  const first = await ended(running);
  expect(first).toMatchObject({ dataset: { id, name: 'Fruit', version: 1 }, commit: 'abc123' });
  expect(first.trials.map((it: any) => [it.case.required, it.arms.control.passed])).toEqual([
    [true, true],
    [false, false],
  ]);
  await play({ datasetId: id, commit: 'def456' });
  expect(await exported(id, '?version=1')).toBe(before);
  expect(await server.api.get(`/api/datasets/${id}/experiments`)).toMatchObject([
    { version: 1, arms: [{ commit: 'abc123', passRate: 0.5, isCommitAlone: true }] },
    { version: 2, arms: [{ commit: 'def456', passRate: 1 }] },
  ]);
  for (const wrong of [{}, { datasetId: id, sessionIds: ['a'] }])
    expect((await server.api.request('POST', '/api/experiments', { configId, ...wrong })).text).toMatch(
      /either sessionIds or datasetId/,
    );

  await server.api.delete(`/api/datasets/${id}`);
  expect((await server.api.get(`/api/experiments/${running}`)).trials).toEqual(first.trials);
});

test('plays of one file land on one dataset, and never overwrite what was edited in the page', async () => {
  const [one, two] = [lines(written('a', 'one')), lines(written('a', 'two', { checks: [says('two')] }))];
  const { id } = await load('ci', one, 'play');
  expect(await load('ci', `\uFEFF${one}\r\n`, 'play')).toMatchObject({ id, version: 1 });
  expect(await load('ci', two, 'play')).toMatchObject({ id, version: 2 });
  await server.api.patch(caseAt(id, 'a'), { note: 'Edited here' });
  expect(await load('ci', one, 'play')).toMatchObject({ id, version: 1 });
  expect(await casesOf(id)).toMatchObject([{ firstMessage: 'two', note: 'Edited here' }]);
  await play({ datasetId: id, datasetVersion: 1, checks: [says('one')] });
  expect(sent.map(({ messages }) => messages)).toEqual([[{ role: 'user', content: 'one' }]]);
});

test('a bad line, case or check is refused by name, and the rest of the file is kept', async () => {
  const big = '{"type":"tool_called","tool":"pay","arguments":{"id":12345678901234567890}}';
  const { id, caseCount, refused } = await load(
    'Mixed',
    lines(
      written('good', '=SUM(A1) <b>"quoted"</b>\nmy key is sk-abc', {
        checks: [says('x'), { type: 'contians', text: 'x' }, { type: 'matches', pattern: '(' }],
      }),
      '{"id": "torn", "messages": [',
      written('typo', 'Hi', { check: [] }),
      { id: 'no-user', messages: [{ role: 'assistant', content: 'Hi' }] },
      { id: 'role', messages: [{ role: 'usr', content: 'Hi' }] },
      written('good', 'Again'),
      { sessionId: 'unknown' },
      written('range', 'Hi', { recorded: { turns: [{ calls: [{ messages: [[0, 9]], answer: [] }] }] } }),
      `{"id":7,"note":null,"messages":[{"role":"user","content":"Pay"}],"checks":[${big}]}`,
    ),
  );
  expect(caseCount).toBe(2);
  const expected = [
    /^Line 1, case "good": check 2 \(contians\) was left out/,
    /^Line 1, case "good": check 3 \(matches\) was left out/,
    /^Line 2: This is not JSON/,
    /^Line 3, case "typo" was left out.*"check"/,
    /^Line 4, case "no-user" was left out: it has no user message/,
    /^Line 5, case "role" was left out: messages\[0\]/,
    /^Line 6, case "good" was left out: an earlier case has the same id/,
    /^Line 7, case "unknown" was left out: There is no session/,
    /^Line 8, case "range" was left out: "recorded" does not fit/,
  ];
  expect(refused.toSorted()).toEqual(expected.map((pattern) => expect.stringMatching(pattern)));
  const [first, second] = (await exported(id)).split('\n');
  expect(JSON.parse(first!)).toEqual(
    written('good', '=SUM(A1) <b>"quoted"</b>\nmy key is [REDACTED]', { checks: [says('x')] }),
  );
  expect(second).toContain(big);
  expect(
    (await server.api.request('GET', `/api/experiments/${(await play({ datasetId: id })).id}`)).text,
  ).toContain(big);

  expect(await load('Mixed', 'nonsense', 'replace')).toMatchObject({
    status: 400,
    error: expect.stringMatching(/holds no case/),
  });
  expect(await casesOf(id)).toHaveLength(2);
});

test('a written case of several turns is played with its prompt, history and tools', async () => {
  const messages = [
    { role: 'system', content: 'Be kind.' },
    { role: 'user', content: 'First' },
    { role: 'user', content: 'Second' },
  ];
  const tools = [
    { type: 'function', function: { name: 'lookup', parameters: { type: 'object', properties: {} } } },
  ];
  const { id } = await load('Written', lines({ messages, tools, checks: [{ ...says('Second'), turn: 2 }] }));
  expect((await play({ datasetId: id })).trials[0].arms.control.passed).toBe(true);
  expect(sent.at(-1)).toMatchObject({
    tools,
    messages: messages.toSpliced(2, 0, { role: 'assistant', content: 'You said First' }),
  });
});

test('after an edit, recorded requests that no longer fit are rebuilt, and a guest sees only the edited case', async () => {
  await sendTraces(server, chatTraces('prefilled', { prefill: 'Well,' }));
  const { id } = await server.api.post('/api/datasets', {
    name: 'Edited',
    cases: [{ sessionId: 'prefilled', checks: [says('Uno')] }],
  });
  const { warnings } = await load('Edited', (await exported(id)).replace('"One"', '"Uno"'));
  expect(warnings).toEqual([expect.stringMatching(/"prefilled".*recorded requests no longer fit/)]);
  const { notCarried, trials } = await play({ datasetId: id });
  const link = await server.api.post(`/api/comparison-run/${trials[0].runId}/links`, { role: 'viewer' });
  const guest = apiClient(
    server.url,
    (await apiClient(server.url).post('/api/join', { token: link.token, name: 'Guest' })).token,
  );
  expect((await guest.get(`/api/comparison-run/${trials[0].runId}`)).original[0].userInput).toBe('Uno');
  expect((await guest.request('GET', '/api/session?sessionId=prefilled')).status).toBe(403);
  expect(trials[0].arms.control.passed).toBe(true);
  expect(notCarried).toContainEqual(
    expect.objectContaining({ message: expect.stringMatching(/was edited/) }),
  );
});

test('checks are proposed from the recording, but from the correction for a session scored as bad', async () => {
  for (const sessionId of ['fine', 'bad', 'corrected']) await recordSession(server, sessionId, [REFUND]);
  await server.api.post('/api/scores', { sessionId: 'bad', name: 'feedback', value: 'down' });
  await server.api.post('/api/scores', {
    sessionId: 'corrected',
    name: 'output',
    value: 'corrected',
    comment: 'I refunded $24.50.',
  });
  const cases = ['fine', 'bad', 'corrected'].map((sessionId) => ({ sessionId }));
  const { id, warnings } = await server.api.post('/api/datasets', {
    name: 'Proposed',
    cases,
    proposeChecks: true,
  });
  const recorded = [
    { type: 'tool_called', tool: 'refund', arguments: { order: 'A-1001' } },
    { type: 'no_tool_error' },
  ];
  expect((await casesOf(id)).map(({ checks }: any) => checks)).toEqual([
    recorded,
    [],
    [says('24.50'), { type: 'not_contains', text: '49.99' }],
  ]);
  expect(warnings).toEqual([expect.stringMatching(/"bad" is scored feedback: down/)]);
  for (const score of [{ value: 'thumbs_down' }, { value: 'Incorrect' }, { value: 0.4, label: 'fail' }]) {
    const sessionId = `worded ${score.value}`;
    await recordSession(server, sessionId, [REFUND]);
    await server.api.post('/api/scores', { sessionId, name: 'verdict', ...score });
    const { proposals } = await server.api.post('/api/check-proposals', { sessionId });
    expect(proposals.filter(({ suggested }: any) => suggested)).toEqual([]);
  }

  const { proposals } = await server.api.post('/api/check-proposals', {
    sessionId: 'bad',
    correction: { turn: 1, answer: 'Sorry, the return window has closed.' },
  });
  expect(proposals[0]).toMatchObject({ check: says('the return window'), suggested: true });
  expect(proposals).toContainEqual(
    expect.objectContaining({ check: { type: 'tool_not_called', tool: 'refund' }, suggested: false }),
  );

  await server.api.post(`/api/datasets/${id}/cases`, {
    cases: [{ sessionId: 'fine', checks: [says('refunded'), recorded[1]] }],
  });
  expect((await casesOf(id))[0].checks).toEqual([...recorded, says('refunded')]);
});

test('batch analysis groups sessions by kind of failure', async () => {
  const failing = (name: string, user: string) => [
    { user, tool: { name, input: {}, output: 'Error: no such order' } },
  ];
  const recorded = {
    f1: failing('refund', 'Refund one'),
    f2: failing('lookup', 'Find it'),
    f3: failing('refund', 'Refund two'),
    ok: ['Hello'],
  };
  for (const [sessionId, turns] of Object.entries(recorded)) await recordSession(server, sessionId, turns);
  const { jobId } = await server.api.post('/api/analyze-all-sessions', {
    sessionIds: Object.keys(recorded),
    background: true,
  });
  await expect
    .poll(() => server.api.get(`/api/analysis-jobs/${jobId}`))
    .toMatchObject({ status: 'completed' });
  expect((await server.api.get(`/api/analysis-jobs/${jobId}`)).results.at(-1).firstMessage).toBe('Hello');
  const groups = () => server.api.get(`/api/analysis-jobs/${jobId}/groups`);
  expect(await groups()).toMatchObject([
    {
      label: 'refund failed',
      sessions: [
        { firstMessage: 'Refund one', checks: [{ type: 'no_tool_error' }] },
        { firstMessage: 'Refund two' },
      ],
    },
    { label: 'lookup failed', sessions: [{ sessionId: 'f2' }] },
  ]);
  await server.api.delete('/api/session?sessionId=f2');
  await expect.poll(groups).toHaveLength(1);
});

test('the routes of saved sets work on datasets, and keep the checks of sessions that stay', async () => {
  for (const sessionId of ['s1', 's2', 's3']) await recordSession(server, sessionId, [`Hi ${sessionId}`]);
  const { id } = await server.api.post('/api/session-sets', { name: 'Set', sessionIds: ['s1', 's2'] });
  await server.api.patch(caseAt(id, 's2'), { checks: [says('Hi')] });
  await server.api.post(`/api/datasets/${id}/cases`, { cases: [{ id: 's2 again', sessionId: 's2' }] });
  await server.api.post('/api/session-sets', { name: 'Set', sessionIds: ['s3', 's2'] });
  expect(await casesOf(id)).toMatchObject([
    { id: 's3', turnCount: 1 },
    { id: 's2', checks: [says('Hi')] },
    { id: 's2 again' },
  ]);
  await server.api.delete(caseAt(id, 's3'));
  await server.api.patch(`/api/datasets/${id}`, { name: 'Renamed' });
  expect(await server.api.get('/api/session-sets')).toContainEqual({
    id,
    name: 'Renamed',
    sessionIds: ['s2'],
  });
  expect(await server.api.get(`/api/sessions?set=${id}`)).toMatchObject([{ session_id: 's2' }]);
  await server.api.delete(`/api/session-sets/${id}`);
  expect((await server.api.request('GET', `/api/datasets/${id}`)).status).toBe(404);
});

test.skipIf(ON_POSTGRES)(
  'stored sets become datasets at the next start, also those whose sessions are gone',
  async () => {
    await recordSession(server, 'here', ['Still here']);
    await server.stop();
    const [mixed, emptied] = [randomUUID(), randomUUID()];
    const db = new Sqlite(join(server.dataDir, 'telemetry.db'));
    db.prepare("INSERT INTO session_sets VALUES (?, 'Old'), (?, 'Emptied')").run(mixed, emptied);
    db.prepare("INSERT INTO set_members VALUES (@mixed, 'gone', 0), (@mixed, 'here', 1)").run({ mixed });
    db.close();
    server = await startTestServer({ dataDir: server.dataDir });

    await expect
      .poll(() => server.api.get(`/api/datasets/${mixed}`))
      .toMatchObject({ name: 'Old', version: 1, caseCount: 2, withoutCopy: 1 });
    expect(await server.api.get(`/api/datasets/${emptied}`)).toMatchObject({
      caseCount: 0,
      note: expect.stringMatching(/saved set.*deleted/),
    });
    expect(await play({ datasetId: mixed, checks: [says('here')] })).toMatchObject({
      dataset: { leftOut: 1 },
      trials: [{ sessionId: 'here' }],
    });
    await recordSession(server, 'gone', ['Back again']);
    expect(await exported(mixed)).toMatch(/Back again.*\n.*Still here/);
  },
);
