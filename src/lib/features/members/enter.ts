import { api } from '$lib/client/api.js';

const STORAGE_KEY = 'lockstep:single-sign-on';

/** What the page must remember while the browser is at the provider. */
interface PendingLogin {
  next?: string;
  invite?: string;
  adoptGuest?: boolean;
}

/** `next` comes from the address bar, so it may lead only to this server. */
export function localUrl(next: string | null | undefined): string {
  const url = URL.parse(next ?? '/', location.origin);
  return url?.origin === location.origin ? url.href : '/';
}

/** A full page load drops a token from the history, and reopens the sockets with the new cookie. */
export function enter(next?: string): void {
  const url = new URL(localUrl(next));
  if (url.pathname + url.search === location.pathname + location.search) location.reload();
  else location.replace(url);
}

export async function startSingleSignOn(pending: PendingLogin): Promise<void> {
  const { url } = await api.post('/api/oidc/start');
  sessionStorage.setItem(STORAGE_KEY, JSON.stringify(pending));
  location.assign(url);
}

export async function finishSingleSignOn(): Promise<void> {
  const { next, ...choices } = JSON.parse(sessionStorage.getItem(STORAGE_KEY) ?? '{}') as PendingLogin;
  sessionStorage.removeItem(STORAGE_KEY);
  await api.post('/api/oidc/finish', { query: location.search, ...choices });
  enter(next);
}
