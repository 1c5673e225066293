import { setTimeout as delay } from 'node:timers/promises';
import type { Part, Usage } from '../../../src/lib/protocol/conversation.js';
import { sumKnown } from '../../../src/lib/domain/measures.js';
import type { Span } from '../../../src/lib/protocol/records.js';
import type { TelemetryStore } from '../../store/telemetry-store.js';
import { readRequest } from '../../telemetry/content/request-response.js';
import { toText } from '../../telemetry/content/values.js';
import { withoutCredentials } from '../../telemetry/request/setting-names.js';
import { GATEWAY_SCOPE } from '../../telemetry/session/gateway-calls.js';
import { messageOf } from '../../util/errors.js';
import { log } from '../../util/log.js';
import type { AgentEvent } from '../agent.js';
import { promptLength, type ChangeKey } from '../apply-variant.js';
import { modelCallAttributes, newSpan, SPAN_KIND } from '../spans.js';
import { readAnswer, type Answer, type CallOutcome } from './answer.js';
import type { SeenKeys } from './keys.js';
import type { Route } from './routes.js';
import { readCall } from './vary-call.js';
import { targetOf } from './vary-request.js';
import { modelOf, withoutQuery, type WireCall } from './wires/index.js';

/** How long the end of a turn waits for calls that are still passing. A later one is counted through its span. */
const GRACE_MS = 250;

export interface TurnOptions {
  /** Its index in the recording's turns. */
  turn: number;
  traceId: string;
  parentSpanId?: string;
  emit(event: AgentEvent): void;
  /** Called whenever a provider sends something, which shows that a silent agent is at work. */
  onActivity?(): void;
  /** For an agent that does not stream its tool calls: show those that its model asks for. */
  showTools?: boolean;
}

export interface TurnDeps {
  telemetry: Pick<TelemetryStore, 'write'>;
  keys: SeenKeys;
  /** The attributes that every span of the arm has. */
  labels: Record<string, string>;
}

/** A call as it left the gateway. */
export interface SentCall {
  call: WireCall;
  route: Route;
  applied: Set<ChangeKey>;
  startedAt: number;
}

type ToolCall = Extract<Part, { type: 'tool_call' }>;

/** The calls that pass during one attempt at a turn, as spans and as the attempt's events. */
export class GatewayTurn {
  /** The error of the call that ended last, unless the program itself gave that call up. */
  providerError: string | null = null;
  readonly #options: TurnOptions;
  readonly #deps: TurnDeps;
  readonly #passing = new Set<Promise<unknown>>();
  readonly #recording = new Set<Promise<unknown>>();
  readonly #spent: { model: string | null; usage: Usage }[] = [];
  #unanswered: (ToolCall & { shownAs: string })[] = [];
  #toolCount = 0;
  #isOver = false;

  constructor(options: TurnOptions, deps: TurnDeps) {
    this.#options = options;
    this.#deps = deps;
  }

