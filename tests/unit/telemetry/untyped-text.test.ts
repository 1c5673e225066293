import { describe, expect, test } from 'vitest';
import { MAX_DOCUMENT_CHARS, MAX_DOCUMENTS } from '../../../server/telemetry/content/documents.js';
import {
  AGENT,
  assistant,
  chat,
  execution,
  system,
  toolRequest,
  traceOf,
  user,
} from '../../support/genai-spans.js';
import { exchangesOf, readRecordedCalls, readSession } from '../../support/read-sessions.js';

const json = JSON.stringify;
const [a, b] = [traceOf('a'), traceOf('b')];
const guessesOf = ({ turns }) => turns.map(({ guesses = [] }) => guesses.map(({ kind }) => kind));
const chain = (input: unknown) => ({
  'openinference.span.kind': 'CHAIN',
  'input.value': typeof input === 'string' ? input : json(input),
});
const retriever = (query: string, documents: unknown) => ({
  'openinference.span.kind': 'RETRIEVER',
  'input.value': query,
  'output.value': json(documents),
});

/** Two calls in traces of their own. The second has `reply` and then `next` in its history. */
const twoCalls = (reply: object, next: object) => [
  a.span('chat', [0, 5], chat([user('Where is A-1?')], reply)),
  b.span('chat', [10, 15], chat([user('Where is A-1?'), reply, next], assistant('In Lyon.'))),
];

describe('observations', () => {
  test.each([
    ['Thought: Look.\nAction: find\nAction Input: {"id": "A-1"}', 'Observation: Lyon', { id: 'A-1' }],
    ['Action 1: find[A-1]', 'Observation 1: Lyon', null],
    ['Thought: Look.\nAction: find the parcel', 'Observation: Lyon', null],
    ['<tool_call>{"name": "find"}</tool_call>', '<tool_response>\nLyon\n</tool_response>', null],
    ['```json\n{"action": "find"}\n```', 'TOOL RESPONSE: Lyon', null],
  ])('after %j are a tool call, though it has no span', (action, observation, input) => {
    const spans = twoCalls(assistant(action), user(observation));
    const session = readSession(spans);
    expect(exchangesOf(session)).toEqual([['Where is A-1?', 'In Lyon.']]);
    expect(session.turns[0]!.toolCalls).toMatchObject([{ name: 'find', input, output: 'Lyon' }]);
    expect(guessesOf(session)).toEqual([['observation']]);
    expect(readRecordedCalls({ spans })[1]!.request!.messages.at(-1)).toEqual({
      role: 'user',
      parts: [{ type: 'text', text: observation }],
    });
  });

  test('in any wording are known by the result of a tool that ran before them', () => {
    const history = [
      user('Where is A-1?'),
      assistant('FIND A-1'),
      user('The system says: at the Lyon depot'),
    ];
    const session = readSession([
      a.span('first', [0, 5], chat(history.slice(0, 1), history[1])),
      a.span('find', [6, 8], execution('find', 'x', 'at the Lyon depot')),
      a.span('second', [10, 15], chat(history, assistant('In Lyon.'))),
    ]);
    expect(exchangesOf(session)).toEqual([['Where is A-1?', 'In Lyon.']]);
    expect(guessesOf(session)).toEqual([['observation']]);
  });

  test.each([
    'Shipped.',
    'It is stuck.\n**Action:** call the depot, and tell me what you see.',
    'Action: call the depot.',
    'Its label is\nCode: 7',
    'Type <code>track A-1</code>.',
  ])('that a user types after the ordinary answer %j are turns', (answer) => {
    const session = readSession(twoCalls(assistant(answer), user('Observation: it is late')));
    expect(session.turns.map(({ userInput }) => userInput)).toEqual([
      'Where is A-1?',
      'Observation: it is late',
    ]);
    expect(guessesOf(session)).toEqual([[], []]);
  });
});

describe('an unknown role', () => {
  test('that names the tool just called is its result', () => {
    const session = readSession(twoCalls(toolRequest(['1', 'find']), { role: 'find', content: 'Lyon' }));
    expect(session.turns).toMatchObject([{ toolCalls: [{ name: 'find', output: 'Lyon' }] }]);
    expect(guessesOf(session)).toEqual([['unknown_role']]);
  });

  test("is otherwise not the user's, and the turn says so", () => {
    const session = readSession(twoCalls(assistant('Somewhere.'), { role: 'critic', content: 'Be exact.' }));
    expect(exchangesOf(session)).toEqual([['Where is A-1?', 'In Lyon.']]);
    expect(session.turns[0]!.guesses).toMatchObject([{ message: expect.stringContaining('“critic”') }]);
  });
});

