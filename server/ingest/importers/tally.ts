import { plural } from '../../../src/lib/domain/format.js';
import { describeLeftOut } from '../../../src/lib/domain/import-wording.js';
import type { ImportResult } from '../../../src/lib/protocol/ingest.js';
import type { ScoreReceipt } from '../../../src/lib/protocol/scores.js';
import type { ImportOutcome } from '../../store/imported.js';
import type { IngestReceipt, TelemetryChange } from '../../store/telemetry-store.js';
import { AppError } from '../../util/errors.js';
import { quote } from '../otlp/decode/collector.js';
import { Findings } from './findings.js';
import { Warnings } from './warnings.js';
import type { FileSummary } from './worker.js';

const REASONS_SHOWN = 3;
const SESSIONS_NAMED = 3;

function nothingImported({ formats, warnings, leftOut }: ImportResult): AppError {
  const readAs = formats.length > 0 ? `The file was read as ${formats.join(', ')}. ` : '';
  const reasons =
    warnings.length > 0 ? warnings : leftOut.map((kind) => `Left out: ${describeLeftOut(kind)}.`);
  const why = reasons.slice(0, REASONS_SHOWN).join(' ') || 'The file holds no traces or conversations.';
  return new AppError('invalid', `Nothing was imported. ${readAs}${why}`);
}

/** Adds up what the stores answer during one import. */
export class Tally {
  spans = 0;
  #logs = 0;
  #scores = 0;
  #limits: Pick<ImportOutcome, 'maxAgeDays' | 'exceededSizeMb'> = {};
  readonly #sessionIds = new Set<string>();
  readonly #replaced = new Set<string>();
  readonly #expired = new Set<string>();
  readonly #withoutTurns = new Set<string>();
  readonly #findings = new Findings();
  readonly #warnings = new Warnings();
  readonly #said = new Set<string>();

  /** Later records can rename a session or merge it into another. The result must not list its old id. */
  follow({ deleted, sessionIds }: TelemetryChange): void {
    if (deleted === 'all') return this.#sessionIds.clear();
    // When retention deletes a session, no other takes its place.
    const isMerge = (sessionIds?.length ?? 0) > deleted.length;
    for (const id of deleted) {
      this.#sessionIds.delete(id);
      this.#withoutTurns.delete(id);
      if (isMerge) this.#expired.delete(id);
    }
  }

  addRecords({ spans, logs, scores = 0, rejected, sessionIds, warnings, imported }: IngestReceipt): void {
    this.spans += spans - (imported?.conflicts ?? 0);
    this.#logs += logs;
    this.#scores += scores;
    this.#findings.leaveOut('Records that could not be stored', rejected);
    warnings.forEach((warning) => this.#warn(warning));
    for (const id of sessionIds) {
      this.#sessionIds.add(id);
      this.#expired.delete(id);
      this.#withoutTurns.delete(id);
    }
    if (!imported) return;
    imported.replaced.forEach((id) => this.#replaced.add(id));
    imported.expired.forEach((id) => this.#expired.add(id));
    imported.withoutTurns.forEach((id) => this.#withoutTurns.add(id));
    this.#limits = {
      maxAgeDays: imported.maxAgeDays,
      exceededSizeMb: imported.exceededSizeMb ?? this.#limits.exceededSizeMb,
    };
    this.#findings.leaveOut('Spans whose ids are already stored with other content', imported.conflicts);
    if (imported.conflicts > 0)
      this.#warn(
        'Some spans are already stored with other content, which was kept. To replace it, delete the session first.',
      );
  }

  addScores({ stored, refused }: ScoreReceipt, withoutSpan: number): void {
    this.#findings.leaveOut('Scores of spans that are not stored', withoutSpan);
    if (withoutSpan > 0)
      this.#warn('Some scores name only a span, which is not stored. Import the spans first.');
    this.#scores += stored;
    this.#findings.leaveOut('Scores that were refused', refused.length);
    for (const { reason } of refused) this.#warn(reason);
  }

  /** Throws if nothing was imported. */
  result({ formats, leftOut, warnings }: FileSummary): ImportResult {
    const result = {
      formats,
      sessionIds: [...this.#sessionIds],
      spans: this.spans,
      logs: this.#logs,
      scores: this.#scores,
      replaced: this.#replaced.size,
      expired: this.#expired.size,
      leftOut: [...leftOut, ...this.#findings.leftOut],
      warnings: [...this.#notices(), ...warnings, ...this.#warnings.list()],
    };
    if (result.spans + result.logs + result.scores + result.sessionIds.length === 0)
      throw nothingImported(result);
    return result;
  }

  *#notices(): Iterable<string> {
    const { maxAgeDays = 0, exceededSizeMb } = this.#limits;
    if (this.#expired.size > 0)
      yield `${plural(this.#expired.size, 'session')} ended before the retention limit of ${plural(maxAgeDays, 'day')}, and will be deleted. Raise the limit in Settings, and import the file again.`;
    if (exceededSizeMb !== undefined)
      yield `The telemetry is over its size limit of ${exceededSizeMb} MB, so the oldest sessions are being deleted. They may be from this file.`;
    if (this.#replaced.size > 0) {
      const named = [...this.#replaced].slice(0, SESSIONS_NAMED).map(quote).join(', ');
      const more = this.#replaced.size > SESSIONS_NAMED ? ' and others' : '';
      yield `This file replaced the earlier import of ${plural(this.#replaced.size, 'session')}: ${named}${more}.`;
    }
    if (this.#withoutTurns.size > 0)
      yield `No turn was found in ${plural(this.#withoutTurns.size, 'session')}. The spans were kept, and are listed under Traces.`;
    if (this.spans > 0 && this.#sessionIds.size + this.#expired.size === 0)
      yield 'No conversation was found in these spans. They are listed under Traces.';
  }

  #warn(message: string): void {
    if (this.#said.has(message)) return;
    if (!this.#warnings.isFull) this.#said.add(message);
    this.#warnings.add(message);
  }
}
