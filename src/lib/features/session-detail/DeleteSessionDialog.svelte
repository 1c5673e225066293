<script lang="ts">
  import { goto } from '$app/navigation';
  import { api, messageOf } from '$lib/client/api.js';
  import { links } from '$lib/client/links.js';
  import { getNavigationHistory } from '$lib/client/navigation-history.svelte.js';
  import { Resource } from '$lib/client/resource.svelte.js';
  import type { SessionCopy } from '$lib/protocol/session-copies.js';
  import Button from '$lib/ui/Button.svelte';
  import Dialog from '$lib/ui/Dialog.svelte';
  import ErrorNote from '$lib/ui/ErrorNote.svelte';
  import { plural } from '$lib/ui/format.js';
  import { toast } from '$lib/ui/toast.svelte.js';

  const GROUPS = [
    {
      option: 'withRuns',
      title: "Runs and arms' sessions that copy it",
      offer: 'Also delete these, with their comments, votes and analyses',
    },
    { option: 'withCases', title: 'Cases that copy it', offer: 'Also delete these cases, with their checks' },
    {
      option: 'withExperiments',
      title: 'Experiments that may quote it, or keep its case',
      offer: 'Also delete these experiments, with their results for all sessions',
    },
    { option: null, title: 'These stay until you delete them on their own', offer: null },
  ] as const;

  let { open = $bindable(), sessionId }: { open: boolean; sessionId: string } = $props();
  const navigation = getNavigationHistory();
  const options = $state({ withRuns: false, withCases: false, withExperiments: false });
  let busy = $state(false);
  let error = $state<string | null>(null);
  const copies = new Resource(async (signal) =>
    open ? api.get('/api/session-copies', { sessionId }, signal) : null,
  );
  const staying = $derived(copies.value?.filter(({ deletedBy }) => !deletedBy || !options[deletedBy]) ?? []);

  function linkTo({ kind, id, datasetId }: SessionCopy): string {
    return kind === 'case' ? links.case(datasetId!, id) : links[kind](id);
  }

  async function remove() {
    busy = true;
    try {
      const { kept } = await api.delete('/api/session', { sessionId, ...options });
      toast(
        kept ? `Session deleted. ${plural(kept.length, 'copy stays', 'copies stay')}.` : 'Session deleted',
      );
      await goto(navigation.backTo(links.sessions()), { replaceState: true });
    } catch (failure) {
      error = messageOf(failure);
      await copies.refresh();
    }
    busy = false;
  }
</script>

<Dialog
  bind:open
  title="Delete this session?"
  description="Its spans, logs, scores and analysis are removed for good."
>
  {#each GROUPS as { option, title, offer } (option)}
    {const listed = $derived(copies.value?.filter(({ deletedBy }) => deletedBy === option) ?? [])}
    {#if listed.length > 0}
      <p>{title}:</p>
      <ul aria-label={title}>
        {#each listed as copy (`${copy.kind} ${copy.datasetId} ${copy.id}`)}
          <li>
            <a href={linkTo(copy)} dir="auto">{copy.name}</a>
            <span class="muted small">{copy.reason ?? (copy.kind === 'case' ? copy.id : copy.kind)}</span>
          </li>
        {/each}
      </ul>
      {#if option}
        <label class="row"><input type="checkbox" bind:checked={options[option]} />{offer}</label>
      {/if}
    {/if}
  {/each}
  {#if copies.value?.length}
    <p role="status">
      {staying.length > 0
        ? `${plural(staying.length, 'copy', 'copies')} will stay.`
        : 'None of these will stay.'}
    </p>
  {:else if copies.value}
    <p>No run, case or experiment holds a copy of it.</p>
  {/if}
  <ErrorNote error={error ?? copies.error} />
  {#snippet footer()}
    <Button onclick={() => (open = false)}>Cancel</Button>
    <Button tone="danger" busy={busy || copies.loading} onclick={remove}>Delete</Button>
  {/snippet}
</Dialog>

<style>
  ul {
    flex-shrink: 0;
    max-height: 12rem;
    margin: 0;
    padding-left: var(--space-4);
    overflow-y: auto;
    overflow-wrap: anywhere;
  }
  a {
    text-decoration: underline;
  }
</style>
