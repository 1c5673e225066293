import { api } from '$lib/client/api.js';
import { onNotice } from '$lib/client/socket.js';
import { StoredForm } from '$lib/client/stored-form.svelte.js';
import { MAX_PAGE_SIZE } from '$lib/protocol/common.js';
import { onMount } from 'svelte';
import { SvelteSet } from 'svelte/reactivity';

/**
 * The ticked sessions. The browser's tab keeps them, so they outlast a visit to another page and a reload. A session
 * that is deleted leaves the selection. Call it while a component initialises.
 */
export function keptSelection(): SvelteSet<string> {
  const stored = new StoredForm('selected-sessions', { ids: [] as string[] });
  const selected = new SvelteSet(stored.value.ids);
  $effect(() => void (stored.value.ids = [...selected]));

  async function dropDeleted(ids: string[]) {
    for (let at = 0; at < ids.length; at += MAX_PAGE_SIZE) {
      const sessionIds = ids.slice(at, at + MAX_PAGE_SIZE);
      // After a failure the selection stays as it is, and a reconnection checks it again.
      const missing = await api.post('/api/missing-sessions', { sessionIds }).catch(() => null);
      for (const id of missing?.sessionIds ?? []) selected.delete(id);
    }
  }

  onMount(() => {
    void dropDeleted([...selected]);
    return onNotice('sessions', (notice) => {
      void dropDeleted(notice?.sessionIds?.filter((id) => selected.has(id)) ?? [...selected]);
    });
  });
  return selected;
}
