import { randomBytes } from 'node:crypto';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { startModelServer } from './model-server.js';
import { sendTraces, sessionTraces } from './recording.js';
import { startTestServer } from './server.js';

/** About a kilobyte of words that no other message has. */
const message = () => Array.from({ length: 110 }, () => randomBytes(4).toString('hex')).join(' ');

/** The size of `review.db` with its write-ahead log. */
export const reviewBytes = (dataDir: string) =>
  ['review.db', 'review.db-wal']
    .map((name) => statSync(join(dataDir, name), { throwIfNoEntry: false })?.size ?? 0)
    .reduce((sum, size) => sum + size);

/** Replays a conversation directly against a scripted model, in two arms, and restarts the server so that its log is empty. */
export async function playLongReplay(turnCount: number, screenshotBytes = 0) {
  const model = await startModelServer(message);
  let server = await startTestServer({ settings: { providers: [model.provider('openai-compatible')] } });
  server = await server.restart();
  const emptyBytes = reviewBytes(server.dataDir);
  const turns = Array.from({ length: turnCount }, (_, index) => ({
    user: message(),
    reply: message(),
    model: 'small',
    image: index === 0 && screenshotBytes ? randomBytes(screenshotBytes).toString('base64') : undefined,
  }));
  await sendTraces(server, withHistory(sessionTraces('long', turns)));
  const config = await server.api.post('/api/comparison-config', {
    agentId: 'model',
    variants: [{ model: 'large' }],
  });
  const { runId } = await server.api.post('/api/run-comparison', { sessionId: 'long', configId: config.id });
  const path = `/api/comparison-run/${runId}`;
  await server.api.post(`${path}/start`, { autoRun: true });
  while ((await server.api.get('/api/comparison-runs'))[0].status === 'running') await setTimeout(100);
  await model.stop();
  server = await server.restart();
  const sent = model.requests.map(({ body }) => body as any);
  return { server, path, turns, sent, emptyBytes, bytes: reviewBytes(server.dataDir) - emptyBytes };
}

/** Makes each call repeat the conversation before it, as a real agent's does. */
function withHistory(traces: string) {
  const body = JSON.parse(traces);
  const history: object[] = [];
  for (const { attributes } of body.resourceSpans[0].scopeSpans[0].spans) {
    const [input, output] = ['input', 'output'].map(
      (side) => attributes.find(({ key }) => key === `gen_ai.${side}.messages`).value,
    );
    history.push(...JSON.parse(input.stringValue));
    input.stringValue = JSON.stringify(history);
    history.push(...JSON.parse(output.stringValue));
  }
  return JSON.stringify(body);
}
