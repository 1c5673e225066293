import {
  runPermission,
  workspacePermission,
  type Actor,
  type Permission,
  type RunPermission,
  type WorkspacePermission,
} from '../../src/lib/protocol/access.js';
import { AppError } from '../util/errors.js';
import type { AccessControl } from './access-control.js';
import type { Permissions } from './permissions.js';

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

const VERBS: Record<Permission, string> = {
  connect: 'use this server',
  personal: 'act as a person',
  account: 'manage an account',
  browse: 'browse this workspace',
  ingest: 'import telemetry',
  curate: 'change datasets or label sessions',
  replay: 'start comparisons',
  analyze: 'start analyses',
  share: 'share',
  delete: 'delete this',
  moderate: "delete other people's comments",
  configure: 'see or change the settings',
  manage: 'manage members',
  administer: 'back up or reset this server',
  open: 'open',
  watch: 'see',
  review: 'comment on',
  drive: 'drive',
  vote: 'vote on',
};

/** Refuses `action`, and names what limits the caller: their key, their link or their role. */
export function refusal({ role, scope }: Permissions, action: string): AppError {
  const limit = scope
    ? `This ${scope} key`
    : role === 'guest'
      ? 'Your link'
      : `Your role (${role ?? 'none'})`;
  return new AppError('forbidden', `${limit} does not let you ${action}.`);
}

export function isRequirement(value: Requirement | null | undefined): boolean {
  if (value?.on === undefined) return workspacePermission.safeParse(value?.may).success;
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
    const advice =
      'use your account, open a link that has not expired or been revoked, or send a Bearer token';
    throw new AppError('unauthenticated', `Log in first: ${advice}.`);
  }
  const run = on === 'run' && typeof runId === 'string' ? runId : undefined;
  const permissions = await accessControl.permissionsOn(actor, run);
  if (permissions.allows(may, run)) return null;
  if (on === undefined) throw refusal(permissions, VERBS[may]);

  if (on === 'experiment') {
    if (typeof experimentId === 'string' && permissions.allowsInExperiment(may, experimentId)) return null;
  } else if (on !== 'run') {
    const runIds = (await accessControl.permissionsOf(actor)).linkedRuns(may);
    const sessions = await accessControl.sessionsOf(runIds);
    if (on === 'trace' ? sessions.length > 0 : sessions.some((id) => id === sessionId)) return sessions;
  }
  throw refusal(permissions, `${VERBS[may]} this ${on}`);
}
