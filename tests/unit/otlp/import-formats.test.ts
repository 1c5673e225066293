import { describe, expect, it } from 'vitest';
import { Findings } from '../../../server/ingest/importers/findings.js';
import { readFile } from '../../../server/ingest/importers/read-file.js';
import { Warnings } from '../../../server/ingest/importers/warnings.js';
import { MAX_HELD_CHARACTERS } from '../../../server/ingest/limits.js';
import { jsonLines, readImport } from '../../support/otlp.js';
import { exchangesOf, readSessions } from '../../support/read-sessions.js';

async function read(file: object | string) {
  const findings = new Findings();
  const { warnings, ...records } = await readImport(file, 4096, findings);
  const sessions = readSessions(records);
  return {
    sessions,
    said: sessions.map((session) => exchangesOf(session).map((turn) => turn.join('>'))),
    tools: sessions.flatMap(({ turns }) =>
      turns.flatMap(({ toolCalls }) => toolCalls.map(({ name, output }) => [name, output])),
    ),
    formats: [...findings.formats],
    leftOut: Object.fromEntries(findings.leftOut.map(({ what, count }) => [what, count])),
    scores: findings.scores.map(({ name, value }) => [name, value]),
    warnings,
  };
}

const user = (content: unknown) => ({ role: 'user', content });
const assistant = (content: unknown) => ({ role: 'assistant', content });
const AT = '2026-05-28T20:26:40Z';

describe('tables', () => {
  it.each([
    ['semicolons and a sep line', 'sep=;\nChat ID;Speaker;Text\n1;Customer;"a, b"\n1;Bot;A\n'],
    [
      'tabs, empty rows and a repeated header',
      'ROLE\tCONTENT\tsession\n\t\t\nuser\ta, b\t1\nROLE\tCONTENT\tsession\nassistant\tA\t1\n',
    ],
    ["pandas's index", ',prompt,completion\n0,"a, b",A\n'],
    [
      'messages as Python prints them',
      `messages\n"[{'role': 'user', 'content': 'a, b', 'x': None}, {'role': 'assistant', 'content': ""\\x41""}]"\n`,
    ],
  ])('reads %s', async (_form, file) => {
    expect(await read(file)).toMatchObject({
      said: [['a, b>A']],
      warnings: [],
      formats: ['CSV', expect.any(String)],
    });
  });

  it('puts mixed conversations together, also when the newest row is first', async () => {
    const rows = [
      '2,2026-05-29,assistant,C',
      '1,2026-05-29,assistant,B',
      '1,2026-05-29,user,b',
      '2,2026-05-28,user,c',
      '1,2026-05-28,assistant,A',
      '1,2026-05-28,user,a',
    ];
    const { said } = await read(['conversation_id,date,role,content', ...rows].join('\n'));
    expect(said.sort()).toEqual([['a>A', 'b>B'], ['c>C']]);
  });

  it('names each row that it skips or guesses about, by its line', async () => {
    const result = await read(
      'Chats in May\n\nthread,question,answer,reward,prompt_tokens\nt,"a\na",A,"0,5","1,200"\n,b,B,n/a,many\nt,c, or,C,1,2\nt,"d,D\n',
    );
    expect(result).toMatchObject({ said: [['a\na>A', 'b>B']], scores: [['reward', 0.5]] });
    expect(result.sessions[0].metrics.inputTokens).toBe(1200);
    expect(result.warnings.sort()).toEqual([
      expect.stringMatching(/^Line 3: This was read as the header/),
      expect.stringMatching(/^Line 6: A row with no conversation id/),
      expect.stringMatching(/^Line 6: The reward "n\/a"/),
      expect.stringMatching(/^Line 6: The token count "many"/),
      expect.stringMatching(/^Line 7: This row has more cells/),
      expect.stringMatching(/^Line 8: The file ends inside a quoted cell/),
    ]);
  });

  it('stores a large table while it is still being read, and continues its conversations', async () => {
    const text = 'x'.repeat(MAX_HELD_CHARACTERS / 16);
    let sent = 0;
    async function* file() {
      yield Buffer.from('conversation_id,question,answer\n');
      for (; sent < 40; sent++) yield Buffer.from(`${sent % 2},q,${sent}${text}\n`);
    }
    const traces = new Set<string>();
    let sentAtFirst: number | undefined;
    for await (const { spans } of readFile(file(), new Warnings())) {
      for (const span of spans) traces.add(span.trace_id);
      if (spans.length > 0) sentAtFirst ??= sent;
    }
    expect(sentAtFirst).toBeLessThan(40);
    expect(traces.size).toBe(40);
  }, 60_000);
});

