import { describe, expect, test } from 'vitest';
import { MAX_OPEN_TOOL_CALLS } from '../../../server/telemetry/session/transcript.js';
import {
  AGENT,
  assistant,
  chat,
  execution,
  failed,
  system,
  tokens,
  toolRequest,
  toolResult,
  traceOf,
  user,
} from '../../support/genai-spans.js';
import { exchangesOf, readSession, readSessions } from '../../support/read-sessions.js';

const [a, b, c] = [traceOf('a'), traceOf('b'), traceOf('c')];
const WITH_TOOLS = { ...tokens(100, 10), 'gen_ai.tool.definitions': '[{"name":"find","parameters":{}}]' };

describe('turns', () => {
  test('one trace can hold a whole conversation, and each turn has its own duration', () => {
    const session = readSession([
      a.span('app', [0, 9000], AGENT),
      a.span('app/1', [10, 110], chat([user('ok')], assistant('One'))),
      a.span('app/2', [5000, 5200], chat([user('ok'), assistant('One'), user('ok')], assistant('Two'))),
    ]);
    expect(exchangesOf(session)).toEqual([
      ['ok', 'One'],
      ['ok', 'Two'],
    ]);
    expect(session.turns.map((turn) => turn.metrics.durationMs)).toEqual([100, 200]);
  });

  test('an application that sends no history has a turn for each trace', () => {
    const spans = [a, b].map((trace, n) =>
      trace.span('chat', [n * 10, n * 10 + 5], chat([user('Hi')], assistant('Yes'))),
    );
    expect(readSession(spans).turns).toHaveLength(2);
  });

  test('the steps of a pipeline are one turn', () => {
    const session = readSession([
      a.span('app', [0, 50], AGENT),
      a.span('app/1', [1, 10], chat([system('Draft'), user('A poem')], assistant('Draft'))),
      a.span('app/2', [11, 20], chat([system('Polish'), user('Polish: Draft')], assistant('Poem'))),
    ]);
    expect(exchangesOf(session)).toEqual([['A poem', 'Poem']]);
  });

  test('a request that is tried again stays in its turn, with its tool results counted once', () => {
    const history = [user('Find it'), toolRequest(['1', 'find']), toolResult('1', 'found')];
    const { turns } = readSession([
      a.span('1', [0, 5], chat([user('Find it')], null, {}), failed('Overloaded')),
      b.span('1', [10, 15], chat([user('Find it')], toolRequest(['1', 'find']))),
      c.span('1', [20, 25], chat(history, null, {}), failed('Overloaded')),
      traceOf('d').span('1', [30, 35], chat(history, assistant('Here'))),
    ]);
    expect(turns).toMatchObject([{ llmOutput: 'Here', error: null, toolCalls: [{ output: 'found' }] }]);
    expect(turns[0]!.modelCalls.map((call) => call.error)).toEqual(['Overloaded', null, 'Overloaded', null]);
  });

  test('a message that got no answer is not repeated in the next turn, nor given an older answer', () => {
    const start = [user('One'), assistant('First')];
    const session = readSession([
      a.span('1', [0, 5], chat([user('One')], assistant('First'))),
      b.span('1', [10, 15], chat([...start, user('Two')], null, {}), failed('Timed out')),
      c.span('1', [20, 25], chat([...start, user('Two'), user('Three')], assistant('Third'))),
    ]);
    expect(exchangesOf(session)).toEqual([
      ['One', 'First'],
      ['Two', null],
      ['Three', 'Third'],
    ]);
    expect(session.turns[1]!.error).toBe('Timed out');
  });

  test('a turn whose first call was lost is recovered from the history of its second', () => {
    const history = [
      user('One'),
      assistant('First'),
      user('Two'),
      toolRequest(['1', 'find']),
      toolResult('1', 'x'),
    ];
    const session = readSession([
      a.span('1', [0, 5], chat([user('One')], assistant('First'))),
      c.span('1', [20, 25], chat(history, assistant('Second'))),
    ]);
    expect(exchangesOf(session)).toEqual([
      ['One', 'First'],
      ['Two', 'Second'],
    ]);
    expect(session.turns[1]!.toolCalls).toMatchObject([{ name: 'find', output: 'x' }]);
  });

  test('a lost answer is not taken from a history that skips a turn', () => {
    const history = [user('One'), assistant('First'), user('Two'), assistant('Second'), user('Three')];
    const session = readSession([
      a.span('1', [0, 5], chat([user('One')], null)),
      c.span('1', [20, 25], chat(history, assistant('Third'))),
    ]);
    expect(exchangesOf(session)).toEqual([
      ['One', null],
      ['Three', 'Third'],
    ]);
  });

  test('a reminder sent along with tool results does not start a turn', () => {
    const reminder = user([
      { type: 'tool_result', tool_use_id: '1', content: 'x' },
      { type: 'text', text: 'Be brief' },
    ]);
    const { turns } = readSession([
      a.span('1', [0, 5], chat([user('Go')], toolRequest(['1', 'find']))),
      a.span('2', [10, 15], chat([user('Go'), toolRequest(['1', 'find']), reminder], assistant('Done'))),
    ]);
    expect(turns).toHaveLength(1);
    expect(turns[0]!.agentMessages.map((message) => message.role)).toEqual([
      'assistant',
      'tool',
      'user',
      'assistant',
    ]);
  });

  test("an agent's span stands in for calls without content, and for no calls at all", () => {
    const content = (input: string, output: string) => ({
      ...AGENT,
      'gen_ai.input.messages': input,
      'gen_ai.output.messages': output,
    });
    const session = readSession([
      a.span('agent', [0, 9], content('One', 'First')),
      a.span('agent/chat', [1, 5], { 'gen_ai.operation.name': 'chat', ...tokens(7, 3) }),
      b.span('agent', [10, 19], content('Two', 'Second')),
      c.span('agent', [20, 29], { ...content('Three', 'Third'), ...tokens(5, 1) }),
    ]);
    expect(exchangesOf(session)).toEqual([
      ['One', 'First'],
      ['Two', 'Second'],
      ['Three', 'Third'],
    ]);
    expect(session.metrics).toMatchObject({ inputTokens: 12, outputTokens: 4 });
    expect(session.gaps).toEqual([]);
  });

  test('results find their calls among as many as may be open at once', () => {
    const callsWith = (count: number) => {
      const ids = Array.from({ length: count }, (_, index) => `${index}`);
      const request = toolRequest(...ids.map((id): [string, string] => [id, 'find']));
      const results = ids.toReversed().map((id) => toolResult(id, `Result ${id}`));
      return readSession([
        a.span('1', [0, 5], chat([user('Go')], request)),
        a.span('2', [10, 15], chat([user('Go'), request, ...results], assistant('Done'))),
      ]).turns[0]!.toolCalls;
    };
    const atLimit = callsWith(MAX_OPEN_TOOL_CALLS);
    expect(atLimit.map((call) => call.output)).toEqual(atLimit.map((call) => `Result ${call.id}`));
    // Past the limit nothing is lost, but the oldest result is shown apart from its call.
    const oldest = callsWith(MAX_OPEN_TOOL_CALLS + 1).filter((call) => call.id === '0');
    expect(oldest.map((call) => call.output)).toEqual([null, 'Result 0']);
  });

  test('reasoning is kept apart from the answer', () => {
    const reply = assistant([
      { type: 'thinking', thinking: 'Hmm' },
      { type: 'text', text: 'Yes' },
    ]);
    const [turn] = readSession([a.span('1', [0, 5], chat([user('So?')], reply))]).turns;
    expect(turn).toMatchObject({
      llmOutput: 'Yes',
      agentMessages: [{ parts: [{ type: 'reasoning', text: 'Hmm' }, { text: 'Yes' }] }],
    });
  });
});

