import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterAll, beforeAll, beforeEach, expect, it } from 'vitest';
import { storedText } from '../support/database.js';
import { upstreamsAt } from '../support/gateway.js';
import { startModelServer, type ModelScript, type ModelServer } from '../support/model-server.js';
import { startProcess } from '../support/process.js';
import {
  assistant,
  calling,
  directRun,
  recordCalls,
  result,
  system,
  tools,
  user,
  type Call,
} from '../support/recorded-calls.js';
import { scratchFolder } from '../support/server.js';

// A real server starts a program for each arm, whose calls pass through the gateway to the strict scripted provider.

// These match none of the patterns of redaction, which would hide a leak.
const KEYS = { CANARY_OPENAI: 'canary.in.a.header.41', CANARY_GEMINI: 'canary.in.the.query.42' };
const ROUTER = 'Name the department for this message.';
const PROMPT = 'You help Sam Lee at the shop. Be brief. It is 2025-01-02T03:04:05.000Z.';
const VARIANT = {
  model: 'gpt-4.1',
  promptEdits: [{ find: 'department', replace: 'team' }, { append: 'Sign off.' }],
  removeTools: ['refund'],
};

const script: ModelScript = ({ last, tools, system }) => {
  if (tools.length === 0) return system.startsWith('Name') ? 'Orders' : 'A title';
  return last.role === 'tool' ? 'It has shipped.' : { toolCalls: [{ name: 'find_order', input: {} }] };
};

let provider: ModelServer;
let server: Awaited<ReturnType<typeof startProcess>>;

function recordedTurn(history: object[], question: string): Call[] {
  const main = (...more: object[]) => ({
    model: 'gpt-4o',
    messages: [system(PROMPT), ...history, user(question), ...more],
    tools: tools('find_order', 'refund'),
  });
  return [
    [{ model: 'gpt-4o-mini', messages: [system(ROUTER), user(question)] }, assistant('Orders')],
    [main(), calling('find_order')],
    [main(calling('find_order'), result('find_order', 'shipped')), assistant('It has shipped.')],
  ];
}

beforeAll(async () => {
  provider = await startModelServer(script);
  const agent = (id: string, env = {}) => ({
    ...{ id, kind: 'http', protocol: 'json', url: 'http://127.0.0.1:{port}/', answer: 'text' },
    body: { messages: '{messages}', thread: '{sessionId}' },
    command: process.execPath,
    args: [fileURLToPath(new URL('../support/shop-program.mjs', import.meta.url))],
    cwd: dataDir,
    env: { OPENAI_API_KEY: '{env:CANARY_OPENAI}', ...env },
  });
  const dataDir = scratchFolder();
  const agents = [
    agent('plain'),
    agent('continued', { TRACED: 'continued' }),
    agent('separate', { TRACED: 'separate' }),
    agent('fixed', { FIXED_URL: provider.url }),
  ];
  writeFileSync(join(dataDir, 'settings.json'), JSON.stringify({ agents }));
  const env = { ...KEYS, GEMINI_API_KEY: KEYS.CANARY_GEMINI, ...upstreamsAt(provider.url) };
  server = await startProcess({ dataDir, env });
  const earlier = [user('Where is order 7?'), assistant('It has shipped.')];
  await recordCalls(server, 'shop', [
    recordedTurn([], 'Where is order 7?'),
    recordedTurn(earlier, 'And order 8?'),
  ]);
});
afterAll(async () => {
  await Promise.all([server.kill(), provider.stop()]);
  rmSync(server.dataDir, { recursive: true, force: true });
});
beforeEach(() => {
  provider.requests.length = 0;
  provider.script = script;
});

const runOn = (agentId: string, variant: object = VARIANT) =>
  directRun(server, 'shop', { agentId, variants: [variant] });

