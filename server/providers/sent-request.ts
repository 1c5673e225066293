import type { JsonObject } from '../../src/lib/protocol/json.js';
import type {
  ModelRequest,
  ProviderApi,
  RequestMessage,
  RequestPart,
} from '../../src/lib/protocol/request.js';

/** Marks a part that the target model wrote in the current turn, as opposed to a recorded part. */
export interface LiveMarker {
  /** Whether the system prompt or the tools have changed since the part was written. */
  isStale: boolean;
  /** Fields to send back with the part, such as a Responses item's id. */
  fields?: JsonObject;
}

/** Begins the id of a call that Gemini made without one. Such an id is not sent back to it. */
export const MADE_UP_ID = 'unnamed_';

export type SentPart = RequestPart & { live?: LiveMarker };
export type PartOf<Type extends SentPart['type']> = Extract<SentPart, { type: Type }>;

export interface SentMessage extends RequestMessage {
  parts: SentPart[];
}

export interface SentRequest extends ModelRequest {
  api: ProviderApi;
  messages: SentMessage[];
}

export const textPart = (text: string): SentPart => ({ type: 'text', text });

export const partsOf = <Type extends SentPart['type']>({ parts }: SentMessage, type: Type): PartOf<Type>[] =>
  parts.filter((part): part is PartOf<Type> => part.type === type);

/** The index at which the current turn's answer starts, just after the last user message. */
export const turnStart = (messages: SentMessage[]): number =>
  messages.findLastIndex(({ role }, at) => role === 'user' && messages[at - 1]?.role !== 'tool') + 1;