describe('a conversation in one text', () => {
  test('that ends in a cue shows the last question, and is replayed whole', () => {
    const prompt = 'Be kind.\n\nHuman: Hi\nAI: Hello\nHuman: Where is\nA-1?\nAI: ';
    const spans = [a.span('chat', [0, 5], chat([user(prompt)], assistant('In Lyon.')))];
    const session = readSession(spans);
    expect(session.turns).toMatchObject([{ userInput: 'Where is\nA-1?', sentInput: prompt }]);
    expect(guessesOf(session)).toEqual([['history_as_text']]);
    expect(readRecordedCalls({ spans })[0]!.request!.messages).toMatchObject([{ parts: [{ text: prompt }] }]);
  });

  test('that a user pasted into a chat stays as it is, though it ends in a cue', () => {
    const pasted = 'Finish this:\nUser: Hi\nAssistant:';
    const session = readSession(twoCalls(assistant('Shipped.'), user(pasted)));
    expect(session.turns.map(({ userInput }) => userInput)).toEqual(['Where is A-1?', pasted]);
  });

  test.each([
    ['System: Debian 12\nUser: root\nIt crashes.', 'System: Debian 12\nUser: root\nIt crashes.'],
    ['system: Help\nuser: It crashes.\nUser: root\nTool: apt', 'It crashes.\nUser: root\nTool: apt'],
    ['System: Help\nHuman: Hi\nAI: Hello\nHuman: It crashes.\nuser: root', 'It crashes.\nuser: root'],
  ])('is split only at labels of one spelling: %j', (text, typed) => {
    const call = { 'openinference.span.kind': 'LLM', 'input.value': text, 'output.value': 'Update it.' };
    expect(readSession([a.span('chat', [0, 5], call)]).turns).toMatchObject([{ userInput: typed }]);
  });

  test('that a user pasted stays as it is', () => {
    const pasted = 'user: Hi\nassistant: Hello\nuser: Bye';
    const session = readSession([a.span('chat', [0, 5], chat([user(pasted)], assistant('A short chat.')))]);
    expect(exchangesOf(session)).toEqual([[pasted, 'A short chat.']]);
  });
});

describe('a prompt built from what was typed', () => {
  const PROMPT = 'Notes: A-1 is in Lyon.\n\nQuestion: Where is A-1?';
  const turnWith = (input: unknown, prompt = PROMPT) =>
    readSession([
      a.span('root', [0, 9], chain(input)),
      a.span('root/chat', [2, 8], chat([system('Help'), user(prompt)], assistant('In Lyon.'))),
    ]).turns[0]!;

  test.each([
    'Where is A-1?',
    { question: 'Where is A-1?', language: 'en' },
    { args: ['Where is A-1?'], kwargs: { limit: 3 } },
    { inputs: { query: 'Where is A-1?' } },
    { messages: [user('Hi'), assistant('Hello'), user('Where is A-1?')] },
  ])('gives way to the input %j', (input) => {
    expect(turnWith(input)).toMatchObject({
      userInput: 'Where is A-1?',
      sentInput: PROMPT,
      guesses: [{ kind: 'typed_input' }],
    });
  });

  test.each([
    ['an id', 'A-1'],
    ["the application's data", { order: 'A-1 is in Lyon.' }],
    ['other words', 'Track my parcel'],
    ['the start of the prompt', 'Notes: A-1 is'],
    ['the prompt itself', { question: PROMPT }],
  ])('stays if the span around it holds %s', (_, input) => {
    const turn = turnWith(input);
    expect([turn.userInput, turn.sentInput, turn.guesses]).toEqual([PROMPT, undefined, undefined]);
  });

  test('stays if it is an argument itself, as Python escapes it', () => {
    const turn = turnWith('{"task": "refund", "text": "A refund for my caf\\u00e9"}', 'A refund for my café');
    expect([turn.userInput, turn.guesses]).toEqual(['A refund for my café', undefined]);
  });

  test('is found in each turn of one long trace, whose root has only the first message', () => {
    const typed = ['Go on', ...Array.from({ length: 6 }, (_, n) => `Go on to step ${n}`)];
    const history: object[] = [];
    const spans = typed.flatMap((text, n) => {
      const call = chat([...history, user(`Task: ${text}`)], assistant(`Done ${n}`));
      history.push(user(text), assistant(`Done ${n}`));
      return [
        a.span(`root/${n}`, [10 * n, 10 * n + 9], chain(text)),
        a.span(`root/${n}/chat`, [10 * n + 1, 10 * n + 8], call),
      ];
    });
    const { turns } = readSession([a.span('root', [0, 99], chain(typed[0])), ...spans]);
    expect(turns.map(({ userInput }) => userInput)).toEqual(typed);
  });

  test('gives way to the query for its documents, if no span holds the input', () => {
    const { turns } = readSession([
      a.span('search', [0, 1], retriever('Where is A-1?', ['A-1 is in Lyon.'])),
      a.span('chat', [2, 8], chat([user(PROMPT)], assistant('In Lyon.'))),
    ]);
    expect(turns).toMatchObject([{ userInput: 'Where is A-1?', sentInput: PROMPT }]);
  });
});