describe('times', () => {
  const startOf = async (timestamp: unknown) => {
    const { sessions, warnings } = await read({ timestamp, messages: [user('a')] });
    return [new Date(Number(BigInt(sessions[0].startTimeUnixNano) / 1_000_000n)).toISOString(), warnings];
  };

  it.each([
    1780000000,
    '1780000000.0',
    1780000000000,
    1780000000000000,
    1.78e18,
    '28/05/2026 20:26:40',
    '5/28/2026 8:26:40 PM',
    'Thu, 28 May 2026 20:26:40 GMT',
    '2026-05-29 01:56:40+0530',
  ])('reads %j', async (time) => expect(await startOf(time)).toEqual(['2026-05-28T20:26:40.000Z', []]));

  it.each(['2026-05-28', 20260528, '46170', '28.05.26', 'May 28, 2026'])('reads the day %j', async (day) =>
    expect(await startOf(day)).toEqual(['2026-05-28T00:00:00.000Z', []]),
  );

  it.each([
    ['03/05/2026', 'could have its day or its month first'],
    ['2026-02-30', 'is not a time'],
  ])('does not guess at %j', async (time, reason) =>
    expect(await startOf(time)).toEqual([
      expect.stringContaining('2026-01-01'),
      [expect.stringContaining(reason)],
    ]),
  );

  it('gives a duration only where the file has one', async () => {
    const call = { timestamp: AT, request: { messages: [user('a')] }, response: assistant('A') };
    const { sessions } = await read(jsonLines(call, { ...call, latency_ms: 250 }));
    expect(sessions.map(({ turns }) => turns[0].modelCalls[0].durationMs).sort()).toEqual([250, null]);
    expect(sessions.map(({ metrics }) => metrics.durationMs)).toEqual([null, null]);
  });
});

describe('inputs and outputs', () => {
  it.each([
    { id: 1, timestamp: AT, input: 'a', output: 'A' },
    { inputs: { question: 'a' }, outputs: { answer: 'A' } },
    { instruction: 'a', input: '', output: 'A' },
    { prompt: [user('a')], completion: [assistant('A')] },
    { input: [user('a')], output: [user('a'), assistant('A')] },
    { messages: [user('a')], response: 'A' },
    { input: { messages: [user('a')] }, output: { choices: [{ message: assistant('A') }] } },
  ])('keeps the answer of %j', async (row) => {
    const { said, formats } = await read(row);
    expect([said, formats]).toEqual([
      [['a>A']],
      [expect.stringMatching(/^(Inputs and outputs|Request log)$/)],
    ]);
  });

  const call = (texts: string, more = {}) => {
    const messages = texts
      .split(' ')
      .map((text) => (text === text.toLowerCase() ? user(text) : assistant(text)));
    const usage = { input_tokens: 10, cache_read_input_tokens: 5, output_tokens: 1 };
    return {
      request: { model: 'm', messages: messages.slice(0, -1) },
      response: { ...messages.at(-1), usage },
      ...more,
    };
  };

  it('joins the calls of each conversation in any order, and counts each once', async () => {
    const { said, sessions } = await read(
      jsonLines(call('a A b B'), call('a Z'), call('a A'), call('a A b B c C')),
    );
    expect(said.sort()).toEqual([['a>A', 'b>B', 'c>C'], ['a>Z']]);
    expect(sessions.map(({ metrics }) => metrics.inputTokens).sort()).toEqual([15, 45]);
  });

  it('joins a history that has lost its start, and a stored response', async () => {
    const windowed = ['a A', 'a A b B', 'b B c C'].map((texts, at) =>
      call(texts, { session_id: 's', timestamp: 1780000000 + at }),
    );
    expect((await read(jsonLines(...windowed))).said).toEqual([['a>A', 'b>B', 'c>C']]);
    const stored = (input: string, id: string, previous_response_id?: string) => ({
      request: { input, previous_response_id },
      response: { id, output: [assistant(input.toUpperCase())] },
    });
    expect((await read(jsonLines(stored('a', '1'), stored('b', '2', '1')))).said).toEqual([['a>A', 'b>B']]);
  });

  it("reads LiteLLM's log, and leaves out headers and errors", async () => {
    const logged = {
      trace_id: 't',
      model: 'm',
      startTime: 1780000000.5,
      endTime: 1780000002,
      messages: [user('a')],
    };
    const result = await read(
      jsonLines(
        { ...logged, id: 1, response: { error: 'Overloaded' }, headers: { authorization: 'Bearer secret' } },
        {
          ...logged,
          id: 2,
          response: { choices: [{ message: assistant('A') }] },
          prompt_tokens: 7,
          completion_tokens: 2,
        },
      ),
    );
    expect([result.said, Object.values(result.leftOut)]).toEqual([[['a>A']], [1, 1]]);
    expect(result.sessions[0].turns[0].modelCalls).toMatchObject([
      { durationMs: 1500, usage: { inputTokens: 7 } },
    ]);
  });
});

