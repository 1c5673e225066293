import type { KeyScope, MemberRole } from '$lib/protocol/access.js';

interface Wording {
  label: string;
  may: string;
}

export const MEMBER_ROLES: Record<MemberRole, Wording> = {
  admin: { label: 'Admin', may: 'Does all that a member does, deletes, and manages settings and members' },
  member: { label: 'Member', may: 'Browses, compares, forks, shares and labels' },
  reader: { label: 'Reader', may: 'Sees everything except settings, and changes nothing' },
};

export const KEY_SCOPES: Record<KeyScope, Wording> = {
  read: { label: 'Read', may: 'Reads sessions, runs and experiments' },
  write: { label: 'Write', may: 'Also imports, and starts runs and experiments, which cost money' },
  ingest: { label: 'Ingest', may: 'Sends telemetry, and reads none of it' },
};