describe('work beside the conversation', () => {
  const small = { ...tokens(20, 2), 'gen_ai.request.model': 'gpt-4o-mini' };

  test.each([
    ['the same trace', a],
    ['a trace of its own', b],
  ])('a call for a title in %s is billed but is no turn', (_, trace) => {
    const session = readSession([
      trace.span(
        'title',
        [0, 5],
        chat([system('Write a title'), user('Title for: Hi')], assistant('Greeting'), small),
      ),
      a.span('answer', [1, 9], chat([system('Help'), user('Hi')], assistant('Hello'), WITH_TOOLS)),
    ]);
    expect(exchangesOf(session)).toEqual([['Hi', 'Hello']]);
    expect(session).toMatchObject({ model: 'gpt-4o', systemPrompt: 'Help', metrics: { inputTokens: 120 } });
  });

  test('a first turn is no side call just because the system prompt or the model changes after it', () => {
    const session = readSession([
      a.span('1', [0, 5], chat([system('It is 9:00'), user('Hi')], assistant('Hello'), small)),
      b.span(
        '1',
        [10, 15],
        chat([system('It is 9:01'), user('Hi'), assistant('Hello'), user('Bye')], assistant('Bye!')),
      ),
    ]);
    expect(session.turns).toHaveLength(2);
  });

  test('a call that words the answer after the tools have run is no side call', () => {
    const session = readSession([
      a.span('plan', [0, 5], chat([system('Plan'), user('Where?')], toolRequest(['1', 'find']), WITH_TOOLS)),
      a.span('word', [9, 15], chat([system('Word it'), user('Found: here')], assistant('It is here'), small)),
    ]);
    expect(exchangesOf(session)).toEqual([['Where?', 'It is here']]);
  });

  test('an embedding is billed but is no turn', () => {
    const embedding = { 'gen_ai.operation.name': 'embeddings', 'gen_ai.usage.input_tokens': 8 };
    const session = readSession([
      a.span('embed', [0, 1], embedding),
      a.span('chat', [2, 5], chat([user('Hi')], assistant('Hello'))),
    ]);
    expect(session.turns).toMatchObject([
      { metrics: { inputTokens: 108, outputTokens: 10, partial: false } },
    ]);
  });

  test("a sub-agent's messages are its own, and its tokens and tools are the turn's", () => {
    const ask = toolRequest(['1', 'research']);
    const [turn, ...rest] = readSession([
      a.span('main', [0, 99], { ...AGENT, ...tokens(400, 40) }),
      a.span('main/1', [1, 9], chat([user('Why?')], ask)),
      a.span('main/tool', [10, 60], execution('research', '1', 'Because')),
      a.span('main/tool/helper', [11, 59], { ...AGENT, 'gen_ai.agent.name': 'Researcher' }),
      a.span('main/tool/helper/1', [12, 20], chat([user('Dig')], toolRequest(['1', 'search']))),
      a.span('main/tool/helper/search', [21, 30], execution('search', '1', 'A page')),
      a.span(
        'main/tool/helper/2',
        [31, 40],
        chat([user('Dig'), toolRequest(['1', 'search']), toolResult('1', 'A page')], assistant('Because')),
      ),
      a.span(
        'main/2',
        [61, 70],
        chat([user('Why?'), ask, toolResult('1', 'Because')], assistant('That is why')),
      ),
    ]).turns;
    expect(rest).toEqual([]);
    expect(turn).toMatchObject({
      userInput: 'Why?',
      llmOutput: 'That is why',
      metrics: { inputTokens: 400 },
    });
    expect(turn!.toolCalls).toMatchObject([
      { name: 'research', output: 'Because' },
      { name: 'search', output: 'A page' },
    ]);
    expect(turn!.agentMessages).toHaveLength(3);
    expect(turn!.subAgents).toMatchObject([
      {
        name: 'Researcher',
        messages: [{ role: 'user' }, {}, { role: 'tool' }, { parts: [{ text: 'Because' }] }],
      },
    ]);
  });

  test('an agent that takes the conversation over gives the answer', () => {
    const transfer = toolRequest(['1', 'transfer']);
    const session = readSession([
      a.span('triage', [0, 99], AGENT),
      a.span('triage/1', [1, 9], chat([system('Triage'), user('Refund')], transfer)),
      a.span('triage/billing', [20, 60], AGENT),
      a.span(
        'triage/billing/1',
        [21, 30],
        chat([system('Billing'), user('Refund'), transfer, toolResult('1', 'ok')], assistant('Done')),
      ),
    ]);
    expect(session.turns).toMatchObject([{ userInput: 'Refund', llmOutput: 'Done', subAgents: [] }]);
  });

  test('a tool traced twice, by the framework and by its client, is one call', () => {
    const { turns } = readSession([
      a.span('1', [0, 5], chat([user('Go')], toolRequest(['1', 'find']))),
      a.span('tool', [6, 9], execution('find', '1'), failed('No such order')),
      a.span('tool/mcp', [7, 8], execution('find', '1')),
    ]);
    expect(turns[0]!.toolCalls).toMatchObject([{ name: 'find', error: 'No such order' }]);
    expect(turns[0]!.agentMessages[1]!.parts).toMatchObject([{ isError: true, output: 'No such order' }]);
  });
});

