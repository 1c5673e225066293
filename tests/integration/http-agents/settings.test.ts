import { expect, onTestFinished, test, vi } from 'vitest';
import { httpAgentSetting } from '../../../server/agents/http/setting.js';
import { JSON_FIELDS, sharedLockstep, SHOPS } from '../../support/http-agents/index.js';
import { heard, ORDER, QUESTION, THOUGHT } from '../../support/http-agents/shop.js';
import { startLoopback } from '../../support/loopback.js';

const lockstep = sharedLockstep();
const PLAIN = { kind: 'http', protocol: 'json', url: 'http://127.0.0.1:9/chat', ...JSON_FIELDS };

test.each([
  [{ url: 'ftp://127.0.0.1/chat' }, 'starts with http'],
  [{ url: 'http://me:pw@127.0.0.1/chat' }, 'user name or password'],
  [{ url: 'http://{attribute:host}/chat' }, 'cannot be part of the host'],
  [{ url: 'http://127.0.0.1{message}' }, 'cannot be part of the host'],
  [{ url: '{message}' }, 'starts with http'],
  [{ url: 'http://127.0.0.1:{port}/' }, 'only for an agent that Lockstep starts'],
  [{ command: 'python' }, 'Must hold {port}'],
  [{ cwd: '/srv' }, 'Only for an agent that has a command'],
  [{ body: { q: 'hello' } }, 'Must hold {message} or {messages}'],
  [{ headers: { 'x-user': '{user_id}' } }, '{user_id} is not a placeholder'],
  [{ headers: { 'x user': 'a' } }, 'Not a valid name'],
  [{ headers: { 'x-city': '東京' } }, 'only Latin text'],
  [{ headers: { TraceParent: 'a' } }, 'sets this header itself'],
  [{ assistantId: 'shop' }, 'Only for langgraph'],
  [{ protocol: 'a2a', answer: undefined, body: 'text' }, 'Must be an object'],
])('the setting %j is refused', (fields, message) => {
  const { error } = httpAgentSetting.safeParse({ id: 'shop', ...PLAIN, ...fields });
  expect(error?.issues.map((issue) => issue.message).join('\n')).toContain(message);
});

test('commands, folders and secrets come only from the file', async () => {
  vi.stubEnv('SHOP_TOKEN', 'from-the-environment');
  onTestFinished(() => void vi.unstubAllEnvs());
  const { api } = lockstep.server;
  const put = (id: string, fields: object) =>
    api.request('PUT', `/api/settings/agents/${id}`, { ...PLAIN, ...fields });
  const fileOnly = [
    { command: 'python', url: 'http://127.0.0.1:{port}/' },
    { headers: { 'x-a': '{env:SHOP_TOKEN}' } },
    { url: 'http://127.0.0.1:9/{env:SHOP_TOKEN}' },
    { body: { q: '{message}', deep: [{ a: 'is {env:SHOP_TOKEN}' }] } },
    { headers: { Authorization: 'written-down' } },
    { headers: { 'x-internal': 'a1b2c3d4e5f6a7b8c9d0e1f2' } },
    { body: { q: '{message}', apiKey: 'written-down' } },
    { headers: { cookie: 'session=a1b2c3d4e5f6a7b8c9d0e1f2; user={userId}' } },
    { url: `${PLAIN.url}?user={userId}&key=written-down` },
    { url: `${PLAIN.url}?code=written-down` },
    { url: `${PLAIN.url}?a1b2c3d4e5f6a7b8c9d0e1f2` },
  ];
  for (const fields of fileOnly) {
    expect((await put('new', fields)).status, JSON.stringify(fields)).toBe(400);
    const id = await lockstep.addAgent('json', PLAIN.url, fields);
    expect((await put(id, { url: 'http://127.0.0.1:8/elsewhere' })).status).toBe(403);
  }
  const settings = await api.get('/api/settings');
  expect(settings.agents.map(({ input }) => input)).toEqual(fileOnly.map(() => null));
  expect(JSON.stringify(settings)).not.toMatch(/written-down|from-the-environment|a1b2c3/);

  const open = {
    url: `${PLAIN.url}?user={userId}&stream=false`,
    headers: { 'x-customer': '{userId}', 'x-tenant': 'acme', authorization: 'Bearer {userId}' },
  };
  const { body } = await put('new', open);
  expect(body.agents.at(-1)).toMatchObject({ id: 'new', kindLabel: 'HTTP', input: { ...PLAIN, ...open } });
  expect((await put('new', { ...open, name: 'Edited' })).status).toBe(200);
  expect((await api.request('DELETE', '/api/settings/agents/new')).status).toBe(200);
});

const exchange = (id: string, message: string) =>
  lockstep.server.api.post(`/api/settings/agents/${id}/test`, { message });

test('a test message shows each request, its reply and what was read, and stops at a question', async () => {
  const agent = await SHOPS.langgraph();
  onTestFinished(agent.stop);
  const id = await lockstep.addAgent('langgraph', agent.url, { headers: { 'x-customer': '{userId}' } });
  const { requests, ...result } = await exchange(id, 'order');
  expect(result).toEqual({
    ok: true,
    error: null,
    read: {
      text: `One moment.\n\n${heard(['order'])}`,
      reasoning: THOUGHT,
      toolCalls: [{ name: 'lookup', input: { id: 'A-1' }, output: ORDER }],
      question: null,
    },
    notes: [expect.stringContaining('"lockstep-test" was sent for {userId}')],
  });
  expect(requests).toHaveLength(3);
  expect(requests[2]).toMatchObject({
    status: 200,
    headers: { 'x-customer': 'lockstep-test' },
    reply: expect.stringContaining('event: values'),
  });
  expect(JSON.parse(requests[2].body)).toEqual(agent.requests[0]!.body);
  expect(await exchange(id, 'ask')).toMatchObject({ ok: true, read: { question: QUESTION } });
});

test('secrets that an agent echoes are hidden in a test and in a turn’s error', async () => {
  vi.stubEnv('SHOP_TOKEN', 'from/the "environment"');
  onTestFinished(() => void vi.unstubAllEnvs());
  const agent = await startLoopback(({ url, headers }, response) =>
    response
      .writeHead(401)
      .end(
        JSON.stringify([url, headers.authorization, headers['x-api-key'], headers['x-lockstep-tools-url']]),
      ),
  );
  onTestFinished(agent.stop);
  const headers = { authorization: 'Bearer {env:SHOP_TOKEN}', 'x-api-key': 'written-down' };
  const id = await lockstep.addAgent('json', `${agent.url}/chat?t={env:SHOP_TOKEN}&key=in-the-query`, {
    headers,
  });
  const tested = await exchange(id, 'hello');
  expect(tested).toMatchObject({
    ok: false,
    requests: [{ status: 401, headers: { authorization: 'Bearer [hidden]' } }],
  });
  const { arms } = await (await lockstep.play(id, ['hello'])).reaches({ status: 'failed' });
  expect(arms.control.error).toContain('HTTP 401');
  expect(JSON.stringify([tested, arms])).not.toMatch(
    /environment|written-down|in-the-query|recorded-tools\/\w/,
  );
});
