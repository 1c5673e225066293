import { api } from '$lib/client/api.js';
import { links } from '$lib/client/links.js';
import type { OpenRun } from '$lib/run/open-run.svelte.js';
import { provideNotes, type Notes } from './notes.svelte.js';

export const provideRunNotes = (openRun: OpenRun): Notes =>
  provideNotes({
    key: openRun.run.id,
    room: openRun.run.notesRoom,
    page: links.run(openRun.run.id),
    personId: openRun.me.id,
    canWrite: () => openRun.can('review'),
    fetchAccess: () => api.get(openRun.url('/access')),
  });
