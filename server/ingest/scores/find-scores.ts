import type { Attributes, Batch, LogRecord, Span } from '../../../src/lib/protocol/records.js';
import type { FoundScores } from '../../store/telemetry-store.js';
import { asId, asNumber, asObject, type MaybeJson } from '../../telemetry/content/values.js';
import { eventName } from '../../telemetry/dialects/dialect.js';
import { fingerprint } from '../../telemetry/fingerprint.js';
import { sessionNamedBy, type ReadOptions } from '../../telemetry/trace/session-ids.js';

const EVALUATION_EVENT = 'gen_ai.evaluation.result';
const ANNOTATION_RESULT =
  /^((trace\.|session\.)?(?:annotations\.\d+\.annotation|evaluations\.\d+\.evaluation))\./;

interface Target {
  sessionId?: string;
  traceId?: string;
  spanId?: string;
  responseId?: string;
}

/** Both conventions allow a number, a label or both. Whatever is wrong is left as it is, to be refused by name. */
function resultOf(name: MaybeJson, number: MaybeJson, label: MaybeJson, comment: MaybeJson) {
  const text = label === '' ? undefined : (asId(label) ?? label);
  if (number == null || typeof number === 'boolean') return { name, value: number ?? text, comment };
  return { name, value: asNumber(number) ?? Number.NaN, label: text, comment };
}

const eventResult = (attributes: Attributes) =>
  resultOf(
    attributes['gen_ai.evaluation.name'],
    attributes['gen_ai.evaluation.score.value'],
    attributes['gen_ai.evaluation.score.label'],
    attributes['gen_ai.evaluation.explanation'],
  );

/** A span that has ended cannot be changed, so later feedback comes on a span of its own, with one link to it. */
function judgedSpan(span: Span): Target {
  const kind = span.attributes['openinference.span.kind'] ?? span.attributes['gen_ai.operation.name'];
  const isCarrier = span.links.length === 1 && (kind === undefined || /^eval/i.test(asId(kind) ?? ''));
  const { trace_id, span_id } = isCarrier ? span.links[0]! : span;
  return { traceId: trace_id, spanId: span_id };
}

function annotationsOf(span: Span, options: ReadOptions): object[] {
  const scopes = new Map<string, string | undefined>();
  for (const key in span.attributes) {
    const [, prefix, scope] = ANNOTATION_RESULT.exec(key) ?? [];
    if (prefix) scopes.set(prefix, scope);
  }
  return Array.from(scopes, ([prefix, scope]) => {
    const field = (name: string) => span.attributes[`${prefix}.${name}`];
    const { traceId, spanId } = judgedSpan(span);
    const sessionId = scope === 'session.' ? sessionNamedBy(span, options) : undefined;
    const target: Target = sessionId ? { sessionId } : { traceId, spanId: scope ? undefined : spanId };
    const identifier = asId(field('identifier'));
    return {
      ...target,
      ...resultOf(field('name'), field('score'), field('label'), field('explanation')),
      key: identifier && fingerprint(JSON.stringify(target), asId(field('name')) ?? '', identifier),
    };
  });
}

function evaluationOf(log: LogRecord, options: ReadOptions): object {
  // Some libraries put an event's fields in its body.
  const attributes = { ...asObject(log.body), ...log.attributes };
  const target: Target = {
    sessionId: sessionNamedBy(log, options),
    traceId: log.trace_id ?? undefined,
    spanId: (log.trace_id && log.span_id) ?? undefined,
    responseId: asId(attributes['gen_ai.response.id']),
  };
  return { ...target, ...eventResult(attributes) };
}

/** Finds the evaluation events and OpenInference annotations of a batch. They are checked when they are stored. */
export function findScores({ spans, logs }: Batch, options: ReadOptions): FoundScores | undefined {
  const otel = [
    ...spans.flatMap((span) =>
      span.events
        .filter(({ name }) => name === EVALUATION_EVENT)
        .map(({ attributes }) => ({ ...judgedSpan(span), ...eventResult(attributes) })),
    ),
    ...logs.filter((log) => eventName(log) === EVALUATION_EVENT).map((log) => evaluationOf(log, options)),
  ];
  const openinference = spans.flatMap((span) => annotationsOf(span, options));
  return otel.length + openinference.length > 0 ? { otel, openinference } : undefined;
}
