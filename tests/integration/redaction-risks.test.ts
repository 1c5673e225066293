import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { ON_POSTGRES } from '../support/database.js';
import { recordSession } from '../support/recording.js';
import { startTestServer } from '../support/server.js';

const EMAIL = '(?i)[\\w.]+@[\\w.]+';

async function start(settings?: object) {
  const world = { server: await startTestServer({ settings }) };
  onTestFinished(() => world.server.dispose());
  return world;
}
const firstMessage = async (server, id: string) =>
  (await server.api.get(`/api/session-first-message/${id}`)).message;

// On PostgreSQL the settings do not depend on the file.
test.skipIf(ON_POSTGRES).each([
  ['emptied', (file: string) => writeFileSync(file, '')],
  ['deleted', (file: string) => rmSync(file)],
])('redaction stays on when settings.json is %s, also after a restart', async (_how, damage) => {
  const redact = { patterns: ['sk-\\w+'] };
  const world = await start({ redact });
  const file = join(world.server.dataDir, 'settings.json');
  const settings = () => world.server.api.get('/api/settings');
  damage(file);
  await vi.waitUntil(async () => (await settings()).problem, 10_000);
  for (const id of ['serving', 'restarted']) {
    expect(await settings()).toMatchObject({ redact, problem: expect.stringContaining('empty or missing') });
    await recordSession(world.server, id, ['My key is sk-abc']);
    expect(await firstMessage(world.server, id)).toBe('My key is [REDACTED]');
    world.server = await world.server.restart();
  }

  expect((await world.server.api.patch('/api/settings', { sessionKeys: ['ticket'] })).problem).toBeNull();
  expect(JSON.parse(readFileSync(file, 'utf8'))).toEqual({ redact, sessionKeys: ['ticket'] });

  writeFileSync(file, '{}');
  await vi.waitUntil(async () => !(await settings()).redact, 10_000);
  damage(file);
  world.server = await world.server.restart();
  expect(await settings()).toMatchObject({ problem: null });
});

test('sessions whose ids are redacted stay apart, and each stays whole across a restart', async () => {
  const world = await start({ redact: { patterns: [EMAIL] } });
  await recordSession(world.server, 'ann@example.com', [{ user: 'I am ann@example.com', startMs: 1000 }]);
  await recordSession(world.server, 'bob@example.com', [{ user: 'Hello', startMs: 2000 }]);
  world.server = await world.server.restart();
  await recordSession(world.server, 'ann@example.com', [{ user: 'Still me', startMs: 3000 }]);

  const session_id = expect.stringMatching(/^\[REDACTED:[\w-]{12}\]$/);
  expect(await world.server.api.get('/api/sessions')).toMatchObject([
    { session_id, turn_count: 1, first_message: 'Hello' },
    { session_id, turn_count: 2, first_message: 'I am [REDACTED]' },
  ]);
  expect((await world.server.api.request('GET', '/api/export')).text).not.toContain('example.com');
});

test('a rule for tokens leaves the usage counts', async () => {
  const { server } = await start({ redact: { keys: ['*token*'], patterns: ['\\d{5}'] } });
  const input = { access_token: 'abc', otp_token: 1234, tokens: ['abc'], max_tokens: 5, zip: 12345 };
  await recordSession(server, 's', [
    { user: 'Hi', tokens: [12000, 20], tool: { name: 't', input, output: 1 } },
  ]);
  const { metrics, turns } = await server.api.get('/api/session?sessionId=s');
  expect(metrics).toMatchObject({ inputTokens: 24000, outputTokens: 40 });
  const hidden = '[REDACTED]';
  expect(turns[0].toolCalls[0].input).toEqual({
    access_token: hidden,
    otp_token: hidden,
    tokens: hidden,
    max_tokens: 5,
    zip: hidden,
  });
});

test('keys with commas between them are each redacted', async () => {
  const { server } = await start({ redact: { keys: ['password, api_key'] } });
  const input = { password: 'a', api_key: 'b', city: 'Oslo' };
  await recordSession(server, 's', [{ user: 'Hi', tool: { name: 't', input, output: 1 } }]);
  const [turn] = await server.api.get('/api/session-conversation?sessionId=s');
  expect(turn.toolCalls[0].input).toEqual({ password: '[REDACTED]', api_key: '[REDACTED]', city: 'Oslo' });
});

test('a preview shows what each rule would replace, and changes nothing', async () => {
  const { server } = await start();
  await recordSession(server, 's', ['Write to ann@example.com please', 'Thanks']);
  const preview = (rules: object) => server.api.post('/api/settings/redaction-preview', rules);

  const { records, rules } = await preview({ keys: ['pasword, model'], patterns: [EMAIL] });
  expect(records).toBe(2);
  expect(rules.map(({ rule, records }) => [rule, records])).toEqual([
    ['pasword', 0],
    ['model', 2],
    [EMAIL, 1],
  ]);
  expect(rules[2].examples[0]).toEqual({
    where: 'gen_ai.input.messages',
    before: expect.stringContaining('Write to ann@example.com please'),
    after: expect.stringContaining('Write to [REDACTED] please'),
  });
  expect(await firstMessage(server, 's')).toContain('ann@example.com');
  await expect(preview({ patterns: ['ok', '(?=x)'] })).rejects.toThrow('redact.patterns[1]');
});
