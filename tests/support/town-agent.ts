import { randomUUID } from 'node:crypto';
import type { ServerResponse } from 'node:http';
import { stringifyJson } from '../../src/lib/domain/json.js';
import { gate, sendJson, startLoopback } from './loopback.js';

export { gate };

export interface TownOverrides {
  model?: string;
  systemPrompt?: string;
  tools?: string[];
}

export interface TownSessionRecord {
  id: string;
  /** `{}` for an arm that changes nothing. */
  overrides: TownOverrides;
  /** The whole `_meta` of `session/new`. */
  meta: any;
  prompts: string[];
  cancels: number;
}

/** What a script is given for one prompt. The turn ends when it returns, and fails if it throws. */
export interface TownTurn {
  text: string;
  /** How many prompts this session had before, retries included. */
  index: number;
  session: TownSessionRecord;
  /** The override, or the agent's own. */
  model: string;
  say(text: string): void;
  think(text: string): void;
  /** A tool call with its result. Without an output it stays running until `finish` is called. */
  tool(name: string, input: unknown, output?: unknown): { finish(output: unknown): void };
  usage(inputTokens: number, outputTokens: number): void;
  /** Any `session/update`. */
  update(update: unknown): void;
  /** Writes straight to the event stream, for sending malformed events. */
  raw(text: string): void;
  /** Waits for a `gate()`, or until the turn is cancelled. */
  hold(until: { opened: Promise<void> }): Promise<void>;
  /** Waits until the turn is cancelled. */
  hang(): Promise<void>;
  /** Cuts the event stream, or with `all` the prompt's connection too, as a crash would. */
  drop(what?: 'events' | 'all'): void;
  /** Answers the prompt now, with this status and body. */
  respond(status: number, body: string): void;
}

export interface TownAgentOptions {
  /** By default it says `<model> heard: <text>` and reports 10 input and 5 output tokens. */
  script?: (turn: TownTurn) => unknown;
  model?: string;
  systemPrompt?: string;
  tools?: string[];
  models?: string[];
  /** What `session/new` echoes: the overrides (the default), nothing, or these values. */
  echo?: boolean | TownOverrides;
  /** False leaves the update count out of a prompt's answer, so that the client must wait until the stream goes quiet. */
  countUpdates?: boolean;
  port?: number;
}

class Cancelled extends Error {}

function echoScript(turn: TownTurn) {
  turn.say(`${turn.model} heard: `);
  turn.say(turn.text);
  turn.usage(10, 5);
}

/** A real HTTP server in the Town dialect, whose every turn a test scripts. Assign `script` to change it. */
export async function startTownAgent(options: TownAgentOptions = {}) {
  const { model = 'base-model', systemPrompt = 'You are a helpful agent.', models, echo = true } = options;
  const tools = (options.tools ?? ['lookup', 'refund']).map((name) => ({ name }));
  const streams = new Map<string, ServerResponse>();
  const cancellers = new Map<string, () => void>();
  const state = {
    script: options.script ?? echoScript,
    /** Called before each `session/new` is answered. */
    onSession: () => {},
    /** Called before an event stream is answered, which is the last step before a session's first prompt. */
    onListen: () => {},
    sessions: [] as TownSessionRecord[],
    /** Every prompt, in order of arrival. */
    prompts: [] as { sessionId: string; text: string; overrides: TownOverrides }[],
  };

  async function prompt(session: TownSessionRecord, text: string, response: ServerResponse) {
    const cancelled = gate();
    cancellers.set(session.id, cancelled.open);
    let updateCount = 0;
    const raw = (bytes: string) => void streams.get(session.id)?.write(bytes);
    const update = (update: unknown) => {
      updateCount++;
      const message = { jsonrpc: '2.0', method: 'session/update', params: { sessionId: session.id, update } };
      raw(`event: message\ndata: ${stringifyJson(message)}\n\n`);
    };
    const chunk = (sessionUpdate: string, text: string, _meta?: object) =>
      update({ sessionUpdate, content: { type: 'text', text }, _meta });
    const hang = () => cancelled.opened.then(() => Promise.reject(new Cancelled()));

    const index = session.prompts.push(text) - 1;
    state.prompts.push({ sessionId: session.id, text, overrides: session.overrides });
    try {
      await state.script({
        text,
        index,
        session,
        model: session.overrides.model ?? model,
        raw,
        update,
        hang,
        hold: (until) => Promise.race([until.opened, hang()]),
        say: (words) => chunk('agent_message_chunk', words),
        think: (words) => chunk('agent_thought_chunk', words),
        usage: (inputTokens, outputTokens) => {
          const tokenUsage = { inputTokens, outputTokens, totalTokens: inputTokens + outputTokens };
          chunk('agent_message_chunk', '', { tokenUsage });
        },
        tool(title, rawInput, output) {
          const toolCallId = randomUUID();
          update({ sessionUpdate: 'tool_call', toolCallId, title, rawInput, status: 'pending' });
          const finish = (rawOutput: unknown) =>
            update({ sessionUpdate: 'tool_output', toolCallId, rawOutput });
          if (output !== undefined) finish(output);
          return { finish };
        },
        drop(what = 'events') {
          streams.get(session.id)?.socket?.destroySoon();
          if (what === 'all') response.destroy();
        },
        respond: (status, body) => void response.writeHead(status).end(body),
      });
    } catch (error) {
      if (error instanceof Cancelled) return { stopReason: 'cancelled' };
      throw error;
    }
    return { stopReason: 'end_turn', ...(options.countUpdates !== false && { _meta: { updateCount } }) };
  }

  async function answer({ method, params }: any, response: ServerResponse) {
    if (method === 'initialize') return { protocolVersion: 1, _meta: { model, systemPrompt, tools, models } };
    if (method === 'session/new') {
      const overrides = params._meta?.configOverrides ?? {};
      state.onSession();
      const id = `town-${randomUUID()}`;
      state.sessions.push({ id, overrides, meta: params._meta, prompts: [], cancels: 0 });
      return { sessionId: id, ...(echo && { _meta: { configOverrides: echo === true ? overrides : echo } }) };
    }
    const session = state.sessions.find(({ id }) => id === params.sessionId);
    if (!session) throw new Error('Session not found');
    if (method === 'session/prompt') return prompt(session, params.prompt[0].text, response);
    if (method !== 'session/cancel') throw new Error(`Unknown method ${method}`);
    session.cancels++;
    cancellers.get(session.id)?.();
    return null;
  }

  const { url, port, stop } = await startLoopback(async (request, response, body) => {
    if (request.url === '/events') {
      state.onListen();
      response.writeHead(200, { 'content-type': 'text/event-stream' }).write('event: ping\ndata: -\n\n');
      return streams.set(String(request.headers['x-session-id']), response);
    }
    if (request.url !== '/rpc') return sendJson(response, 404, { error: 'Not found' });
    const call = JSON.parse(body);
    const outcome = await answer(call, response).then(
      (result) => ({ result }),
      (error) => ({ error: { code: -32603, message: error.message } }),
    );
    if (!response.headersSent) sendJson(response, 200, { jsonrpc: '2.0', id: call.id, ...outcome });
  }, options.port);

  return Object.assign(state, { url, port, stop });
}

export type TownAgent = Awaited<ReturnType<typeof startTownAgent>>;
