import { randomUUID } from 'node:crypto';
import type { IncomingHttpHeaders, ServerResponse } from 'node:http';
import { stringifyJson, tryParseJson } from '../../src/lib/domain/json.js';
import type { ProviderSetting } from '../../src/lib/protocol/settings.js';
import './clean-environment.js';
import { gate, sendJson, startLoopback } from './loopback.js';
import { bagOfWords, EMBEDDING_WIRES } from './model-wire/embeddings.js';
import { listModels } from './model-wire/lists.js';
import { profileOf, type Profile } from './model-wire/names.js';
import { ACCESS_TOKEN, grantToken, serviceAccount } from './model-wire/oauth.js';
import { inputOf, outputOf } from './model-wire/responses.js';
import { apiOf, cloudOf, hasCredentials, WIRES, type Api, type Cloud } from './model-wire/routes.js';
import { apply, breachesOf, EMBEDDING_RULES, type Breach } from './model-wire/rules/index.js';
import { AnswerLog, prefixOf, sign } from './model-wire/signatures.js';
import {
  JSON_TOOL,
  type Answer,
  type Failure,
  type SeenConversation,
  type SeenMessage,
  type SeenToolCall,
} from './model-wire/wire.js';

export { ACCESS_TOKEN, gate };

export const PROVIDER_KINDS = ['openai', 'anthropic', 'google', 'openai-compatible'] as const;

/** A request in one shape, whichever provider's it was. On Azure, `model` is the deployment's name. */
export interface ModelRequest extends SeenConversation {
  api: Api;
  cloud?: Cloud;
  /** The path and the query. */
  url: string;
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
  /** Unless given: 10 output tokens, and 100 input tokens or, for a long prompt, one for 4 characters. */
  usage?: Answer['usage'];
  /** Says that the output limit cut the answer. */
  finish?: 'length';
  /** Fails the request instead. With `inStream`, a stream begins with status 200 and this is its first event. */
  error?: {
    status: number;
    message?: string;
    code?: string;
    headers?: Record<string, string>;
    inStream?: boolean;
  };
  /** What a stream does after its text: waits for a `gate()`, goes silent, is cut, or just ends. */
  afterText?: { opened: Promise<void> } | 'hang' | 'drop' | 'end';
}

export type ModelScript = (request: ModelRequest) => ModelReply | string | Promise<ModelReply | string>;

export interface Refusal {
  /** An id from `model-wire/rules`, such as `O8 tool name`. */
  rule: string;
  message: string;
  api: Api;
  /** Not enumerable, so that a failed assertion stays short. */
  body: any;
}

export interface ModelServerOptions {
  /** The provider to imitate. If unset, each model's name decides, and a name such as `small` gets the generic profile. */
  profile?: Profile;
  /** Serves Gemini 2.5, which new accounts cannot use. */
  oldGoogleAccount?: boolean;
  /** The model behind each Azure deployment. When set, any other deployment gets a 404. */
  deployments?: Record<string, string>;
  /** What `GET …/models` lists. */
  listed?: string[];
  /** The most names on one page of that list. */
  pageSize?: number;
}

const SHORT_PROMPT_CHARACTERS = 800;

function inputTokens({ system, messages, tools }: ModelRequest) {
  const calls = messages.flatMap(({ toolCalls }) => toolCalls);
  const texts = [system, ...messages.map(({ text }) => text), stringifyJson([...tools, ...calls])];
  const characters = texts.reduce((sum, text) => sum + text.length, 0);
  return characters <= SHORT_PROMPT_CHARACTERS ? 100 : Math.ceil(characters / 4);
}

/** Structured output that was asked for through a tool comes back as a call of that tool. */
function asJsonToolCall({ api, tools }: ModelRequest, answer: Answer): Answer {
  const asked = (api === 'messages' || api === 'converse') && tools.some(({ name }) => name === JSON_TOOL);
  const input = asked ? tryParseJson(answer.text) : undefined;
  if (input === undefined) return answer;
  return { ...answer, text: '', toolCalls: [{ id: 'toolu_json', name: JSON_TOOL, input }] };
}

