import { describe, expect, it, onTestFinished } from 'vitest';
import type { OpenRequest } from '../../server/agents/agent.js';
import { DirectAgent } from '../../server/agents/direct/agent.js';
import { MAX_MODEL_CALLS } from '../../server/agents/direct/turn.js';
import { createModels } from '../../server/providers/index.js';
import type { Span } from '../../src/lib/protocol/records.js';
import { openArm, play } from '../support/agent-session.js';
import {
  PROVIDER_KINDS,
  startModelServer,
  type ModelReply,
  type ModelScript,
} from '../support/model-server.js';

const PIXEL = 'data:image/png;base64,iVBORw0KGgo=';

function recordedTurn(userInput: string, calls: [string, any, any][], answer: string) {
  // One id for every call, as some recordings have.
  const toolCalls = calls.map(([name, input, output]) => ({ id: 'same', name, input, output, error: null }));
  const agentMessages = toolCalls.flatMap(({ id, name, input, output }): any[] => [
    { role: 'assistant', parts: [{ type: 'tool_call', id, name, input }] },
    { role: 'tool', parts: [{ type: 'tool_result', id, name, output, isError: false }] },
  ]);
  agentMessages.push({ role: 'assistant', parts: [{ type: 'text', text: answer }] });
  return { userInput, userImages: [], agentMessages, toolCalls, subAgents: [], modelCalls: [], error: null };
}

const ORDER = { id: 'A1', full: true };
const recording: any = {
  model: 'small',
  dialects: [],
  systemPrompt: 'Be kind.',
  parameters: { temperature: 0.5 },
  tools: [
    {
      name: 'refund',
      description: 'Refunds.',
      parameters: { type: 'object', properties: { id: { type: 'string' } } },
    },
  ],
  turns: [
    recordedTurn(
      'Where is A1?',
      [
        ['lookup', ORDER, 'paid'],
        ['lookup', { id: 'B2' }, 'lost'],
      ],
      'It is paid.',
    ),
    recordedTurn(
      'Refund it.',
      [
        ['lookup', ORDER, 'held'],
        ['refund', { id: 'A1' }, 'ok'],
        ['lookup', ORDER, 'refunded'],
      ],
      'Done.',
    ),
  ],
};

const withImage = (url: string) => {
  const userImages = [{ type: 'image', url, mediaType: null }];
  return {
    recording: { ...recording, turns: recording.turns.with(0, { ...recording.turns[0], userImages }) },
  };
};

/** Makes these calls at once, then repeats their results. */
const calling =
  (...toolCalls: ModelReply['toolCalls'] & {}): ModelScript =>
  ({ last, messages }) =>
    last.role === 'user'
      ? { text: 'Looking.', toolCalls }
      : messages
          .slice(-toolCalls.length)
          .map(({ text }) => text)
          .join(' | ');

async function setUp(
  script?: ModelScript,
  kind: (typeof PROVIDER_KINDS)[number] = 'openai-compatible',
  more = {},
) {
  const remote = await startModelServer(script);
  onTestFinished(remote.stop);
  const spans: Span[] = [];
  const models = createModels({ current: { providers: [remote.provider(kind, more)] } }, {});
  const agent = new DirectAgent({
    models,
    telemetry: { write: async (batch) => spans.push(...batch.spans) as any },
  });
  const open = (config = {}, request: Partial<OpenRequest> = {}) =>
    openArm(agent, { recording, config: config as any, ...request });
  return { remote, agent, spans, open };
}

