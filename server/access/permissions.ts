import {
  runPermission,
  workspacePermission,
  type GuestRole,
  type KeyScope,
  type Permission,
  type RunAccess,
  type RunPermission,
  type WorkspaceRole,
} from '../../src/lib/protocol/access.js';

export type { Permission };

const MEMBER: Permission[] = [
  ...([
    'connect',
    'personal',
    'account',
    'browse',
    'ingest',
    'curate',
    'replay',
    'analyze',
    'share',
  ] as const),
  ...runPermission.options,
];
const EVERYTHING: Permission[] = [...workspacePermission.options, ...runPermission.options];

/** What each role holds throughout the workspace. A run permission listed here applies to every run. */
export const WORKSPACE_ROLES: Record<WorkspaceRole, readonly Permission[]> = {
  owner: EVERYTHING,
  admin: EVERYTHING,
  member: MEMBER,
  reader: ['connect', 'personal', 'account', 'browse', 'open', 'watch'],
  guest: ['connect', 'personal'],
};

/** The most that a key may do, whoever made it. No key reaches settings, accounts or other keys. */
export const KEY_SCOPES: Record<KeyScope, readonly Permission[]> = {
  read: ['connect', 'browse', 'open', 'watch'],
  write: [...MEMBER.filter((each) => each !== 'personal' && each !== 'account'), 'delete'],
  ingest: ['connect', 'ingest'],
};

/** Where a caller stands in the workspace, before their links are counted. */
export interface Standing {
  /** Null for someone who was removed, or whose login or key has ended. */
  role: WorkspaceRole | null;
  /** Set when the caller uses a key. */
  scope?: KeyScope;
}

/** What a link adds, on its own run only. */
const LINK_ROLES: Record<GuestRole, readonly RunPermission[]> = {
  driver: ['open', 'watch', 'review', 'vote', 'drive'],
  reviewer: ['open', 'watch', 'review', 'vote'],
  viewer: ['open', 'watch'],
  blind: ['open', 'vote'],
};

const HIGHEST_FIRST: RunAccess['role'][] = [
  'owner',
  'admin',
  'member',
  'driver',
  'reviewer',
  'reader',
  'viewer',
  'blind',
];

/** An active link that a person has joined through. */
export interface LinkGrant {
  runId: string | null;
  /** Set in place of `runId` for the experiment itself. Each of its runs has a grant of its own. */
  experimentId?: string | null;
  role: GuestRole;
  /** Once the run's votes are revealed, a blind link also counts as a viewer's. */
  revealed: boolean;
}

/**
 * Everything that one person may do: their workspace role plus their links. Permissions from several links
 * add up, so a viewer who is also sent a blind link can vote.
 */
export class Permissions {
  readonly role: WorkspaceRole | null;
  readonly scope: KeyScope | undefined;
  readonly #inWorkspace: readonly Permission[];
  /** By the id of a run or an experiment. Both are UUIDs, so they cannot clash. */
  readonly #linkRoles = new Map<string, GuestRole[]>();
  readonly #experimentIds = new Set<string>();

  constructor(standing: Standing, links: LinkGrant[] = []) {
    const { scope } = standing;
    this.role = standing.role;
    this.scope = scope;
    const held = this.role ? WORKSPACE_ROLES[this.role] : [];
    this.#inWorkspace = held.filter((permission) => !scope || KEY_SCOPES[scope].includes(permission));
    // A link is given to a person, and not to their keys.
    if (!this.role || scope) return;
    for (const { runId, experimentId, role, revealed } of links) {
      const roles: GuestRole[] = role === 'blind' && revealed ? [role, 'viewer'] : [role];
      const id = runId ?? experimentId;
      if (id) this.#linkRoles.set(id, [...this.#rolesIn(id), ...roles]);
      if (experimentId) this.#experimentIds.add(experimentId);
    }
  }

  /** Extends any links to an experiment to a run that it has made since these permissions were read. */
  addRun(runId: string, experimentId: string): void {
    if (!this.#experimentIds.has(experimentId)) return;
    this.#linkRoles.set(runId, [...this.#rolesIn(runId), ...this.#rolesIn(experimentId)]);
  }

  /** The one permission check. Without `runId`, it asks whether the permission holds throughout the workspace. */
  allows(permission: Permission, runId?: string): boolean {
    return (
      this.#inWorkspace.includes(permission) ||
      this.#rolesIn(runId).some((role) => LINK_ROLES[role].some((held) => held === permission))
    );
  }

  /** What the person may do throughout the workspace. */
  get everywhere(): Permission[] {
    return [...this.#inWorkspace];
  }

  /** The runs that the person has a link to, and on which they hold the permission. */
  linkedRuns(permission: RunPermission): string[] {
    return [...this.#linkRoles.keys()].filter(
      (id) => !this.#experimentIds.has(id) && this.allows(permission, id),
    );
  }

  linkedExperiments(permission: RunPermission): string[] {
    return [...this.#experimentIds].filter((id) => this.allows(permission, id));
  }

  /** A link to one of an experiment's runs grants nothing on the experiment. */
  allowsInExperiment(permission: Permission, experimentId: string): boolean {
    return this.allows(permission, this.#experimentIds.has(experimentId) ? experimentId : undefined);
  }

  inExperiment(experimentId: string): RunAccess | null {
    return this.allowsInExperiment('open', experimentId) ? this.inRun(experimentId) : null;
  }

  /** Whether there is any run that the person may open. */
  get opensAnyRun(): boolean {
    return this.allows('open') || [...this.#linkRoles.keys()].some((id) => this.allows('open', id));
  }

  /** The person's highest role and their permissions in a run, or null if they have no role there. */
  inRun(runId: string): RunAccess | null {
    const held = [this.role, ...this.#rolesIn(runId)];
    const role = HIGHEST_FIRST.find((candidate) => held.includes(candidate));
    if (!role) return null;
    return { role, permissions: runPermission.options.filter((each) => this.allows(each, runId)) };
  }

  #rolesIn(runId: string | undefined): GuestRole[] {
    return (runId === undefined ? undefined : this.#linkRoles.get(runId)) ?? [];
  }
}
