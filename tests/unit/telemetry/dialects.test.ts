// These spans and logs are built from descriptions of what each agent sends, not recorded from it.
import { describe, expect, test } from 'vitest';
import { readTrace, spanMessages } from '../../../server/telemetry/index.js';
import {
  AGENT,
  assistant,
  chat,
  execution,
  system,
  tokens,
  toolRequest,
  traceOf,
  user,
} from '../../support/genai-spans.js';
import { exchangesOf, readSession, readSessions } from '../../support/read-sessions.js';
import { EPOCH_MS, logOf, nanos } from '../../support/telemetry-records.js';

const json = JSON.stringify;
const [a, b] = [traceOf('a'), traceOf('b')];

/** A log with no trace. The resource names the process, not the session. */
const event = (time: number, name: string, attributes: object, body: string | null = null) =>
  logOf({
    time_unix_nano: nanos(EPOCH_MS + time),
    body,
    attributes: { 'event.name': name, 'session.id': 'session', ...attributes },
    resource_attributes: { 'session.id': 'process' },
  });

describe('Town', () => {
  const trace = traceOf('shared', {});
  const turn = (id: string, at: number, question: string, answer: string, logSpan: string | null) => {
    const named = { 'agent.session_id': id };
    const output = { 'gen_ai.output.messages': json([assistant(answer)]) };
    return {
      span: trace.span(`server/${id}${at}`, [at + 1, at + 9], {
        ...named,
        'gen_ai.operation.name': 'chat',
        ...output,
        ...tokens(5, 1),
      }),
      log: trace.log(logSpan, at, {
        event_name: 'gen_ai.user.message',
        body: { content: question },
        attributes: named,
      }),
    };
  };

  test.each([
    ['no span', null],
    ['a span that both share', 'server'],
  ])('sessions in one trace take their messages from logs in %s', (_, logSpan) => {
    const turns = [
      turn('x', 0, 'X1', 'x1', logSpan),
      turn('y', 2, 'Y1', 'y1', logSpan),
      turn('x', 20, 'X2', 'x2', logSpan),
    ];
    const spans = [trace.span('server', [0, 99]), ...turns.map(({ span }) => span)];
    const sessions = readSessions({ spans, logs: turns.map(({ log }) => log) });
    expect(Object.fromEntries(sessions.map((session) => [session.sessionId, exchangesOf(session)]))).toEqual({
      x: [
        ['X1', 'x1'],
        ['X2', 'x2'],
      ],
      y: [['Y1', 'y1']],
    });
  });

  test("the message may be logged within the agent's span, before or after the call", () => {
    for (const at of [1, 8]) {
      const spans = [
        a.span('agent', [0, 9], AGENT),
        a.span('agent/chat', [2, 7], { ...chat([], assistant('Hello')) }),
      ];
      const log = a.log('agent', at, { event_name: 'gen_ai.user.message', body: 'Hi' });
      expect(exchangesOf(readSession(spans, [log]))).toEqual([['Hi', 'Hello']]);
    }
  });
});

test('Gemini CLI: chunks are joined, its own context is dropped, and logs do not count a call again', () => {
  const trace = traceOf('gemini', { 'gen_ai.conversation.id': 'session' });
  const say = (role: string, ...texts: string[]) => ({
    role,
    parts: texts.map((content) => ({ type: 'text', content })),
  });
  const question = say('user', '<session_context>\nToday is Monday', 'List files');
  const call = (input: object[], output: object[], count: number) => ({
    'gen_ai.operation.name': 'llm_call',
    'gen_ai.request.model': 'gemini-2.5-flash',
    'gen_ai.system_instructions': json('Be "brief".\nUse tools.'),
    'gen_ai.input.messages': json(input),
    'gen_ai.output.messages': json(output),
    ...tokens(count, 10),
  });
  const answered = {
    role: 'user',
    parts: [{ functionResponse: { name: 'ls', response: { output: 'a.txt' } } }],
  };
  const asked = { role: 'model', parts: [{ functionCall: { name: 'ls', args: { path: '.' } } }] };
  const counts = (count: number) => ({
    model: 'gemini-2.5-flash',
    duration_ms: 9,
    input_token_count: count,
    output_token_count: 10,
    cached_content_token_count: 40,
  });
  const session = readSession(
    [
      trace.span('1', [1, 10], call([question], [asked], 100)),
      trace.span(
        '2',
        [21, 30],
        call([question, asked, answered], [say('assistant', 'One '), say('assistant', 'file.')], 150),
      ),
    ],
    [
      event(0, 'gemini_cli.user_prompt', { prompt: 'List files' }),
      event(10, 'gemini_cli.api_response', counts(100)),
      event(10, 'gen_ai.client.inference.operation.details', tokens(100, 10)),
      event(20, 'gemini_cli.tool_call', {
        function_name: 'ls',
        function_args: '{"path":"."}',
        duration_ms: 5,
        success: true,
      }),
      event(31, 'gemini_cli.api_response', counts(150)),
    ],
  );
  expect(exchangesOf(session)).toEqual([['List files', 'One file.']]);
  expect(session).toMatchObject({
    sessionId: 'session',
    systemPrompt: 'Be "brief".\nUse tools.',
    metrics: { inputTokens: 250, cachedInputTokens: 80, outputTokens: 20 },
  });
  expect(session.turns[0]!.toolCalls).toMatchObject([
    { name: 'ls', input: { path: '.' }, output: { output: 'a.txt' }, endTimeUnixNano: nanos(EPOCH_MS + 20) },
  ]);
});

