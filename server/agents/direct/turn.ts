import type { Message, Part, Usage } from '../../../src/lib/protocol/conversation.js';
import type { Span } from '../../../src/lib/protocol/records.js';
import type { ModelRequest, RequestDifference, RequestPart } from '../../../src/lib/protocol/request.js';
import { messageOf } from '../../util/errors.js';
import { withRetry } from '../../util/retry.js';
import type { TelemetryStore } from '../../store/telemetry-store.js';
import { textOf } from '../../telemetry/content/parts.js';
import type { AgentEvent, OpenRequest, TurnRequest } from '../agent.js';
import { ArmFailure } from '../failures.js';
import { unavailable } from '../../util/failures.js';
import type { TurnWatch } from '../limits.js';
import type { TextRequest } from '../../providers/generate.js';
import type { Connection } from '../../providers/connection.js';
import { fitRequest } from '../../providers/fitting/index.js';
import { ModelCall, ModelOutputError } from '../../providers/model-call.js';
import type { Signatures } from '../../providers/signatures.js';
import { allTurns, type RecordedStep } from '../../telemetry/recording.js';
import { applyVariant, keepsTool } from '../apply-variant.js';
import { answerTool } from './answer-tool.js';
import type { AgentFlow, Position } from './flow.js';
import type { History, OwnTurn } from './history.js';
import { toolsCalledIn } from './messages.js';
import { checkOutput } from './output-schema.js';
import { RecordedResults } from './recorded-results.js';
import { answerIn, isAnswerCall } from './text-tools.js';
import { TurnTrace } from './trace.js';

/** A turn may make this many model calls, or twice as many as it did in the recording if that is more. */
export const MAX_MODEL_CALLS = 30;

/** What all of an arm's turns share. */
export interface ArmContext {
  opened: OpenRequest;
  flow: AgentFlow;
  history: History;
  /** The tool call or result with the same value in the recorded requests, if there is one. */
  asRecorded(part: Part): RequestPart | undefined;
  /** Connects to `model`, or by default to the model of the recorded step. */
  connect(step: RecordedStep, model: string | undefined): Promise<Connection>;
  simulate(step: RecordedStep, request: TextRequest): Promise<string>;
  telemetry: Pick<TelemetryStore, 'write'>;
}

function addUsage(total: Usage | null, usage: Usage): Usage {
  const sum = { ...usage };
  for (const key of Object.keys(sum) as (keyof Usage)[]) {
    if (total?.[key] != null) sum[key] = total[key] + (usage[key] ?? 0);
  }
  return sum;
}

/** One attempt at one turn: calls the model and answers its tool calls, for as long as the recorded agent would. */
export class TurnReplay {
  readonly #trace: TurnTrace;
  readonly #signatures: Signatures = new WeakMap();
  readonly #results: RecordedResults;
  readonly #own: OwnTurn;
  #usage: Usage | null = null;
  #toolCalls = 0;
  /** How many messages there were when each kind of text last streamed. */
  readonly #streamedAt: { text?: number; reasoning?: number } = {};
  readonly #arm: ArmContext;
  readonly #turn: TurnRequest;
  readonly #watch: TurnWatch;

  constructor(sessionId: string, arm: ArmContext, turn: TurnRequest, watch: TurnWatch) {
    this.#arm = arm;
    this.#turn = turn;
    this.#watch = watch;
    const { runId, arm: name, recording } = arm.opened;
    this.#trace = new TurnTrace(sessionId, { 'lockstep.run.id': runId, 'lockstep.arm': name });
    this.#results = new RecordedResults(allTurns(recording), Math.min(turn.turn, recording.turns.length));
    this.#own = { turn: turn.turn, text: turn.text, messages: [], positions: [] };
  }

