import type { Page } from '../../../../src/lib/protocol/common.js';
import type { Turn } from '../../../../src/lib/protocol/conversation.js';
import type { LogRecord } from '../../../../src/lib/protocol/records.js';
import type {
  SpanDetail,
  TraceDetail,
  TraceOutline,
  TraceRow,
  TraceSpan,
} from '../../../../src/lib/protocol/telemetry.js';
import { spanMessages } from '../../../telemetry/index.js';
import type { VisibleSessions } from '../../telemetry-store.js';
import { fromExactText, type Connection } from './connection.js';
import { FragmentReader } from './fragment-rows.js';
import { logRows, RecordReader, spanRows, type RecordRow, type SpanRow } from './record-rows.js';
import { TextReader } from './shared-texts.js';
import { compareSpans, isUntimed, serviceOf, summarizeTrace, type SpanHead } from './trace-summary.js';

type StoredRow = Omit<TraceRow, 'session_ids'> & {
  id: number;
  inferred_session_id: string | null;
  untimed_spans: number;
};

/** One trace, filtered for one viewer. A guest gets only their sessions' records, and nothing derived from the rest. */
export class TraceView {
  readonly #texts: TextReader;
  readonly #records: RecordReader;
  readonly #sessions: { id: number; session_id: string }[];