it('starts from the recorded prompts and tools, and refuses what it cannot do', async () => {
  expect(await server.api.get('/api/agent-config?agentId=plain&sessionId=shop')).toMatchObject({
    model: 'gpt-4o',
    systemPrompt: PROMPT,
    prompts: [{ text: PROMPT, turns: [0, 1] }, { text: ROUTER }],
    tools: [{ name: 'find_order' }, { name: 'refund' }],
  });
  const { setups } = await (await runOn('plain')).get();
  expect(setups.variant.changes.map(({ applies }) => applies)).toEqual([true, true, true, true]);
  expect(setups.variant.notes.join()).toContain(`do not reach the calls with 1 other prompt: “${ROUTER}”`);

  await expect(runOn('plain', { model: 'claude-haiku-4-5' })).rejects.toThrow(/400.*needs another API/);
  await expect(runOn('plain', { parameters: { topK: 5 } })).rejects.toThrow(/400.*cannot set topK/);
  await expect(runOn('plain', { promptEdits: [{ find: 'Nowhere', replace: '' }] })).rejects.toThrow(
    /400.*finds nothing/,
  );
  await expect(runOn('plain', { keepTools: ['nothing'] })).rejects.toThrow(/400.*has no tool/);
  expect(provider.requests).toEqual([]);
});

it('starts a program for each of eight variants, and gives each its own change', async () => {
  const variants = Array.from({ length: 8 }, (_, index) => ({
    promptEdits: [{ append: `Sign as ${index + 1}.` }],
  }));
  provider.script = (request) =>
    request.tools.length ? (/Sign as (\d)/.exec(request.system)?.[1] ?? 'none') : script(request);
  const { arms } = await (await directRun(server, 'shop', { agentId: 'plain', variants })).play();
  expect(Object.values<any>(arms).map(({ turns }) => turns.map(({ output }) => output).join())).toEqual([
    'none,none',
    ...variants.map((_, index) => `${index + 1},${index + 1}`),
  ]);
});

it("changes the program's main call for a written case, which has no recorded prompt", async () => {
  const cases = [{ messages: [user('Where is order 7?')], checks: [{ type: 'contains', text: 'shipped' }] }];
  const { id: datasetId } = await server.api.post('/api/datasets', { name: 'Written', cases });
  const config = { agentId: 'plain', variants: [{ promptEdits: [{ append: 'Sign off.' }] }] };
  const { id: configId } = await server.api.post('/api/comparison-config', config);
  const { id } = await server.api.post('/api/experiments', { datasetId, configId });
  await expect
    .poll(() => server.api.get(`/api/experiments/${id}`))
    .toMatchObject({ results: { variants: [{ passRate: 1 }] } });
  const main = provider.requests.filter(({ tools }) => tools.length > 0);
  expect(main.map(({ system }) => system.endsWith('Sign off.')).sort()).toEqual([false, false, true, true]);
});

it.each(['plain', 'continued', 'separate'])(
  'changes the right calls, and counts each once (%s)',
  async (agentId) => {
    const run = await runOn(agentId);
    await run.play();
    // A turn's telemetry is joined to it after it has ended.
    const joined = { turns: Array(2).fill({ traceId: expect.any(String) }) };
    const { arms } = await run.reaches({ arms: { control: joined, variant: joined } });

    const seen = provider.requests.map(
      ({ model, system, tools }) => `${model}, ${tools.length}: ${system.replace(/ It is \S+/, '')}`,
    );
    expect([...new Set(seen)].sort()).toEqual([
      'gemini-3.8-flash, 0: Write a title.',
      'gpt-4.1, 1: You help Robin at the shop. Be brief.\n\nSign off.',
      'gpt-4o, 2: You help Robin at the shop. Be brief.',
      `gpt-4o-mini, 0: ${ROUTER}`,
      'gpt-4o-mini, 0: Name the team for this message.',
    ]);
    expect(provider.refusals).toEqual([]);
    expect(arms.control.overrides).toEqual([]);
    expect(arms.variant.overrides).toMatchObject(
      ['model', 'system_prompt', 'tools'].map((dimension) => ({ dimension, status: 'confirmed' })),
    );
    expect(arms.variant.overrides[0].detail).toMatch(
      /^It reached 4 of 8 calls: 4 with .* Left alone: .*Write a title/,
    );

    for (const [arm, model] of [
      [arms.control, 'gpt-4o'],
      [arms.variant, 'gpt-4.1'],
    ]) {
      const session = await server.api.get(`/api/session?sessionId=${arm.sessionId}`);
      const calls = session.turns.flatMap(({ modelCalls }) => modelCalls);
      const ofTurn = ['gpt-4o-mini', model, model, 'gemini-3.8-flash'];
      expect(calls.map((call) => call.model)).toEqual([...ofTurn, ...ofTurn]);
      const cost = calls.slice(0, 4).reduce((sum, call) => sum + call.estimatedCost, 0);
      expect(cost).toBeGreaterThan(0);
      for (const turn of arm.turns) {
        expect(turn).toMatchObject({ output: 'It has shipped.', requestCount: 4 });
        expect(turn.toolCalls).toMatchObject([
          { name: 'find_order', output: 'shipped', status: 'completed' },
        ]);
        expect(turn.metrics).toMatchObject({
          inputTokens: 400,
          outputTokens: 40,
          toolCallCount: 1,
          estimatedCost: expect.closeTo(cost, 9),
        });
        expect(JSON.stringify(await server.api.get(`/api/traces/${turn.traceId}`))).toContain(
          'It has shipped.',
        );
      }
    }
    expect(JSON.stringify(await server.api.get('/api/sessions'))).not.toMatch(
      new RegExp(`${arms.control.sessionId}|${arms.variant.sessionId}`),
    );
    // The agent's own spans show the unchanged model and prompt, which must not count against the gateway.
    expect((await run.get()).arms.variant.overrides).toEqual(arms.variant.overrides);
  },
);

