import { isUntimedWork } from '../../../src/lib/domain/clock.js';
import {
  addKnown,
  addMeasures,
  noMeasures,
  totalOf,
  type MeasureSum,
} from '../../../src/lib/domain/measures.js';
import { failureOf } from '../../../src/lib/domain/tool-failures.js';
import type { ModelCall, Session, ToolCall, Turn } from '../../../src/lib/protocol/conversation.js';
import type { SessionRow } from '../../../src/lib/protocol/telemetry.js';
import { countLatencies, noCalls, type Labels, type ModelCalls } from '../aggregates/calls.js';
import { clip } from '../search/snippets.js';
import { countGaps, describeGaps, noGaps, type GapCounts } from './content-gaps.js';
import type { TurnDraft } from './draft.js';
import { addConversationCall, type AgentSummary, type Origin } from './main-call.js';
import { largeOf } from './stand-ins.js';
import type { TraceSummary } from './trace-summary.js';

const FIRST_MESSAGE_LENGTH = 300;

export type SessionHead = Omit<Session, 'turns' | 'trimmed'>;

/** What the list, the filters and the overview know of a session. */
export interface SessionListing {
  row: SessionRow;
  labels: Required<Labels>;
  calls: ModelCalls[];
}

/** What explains a session's cost. */
export interface CostNotes {
  serviceTiers: string[];
  /** The first call that has usage and no price. */
  unpriced?: Pick<ModelCall, 'model' | 'serviceTier'>;
  /** Tokens that only a total held, by what they were counted as. */
  inferredTokens: { reasoning: number; cached: number };
}

/** A summary as JSON. Its size does not grow with the number of turns. */
export interface SavedSummary {
  agent: AgentSummary;
  measures: MeasureSum;
  gaps: GapCounts;
  costNotes: CostNotes;
  firstMessage: string | null;
  errors: number;
  likelyErrors: number;
  hasUntimedWork: boolean;
  /** Some turn has an answer and no recorded call. */
  hasUnseenCalls: boolean;
  models: ModelCalls[];
  tools: string[];
}

const nothingYet = (): SavedSummary => ({
  agent: {},
  measures: noMeasures(),
  gaps: noGaps(),
  costNotes: { serviceTiers: [], inferredTokens: { reasoning: 0, cached: 0 } },
  firstMessage: null,
  errors: 0,
  likelyErrors: 0,
  hasUntimedWork: false,
  hasUnseenCalls: false,
  models: [],
  tools: [],
});

const distinct = (values: (string | null | undefined)[]): string[] => [
  ...new Set(values.flatMap((value) => (value ? [value.toWellFormed()] : []))),
];

const likelyFailed = (call: ToolCall): boolean => {
  const large = largeOf(call.output);
  return call.error === null && (large ? large.looksFailed === true : failureOf(call) !== null);
};

/** The running summary of a session's turns. It can be saved after any turn, and go on from there. */
export class TurnSummary {
  readonly #state: Omit<SavedSummary, 'models' | 'tools'>;
  readonly #models: Map<string | null, ModelCalls>;
  readonly #tools: Set<string>;

  /** It takes `saved` over, and changes it. */
  constructor({ models, tools, ...state }: SavedSummary = nothingYet()) {
    this.#state = state;
    this.#models = new Map(models.map((calls) => [calls.model, calls]));
    this.#tools = new Set(tools);
  }

  get turnCount(): number {
    return this.#state.gaps.turns;
  }

  get hasSeveralAgents(): boolean {
    return this.#state.agent.hasSeveralAgents ?? false;
  }

  get costNotes(): CostNotes {
    return this.#state.costNotes;
  }

  /** Adds the next turn, and returns whether anything in it failed or likely failed. */
  add(turn: Turn, draft: TurnDraft, originOf: (traceId: string) => Origin): boolean {
    const state = this.#state;
    for (const call of draft.calls) addConversationCall(state.agent, call, originOf);
    addMeasures(state.measures, turn.metrics);
    countGaps(state.gaps, turn, [...draft.calls, ...draft.otherCalls]);
    state.firstMessage ??= turn.userInput && clip(turn.userInput, FIRST_MESSAGE_LENGTH);
    state.hasUntimedWork ||= isUntimedWork(turn);
    state.hasUnseenCalls ||= turn.modelCalls.length === 0 && turn.llmOutput !== null;
    for (const call of turn.modelCalls) this.#addModelCall(call);
    for (const { name } of turn.toolCalls) this.#tools.add(name);

    // A turn that failed although none of its calls did counts once.
    const failed = [...turn.toolCalls, ...turn.modelCalls].filter((call) => call.error !== null).length;
    const errors = failed || Number(turn.error !== null);
    const likelyErrors = turn.toolCalls.filter(likelyFailed).length;
    state.errors += errors;
    state.likelyErrors += likelyErrors;
    return errors + likelyErrors > 0;
  }