describe('retrieved documents', () => {
  const documentsIn = (attributes) =>
    readSession([
      a.span('agent', [0, 9], { ...AGENT, 'gen_ai.agent.name': 'librarian' }),
      a.span('agent/search', [1, 2], attributes),
      a.span('agent/chat', [3, 8], chat([user('Hi')], assistant('Hello'))),
    ]).turns[0]!;
  const metadata = { source: 'a.md', score: 0.5 };

  test.each([
    { 'mlflow.spanType': '"RETRIEVER"', 'mlflow.spanOutputs': json([{ page_content: 'Text', metadata }]) },
    {
      'langfuse.observation.type': 'retriever',
      'langfuse.observation.output': json([{ pageContent: 'Text', metadata }]),
    },
    {
      'gen_ai.operation.name': 'retrieval',
      'gen_ai.retrieval.documents': [{ content: 'Text', ...metadata }],
    },
    retriever('q', { documents: [{ lc: 1, kwargs: { page_content: 'Text', metadata } }] }),
    retriever('q', [[{ page_content: 'Text', metadata: { source: 'a.md' } }, 0.5]]),
  ])('are read from %j', (attributes) => {
    expect(documentsIn(attributes)).toMatchObject({
      agent: 'librarian',
      retrievals: [{ documents: [{ text: 'Text', score: 0.5, source: 'a.md' }] }],
    });
  });

  test('say how much was left out', () => {
    const long = 'x'.repeat(MAX_DOCUMENT_CHARS + 1);
    const [found] = documentsIn(retriever('q', Array(MAX_DOCUMENTS + 5).fill(long))).retrievals!;
    expect(found).toMatchObject({ omitted: 5, documents: { length: MAX_DOCUMENTS } });
    expect(found!.documents[0]).toMatchObject({ isCut: true, text: long.slice(1) });
  });

  test('in a trace of their own belong to the question that follows', () => {
    const search = traceOf('search').span('search', [7, 8], retriever('q', ['Text']));
    const { turns } = readSession([...twoCalls(assistant('Shipped.'), user('Where now?')), search]);
    expect(turns.map(({ retrievals }) => retrievals?.length)).toEqual([undefined, 1]);
  });
});

describe('two instrumentations at once', () => {
  const other = { scope: { name: 'other', version: '1' } };

  test('list a tool once, and keep different calls apart though they overlap', () => {
    const { turns } = readSession([
      a.span('chat', [0, 5], chat([user('Hi')], toolRequest(['1', 'find']), {})),
      a.span('guard', [1, 4], chat([system('Guard'), user('Is this safe? Hi')], assistant('Yes'), {}), other),
      a.span('tool', [6, 9], execution('find', '1')),
      a.span('again', [7, 8], execution('find', '1', 'Found'), other),
    ]);
    expect(turns.flatMap(({ toolCalls }) => toolCalls)).toMatchObject([{ name: 'find', output: 'Found' }]);
    expect(turns.flatMap(({ modelCalls }) => modelCalls)).toHaveLength(2);
  });
});
