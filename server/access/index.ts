import { LRUCache } from 'lru-cache';
import { MAX_EXPERIMENT_RUNS } from '../../src/lib/protocol/experiment-limits.js';
import type { Notice } from '../../src/lib/protocol/notices.js';
import type { Bus } from '../cluster/bus.js';
import type { WrongTries } from '../cluster/wrong-tries.js';
import type { SettingsStore } from '../settings/settings-store.js';
import type { Channel } from '../util/channel.js';
import { log } from '../util/log.js';
import { AccessControl, type AccessControlDeps } from './access-control.js';
import { AuditLog } from './audit-log.js';
import { Creators } from './creators.js';
import { Invites } from './invites.js';
import { Keys } from './keys.js';
import { ExpiryWatch } from './link-expiry.js';
import { changeOf, Links, type LinksDeps } from './links.js';
import { Logins } from './logins.js';
import { Members } from './members.js';
import { OidcAccounts } from './oidc-accounts.js';
import { PasswordAccounts } from './password-accounts.js';
import { RequestAuthenticator, type Address } from './request-authenticator.js';

interface RunChange {
  runId: string;
  experimentId: string | null;
  created?: boolean;
  deleted: boolean;
}

interface RunChanges {
  changes: Pick<Channel<RunChange>, 'subscribe' | 'subscribeOwn' | 'onMissed'>;
}

export interface AccessDeps extends AccessControlDeps {
  runs: AccessControlDeps['runs'] & LinksDeps['runs'] & RunChanges;
  notices: Channel<Notice>;
  address: Address;
  settings: SettingsStore;
  bus: Bus;
  wrongTries: WrongTries;
}

export interface Access {
  accessControl: AccessControl;
  authenticator: RequestAuthenticator;
  links: Links;
  members: Members;
  invites: Invites;
  passwords: PasswordAccounts;
  oidc: OidcAccounts;
  logins: Logins;
  keys: Keys;
  audit: AuditLog;
  creators: Creators;
  wrongTries: WrongTries;
  close(): void;
}

/** A link to an experiment opens the sessions of all its runs, which are too many to read at every request. */
function cachedSessions(runs: AccessControlDeps['runs']) {
  const cache = new LRUCache<string, Promise<string[] | null>>({ max: 4 * MAX_EXPERIMENT_RUNS });
  return {
    forget: (runId: string) => cache.delete(runId),
    clear: () => cache.clear(),
    sessionIds(runId: string) {
      const known = cache.get(runId);
      if (known) return known;
      const reading = runs.sessionIds(runId);
      cache.set(runId, reading);
      reading.catch(() => cache.delete(runId));
      return reading;
    },
  };
}

export async function createAccess(deps: AccessDeps): Promise<Access> {
  const { store, memberStore, runs, notices, address, ownerToken, settings, bus } = deps;
  const sessions = cachedSessions(runs);
  const accessControl = new AccessControl({ ...deps, runs: sessions });
  const expiry = new ExpiryWatch({
    store,
    onExpired: (target) => accessControl.changes.publish(changeOf(target)),
  });
  const links = new Links({ store, runs, notices, accessControl, expiry });

  accessControl.changes.subscribeOwn(({ runId, experimentId, addedTo }) => {
    if (runId && !addedTo) notices.publish({ topic: 'links', runId });
    if (experimentId) notices.publish({ topic: 'experiment-links', id: experimentId });
  });
  const passOn = ({ runId, experimentId, created, deleted }: RunChange) => {
    if (deleted) accessControl.changes.publish({ runId });
    if (created && experimentId) {
      links
        .runAdded(runId, experimentId)
        .catch((err: unknown) => log.error({ err }, 'open sockets missed a new run'));
    }
  };
  const subscriptions = [
    bus.share('access', accessControl.changes),
    bus.share('people', accessControl.personChanges),
    bus.share('names', accessControl.renames),
    runs.changes.subscribeOwn(passOn),
    runs.changes.subscribe(({ runId }) => sessions.forget(runId)),
    runs.changes.onMissed(sessions.clear),
    // The node that made a link watches for its expiry, as long as it runs and can be heard.
    bus.departures.subscribe(() => expiry.checkSoon()),
    notices.onMissed(() => expiry.checkSoon()),
  ];
  await expiry.check();

  const members = new Members({ store: memberStore, accessControl, links });
  const invites = new Invites({ store: memberStore.invites });
  const audit = new AuditLog({ store: memberStore.audit, notices });
  const logins = await Logins.open({
    store: memberStore.credentials,
    accessControl,
    owner: () => store.owner(),
    ownerToken,
  });

  return {
    accessControl,
    authenticator: new RequestAuthenticator({ accessControl, address }),
    links,
    members,
    invites,
    passwords: new PasswordAccounts({ store: memberStore, accessControl, members, invites }),
    oidc: new OidcAccounts({ settings, accounts: memberStore.accounts, members, invites, audit }),
    logins,
    keys: new Keys({ store: memberStore.credentials, accessControl }),
    audit,
    creators: new Creators({ store: memberStore.creators }),
    wrongTries: deps.wrongTries,
    close() {
      logins.close();
      for (const unsubscribe of subscriptions) unsubscribe();
      expiry.close();
    },
  };
}
