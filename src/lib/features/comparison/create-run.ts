import { goto } from '$app/navigation';
import { api } from '$lib/client/api.js';
import { links } from '$lib/client/links.js';

/** Creates a run, which sends nothing yet, and goes to its page. With `turn` it holds just that turn. */
export async function createRun(request: {
  sessionId: string;
  configId: string;
  turn?: number;
}): Promise<void> {
  const { runId } = await api.post<{ runId: string }>('/api/run-comparison', request);
  await goto(links.run(runId));
}
