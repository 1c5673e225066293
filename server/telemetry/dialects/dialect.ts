import type { Guess, Message, ModelParameters, Usage } from '../../../src/lib/protocol/conversation.js';
import type { LogRecord, Span } from '../../../src/lib/protocol/records.js';
import { asText, type MaybeJson } from '../content/values.js';

/**
 * - `model`: one request to a model.
 * - `embedding`: an embedding request, which is not part of the conversation.
 * - `agent`: one invocation of an agent.
 * - `chain`: an application's wrapper span, which may or may not be an agent.
 * - `step`: a wrapper around one model call, which holds some of that call's content.
 * - `prompt`: a record of what the user typed.
 * - `retrieval`: a search for documents. Its input is the query, and its output the documents.
 * - `content`: a log that holds the input or output of a model call that another record describes.
 */
export type RecordKind =
  'model' | 'embedding' | 'tool' | 'agent' | 'chain' | 'step' | 'prompt' | 'retrieval' | 'content' | 'other';

/**
 * The fields that a dialect found in one span or log. Content stays raw until it is needed, because most of
 * it is repeated from call to call.
 */
export interface ParsedRecord {
  kind?: RecordKind;
  /** The name of the tool or the agent. */
  name?: string;
  /** A model's request in any shape that `readRequest` takes, or a tool's arguments. */
  input?: MaybeJson;
  /** A model's response in any shape that `readResponse` takes, or a tool's result. */
  output?: MaybeJson;
  system?: MaybeJson;
  tools?: MaybeJson;
  parameters?: ModelParameters;
  model?: string;
  responseModel?: string;
  provider?: string;
  usage?: Usage;
  /** In dollars, if the library computes the cost itself. */
  cost?: number;
  firstTokenMs?: number;
  finishReason?: MaybeJson;
  toolCallId?: string;
  error?: string;
  /** The library left out part of the content. */
  isCut?: boolean;
  /** The record only announces another, so no other dialect reads it. */
  isCopy?: boolean;
  /** Which half of a streamed call this is, if the library records the halves as two spans. */
  streamPart?: 'request' | 'reply';
  /** The span's times do not cover the whole call. */
  isUntimed?: boolean;
  /** The input holds only the current turn, though the model was sent more. */
  isPartial?: boolean;
  /** How the usage relates to other spans': it includes the calls before it, or it is truer than the one below. */
  usageCovers?: 'earlier calls' | 'whole run';
  /** The provider's id for a call, by which a `content` log finds it. */
  requestId?: string;
  /** The instrumentation that recorded the span, if that is not the span's scope. */
  reporter?: string;
  /** What the dialect had to infer. */
  guess?: Guess;
  /** For a log: the duration of the work, which ended when the log was written. */
  durationMs?: number;
  /** The name of the dialect whose `cleanHistory` applies to the input. */
  cleanedBy?: string;
}

/** How one instrumentation library records agents, model calls and tool calls. */
export interface Dialect {
  name: string;
  /** Advice for the user when the library sent no messages. */
  missingContentFix: string;
  /** Advice for the user when the library truncated content, if it has limits of its own. */
  truncationFix?: string;
  sessionKeys?: string[];
  userKeys?: string[];
  /** Returns null for another dialect's span. Dialects later in `DIALECTS` fill in the fields left unset. */
  readSpan?(span: Span): ParsedRecord | null;
  /** Reads a log that is a complete event: a prompt, a model call or a tool call. */
  readEvent?(log: LogRecord): ParsedRecord | null;
  /** Removes messages and placeholders that the library itself added to a history. */
  cleanHistory?(messages: Message[]): Message[];
}

export const eventName = (log: LogRecord): string =>
  log.event_name || (asText(log.attributes['event.name']) ?? '');

/** Milliseconds from the start of a span to a time in ISO format. */
export function msUntil(span: Span, isoTime: MaybeJson): number | undefined {
  const elapsed = Date.parse(asText(isoTime) ?? '') - Number(BigInt(span.start_time_unix_nano) / 1_000_000n);
  return elapsed >= 0 ? elapsed : undefined;
}
