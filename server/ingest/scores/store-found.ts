import type { ScoreReceipt } from '../../../src/lib/protocol/scores.js';
import type { ScoreSink } from '../../store/score-store.js';
import type { IngestReceipt } from '../../store/telemetry-store.js';

const REFUSALS_SHOWN = 10;

/** The distinct reasons, kept few however many scores were refused. */
export function refusalWarnings(refused: ScoreReceipt['refused']): string[] {
  const reasons = [...new Set(refused.map(({ reason }) => reason))];
  const more = reasons.length > REFUSALS_SHOWN ? [`In all, ${refused.length} scores were refused.`] : [];
  return [...reasons.slice(0, REFUSALS_SHOWN), ...more];
}

/** Stores the scores that came with telemetry, before its sender is answered. Refusals become warnings. */
export async function storeFoundScores(
  { found, ...receipt }: IngestReceipt,
  sink: ScoreSink,
): Promise<IngestReceipt> {
  if (!found) return receipt;
  const otel = await sink.record(found.otel, { source: 'otel' });
  const openinference = await sink.record(found.openinference, { source: 'openinference' });
  const warnings = refusalWarnings([...otel.refused, ...openinference.refused]);
  const scores = otel.stored + openinference.stored;
  return { ...receipt, scores, warnings: [...receipt.warnings, ...warnings] };
}
