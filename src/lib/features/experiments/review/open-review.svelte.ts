import { createContext } from 'svelte';
import { Doc } from 'yjs';
import { api, apiUrl } from '$lib/client/api.js';
import { Resource } from '$lib/client/resource.svelte.js';
import { YjsConnection } from '$lib/client/yjs-connection.js';
import type { RunPermission } from '$lib/protocol/access.js';
import type { ExperimentReview, ReviewProgress, ReviewSettings } from '$lib/protocol/experiment-review.js';

/** The review of the experiment on this page. It reads only what a blind reviewer may. */
export class OpenReview {
  readonly details: Resource<ExperimentReview>;
  /** Everyone's progress, kept current by the server. */
  progress = $state.raw<ReviewProgress>();

  #room: string | undefined;

  constructor(readonly id: string) {
    this.details = new Resource((signal) => this.fetch(signal));
    this.details.refreshOn('experiment-access', (notice) => notice.id === id).refreshOn('me');

    // In a cluster each read gives another name, so the name in use changes only when the server refuses it.
    let refused = $state<string>();
    const room: string | undefined = $derived.by(() => {
      if (this.isDenied) return undefined;
      if (this.#room === undefined || this.#room === refused) this.#room = this.details.value?.room;
      return this.#room;
    });
    $effect(() => {
      if (!room) return;
      const doc = new Doc();
      doc.on('update', () => (this.progress = doc.getMap('progress').toJSON() as ReviewProgress));
      const refresh = () => void this.details.refresh();
      const connection = new YjsConnection({
        room,
        doc,
        needs: 'open',
        fetchAccess: () => this.fetch(),
        onState: (state) => (state === 'forbidden' || state === 'deleted') && refresh(),
        // The document was rebuilt, as after a restart, and has a new name.
        onRefused: () => {
          refused = room;
          refresh();
        },
      });
      return () => {
        connection.close();
        doc.destroy();
      };
    });
  }

  get isDenied(): boolean {
    return [401, 403, 404].includes(this.details.error?.status ?? 0);
  }

  get revealed(): boolean {
    return this.details.value?.revealed ?? false;
  }

  can(permission: RunPermission): boolean {
    return !this.isDenied && (this.details.value?.permissions.includes(permission) ?? false);
  }

  fetch(signal?: AbortSignal): Promise<ExperimentReview> {
    return api.get(apiUrl('/api/experiments/:id/review', { id: this.id }), {}, signal);
  }

  async configure(settings: Partial<ReviewSettings>): Promise<void> {
    await api.patch(apiUrl('/api/experiments/:id/review', { id: this.id }), settings);
  }

  async reveal(): Promise<void> {
    await api.post(apiUrl('/api/experiments/:id/reveal', { id: this.id }));
    await this.details.refresh();
  }
}

export const [getOpenReview, setOpenReview] = createContext<OpenReview>();
