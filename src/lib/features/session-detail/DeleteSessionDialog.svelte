<script lang="ts">
  import { goto } from '$app/navigation';
  import { api, apiUrl, messageOf, runUrl } from '$lib/client/api.js';
  import { links } from '$lib/client/links.js';
  import { getNavigationHistory } from '$lib/client/navigation-history.svelte.js';
  import { Resource } from '$lib/client/resource.svelte.js';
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
  let withCases = $state(false);
  let busy = $state(false);
  let error = $state<string | null>(null);
  const cases = new Resource(async (signal) =>
    open ? api.get('/api/session-cases', { sessionId }, signal) : [],
  );

  async function remove() {
    busy = true;
    try {
      // Delete the copies first. If that fails, the session's page still exists and the user can try again.
      for (const { id } of withRuns ? runs : []) await api.delete(runUrl(id, ''));
      for (const { datasetId: id, caseId } of withCases ? (cases.value ?? []) : [])
        await api.delete(apiUrl('/api/datasets/:id/case', { id }), { caseId });
      await api.delete('/api/session', { sessionId });
      toast('Session deleted');
      await goto(navigation.backTo(links.sessions()), { replaceState: true });
    } catch (failure) {
      error = messageOf(failure);
      await cases.refresh();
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
  {#if cases.value?.length}
    <p>{plural(cases.value.length, 'case keeps its', 'cases keep their')} own copy, in:</p>
    <ul aria-label="Cases that copy it">
      {#each cases.value as { datasetId, datasetName, caseId } (`${datasetId} ${caseId}`)}
        <li>
          <a href={links.case(datasetId, caseId)} dir="auto">{datasetName}</a>
          <span class="muted small">{caseId}</span>
        </li>
      {/each}
    </ul>
    <label class="row">
      <input type="checkbox" bind:checked={withCases} />
      Also delete {cases.value.length === 1 ? 'this case, with its' : 'these cases, with their'} checks
    </label>
  {/if}
  <ErrorNote error={error ?? cases.error} />
  {#snippet footer()}
    <Button onclick={() => (open = false)}>Cancel</Button>
    <Button tone="danger" busy={busy || cases.loading} onclick={remove}>Delete</Button>
  {/snippet}
</Dialog>

<style>
  ul {
    margin: 0;
    padding-left: var(--space-4);
    overflow-wrap: anywhere;
  }
  a {
    text-decoration: underline;
  }
</style>
