import type { HistoryLink } from './fragment.js';
import { compareText, compareTimes } from './time.js';

/** How many of a trace's histories, and how many of the latest traces, are searched for a second record of a call. */
export const MAX_SEARCHED = 32;

/** A trace in its place in a thread. */
export interface PlacedLink {
  link: HistoryLink;
  sessionId: string;
  /** It only records a call of another trace again. */
  isRepeat: boolean;
  /** No later trace extends it yet. */
  isOpen: boolean;
  /** The history that it extends. */
  claimed: string | null;
  /** The trace that it was the first to extend. */
  follows: string | null;
}

/** A text that sorts traces into the order in which they are placed. */
export const placeInThread = ({ start, extends: histories, traceId }: HistoryLink): string =>
  `${start.padStart(20, '0')}${histories.length}${traceId}`;

/** Whether another instrumentation recorded a call of `outer` again, in a trace of its own. */
const isRepeatedIn = ({ recorded, start, ends }: HistoryLink, { recorded: outer }: HistoryLink) =>
  recorded !== undefined &&
  outer !== undefined &&
  recorded.reporter !== outer.reporter &&
  compareTimes(start, outer.end) < 0 &&
  outer.histories.includes(ends);

/**
 * Places traces of one thread after the `earlier` ones. A trace joins the latest earlier trace whose history it extends.
 * It prefers one that nothing has extended yet, so that identical conversations stay apart.
 *
 * `earlier` is in order, and those that are extended are closed in place. It need not be complete. It must have the last
 * `MAX_SEARCHED` that are not repeats, and for each history that the new traces could extend: the last trace that
 * claimed it, and as many of the last open traces that end in it as there are new traces that could extend it.
 */
export function placeLinks(links: HistoryLink[], earlier: PlacedLink[]): PlacedLink[] {
  const open = new Map<string, PlacedLink[]>();
  const extended = new Map<string, string>();
  const originals: PlacedLink[] = [];
  function remember(placed: PlacedLink): PlacedLink {
    if (!placed.isRepeat) originals.push(placed);
    if (placed.claimed !== null) extended.set(placed.claimed, placed.sessionId);
    if (placed.isOpen && !open.get(placed.link.ends)?.push(placed)) open.set(placed.link.ends, [placed]);
    return placed;
  }

  function place(link: HistoryLink): PlacedLink {
    const outer = originals.slice(-MAX_SEARCHED).findLast((other) => isRepeatedIn(link, other.link));
    if (outer)
      return {
        link,
        sessionId: outer.sessionId,
        isRepeat: true,
        isOpen: false,
        claimed: null,
        follows: null,
      };
    const [exact] = link.extends;
    const claimed = link.extends.find(
      (history) => open.get(history)?.length || (history === exact && extended.has(history)),
    );
    const before = claimed === undefined ? undefined : open.get(claimed)?.pop();
    if (before) before.isOpen = false;
    return {
      link,
      sessionId: before?.sessionId ?? (claimed && extended.get(claimed)) ?? `inferred-${link.traceId}`,
      isRepeat: false,
      isOpen: true,
      claimed: claimed ?? null,
      follows: before?.link.traceId ?? null,
    };
  }

  earlier.forEach(remember);
  return links
    .map((link) => ({ link, position: placeInThread(link) }))
    .sort((a, b) => compareText(a.position, b.position))
    .map(({ link }) => remember(place(link)));
}

/** Maps each trace id of a whole thread to a session id. */
export const inferSessions = (links: HistoryLink[]): Map<string, string> =>
  new Map(placeLinks(links, []).map(({ link, sessionId }) => [link.traceId, sessionId]));