  emit(event: AgentEvent): void {
    if (!this.#isOver) this.#options.emit(event);
  }

  onActivity(): void {
    if (!this.#isOver) this.#options.onActivity?.();
  }

  /** Records a call once `outcome` resolves. `onAnswer` gets the id of its answer. */
  follow(sent: SentCall, outcome: Promise<CallOutcome>, onAnswer: (id: string) => void): void {
    const track = (set: Set<Promise<unknown>>, work: Promise<unknown>) => {
      set.add(work);
      void work.then(() => set.delete(work));
    };
    const warn = (error: unknown) => {
      const text = `A model call could not be recorded: ${this.#deps.keys.removeFrom(messageOf(error))}`;
      log.warn(text);
      this.emit({ type: 'warning', text });
    };
    track(
      this.#passing,
      outcome.then((ended) => track(this.#recording, this.#record(sent, ended, onAnswer).catch(warn))),
    );
  }

  /** Waits until the calls are stored, and gives their usage. The wait is not the agent's time. */
  async end(isCompleted: boolean): Promise<void> {
    const since = performance.now();
    if (this.#passing.size > 0) await Promise.race([Promise.all(this.#passing), delay(GRACE_MS)]);
    await Promise.all(this.#recording);
    // A tool that gives structured output, or whose result is the answer, sends the model nothing back.
    for (const { shownAs: id } of isCompleted ? this.#unanswered : [])
      this.emit({ type: 'tool', update: { id, status: 'completed' } });
    this.#emitUsage();
    this.emit({ type: 'waited', ms: performance.now() - since });
    this.#isOver = true;
  }

  async #record(sent: SentCall, outcome: CallOutcome, onAnswer: (id: string) => void): Promise<void> {
    const endedAt = Date.now();
    const { keys, telemetry } = this.#deps;
    const body = keys.removeFromJson(sent.call.body);
    const call = { ...sent.call, body };
    const answer = await readAnswer(call.wire, outcome, keys);
    if (answer.id) onAnswer(answer.id);
    const input = readRequest(body);
    this.providerError = outcome.wasAborted ? null : answer.error;

    // The query is left out, since Gemini takes a key there. A tool may hold an MCP server's token.
    const url = keys.removeFrom(sent.route.upstream.origin + withoutQuery(call.path));
    const tools = body.tools && { tools: withoutCredentials(body.tools, () => {}) };
    const servers = body.mcp_servers && { mcp_servers: withoutCredentials(body.mcp_servers, () => {}) };
    this.emit({ type: 'request', request: { url, body: { ...body, ...(tools || {}), ...(servers || {}) } } });
    if (this.#options.showTools)
      this.#showTools(
        input.messages.flatMap(({ parts }) => parts),
        answer.parts,
      );
    if (answer.usage) this.#spent.push({ model: modelOf(call), usage: answer.usage });
    this.#emitUsage();

    await telemetry.write({
      spans: [this.#spanOf({ ...sent, call }, input, answer, outcome, endedAt)],
      logs: [],
    });
  }

  #spanOf(
    { call, route, applied, startedAt }: SentCall,
    input: ReturnType<typeof readRequest>,
    answer: Answer,
    { firstByteAt }: CallOutcome,
    endedAt: number,
  ): Span {
    const read = readCall(call);
    const messages = [
      ...read.messages.slice(0, promptLength(read.messages)),
      ...input.messages.slice(promptLength(input.messages)),
    ];
    const target = targetOf({ api: call.wire.api, route, model: modelOf(call) });
    const request = { ...read, messages, tools: input.tools ?? read.tools };
    const firstOutputAt = answer.isStreamed && answer.parts.length > 0 ? firstByteAt : null;
    return newSpan({
      traceId: this.#options.traceId,
      parentSpanId: this.#options.parentSpanId,
      scope: GATEWAY_SCOPE,
      name: `chat ${target.model}`,
      kind: SPAN_KIND.client,
      start: BigInt(startedAt) * 1_000_000n,
      end: BigInt(endedAt) * 1_000_000n + 1000n,
      error: answer.error,
      attributes: {
        ...this.#deps.labels,
        ...modelCallAttributes(target, request, { ...answer, startedAt, firstOutputAt }),
        'gen_ai.response.id': answer.id,
        'server.address': route.upstream.hostname,
        'lockstep.gateway.changes': [...applied].map((key) => key.replace(/:$/, '')),
      },
    });
  }

  /** A tool's result shows in the next request. Gemini's calls may have no ids, and are then matched by name. */
  #showTools(history: Part[], answer: Part[]): void {
    const results = history.filter((part) => part.type === 'tool_result');
    for (const call of this.#unanswered.toReversed()) {
      const at = results.findLastIndex(({ id, name }) =>
        call.id && id ? id === call.id : name === call.name,
      );
      if (at === -1) continue;
      const { output, isError } = results.splice(at, 1)[0]!;
      const ending = isError
        ? ({ status: 'failed', error: toText(output) } as const)
        : ({ status: 'completed' } as const);
      this.emit({ type: 'tool', update: { id: call.shownAs, output, ...ending } });
      this.#unanswered = this.#unanswered.filter((other) => other !== call);
    }
    for (const part of answer) {
      if (part.type !== 'tool_call') continue;
      const shownAs = part.id ?? `call-${this.#toolCount++}`;
      this.#unanswered.push({ ...part, shownAs });
      this.emit({ type: 'tool', update: { id: shownAs, name: part.name, input: part.input } });
    }
  }

  #emitUsage(): void {
    const calls = [...this.#spent];
    if (calls.length === 0) return;
    const sum = (key: keyof Usage) => sumKnown(calls.map(({ usage }) => usage[key]));
    const usage = {
      inputTokens: sum('inputTokens'),
      cachedInputTokens: sum('cachedInputTokens'),
      cacheWriteTokens: sum('cacheWriteTokens'),
      outputTokens: sum('outputTokens'),
      reasoningTokens: sum('reasoningTokens'),
    };
    this.emit({ type: 'usage', usage, calls });
  }
}
