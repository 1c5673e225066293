import { runPermission, type Actor, type RunPermission } from '../../src/lib/protocol/access.js';
import { AppError } from '../util/errors.js';
import type { AccessControl } from './access-control.js';
import { WORKSPACE_PERMISSIONS, type WorkspacePermission } from './permissions.js';

/**
 * The permission that an operation needs. With `on`, a link to the run or session that the request names can
 * grant it. On a `trace` the handler must show only `visibleSessions`, because one trace can hold several.
 */
export type Requirement =
  | { may: WorkspacePermission; on?: undefined }
  | { may: RunPermission; on: 'run' | 'experiment' | 'session' | 'trace' };

/** The ids that a request names. They have not been validated yet. */
export interface Target {
  runId?: unknown;
  experimentId?: unknown;
  sessionId?: unknown;
}

const VERBS: Record<RunPermission, string> = {
  open: 'open',
  watch: 'see',
  review: 'comment on',
  drive: 'drive',
  vote: 'vote on',
};

export function isRequirement(value: Requirement | null | undefined): boolean {
  if (value?.on === undefined) return WORKSPACE_PERMISSIONS.some((known) => known === value?.may);
  return (
    runPermission.safeParse(value.may).success && ['run', 'experiment', 'session', 'trace'].includes(value.on)
  );
}

/**
 * Throws unless `actor` has the required permission. If only their links grant it on a session or trace,
 * returns the sessions that those links cover. Otherwise returns null, which means no restriction.
 */
export async function guard(
  accessControl: AccessControl,
  { may, on }: Requirement,
  actor: Actor | null,
  { runId, experimentId, sessionId }: Target,
): Promise<string[] | null> {
  if (!actor) {
    const advice = 'open a link that has not expired or been revoked, or send a Bearer token';
    throw new AppError('unauthenticated', `Log in first: ${advice}.`);
  }
  const permissions = await accessControl.permissionsOf(actor);
  if (permissions.allows(may, on === 'run' && typeof runId === 'string' ? runId : undefined)) return null;
  if (on === undefined) throw new AppError('forbidden', 'Only the owner may do this.');

  if (on === 'experiment') {
    if (typeof experimentId === 'string' && permissions.allowsInExperiment(may, experimentId)) return null;
  } else if (on !== 'run') {
    const sessions = await accessControl.sessionsOf(permissions.linkedRuns(may));
    if (on === 'trace' ? sessions.length > 0 : sessions.some((id) => id === sessionId)) return sessions;
  }
  throw new AppError('forbidden', `Your link does not let you ${VERBS[may]} this ${on}.`);
}
