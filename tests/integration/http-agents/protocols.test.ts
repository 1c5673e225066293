import { describe, expect, onTestFinished, test } from 'vitest';
import { sharedLockstep, SHOPS } from '../../support/http-agents/index.js';
import { startA2aShop } from '../../support/http-agents/a2a.js';
import { EXCEPTION, heard, ORDER, QUESTION, THOUGHT } from '../../support/http-agents/shop.js';
import { createRun, runAt } from '../../support/replay.js';

type Protocol = keyof typeof SHOPS;
const ALL = Object.keys(SHOPS) as Protocol[];
const PIXEL =
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==';

const lockstep = sharedLockstep();

async function shop<Name extends Protocol>(protocol: Name, fields: object = {}) {
  const agent = (await SHOPS[protocol]()) as Awaited<ReturnType<(typeof SHOPS)[Name]>>;
  onTestFinished(async () => void (await agent.stop()));
  return { agent, id: await lockstep.addAgent(protocol, agent.url, fields) };
}

const outputs = (arm) => arm.turns.map(({ output }) => output);

/** Waits for the control's question, answers it, and gives the question. */
async function answer(run, kind: string, text: string) {
  const { waiting } = (await run.reaches({ arms: { control: { waiting: { kind } } } })).arms.control;
  await run.post('answer', { arm: 'control', questionId: waiting.id, answer: text });
  return waiting;
}

describe.each(ALL)('%s', (protocol) => {
  test('each arm has its own conversation, with text, reasoning, tools and replay headers', async () => {
    const { agent, id } = await shop(protocol);
    const run = await lockstep.play(id, [{ user: 'look', image: PIXEL }, 'order', 'bye'], { variants: [{}] });
    const done = await run.reaches({ status: 'completed' });
    for (const name of ['control', 'variant']) {
      const [, order, last] = done.arms[name].turns;
      expect(last.output).toBe(heard(['look', 'order', 'bye']));
      const sent = agent.requests.filter(({ headers }) => headers['x-lockstep-arm'] === name);
      expect(sent).toHaveLength(3);
      expect(sent[0]!.headers).toMatchObject({
        traceparent: expect.stringMatching(/^00-[\da-f]{32}-[\da-f]{16}-01$/),
        'x-lockstep-run': run.id,
        'x-lockstep-source-session': run.sessionId,
        'x-lockstep-tools-url': expect.stringContaining(lockstep.server.url),
      });
      expect(JSON.stringify(sent[0]!.body).includes(PIXEL)).toBe(protocol !== 'json');
      if (protocol === 'json') continue;
      expect(order).toMatchObject({
        output: `One moment.\n\n${heard(['look', 'order'])}`,
        reasoning: THOUGHT,
        toolCalls: [{ name: 'lookup', input: { id: 'A-1' }, status: 'completed', outputOffset: 11 }],
      });
      // OpenAI's stream has no place for a tool's result.
      expect(order.toolCalls[0].output).toEqual(protocol === 'openai' ? null : ORDER);
      expect(order.warnings).toBeUndefined();
    }
    expect(new Set(agent.requests.map(({ headers }) => headers.traceparent!.slice(3, 35))).size).toBe(6);
    const tokens = { openai: 10, langgraph: 20 }[protocol as string] ?? null;
    expect(done.arms.control.turns[1].metrics.totalTokens).toBe(tokens);
    if (protocol === 'json') expect(done.setups.control.notes.join()).toContain('images are left out');
  });

  test('the agent’s own exception is the arm’s failure', async () => {
    const run = await lockstep.play((await shop(protocol)).id, ['boom']);
    const [turn] = (await run.reaches({ status: 'failed' })).arms.control.turns;
    expect(turn).toMatchObject({
      status: 'failed',
      failureSide: 'arm',
      error: expect.stringContaining(EXCEPTION),
    });
    expect(turn.error).toMatch(/^Shop /);
  });

  test('a cancel reaches the agent, and keeps what had streamed', async () => {
    const { agent, id } = await shop(protocol);
    const run = await lockstep.play(id, ['hang']);
    await run.reaches({ arms: { control: { turns: [{ status: 'streaming', output: 'Wait' }] } } });
    await run.post('cancel', { arm: 'control' });
    await agent.cancelled.opened;
    await run.reaches({ arms: { control: { turns: [{ status: 'cancelled', output: 'Wait' }] } } });
  });

  test('a fork goes on from the same conversation, in a session of its own', async () => {
    const { agent, id } = await shop(protocol);
    const run = await lockstep.play(id, ['order', 'two']);
    const parent = await run.reaches({ status: 'completed' });
    const fork = runAt(lockstep.server, (await run.post('fork', { turn: 1, message: 'other' })).runId);
    await fork.post('start', { autoRun: true });
    const done = await fork.reaches({ status: 'completed' });
    expect(done.arms.control.turns[1].output).toBe(heard(['order', 'other']));
    expect(done.controlSessionId).not.toBe(parent.controlSessionId);
    // Only an agent that keeps the thread is sent the earlier turn again.
    expect(agent.requests).toHaveLength(done.setups.control.stateful ? 4 : 3);
    expect(done.setups.control.stateful).toBe(['a2a', 'langgraph', 'json'].includes(protocol));
  });
});