test('Qwen Code: a session is read from logs alone', () => {
  const response = (text?: string) => ({
    model: 'qwen3-coder-plus',
    duration_ms: 8,
    input_token_count: 50,
    output_token_count: 5,
    ...(text && { response_text: text }),
  });
  const session = readSession(
    [],
    [
      event(0, 'qwen-code.user_prompt', { prompt_id: '1', prompt: '{"read": "a.txt"' }),
      event(10, 'qwen-code.api_response', { prompt_id: '1', ...response() }),
      event(15, 'qwen-code.tool_call', {
        prompt_id: '1',
        function_name: 'read',
        function_args: '{"path":"a.txt"}',
        success: false,
        error: 'No such file',
      }),
      event(25, 'qwen-code.api_response', { prompt_id: '1', ...response('It is missing.') }),
      event(90, 'qwen-code.user_prompt', { prompt_id: '2', prompt: 'Thanks' }),
      event(99, 'qwen-code.api_response', { prompt_id: '2', ...response('Welcome') }),
    ],
  );
  expect(exchangesOf(session)).toEqual([
    ['{"read": "a.txt"', 'It is missing.'],
    ['Thanks', 'Welcome'],
  ]);
  expect(session).toMatchObject({
    sessionId: 'session',
    model: 'qwen3-coder-plus',
    metrics: { inputTokens: 150, durationMs: 34 },
  });
  expect(session.turns[0]!.toolCalls).toMatchObject([
    { name: 'read', input: { path: 'a.txt' }, error: 'No such file' },
  ]);
});

test('opencode: three sessions share a trace full of noise, and a title is no turn', () => {
  const trace = traceOf('opencode', {});
  const generate = (
    id: string,
    path: string,
    at: number,
    model: string,
    prompt: string,
    text: string,
    more = {},
  ) => {
    const common = {
      'session.id': id,
      'ai.model.id': model,
      'ai.response.text': text,
      'ai.usage.inputTokens': 10,
      'ai.usage.outputTokens': 1,
    };
    return [
      trace.span(`app/${path}`, [at, at + 5], { ...common, 'ai.operationId': 'ai.streamText' }),
      trace.span(`app/${path}/call`, [at, at + 5], {
        ...common,
        'ai.operationId': 'ai.streamText.doStream',
        'ai.prompt.messages': json([system(model), user(prompt)]),
        ...more,
      }),
    ];
  };
  const spans = ['x', 'y', 'z'].flatMap((id, at) => [
    ...generate(id, `${id}-title`, at, 'small', 'Write a title', 'A title'),
    ...generate(id, `${id}-answer`, at + 1, 'large', `Ask ${id}`, `Answer ${id}`, {
      'ai.prompt.tools': ['{"name":"bash"}'],
    }),
    trace.span(`app/${id}-read-config`, [at, at + 1]),
  ]);
  spans.push(trace.span('app', [0, 999]));
  const sessions = readSessions({ spans });
  expect(sessions.map(exchangesOf)).toEqual(['x', 'y', 'z'].map((id) => [[`Ask ${id}`, `Answer ${id}`]]));
  expect(sessions[0]).toMatchObject({ model: 'large', metrics: { inputTokens: 20 } });
  const roles = readTrace('trace', { spans, logs: [] }).spans.map((span) => span.role);
  expect(roles.slice(0, 5)).toEqual(['agent', 'model', 'agent', 'model', 'other']);
});

