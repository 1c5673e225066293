import {
  runPermission,
  type Actor,
  type GuestRole,
  type RunAccess,
  type RunPermission,
} from '../../src/lib/protocol/access.js';

/** Permissions that concern no single run, so a link cannot grant them. */
export const WORKSPACE_PERMISSIONS = [
  /** Read one's own identity and the API's description. */
  'connect',
  /** Change one's own display name. */
  'rename',
  /** List, search and export sessions, runs, configs and experiments, and get every change notice. */
  'browse',
  /** Import telemetry. */
  'ingest',
  /** Save and delete sets of sessions. */
  'curate',
  /** Query agents, save configs, create runs, and start or stop experiments. */
  'replay',
  /** Start and cancel analysis jobs. */
  'analyze',
  /** Make, list and revoke links. */
  'share',
  /** Delete sessions, runs, experiments and analysis jobs. */
  'delete',
  /** Delete other people's comments. */
  'moderate',
  /** Read, change and test the settings. */
  'configure',
  /** Back up the data folder, and delete all telemetry. */
  'administer',
] as const;

export type WorkspacePermission = (typeof WORKSPACE_PERMISSIONS)[number];
export type Permission = WorkspacePermission | RunPermission;

/** What each role holds throughout the workspace. A run permission listed here applies to every run. */
export const WORKSPACE_ROLES: Record<Actor['kind'], readonly Permission[]> = {
  owner: [...WORKSPACE_PERMISSIONS, ...runPermission.options],
  guest: ['connect', 'rename'],
};

/** What a link adds, on its own run only. */
const LINK_ROLES: Record<GuestRole, readonly RunPermission[]> = {
  driver: ['open', 'watch', 'review', 'vote', 'drive'],
  reviewer: ['open', 'watch', 'review', 'vote'],
  viewer: ['open', 'watch'],
  blind: ['open', 'vote'],
};

const HIGHEST_FIRST: RunAccess['role'][] = ['owner', 'driver', 'reviewer', 'viewer', 'blind'];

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
  readonly #role: Actor['kind'];
  /** By the id of a run or an experiment. Both are UUIDs, so they cannot clash. */
  readonly #linkRoles = new Map<string, GuestRole[]>();
  readonly #experimentIds = new Set<string>();

  constructor(actor: Actor, links: LinkGrant[] = []) {
    this.#role = actor.kind;
    for (const { runId, experimentId, role, revealed } of links) {
      const roles: GuestRole[] = role === 'blind' && revealed ? [role, 'viewer'] : [role];
      const id = runId ?? experimentId;
      if (id) this.#linkRoles.set(id, [...this.#rolesIn(id), ...roles]);
      if (experimentId) this.#experimentIds.add(experimentId);
    }
  }

  /** The one permission check. Without `runId`, it asks whether the permission holds throughout the workspace. */
  allows(permission: Permission, runId?: string): boolean {
    return (
      WORKSPACE_ROLES[this.#role].includes(permission) ||
      this.#rolesIn(runId).some((role) => LINK_ROLES[role].some((held) => held === permission))
    );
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
    const held = [this.#role, ...this.#rolesIn(runId)];
    const role = HIGHEST_FIRST.find((candidate) => held.includes(candidate));
    if (!role) return null;
    return { role, permissions: runPermission.options.filter((each) => this.allows(each, runId)) };
  }

  #rolesIn(runId: string | undefined): GuestRole[] {
    return (runId === undefined ? undefined : this.#linkRoles.get(runId)) ?? [];
  }
}
