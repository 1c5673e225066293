import { randomBytes } from 'node:crypto';
import type { Part } from '../../../src/lib/protocol/conversation.js';
import type { Span } from '../../../src/lib/protocol/records.js';
import type { ModelRequest } from '../../../src/lib/protocol/request.js';
import type { ModelRef } from '../../providers/catalogue.js';
import { toText } from '../../telemetry/content/values.js';
import type { ToolAnswer } from './answer-tool.js';
import type { ModelCall } from '../../providers/model-call.js';
import { modelCallAttributes, newSpan, SPAN_KIND, type SpanAttributes } from '../spans.js';

/**
 * One attempt at a turn as spans in the GenAI conventions. They have no parent: a root would be written
 * last, and a crash would leave its children orphans.
 */
export class TurnTrace {
  readonly id = randomBytes(16).toString('hex');
  #latest = 0n;
  readonly #sessionId: string;
  readonly #labels: Record<string, string>;

  constructor(sessionId: string, labels: Record<string, string>) {
    this.#sessionId = sessionId;
    this.#labels = labels;
  }

  modelSpan(ref: ModelRef, request: ModelRequest, call: ModelCall, error: string | null): Span {
    const { parts, usage, responseModel, startedAt, firstOutputAt } = call;
    const answered = { parts, usage, responseModel, startedAt, firstOutputAt, finish: call.finish?.raw };
    const attributes = modelCallAttributes(ref, request, answered);
    return this.#span(`chat ${ref.model}`, SPAN_KIND.client, startedAt, error, attributes);
  }

  toolSpan(call: Part & { type: 'tool_call' }, answer: ToolAnswer, startedAt: number): Span {
    return this.#span(`execute_tool ${call.name}`, SPAN_KIND.internal, startedAt, answer.error, {
      'gen_ai.operation.name': 'execute_tool',
      'gen_ai.tool.name': call.name,
      'gen_ai.tool.call.id': call.id,
      'gen_ai.tool.call.arguments': toText(call.input),
      'gen_ai.tool.call.result': toText(answer.output),
      'lockstep.tool.result_source': answer.source,
    });
  }

  #span(name: string, kind: number, startedAt: number, error: string | null, values: SpanAttributes): Span {
    return newSpan({
      traceId: this.id,
      scope: 'lockstep',
      name,
      kind,
      start: this.#inOrder(startedAt),
      end: this.#inOrder(Date.now()),
      error,
      attributes: { 'gen_ai.conversation.id': this.#sessionId, ...this.#labels, ...values },
    });
  }

  /**
   * Returns strictly increasing times. Several spans can fall within one millisecond, and only their times order
   * them.
   */
  #inOrder(ms: number): bigint {
    const nanos = BigInt(ms) * 1_000_000n;
    this.#latest = nanos > this.#latest ? nanos : this.#latest + 1000n;
    return this.#latest;
  }
}
