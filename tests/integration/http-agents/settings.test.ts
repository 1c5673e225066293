import { expect, onTestFinished, test, vi } from 'vitest';
import { httpAgentSetting } from '../../../server/agents/http/setting.js';
import { JSON_FIELDS, sharedLockstep } from '../../support/http-agents/index.js';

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
  ];
  for (const fields of fileOnly) {
    expect((await put('new', fields)).status, JSON.stringify(fields)).toBe(400);
    const id = await lockstep.addAgent('json', PLAIN.url, fields);
    expect((await put(id, { url: 'http://127.0.0.1:8/elsewhere' })).status).toBe(403);
  }
  const settings = await api.get('/api/settings');
  expect(settings.agents.map(({ input }) => input)).toEqual(fileOnly.map(() => null));
  expect(JSON.stringify(settings)).not.toMatch(/written-down|from-the-environment|a1b2c3/);

  const open = { headers: { 'x-customer': '{userId}', 'x-tenant': 'acme' } };
  const { body } = await put('new', open);
  expect(body.agents.at(-1)).toMatchObject({ id: 'new', kindLabel: 'HTTP', input: { ...PLAIN, ...open } });
});