  /** Null if there is no such trace, or none of it is visible. */
  static open(sql: Connection, traceId: string, visible: VisibleSessions): TraceView | null {
    const row = sql.get<StoredRow>('SELECT * FROM traces WHERE trace_id = ?', traceId);
    const view = row && new TraceView(sql, row, visible);
    return view && (visible === null || view.#sessions.length > 0) ? view : null;
  }
  readonly #sql: Connection;
  readonly #stored: StoredRow;
  readonly #visible: VisibleSessions;

  constructor(sql: Connection, stored: StoredRow, visible: VisibleSessions) {
    this.#sql = sql;
    this.#stored = stored;
    this.#visible = visible;
    this.#texts = new TextReader(sql);
    this.#records = new RecordReader(this.#texts);
    const query = `SELECT s.id, s.session_id FROM fragments f JOIN sessions s ON s.id = f.session
      WHERE f.trace = ? ORDER BY s.start_ms, s.session_id`;
    this.#sessions = sql
      .all<{ id: number; session_id: string }>(query, stored.id)
      .filter(({ session_id }) => visible?.includes(session_id) ?? true);
  }

  row(): TraceRow {
    const {
      trace_id,
      name,
      service_name,
      start_time_unix_nano,
      end_time_unix_nano,
      span_count,
      error_count,
    } = this.#stored;
    const summary = this.#visible
      ? summarizeTrace(
          this.#spanRows().map((row) => this.#head(row)),
          this.#logs(),
        )
      : { name, service_name, start_time_unix_nano, end_time_unix_nano, span_count, error_count };
    return {
      trace_id,
      ...summary,
      ...(span_count > 0 && this.#stored.untimed_spans === span_count && { untimed: true }),
      session_ids: this.#sessions.map(({ session_id }) => session_id),
    };
  }

  detail(): TraceDetail {
    const turns = this.#turns();
    return {
      trace: this.row(),
      spans: this.#spanRows()
        .map((row) => this.#span(row))
        .sort(compareSpans),
      logs: this.#logs(),
      messages: {
        userInput: turns.find((turn) => turn.userInput !== null)?.userInput ?? null,
        llmOutput: turns.findLast((turn) => turn.llmOutput !== null)?.llmOutput ?? null,
        agentMessages: turns.flatMap((turn) => turn.agentMessages),
      },
    };
  }

  outline(): TraceOutline {
    const labels = this.#labels();
    const hasUntimed = this.#stored.untimed_spans > 0;
    const spans = this.#spanRows()
      .map((row) => ({
        ...this.#head(row),
        role: row.role,
        session_id: this.#sessionOf(row),
        ...(hasUntimed && isUntimed(this.#span(row)) && { untimed: true }),
      }))
      .sort(compareSpans)
      .map(({ resource_attributes, ...span }) => ({
        ...span,
        service_name: serviceOf(resource_attributes),
        label: labels.get(span.span_id) ?? null,
      }));
    return { trace: this.row(), spans };
  }

  span(spanId: string): SpanDetail | null {
    const row = this.#sql.get<SpanRow>(
      'SELECT * FROM spans WHERE trace = ? AND span_id = ?',
      this.#stored.id,
      spanId,
    );
    if (!row || !this.#isVisible(row)) return null;
    const span = this.#span(row);
    const logs = this.#logs().filter((log) => log.span_id === spanId);
    return { span, logs, ...spanMessages(span, logs) };
  }

  /** Read from the steps and not the turns, which keep only one of two spans that recorded the same call. */
  #labels(): Map<string | null, string | undefined> {
    const reader = new FragmentReader(this.#sql, this.#texts);
    const labels = new Map<string | null, string | undefined>();
    for (const { id } of this.#sessions) {
      const { calls = [], tools = [] } = reader.one(id, this.#stored.id)?.fragment ?? {};
      for (const { run, agent, subAgent } of calls) {
        if (subAgent) labels.set(subAgent.spanId, subAgent.name);
        else if (run && agent && !labels.has(run)) labels.set(run, agent);
      }
      for (const { spanId, name } of tools) labels.set(spanId, name);
      for (const { spanId, model, responseModel } of calls) labels.set(spanId, model ?? responseModel);
    }
    return labels;
  }

  #turns(): Turn[] {
    const fragments = new FragmentReader(this.#sql, this.#texts);
    return this.#sessions.flatMap(({ id }) => fragments.turnsIn(id, this.#stored.id));
  }

  #sessionOf(row: RecordRow): string | null {
    return row.session_id ?? this.#stored.inferred_session_id;
  }

  #isVisible(row: RecordRow): boolean {
    return this.#visible?.some((sessionId) => sessionId === this.#sessionOf(row)) ?? true;
  }

  #spanRows(): SpanRow[] {
    return spanRows(this.#sql, this.#stored.id).filter((row) => this.#isVisible(row));
  }

  #logs(): LogRecord[] {
    return logRows(this.#sql, this.#stored.id)
      .filter((row) => this.#isVisible(row))
      .map((row) => this.#records.log(row));
  }

  #span(row: SpanRow): TraceSpan {
    return {
      ...this.#records.span(this.#stored.trace_id, row),
      role: row.role,
      session_id: this.#sessionOf(row),
    };
  }

  #head(row: SpanRow): SpanHead {
    const { span_id, parent_span_id, start_time_unix_nano, end_time_unix_nano, status_code } = row;
    const { resource_attributes } = this.#records.origin(row.origin);
    return {
      span_id,
      parent_span_id,
      name: fromExactText(row.name),
      start_time_unix_nano,
      end_time_unix_nano,
      status_code,
      resource_attributes,
    };
  }
}

export function listTraces(
  sql: Connection,
  { sessionId, limit, offset }: Page & { sessionId?: string },
  visible: VisibleSessions,
): TraceRow[] {
  if (visible && !visible.some((id) => id === sessionId)) return [];
  const page = 'ORDER BY t.start_ms DESC, t.id DESC LIMIT ? OFFSET ?';
  const rows =
    sessionId === undefined
      ? sql.all<StoredRow>(`SELECT t.* FROM traces t ${page}`, limit, offset)
      : sql.all<StoredRow>(
          `SELECT t.* FROM sessions s CROSS JOIN fragments f ON f.session = s.id CROSS JOIN traces t ON t.id = f.trace
           WHERE s.session_id = ? ${page}`,
          sessionId,
          limit,
          offset,
        );
  return rows.map((row) => new TraceView(sql, row, visible).row());
}
