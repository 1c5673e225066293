import { rmSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from 'vitest';
import type { Span } from '../../../src/lib/protocol/records.js';
import { encodeRequest, post } from '../../bench/support/otlp-client.js';
import { codingAgent, largeResults, oneSessionId } from '../../support/long-traces.js';
import { startProcess } from '../../support/process.js';
import { scratchFolder } from '../../support/server.js';
import { startTownAgent } from '../../support/town-agent.js';

const dataDir = scratchFolder();
let agent, server;
beforeAll(async () => {
  agent = await startTownAgent();
  const env = { NODE_OPTIONS: '--max-old-space-size=256' };
  server = await startProcess({ dataDir, env, args: ['--agent-url', agent.url] });
});
afterAll(async () => {
  await Promise.all([server.kill(), agent.stop()]);
  rmSync(dataDir, { recursive: true });
});

const other = oneSessionId('other');
let others = 0;

/** Posts the spans while another sender posts too. Any answer but 200 fails the test. */
function sendBesideAnother(spans: Span[]) {
  const requests = [spans, other(others++)].map((own) => ({ body: encodeRequest(own), spans: own.length }));
  return post(server.otlpUrl, requests);
}

async function expectStored(sessionId: string, toolCalls: number) {
  const rows = await server.api.get('/api/sessions');
  const rowOf = (id: string) => rows.find(({ session_id }) => session_id === id);
  expect(rowOf(sessionId)).toMatchObject({ turn_count: 1, tool_call_count: toolCalls });
  expect(rowOf('other')).toMatchObject({ turn_count: others });
  expect(server.output.stderr).not.toContain('worker failed');
}

test('a trace of 2,000 calls that each repeat the history is stored under a 256 MB heap', async () => {
  const source = codingAgent('coding', { resultLength: 50 });
  for (let step = 0; step < 2000; step += 16)
    await sendBesideAnother(Array.from({ length: 16 }, (_, n) => source(step + n)).flat());
  await sendBesideAnother([source.root(2000)]);
  await expectStored('coding', 2000);
}, 600_000);

test('so is a trace with 20 results of 5 MB, whose root comes last', async () => {
  const source = largeResults('results', 5_000_000);
  for (let step = 0; step < 20; step++) await sendBesideAnother(source(step));
  await sendBesideAnother([codingAgent('results').root(20)]);
  await expectStored('results', 20);
}, 600_000);