function fail(response: ServerResponse, api: Api, failure: Failure, moreHeaders = {}) {
  const { body, headers } = WIRES[api].error(failure);
  sendJson(response, failure.status, body, { ...headers, ...moreHeaders });
}

/**
 * A loopback server that speaks OpenAI's Chat and Responses APIs, Anthropic, Gemini, Azure OpenAI, Bedrock
 * and Vertex, and refuses what they are known to refuse. Assign `script`, `embed` or any of the options to change them.
 */
export async function startModelServer(
  script: ModelScript = ({ model, prompt }) => `${model} heard: ${prompt}`,
  options: ModelServerOptions = {},
) {
  const state = {
    script,
    embed: bagOfWords,
    listed: ['small', 'large', 'embed'],
    pageSize: Infinity,
    ...options,
    /** The requests that were accepted and given to the script. */
    requests: [] as ModelRequest[],
    /** Each rule that a refused request broke. */
    refusals: [] as Refusal[],
    /** Each unconfirmed rule that a request broke. These refuse nothing. */
    doubts: [] as Refusal[],
    /** The texts of each embedding request. */
    embedded: [] as string[][],
    /** The URL of each request for a page of the model list. */
    listings: [] as string[],
    /** The form of each request for an OAuth token. */
    tokenRequests: [] as URLSearchParams[],
  };
  let toolCalls = 0;
  const answers = new AnswerLog();
  /** The Responses API's stored items, by id. */
  const items = new Map<string, object>();

  function withStoredItems(body: any) {
    const resolve = (item: any) => (item.type === 'item_reference' && items.get(item.id)) || item;
    return { ...body, input: inputOf(body).map(resolve) };
  }

  /** The model that answers and the profile whose rules apply. Undefined for an unknown deployment. */
  function servedAs({ cloud, model: name }: ModelRequest) {
    const model = cloud === 'azure' && state.deployments ? state.deployments[name] : name;
    return model === undefined ? undefined : { model, profile: state.profile ?? profileOf(model) };
  }

  /** Records every broken rule, and refuses the request for the first confirmed one. Returns whether it refused. */
  function refuse(response: ServerResponse, api: Api, body: any, breaches: Breach[]) {
    for (const { rule, message, doubt } of breaches) {
      const note = Object.defineProperty({ rule, message, api }, 'body', { value: body }) as Refusal;
      (doubt ? state.doubts : state.refusals).push(note);
    }
    const certain = breaches.find(({ doubt }) => !doubt);
    if (certain) fail(response, api, certain);
    return certain !== undefined;
  }

  const newCallId = (profile: Profile) =>
    profile === 'mistral' ? `tool${String(toolCalls++).padStart(5, '0')}` : `tool_${toolCalls++}`;

  async function converse(request: ModelRequest, response: ServerResponse) {
    const wire = WIRES[request.api];
    const { model, profile } = servedAs(request)!;
    state.requests.push(request);
    const scripted = await state.script(request);
    const reply: ModelReply = typeof scripted === 'string' ? { text: scripted } : scripted;
    const beginStream = () =>
      response.writeHead(200, { 'content-type': wire.streamType ?? 'text/event-stream' });
    if (reply.error) {
      const { status, message = status === 529 ? 'Overloaded' : 'Scripted failure', code } = reply.error;
      const failure = { status, message, code };
      if (reply.error.inStream && request.stream) return beginStream().end(wire.errorEvent(failure));
      return fail(response, request.api, failure, reply.error.headers);
    }
    const answer = asJsonToolCall(request, {
      text: reply.json === undefined ? (reply.text ?? '') : stringifyJson(reply.json),
      reasoning: reply.reasoning ?? '',
      toolCalls: (reply.toolCalls ?? []).map((call) => ({ ...call, id: call.id ?? newCallId(profile) })),
      usage: reply.usage ?? { input: inputTokens(request), output: 10 },
      finish: reply.finish,
      signature:
        profile === 'generic' ? 'signed' : sign(profileOf(model), reply.reasoning ?? '', prefixOf(request)),
      profile,
      id: randomUUID().replaceAll('-', ''),
    });
    answers.add(request, answer);
    if (request.api === 'responses' && request.body.store !== false)
      for (const item of outputOf(answer)) items.set(item.id, item);
    if (!request.stream) {
      const whole = stringifyJson(wire.whole(model, answer, request.body));
      return response.writeHead(200, { 'content-type': 'application/json' }).end(whole);
    }
    const { head, tail } = wire.events(model, answer, request.body);
    const joined = (events: (string | Buffer)[]) => Buffer.concat(events.map((event) => Buffer.from(event)));
    beginStream().flushHeaders();
    await new Promise((written) => response.write(joined(head), written));
    if (reply.afterText === 'hang') return;
    if (reply.afterText === 'drop') return response.socket?.destroySoon();
    if (reply.afterText === 'end') return response.end();
    await reply.afterText?.opened;
    response.end(joined(tail));
  }

  const { url, stop } = await startLoopback(async ({ url = '', method, headers }, response, text) => {
    const { pathname, searchParams } = new URL(url, 'http://127.0.0.1');
    const path = decodeURIComponent(pathname);
    if (path.endsWith('/token')) {
      state.tokenRequests.push(new URLSearchParams(text));
      return sendJson(response, ...grantToken(new URLSearchParams(text)));
    }
    if (method === 'GET' && path.endsWith('/models')) {
      state.listings.push(url);
      return sendJson(response, 200, listModels(state.listed, state.pageSize, searchParams, headers));
    }
    const embedding = EMBEDDING_WIRES.find((wire) => wire.path.test(path));
    const api = embedding?.api ?? apiOf(path);
    if (!api) return sendJson(response, 404, { error: { message: `No route ${path}` } });
    const cloud = cloudOf(path, headers);
    if (cloud && !hasCredentials(cloud, headers)) {
      const status = cloud === 'bedrock' ? 403 : 401;
      return fail(response, api, { status, message: 'The request has no valid credentials.' });
    }
    const body: any = tryParseJson(text);
    const refuses = (breaches: Breach[]) => refuse(response, api, body, breaches);
    let request: ModelRequest;
    try {
      if (embedding) {
        const texts = embedding.texts(body);
        if (refuses(apply(EMBEDDING_RULES, { api, body, texts }))) return;
        state.embedded.push(texts);
        return sendJson(
          response,
          200,
          embedding.answer(
            texts.map((text) => state.embed(text)),
            body,
          ),
        );
      }
      const resolved = api === 'responses' ? withStoredItems(body) : body;
      const seen = WIRES[api].read(path, resolved);
      seen.model = /\/deployments\/([^/]+)\//.exec(path)?.[1] ?? seen.model;
      const prompt = seen.messages.findLast(({ role }) => role === 'user')?.text ?? '';
      request = { ...seen, api, cloud, url, prompt, last: seen.messages.at(-1)!, body, headers };
      const served = servedAs(request);
      if (!served) {
        const message = 'The API deployment for this resource does not exist.';
        return fail(response, api, { status: 404, code: 'DeploymentNotFound', message });
      }
      const known = { continued: answers.continuedBy(seen), oldGoogleAccount: state.oldGoogleAccount };
      if (refuses(breachesOf({ api, cloud, headers, seen, body: resolved, ...served, ...known }))) return;
    } catch (error) {
      const message = `The request does not have this API's shape: ${error}`;
      return refuses([{ rule: 'malformed', message, status: 400, doubt: false }]);
    }
    await converse(request, response);
  });

  const vertex = `${url}/v1/projects/test-project/locations/global`;
  return Object.assign(state, {
    url,
    stop,
    /** What to give each cloud's SDK as its base URL. */
    baseUrls: {
      azure: `${url}/openai/v1`,
      bedrock: url,
      vertexGemini: `${vertex}/publishers/google`,
      vertexAnthropic: `${vertex}/publishers/anthropic/models`,
    },
    serviceAccount: () => serviceAccount(url),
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
