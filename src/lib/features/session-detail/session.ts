import { plural } from '$lib/domain/format.js';
import { MEASURE_KINDS } from '$lib/domain/measure-kinds.js';
import type { SessionHead } from '$lib/protocol/previews.js';

export const titleOf = ({ firstMessage, sessionId }: SessionHead): string =>
  firstMessage?.trim() ? firstMessage : sessionId;

/** Says how tokens were counted that a library sent only as part of a total. Null if there are none. */
export function inferredTokensNote({ reasoning, cached }: SessionHead['inferredTokens']): string | null {
  const kinds = [reasoning && 'thinking, at the price of output', cached && 'cached input'].filter(Boolean);
  if (kinds.length === 0) return null;
  const count = plural(reasoning + cached, 'token was', 'tokens were');
  return `${count} reported only in a total, and counted as ${kinds.join(' or as ')}.`;
}

/** The measures that add up over a session's turns. */
export const TOTALS = MEASURE_KINDS.filter(({ key }) => key !== 'timeToFirstTokenMs');
