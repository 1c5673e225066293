import type { IncomingHttpHeaders, ServerResponse } from 'node:http';
import { parseJson, stringifyJson } from '../../src/lib/protocol/json.js';
import type { ProviderSetting } from '../../src/lib/protocol/settings.js';
import './clean-environment.js';
import { gate, sendJson, startLoopback } from './loopback.js';
import { anthropic, asJsonToolCall } from './model-wire/anthropic.js';
import { google } from './model-wire/google.js';
import { openai } from './model-wire/openai.js';
import type { Answer, SeenConversation, SeenMessage, SeenToolCall, Wire } from './model-wire/wire.js';

export { gate };

export const PROVIDER_KINDS = ['openai', 'anthropic', 'google', 'openai-compatible'] as const;

/** A request in one shape, whichever provider's it was. */
export interface ModelRequest extends SeenConversation {
  /** The text of the last user message. */
  prompt: string;
  last: SeenMessage;
  body: any;
  headers: IncomingHttpHeaders;
}

export interface ModelReply {
  text?: string;
  /** Structured output, in place of `text`. */
  json?: unknown;
  reasoning?: string;
  toolCalls?: SeenToolCall[];
  /** 100 input and 10 output tokens unless given. */
  usage?: Answer['usage'];
  /** Refuses the request instead. */
  error?: { status: number; message?: string; headers?: Record<string, string> };
  /** What a stream does after its text: waits for a `gate()`, goes silent, is cut, or just ends. */
  afterText?: { opened: Promise<void> } | 'hang' | 'drop' | 'end';
}

export type ModelScript = (request: ModelRequest) => ModelReply | string | Promise<ModelReply | string>;

const DIMENSIONS = 64;

/** Counts of hashed words, so that texts with words in common are near each other. */
function bagOfWords(text: string) {
  const vector = Array<number>(DIMENSIONS).fill(0);
  for (const word of text.toLowerCase().match(/\w+/g) ?? ['']) {
    vector[[...word].reduce((hash, letter) => (hash * 31 + letter.charCodeAt(0)) % 9973, 7) % DIMENSIONS]++;
  }
  return vector;
}

function wireOf(path: string) {
  if (path.endsWith('/chat/completions')) return openai;
  if (path.endsWith('/messages')) return anthropic;
  return /generateContent$/i.test(path) ? google : null;
}

/** A loopback server that speaks OpenAI chat, Anthropic and Google. Assign `script` or `embed` to change them. */
export async function startModelServer(
  script: ModelScript = ({ model, prompt }) => `${model} heard: ${prompt}`,
) {
  const state = {
    script,
    embed: bagOfWords,
    requests: [] as ModelRequest[],
    /** The texts of each embedding request. */
    embedded: [] as string[][],
  };
  let toolCalls = 0;

  async function converse(wire: Wire, request: ModelRequest, response: ServerResponse) {
    state.requests.push(request);
    const scripted = await state.script(request);
    const reply: ModelReply = typeof scripted === 'string' ? { text: scripted } : scripted;
    if (reply.error) {
      const { status, message = 'Scripted failure', headers } = reply.error;
      const error = { type: 'api_error', code: status, status: 'FAILED', message };
      return sendJson(response, status, { type: 'error', error }, headers);
    }
    const answer: Answer = {
      text: reply.json === undefined ? (reply.text ?? '') : stringifyJson(reply.json),
      reasoning: reply.reasoning ?? '',
      toolCalls: (reply.toolCalls ?? []).map((call) => ({ ...call, id: call.id ?? `tool_${toolCalls++}` })),
      usage: reply.usage ?? { input: 100, output: 10 },
    };
    if (!request.stream) {
      const shaped = wire === anthropic ? asJsonToolCall(request.body, answer) : answer;
      return sendJson(response, 200, wire.whole(request.model, shaped));
    }
    const { head, tail } = wire.events(request.model, answer);
    response.writeHead(200, { 'content-type': 'text/event-stream' }).flushHeaders();
    await new Promise((written) => response.write(head.join(''), written));
    if (reply.afterText === 'hang') return;
    if (reply.afterText === 'drop') return response.socket?.destroySoon();
    if (reply.afterText === 'end') return response.end();
    await reply.afterText?.opened;
    response.end(tail.join(''));
  }

  function embed(path: string, body: any, response: ServerResponse) {
    const texts: string[] =
      body.input ?? (body.requests ?? [body]).map((one: any) => one.content.parts[0].text);
    state.embedded.push(texts);
    const vectors = texts.map((text) => state.embed(text));
    if (body.input)
      return sendJson(response, 200, { data: vectors.map((embedding, index) => ({ index, embedding })) });
    const embeddings = vectors.map((values) => ({ values }));
    sendJson(response, 200, path.endsWith(':embedContent') ? { embedding: embeddings[0] } : { embeddings });
  }

  const { url, stop } = await startLoopback(async ({ url, headers }, response, text) => {
    const path = url!.split('?')[0];
    const wire = wireOf(path);
    if (/(\/embeddings|embedContents?)$/i.test(path)) return embed(path, JSON.parse(text), response);
    if (!wire) return sendJson(response, 404, { error: { message: `No route ${path}` } });
    const body = parseJson(text);
    const conversation = wire.read(path, body);
    const { messages } = conversation;
    const prompt = messages.findLast(({ role }) => role === 'user')?.text ?? '';
    await converse(wire, { ...conversation, prompt, last: messages.at(-1)!, body, headers }, response);
  });

  return Object.assign(state, {
    url,
    stop,
    /** An entry for `providers` in the settings: by default `local`, offering `small`, `large` and `embed`. */
    provider: (kind: ProviderSetting['kind'] = 'openai-compatible', more: Partial<ProviderSetting> = {}) => ({
      id: 'local',
      kind,
      baseUrl: `${url}/v1`,
      models: ['small', 'large', 'embed'],
      ...more,
    }),
  });
}

export type ModelServer = Awaited<ReturnType<typeof startModelServer>>;
