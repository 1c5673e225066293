import { createParser } from 'eventsource-parser';
import type { Part, Usage } from '../../../src/lib/protocol/conversation.js';
import { isJsonObject, tryParseJson } from '../../../src/lib/domain/json.js';
import type { JsonObject } from '../../../src/lib/protocol/json.js';
import { readResponse } from '../../telemetry/content/request-response.js';
import { readProviderUsage } from '../../telemetry/content/usage.js';
import { asObject, asText, toText } from '../../telemetry/content/values.js';
import { excerpt } from '../../util/failures.js';
import { decode } from './encodings.js';
import type { SeenKeys } from './keys.js';
import type { Wire } from './wires/wire.js';

/** What came back from a provider, unread. */
export interface CallOutcome {
  /** Null if no answer began. */
  status: number | null;
  chunks: Buffer[];
  encoding?: string;
  firstByteAt: number | null;
  /** What went wrong on the network. */
  failure: string | null;
  /** The program hung up. Some clients do so as soon as they have the last event. */
  wasAborted?: boolean;
}

export interface Answer {
  id: string | undefined;
  parts: Part[];
  usage: Usage | null;
  responseModel: string | undefined;
  serviceTier: string | undefined;
  finish: string | undefined;
  isStreamed: boolean;
  error: string | null;
}

function wholeOf(wire: Wire, text: string): { whole: JsonObject; isStreamed: boolean } {
  const json = /^\s*[[{]/.test(text) ? tryParseJson(text) : undefined;
  if (isJsonObject(json)) return { whole: json, isStreamed: false };
  // Without `alt=sse`, Gemini streams one JSON array.
  const events = Array.isArray(json) ? json.map(asObject) : [];
  if (!json)
    createParser({ onEvent: ({ data }) => events.push(asObject(tryParseJson(data))) }).feed(`${text}\n\n`);
  return { whole: wire.joinEvents(events), isStreamed: true };
}

function errorOf(
  { status, failure, wasAborted }: CallOutcome,
  whole: JsonObject,
  text: string,
  hasEnded: boolean,
) {
  const said = () =>
    excerpt(asText(asObject(whole.error).message) ?? (whole.error ? toText(whole.error) : text));
  if (status !== null && status >= 400) return `The provider answered HTTP ${status}: ${said()}`;
  if (whole.error) return `The provider reported an error: ${said()}`;
  return hasEnded ? null : (failure ?? (wasAborted ? 'The program abandoned the call.' : null));
}

/** Reads an answer once it has passed, so that the program never waits for this. */
export async function readAnswer(wire: Wire, outcome: CallOutcome, keys: SeenKeys): Promise<Answer> {
  const text = keys.removeFrom(await decode(Buffer.concat(outcome.chunks), outcome.encoding));
  const read = wholeOf(wire, text);
  // A key may have come in pieces, which are now joined.
  const whole = keys.removeFromJson(read.whole);
  const finish = wire.finishOf(whole);
  const { messages, isOpaque } = readResponse(whole);
  return {
    id: asText(whole.id),
    parts: isOpaque ? [] : messages.flatMap(({ parts }) => parts),
    usage: readProviderUsage(whole.usage ?? whole.usageMetadata) ?? null,
    responseModel: asText(whole.model ?? whole.modelVersion),
    serviceTier: asText(whole.service_tier),
    finish,
    isStreamed: read.isStreamed,
    error: errorOf(outcome, whole, text, finish !== undefined),
  };
}
