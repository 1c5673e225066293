// Telemetry that goes on for as long as it is asked to. Each source gives the spans of one request at a time.
import type { Span } from '../../src/lib/protocol/records.js';
import {
  AGENT,
  assistant,
  chat,
  execution,
  system,
  toolRequest,
  toolResult,
  traceOf,
  user,
} from './genai-spans.js';
import { conversation, EPOCH_MS } from './telemetry-records.js';

export type Source = (step: number) => Span[];

/** Made-up words, which differ from step to step. */
function words(seed: number, length: number): string {
  let [text, state] = ['', seed + 1];
  while (text.length < length)
    text += `w${((state = (state * 48_271) % 2_147_483_647) % 20_000).toString(36)} `;
  return text;
}

export interface CodingOptions {
  /** How many calls answer each of the user's messages. */
  turnLength?: number;
  /** How many of the latest messages each call repeats. */
  history?: number;
  resultLength?: number;
}

/** A coding agent that keeps everything in one trace. A step is a model call and its tool. Ask for the steps in order. */
export function codingAgent(
  name: string,
  options: CodingOptions = {},
): Source & { root(steps: number): Span } {
  const { turnLength = Infinity, history = Infinity, resultLength = 400 } = options;
  const { span } = traceOf(name, { 'session.id': name });
  const prompt = JSON.stringify(system(words(0, 4000)));
  const messages: string[] = [];
  const add = (message: object) => messages.push(JSON.stringify(message));
  let question = 0;

  function source(step: number): Span[] {
    if (step % turnLength === 0) question = add(user(`Task ${step}: ${words(step, 100)}`)) - 1;
    const from = Math.max(0, messages.length - history);
    const sent = [prompt, ...(question < from ? [messages[question]] : []), ...messages.slice(from)];
    const isLast = (step + 1) % turnLength === 0;
    const id = `call-${step}`;
    const reply = isLast
      ? assistant(`Done ${step}`)
      : toolRequest([id, 'read_file', { path: `src/${step}.ts` }]);
    const time = step * 1000;
    const attributes = { ...chat([], reply), 'gen_ai.input.messages': `[${sent.join()}]` };
    const call = span(`agent/chat ${step}`, [time + 1, time + 800], attributes);
    add(reply);
    if (isLast) return [call];
    const result = words(step, resultLength);
    add(toolResult(id, result));
    return [call, span(`agent/tool ${step}`, [time + 810, time + 900], execution('read_file', id, result))];
  }
  return Object.assign(source, { root: (steps: number) => span('agent', [0, steps * 1000], AGENT) });
}

/** Unrelated users' exchanges, all under one session id. A step is one trace. */
export const oneSessionId =
  (name: string): Source =>
  (step) =>
    conversation(`${name}-${step}`, [{ user: words(step, 100), answer: words(step + 1e6, 300) }], {
      startMs: EPOCH_MS + step * 2000,
      attributes: { 'gen_ai.conversation.id': name },
    });

/** Like `oneSessionId`, but several users' turns are under way at once, and they arrive out of order. */
export const concurrentUsers =
  (name: string): Source =>
  (step) => {
    const place = step - (step % 8) + ((step * 5) % 8);
    const turn = {
      user: words(step, 100),
      answer: words(step + 1e6, 300),
      tool: { name: 'find', result: words(step, 200) },
    };
    return conversation(`${name}-${step}`, [turn], {
      startMs: EPOCH_MS + place * 500,
      latencyMs: 1000,
      attributes: { 'gen_ai.conversation.id': name },
    });
  };

/** Conversations of two turns with no session id, which all begin with the same exchange. A step is one trace. */
export const oneGreeting =
  (name: string): Source =>
  (step) => {
    const number = Math.floor(step / 2);
    const turns = [
      { user: 'Hi', answer: `Hello, this is ${name}. How can I help?` },
      { user: words(number, 100), answer: words(number + 1e6, 300) },
    ];
    const spans = conversation(`${name}-${number}`, turns, {
      startMs: EPOCH_MS + number * 5000,
      sessionKey: null,
    });
    return step % 2 === 0 ? spans.slice(0, 2) : spans.slice(2);
  };

/** A turn in one trace whose tools return `bytes` each. `tiny` is a span that follows them, and says nothing. */
export function largeResults(name: string, bytes: number): Source & { tiny: Source } {
  const { span } = traceOf(name, { 'session.id': name });
  const block = words(1, 50_000);
  const source: Source = (step) => {
    const [id, time] = [`call-${step}`, step * 1000];
    const result = `${name} ${step} ${block.repeat(Math.ceil(bytes / block.length))}`.slice(0, bytes);
    return [
      span(
        `agent/chat ${step}`,
        [time + 1, time + 800],
        chat([user('Read the logs')], toolRequest([id, 'read_log'])),
      ),
      span(`agent/tool ${step}`, [time + 810, time + 900], execution('read_log', id, result)),
    ];
  };
  const tiny: Source = (step) => [span(`agent/tiny ${step}`, [1e6 + step, 1e6 + step + 1])];
  return Object.assign(source, { tiny });
}

/** A job in one trace, whose root has yet to end. A step is one query. */
export function databaseSpans(name: string): Source {
  const { span } = traceOf(name, { 'session.id': name, 'db.system': 'postgresql' });
  return (step) => [
    span(
      `job/SELECT ${step}`,
      [step * 3, step * 3 + 2],
      { 'db.statement': `SELECT * FROM orders WHERE id = ${step}` },
      { name: 'SELECT' },
    ),
  ];
}