test('Claude Code: tokens and tools are counted once, and the lack of text is explained', () => {
  const counts = {
    model: 'claude-sonnet-4-5',
    input_tokens: 10,
    output_tokens: 20,
    cache_read_tokens: 1000,
    cache_creation_tokens: 200,
  };
  const asStrings = Object.fromEntries(Object.entries(counts).map(([key, value]) => [key, String(value)]));
  const session = readSession(
    [
      a.span('claude_code.interaction', [0, 50], { user_prompt: '<REDACTED>' }),
      a.span('claude_code.interaction/claude_code.llm_request', [2, 20], counts),
      a.span('claude_code.interaction/claude_code.tool', [21, 30], { tool_name: 'Read' }),
    ],
    [
      event(1, 'user_prompt', { prompt: '<REDACTED>' }, 'claude_code.user_prompt'),
      event(20, 'api_request', { ...asStrings, duration_ms: '18' }, 'claude_code.api_request'),
      event(
        30,
        'tool_result',
        { tool_name: 'Read', success: 'true', duration_ms: '9' },
        'claude_code.tool_result',
      ),
    ],
  );
  expect(exchangesOf(session)).toEqual([[null, null]]);
  expect(session.metrics).toMatchObject({
    inputTokens: 1210,
    cachedInputTokens: 1000,
    outputTokens: 20,
    toolCallCount: 1,
  });
  expect(session.gaps[0]).toMatchObject({
    message: expect.stringContaining('cannot be replayed'),
    fix: expect.stringContaining('OTEL_LOG_USER_PROMPTS'),
  });
});

test('Google ADK: nested spans are one call, and its schemas become JSON Schema', () => {
  const request = {
    config: {
      system_instruction: 'Help',
      temperature: 0.5,
      tools: [
        {
          function_declarations: [
            { name: 'find', parameters: { type: 'OBJECT', properties: { id: { type: 'STRING' } } } },
          ],
        },
      ],
    },
    contents: [{ role: 'user', parts: [{ text: 'Hi' }] }],
  };
  const response = {
    content: { role: 'model', parts: [{ text: 'Hm', thought: true }, { text: 'Hello' }] },
    usage_metadata: { prompt_token_count: 30, candidates_token_count: 5, thoughts_token_count: 4 },
  };
  const session = readSession([
    a.span('call_llm', [0, 9], {
      'gcp.vertex.agent.llm_request': json(request),
      'gcp.vertex.agent.llm_response': json(response),
      ...tokens(30, 5),
    }),
    a.span('call_llm/generate', [1, 8], { 'gen_ai.operation.name': 'generate_content', ...tokens(30, 5) }),
  ]);
  expect(exchangesOf(session)).toEqual([['Hi', 'Hello']]);
  expect(session).toMatchObject({
    systemPrompt: 'Help',
    parameters: { temperature: 0.5 },
    metrics: { inputTokens: 30, outputTokens: 9 },
  });
  expect(session.tools).toEqual([
    { name: 'find', parameters: { type: 'object', properties: { id: { type: 'string' } } } },
  ]);
});

test("Mastra: a history cut at 50 items gives way to the agent's own input", () => {
  const session = readSession([
    a.span('agent', [0, 9], {
      ...AGENT,
      'mastra.span.type': 'agent_run',
      'mastra.agent_run.input': 'New',
      'mastra.agent_run.output': '{"text":"Yes"}',
    }),
    a.span('agent/chat', [1, 8], {
      ...chat([user('Old'), '[…12 more items]'], null),
      'mastra.span.type': 'model_inference',
    }),
  ]);
  expect(exchangesOf(session)).toEqual([['New', 'Yes']]);
  expect(session.gaps).toMatchObject([
    { kind: 'dropped_attributes', fix: expect.stringContaining('maxArrayLength') },
  ]);
});

