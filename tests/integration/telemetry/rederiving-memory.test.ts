import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { startProcess } from '../../support/process.js';
import { scratchFolder } from '../../support/server.js';
import { batchOf, conversation, hexId, spanOf } from '../../support/telemetry-records.js';
import { openWriter } from '../../support/telemetry-writer.js';
import { startTownAgent } from '../../support/town-agent.js';

const dataDir = scratchFolder();
let agent, server;
beforeAll(async () => void (agent = await startTownAgent()));
afterEach(() => server?.kill());
afterAll(async () => {
  await agent.stop();
  rmSync(dataDir, { recursive: true });
});

// It is stored once, but it is each span's own question, so each keeps a copy while its trace is read.
const history = JSON.stringify([{ role: 'user', content: 'x'.repeat(1024 * 1024) }]);

/** Stores a trace for each name, of that many megabytes when read. Only `desk.ticket` names its session. */
async function store(megabytes: Record<string, number>) {
  const writer = await openWriter(join(dataDir, 'telemetry.db'));
  for (const [name, length] of Object.entries(megabytes)) {
    const bulk = Array.from({ length }, (_, n) =>
      spanOf(`${name}#0`, `step ${n}`, { attributes: { 'gen_ai.input.messages': history } }),
    );
    await writer.add(batchOf(conversation(name, [name], { sessionKey: 'desk.ticket' }), bulk));
  }
  await writer.close();
}

/** Starts with a new session key, and returns the status once everything is derived again. */
async function rederive(heapMb: number) {
  writeFileSync(join(dataDir, 'settings.json'), JSON.stringify({ sessionKeys: ['desk.ticket'] }));
  const env = { NODE_OPTIONS: `--max-old-space-size=${heapMb}` };
  server = await startProcess({ dataDir, env, args: ['--agent-url', agent.url] });
  const status = () => server.api.get('/api/telemetry-status');
  await expect.poll(status, { timeout: 150_000, interval: 250 }).toMatchObject({ rederiving: null });
  return status();
}

const sessionIds = async () => (await server.api.get('/api/sessions')).map((row) => row.session_id).sort();

test('long traces that do not fit the heap together are derived one at a time', async () => {
  await store({ a: 80, b: 80, c: 80, d: 80 });
  expect((await rederive(256)).setAside).toBeUndefined();
  expect(await sessionIds()).toEqual(['a', 'b', 'c', 'd']);
  expect(server.output.stderr).not.toContain('worker failed');
}, 180_000);

test('a trace that does not fit at all is set aside, until there is more memory', async () => {
  await store({ giant: 350, later: 0 });
  const id = hexId('giant#0', 16);
  expect(await rederive(256)).toMatchObject({
    spans: 682,
    setAside: { count: 1, items: [{ kind: 'trace', id }] },
  });
  expect(await sessionIds()).toEqual(['a', 'b', 'c', 'd', `inferred-${id}`, 'later']);

  await server.kill();
  expect((await rederive(1500)).setAside).toBeUndefined();
  expect(await sessionIds()).toEqual(['a', 'b', 'c', 'd', 'giant', 'later']);
}, 300_000);
