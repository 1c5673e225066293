import { randomUUID } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { z } from 'zod';
import { isSimulatedModel } from '../../src/lib/domain/simulated.js';
import { AppError } from '../util/errors.js';
import { validate } from '../util/validate.js';
import { virtualClock, realClock } from './clock.js';
import { defaultModel, modelNames, openModel } from './models.js';
import { SupportSession } from './session.js';
import { TOOL_NAMES, TOOLS } from './shop/tools.js';
import type { Telemetry } from './telemetry.js';

/** Sessions are held in memory. Above this limit, the least recently used one is evicted. */
const MAX_SESSIONS = 5000;

const overrides = z.object({
  model: z.string().optional(),
  systemPrompt: z.string().optional(),
  tools: z.array(z.enum(TOOL_NAMES)).optional(),
});
/** Makes a session play without delays, with timestamps as if it had run at normal speed from `startedAt`. */
const recording = z.object({ sessionId: z.string(), userId: z.string(), startedAt: z.number() });
export type RecordingOptions = z.infer<typeof recording>;

const newSession = z.object({
  _meta: z.object({ configOverrides: overrides.optional(), recording: recording.optional() }).nullish(),
});
const sessionParams = z.object({ sessionId: z.string() });
const prompt = sessionParams.extend({ prompt: z.array(z.object({ text: z.string().optional() })) });

interface ExampleAgentDeps {
  telemetry: Telemetry;
  paceMs: number;
  systemPrompt(): Promise<string>;
}

/** Implements the JSON-RPC methods of the Town protocol. */
export class ExampleAgent {
  readonly #sessions = new LRUCache<string, SupportSession>({ max: MAX_SESSIONS });
  readonly #telemetry: Telemetry;
  readonly #paceMs: number;
  readonly #systemPrompt: () => Promise<string>;

  constructor({ telemetry, paceMs, systemPrompt }: ExampleAgentDeps) {
    this.#telemetry = telemetry;
    this.#paceMs = paceMs;
    this.#systemPrompt = systemPrompt;
  }

  async call(method: string, params: unknown): Promise<unknown> {
    switch (method) {
      case 'initialize':
        return this.#describe();
      case 'session/new':
        return this.#open(validate(newSession, params, method));
      case 'session/prompt': {
        const { sessionId, prompt: parts } = validate(prompt, params, method);
        return this.session(sessionId).prompt(parts.flatMap(({ text }) => text ?? []).join('\n'));
      }
      case 'session/cancel':
        return this.session(validate(sessionParams, params, method).sessionId).cancel();
      default:
        throw new AppError('not_found', `There is no method ${method}.`);
    }
  }

  session(sessionId: string): SupportSession {
    const session = this.#sessions.get(sessionId);
    if (!session) {
      const advice =
        'The example agent forgets its sessions when it stops: restart this arm, or start a new run.';
      throw new AppError('invalid', `There is no session ${sessionId}. ${advice}`);
    }
    return session;
  }

  async #describe(): Promise<object> {
    const tools = Object.entries(TOOLS).map(([name, { description, input }]) => ({
      name,
      description,
      parameters: z.toJSONSchema(input),
    }));
    return {
      protocolVersion: 1,
      _meta: { model: defaultModel(), models: modelNames(), systemPrompt: await this.#systemPrompt(), tools },
    };
  }

  async #open({ _meta }: z.infer<typeof newSession>): Promise<object> {
    const { configOverrides = {}, recording } = _meta ?? {};
    const {
      model = defaultModel(),
      systemPrompt = await this.#systemPrompt(),
      tools = TOOL_NAMES,
    } = configOverrides;
    if (recording && !isSimulatedModel(model))
      throw new AppError('invalid', 'A recording needs a simulated model.');

    const sessionId = recording?.sessionId ?? randomUUID();
    const clock = recording ? virtualClock(recording.startedAt) : realClock(this.#paceMs);
    const setup = {
      ...(await openModel(model, clock)),
      systemPrompt,
      tools,
      clock,
      attributes: { 'agent.session_id': sessionId, 'user.id': recording?.userId },
      recording: recording !== undefined,
    };
    this.#sessions.set(sessionId, new SupportSession({ setup, telemetry: this.#telemetry }));
    return { sessionId, _meta: { configOverrides: { model, systemPrompt, tools } } };
  }
}
