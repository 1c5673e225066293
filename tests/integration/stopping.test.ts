import { once } from 'node:events';
import { readdirSync, rmSync } from 'node:fs';
import { request } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { openDocument } from '../support/live.js';
import { startProcess } from '../support/process.js';
import { sessionTraces } from '../support/recording.js';
import { createRun, runAt } from '../support/replay.js';
import { scratchFolder, startTestServer } from '../support/server.js';
import { startTownAgent } from '../support/town-agent.js';

/** Resolves once the server has taken the request's headers. `finish` sends its body, and gives the status. */
async function beginPost(url: string, headers = {}) {
  const post = request(url, {
    method: 'POST',
    agent: false,
    headers: { 'content-type': 'application/json', expect: '100-continue', ...headers },
  });
  post.on('error', () => {}).flushHeaders();
  await once(post, 'continue');
  return { finish: async (body: string) => (await once(post.end(body), 'response'))[0].resume().statusCode };
}

test('SIGTERM lets requests finish, keeps what has streamed, tells agents and viewers, and exits', async () => {
  const agent = await startTownAgent({ script: (turn) => (turn.say('So far'), turn.hang()) });
  const dataDir = scratchFolder();
  const server = await startProcess({ dataDir, args: ['--agent-url', agent.url] });
  onTestFinished(async () => {
    await Promise.all([server.kill('SIGKILL'), agent.stop()]);
    rmSync(dataDir, { recursive: true });
  });
  const run = await createRun(server, ['one']);
  await run.post('start', { autoRun: true });
  const partial = { turns: [{ output: 'So far' }] };
  const { room } = await run.reaches({ arms: { control: partial, variant: partial } });
  const viewer = await openDocument(server.url, room, server.token);
  onTestFinished(viewer.close);

  const authorization = `Bearer ${server.token}`;
  const comment = await beginPost(`${server.url}${run.path}/comments`, { authorization });
  const traces = await beginPost(`${server.otlpUrl}/v1/traces`);
  // This one never ends, and must not keep the server alive.
  await beginPost(`${server.url}/api/comparison-config`, { authorization });

  const exited = server.kill('SIGTERM');
  expect(await viewer.closed).toBe(1001);
  expect(await comment.finish(JSON.stringify({ turn: 0, body: 'Last word' }))).toBe(200);
  expect(await traces.finish(sessionTraces('last', ['hello']))).toBe(200);
  expect([await exited, server.output.stderr]).toEqual([0, '']);
  expect(agent.sessions.map(({ cancels }) => cancels)).toEqual([1, 1]);
  expect(readdirSync(dataDir).filter((name) => /-wal$|server\.json/.test(name))).toEqual([]);

  const next = await startTestServer({ dataDir, agentUrl: agent.url });
  onTestFinished(next.stop);
  const interrupted = { turns: [{ output: 'So far', status: 'interrupted' }] };
  await runAt(next, run.id).reaches({ arms: { control: interrupted, variant: interrupted } });
  expect(await next.api.get(`${run.path}/comments`)).toMatchObject([{ body: 'Last word' }]);
  expect(await next.api.get('/api/session-first-message/last')).toEqual({ message: 'hello' });
  expect(agent.prompts).toHaveLength(2);
});
