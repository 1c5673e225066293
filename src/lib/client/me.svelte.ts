import { createContext } from 'svelte';
import type { Actor, Permission, WorkspaceAccess } from '../protocol/access.js';
import { api, ApiError } from './api.js';
import { onNotice } from './socket.js';

/** The user who is logged in to this browser. */
export class Me {
  /** Undefined until the server has responded, and null if nobody is logged in. */
  actor = $state.raw<Actor | null>();
  access = $state.raw<WorkspaceAccess | null>(null);
  error = $state.raw<Error | null>(null);

  /** Whether the permission holds throughout the workspace. Links can add to it in single runs. */
  may(permission: Permission): boolean {
    return this.access?.permissions.includes(permission) ?? false;
  }

  /** Call it after anything that sets the login cookie. */
  async refresh(): Promise<void> {
    try {
      [this.actor, this.access] = await Promise.all([api.get('/api/me'), api.get('/api/me/access')]);
      this.error = null;
    } catch (error) {
      if (error instanceof ApiError && error.status === 401) [this.actor, this.access] = [null, null];
      else this.error = error as Error;
    }
  }

  /** Follows changes of role. Losing the login leaves the page as it is, with whatever is being written in it. */
  follow(): () => void {
    return onNotice('me', async () => {
      const access = await api.get('/api/me/access').catch(() => null);
      if (access && access.role !== this.access?.role) this.access = access;
    });
  }

  async logIn(token: string): Promise<void> {
    await api.post('/api/login', { token });
    await this.refresh();
  }
}

export const [getMe, setMe] = createContext<Me>();
