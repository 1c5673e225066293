import { untrack } from 'svelte';
import { page } from '$app/state';
import { api } from '$lib/client/api.js';
import { Resource } from '$lib/client/resource.svelte.js';
import type { SessionHead } from '$lib/protocol/previews.js';
import { LongValues } from '../conversation/long-values.svelte.js';
import { LoadedTurns } from './loaded-turns.svelte.js';

export interface OpenSession {
  head: SessionHead;
  turns: LoadedTurns;
}

/** Has a resource fetched again whenever telemetry arrives for a session. */
export const following = <Value>(id: () => string, resource: Resource<Value>): Resource<Value> =>
  resource.refreshOn('sessions', ({ sessionIds }) => sessionIds?.includes(id()) ?? true);

function turnInUrl(): number {
  const [digits = '0'] = /^\d{1,9}$/.exec(page.url.searchParams.get('turn') ?? '') ?? [];
  return Number(digits);
}

/** A session that stays current as its telemetry arrives. An empty id gives null. */
export function liveSession(id: () => string): Resource<OpenSession | null> {
  let turns: LoadedTurns | undefined;
  const longValues = new LongValues((path) => api.get('/api/session-value', { sessionId: id(), path }));

  const session = new Resource(async (signal) => {
    const sessionId = id();
    if (!sessionId) return null;
    const isOpen = turns?.sessionId === sessionId;
    const own = (turns = turns && isOpen ? turns : new LoadedTurns(sessionId));
    // The first turns come with the head, so that the page appears whole.
    const [head] = await Promise.all([
      api.get('/api/session-head', { sessionId }, signal),
      isOpen ? own.refresh() : own.load(Math.max(0, untrack(turnInUrl) - 10)),
    ]);
    return { head: longValues.attach(head), turns: own };
  });
  return following(id, session);
}
