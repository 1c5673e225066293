export interface SeenToolCall {
  id?: string;
  name: string;
  input: any;
}

/** A message as any of the providers was sent it. Each tool result is one message with the role `tool`. */
export interface SeenMessage {
  role: 'user' | 'assistant' | 'tool';
  text: string;
  toolCalls: SeenToolCall[];
  /** `data:` or remote URLs. */
  images: string[];
  toolCallId?: string;
}

export interface SeenConversation {
  model: string;
  stream: boolean;
  system: string;
  messages: SeenMessage[];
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
}

/** One provider's spelling of requests and answers. */
export interface Wire {
  read(path: string, body: any): SeenConversation;
  whole(model: string, answer: Answer): object;
  /** Server-sent events: those up to the end of the text, and the rest. */
  events(model: string, answer: Answer): { head: string[]; tail: string[] };
}

export const seen = (role: SeenMessage['role'], fields: Partial<SeenMessage>): SeenMessage => ({
  role,
  text: '',
  toolCalls: [],
  images: [],
  ...fields,
});

export const blocksOf = (content: any): any[] =>
  typeof content === 'string' ? [{ type: 'text', text: content }] : (content ?? []);

export const textOf = (content: any) =>
  blocksOf(content)
    .map((block) => (block.thought ? '' : (block.text ?? '')))
    .join('');

export const halves = (text: string) =>
  [text.slice(0, text.length >> 1), text.slice(text.length >> 1)].filter(Boolean);
