import type { RoomId } from '$lib/protocol/presence.js';

let room: RoomId | null = null;

/**
 * The room that this tab is in, while a presentation goes on there. A session or trace that is opened then
 * stays in that room. It is apart from `Presence`, so that such pages need not load all of that to ask.
 */
export const presentedRoom = (): RoomId | null => room;

export function setPresentedRoom(next: RoomId | null): void {
  room = next;
}