test('OpenLLMetry: flattened indexes are in numeric order, and a history that was cut is not trusted', () => {
  const history = Object.fromEntries(
    Array.from({ length: 11 }, (_, n) => [
      [`gen_ai.prompt.${n}.role`, n % 2 ? 'assistant' : 'user'],
      [`gen_ai.prompt.${n}.content`, `Text ${n}`],
    ])
      .flat()
      .sort(),
  );
  const call = { 'llm.request.type': 'chat', ...history };
  const session = readSession([
    a.span('chat', [0, 5], { ...call, 'gen_ai.completion.0.content': 'Text 11' }),
    b.span('chat', [10, 15], call, { dropped_attributes_count: 9 }),
  ]);
  expect(exchangesOf(session)).toEqual([
    ['Text 10', 'Text 11'],
    [null, null],
  ]);
});

test('AI SDK 5: the cache is added to the input that Anthropic reports', () => {
  const session = readSession([
    a.span('ai.streamText.doStream', [0, 5], {
      'ai.usage.inputTokens': 500,
      'ai.usage.outputTokens': 5,
      'ai.usage.cachedInputTokens': 100,
      'ai.response.providerMetadata': '{"anthropic":{"cacheCreationInputTokens":20}}',
    }),
  ]);
  expect(session.metrics).toMatchObject({ inputTokens: 620, cachedInputTokens: 100 });
});

test('the conventions: content may be in span events', () => {
  const events = [
    ['gen_ai.system.message', { content: 'Help' }],
    ['gen_ai.user.message', { content: '[{"text":"Hi"}]' }],
    ['gen_ai.choice', { message: '[{"text":"Hello"}]', finish_reason: 'end_turn' }],
  ].map(([name, attributes]: any) => ({ name, attributes, time_unix_nano: nanos(EPOCH_MS) }));
  const session = readSession([a.span('chat', [0, 5], { 'gen_ai.operation.name': 'chat' }, { events })]);
  expect(exchangesOf(session)).toEqual([['Hi', 'Hello']]);
  expect(session.systemPrompt).toBe('Help');
});

test('a configured key comes before the built-in ones, on an ancestor or the resource too', () => {
  const options = { sessionKeys: ['ticket'] };
  const call = chat([user('Hi')], assistant('Hello'));
  expect(
    readSession([a.span('root', [0, 9], { ticket: 42 }), a.span('root/chat', [1, 8], call)], [], options)
      .sessionId,
  ).toBe('42');
  expect(
    readSession([a.span('chat', [1, 8], call, { resource_attributes: { ticket: 'T' } })], [], options)
      .sessionId,
  ).toBe('T');
});

test("a span's messages are its whole history, its reply, or its tool's traffic", () => {
  const history = [user('One'), assistant('First'), user('Two'), assistant('Second'), user('Three')];
  const call = spanMessages(
    a.span(
      'chat',
      [0, 5],
      chat(history, toolRequest(['1', 'find']), { 'gen_ai.system_instructions': 'Help' }),
    ),
    [],
  );
  expect(call.input.map((message) => message.role)).toEqual([
    'system',
    ...history.map((message) => message.role),
  ]);
  expect(call.output).toEqual([
    { role: 'assistant', parts: [{ type: 'tool_call', id: '1', name: 'find', input: {} }] },
  ]);
  expect(
    spanMessages(a.span('tool', [0, 5], execution('find', '1', '[1]')), []).output[0]!.parts,
  ).toMatchObject([{ output: [1] }]);
});

test("Claude Code: a response joins its request, and a title's is not the answer", () => {
  const log = (time: number, name: string, attributes: object) =>
    event(time, name, { 'prompt.id': 'p', ...attributes }, `claude_code.${name}`);
  const exchange = (time: number, request_id: string, query_source: string, response: string) => [
    log(time, 'api_request', { request_id, model: 'claude-haiku-4-5', input_tokens: 5, output_tokens: 1 }),
    log(time + 15, 'assistant_response', { request_id, query_source, response }),
  ];
  const session = readSession(
    [],
    [
      log(0, 'user_prompt', { prompt: 'Hi' }),
      ...exchange(10, 'a', 'repl_main_thread', 'Let me look.'),
      ...exchange(20, 'b', 'repl_main_thread', 'Hello'),
      ...exchange(30, 'c', 'generate_session_title', 'A greeting'),
    ],
  );
  expect(session.turns).toMatchObject([
    {
      userInput: 'Hi',
      agentMessages: [{ parts: [{ text: 'Let me look.' }] }, { parts: [{ text: 'Hello' }] }],
    },
  ]);
});
