import { onDestroy, untrack } from 'svelte';
import { goto } from '$app/navigation';
import { page } from '$app/state';
import { getOpenRun, type OpenRun } from '$lib/run/open-run.svelte.js';
import type { RoomId } from '$lib/protocol/presence.js';
import { followParts, readParts } from '$lib/ui/shared-parts.svelte.js';
import { presentedRoom, setPresentedRoom } from './current-room.js';
import { addressOf, pageKey, placeKey, roomIn, type Place } from './places.js';
import { Presence, setPresence } from './presence.svelte.js';

const BETWEEN_PAGES_CHECK_MS = 200;
/** A room's page that has not appeared after this long has failed to load. */
const PAGE_LOAD_MS = 20_000;
const ROOM_ROUTES = /^\/(runs\/\[runId\]$|experiments\/\[id\])/;
/** Pages that stay in a room if their URL names one, or a presentation goes on there. */
const VISIT_ROUTES = /^\/(session|traces\/\[traceId\]|runs\/\[runId\]\/vote)$/;

// This is module state instead of context, because it must survive navigation. A tab has one socket and is
// in at most one room.
let tab: Presence | undefined;
let mountedPages = 0;
let leaveCheck: ReturnType<typeof setInterval> | undefined;

function createPresence(): Presence {
  let presence!: Presence;
  $effect.root(() => {
    presence = new Presence();
    $effect(() => presence.update({ following: presence.following }));
    $effect(() => setPresentedRoom((presence.presentation && presence.room) ?? null));
  });
  return presence;
}

/** No page is mounted while the next one loads, so the URL decides whether the tab has left. */
function leaveUnlessAnotherPageJoins(presence: Presence): void {
  const since = performance.now();
  clearInterval(leaveCheck);
  leaveCheck = setInterval(() => {
    const route = page.route.id ?? '';
    const isLoading =
      ROOM_ROUTES.test(route) || (VISIT_ROUTES.test(route) && (roomIn(page.url) ?? presentedRoom()));
    if (mountedPages === 0 && isLoading && performance.now() - since < PAGE_LOAD_MS) return;
    clearInterval(leaveCheck);
    if (mountedPages === 0) presence.leave();
  }, BETWEEN_PAGES_CHECK_MS);
}

/**
 * Keeps this page in a room, presents it, and navigates wherever the presenter does. `within` returns null on
 * a page that is one's own, such as a review queue: it is not presented, and nobody is pulled away from it.
 */
export function joinRoom(room: RoomId, within: () => Omit<Place, 'room'> | null): Presence {
  const presence = (tab ??= createPresence());
  const place = $derived.by(() => {
    const part = within();
    return part && { room, ...part };
  });
  const ownKey = $derived(place && placeKey(place));
  const destinationKey = $derived(presence.destination && placeKey(presence.destination));
  const presentationId = $derived(presence.presentation?.id);

  untrack(() => presence.enter(room));
  mountedPages++;
  onDestroy(() => --mountedPages === 0 && leaveUnlessAnotherPageJoins(presence));

  $effect(() => {
    void ownKey;
    untrack(() => presence.navigated(place));
  });

  $effect(() => {
    if (ownKey === null && presentationId) untrack(() => presence.stopFollowing());
  });

  $effect(() => {
    if (presence.presenting && place)
      presence.present({ trace: place.trace, session: place.session ?? null, parts: readParts() });
  });

  $effect(() => {
    const { destination, followedView } = presence;
    const isSamePage = destination && place && pageKey(destination) === pageKey(place);
    followParts(isSamePage ? followedView?.parts : undefined);
  });
  onDestroy(() => followParts(undefined));

  $effect(() => {
    if (!destinationKey || destinationKey === ownKey) return;
    untrack(() => {
      const { destination, followedView } = presence;
      if (!destination) return;
      const isSamePage = place !== null && pageKey(destination) === pageKey(place);
      presence.expectNavigation(destination);
      const options = { replaceState: isSamePage, keepFocus: isSamePage, noScroll: true };
      void goto(addressOf(destination, followedView?.turn), options);
    });
  });

  return setPresence(presence);
}

/** Creates the presence context. Call it on the run's page, after `setOpenRun`. */
export function providePresence(openRun: OpenRun = getOpenRun()): Presence {
  const presence = joinRoom({ runId: openRun.run.id }, () => ({ trace: null }));
  presence.firstTurn = openRun.run.firstTurn ?? 0;
  openRun.view.large ||= presence.large;
  $effect(() => void (presence.large = openRun.view.large));
  $effect(() => presence.update({ turn: openRun.view.turn }));
  return presence;
}
