import { SvelteMap } from 'svelte/reactivity';
import type { Member, PresenceChange } from '$lib/protocol/presence.js';

/** Keeps only the first tab of each person. */
export function onePerPerson(members: Member[]): Member[] {
  return members.filter(({ person }, index) => members.findIndex((m) => m.person.id === person.id) === index);
}

/** The room's members, as last reported by the server. */
export class Roster {
  readonly members = new SvelteMap<string, Member>();

  apply(change: PresenceChange): void {
    if (change.reset) this.clear();
    for (const fields of change.members) {
      const known = this.members.get(fields.id);
      if (known) Object.assign(known, fields);
      else {
        // Make each field reactive separately, so that a moving pointer re-renders nothing else.
        const member = $state(fields as Member);
        this.members.set(member.id, member);
      }
    }
    for (const id of change.leftIds ?? []) this.members.delete(id);
  }

  clear(): void {
    this.members.clear();
  }
}