describe('calls without a session id', () => {
  /** One trace a call, each repeating the history before it. */
  const play = (name: string, start: number, texts: string[], attributes = {}) =>
    texts.flatMap((_, at) => {
      if (at % 2 === 1) return [];
      const history = texts.slice(0, at + 1).map((text, index) => (index % 2 ? assistant(text) : user(text)));
      const time = start + at * 10;
      return traceOf(`${name}${at}`, attributes).span(
        'chat',
        [time, time + 5],
        chat(history, assistant(texts[at + 1])),
      );
    });
  const turnCounts = (spans: any[]) => readSessions({ spans }).map((session) => session.turns.length);

  test('conversations that open alike stay apart, even when interleaved', () => {
    const sessions = readSessions({
      spans: [
        ...play('x', 0, ['Hi', 'Hello', 'Tea?', 'Yes', 'Milk?', 'No']),
        ...play('y', 1, ['Hi', 'Hello', 'Rain?', 'Soon', 'Snow?', 'Never']),
      ],
    });
    expect(sessions.map((session) => session.turns.map((turn) => turn.userInput)).sort()).toEqual([
      ['Hi', 'Rain?', 'Snow?'],
      ['Hi', 'Tea?', 'Milk?'],
    ]);
    expect(sessions.map((session) => session.inferred)).toEqual([true, true]);
  });

  test("one user's call never joins another's", () => {
    const [first] = play('x', 0, ['Hi', 'Hello'], { 'user.id': 'ann' });
    const [, second] = play('y', 0, ['Hi', 'Hello', 'More', 'Yes'], { 'user.id': 'bo' });
    expect(turnCounts([first, second])).toEqual([1, 1]);
  });

  test('up to four turns may be missing between two calls', () => {
    const calls = play(
      'x',
      0,
      Array.from({ length: 14 }, (_, index) => `Text ${index}`),
    );
    expect(turnCounts([calls[0], calls[5]])).toEqual([2]);
    expect(turnCounts([calls[0], calls[6]])).toEqual([1, 1]);
  });

  test('a trace with no sign of a conversation is no session', () => {
    expect(readSessions({ spans: [traceOf('web', {}).span('GET', [0, 5], { 'thread.id': 7 })] })).toEqual([]);
  });
});

describe('gaps', () => {
  test('missing content names the switch that sends it', () => {
    const session = readSession([
      a.span('chat', [0, 5], { 'gen_ai.operation.name': 'chat', ...tokens(1, 1) }),
    ]);
    expect(session.gaps).toEqual([
      {
        kind: 'no_content',
        message: expect.stringContaining('cannot be replayed'),
        fix: expect.stringContaining('CAPTURE_MESSAGE_CONTENT'),
      },
    ]);
  });

  test('a history cut short by a length limit is not passed off as a message', () => {
    const cut = {
      ...chat([], assistant('Yes')),
      'gen_ai.input.messages': '[{"role":"user","content":"Is th',
    };
    const session = readSession([a.span('chat', [0, 5], cut)]);
    expect(exchangesOf(session)).toEqual([[null, 'Yes']]);
    expect(session.gaps).toMatchObject([
      { kind: 'dropped_attributes', fix: expect.stringContaining('VALUE_LENGTH_LIMIT') },
    ]);
  });
});
