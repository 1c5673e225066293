// Made-up conversations of several users under one session id, with every feature that assembly has a rule for.
import { GATEWAY_SCOPE } from '../../server/telemetry/session/gateway-calls.js';
import type { Attributes, Batch, Span } from '../../src/lib/protocol/records.js';
import { seeded } from './fuzz.js';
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
  user,
} from './genai-spans.js';
import { EPOCH_MS, hexId, logOf, nanos, spanOf } from './telemetry-records.js';

/** For `sessionKeys`. A root span that has it takes its trace out of the session that the children name. */
export const TENANT_KEY = 'tenant.session';

const FEATURES = [
  ...[
    'root',
    'tracePerCall',
    'sharedTrace',
    'tool',
    'toolDefinitions',
    'toolServer',
    'subAgent',
    'agentName',
  ],
  ...['title', 'titleApart', 'ownPrompt', 'otherModel', 'retry', 'unanswered', 'forgetful', 'noContent'],
  ...[
    'retrieval',
    'secondRecord',
    'recordApart',
    'lateReport',
    'promptLog',
    'plainSpan',
    'labels',
    'wrongClock',
  ],
  ...['largeResult', 'image', 'longText', 'manyCalls', 'lateId', 'movesAway', 'noId', 'gateway'],
] as const;
export type Feature = (typeof FEATURES)[number];

/** These take long, or end the shortcuts for a whole session, so they are seldom drawn. */
const RARE: Feature[] = ['largeResult', 'image', 'longText', 'manyCalls', 'wrongClock', 'gateway', 'noId'];

export interface TrafficOptions {
  turns?: number;
  users?: number;
  /** About the longest that a call takes, and that a user waits between turns. */
  paceMs?: number;
  /** How likely each turn is to have a feature. The seed decides those that are not given. */
  odds?: Partial<Record<Feature, number>>;
  /** Leaves out the features that `odds` does not name. */
  only?: boolean;
}

const TOOLS = JSON.stringify([{ type: 'function', name: 'lookup', parameters: { type: 'object' } }]);

