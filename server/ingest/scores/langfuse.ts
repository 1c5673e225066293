// The two routes of Langfuse's public API through which its SDKs send scores.
import { randomUUID } from 'node:crypto';
import { isJsonObject, tryParseJson } from '../../../src/lib/domain/json.js';
import type { Json, JsonObject } from '../../../src/lib/protocol/json.js';
import { MAX_SCORES_AT_ONCE } from '../../../src/lib/protocol/score-rules.js';
import type { ScoreSink } from '../../store/score-store.js';
import { asId, asObject, asText } from '../../telemetry/content/values.js';
import { AppError } from '../../util/errors.js';
import { toId as langfuseId } from '../importers/formats/fields.js';
import { MIB } from '../limits.js';
import { SPAN_ID_BYTES, TRACE_ID_BYTES } from '../otlp/decode/values.js';
import { refusalWarnings } from './store-found.js';

export const LANGFUSE_SCORE_PATH = /^\/+api\/public\/(scores|ingestion)\/?$/;
/** The body is parsed on the main thread. The SDKs keep their batches well below this. */
export const MAX_LANGFUSE_BYTES = 8 * MIB;

export const scoresTooLarge = (): AppError =>
  new AppError(
    'too_large',
    `The request holds more than ${MAX_LANGFUSE_BYTES / MIB} MiB. Send fewer scores at once.`,
  );

export interface LangfuseReply {
  status: number;
  body: object;
  /** For the Connect page, since an SDK only logs what was refused. */
  warnings: string[];
}

const ONLY_SCORES =
  'Only scores are taken at /api/public/ingestion. For traces, use a Langfuse SDK that is built on OpenTelemetry.';

function valueOf({ dataType, value, comment }: JsonObject): { value?: Json; comment?: Json } {
  if (dataType === 'BOOLEAN' && (value === 0 || value === 1)) return { value: value === 1, comment };
  // A corrected answer is too long for a label.
  if (dataType === 'CORRECTION' && typeof value === 'string') {
    return { value: 'corrected', comment: [value, asText(comment)].filter(Boolean).join('\n\n') };
  }
  return { value, comment };
}

function toScore(sent: Json | undefined): unknown {
  if (!isJsonObject(sent)) return sent;
  const traceId = langfuseId(sent.traceId, TRACE_ID_BYTES) || undefined;
  return {
    key: asId(sent.id),
    sessionId: asId(sent.sessionId),
    traceId,
    spanId: (traceId && langfuseId(sent.observationId, SPAN_ID_BYTES)) || undefined,
    name: sent.name,
    ...valueOf(sent),
  };
}

function checkCount(items: Json[]): void {
  if (items.length <= MAX_SCORES_AT_ONCE) return;
  throw new AppError('too_large', `Send at most ${MAX_SCORES_AT_ONCE.toLocaleString('en')} scores at once.`);
}

const record = (sink: ScoreSink, sent: (Json | undefined)[]) =>
  sink.record(sent.map(toScore), { source: 'langfuse' });

async function receiveOne(sent: Json, sink: ScoreSink): Promise<LangfuseReply> {
  const id = asId(asObject(sent).id) ?? randomUUID();
  const { refused } = await record(sink, [isJsonObject(sent) ? { ...sent, id } : sent]);
  if (refused[0]) throw new AppError('invalid', refused[0].reason);
  return { status: 200, body: { id }, warnings: [] };
}

async function receiveList(sent: Json[], sink: ScoreSink): Promise<LangfuseReply> {
  checkCount(sent);
  const { stored, refused } = await record(sink, sent);
  if (refused.length === 0) return { status: 202, body: { message: 'Accepted' }, warnings: [] };
  const errors = refused.map(({ reason }) => ({ message: reason }));
  return {
    status: 207,
    body: { accepted: stored, rejected: refused.length, errors },
    warnings: refusalWarnings(refused),
  };
}

async function receiveEvents(sent: Json, sink: ScoreSink): Promise<LangfuseReply> {
  const { batch } = asObject(sent);
  if (!Array.isArray(batch)) throw new AppError('invalid', 'The body needs a list of events under "batch".');
  checkCount(batch);
  const events = batch.map((event) => asObject(event));
  const scores = events.filter(({ type }) => type === 'score-create');
  const others = events.filter(({ type }) => type !== 'score-create');
  const { ids, refused } = await record(
    sink,
    scores.map(({ body }) => body),
  );
  const idOf = (event?: JsonObject) => asId(event?.id) ?? 'unknown';
  const body = {
    successes: scores.filter((_, at) => ids[at]).map((event) => ({ id: idOf(event), status: 201 })),
    errors: [
      ...refused.map(({ index, reason }) => ({ id: idOf(scores[index]), status: 400, message: reason })),
      ...others.map((event) => ({ id: idOf(event), status: 400, message: ONLY_SCORES })),
    ],
  };
  return {
    status: 207,
    body,
    warnings: [...refusalWarnings(refused), ...(others.length ? [ONLY_SCORES] : [])],
  };
}

/** Stores the scores of one request, and answers as Langfuse does. Throws if it refuses the whole request. */
export function receiveLangfuseScores(path: string, bytes: Buffer, sink: ScoreSink): Promise<LangfuseReply> {
  const sent = tryParseJson(bytes.toString());
  if (sent === undefined) throw new AppError('invalid', 'The body is not JSON.');
  if (LANGFUSE_SCORE_PATH.exec(path)?.[1] === 'ingestion') return receiveEvents(sent, sink);
  return Array.isArray(sent) ? receiveList(sent, sink) : receiveOne(sent, sink);
}
