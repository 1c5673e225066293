import type { Message, ModelParameters, Usage } from '../../../src/lib/protocol/conversation.js';
import type { LogRecord, Span } from '../../../src/lib/protocol/records.js';
import { asText, type Sent } from '../content/values.js';

/**
 * - `model`: one request to a model, and `embedding`: one that is no part of the conversation.
 * - `agent`: an agent at work, and `chain`: an application's wrapper, which may or may not be one.
 * - `step`: a wrapper around one model call that holds some of its content.
 * - `prompt`: a record of what the user typed.
 */
export type Kind = 'model' | 'embedding' | 'tool' | 'agent' | 'chain' | 'step' | 'prompt' | 'other';

/** What one span or log says. Content stays as it was sent until it is needed, since most of it is repeated. */
export interface Reading {
  kind?: Kind;
  /** Of the tool or the agent. */
  name?: string;
  /** A model's request in any shape that `readRequest` takes, or a tool's arguments. */
  input?: Sent;
  /** A model's response in any shape that `readResponse` takes, or a tool's result. */
  output?: Sent;
  system?: Sent;
  tools?: Sent;
  parameters?: ModelParameters;
  model?: string;
  responseModel?: string;
  provider?: string;
  usage?: Usage;
  /** Dollars, where the library works the cost out itself. */
  cost?: number;
  firstTokenMs?: number;
  finishReason?: Sent;
  toolCallId?: string;
  error?: string;
  /** The library left out part of the content. */
  isCut?: boolean;
  /** For a log: how long the work took that ended when it was written. */
  durationMs?: number;
  /** Removes from a history what the library put there itself. */
  tidy?: (messages: Message[]) => Message[];
}

export interface Dialect {
  name: string;
  /** What to do when the library sent no messages. */
  contentSwitch: string;
  /** What to do when the library cut content short, if it has limits of its own. */
  limitSwitch?: string;
  sessionKeys?: string[];
  userKeys?: string[];
  /** Null for a span that is not this dialect's. Dialects later in the registry fill in what is left out. */
  readSpan?(span: Span): Reading | null;
  /** A log that is an event of its own: a prompt, a model call or a tool call. */
  readEvent?(log: LogRecord): Reading | null;
}

export const eventName = (log: LogRecord): string =>
  log.event_name || (asText(log.attributes['event.name']) ?? '');

/** Milliseconds from the start of a span to a time in ISO format. */
export function msUntil(span: Span, isoTime: Sent): number | undefined {
  const elapsed = Date.parse(asText(isoTime) ?? '') - Number(BigInt(span.start_time_unix_nano) / 1_000_000n);
  return elapsed >= 0 ? elapsed : undefined;
}