export function generateTraffic(seed: number, options: TrafficOptions = {}): Batch {
  const random = seeded(seed);
  const below = (limit: number) => Math.floor(random() * limit);
  const pick = <T>(...values: T[]) => values[below(values.length)];
  const drawOdds = (feature: Feature) =>
    options.only ? 0 : RARE.includes(feature) ? pick(0, 0, 0, 0, 0.04) : pick(0, 0, 0.05, 0.3, 0.8);
  const odds = Object.fromEntries(FEATURES.map((it) => [it, options.odds?.[it] ?? drawOdds(it)]));
  const has = (feature: Feature) => random() < odds[feature];
  const { turns = 25 + below(45), users = pick(1, 1, 2, 4) } = options;
  const { paceMs = pick(100, 900, 900) } = options;
  const pause = options.paceMs ?? paceMs * pick(1, 3, 10);
  // A coarse clock gives many steps the same time.
  const tick = pick(1, 1, 100);

  const batch: Batch = { spans: [], logs: [] };
  let serial = 0;
  /** Five words that occur nowhere else. */
  const text = () => [...'abcde'].map((letter) => `${letter}${serial++}x`).join(' ');
  const time = (ms: number) => nanos(EPOCH_MS + ms - (ms % tick));

  function playTurn(talk: Talk) {
    const name = `${seed}/${serial++}`;
    const trace = has('sharedTrace') && talk.trace ? talk.trace : name;
    const root = has('root') ? `${name}/root` : null;
    const id: Attributes = has('noId') ? {} : { 'session.id': `traffic-${seed}` };
    const childId = root && has('lateId') ? {} : id;
    const began = talk.clock;
    talk.trace = trace;

    function add(inTrace: string, ms: number, attributes: Attributes, fields: Partial<Span> = {}): Span {
      const isInside = inTrace === trace;
      const span = spanOf(inTrace, `${name}/${serial++}`, {
        parent_span_id: root && isInside ? hexId(root, 8) : null,
        start_time_unix_nano: time((talk.clock += 1 + below(20))),
        end_time_unix_nano: time((talk.clock += ms)),
        attributes: { ...(isInside ? childId : id), ...attributes },
        ...fields,
      });
      batch.spans.push(span);
      return span;
    }
    const apart = () => `${name}/apart${serial++}`;

    /** The same work, as another instrumentation saw it. */
    function repeat(span: Span, scope: string, isApart: boolean) {
      batch.spans.push({
        ...span,
        ...(isApart && { trace_id: hexId(apart(), 16), parent_span_id: null }),
        span_id: hexId(apart(), 8),
        end_time_unix_nano: String(BigInt(span.end_time_unix_nano) + BigInt(below(1500) * 1e6)),
        attributes: { ...span.attributes, ...id, 'gen_ai.response.model': 'gpt-4o-2024-08-06' },
        scope: { name: scope, version: '1' },
      });
    }
    function maybeRepeat(span: Span) {
      if (has('secondRecord')) repeat(span, pick('second', 'third'), has('recordApart'));
    }

    const setup: Attributes = {
      ...(has('toolDefinitions') && { 'gen_ai.tool.definitions': TOOLS }),
      ...(has('agentName') && { 'gen_ai.agent.name': pick('desk', 'desk', 'billing') }),
      ...(has('otherModel') && { 'gen_ai.request.model': pick('gpt-4o-mini', 'unpriced') }),
    };
    const isTracePerCall = has('tracePerCall');
    const hasContent = !has('noContent');
    function call(output: object | null, fields?: Partial<Span>) {
      const inputTokens = 100 + serial;
      const counts = output && below(8) > 0 ? tokens(inputTokens, 1 + below(50)) : {};
      const attributes = chat([system(talk.prompt), ...talk.history.slice(-5)], output, {
        ...counts,
        ...setup,
      });
      if (!hasContent) for (const key of ['input', 'output']) delete attributes[`gen_ai.${key}.messages`];
      const span = add(isTracePerCall ? apart() : trace, 20 + below(paceMs), attributes, fields);
      maybeRepeat(span);
      if (has('lateReport') && output) {
        const attributes = { ...id, 'prompt.id': apart(), input_tokens: inputTokens, output_tokens: 1 };
        const time_unix_nano = time(talk.clock + below(1900));
        batch.logs.push(logOf({ body: 'claude_code.api_request', time_unix_nano, attributes }));
      }
      if (has('gateway')) repeat(span, GATEWAY_SCOPE, true);
      if (output) talk.history.push(output);
    }

    function useTool() {
      const [callId, input] = [`call-${serial++}`, { query: text() }];
      const tool = pick('lookup', 'lookup', 'refund', 'final_answer');
      const long = has('largeResult') ? `${text()} ${'and so on '.repeat(1700)} ${text()}` : text();
      const result = pick(
        long,
        long,
        `Error: ${long}`,
        JSON.stringify({ isError: below(2) === 0, content: long }),
      );
      call(toolRequest([callId, tool, input]));
      const attributes = {
        ...execution(tool, callId, result),
        'gen_ai.tool.call.arguments': JSON.stringify(input),
      };
      const span = add(
        has('toolServer') ? apart() : trace,
        below(400),
        attributes,
        below(9) ? {} : failed('No'),
      );
      maybeRepeat(span);
      if (has('subAgent')) {
        const inside = { trace_id: span.trace_id, parent_span_id: span.span_id };
        add(
          trace,
          100,
          { ...id, ...chat([system('You research.'), user(text())], assistant(text())) },
          inside,
        );
      }
      talk.history.push(toolResult(callId, result));
      return tool;
    }

    function sideCall() {
      const answer = assistant(text());
      const model = { 'gen_ai.request.model': pick('gpt-4o', 'gpt-4o-mini') };
      const input = [system(pick('Write a title.', talk.prompt)), user(text())];
      add(has('titleApart') ? apart() : trace, 100, chat(input, answer, { ...tokens(5, serial), ...model }));
      // A conversation may take it up much later, which shows that it was no side call.
      if (below(4) === 0) loose.push([...input.slice(1), answer]);
    }

    const question = has('longText') ? `${text()} ${'well '.repeat(14_000)} ${text()}` : text();
    if (has('promptLog')) {
      const attributes = { ...id, prompt: question, 'prompt.id': name };
      const trace_id = pick(null, hexId(trace, 16));
      batch.logs.push(
        logOf({ trace_id, body: 'claude_code.user_prompt', time_unix_nano: time(began), attributes }),
      );
    }
    if (has('retrieval')) {
      add(pick(trace, apart()), 30, {
        'gen_ai.operation.name': 'retrieval',
        'gen_ai.retrieval.query.text': text(),
        'gen_ai.retrieval.documents': JSON.stringify([{ id: 'a', content: text() }]),
      });
    }
    const image = {
      type: 'blob',
      modality: 'image',
      mime_type: 'image/png',
      content: `iVBOR${serial}`.repeat(3000),
    };
    talk.history.push(
      has('image') ? { role: 'user', parts: [{ type: 'text', content: question }, image] } : user(question),
    );
    if (has('title')) sideCall();
    if (has('retry')) call(null, failed('Overloaded'));
    if (has('unanswered')) call(null, failed('Gone'));
    else {
      let last = '';
      for (let left = has('manyCalls') ? 45 : Number(has('tool')) * pick(1, 1, 2); left > 0; left--)
        last = useTool();
      if (last !== 'final_answer')
        call(assistant(has('longText') ? `${text()} ${'so '.repeat(23_000)}` : text()));
    }
    if (has('title')) sideCall();

    const labels: Attributes = has('labels')
      ? {
          'user.id': pick('u1', 'u2'),
          'deployment.environment': pick('staging', 'live'),
          'service.version': pick('1', '2'),
        }
      : {};
    if (has('plainSpan')) add(pick(trace, apart()), pick(5, 20_000), labels);
    if (has('wrongClock')) {
      const wrong = nanos(pick(1000 + serial, EPOCH_MS + 1e11 + serial));
      add(apart(), 0, chat([user(text())], assistant(text())), {
        start_time_unix_nano: wrong,
        end_time_unix_nano: wrong,
      });
    }
    if (root) {
      const tenant = has('movesAway') ? { [TENANT_KEY]: `tenant-${seed}` } : {};
      add(
        trace,
        1,
        { ...AGENT, ...id, ...tenant, ...labels },
        {
          span_id: hexId(root, 8),
          parent_span_id: null,
          start_time_unix_nano: time(began),
          resource_attributes: { 'service.name': pick('shop', 'shop', 'desk') },
        },
      );
    }
    talk.clock += below(pause);
  }

  interface Talk {
    clock: number;
    prompt: string;
    history: object[];
    trace?: string;
  }
  const loose: object[][] = [];
  const newPrompt = () => (has('ownPrompt') ? `You help ${text()}.` : 'You help.');
  const talks = Array.from({ length: users }, (): Talk => ({
    clock: below(2000),
    prompt: newPrompt(),
    history: [],
  }));
  for (let turn = 0; turn < turns; turn++) {
    const talk = talks.reduce((a, b) => (b.clock < a.clock ? b : a));
    if (has('forgetful'))
      Object.assign(talk, { prompt: newPrompt(), history: (below(2) && loose.shift()) || [] });
    playTurn(talk);
  }
  return batch;
}
