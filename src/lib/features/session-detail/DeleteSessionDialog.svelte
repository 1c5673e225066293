<script lang="ts">
  import { goto } from '$app/navigation';
  import { api, messageOf, runUrl } from '$lib/client/api.js';
  import { links } from '$lib/client/links.js';
  import { getNavigationHistory } from '$lib/client/navigation-history.svelte.js';
  import type { RunSummary } from '$lib/protocol/run.js';
  import Button from '$lib/ui/Button.svelte';
  import Dialog from '$lib/ui/Dialog.svelte';
  import ErrorNote from '$lib/ui/ErrorNote.svelte';
  import { plural } from '$lib/ui/format.js';
  import { toast } from '$lib/ui/toast.svelte.js';
  import RunLinks from './RunLinks.svelte';

  let {
    open = $bindable(),
    sessionId,
    runs,
  }: { open: boolean; sessionId: string; runs: RunSummary[] } = $props();
  const navigation = getNavigationHistory();
  let withRuns = $state(false);
  let busy = $state(false);
  let error = $state<string | null>(null);

  async function remove() {
    busy = true;
    try {
      // Delete the runs first. If that fails, the session's page still exists and the user can try again.
      for (const { id } of withRuns ? runs : []) await api.delete(runUrl(id, ''));
      await api.delete('/api/session', { sessionId });
      toast('Session deleted');
      await goto(navigation.backTo(links.sessions()), { replaceState: true });
    } catch (failure) {
      error = messageOf(failure);
    }
    busy = false;
  }
</script>

<Dialog bind:open title="Delete this session?" description="Its spans and logs are removed for good.">
  {#if runs.length > 0}
    <p>{plural(runs.length, 'run keeps its', 'runs keep their')} own copy of the conversation:</p>
    <RunLinks {runs} />
    <label class="row">
      <input type="checkbox" bind:checked={withRuns} />
      Also delete {runs.length === 1 ? 'this run, with its' : 'these runs, with their'} comments and votes
    </label>
  {:else}
    <p>No run holds a copy of it.</p>
  {/if}
  <ErrorNote {error} />
  {#snippet footer()}
    <Button onclick={() => (open = false)}>Cancel</Button>
    <Button tone="danger" {busy} onclick={remove}>Delete</Button>
  {/snippet}
</Dialog>
