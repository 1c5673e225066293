import type { PresenterView } from '$lib/protocol/presence.js';

/** What a tab keeps across a reload. */
export interface TabMemory {
  unfollowedId?: string;
  presented?: { id: string; roomKey: string; view: PresenterView | null };
}

const KEY = 'lockstep:presence';
/** A tab that is reopened later than this does not start presenting again by itself. */
const RESUME_WITHIN_MS = 60_000;

/** Call it as the page goes away. Saved any earlier, a duplicated tab would take over the presentation. */
export function saveTabMemory(memory: TabMemory): void {
  try {
    sessionStorage.setItem(KEY, JSON.stringify({ ...memory, savedAt: Date.now() }));
  } catch {
    // Storage is switched off or full. The presenter presses Present again.
  }
}

export function takeTabMemory(): TabMemory {
  try {
    const saved: TabMemory & { savedAt: number } = JSON.parse(sessionStorage.getItem(KEY) ?? '{}');
    saveTabMemory({ unfollowedId: saved.unfollowedId });
    return Date.now() - saved.savedAt < RESUME_WITHIN_MS ? saved : { unfollowedId: saved.unfollowedId };
  } catch {
    return {};
  }
}