  async play(): Promise<Message[]> {
    const { flow, history, connect } = this.#arm;
    const { recording, config, overrides } = this.#arm.opened;
    const { turn } = this.#turn;
    const isTyped = turn >= recording.turns.length;
    const ownHistory = config.history !== 'recorded';
    // A typed message follows the answer that the person read, which is the arm's own in either mode.
    const followed = this.#turn.history.filter(
      (played) => ownHistory || (isTyped && played.turn >= recording.turns.length - 1),
    );
    const { positions, last } = flow.retrace(followed);
    const earlier = followed.map((played) => ({ ...played, positions: positions.get(played)! }));
    const cap = Math.max(MAX_MODEL_CALLS, 2 * (recording.turns[turn]?.modelCalls.length ?? 0));

    this.#turn.emit({ type: 'trace', traceId: this.#trace.id });
    let position: Position | null = flow.start(turn, last);
    for (let calls = 1; position; calls++) {
      this.#watch.signal.throwIfAborted();
      if (!isTyped && flow.isDetour(position)) this.#warnOfDetour(position.setup);
      const { request } = applyVariant(
        history.requestAt(position, this.#own, earlier, ownHistory),
        overrides,
      );
      const connection = await connect(position.setup, overrides.model);
      const fitted = fitRequest(request, connection.ref);
      this.#warnOfDrops(fitted.differences);
      const answer = await this.#callModel(connection, request);
      this.#own.messages.push({ role: 'assistant', parts: answer });
      this.#own.positions.push(position);
      await this.#answerTools(answer, request, position.setup);
      // A model that was not told of the format cannot break it.
      await this.#checkFormat(
        answer,
        fitted.request.responseFormat ?? (fitted.answerTool ? request.responseFormat : undefined),
      );
      position = this.#takeAnswerCall(answer, request) ? null : flow.next(position, answer, isTyped);
      if (position && calls === cap) {
        throw new ArmFailure(
          `${connection.name} was still calling tools after ${cap} model calls in one turn.`,
        );
      }
    }
    return this.#own.messages;
  }

  /** Ends the turn if the model gave its answer through a tool, and returns whether it did. */
  #takeAnswerCall(reply: Part[], request: ModelRequest): boolean {
    const answer = answerIn(reply, request);
    if (!answer) return false;
    const { id, name, text } = answer;
    this.#own.messages.push({
      role: 'tool',
      parts: [{ type: 'tool_result', id, name, output: text, isError: false }],
    });
    this.#stream({ type: 'text', text });
    this.#own.messages.push({ role: 'assistant', parts: [{ type: 'text', text }] });
    return true;
  }

  #warnOfDetour(setup: RecordedStep): void {
    const text = `This arm is with ${setup.agent ?? 'another agent'}, where the original was not. It has the prompt and tools that this agent had in another turn.`;
    this.#turn.emit({ type: 'warning', text });
  }

  /** With the arm's own messages in it, a request can lose something that the forecast did not list. */
  #warnOfDrops(differences: RequestDifference[]): void {
    for (const { kind, message } of differences) {
      const isListed = this.#arm.opened.differences?.some((listed) => listed.message === message);
      if (kind === 'dropped' && !isListed) this.#turn.emit({ type: 'warning', text: message });
    }
  }

  async #callModel(connection: Connection, request: ModelRequest): Promise<Part[]> {
    const call = new ModelCall({
      connection,
      emit: (event) => this.#stream(event),
      watch: this.#watch,
      signatures: this.#signatures,
    });
    let failure: string | null = null;
    try {
      await call.run(request);
    } catch (error) {
      failure = messageOf(error);
      throw error instanceof ModelOutputError ? new ArmFailure(failure) : error;
    } finally {
      if (call.usage)
        this.#turn.emit({ type: 'usage', usage: (this.#usage = addUsage(this.#usage, call.usage)) });
      await this.#record([this.#trace.modelSpan(connection.ref, request, call, failure)]);
    }
    return call.parts;
  }

  async #checkFormat(answer: Part[], format: ModelRequest['responseFormat']): Promise<void> {
    if (!format || toolsCalledIn(answer).length > 0) return;
    const check = await checkOutput(textOf(answer) ?? '', format);
    if (check && 'broken' in check) {
      this.#turn.emit({
        type: 'warning',
        text: `The answer breaks its output schema: ${check.broken}.`,
        brokeSchema: true,
      });
    } else if (check) {
      this.#turn.emit({
        type: 'warning',
        text: `The answer could not be checked against its output schema: ${check.unchecked}`,
      });
    }
  }

  async #answerTools(answer: Part[], request: ModelRequest, step: RecordedStep): Promise<void> {
    const { flow, opened, simulate, asRecorded } = this.#arm;
    // The original may have got a result for a tool that its request does not list.
    const unlisted = toolsCalledIn(step.answer).filter((name) => keepsTool(opened.overrides, name));
    const answering = {
      offered: [...request.tools, ...unlisted.map((name) => ({ name }))],
      results: this.#results,
      onMiss: opened.config.onToolMiss ?? 'error',
      ask: (question: Parameters<TurnRequest['ask']>[0]) =>
        this.#watch.pauseDuring(() => this.#turn.ask(question)),
      simulate: (asked: TextRequest) =>
        this.#untimed(() =>
          this.#watch.pauseDuring(() => simulate(step, { ...asked, signal: this.#watch.signal })),
        ),
    };
    const spans: Span[] = [];
    try {
      for (const call of answer.filter((part) => part.type === 'tool_call')) {
        // Some providers give several calls one id.
        const id = `call-${this.#toolCalls++}`;
        const { name, input } = call;
        const startedAt = Date.now();
        const [repeated, attached] = [asRecorded(call), this.#signatures.get(call)];
        if (repeated && attached) attached.exactText = repeated.exactText;
        const isAnswer = isAnswerCall(call, request);
        const isFinal = isAnswer || flow.isFinalTool(name);
        const status = isFinal ? 'completed' : 'running';
        this.#turn.emit({
          type: 'tool',
          update: { id, name, input, status, source: isAnswer ? 'live' : 'missed' },
        });
        if (isFinal) continue;
        const answered = await answerTool(name, input, answering);
        const { output, error, source } = answered;
        const outcome =
          error === null ? { status: 'completed' as const } : { status: 'failed' as const, error };
        this.#turn.emit({ type: 'tool', update: { id, output, source, ...outcome } });
        const result = { type: 'tool_result', id: call.id, name, output, isError: error !== null } as const;
        const text = asRecorded(result)?.exactText;
        this.#own.messages.push({
          role: 'tool',
          parts: [text ? Object.assign({ exactText: text }, result) : result],
        });
        spans.push(this.#trace.toolSpan(call, answered, startedAt));
      }
    } finally {
      if (spans.length > 0) await this.#record(spans);
    }
  }

  /** Each call's text starts a new paragraph, as in the recording's transcript. */
  #stream(event: AgentEvent): void {
    if (event.type !== 'text' && event.type !== 'reasoning') return this.#turn.emit(event);
    const { length } = this.#own.messages;
    const continues = (this.#streamedAt[event.type] ?? length) === length;
    this.#streamedAt[event.type] = length;
    this.#turn.emit(continues ? event : { ...event, text: `\n\n${event.text}` });
  }

  /** Runs Lockstep's own work, and leaves its time out of the arm's duration. */
  async #untimed<T>(work: () => Promise<T>): Promise<T> {
    const since = performance.now();
    try {
      return await work();
    } finally {
      this.#turn.emit({ type: 'waited', ms: performance.now() - since });
    }
  }

  async #record(spans: Span[]): Promise<void> {
    const write = () => this.#arm.telemetry.write({ spans, logs: [] });
    // The call has been paid for, so the turn waits out an outage of the database.
    await this.#untimed(() => withRetry("A replay's trace", write, this.#watch.signal)).catch(
      (error: unknown) => {
        throw unavailable(`The replay's trace could not be saved: ${messageOf(error)}`);
      },
    );
    this.#watch.resetStall();
  }
}
