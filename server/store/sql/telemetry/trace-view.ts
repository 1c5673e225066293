import type { Turn } from '../../../../src/lib/protocol/conversation.js';
import type { TracePreview } from '../../../../src/lib/protocol/previews.js';
import type { LogRecord, Span } from '../../../../src/lib/protocol/records.js';
import type {
  SpanDetail,
  TraceDetail,
  TraceOutline,
  TraceRow,
  TraceSpan,
} from '../../../../src/lib/protocol/telemetry.js';
import { assembleSession, spanMessages, type Fragment } from '../../../telemetry/index.js';
import { spanLabels } from '../../../telemetry/preview/span-labels.js';
import {
  compareSpans,
  isUntimed,
  serviceOf,
  summarizeTrace,
  type SpanHead,
} from '../../../telemetry/trace/summary.js';
import { later, laterEach } from '../../../util/json-pieces.js';
import type { VisibleSessions } from '../../telemetry-store.js';
import type { Sql } from '../sql.js';
import { previewOf } from './previews.js';
import { RecordReader } from './records.js';
import { withGaps } from './session-reads.js';
import { loadStandInFragments } from './stored-session.js';
import { loadTexts } from './texts.js';
import {
  allSpanHeads,
  logsOf,
  sessionOf,
  spansOf,
  type SpanHeadRow,
  type TraceKey,
} from './trace-records.js';

export type StoredTrace = Omit<TraceRow, 'session_ids'> & TraceKey & { untimed_spans: number };

export interface TraceSession {
  id: number;
  session_id: string;
}

const LOG_PREVIEW_SIZE = 8000;

const firstInput = (turns: Turn[]) => turns.find((turn) => turn.userInput !== null)?.userInput ?? null;

/** One trace, filtered for one viewer. A guest gets only their sessions' records, and nothing derived from the rest. */
export class TraceView {
  readonly #sql: Sql;
  readonly #stored: StoredTrace;
  readonly #sessions: TraceSession[];
  readonly #visible: VisibleSessions;
  #loadedHeads: Promise<(SpanHeadRow & SpanHead)[]> | undefined;

  /** `sessions` are the trace's visible ones. */
  constructor(sql: Sql, stored: StoredTrace, sessions: TraceSession[], visible: VisibleSessions) {
    this.#sql = sql;
    this.#stored = stored;
    this.#sessions = sessions;
    this.#visible = visible;
  }

  async row(): Promise<TraceRow> {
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
      ? await this.#summarizeVisible()
      : { name, service_name, start_time_unix_nano, end_time_unix_nano, span_count, error_count };
    return {
      trace_id,
      ...summary,
      ...(span_count > 0 && this.#stored.untimed_spans === span_count && { untimed: true }),
      session_ids: this.#sessions.map(({ session_id }) => session_id),
    };
  }

  /** With gaps, which are filled as it is written out. */
  async detail(): Promise<TraceDetail> {
    const heads = await this.#heads();
    return {
      trace: await this.row(),
      spans: laterEach(() => this.#spans(heads)),
      logs: laterEach(() => this.#logs()),
      messages: later(async () => {
        const turns = (await this.#turns()).map((turn) => withGaps(this.#sql, turn));
        return {
          userInput: firstInput(turns),
          llmOutput: turns.findLast((turn) => turn.llmOutput !== null)?.llmOutput ?? null,
          agentMessages: turns.flatMap((turn) => turn.agentMessages),
        };
      }),
    };
  }

  /** With stand-ins for the large values. */
  async messages(): Promise<Pick<Turn, 'userInput' | 'agentMessages'>> {
    const turns = await this.#turns();
    return { userInput: firstInput(turns), agentMessages: turns.flatMap((turn) => turn.agentMessages) };
  }

  async log(index: number): Promise<LogRecord | undefined> {
    let at = 0;
    for await (const log of this.#logs()) if (at++ === index) return log;
    return undefined;
  }

  /** Each log is shortened as it is read, so that they need not all be in memory whole. */
  async preview(): Promise<TracePreview> {
    const preview = { ...(await previewOf(this.#sql, await this.messages())), logs: [] as LogRecord[] };
    for await (const log of this.#logs()) {
      const { shortened, logs } = await previewOf(this.#sql, { logs: [log] }, LOG_PREVIEW_SIZE);
      const place = ['logs', preview.logs.push(...logs) - 1];
      for (const value of shortened)
        preview.shortened.push({ ...value, path: [...place, ...value.path.slice(2)] });
    }
    return preview;
  }

  async outline(): Promise<TraceOutline> {
    const heads = await this.#heads();
    const labels = spanLabels(await this.#fragments());
    const untimed = new Set<string>();
    if (this.#stored.untimed_spans > 0) {
      for await (const span of this.#spans(heads)) if (isUntimed(span)) untimed.add(span.span_id);
    }
    const spans = heads.map(({ resource_attributes, origin: _origin, ...head }) => ({
      ...head,
      session_id: sessionOf(this.#stored, head),
      ...(untimed.has(head.span_id) && { untimed: true }),
      service_name: serviceOf(resource_attributes),
      label: labels.get(head.span_id) ?? null,
    }));
    return { trace: await this.row(), spans };
  }

  async span(spanId: string): Promise<SpanDetail | null> {
    for await (const span of this.#spans([{ span_id: spanId }])) {
      if (!this.#isVisible(span.session_id)) break;
      const logs: LogRecord[] = [];
      for await (const log of this.#logs()) if (log.span_id === spanId) logs.push(log);
      return { span, logs, ...spanMessages(span, logs) };
    }
    return null;
  }

  readonly #isVisible = (sessionId: string | null): boolean =>
    this.#visible?.some((visible) => visible === sessionId) ?? true;

  /** The visible spans in order of time, without their attributes. */
  #heads(): Promise<(SpanHeadRow & SpanHead)[]> {
    return (this.#loadedHeads ??= allSpanHeads(this.#sql, this.#stored).then(async (all) => {
      const rows = all.filter((row) => this.#isVisible(sessionOf(this.#stored, row)));
      const reader = new RecordReader(
        await loadTexts(
          this.#sql,
          rows.map(({ origin }) => origin),
        ),
      );
      return rows
        .map((row) =>
          Object.assign(row, { resource_attributes: reader.origin(row.origin).resource_attributes }),
        )
        .sort(compareSpans);
    }));
  }

  async *#spans(wanted: Pick<Span, 'span_id'>[]): AsyncGenerator<TraceSpan> {
    for await (const [span, row] of spansOf(this.#sql, this.#stored, wanted)) {
      yield { ...span, role: row.role, session_id: sessionOf(this.#stored, row) };
    }
  }

  #logs(): AsyncGenerator<LogRecord> {
    return logsOf(this.#sql, this.#stored, this.#isVisible);
  }

  async #summarizeVisible(): Promise<ReturnType<typeof summarizeTrace>> {
    const heads = await this.#heads();
    // Logs count only in a trace without spans, and their content never does.
    const logs: LogRecord[] = [];
    if (heads.length === 0)
      for await (const log of this.#logs()) logs.push({ ...log, body: null, attributes: {} });
    return summarizeTrace(heads, logs);
  }

  async #fragments(): Promise<Fragment[]> {
    const fragments: Fragment[] = [];
    for (const { id } of this.#sessions)
      fragments.push(...(await loadStandInFragments(this.#sql, id, this.#stored.id)));
    return fragments;
  }

  /** What this trace holds of its sessions' turns. */
  async #turns(): Promise<Turn[]> {
    return (await this.#fragments()).flatMap((fragment) => assembleSession('', [fragment], () => null).turns);
  }
}
