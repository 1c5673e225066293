import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { sendJson, startLoopback } from '../support/loopback.js';
import { startModelServer } from '../support/model-server.js';
import { createRun } from '../support/replay.js';
import { scratchFolder, startTestServer } from '../support/server.js';
import { REAL_AGENTS } from './real-agents.js';

const NAMES = (process.env.LOCKSTEP_TEST_AGENT_NAMES?.split(',') ??
  Object.keys(REAL_AGENTS)) as (keyof typeof REAL_AGENTS)[];
const PROMPT = '- You are the "variant". Keep {value} and $HOME as they are.';
const MESSAGES = ['Say hello.', 'Write the note.', 'Say goodbye.'];
const LATER = 'Are you still there?';
const SLOW = { timeout: 120_000, interval: 500 };

async function setUp(name: keyof typeof REAL_AGENTS) {
  const provider = await startModelServer(undefined, { oldGoogleAccount: true });
  // The agent's own settings name this collector, and Lockstep must point it elsewhere.
  const strays: unknown[] = [];
  const collector = await startLoopback(
    (request, response) => (strays.push(request.url), sendJson(response, 200, {})),
  );
  const real = REAL_AGENTS[name](provider.url, collector.url);
  const home = scratchFolder();
  mkdirSync(dirname(join(home, real.settingsFile)), { recursive: true });
  writeFileSync(join(home, real.settingsFile), JSON.stringify(real.settings));
  const agent = {
    id: name,
    kind: 'acp',
    command: real.command,
    args: real.args,
    env: real.env,
    inheritEnv: false,
    home,
  };
  const server = await startTestServer({ settings: { agents: [agent] } });
  onTestFinished(async () => {
    await server.dispose();
    await Promise.all([provider.stop(), collector.stop()]);
    rmSync(home, { recursive: true });
  });
  return {
    provider,
    server,
    strays,
    sideCalls: 0,
    modelPrefix: '',
    hasTelemetry: true,
    sendsToolInput: true,
    ...real,
  };
}

it.each(NAMES)(
  '%s completes a two-arm comparison with a permission request',
  { timeout: 600_000 },
  async (name) => {
    const { provider, server, strays, models, tools, sideCalls, modelPrefix, hasTelemetry, sendsToolInput } =
      await setUp(name);
    const [usual, changed] = models;
    expect(await server.api.get('/api/agent-config')).toMatchObject({
      model: modelPrefix + usual,
      supports: ['model', 'system_prompt', 'tools'],
    });

    const run = await createRun(server, MESSAGES, {
      dimensions: ['model', 'system_prompt', 'tools'],
      variantModel: modelPrefix + changed,
      variantSystemPrompt: PROMPT,
      variantTools: [tools.read, tools.edit ?? tools.write],
    });
    const noteOf = (arm: string) => join(server.dataDir, 'arms', run.id, arm, 'work/note.txt');
    provider.script = ({ model, last, prompt, system }) => {
      const usage = { input: 100, output: 10 };
      if (last.role === 'tool') return { text: `${model} is done.`, usage };
      if (!prompt.includes(MESSAGES[1])) return { text: `${model} answers.`, usage };
      const path = noteOf(system.includes(PROMPT) ? 'variant' : 'control');
      return {
        toolCalls: [{ name: tools.write, input: { [tools.path]: path, content: `From ${model}` } }],
        usage,
      };
    };
    async function reaches(shape: object) {
      await expect.poll(run.get, SLOW).toMatchObject(shape);
      return run.get();
    }

    await run.post('start', { autoRun: true });
    const asking = { status: 'waiting', waiting: { kind: 'permission' } };
    const { arms } = await reaches({ arms: { control: asking, variant: asking } });
    for (const [arm, kind] of [
      ['control', 'reject_once'],
      ['variant', 'allow_once'],
    ]) {
      const { id, options } = arms[arm].waiting;
      await run.post('answer', {
        arm,
        questionId: id,
        answer: options.find((option: any) => option.kind === kind).id,
      });
    }

    const calls = (count: number) => ({
      metrics: hasTelemetry
        ? { inputTokens: 100 * (count + sideCalls), outputTokens: 10 * (count + sideCalls) }
        : { inputTokens: null },
    });
    const done = await reaches({
      status: 'completed',
      arms: {
        control: {
          turns: [
            { output: `${usual} answers.`, ...calls(1) },
            { toolCalls: [{ status: 'failed' }] },
            { output: `${usual} answers.`, ...calls(1) },
          ],
        },
        variant: {
          turns: [
            { output: `${changed} answers.`, ...calls(1) },
            {
              output: `${changed} is done.`,
              toolCalls: [
                {
                  name: tools.write,
                  input: sendsToolInput ? { content: `From ${changed}` } : null,
                  status: 'completed',
                },
              ],
              ...calls(2),
            },
            { output: `${changed} answers.`, traceId: hasTelemetry ? expect.any(String) : null, ...calls(1) },
          ],
        },
      },
    });
    for (const arm of ['control', 'variant'])
      expect(done.arms[arm].turns.map(({ metrics }: any) => metrics.toolCallCount)).toEqual([0, 1, 0]);
    expect(done.arms.variant.overrides[0]).toMatchObject({ dimension: 'model', status: 'confirmed' });
    expect(done.arms.variant.overrides.map(({ status }: any) => status)).not.toContain('contradicted');
    expect(readFileSync(noteOf('variant'), 'utf8')).toBe(`From ${changed}`);
    expect(existsSync(noteOf('control'))).toBe(false);
    if (hasTelemetry) {
      const recorded = await server.api.get(`/api/session-conversation?sessionId=${done.variantSessionId}`);
      expect(recorded.map(({ userInput }: any) => userInput)).toEqual(MESSAGES);
    }

    // The run's end stopped both programs, so a further turn has to load their sessions.
    await run.post('add-turn', { turn: 3, message: LATER });
    const { arms: after } = await reaches({ status: 'completed', queue: { currentIndex: 3 } });
    expect([after.control.turns[3].output, after.variant.turns[3].output]).toEqual([
      `${usual} answers.`,
      `${changed} answers.`,
    ]);

    expect(new Set(provider.requests.map(({ model }) => model))).toEqual(new Set(models));
    for (const { model, system, tools: offered, prompt, messages } of provider.requests) {
      if (sideCalls && offered.length === 0) continue;
      expect(system.includes(PROMPT)).toBe(model === changed);
      expect(offered.some((tool) => tool.name === tools.shell)).toBe(model === usual);
      if (prompt.includes(LATER)) expect(JSON.stringify(messages)).toContain(MESSAGES[0]);
    }
    // While Gemini CLI is only being asked what it offers, it follows its own settings for metrics.
    expect(strays.filter((path) => name !== 'gemini' || path !== '/v1/metrics')).toEqual([]);
  },
);
