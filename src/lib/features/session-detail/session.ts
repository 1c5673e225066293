import { api } from '$lib/client/api.js';
import { Resource } from '$lib/client/resource.svelte.js';
import type { ModelCall, Session } from '$lib/protocol/conversation.js';
import { plural } from '$lib/domain/format.js';
import { MEASURE_KINDS } from '$lib/domain/measure-kinds.js';

/** A session that stays current as its telemetry arrives. An empty id gives null. */
export function liveSession(id: () => string): Resource<Session | null> {
  return new Resource(async (signal) =>
    id() ? api.get('/api/session', { sessionId: id() }, signal) : null,
  ).refreshOn('sessions', ({ sessionIds }) => sessionIds?.includes(id()) ?? true);
}

export const titleOf = (session: Session): string =>
  session.turns.find((turn) => turn.userInput?.trim())?.userInput?.slice(0, 300) ?? session.sessionId;

/** Says how tokens were counted that a library sent only as part of a total. Null if there are none. */
export function inferredTokensNote(calls: ModelCall[]): string | null {
  const usages = calls.flatMap(({ usage }) => (usage?.inferredTokens ? usage : []));
  if (usages.length === 0) return null;
  const count = usages.reduce((sum, usage) => sum + (usage.inferredTokens ?? 0), 0);
  const kinds = new Set(
    usages.map((usage) => (usage.reasoningTokens ? 'thinking, at the price of output' : 'cached input')),
  );
  return `${plural(count, 'token was', 'tokens were')} reported only in a total, and counted as ${[...kinds].join(' or as ')}.`;
}

/** The measures that add up over a session's turns. */
export const TOTALS = MEASURE_KINDS.filter(({ key }) => key !== 'timeToFirstTokenMs');
