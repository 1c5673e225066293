<script lang="ts">
  import { api, path } from '$lib/client/api.js';
  import { Resource } from '$lib/client/resource.svelte.js';
  import type { AgentPair } from '$lib/features/comparison/form/draft.js';
  import type { Measures } from '$lib/protocol/conversation.js';
  import { formatCost, plural } from '$lib/ui/format.js';
  import Note from '$lib/ui/Note.svelte';

  const SAMPLE_SIZE = 16;
  const ARMS = 2;

  let { sessionIds, repeats, agents }: { sessionIds: string[]; repeats: number; agents: AgentPair } =
    $props();

  const meanCost = new Resource(async (signal) => {
    const step = Math.ceil(sessionIds.length / SAMPLE_SIZE);
    const sample = sessionIds.filter((_, index) => index % step === 0);
    const metrics = await Promise.all(
      sample.map((id) => api.get<Measures>(path`/api/session-metrics/${id}`, {}, signal)),
    );
    const costs = metrics.flatMap(({ estimatedCost }) => estimatedCost ?? []);
    return costs.length ? costs.reduce((sum, cost) => sum + cost, 0) / costs.length : null;
  });
  const runs = $derived(sessionIds.length * repeats);
  const runsRealTools = $derived(agents.control.runsRealTools || agents.variant.runsRealTools);
</script>

<Note tone={runsRealTools ? 'warning' : 'neutral'}>
  <p>
    {plural(runs, 'run')} of two arms.
    {#if meanCost.value != null}
      Going by the recordings they will cost about {formatCost(meanCost.value * runs * ARMS)}.
    {:else if !meanCost.loading}
      The recordings do not say what they will cost.
    {/if}
    {#if runsRealTools}The agent’s real tools will run in each.{/if}
  </p>
</Note>
