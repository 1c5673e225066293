<script lang="ts">
  import { goto } from '$app/navigation';
  import { api, messageOf } from '$lib/client/api.js';
  import { links } from '$lib/client/links.js';
  import Button from '$lib/ui/Button.svelte';
  import Dialog from '$lib/ui/Dialog.svelte';
  import Field from '$lib/ui/Field.svelte';
  import { formatCount, plural } from '$lib/ui/format.js';
  import { toast, toastError } from '$lib/ui/toast.svelte.js';
  import Bookmark from '@lucide/svelte/icons/bookmark';
  import Columns from '@lucide/svelte/icons/columns-2';
  import Flask from '@lucide/svelte/icons/flask-conical';
  import ScanSearch from '@lucide/svelte/icons/scan-search';
  import X from '@lucide/svelte/icons/x';
  import BulkLabel from '../scores/BulkLabel.svelte';
  import { MAX_SELECTED, type SessionList } from './session-list.svelte.js';

  // Servers and proxies reject longer URLs, so a larger selection is saved as a set and linked by its id.
  const MAX_URL_LENGTH = 4000;

  let { list }: { list: SessionList } = $props();
  let saving = $state<'set' | 'experiment' | null>(null);
  let name = $state('');
  let error = $state<string | null>(null);

  const ids = $derived([...list.selected]);
  const total = $derived(list.facets.value?.total ?? 0);
  const replaces = $derived(list.sets.value?.some((set) => set.name === name.trim()));

  function experiment() {
    const link = links.newExperiment({ session: ids });
    if (link.length <= MAX_URL_LENGTH) void goto(link);
    else saving = 'experiment';
  }

  async function analyse() {
    const body = { sessionIds: ids, background: true };
    await goto(links.analysis((await api.post('/api/analyze-all-sessions', body)).jobId));
  }

  async function save(event: SubmitEvent) {
    event.preventDefault();
    try {
      const set = await list.saveSet(name.trim());
      if (saving === 'experiment') return await goto(links.newExperiment({ set: set.id }));
      toast(`Saved ${plural(ids.length, 'session')} as “${set.name}”`);
      list.selected.clear();
    } catch (failure) {
      error = messageOf(failure);
    }
  }
</script>

<div class="bar row wrap" role="group" aria-label="Selection">
  <strong class="num">{formatCount(ids.length)} selected</strong>
  {#if ids.length < Math.min(total, MAX_SELECTED)}
    <Button variant="ghost" onclick={() => list.selectAllMatching().catch(toastError)}>
      Select {total > MAX_SELECTED ? `the first ${formatCount(MAX_SELECTED)}` : `all ${formatCount(total)}`}
    </Button>
  {/if}
  <Button
    icon={Columns}
    disabled={ids.length !== 2}
    title="Takes exactly two sessions"
    href={links.sideBySide(ids[0] ?? '', ids[1] ?? '')}
  >
    Side by side
  </Button>
  <Button needs="curate" icon={Bookmark} onclick={() => (saving = 'set')}>Save as set</Button>
  <BulkLabel sessionIds={ids} />
  <Button needs="analyze" icon={ScanSearch} onclick={() => analyse().catch(toastError)}>Analyse</Button>
  <Button needs="replay" icon={Flask} variant="primary" onclick={experiment}>Start an experiment</Button>
  <Button icon={X} variant="ghost" label="Clear the selection" onclick={() => list.selected.clear()} />
</div>

<Dialog
  open={saving !== null}
  onclose={() => (saving = null)}
  title="Save as a set"
  description="A set of {plural(ids.length, 'session')} to filter by and to run experiments on."
  width={420}
>
  <form class="stack" onsubmit={save}>
    <Field
      label="Name"
      {error}
      hint={replaces ? 'A set with this name exists. Saving replaces its sessions.' : undefined}
    >
      <input required placeholder="Refund regressions" bind:value={name} />
    </Field>
    <Button type="submit" variant="primary">{replaces ? 'Replace set' : 'Save set'}</Button>
  </form>
</Dialog>

<style>
  .bar {
    position: sticky;
    bottom: var(--space-4);
    z-index: 3;
    align-self: center;
    justify-content: center;
    padding: var(--space-2) var(--space-2) var(--space-2) var(--space-4);
    border: 1px solid var(--border-strong);
    border-radius: 12px;
    background: var(--overlay);
    box-shadow: var(--shadow);
  }
</style>
