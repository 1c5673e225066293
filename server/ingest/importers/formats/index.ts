import type { JsonObject } from '../../../../src/lib/protocol/json.js';
import { readJsonRequest, signalsIn } from '../../otlp/decode/json.js';
import type { Format } from '../reading.js';
import { braintrust } from './braintrust.js';
import { claudeCode, claudeCodeBookkeeping } from './claude-code.js';
import { codex, codexBookkeeping } from './codex.js';
import { conversation, messageRow } from './conversation.js';
import { exchange } from './exchanges.js';
import { flatSpans, phoenix, phoenixAnnotation, phoenixOutline, pythonConsole } from './flat-spans.js';
import { isJaegerTrace, readJaegerTrace } from './jaeger.js';
import { langfuse } from './langfuse.js';
import { langSmith, langSmithFeedback } from './langsmith.js';
import { isMessageList } from './message-items.js';
import { mlflow } from './mlflow.js';

const otlp: Format = {
  matches: (record) => signalsIn(record).length > 0 || 'resourceMetrics' in record,
  read(record, { out, findings }) {
    findings.formats.add('batches' in record ? 'Tempo' : 'OTLP');
    for (const signal of signalsIn(record)) readJsonRequest(record, signal, out);
    if (Array.isArray(record.resourceMetrics))
      findings.leaveOut('Batches of metrics', record.resourceMetrics.length);
  },
};

const jaeger: Format = {
  name: 'Jaeger',
  matches: isJaegerTrace,
  read: (record, { out }) => readJaegerTrace(record, out),
};

/** The formats with keys of their own come first. Any of them may hold messages, or an input and an output. */
const FORMATS: readonly Format[] = [
  otlp,
  jaeger,
  claudeCode,
  codex,
  mlflow,
  langSmith,
  langSmithFeedback,
  braintrust,
  phoenixAnnotation,
  phoenixOutline,
  phoenix,
  pythonConsole,
  langfuse,
  flatSpans,
  messageRow,
  exchange,
  conversation,
];

/** A record with a list of `messages` is a conversation, whatever fields of a span or a log it also has. */
const WITH_MESSAGES: readonly Format[] = [otlp, jaeger, messageRow, exchange, conversation];

export const formatOf = (record: JsonObject): Format | undefined =>
  (isMessageList(record.messages) ? WITH_MESSAGES : FORMATS).find((format) => format.matches(record));

/** Tried when a record is in no format and wraps none. */
export const BOOKKEEPING: readonly Format[] = [claudeCodeBookkeeping, codexBookkeeping];