it('flags a run, and gives an experiment no result, when the program goes past the gateway', async () => {
  const { arms } = await (await runOn('fixed', { model: 'gpt-4.1' })).play();
  expect(arms.variant.overrides).toMatchObject([
    { status: 'contradicted', detail: expect.stringContaining('No model call passed') },
  ]);

  const config = await server.api.post('/api/comparison-config', {
    agentId: 'fixed',
    variants: [{ model: 'gpt-4.1' }],
  });
  const { id } = await server.api.post('/api/experiments', {
    ...{ sessionIds: ['shop'], configId: config.id },
    checks: [{ type: 'contains', text: 'shipped' }],
  });
  await expect
    .poll(() => server.api.get(`/api/experiments/${id}`))
    .toMatchObject({
      status: 'completed',
      results: { noResult: { causes: [{ cause: 'ignored_override' }] } },
    });
});

it('never stores or logs a key, even one that the provider, the answer and the program repeat', async () => {
  provider.script = (request) =>
    request.prompt === 'And order 8?' && request.api === 'gemini'
      ? { error: { status: 400, message: `Bad keys: ${Object.values(KEYS)}` } }
      : `Your key is ${KEYS.CANARY_OPENAI}`;
  const run = await runOn('plain');
  await run.post('start', { autoRun: true });
  const failed = { turns: [{ status: 'completed' }, { status: 'failed', failureSide: 'outside' }] };
  const { arms } = await run.reaches({ arms: { control: failed, variant: failed } });
  expect(arms.variant.turns[1].error).toContain('The provider answered HTTP 400: Bad keys');
  const sent = JSON.stringify(provider.requests.map(({ url, headers }) => [url, headers]));
  for (const key of Object.values(KEYS)) expect(sent).toContain(key);

  // Long texts are stored compressed, so they are read back through the API too.
  const reads = Object.entries<any>(arms).flatMap(([name, arm]) => [
    `/api/session?sessionId=${arm.sessionId}`,
    ...arm.turns.flatMap(({ traceId }, turn) => [
      `/api/traces/${traceId}`,
      `${run.path}/requests?arm=${name}&turn=${turn}`,
    ]),
  ]);
  const answers = JSON.stringify([arms, await Promise.all(reads.map((path) => server.api.get(path)))]);
  await server.kill();
  const stored = await storedText(server.dataDir, /./);
  expect(stored.includes('chat/completions')).toBe(true);
  for (const text of [answers, stored, ...Object.values(server.output)])
    for (const key of Object.values(KEYS)) expect(text.includes(key)).toBe(false);
});