describe('messages', () => {
  it("reads ShareGPT's two ways of calling tools", async () => {
    const say = (from: string, value: string) => ({ from, value });
    const call = '{"name":"stock","arguments":{"item":"fig"}}';
    for (const middle of [
      [say('function_call', call), say('observation', 'four')],
      [
        say('gpt', `<tool_call>\n${call}\n</tool_call>`),
        say('tool', '<tool_response>\nfour\n</tool_response>'),
      ],
    ]) {
      expect(await read({ conversations: [say('human', 'a'), ...middle, say('gpt', 'A')] })).toMatchObject({
        said: [['a>A']],
        tools: [['stock', 'four']],
        formats: ['ShareGPT'],
      });
    }
  });

  it('tells a record with an author from a message, and a message with calls from a record', async () => {
    const record = {
      session_id: 's',
      author: 'import job',
      text: 'note',
      messages: [user('a'), assistant('A')],
    };
    expect((await read(record)).said).toEqual([['a>A']]);
    const calling = {
      type: 'ai',
      content: '',
      tool_calls: [{ type: 'tool_call', name: 'stock', args: {}, id: '1' }],
    };
    const lines = [user('a'), calling, { role: 'tool', tool_call_id: '1', content: 'four' }, assistant('A')];
    expect(await read(jsonLines(...lines))).toMatchObject({ said: [['a>A']], tools: [['stock', 'four']] });
  });

  it("keeps out of the turns what Claude Code wrote in the user's name", async () => {
    const line = (message, more = {}) => ({
      parentUuid: null,
      sessionId: 's',
      type: message.role,
      message,
      ...more,
    });
    const result = await read(
      jsonLines(
        line(user('Caveat'), { isMeta: true }),
        line(
          user(
            '<command-message>review</command-message><command-name>/review</command-name><command-args>7</command-args>',
          ),
        ),
        line(user('Find it'), { isSidechain: true, agentId: 'x' }),
        line(assistant('Found.'), { isSidechain: true, agentId: 'x' }),
        line(assistant('Fine.')),
        line(user([{ type: 'text', text: '[Request interrupted by user]' }])),
      ),
    );
    expect(result.said).toEqual([['/review 7>Fine.'], ['Find it>Found.']]);
    expect(result.leftOut).toEqual({ 'Text that Claude Code added for the model': 2 });
  });

  it("counts Codex's repeated token counts once", async () => {
    const counts = { input_tokens: 9, output_tokens: 3, reasoning_output_tokens: 1, total_tokens: 12 };
    const count = { type: 'token_count', info: { total_token_usage: counts, last_token_usage: counts } };
    const payloads = [
      user('<environment_context>/srv</environment_context>'),
      user('a'),
      assistant('A'),
      count,
      user('b'),
      count,
      assistant('B'),
    ];
    const { said, sessions } = await read(
      jsonLines(
        ...payloads.map((payload) => ({ type: payload === count ? 'event_msg' : 'response_item', payload })),
      ),
    );
    expect([said, sessions[0].metrics]).toMatchObject([
      [['a>A', 'b>B']],
      { inputTokens: 9, outputTokens: 3 },
    ]);
  });
});

