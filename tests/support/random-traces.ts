import { readdirSync, readFileSync } from 'node:fs';
import { Readable } from 'node:stream';
import { readFile } from '../../server/ingest/importers/read-file.js';
import { Warnings } from '../../server/ingest/importers/warnings.js';
import { SESSION_KEYS } from '../../server/telemetry/dialects/index.js';
import { parseJson } from '../../src/lib/domain/json.js';
import type { Attributes, Batch, LogRecord, Span } from '../../src/lib/protocol/records.js';
import { CAPTURES, decodeRequest } from './captures.js';
import { AGENT, assistant, chat, execution, tokens, toolRequest, toolResult, user } from './genai-spans.js';
import { EPOCH_MS, hexId, logOf, nanos, spanOf } from './telemetry-records.js';

type Random = (below: number) => number;

const FIXTURES = new URL('../fixtures/', import.meta.url);
const listed = (folder: string) => readdirSync(new URL(folder, FIXTURES)).map((name) => `${folder}/${name}`);
const read = (path: string) => readFileSync(new URL(path, FIXTURES));

const joined = (batches: Batch[]): Batch => ({
  spans: [...new Map(batches.flatMap(({ spans }) => spans).map((span) => [span.span_id, span])).values()],
  logs: batches.flatMap(({ logs }) => logs),
});

async function imported(folder: string): Promise<Batch> {
  const file = Readable.from([read(listed(folder).find((path) => path.includes('/input.'))!)]);
  const batches = [];
  for await (const batch of readFile(file, new Warnings(), EPOCH_MS)) batches.push(batch);
  return joined(batches);
}

/** The records of every capture and case. */
export const RECORDINGS: { name: string; records: Batch }[] = [
  ...CAPTURES.map(({ name, requests }) => ({ name, records: joined(requests.map(decodeRequest)) })),
  ...listed('short-captures').map((name) => ({
    name,
    records: parseJson(String(read(name))) as unknown as Batch,
  })),
  ...(await Promise.all(listed('cases').map(async (name) => ({ name, records: await imported(name) })))),
];

const withoutSession = (attributes: Attributes): Attributes =>
  Object.fromEntries(Object.entries(attributes).filter(([key]) => !SESSION_KEYS.includes(key)));

const LONG_RESULT = 'a long result '.repeat(1300);

/** A span that the rules tell apart. Its texts come from a small stock, so that they often match other spans'. */
function madeUpAttributes(random: Random): Attributes {
  const pick = <T>(...options: T[]) => options[random(options.length)]!;
  const said = () =>
    pick('Hi', 'Where is my order?', 'the result of a tool', 'Context: some document text\nHi');
  const result = () => (random(8) === 0 ? LONG_RESULT : 'the result of a tool');
  const reply = () =>
    pick<object>(assistant('Hello'), assistant(`Answer ${random(12)}`), toolRequest(['1', 'find']));
  const history = () => [
    user(random(3) === 0 ? `Question ${random(12)}` : said()),
    ...pick<object[]>(
      [],
      [reply(), user(said())],
      [reply(), user(result())],
      [reply(), toolResult('1', result())],
    ),
  ];
  const wrapper = (kind: string) => ({
    'openinference.span.kind': kind,
    ...pick<Attributes>(
      {},
      { 'input.value': said() },
      { 'input.value': JSON.stringify({ question: 'Hi', pad: 'x'.repeat(2000) }) },
    ),
    ...pick<Attributes>({}, { 'output.value': 'Hello' }),
  });
  const call = () => chat(history(), pick(reply(), reply(), null), pick(tokens(100, 10), {}));
  const tool = () => execution(pick('find', 'ask'), '1', result());
  return pick<() => Attributes>(
    call,
    call,
    call,
    tool,
    tool,
    () => ({}),
    () => ({ 'user.id': pick('ann', 'bob'), [pick('langfuse.release', 'service.version')]: pick('1', '2') }),
    () => ({
      ...AGENT,
      ...pick<Attributes>({}, tokens(300, 30), { 'gen_ai.system_instructions': 'Be brief' }),
    }),
    () => ({ 'gen_ai.operation.name': 'chat', ...pick({}, tokens(100, 10)) }),
    () => ({ ...call(), 'gen_ai.operation.name': pick('agent_step', 'embeddings') }),
    () => wrapper('CHAIN'),
    () => wrapper('AGENT'),
    () => ({ ...wrapper('RETRIEVER'), 'output.value': JSON.stringify([{ content: 'some document text' }]) }),
  )();
}

function madeUpLog(random: Random): Partial<LogRecord> {
  const request = { request_id: `request ${random(30)}` };
  const logs: Partial<LogRecord>[] = [
    { body: 'started' },
    { event_name: 'gen_ai.user.message', body: { content: 'Hi' } },
    { event_name: 'gen_ai.choice', body: { message: { content: 'Hello' } } },
    { body: 'claude_code.user_prompt', attributes: { prompt: 'Hi' } },
    { body: 'claude_code.api_request', attributes: { ...request, input_tokens: 5, duration_ms: random(30) } },
    {
      body: 'claude_code.assistant_response',
      attributes: { ...(random(4) > 0 && request), response: 'Hello' },
    },
    { body: 'claude_code.tool_result', attributes: { tool_name: 'find' } },
  ];
  return logs[random(logs.length)]!;
}

/**
 * A trace of any shape, in the order in which its records began. Some of its records are real ones out of place. Times
 * tie and run backwards, parents go missing and form cycles, and it names no session, one or several.
 */
export function randomTrace(random: Random, length = 5 + random(50)): (Span | LogRecord)[] {
  const real = RECORDINGS[random(RECORDINGS.length)]!.records;
  const [sessions, rareness] = [[0, 1, 1, 3, 14][random(5)]!, 1 + random(6)];
  const [logsInTen, realInTen, disorder] = [[0, 0, 1, 5][random(4)]!, [0, 0, 3, 9][random(4)]!, random(3)];
  const records: (Span | LogRecord)[] = [];
  const open: string[] = random(3) === 0 ? [hexId('missing', 8)] : [];
  const isOdd = () => random(30) < disorder;

  for (let at = 0; at < length; at++) {
    while (open.length > 1 && random(5) < 3) open.pop();
    const parent = isOdd() ? hexId(`span ${random(length)}`, 8) : (open.at(-1) ?? null);
    const start = EPOCH_MS + 10 * (isOdd() ? random(length) : at);
    const named = sessions > 0 && random(rareness) === 0 && { 'session.id': `session ${random(sessions)}` };
    const sample = <T>(items: T[]) => (random(10) < realInTen ? items[random(items.length)] : undefined);
    if (random(10) < logsInTen) {
      const log = sample(real.logs) ?? logOf(madeUpLog(random));
      const attributes = { ...withoutSession(log.attributes), ...named };
      records.push({
        ...log,
        attributes,
        severity_text: `${at}`,
        span_id: random(6) === 0 ? null : parent,
        time_unix_nano: nanos(start),
      });
      continue;
    }
    const span =
      sample(real.spans) ?? spanOf('trace', `span ${at}`, { attributes: madeUpAttributes(random) });
    records.push({
      ...span,
      span_id: hexId(`span ${at}`, 8),
      parent_span_id: parent,
      start_time_unix_nano: nanos(start),
      end_time_unix_nano: nanos(start + [5, 5, 40, 1000][random(4)]!),
      attributes: { ...withoutSession(span.attributes), ...named },
    });
    open.push(hexId(`span ${at}`, 8));
  }
  return records;
}
