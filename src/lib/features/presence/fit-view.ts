import { MAX_OPEN_ITEMS } from '$lib/protocol/documents.js';
import type { PresenterView } from '$lib/protocol/presence.js';

/** The server closes a socket that sends an event of more than 16 KiB. */
const MAX_BYTES = 15_000;

/** Keeps only the newest items of each list of opened things, as many as fit in one event. */
export function fitView(view: PresenterView, keep: number = MAX_OPEN_ITEMS): PresenterView {
  const newest = <Item>(items: Item[]) => items.slice(Math.max(0, items.length - keep));
  const parts = Object.entries(view.parts ?? {}).map(([name, part]) => [
    name,
    Array.isArray(part) ? newest(part) : part,
  ]);
  const fitted: PresenterView = {
    ...view,
    openTools: newest(view.openTools),
    openTurns: newest(view.openTurns),
    openTexts: newest(view.openTexts ?? []),
    parts: Object.fromEntries(newest(parts)),
  };
  const fits = new TextEncoder().encode(JSON.stringify(fitted)).length <= MAX_BYTES;
  return fits || keep === 0 ? fitted : fitView(view, Math.floor(keep / 2));
}