describe.each(PROVIDER_KINDS)('direct replay through %s', (kind) => {
  it('sends the recorded set-up, and answers calls from the recording', async () => {
    const script = calling(
      { name: 'lookup', input: { full: true, id: 'A1' } },
      { name: 'lookup', input: { id: 'Z9' } },
    );
    const { remote, open, spans } = await setUp(script, kind);
    const turn = play(await open({}, withImage(PIXEL)), 'Where is A1?');
    await turn.done;
    expect(turn.text()).toBe('Looking.\n\npaid | No result is available for this call to lookup.');
    expect(turn.tools().map(({ source, status }) => `${source} ${status}`)).toEqual([
      'recorded completed',
      'missed failed',
    ]);
    expect(remote.requests[0]).toMatchObject({
      model: 'small',
      system: 'Be kind.',
      last: { text: 'Where is A1?', images: [PIXEL] },
      tools: [
        { name: 'refund', description: 'Refunds.' },
        { name: 'lookup', parameters: { required: ['id'] } },
      ],
    });
    expect(JSON.stringify(remote.requests[0].body)).toContain('"temperature":0.5');
    const sent = turn.events.flatMap((event) => (event.type === 'request' ? [event.request.body] : []));
    expect(sent).toEqual(remote.requests.map(({ body }) => body));
    expect(turn.events.findLast(({ type }) => type === 'usage')).toMatchObject({
      usage: { inputTokens: 200, outputTokens: 20 },
    });
    expect(spans.map(({ name }) => name)).toEqual([
      'chat small',
      'execute_tool lookup',
      'execute_tool lookup',
      'chat small',
    ]);
  });

  it('starts from the recorded history, with ids that a provider accepts', async () => {
    const { remote, open } = await setUp(undefined, kind);
    const history: any = [{ turn: 0, text: 'Ignored', messages: [] }];
    await play(await open({ history: 'recorded' }), 'Refund it.', { turn: 1, history }).done;
    const { messages } = remote.requests[0];
    expect(messages.map(({ text }) => text)).toEqual([
      'Where is A1?',
      '',
      'paid',
      '',
      'lost',
      'It is paid.',
      'Refund it.',
    ]);
    const ids = messages.flatMap(({ toolCalls }) => toolCalls.map(({ id }) => id));
    expect(ids).toEqual(['same', 'call_1']);
    expect(messages.flatMap(({ toolCallId }) => toolCallId ?? [])).toEqual(ids);
  });

  it('keeps large integers exact in the history', async () => {
    const { remote, open } = await setUp(undefined, kind);
    const input = { id: 9007199254740993n };
    const { agentMessages } = recordedTurn('', [['lookup', input, input]], 'Yes.');
    await play(await open(), 'And?', {
      turn: 1,
      history: [{ turn: 0, text: 'Is it?', messages: agentMessages }],
    }).done;
    expect(remote.requests[0].messages.slice(1, 3)).toMatchObject([
      { toolCalls: [{ input }] },
      { text: '{"id":9007199254740993}' },
    ]);
  });

  it('delivers every override', async () => {
    const { remote, open } = await setUp(undefined, kind);
    const overrides = {
      model: 'local/large',
      systemPrompt: 'Be brief.',
      tools: ['lookup'],
      toolDescriptions: { lookup: 'Finds an order.' },
      parameters: { temperature: 0, reasoningEffort: 'high' },
    };
    const session = await open({}, { overrides });
    await play(session, 'Hi').done;
    expect(session.overrides.map(({ status }) => status)).toEqual(Array(5).fill('confirmed'));
    expect(remote.requests).toMatchObject([
      { model: 'large', system: 'Be brief.', tools: [{ name: 'lookup', description: 'Finds an order.' }] },
    ]);
    expect(JSON.stringify(remote.requests[0].body)).toMatch(/"temperature":0[,}]/);
    expect(JSON.stringify(remote.requests[0].body)).toMatch(/(effort|thinkingLevel)":"high"/);
  });

  it.each<[string, ModelReply, RegExp]>([
    ['401', { error: { status: 401, message: 'Bad key' } }, /local\/small answered HTTP 401: Bad key/],
    ['429', { error: { status: 429, message: 'No quota' } }, /HTTP 429: No quota/],
    ['500', { error: { status: 500, headers: { 'retry-after': '0' } } }, /HTTP 500/],
    ['a cut stream', { text: 'So', afterText: 'drop' }, /local\/small .* connection was dropped/],
    ['an early end', { text: 'So', afterText: 'end' }, /local\/small.* ended/],
  ])('stops on %s with nothing sent twice', async (_name, reply, cause) => {
    const { remote, open, spans } = await setUp(() => reply, kind, { retries: 0 });
    await expect(play(await open(), 'Hi').done).rejects.toThrow(cause);
    expect(remote.requests).toHaveLength(1);
    expect(spans).toMatchObject([{ status_code: 2, status_message: expect.stringMatching(cause) }]);
  });

  it('stops on a stall, and on a cancel', async () => {
    const hanging: ModelScript = () => ({ text: 'So', afterText: 'hang' });
    const impatient = await setUp(hanging, kind, { stallSeconds: 0.3 });
    await expect(play(await impatient.open(), 'Hi').done).rejects.toThrow('local/small stalled');
    const turn = play(await (await setUp(hanging, kind)).open(), 'Hi');
    await expect.poll(turn.text).toBe('So');
    turn.cancel();
    await expect(turn.done).rejects.toThrow('Cancelled');
  });

  it('waits out a rate limit and says so', async () => {
    const { remote, open } = await setUp(undefined, kind);
    remote.script = () =>
      remote.requests.length > 1 ? 'Now.' : { error: { status: 429, headers: { 'retry-after-ms': '20' } } };
    const turn = play(await open(), 'Hi');
    await turn.done;
    expect(turn.text()).toBe('Now.');
    expect(turn.events.filter(({ type }) => type === 'notice')).toMatchObject([
      { text: expect.stringContaining('rate limited') },
      { text: null },
    ]);
  });
});