describe.each(['ai-sdk', 'ag-ui', 'a2a', 'langgraph'] as const)('%s approvals', (protocol) => {
  test('a driver allows a tool call, and the turn goes on', async () => {
    const run = await lockstep.play((await shop(protocol)).id, ['refund', 'bye']);
    expect(await answer(run, 'permission', 'allow')).toMatchObject({ title: 'refund', input: { id: 'A-1' } });
    const { control } = (await run.reaches({ status: 'completed' })).arms;
    expect(outputs(control)).toEqual([`One moment.\n\n${heard(['refund'])}`, heard(['refund', 'bye'])]);
    expect(control.turns[0]).toMatchObject({
      toolCalls: [{ name: 'refund', status: 'completed', output: 'refunded' }],
      answers: [{ question: 'refund', answer: 'Allow' }],
    });
  });

  test('the setting rejects it, which is no failure of the tool', async () => {
    const run = await lockstep.play((await shop(protocol, { permissions: 'reject' })).id, ['refund', 'bye']);
    const [turn] = (await run.reaches({ status: 'completed' })).arms.control.turns;
    expect(turn.toolCalls).toMatchObject([{ status: 'failed', error: 'The call was rejected.' }]);
    expect(turn.toolCalls[0].output).not.toBe('refunded');
    expect(turn.failedTools).toBeUndefined();
  });
});

test.each(['ag-ui', 'a2a', 'langgraph'] as const)(
  '%s: an interrupt is a question to the drivers',
  async (protocol) => {
    const run = await lockstep.play((await shop(protocol)).id, ['ask']);
    expect(await answer(run, 'input', '1001')).toMatchObject({ title: QUESTION });
    const [turn] = (await run.reaches({ status: 'completed' })).arms.control.turns;
    expect(turn).toMatchObject({
      output: heard(['ask', '1001']),
      answers: [{ question: QUESTION, answer: '1001' }],
    });
  },
);

test.each(['a2a', 'langgraph'] as const)('%s: the next message can answer an interrupt', async (protocol) => {
  const { agent, id } = await shop(protocol, { interrupts: 'next-message' });
  const run = await lockstep.play(id, ['ask', 'A-1']);
  expect(outputs((await run.reaches({ status: 'completed' })).arms.control)).toEqual([
    QUESTION,
    heard(['ask', 'A-1']),
  ]);
  const { body } = agent.requests[1]!;
  expect(body.command?.resume ?? body.params.message.taskId).toBeTruthy();
});

test.each(['openai', 'ai-sdk', 'ag-ui'] as const)(
  '%s: a tool that the client must run is answered from the recording, or else by a driver',
  async (protocol) => {
    const tools = [{ name: 'locate', description: 'Finds a parcel', parameters: {} }];
    const { agent, id } = await shop(protocol, protocol === 'ag-ui' ? { body: { tools } } : {});
    const located = (order: string) => [
      { user: 'locate', tool: { name: 'locate', input: { id: order }, output: 'Leeds' } },
    ];
    const found = await (await lockstep.play(id, located('A-1'))).reaches({ status: 'completed' });
    expect(found.arms.control.turns[0].toolCalls).toMatchObject([{ output: 'Leeds', source: 'recorded' }]);
    expect(JSON.stringify(agent.requests.at(-1)!.body)).toContain('Leeds');

    const run = await lockstep.play(id, located('B-2'));
    expect(await answer(run, 'tool_result', 'York')).toMatchObject({ nearest: { output: 'Leeds' } });
    const typed = await run.reaches({ status: 'completed' });
    expect(typed.arms.control.turns[0].toolCalls).toMatchObject([{ output: 'York', source: 'typed' }]);
  },
);

