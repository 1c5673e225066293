import { isJsonObject, tryParseJson } from '../../../../src/lib/domain/json.js';
import type { JsonObject } from '../../../../src/lib/protocol/json.js';
import { pick } from '../../../telemetry/request/setting-names.js';
import { textOf } from '../../otlp/decode/json-values.js';
import { SPAN_ID_BYTES } from '../../otlp/decode/values.js';
import type { Format, Reading } from '../reading.js';
import { addSpan } from './exported-span.js';
import { objectIn, objectsIn, prefixed } from './fields.js';
import { flatId, flatSpan } from './flat-spans.js';
import { addScore } from './score-fields.js';

const isTrace = ({ info }: JsonObject) =>
  isJsonObject(info) && ('trace_metadata' in info || 'request_metadata' in info || 'trace_location' in info);
/** A row of what `search_traces` returns. */
const isRow = (record: JsonObject) =>
  'spans' in record && ('trace_metadata' in record || 'request_metadata' in record);

/** MLflow writes every value as JSON, also those of other libraries' spans. Its own are read in that form. */
const decoded = (attributes: JsonObject): JsonObject =>
  Object.fromEntries(
    Object.entries(attributes).map(([key, value]) => {
      const isEncoded = typeof value === 'string' && !key.startsWith('mlflow.') && !/^[[{]/.test(value);
      return [key, isEncoded ? (tryParseJson(value) ?? value) : value];
    }),
  );

function readAssessment(assessment: JsonObject, traceId: string, reading: Reading): void {
  const value = objectIn(assessment.feedback).value ?? null;
  if (assessment.valid === false)
    return reading.findings.leaveOut("MLflow's assessments that were overridden");
  if (value === null) return reading.findings.leaveOut("MLflow's expectations, and feedback with no value");
  const spanId = flatId(assessment.span_id, SPAN_ID_BYTES) || undefined;
  const name = textOf(assessment.assessment_name ?? assessment.name);
  const comment = textOf(assessment.rationale) || undefined;
  addScore(reading, { name, value, comment }, { traceId, spanId }, assessment.assessment_id);
}

export const mlflow: Format = {
  name: 'MLflow',
  matches: (record) => isTrace(record) || isRow(record),
  read(record, reading) {
    const trace = [record, objectIn(record.trace)].find(isTrace);
    const info = trace ? objectIn(trace.info) : record;
    const metadata = objectIn(info.trace_metadata ?? info.request_metadata);
    const own = pick({ ...objectIn(info.tags), ...metadata }, (key) => !key.startsWith('mlflow.'));
    const shared = {
      ...prefixed('metadata.', own),
      'session.id': metadata['mlflow.trace.session'] ?? null,
      'user.id': metadata['mlflow.trace.user'] ?? null,
    };
    const records = objectsIn(trace ? objectIn(trace.data).spans : record.spans);
    if (records.length === 0) {
      reading.findings.leaveOut('Traces without their spans');
      reading.warnOnce('This trace has no spans that can be read. Export it with them, as JSON.');
    }
    const spans = records.map((span) =>
      addSpan(reading, textOf(span.name), () =>
        flatSpan('mlflow', span, reading, (attributes) => ({ ...shared, ...decoded(attributes) })),
      ),
    );
    const traceId = spans.find(Boolean)?.trace_id;
    if (traceId)
      for (const assessment of objectsIn(info.assessments)) readAssessment(assessment, traceId, reading);
  },
};
