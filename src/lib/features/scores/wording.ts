import { decimalIn, formatScoreCondition } from '../../domain/score-filter.js';
import { FEEDBACK, FREE_LABEL } from '../../protocol/score-rules.js';
import type { Score, ScoreSource, ScoreSummary, ScoreValue } from '../../protocol/scores.js';
import type { Tone } from '../../ui/types.js';

const small = new Intl.NumberFormat(undefined, { maximumSignificantDigits: 3 });
const large = new Intl.NumberFormat(undefined, { maximumFractionDigits: 1 });

export const SOURCES: Record<ScoreSource, string> = {
  api: 'Sent to the API',
  otel: 'From an evaluation event',
  openinference: 'From an OpenInference annotation',
  langfuse: 'From Langfuse’s SDK',
  import: 'From an imported file',
  person: 'Given',
  comment: 'From a comment',
};

export const formatNumber = (value: number): string => (Math.abs(value) < 100 ? small : large).format(value);

export function formatValue(value: ScoreValue): string {
  if (typeof value === 'boolean') return value ? 'yes' : 'no';
  return typeof value === 'number' ? formatNumber(value) : value;
}

/** What a person typed, as a value: `3` is a number, `yes` a boolean, and anything else a label. */
export function parseValue(typed: string): ScoreValue {
  const text = typed.trim();
  if (/^(yes|true|no|false)$/i.test(text)) return /^[yt]/i.test(text);
  return decimalIn(text) ?? text;
}

/** Only thumbs have a known direction. For any other score, a high value may be good or bad. */
export function toneOf(name: string, value: ScoreValue): Tone {
  if (name !== FEEDBACK) return 'neutral';
  return value === 'up' ? 'success' : value === 'down' ? 'danger' : 'neutral';
}

export const filterFor = ({ name, value }: Pick<Score, 'name' | 'value'>): string =>
  formatScoreCondition({ name, operator: '=', value: String(value) });

export const isBoolean = ({ labels, mean }: Omit<ScoreSummary, 'name'>): boolean =>
  mean !== null && labels.length > 0 && labels.every(({ value }) => value === 'true' || value === 'false');

/** A label of a summary, in the words that `formatValue` uses. */
export const formatLabel = (summary: Omit<ScoreSummary, 'name'>, label: string): string =>
  isBoolean(summary) ? formatValue(label === 'true') : label;

export function describeScore({ name, value, label }: Score): string {
  const result = label === null ? formatValue(value) : `${formatValue(value)} (${label})`;
  return name === FREE_LABEL ? result : `${name}: ${result}`;
}
