import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import { tryParseJson } from '../../../src/lib/domain/json.js';
import type { Json, JsonObject } from '../../../src/lib/protocol/json.js';
import type { LogRecord, Span } from '../../../src/lib/protocol/records.js';
import type { RedactionPreview } from '../../../src/lib/protocol/settings-view.js';
import type { Settings } from '../../../src/lib/protocol/settings.js';
import { sessionQuery } from '../../../src/lib/protocol/telemetry.js';
import { keysIn } from '../../redaction/keys.js';
import { createRedactor, redactorFor } from '../../redaction/redactor.js';
import type { TelemetryStore } from '../../store/telemetry-store.js';
import { toText } from '../../telemetry/content/values.js';

const SESSIONS = 50;
const SAMPLE_CHARS = 2_000_000;
const EXAMPLES = 5;
const CONTEXT_CHARS = 40;

type Telemetry = Pick<TelemetryStore, 'sessions' | 'records'>;
type Field = [key: string, value: Json];

function fieldsOf(record: Span | LogRecord): Field[] {
  const own: JsonObject[] =
    'body' in record
      ? [{ '(body)': record.body }]
      : [
          { '(name)': record.name, '(status)': record.status_message },
          ...[...record.events, ...record.links].map(({ attributes }) => attributes),
        ];
  return [record.attributes, record.resource_attributes, ...own].flatMap((each) => Object.entries(each));
}

/** The fields of each record of the latest sessions, newest first, until the sample is full. */
async function sample(telemetry: Telemetry): Promise<Field[][]> {
  const records: Field[][] = [];
  let room = SAMPLE_CHARS;
  for (const { session_id } of await telemetry.sessions(sessionQuery.parse({ limit: SESSIONS }))) {
    for await (const { spans, logs } of telemetry.records([session_id])) {
      for (const fields of [...spans, ...logs].map(fieldsOf)) {
        const size = fields.reduce((sum, [key, value]) => sum + key.length + toText(value).length, 0);
        // One huge record must not use up the sample.
        if (size > SAMPLE_CHARS / 4) continue;
        if ((room -= size) < 0) return records;
        records.push(fields);
      }
    }
  }
  return records;
}

/** Both texts from a little before their first difference. */
function aroundChange(before: string, after: string): { before: string; after: string } {
  let at = 0;
  while (at < before.length && before[at] === after[at]) at++;
  const start = Math.max(0, at - CONTEXT_CHARS);
  const end = at + 2 * CONTEXT_CHARS;
  const cut = (text: string) =>
    `${start > 0 ? '…' : ''}${text.slice(start, end)}${text.length > end ? '…' : ''}`;
  return { before: cut(before), after: cut(after) };
}

/** Tries each rule by itself, so that one which matches nothing, or too much, stands out. */
export async function previewRedaction(telemetry: Telemetry, settings: Settings): Promise<RedactionPreview> {
  const { keys = [], patterns = [] } = settings.redact ?? {};
  // This refuses a bad pattern by its position in the whole list.
  await createRedactor({ patterns });
  const records = await sample(telemetry);
  const rules: RedactionPreview['rules'] = [
    ...keys.flatMap(keysIn).map((rule) => ({ kind: 'key' as const, rule })),
    ...patterns.map((rule) => ({ kind: 'pattern' as const, rule })),
  ].map((each) => ({ ...each, records: 0, examples: [] }));

  for (const result of rules) {
    const redact = result.kind === 'key' ? { keys: [result.rule] } : { patterns: [result.rule] };
    const redactor = (await redactorFor({ ...settings, redact }, 'preview'))!;
    const cache = new Map<string, string>();
    for (const fields of records) {
      await yieldToEventLoop();
      let changed = false;
      for (const [where, value] of fields) {
        const field = { [where]: value };
        const redacted = redactor.json(field, cache) as JsonObject;
        if (redacted === field) continue;
        changed = true;
        if (result.examples.length >= EXAMPLES || result.examples.some((each) => each.where === where))
          continue;
        // A JSON text is written again without its spacing, which is not the change to show.
        const parsed = typeof value === 'string' && /^\s*[[{]/.test(value) ? tryParseJson(value) : undefined;
        const after = redacted[where] === undefined ? redacted : redacted[where];
        result.examples.push({ where, ...aroundChange(toText(parsed ?? value), toText(after)) });
      }
      if (changed) result.records += 1;
    }
  }
  return { records: records.length, rules };
}