  /** The result shares objects with the summary, so write it out before adding another turn. */
  save(): SavedSummary {
    return { ...this.#state, models: this.#modelCalls(), tools: [...this.#tools] };
  }

  head(sessionId: string, traces: TraceSummary): SessionHead {
    const { agent, measures, gaps } = this.#state;
    const { main } = agent;
    const { firsts } = traces;
    const environment = main?.environment ?? firsts.environment?.value;
    const release = main?.release ?? firsts.release?.value;
    const tools = main?.setup.tools ?? [];
    const metrics = totalOf(measures);
    return {
      sessionId,
      inferred: traces.start !== undefined && !traces.isNamed,
      service: main ? main.service : (firsts.service?.value ?? null),
      userId: firsts.userId?.value ?? null,
      ...(environment && { environment }),
      ...(release && { release }),
      dialects: traces.dialects.toSorted(),
      startTimeUnixNano: traces.start ?? '0',
      endTimeUnixNano: traces.end,
      model: main?.model ?? null,
      provider: main?.provider ?? null,
      systemPrompt: main?.setup.systemPrompt || (agent.firstPrompt ?? null),
      parameters: main?.setup.parameters ?? {},
      tools,
      ...(agent.systemPromptVaries && { systemPromptVaries: true }),
      ...(agent.toolsVary && { toolsVary: true }),
      metrics,
      gaps: describeGaps(gaps, metrics.toolCallCount, tools),
    };
  }

  listing(head: SessionHead): SessionListing {
    const { firstMessage, errors, likelyErrors, hasUntimedWork, hasUnseenCalls } = this.#state;
    const { metrics } = head;
    const calls = this.#modelCalls().map((sum) => ({
      ...sum,
      partial: sum.partial && metrics.partial,
      partialCost: sum.partialCost && metrics.partialCost,
    }));
    // An answer with no recorded call had a cost too. An entry without calls marks the sums as lower bounds.
    if (hasUnseenCalls) calls.push({ model: null, ...noCalls(), partial: true, latencies: [] });
    const labels = {
      service: distinct([head.service]),
      environment: distinct([head.environment]),
      release: distinct([head.release]),
      user: distinct([head.userId]),
      model: distinct([...this.#models.keys()]),
      tool: distinct([...this.#tools]),
    };
    const row: SessionRow = {
      session_id: head.sessionId,
      service_name: head.service,
      user_id: head.userId,
      first_message: firstMessage,
      start_time_unix_nano: head.startTimeUnixNano,
      end_time_unix_nano: head.endTimeUnixNano,
      turn_count: this.turnCount,
      tool_call_count: metrics.toolCallCount,
      error_count: errors + likelyErrors,
      likely_error_count: likelyErrors,
      environment: head.environment,
      release: head.release,
      models: labels.model,
      duration_ms: metrics.durationMs,
      input_tokens: metrics.inputTokens,
      output_tokens: metrics.outputTokens,
      total_tokens: metrics.totalTokens,
      estimated_cost: metrics.estimatedCost,
      partial: metrics.partial,
      partial_cost: metrics.partialCost,
      ...(hasUntimedWork && metrics.durationMs !== null && { partial_duration: true }),
      inferred: head.inferred,
    };
    return { row, labels, calls };
  }

  #modelCalls(): ModelCalls[] {
    return Array.from(this.#models.values(), (sum) => ({ ...sum, latencies: countLatencies(sum.latencies) }));
  }

  #addModelCall({ model, usage, error, estimatedCost, durationMs, refused, serviceTier }: ModelCall): void {
    let sum = this.#models.get(model);
    if (!sum) this.#models.set(model, (sum = { model, ...noCalls(), latencies: [] }));
    sum.calls += 1;
    if (error !== null) sum.errors += 1;
    sum.inputTokens = addKnown(sum.inputTokens, usage?.inputTokens);
    sum.outputTokens = addKnown(sum.outputTokens, usage?.outputTokens);
    sum.cost = addKnown(sum.cost, estimatedCost);
    sum.partial ||= !refused && (usage?.inputTokens == null || usage.outputTokens === null);
    sum.partialCost ||= !refused && estimatedCost === null;
    if (durationMs !== null) sum.latencies.push(Math.round(durationMs * 10) / 10 || durationMs);

    const notes = this.#state.costNotes;
    if (serviceTier && !notes.serviceTiers.includes(serviceTier)) notes.serviceTiers.push(serviceTier);
    if (usage && estimatedCost === null) notes.unpriced ??= { model, serviceTier };
    if (usage?.inferredTokens)
      notes.inferredTokens[usage.reasoningTokens ? 'reasoning' : 'cached'] += usage.inferredTokens;
  }
}
