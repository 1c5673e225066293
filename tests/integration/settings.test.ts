import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { ON_POSTGRES } from '../support/database.js';
import { startModelServer } from '../support/model-server.js';
import { recordSession } from '../support/recording.js';
import { startTestServer } from '../support/server.js';
import { startTownAgent } from '../support/town-agent.js';

const SECRET = 'sk-very-secret-0123456789';
const NOWHERE = 'http://127.0.0.1:1';

async function setUp(settings: object = {}, env: Record<string, string> = {}) {
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  const server = await startTestServer({ settings });
  onTestFinished(async () => {
    vi.unstubAllEnvs();
    await server.dispose();
  });
  const file = join(server.dataDir, 'settings.json');
  return {
    server,
    api: server.api,
    file,
    // On PostgreSQL the file is only read.
    saved: () => (ON_POSTGRES ? server.app.settings.current : JSON.parse(readFileSync(file, 'utf8'))),
    check: (what: string, name: string) => server.api.post('/api/settings/test', { what, name }),
  };
}

describe('the settings routes', () => {
  it('add, test and remove an agent, which the other routes follow', async () => {
    const remote = await startTownAgent();
    onTestFinished(remote.stop);
    const { api, saved, check } = await setUp();
    expect(await api.get('/api/agents')).toMatchObject([{ id: 'agent', isDefault: true }, { id: 'model' }]);

    await api.put('/api/settings/agents/a%2Fb', { kind: 'town', url: remote.url, models: ['big'] });
    expect(saved().agents).toEqual([{ id: 'a/b', kind: 'town', url: remote.url, models: ['big'] }]);
    expect(await api.get('/api/agents')).toMatchObject([{ id: 'a/b', isDefault: true }, { id: 'model' }]);
    expect(await api.get('/api/agent-config')).toMatchObject({ model: 'base-model' });
    expect(await api.get('/api/available-models')).toEqual({ models: ['base-model', 'big'] });
    expect(await check('agent', 'a/b')).toEqual({
      ok: true,
      message: expect.stringContaining('runs on base-model'),
    });

    await remote.stop();
    expect(await check('agent', 'a/b')).toEqual({
      ok: false,
      message: expect.stringContaining('nothing is listening'),
    });
    expect((await api.request('GET', '/api/agent-config')).status).toBe(503);
    expect(await api.get('/api/available-models')).toEqual({ models: ['big'] });
    await api.delete('/api/settings/agents/a%2Fb');
    expect((await api.request('GET', '/api/agent-config?agentId=a%2Fb')).status).toBe(404);
  });

  it('neither show nor change what only the file may hold', async () => {
    const agents = [
      { id: 'coder', kind: 'acp', command: 'coder', args: [`--key=${SECRET}`], env: { KEY: SECRET } },
      { id: 'remote', kind: 'acp', url: NOWHERE, headers: { authorization: SECRET } },
      { id: 'queried', kind: 'acp', url: `${NOWHERE}/acp?token=${SECRET}` },
    ];
    const providers = [{ id: 'local', kind: 'openai', baseUrl: NOWHERE, apiKeyEnv: 'LOCAL_KEY' }];
    const { api, saved } = await setUp({ agents, providers }, { LOCAL_KEY: SECRET });
    const view = await api.request('GET', '/api/settings');
    expect(view.text).not.toContain(SECRET);
    expect(view.body).toMatchObject({
      agents: agents.map(() => ({ input: null })),
      providers: [{ keyIsSet: true }],
    });

    const put = async (id: string, body: object) =>
      (await api.request('PUT', `/api/settings/agents/${id}`, body)).status;
    for (const more of [
      { command: 'true' },
      { args: [] },
      { env: {} },
      { overrides: {} },
      { workspace: '.' },
    ]) {
      expect(await put('new', { kind: 'acp', url: NOWHERE, ...more })).toBe(400);
    }
    expect(await put('model', { kind: 'town', url: NOWHERE })).toBe(400);
    expect(await put('remote', { kind: 'acp', url: `${NOWHERE}/other` })).toBe(403);
    expect((await api.request('DELETE', '/api/settings/agents/coder')).status).toBe(403);
    expect((await api.request('PATCH', '/api/settings', { agents: [] })).status).toBe(400);
    await api.patch('/api/settings', { sessionKeys: ['app.ticket'] });
    expect(saved()).toEqual({ agents, providers, sessionKeys: ['app.ticket'] });
  });

  it('send a key only where the file or its vendor already does', async () => {
    const local = { kind: 'openai-compatible', baseUrl: `${NOWHERE}/v1`, apiKeyEnv: 'LOCAL_KEY' };
    const { api } = await setUp({ providers: [{ id: 'local', ...local }] });
    const cases: [object, number][] = [
      [{ ...local, models: ['small'] }, 200],
      [{ ...local, baseUrl: `${NOWHERE}/other` }, 403],
      [{ ...local, apiKeyEnv: 'DATABASE_PASSWORD' }, 403],
      [{ kind: 'openai', baseUrl: NOWHERE }, 403],
      [{ kind: 'openai', apiKeyEnv: 'DATABASE_PASSWORD' }, 403],
      [{ kind: 'openai', models: ['gpt-4o'] }, 200],
      [{ kind: 'openai-compatible', baseUrl: NOWHERE }, 200],
      [{ ...local, apiKeyEnv: 'LOCKSTEP_KEY_LOCAL' }, 200],
      [{ ...local, apiKeyEnv: SECRET }, 400],
      [{ kind: 'openai-compatible', baseUrl: 'http://me:password@127.0.0.1:1' }, 400],
      [{ kind: 'openai-compatible' }, 400],
    ];
    for (const [body, status] of cases) {
      expect(
        (await api.request('PUT', '/api/settings/providers/local', body)).status,
        JSON.stringify(body),
      ).toBe(status);
    }
  });

  it('test providers, models and prices', async () => {
    const remote = await startModelServer(({ schema }) => (schema ? { json: { ok: true } } : 'OK'));
    onTestFinished(remote.stop);
    const prices = { 'in-house': { input: 1, output: 2 }, inhouse: { input: 1, output: 2 } };
    const settings = {
      providers: [remote.provider('openai-compatible', { apiKeyEnv: 'LOCAL_KEY' })],
      prices,
    };
    const { server, check } = await setUp(settings, { LOCAL_KEY: SECRET });
    expect(await check('provider', 'local')).toEqual({ ok: true, message: 'local/small answered.' });
    expect(await check('analysis', 'large')).toMatchObject({ ok: true });
    expect(await check('embedding', 'local/embed')).toMatchObject({
      ok: true,
      message: expect.stringContaining('64 dimensions'),
    });
    expect(await check('analysis', 'huge')).toMatchObject({
      ok: false,
      message: expect.stringContaining('No provider offers'),
    });
    remote.script = () => ({ error: { status: 401, message: `Wrong key ${SECRET}` } });
    expect(await check('provider', 'local')).toEqual({
      ok: false,
      message: 'local/small answered HTTP 401: Wrong key [key]. Check the key in LOCAL_KEY.',
    });

    await recordSession(server, 's', [
      { user: 'Hi', model: 'in-house-2026-01-01' },
      { user: 'Bye', model: 'homemade' },
    ]);
    expect(await check('price', 'in-house')).toEqual({
      ok: true,
      message: 'It applies to in-house-2026-01-01.',
    });
    expect(await check('price', 'inhouse')).toEqual({
      ok: false,
      message: expect.stringContaining('no price: homemade.'),
    });
  });

  it('refuse a bad pattern, and never write over a mistake in the file', async () => {
    const { api, file } = await setUp();
    expect((await api.request('PATCH', '/api/settings', { redact: { patterns: ['(open'] } })).status).toBe(
      400,
    );
    const broken = `{ "agents": [{ "env": { "KEY": ${SECRET} } }] }`;
    writeFileSync(file, broken);
    await expect
      .poll(async () => (await api.get('/api/settings')).problem)
      .toContain('cannot be read as JSON');
    const refused = await api.request('PUT', '/api/settings/prices/small', { input: 1, output: 2 });
    expect(refused.status).toBe(ON_POSTGRES ? 200 : 409);
    expect(refused.text).not.toContain(SECRET.slice(0, 7));
    expect(readFileSync(file, 'utf8')).toBe(broken);
  });
});
