import { SvelteMap } from 'svelte/reactivity';
import type { Member, PresenceChange, Presentation, PresenterView } from '$lib/protocol/presence.js';

/** One tab for each person: the first that is listed. */
export function onePerPerson(members: Member[]): Member[] {
  return members.filter(({ person }, index) => members.findIndex((m) => m.person.id === person.id) === index);
}

/** The room as the server has described it. */
export class Roster {
  readonly members = new SvelteMap<string, Member>();
  presentation = $state.raw<Presentation | null>(null);
  view = $state.raw<PresenterView | null>(null);

  apply(change: PresenceChange): void {
    if (change.reset) this.clear();
    for (const fields of change.members) {
      const known = this.members.get(fields.id);
      if (known) Object.assign(known, fields);
      else {
        // Field by field, so that a moving pointer redraws nothing else.
        const member = $state(fields as Member);
        this.members.set(member.id, member);
      }
    }
    for (const id of change.leftIds ?? []) this.members.delete(id);
    if (change.presentation !== undefined) this.presentation = change.presentation;
    if (change.view !== undefined) this.view = change.view;
  }

  clear(): void {
    this.members.clear();
    this.presentation = null;
    this.view = null;
  }
}
