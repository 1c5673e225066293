import { goto } from '$app/navigation';
import { api, apiUrl } from '$lib/client/api.js';
import { links } from '$lib/client/links.js';
import type { LabelQueueStep } from '$lib/protocol/label-queues.js';
import { toast } from '$lib/ui/toast.svelte.js';

/** Opens the next session that the queue deals to this person, or the queue's own page if none is left. */
export async function goToNext(queueId: string, step: LabelQueueStep = {}): Promise<void> {
  const { sessionId } = await api.post(apiUrl('/api/label-queues/:id/next', { id: queueId }), step);
  if (sessionId !== null) return goto(links.queuedSession(queueId, sessionId));
  toast(`No ${step.skipped ? 'other ' : ''}session is waiting for you`);
  await goto(links.queue(queueId));
}
