import type { ImportResult, LeftOut } from '../protocol/ingest.js';
import { plural } from './format.js';

/** For example, `2 sessions, 14 spans, 2 scores`. */
export function describeImported({ sessionIds, spans, logs, scores }: ImportResult): string {
  const counts = [plural(sessionIds.length, 'session'), plural(spans, 'span')];
  if (logs > 0) counts.push(plural(logs, 'log record'));
  if (scores > 0) counts.push(plural(scores, 'score'));
  return counts.join(', ');
}

export const describeLeftOut = ({ what, count }: LeftOut): string =>
  `${what} (${count.toLocaleString('en')})`;
