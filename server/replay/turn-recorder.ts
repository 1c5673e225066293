import type { OverrideReport } from '../../src/lib/protocol/agents.js';
import type { Measures, Usage } from '../../src/lib/protocol/conversation.js';
import { sumKnown } from '../../src/lib/domain/measures.js';
import type { ArmToolCall } from '../../src/lib/protocol/run.js';
import type { AgentEvent, ToolUpdate } from '../agents/agent.js';
import { ArmFailure } from '../agents/failures.js';
import type { Attempt } from '../store/run-store.js';
import type { ActiveRun } from './active-run.js';

export const MAX_TURN_CHARS = 5_000_000;
export const MAX_TURN_TOOL_CALLS = 1000;

const ENDS_IN_HIGH_SURROGATE = /[\ud800-\udbff]$/;

const nowInNanos = () => `${Date.now()}000000`;

function newToolCall(id: string, outputOffset: number): ArmToolCall {
  return {
    id,
    name: 'tool',
    input: null,
    output: null,
    error: null,
    status: 'running',
    source: 'live',
    clipped: false,
    outputOffset,
    startTimeUnixNano: nowInNanos(),
    endTimeUnixNano: null,
    spanId: null,
  };
}

/** Turns one attempt's stream of agent events into its transcript and measures. */
export class TurnRecorder {
  readonly #run: ActiveRun;
  readonly #attempt: Attempt;
  /** The first half of a surrogate pair, held back until the second arrives. */
  readonly #held = { output: '', reasoning: '' };
  #spent: Extract<AgentEvent, { type: 'usage' }> | null = null;
  #reports: OverrideReport[] = [];
  #startedAt = performance.now();
  #firstTokenMs: number | null = null;
  #durationMs: number | null = null;

  constructor(run: ActiveRun, attempt: Attempt) {
    this.#run = run;
    this.#attempt = attempt;
  }

  /** Throws an `ArmFailure` once the turn passes a limit. */
  record(event: AgentEvent): void {
    const { turn } = this.#attempt;
    // Tokens were spent and requests were made, even if the turn has been cancelled since.
    if (event.type === 'usage') this.#spent = event;
    else if (event.type === 'overrides') this.#reports = event.reports;
    else if (event.type === 'request') this.#run.addRequest(this.#attempt, event.request);
    else if (event.type === 'waited') this.#startedAt += event.ms;
    else if (turn.status !== 'streaming') return;
    else if (event.type === 'text') this.#append('output', event.text);
    else if (event.type === 'reasoning') this.#append('reasoning', event.text);
    else {
      if (event.type === 'tool') this.#upsertTool(event.update);
      if (event.type === 'trace') turn.traceId = event.traceId;
      if (event.type === 'plan') turn.plan = event.entries;
      if (event.type === 'notice') turn.notice = event.text;
      if (event.type === 'warning') turn.warnings = [...new Set([...(turn.warnings ?? []), event.text])];
      if (event.type === 'warning' && event.brokeSchema) turn.brokeSchema = true;
      this.#run.publishStreamed(this.#attempt);
    }
  }

  /** Stops the clock while a person answers a question, since that wait is not the agent's. */
  async untimed<T>(waiting: Promise<T>): Promise<T> {
    const since = performance.now();
    const before = this.#startedAt;
    try {
      return await waiting;
    } finally {
      // Questions can overlap, and the time that they share must be subtracted only once.
      this.#startedAt = Math.max(this.#startedAt, before + performance.now() - since);
    }
  }

  stop(): void {
    for (const field of ['output', 'reasoning'] as const) this.#release(field, this.#held[field]);
    this.#durationMs = this.#elapsedMs();
  }

  /** Adds the stream's times and usage to `known`, which telemetry may have filled. The larger token count wins. */
  measures(known: Measures, price: (usage: Usage, model: string | null) => number | null): Measures {
    const timed = { ...known, durationMs: this.#durationMs, timeToFirstTokenMs: this.#firstTokenMs };
    if (!this.#spent) return timed;
    const { usage, calls = [{ model: null, usage }] } = this.#spent;
    const costs = calls.map((call) => price(call.usage, call.model));
    const { inputTokens, cachedInputTokens, outputTokens } = usage;
    const totalTokens = sumKnown([inputTokens, outputTokens]);
    if ((known.totalTokens ?? -1) >= (totalTokens ?? -1)) return timed;
    return {
      ...timed,
      inputTokens,
      cachedInputTokens,
      outputTokens,
      totalTokens,
      estimatedCost: sumKnown(costs),
      partial: inputTokens === null || outputTokens === null,
      partialCost: costs.includes(null) && sumKnown(costs) !== null,
    };
  }

  /** The arm's reports, with what this turn has shown of them. */
  overrides(known: OverrideReport[]): OverrideReport[] {
    return [...new Map([...known, ...this.#reports].map((report) => [report.dimension, report])).values()];
  }

  #elapsedMs(): number {
    // A wait is reported after the fact and rounded, so it may be a little longer than the time that passed.
    return Math.max(this.#firstTokenMs ?? 0, Math.round(performance.now() - this.#startedAt));
  }

  #append(field: 'output' | 'reasoning', text: string): void {
    if (!text) return;
    this.#firstTokenMs ??= this.#elapsedMs();
    const { output, reasoning } = this.#attempt.turn;
    const pending = this.#held[field] + text;
    if (output.length + reasoning.length + pending.length > MAX_TURN_CHARS) {
      throw new ArmFailure(`The agent sent more than ${MAX_TURN_CHARS} characters in one turn.`);
    }
    // Yjs corrupts an emoji that is appended in two halves.
    const ready = ENDS_IN_HIGH_SURROGATE.test(pending) ? pending.length - 1 : pending.length;
    this.#held[field] = pending.slice(ready);
    this.#release(field, pending.slice(0, ready));
  }

  #release(field: 'output' | 'reasoning', text: string): void {
    if (text && this.#attempt.turn.status === 'streaming') {
      this.#run.appendText(this.#attempt, field, text.toWellFormed());
    }
  }

  #upsertTool(update: ToolUpdate): void {
    const { turn } = this.#attempt;
    const found = turn.toolCalls.findIndex(({ id }) => id === update.id);
    const index = found === -1 ? turn.toolCalls.length : found;
    if (index === MAX_TURN_TOOL_CALLS) {
      throw new ArmFailure(`The agent made more than ${MAX_TURN_TOOL_CALLS} tool calls in one turn.`);
    }
    const given = Object.fromEntries(Object.entries(update).filter(([, value]) => value !== undefined));
    const call: ArmToolCall = {
      ...(turn.toolCalls[index] ?? newToolCall(update.id, turn.output.length)),
      ...given,
    };
    if (call.status !== 'running') call.endTimeUnixNano ??= nowInNanos();
    turn.toolCalls = turn.toolCalls.toSpliced(index, 1, call);
    turn.metrics = {
      ...turn.metrics,
      toolCallCount: Math.max(turn.metrics.toolCallCount, turn.toolCalls.length),
    };
  }
}