describe("tools' exports", () => {
  const generation = {
    id: 'g',
    traceId: 't',
    type: 'GENERATION',
    startTime: AT,
    input: [user('a')],
    output: assistant('A'),
  };

  it('restores the attributes that Langfuse keeps in metadata, and reads its scores', async () => {
    const attributes = {
      'openinference.span.kind': 'LLM',
      'gen_ai.conversation.id': 'thread of the provider',
      'llm.input_messages.0.message.role': 'system',
      'llm.input_messages.0.message.content': 'Be brief.',
      'llm.input_messages.1.message.role': 'user',
      'llm.input_messages.1.message.content': 'a',
      'llm.tools.0.tool.json_schema': { name: 'stock' },
    };
    const scores = [
      { id: '1', name: 'tone', dataType: 'CATEGORICAL', value: 0, stringValue: 'dry' },
      { id: '2', name: 'solved', dataType: 'BOOLEAN', value: 1 },
    ];
    const result = await read({
      trace: { id: 't', timestamp: AT, projectId: 'p', sessionId: 's', input: '"a"', scores },
      observations: [
        {
          ...generation,
          metadata: JSON.stringify({ attributes, resourceAttributes: { 'service.name': 'shop' } }),
        },
      ],
    });
    expect(result).toMatchObject({
      said: [['a>A']],
      sessions: [
        {
          sessionId: 's',
          service: 'shop',
          systemPrompt: 'Be brief.',
          tools: [{ name: 'stock' }],
          metrics: { durationMs: null },
        },
      ],
      scores: [
        ['tone', 'dry'],
        ['solved', true],
      ],
    });
  });

  it("reads Langfuse's tables", async () => {
    const cell = (value: unknown) => `"${JSON.stringify(value).replaceAll('"', '""')}"`;
    const row = { ...generation, usageDetails: { input: 3, output: 1 } };
    expect(await read(`${Object.keys(row)}\n${Object.values(row).map(cell)}\n`)).toMatchObject({
      formats: ['CSV', 'Langfuse'],
      said: [['a>A']],
      sessions: [{ metrics: { totalTokens: 4 } }],
    });
    expect((await read('id,trace_id,name,value,data_type\n1,t,tone,0.5,NUMERIC\n')).scores).toEqual([
      ['tone', 0.5],
    ]);
  });

  it("reads LangSmith's nested runs and feedback, and does not take its project for the session", async () => {
    const run = { start_time: AT, session_id: 'project' };
    const result = await read({
      runs: [
        {
          ...run,
          id: 'r',
          run_type: 'chain',
          feedback_stats: { right: { n: 2, avg: 0.5 }, tone: { n: 1, avg: null, values: { dry: 1 } } },
          child_runs: [
            { ...run, id: 'c', run_type: 'llm', inputs: { messages: [user('a')] }, outputs: assistant('A') },
          ],
        },
      ],
    });
    expect(result).toMatchObject({
      said: [['a>A']],
      sessions: [{ inferred: true }],
      scores: [
        ['right', 0.5],
        ['tone', 'dry'],
      ],
    });
  });

  it("keeps a Braintrust scorer's score, but not its calls", async () => {
    const row = { root_span_id: 'r', created: AT };
    const scorer = { ...row, span_parents: ['r'], input: [user('Grade this')], output: 'Good' };
    expect(
      await read([
        { ...row, span_id: 'r', input: 'a', output: 'A', span_attributes: { type: 'eval' } },
        { ...scorer, span_id: 's', span_attributes: { type: 'score' }, scores: { right: 1 } },
        { ...scorer, span_id: 'l', span_attributes: { type: 'llm', purpose: 'scorer' } },
      ]),
    ).toMatchObject({
      said: [['a>A']],
      scores: [['right', 1]],
      leftOut: { "The spans of Braintrust's scorers": 2 },
    });
  });

  it("reads spans with nested attributes and children, among a program's own output", async () => {
    const message = (role: string, content: string) => [{ message: { role, content } }];
    const span = { trace_id: '7', timestamp: AT, duration: 'PT1M1.5S', span_attributes: {} };
    const llm = { input_messages: message('user', 'a'), output_messages: message('assistant', 'A') };
    const child = {
      ...span,
      span_id: '2',
      parent_span_id: '1',
      span_attributes: { openinference: { span: { kind: 'LLM' } }, llm },
    };
    const file =
      'Starting, please wait\n'.repeat(40) +
      JSON.stringify({ spans: [{ ...span, span_id: '1', child_spans: [child] }] }, null, 1);
    expect(await read(file)).toMatchObject({
      said: [['a>A']],
      sessions: [{ metrics: { durationMs: 61_500 } }],
    });
  });
});
