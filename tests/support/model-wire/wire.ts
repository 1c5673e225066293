import type { Profile } from './names.js';

export interface SeenToolCall {
  id?: string;
  name: string;
  input: any;
}

/** A received message, in one shape for all providers. Each tool result is one message with the role `tool`. */
export interface SeenMessage {
  role: 'user' | 'assistant' | 'tool';
  text: string;
  toolCalls: SeenToolCall[];
  /** `data:` or remote URLs. */
  images: string[];
  /** Attachments other than images: `data:` or remote URLs, or a provider's file id. */
  files: string[];
  toolCallId?: string;
}

export interface SeenConversation {
  model: string;
  stream: boolean;
  /** The system messages, joined. */
  system: string;
  /** Every system message or block, and how many of `messages` came before it. */
  systemMessages: { role: string; text: string; after: number }[];
  messages: SeenMessage[];
  /** Function tools. The provider's built-in ones are in the body. */
  tools: { name: string; description?: string; parameters: any }[];
  /** The JSON Schema that the answer must follow, if any. */
  schema: any;
}

export interface Answer {
  text: string;
  reasoning: string;
  toolCalls: Required<SeenToolCall>[];
  /** Input includes cached. */
  usage: { input: number; output: number; cached?: number };
  /** Set when the output limit cut the answer. */
  finish?: 'length';
  /** What the provider signs its reasoning with, and expects back. */
  signature?: string;
  /** Whose dialect of OpenAI's Chat API to answer in. */
  profile?: Profile;
  /** The ids of its items in the Responses API are derived from this. */
  id?: string;
}

/** An error, before it is put in a provider's format. */
export interface Failure {
  status: number;
  message: string;
  /** OpenAI's `code`, such as `insufficient_quota`. */
  code?: string;
  param?: string;
}

/** Reads requests and writes answers in one provider's format. */
export interface Wire<Event = string> {
  read(path: string, body: any): SeenConversation;
  whole(model: string, answer: Answer, body?: any): object;
  /** Server-sent events unless stated. */
  streamType?: string;
  /** The events up to the end of the text, and the rest. */
  events(model: string, answer: Answer, body?: any): { head: Event[]; tail: Event[] };
  error(failure: Failure): { body: object; headers?: Record<string, string> };
  /** The failure inside a stream that began with status 200. */
  errorEvent(failure: Failure): Event;
}

export const seen = (role: SeenMessage['role'], fields: Partial<SeenMessage>): SeenMessage => ({
  role,
  text: '',
  toolCalls: [],
  images: [],
  files: [],
  ...fields,
});

export const blocksOf = (content: any): any[] =>
  typeof content === 'string' ? [{ type: 'text', text: content }] : (content ?? []);

export const textOf = (content: any) =>
  blocksOf(content)
    .map((block) => (block.thought ? '' : (block.text ?? '')))
    .join('');

export const isSystem = ({ role }: any) => role === 'system' || role === 'developer';

/** Separates system messages from the others. `leading` are those of the request's own system field. */
export function splitSystem(leading: string[], items: any[], read: (item: any) => SeenMessage[]) {
  const systemMessages = leading.map((text) => ({ role: 'system', text, after: 0 }));
  const messages: SeenMessage[] = [];
  for (const item of items) {
    if (!isSystem(item)) messages.push(...read(item));
    else systemMessages.push({ role: item.role, text: textOf(item.content), after: messages.length });
  }
  return { system: systemMessages.map(({ text }) => text).join('\n'), systemMessages, messages };
}

/** Older models are asked for structured output through a tool of this name. */
export const JSON_TOOL = 'json';

export const halves = (text: string) =>
  [text.slice(0, text.length >> 1), text.slice(text.length >> 1)].filter(Boolean);
