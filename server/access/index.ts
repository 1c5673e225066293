import type { Notice } from '../../src/lib/protocol/notices.js';
import type { Channel, Unsubscribe } from '../util/channel.js';
import { log } from '../util/log.js';
import { AccessControl, type AccessControlDeps } from './access-control.js';
import { ExpiryWatch } from './link-expiry.js';
import { changeOf, Links, type LinksDeps } from './links.js';
import { RequestAuthenticator, type Address } from './request-authenticator.js';

interface RunChange {
  runId: string;
  experimentId: string | null;
  created?: boolean;
  deleted: boolean;
}

interface RunChanges {
  changes: { subscribe(listener: (change: RunChange) => void): Unsubscribe };
}

export interface AccessDeps extends AccessControlDeps {
  runs: AccessControlDeps['runs'] & LinksDeps['runs'] & RunChanges;
  notices: Channel<Notice>;
  address: Address;
}

export interface Access {
  accessControl: AccessControl;
  authenticator: RequestAuthenticator;
  links: Links;
  close(): void;
}

export async function createAccess(deps: AccessDeps): Promise<Access> {
  const { store, runs, notices, address } = deps;
  const accessControl = new AccessControl(deps);
  const expiry = new ExpiryWatch({
    store,
    onExpired: (target) => accessControl.changes.publish(changeOf(target)),
  });
  const links = new Links({ store, runs, notices, accessControl, expiry });

  accessControl.changes.subscribe(({ runId, experimentId }) => {
    if (runId) notices.publish({ topic: 'links', runId });
    if (experimentId) notices.publish({ topic: 'experiment-links', id: experimentId });
  });
  const stopFollowingRuns = runs.changes.subscribe(({ runId, experimentId, created, deleted }) => {
    if (deleted) accessControl.changes.publish({ runId });
    if (created && experimentId) {
      links.runAdded(runId).catch((err: unknown) => log.error({ err }, 'open sockets missed a new run'));
    }
  });
  await expiry.check();

  return {
    accessControl,
    authenticator: new RequestAuthenticator({ accessControl, address }),
    links,
    close() {
      stopFollowingRuns();
      expiry.close();
    },
  };
}
