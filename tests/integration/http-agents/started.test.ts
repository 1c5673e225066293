import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { sharedLockstep } from '../../support/http-agents/index.js';
import { startModelServer } from '../../support/model-server.js';
import { scratchFolder } from '../../support/server.js';

const PROGRAM = `
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
const threads = {};
createServer(async (request, response) => {
  const { q, thread } = await json(request);
  if (q === 'hang') for (;;);
  if (q === 'crash') throw new Error('The order book is corrupt');
  const messages = (threads[thread] ??= [{ role: 'system', content: 'Be kind.' }]);
  messages.push({ role: 'user', content: q });
  const reply = await fetch(process.env.OPENAI_BASE_URL + '/chat/completions', {
    method: 'POST',
    headers: { 'content-type': 'application/json', authorization: 'Bearer dummy' },
    body: JSON.stringify({ model: 'small', messages }),
  });
  if (!reply.ok || q === 'boom') {
    console.error("KeyError: 'order'");
    return response.writeHead(500).end('Internal Server Error');
  }
  messages.push((await reply.json()).choices[0].message);
  const text = q === 'resource' ? process.env.OTEL_RESOURCE_ATTRIBUTES : messages.at(-1).content;
  response.setHeader('content-type', 'application/json').end(JSON.stringify({ reply: { text } }));
}).listen(Number(process.env.PORT), '127.0.0.1');
`;

const cwd = scratchFolder();
writeFileSync(join(cwd, 'agent.mjs'), PROGRAM);
afterAll(() => rmSync(cwd, { recursive: true }));
const lockstep = sharedLockstep();

async function startedAgent(fields: object = {}) {
  const provider = await startModelServer(({ model, system, prompt, messages }) =>
    prompt === 'outage' ? { error: { status: 429 } } : `${model}, ${system} ${messages.length}`,
  );
  onTestFinished(provider.stop);
  const env = {
    ...Object.fromEntries(['ANTHROPIC', 'GOOGLE_GEMINI'].map((name) => [`${name}_BASE_URL`, provider.url])),
    OPENAI_BASE_URL: `${provider.url}/v1`,
    OTEL_RESOURCE_ATTRIBUTES: 'team=shop',
  };
  const program = { command: process.execPath, args: ['agent.mjs'], cwd, env, inheritEnv: false };
  return lockstep.addAgent('json', 'http://127.0.0.1:{port}/chat', { ...program, ...fields });
}

const recorded = (...users: string[]) => users.map((user) => ({ user, model: 'small', system: 'Be kind.' }));

test('a started agent plays each arm behind the gateway, and its telemetry is marked', async () => {
  const variants = [{ model: 'large', promptEdits: [{ find: 'kind', replace: 'brief' }] }];
  const run = await lockstep.play(await startedAgent(), recorded('one', 'two', 'resource'), { variants });
  const { arms } = await run.reaches({ status: 'completed' });
  expect(arms.control.turns[1]).toMatchObject({ output: 'small, Be kind. 3', metrics: { totalTokens: 110 } });
  expect(arms.variant.turns[1].output).toBe('large, Be brief. 3');
  expect(arms.variant.overrides.map(({ status }) => status)).toEqual(['confirmed', 'confirmed']);
  expect(arms.control.turns[2].output).toBe('team=shop,lockstep.replay=true');
  expect(await lockstep.server.api.get('/api/sessions')).toHaveLength(1);
});

test('the gateway tells a hidden exception from a provider’s outage', async () => {
  const id = await startedAgent();
  const failure = async (message: string) =>
    (await (await lockstep.play(id, recorded(message))).reaches({ status: 'failed' })).arms.control.turns[0];
  expect(await failure('boom')).toMatchObject({
    failureSide: 'arm',
    error: expect.stringContaining('KeyError'),
  });
  expect(await failure('outage')).toMatchObject({
    failureSide: 'outside',
    error: expect.stringContaining('429'),
  });
});

test.each([
  ['crash', 'arm', 'The order book is corrupt'],
  ['hang', 'outside', 'stalled'],
])(
  'after a %s the next turn has a new process, and says that it may have forgotten',
  async (fault, failureSide, cause) => {
    const run = await lockstep.play(
      await startedAgent({ stallSeconds: fault === 'hang' ? 5 : undefined }),
      recorded('one', fault, 'three'),
    );
    const failed = await run.reaches({ status: 'failed' });
    expect(failed.arms.control.turns[1]).toMatchObject({
      failureSide,
      error: expect.stringContaining(cause),
    });
    await run.post('skip', { turn: 1 });
    await run.post('auto', { arm: 'control', enabled: true });
    const { arms } = await run.reaches({ status: 'completed' });
    expect(arms.control.turns[2]).toMatchObject({
      output: 'small, Be kind. 1',
      warnings: [expect.stringContaining('started again')],
    });
  },
);