describe('direct replay', () => {
  it("gives a repeated call the turn's results in order, and looks in other turns last", async () => {
    const lookup = { name: 'lookup', input: ORDER };
    const { open } = await setUp(calling(lookup, lookup, lookup, { name: 'lookup', input: { id: 'B2' } }));
    const turn = play(await open(), 'Refund it.', { turn: 1 });
    await turn.done;
    expect(turn.tools().map(({ output }) => output)).toEqual(['held', 'refunded', 'refunded', 'lost']);
  });

  it('asks a person on a miss, offering the nearest call', async () => {
    const { open } = await setUp(calling({ name: 'lookup', input: { id: 'B2', note: 'x' } }));
    const questions: unknown[] = [];
    const ask = async (question: unknown) => (questions.push(question), '{"state": "found"}');
    const turn = play(await open({ onToolMiss: 'ask' }), 'Hi', { ask });
    await turn.done;
    expect(questions).toMatchObject([{ tool: 'lookup', nearest: { input: { id: 'B2' }, output: 'lost' } }]);
    expect(turn.tools()).toMatchObject([{ source: 'typed', output: { state: 'found' } }]);
  });

  it("has the control's model simulate a miss, outside the arm's usage", async () => {
    const script = calling({ name: 'lookup', input: { id: 'Z9' } });
    const { remote, open } = await setUp((request) => (request.stream ? script(request) : 'shipped'));
    const turn = play(await open({ onToolMiss: 'simulate' }, { overrides: { model: 'large' } }), 'Hi');
    await turn.done;
    expect(turn.tools()).toMatchObject([{ source: 'simulated', output: 'shipped' }]);
    expect(remote.requests.map(({ model }) => model)).toEqual(['large', 'small', 'large']);
    expect(remote.requests[1].prompt).toMatch(/paid[^]*Z9/);
    expect(turn.events.findLast(({ type }) => type === 'usage')).toMatchObject({
      usage: { inputTokens: 200 },
    });
  });

  it('gives no recorded result for a tool that the variant lacks, or for broken arguments', async () => {
    const { open } = await setUp(
      calling({ name: 'refund', input: { id: 'A1' } }, { name: 'lookup', input: '{"id' }),
    );
    const turn = play(await open({}, { overrides: { tools: ['lookup'] } }), 'Hi');
    await turn.done;
    expect(turn.text()).toContain('There is no tool named refund. | The arguments are not a JSON object.');
  });

  it('passes a remote image on without fetching it', async () => {
    const { remote, open } = await setUp();
    const url = `${remote.url}/no-such-image.png`;
    await play(await open({}, withImage(url)), 'See').done;
    expect(remote.requests[0].last.images).toEqual([url]);
  });

  it.each(['anthropic', 'google'] as const)('returns the signatures of %s within a turn', async (kind) => {
    const toolCalls = [{ name: 'lookup', input: ORDER }];
    const { remote, open } = await setUp(
      ({ last }) => (last.role === 'user' ? { reasoning: 'Hm.', toolCalls } : 'Yes.'),
      kind,
    );
    const turn = play(await open(), 'Hi');
    await turn.done;
    expect(turn.reasoning()).toBe('Hm.');
    expect(JSON.stringify(remote.requests[1].body)).toMatch(/ignature":"signed"/);
  });

  it.each([
    [{ model: 'local/o3', parameters: { temperature: 0.1 } }, 'local/o3 does not take temperature 0.1'],
    [{ parameters: { reasoningEffort: 'heroic' } }, 'does not take reasoningEffort "heroic"'],
  ])('refuses a parameter that would not arrive', async (overrides, cause) => {
    const { remote, agent } = await setUp(undefined, 'openai');
    await expect(agent.forecast({ recording, overrides, baseModel: null, history: 'own' })).rejects.toThrow(
      cause,
    );
    expect(remote.requests).toEqual([]);
  });

  it('caps the model calls of a turn', async () => {
    const { remote, open } = await setUp();
    const session = await open();
    const toolCalls = [{ name: 'lookup', input: ORDER }];
    remote.script = () => (remote.requests.length < MAX_MODEL_CALLS ? { toolCalls } : 'Just in time.');
    await play(session, 'Hi').done;
    remote.script = () => ({ toolCalls });
    await expect(play(session, 'Hi').done).rejects.toThrow('still calling tools after 30 model calls');
    expect(remote.requests).toHaveLength(2 * MAX_MODEL_CALLS);
  });

  it('says which schemas it inferred, and refuses an unknown model', async () => {
    const { agent } = await setUp();
    const description = await agent.describe(recording);
    expect(description.notes).toEqual([expect.stringContaining('no schema for lookup.')]);
    expect(description.tools[1].parameters).toEqual({
      type: 'object',
      properties: { id: { type: 'string' }, full: { type: 'boolean' } },
      required: ['id'],
    });
    await expect(
      agent.forecast({ recording, overrides: { model: 'huge' }, baseModel: null, history: 'own' }),
    ).rejects.toThrow('No provider offers the model "huge"');
  });
});
