<script lang="ts">
  import RotateCw from '@lucide/svelte/icons/rotate-cw';
  import { api, apiUrl } from '$lib/client/api.js';
  import type { Experiment } from '$lib/protocol/experiment.js';
  import Button from '$lib/ui/Button.svelte';
  import { formatCount, plural } from '$lib/ui/format.js';
  import Note from '$lib/ui/Note.svelte';
  import { toastError } from '$lib/ui/toast.svelte.js';

  let { experiment }: { experiment: Experiment } = $props();
  const { runs, of, retryable, causes } = $derived(experiment.results.noResult);
  const consequence = $derived.by(() => {
    const { length } = experiment.results.variants;
    if (length > 1) return ', for at least one variant';
    return length ? ', which count for neither arm' : '';
  });
  let busy = $state(false);

  async function retry() {
    busy = true;
    await api.post(apiUrl('/api/experiments/:id/retry', { id: experiment.id })).catch(toastError);
    busy = false;
  }
</script>

{#snippet actions()}
  <Button needs="replay" variant="primary" icon={RotateCw} {busy} onclick={retry}>
    Retry {plural(retryable, 'run')}
  </Button>
{/snippet}

<Note
  tone="warning"
  title="No result in {formatCount(runs)} of {plural(of, 'run')}{consequence}"
  actions={retryable > 0 ? actions : undefined}
>
  <ul class="small">
    {#each causes as { cause, sentence, example } (cause)}
      <li>
        {sentence}
        {#if example}<p class="example plain-text" dir="auto">{example}</p>{/if}
      </li>
    {/each}
  </ul>
</Note>

<style>
  ul {
    margin: 0;
    padding-left: var(--space-4);
  }
  .example {
    color: var(--text-2);
  }
</style>
