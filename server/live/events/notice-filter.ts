import type { RunPermission } from '../../../src/lib/protocol/access.js';
import type { Notice } from '../../../src/lib/protocol/notices.js';

/** What the recipient of a notice may see. */
export interface Recipient {
  may(permission: RunPermission, runId: string): boolean;
  sessionIds(): Promise<string[]>;
}

/** Cuts a notice down to what a guest may see, or returns null. Topics that are not listed here need `browse`. */
export async function noticeForGuest(notice: Notice, recipient: Recipient): Promise<Notice | null> {
  switch (notice.topic) {
    case 'runs':
    case 'votes':
      return recipient.may('watch', notice.runId) ? notice : null;
    case 'ballot':
      return recipient.may('open', notice.runId) ? notice : null;
    case 'experiments':
      return recipient.may('watch', notice.id) ? notice : null;
    case 'sessions': {
      const visible = await recipient.sessionIds();
      const sessionIds = visible.filter((id) => notice.sessionIds?.includes(id) ?? true);
      // The notice does not say which session each trace belongs to, so a guest gets no trace ids.
      return sessionIds.length > 0 ? { topic: 'sessions', sessionIds, traceIds: [] } : null;
    }
    case 'analysis': {
      const { runId } = notice;
      const sessionIds = (await recipient.sessionIds()).filter((id) => notice.sessionIds.includes(id));
      if (runId && recipient.may('watch', runId)) return { topic: 'analysis', sessionIds, runId };
      return !runId && sessionIds.length > 0 ? { topic: 'analysis', sessionIds } : null;
    }
    default:
      return null;
  }
}
