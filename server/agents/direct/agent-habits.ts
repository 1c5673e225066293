// How the recorded agent wrote the model's answers into its history, so that an arm's are written alike.

import type { Part } from '../../../src/lib/protocol/conversation.js';
import type { RequestMessage } from '../../../src/lib/protocol/request.js';
import { textOf } from '../../telemetry/content/parts.js';
import { toText } from '../../telemetry/content/values.js';
import type { RecordedStep } from '../../telemetry/recording.js';
import { partsFrom } from '../../telemetry/trace/history.js';
import { comparableText, toolsCalledIn } from './messages.js';

/** Formats the arm's messages as the agent did: with speaker names, and with a cache marker on the newest. */
export function formatLikeAgent(own: RequestMessage[], replaced: RequestMessage[]): RequestMessage[] {
  const namesResults = replaced.some(({ role, name }) => role === 'tool' && name !== undefined);
  const speakers = replaced.filter(({ role }) => role === 'assistant').map(({ name }) => name);
  const cacheControl = replaced.at(-1)?.parts.at(-1)?.cacheControl;
  return own.map((message) => {
    const result = message.parts.at(-1);
    if (result?.type !== 'tool_result') {
      const name = speakers.length > 1 ? speakers.shift() : speakers[0];
      return name === undefined ? message : { ...message, name };
    }
    const parts =
      cacheControl && message === own.at(-1)
        ? message.parts.with(-1, { ...result, cacheControl })
        : message.parts;
    return { ...message, parts, ...(namesResults && result.name !== null && { name: result.name }) };
  });
}

/** Whether the agent leaves what the model said beside a tool call out of its history, as CrewAI does. */
export function dropsTextBesideCalls(segment: RequestMessage[], steps: RecordedStep[]): boolean {
  const idOf = (parts: Part[]) => parts.find((part) => part.type === 'tool_call')?.id;
  const withText = new Set(steps.flatMap(({ answer }) => (comparableText(answer) && idOf(answer)) || []));
  // The Responses API has the text in a message of its own.
  if (
    withText.size === 0 ||
    segment.some((message, at) => message.role === 'assistant' && segment[at + 1]?.role === 'assistant')
  )
    return false;
  return segment.some(({ parts }) => withText.has(idOf(parts) ?? '') && textOf(parts) === null);
}

export const withoutTextBesideCalls = (message: RequestMessage): RequestMessage =>
  toolsCalledIn(message.parts).length > 0
    ? { ...message, parts: message.parts.filter(({ type }) => type !== 'text') }
    : message;

/** Some agents send parallel results as their tools end. If the arm got the same results, it gets them in that order. */
export function inRecordedOrder(
  exchange: RequestMessage[],
  recorded: RequestMessage[] = [],
): RequestMessage[] {
  const outputsOf = (messages: RequestMessage[]) =>
    partsFrom(messages, 'tool').map((part) => (part.type === 'tool_result' ? toText(part.output) : ''));
  const order = outputsOf(recorded);
  const placeOf = (message: RequestMessage) => order.indexOf(outputsOf([message])[0] ?? '');
  const results = exchange.slice(1);
  if (results.length < 2 || results.some((message) => placeOf(message) === -1)) return exchange;
  return [exchange[0]!, ...results.toSorted((a, b) => placeOf(a) - placeOf(b))];
}

/**
 * If the agent prefills the model's answer and keeps the prefill in its history, this adds it to the arm's answer
 * too.
 */
export function withPrefill(
  own: RequestMessage[],
  first: RecordedStep,
  segment: RequestMessage[],
): RequestMessage[] {
  const begun = first.request.messages.at(-1);
  const prefill = begun?.role === 'assistant' && textOf(begun.parts);
  const kept = textOf(segment.findLast(({ role }) => role === 'assistant')?.parts ?? []);
  if (!prefill || !kept?.startsWith(prefill)) return own;
  return own.map((message) => {
    const begins = message.parts.find(({ type }) => type === 'text');
    const parts = message.parts.map((part) =>
      part === begins && part.type === 'text' ? { ...part, text: prefill + part.text } : part,
    );
    return { ...message, parts };
  });
}
