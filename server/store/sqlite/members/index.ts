import type { MemberStore } from '../../member-store.js';
import type { Database } from '../database.js';
import { sqliteAccountStore } from './accounts.js';
import { sqliteAuditStore } from './audit.js';
import { sqliteCreatorStore } from './creators.js';
import { sqliteCredentialStore } from './credentials.js';
import { sqliteInviteStore } from './invites.js';

export function sqliteMemberStore(db: Database): MemberStore {
  return {
    accounts: sqliteAccountStore(db),
    credentials: sqliteCredentialStore(db),
    invites: sqliteInviteStore(db),
    audit: sqliteAuditStore(db),
    creators: sqliteCreatorStore(db),
  };
}