test('the setting’s body joins each protocol’s own', async () => {
  const sent = async (protocol: Protocol, fields: object) => {
    const { agent, id } = await shop(protocol, fields);
    const done = await (await lockstep.play(id, ['whole', 'two'])).reaches({ status: 'completed' });
    return { body: agent.requests[1]!.body, arm: done.controlSessionId, turns: done.arms.control.turns };
  };
  const openai = await sent('openai', { model: 'shop', history: 'last', body: { user: '{sessionId}' } });
  expect(openai.body).toMatchObject({ model: 'shop', user: openai.arm, messages: [{ content: 'two' }] });
  expect(openai.turns[0]).toMatchObject({ output: heard(['whole']), metrics: { totalTokens: 10 } });
  const aiSdk = await sent('ai-sdk', { history: 'last', body: { plan: 'gold' } });
  expect(aiSdk.body).toMatchObject({ id: aiSdk.arm, plan: 'gold', message: { parts: [{ text: 'two' }] } });
  const agUi = await sent('ag-ui', { body: { state: { plan: 'gold', turns: 0 }, forwardedProps: { a: 1 } } });
  expect(agUi.body).toMatchObject({
    threadId: agUi.arm,
    state: { plan: 'gold', turns: 1 },
    forwardedProps: { a: 1 },
  });
  const a2a = await sent('a2a', { body: { metadata: { plan: 'gold' } } });
  expect(a2a.body.params).toMatchObject({ metadata: { plan: 'gold' }, message: { contextId: a2a.arm } });
  const graph = await sent('langgraph', {
    body: { input: { plan: 'gold' }, config: { recursion_limit: 9 } },
  });
  expect(graph.body).toMatchObject({
    input: { plan: 'gold', messages: [{}] },
    config: { recursion_limit: 9 },
  });
});

test.each([{ streaming: false }, { version: '0.3' }, { protocolBinding: 'HTTP+JSON' }])(
  'A2A works with a server of %j',
  async (options) => {
    const agent = await startA2aShop(options);
    onTestFinished(agent.stop);
    const run = await lockstep.play(await lockstep.addAgent('a2a', agent.url), ['order', 'slow']);
    const [order, slow] = (await run.reaches({ status: 'completed' })).arms.control.turns;
    expect(order).toMatchObject({
      output: `One moment.\n\n${heard(['order'])}`,
      toolCalls: [{ output: ORDER }],
    });
    // Progress is not part of the answer.
    expect(slow).toMatchObject({ output: heard(['order', 'slow']), reasoning: 'Searching the warehouse' });
    if (options.version) expect(agent.requests[0]!.body.method).toBe('message/stream');
  },
);

test('LangGraph: a retry replaces its message, and a lost thread or an unnamed graph is said', async () => {
  const { agent, id } = await shop('langgraph');
  const run = await lockstep.play(id, ['one', 'boom']);
  const { controlSessionId } = await run.reaches({ status: 'failed' });
  await run.post('retry', { arm: 'control', turn: 1 });
  await run.reaches({ arms: { control: { turns: [{}, { attempt: 2, status: 'failed' }] } } });
  expect(
    agent.threads.get(controlSessionId)!.messages.filter(({ content }) => content === 'boom'),
  ).toHaveLength(1);

  agent.threads.clear();
  await run.post('retry', { arm: 'control', turn: 1 });
  const lost = {
    attempt: 3,
    failureSide: 'outside',
    error: expect.stringContaining("lost this arm's thread"),
  };
  await run.reaches({ arms: { control: { turns: [{}, lost] } } });

  agent.graphs.push('billing');
  const unnamed = await (await lockstep.play(id, ['one'])).reaches({ status: 'failed' });
  expect(unnamed.arms.control.error).toMatch(/Set "assistantId".*shop, billing/);
});

test('LangGraph: a paused subgraph’s text is shown once, and each parallel interrupt is asked once', async () => {
  const { agent, id } = await shop('langgraph', { interrupts: 'next-message' });
  const paused = await (await lockstep.play(id, ['subgraph', 'A-1'])).reaches({ status: 'completed' });
  expect(outputs(paused.arms.control)).toEqual([`First.\n\nSecond.\n\n${QUESTION}`, heard(['subgraph'])]);

  const run = await lockstep.play(id, ['both']);
  for (const name of ['a', 'b']) {
    await run.reaches({ arms: { control: { waiting: { title: `Question ${name}` } } } });
    await answer(run, 'input', `Answer ${name}`);
  }
  expect(outputs((await run.reaches({ status: 'completed' })).arms.control)).toEqual([heard(['both'])]);
  expect(agent.requests.at(-1)!.body.command.resume).toEqual({ a: 'Answer a', b: 'Answer b' });
});

test('every conversation goes on after Lockstep restarts', async () => {
  const runs = [];
  for (const protocol of ALL) {
    const config = { agentId: (await shop(protocol)).id, dimensions: undefined, variants: [] };
    const run = await createRun(lockstep.server, ['order', 'two'], config);
    await run.post('start');
    await run.post('send', { turn: 0 });
    await run.reaches({ queue: { stagedIndex: 1 } });
    runs.push(run.id);
  }
  lockstep.server = await lockstep.server.restart();
  for (const run of runs.map((id) => runAt(lockstep.server, id))) {
    await run.post('send', { turn: 1 });
    expect((await run.reaches({ status: 'completed' })).controlResponse).toBe(heard(['order', 'two']));
  }
});
