import type { MemberStore } from '../../member-store.js';
import type { Sql } from '../sql.js';
import { accountStore } from './accounts.js';
import { auditStore } from './audit.js';
import { creatorStore } from './creators.js';
import { credentialStore } from './credentials.js';
import { inviteStore } from './invites.js';

export function memberStore(sql: Sql): MemberStore {
  return {
    accounts: accountStore(sql),
    credentials: credentialStore(sql),
    invites: inviteStore(sql),
    audit: auditStore(sql),
    creators: creatorStore(sql),
  };
}
