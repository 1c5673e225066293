import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { acpAgentSetting } from '../support/acp-agent.js';
import { startModelServer } from '../support/model-server.js';
import { isRunning, startProcess } from '../support/process.js';
import { createRun, runAt } from '../support/replay.js';
import { scratchFolder, startTestServer } from '../support/server.js';

async function serverWith(settings: object) {
  const server = await startTestServer({ settings });
  onTestFinished(() => server.dispose());
  return server;
}

/** A server that can be killed, and started again on the same folder. */
function processesWith(settings: object) {
  const dataDir = scratchFolder();
  writeFileSync(join(dataDir, 'settings.json'), JSON.stringify(settings));
  const started: Awaited<ReturnType<typeof startProcess>>[] = [];
  onTestFinished(async () => {
    await Promise.all(started.map((server) => server.kill()));
    rmSync(dataDir, { recursive: true });
  });
  return async () => started[started.push(await startProcess({ dataDir })) - 1];
}

const DIRECT = { agentId: 'model', controlModel: 'local/small' };
const LOOKUP = { toolCalls: [{ name: 'lookup', input: {} }] };

describe('direct replay in a run', () => {
  it("counts a retried turn's own tokens, and keeps the failure out of later turns", async () => {
    const remote = await startModelServer();
    onTestFinished(remote.stop);
    const server = await serverWith({
      providers: [remote.provider('openai-compatible', { retries: 0 })],
      prices: { small: { input: 1, output: 10 } },
    });
    let failures = 1;
    remote.script = ({ prompt, last }) => {
      if (prompt !== 'Two') return `Heard ${prompt}`;
      if (last.role === 'user') return LOOKUP;
      return failures-- > 0 ? { error: { status: 500 } } : 'Heard Two';
    };
    const run = await createRun(server, ['One', 'Two', 'Three'], DIRECT);
    await run.post('start', { autoRun: true });
    const { arms } = await run.reaches({ status: 'failed' });
    const arm = arms.control.status === 'failed' ? 'control' : 'variant';
    expect(arms[arm].error).toContain('HTTP 500');
    await run.post('retry', { arm, turn: 1 });
    await run.post('auto', { arm, enabled: true });

    const turns = [100, 200, 100].map((inputTokens) => ({
      traceId: expect.any(String),
      metrics: { inputTokens },
    }));
    const done = await run.reaches({ status: 'completed', arms: { control: { turns }, variant: { turns } } });
    expect(done[`${arm}Metrics`]).toMatchObject({
      inputTokens: 400,
      estimatedCost: expect.closeTo(0.0008, 8),
    });
    expect(remote.requests).toHaveLength(10);
    expect(
      remote.requests
        .at(-1)!
        .messages.map(({ role }) => role[0])
        .join(''),
    ).toBe('uauatau');

    const stored = await server.app.telemetry.session(done[`${arm}SessionId`]);
    expect(stored).toMatchObject({ model: 'small', metrics: { inputTokens: 500 } });
    expect(stored!.turns.at(-1)).toMatchObject({ userInput: 'Three', llmOutput: 'Heard Three' });
    const { requests } = await server.api.get(`${run.path}/requests?arm=${arm}&turn=1`);
    expect(requests.map(({ url }: any) => url)).toEqual(Array(2).fill(`${remote.url}/v1/chat/completions`));
  });

  it('leaves whole traces when the server is killed, and sends nothing again', async () => {
    const remote = await startModelServer(({ last }) =>
      last.role === 'user' ? LOOKUP : { text: 'So', afterText: 'hang' },
    );
    onTestFinished(remote.stop);
    const start = processesWith({ providers: [remote.provider()] });
    const first = await start();
    const run = await createRun(first, ['One'], DIRECT);
    await run.post('start', { autoRun: true });
    await expect.poll(() => remote.requests.length).toBe(4);
    await first.kill('SIGKILL');

    const second = await start();
    const { controlSessionId } = await runAt(second, run.id).reaches({
      arms: { control: { turns: [{ status: 'interrupted' }] } },
    });
    const [turn] = await second.api.get(`/api/session-conversation?sessionId=${controlSessionId}`);
    expect(turn).toMatchObject({
      userInput: 'One',
      toolCalls: [{ name: 'lookup' }],
      metrics: { inputTokens: 100 },
    });
    const { spans } = await second.api.get(`/api/traces/${turn.trace_id}`);
    expect(spans.map(({ name }: any) => name)).toEqual(['chat small', 'execute_tool lookup']);
    expect(remote.requests).toHaveLength(4);
  });
});

describe('an ACP agent in a run', () => {
  const settings = { agents: [acpAgentSetting({ telemetry: false })] };

  it('fails its turn when it is killed, and leaves nothing running once the run is over', async () => {
    const run = await createRun(await serverWith(settings), ['spawn', 'wait']);
    await run.post('start', { autoRun: true });
    const waiting = { turns: [{ status: 'completed' }, { output: 'Waiting' }] };
    const { arms } = await run.reaches({ arms: { control: waiting, variant: waiting } });
    const [control, variant] = [arms.control, arms.variant].map(({ turns }) => JSON.parse(turns[0].output));

    process.kill(control[0], 'SIGKILL');
    await run.reaches({ arms: { control: { status: 'failed', error: 'coder was ended by SIGKILL.' } } });
    await expect.poll(() => control.filter(isRunning)).toEqual([]);
    expect(variant.filter(isRunning)).toHaveLength(3);
    await run.post('cancel');
    await run.post('skip', { turn: 1 });
    await run.reaches({ status: 'completed' });
    await expect.poll(() => variant.filter(isRunning)).toEqual([]);
  });

  it('gives each of several variants a session of its own', async () => {
    const config = { dimensions: undefined, variants: [{}, { model: 'large' }, {}] };
    const run = await createRun(await serverWith(settings), ['Hello'], config);
    await run.post('start', { autoRun: true });
    const { arms } = await run.reaches({ status: 'completed' });
    expect(Object.values<any>(arms).map(({ turns }) => turns[0].output)).toEqual(
      ['small', 'small', 'large', 'small'].map((model) => `${model} heard: Hello`),
    );
  });

  it('does not outlive a server that is killed', async () => {
    const server = await processesWith(settings)();
    const run = await createRun(server, ['spawn', 'Hello']);
    await run.post('start', { autoRun: false });
    await run.post('send', { turn: 0 });
    const { arms } = await run.reaches({ queue: { currentIndex: 0 } });
    const pids = [arms.control, arms.variant].flatMap(({ turns }) => JSON.parse(turns[0].output));
    expect(pids.filter(isRunning)).toHaveLength(6);
    await server.kill('SIGKILL');
    await expect.poll(() => pids.filter(isRunning)).toEqual([]);
  });
});
