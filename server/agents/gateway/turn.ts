import { setImmediate as yieldToOthers, setTimeout as delay } from 'node:timers/promises';
import type { Part, Usage } from '../../../src/lib/protocol/conversation.js';
import { sumKnown } from '../../../src/lib/domain/measures.js';
import type { Span } from '../../../src/lib/protocol/records.js';
import type { TelemetryStore } from '../../store/telemetry-store.js';
import { readRequest } from '../../telemetry/content/request-response.js';
import { toText } from '../../telemetry/content/values.js';
import { messageOf } from '../../util/errors.js';
import { log } from '../../util/log.js';
import type { AgentEvent, ToolUpdate } from '../agent.js';
import { CUT_SHORT } from '../turn-ending.js';
import { readAnswer, type CallOutcome } from './answer.js';
import { recordOf, type EndedCall, type SentCall, type SpanPlace } from './call-record.js';
import type { SeenKeys } from './keys.js';
import { modelOf, type WireCall } from './wires/index.js';

/** How long the end of a turn waits for calls that are still passing. A later one is counted through its span. */
const GRACE_MS = 250;
/** An agent's next call often follows an answer at once, and must not wait for the last one to be stored. */
const STORE_AFTER_MS = 500;

const TOKEN_LIMIT = /^(length|max_tokens|max_output_tokens)$/i;

export interface TurnOptions extends Omit<SpanPlace, 'labels'> {
  /** Its index in the recording's turns. */
  turn: number;
  emit(event: AgentEvent): void;
  /** Called whenever a provider sends something, which shows that a silent agent is at work. */
  onActivity?(): void;
  /** For an agent that does not stream its tool calls: show those that its model asks for. */
  showTools?: boolean;
}

export interface TurnDeps extends Pick<SpanPlace, 'labels'> {
  telemetry: Pick<TelemetryStore, 'write'>;
  keys: SeenKeys;
}

/** The calls that pass during one attempt at a turn, as spans and as the attempt's events. */
export class GatewayTurn {
  /** The error of the call that ended last, unless the program itself gave that call up. */
  providerError: string | null = null;
  readonly #options: TurnOptions;
  readonly #deps: TurnDeps;
  readonly #passing = new Set<Promise<unknown>>();
  readonly #unstored: EndedCall[] = [];
  readonly #spent: { model: string | null; usage: Usage }[] = [];
  #reading = Promise.resolve();
  #storing = Promise.resolve();
  #storeTimer: NodeJS.Timeout | undefined;
  #unanswered: { id: string | null; name: string; shownAs: string }[] = [];
  #toolCount = 0;
  #wasCut = false;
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
    if (this.#options.showTools)
      this.#inOrder(() => yieldToOthers().then(() => this.#showResults(sent.call)));
    const passing = outcome.then((ended) => {
      const endedAt = Date.now();
      this.#passing.delete(passing);
      this.#inOrder(() => this.#read(sent, ended, endedAt, onAnswer));
    });
    this.#passing.add(passing);
  }

  /** Waits until the calls are stored, and gives their usage. The wait is not the agent's time. */
  async end(isCompleted: boolean): Promise<void> {
    const since = performance.now();
    if (this.#passing.size > 0) await Promise.race([Promise.all(this.#passing), delay(GRACE_MS)]);
    await this.#reading;
    // A tool that gives structured output, or whose result is the answer, sends the model nothing back.
    for (const { shownAs: id } of isCompleted ? this.#unanswered : [])
      this.emit({ type: 'tool', update: { id, status: 'completed' } });
    // Few protocols say that an answer was cut. Only the last call counts: an earlier one may be a classifier limited on purpose.
    if (isCompleted && this.#wasCut) this.emit({ type: 'warning', text: CUT_SHORT });
    await this.#store();
    this.#emitUsage();
    this.emit({ type: 'waited', ms: performance.now() - since });
    this.#isOver = true;
    // A call may have ended while the others were being stored.
    void this.#store();
  }

  #inOrder(work: () => Promise<void>): void {
    this.#reading = this.#reading.then(work).catch((error: unknown) => this.#warn(error));
  }

  #warn(error: unknown): void {
    const text = `A model call could not be recorded: ${this.#deps.keys.removeFrom(messageOf(error))}`;
    log.warn(text);
    this.emit({ type: 'warning', text });
  }

  async #read(sent: SentCall, outcome: CallOutcome, endedAt: number, onAnswer: (id: string) => void) {
    const answer = await readAnswer(sent.call.wire, outcome, this.#deps.keys);
    if (answer.id) onAnswer(answer.id);
    this.#wasCut = TOKEN_LIMIT.test(answer.finish ?? '');
    this.providerError = outcome.wasAborted ? null : answer.error;
    if (this.#options.showTools) this.#showCalls(answer.parts);
    if (answer.usage) this.#spent.push({ model: modelOf(sent.call), usage: answer.usage });
    this.#unstored.push({ ...sent, answer, firstByteAt: outcome.firstByteAt, endedAt });
    if (this.#isOver) void this.#store();
    else this.#storeTimer ??= setTimeout(() => void this.#store(), STORE_AFTER_MS);
  }

  #store(): Promise<void> {
    clearTimeout(this.#storeTimer);
    this.#storeTimer = undefined;
    const { telemetry, keys, labels } = this.#deps;
    const write = async () => {
      const spans: Span[] = [];
      for (const ended of this.#unstored.splice(0)) {
        const { request, span } = recordOf(ended, { ...this.#options, labels }, keys);
        this.emit({ type: 'request', request });
        spans.push(span);
        await yieldToOthers();
      }
      if (spans.length > 0) await telemetry.write({ spans, logs: [] });
    };
    return (this.#storing = this.#storing.then(write).catch((error: unknown) => this.#warn(error)));
  }

  #showCalls(answer: Part[]): void {
    for (const part of answer) {
      if (part.type !== 'tool_call') continue;
      const { id, name, input } = part;
      const shownAs = id ?? `call-${this.#toolCount++}`;
      this.#unanswered.push({ id, name, shownAs });
      this.emit({ type: 'tool', update: { id: shownAs, name, input } });
    }
  }

  /** A tool's result shows in the next request. Gemini's calls may have no ids, and are then matched by name. */
  #showResults({ body }: WireCall): void {
    if (this.#unanswered.length === 0) return;
    const { messages } = readRequest(body);
    const results = messages
      .slice(messages.findLastIndex(({ role }) => role === 'assistant') + 1)
      .flatMap(({ parts }) => parts.filter((part) => part.type === 'tool_result'));
    this.#unanswered = this.#unanswered.filter((call) => {
      const at = results.findIndex(({ id, name }) => (call.id && id ? id === call.id : name === call.name));
      if (at === -1) return true;
      const result = results.splice(at, 1)[0]!;
      const output = this.#deps.keys.removeFromJson(result.output);
      const ending: Partial<ToolUpdate> = result.isError
        ? { status: 'failed', error: toText(output) }
        : { status: 'completed' };
      this.emit({ type: 'tool', update: { ...ending, id: call.shownAs, output } });
      return false;
    });
  }

  #emitUsage(): void {
    const calls = [...this.#spent];
    if (calls.length === 0) return;
    const sum = (key: keyof Usage) => sumKnown(calls.map(({ usage }) => usage[key] ?? null));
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
