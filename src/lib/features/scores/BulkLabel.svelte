<script lang="ts">
  import { api, messageOf } from '$lib/client/api.js';
  import { FEEDBACK } from '$lib/protocol/score-rules.js';
  import Button from '$lib/ui/Button.svelte';
  import Dialog from '$lib/ui/Dialog.svelte';
  import { plural } from '$lib/ui/format.js';
  import Note from '$lib/ui/Note.svelte';
  import ListChecks from '@lucide/svelte/icons/list-checks';
  import Tag from '@lucide/svelte/icons/tag';
  import ThumbsDown from '@lucide/svelte/icons/thumbs-down';
  import ThumbsUp from '@lucide/svelte/icons/thumbs-up';
  import Choice from './Choice.svelte';
  import LabelForm from './LabelForm.svelte';
  import QueueDialog from './queues/QueueDialog.svelte';
  import type { Label } from './session-scores.svelte.js';
  import { formatValue } from './wording.js';

  const THUMBS = { up: ThumbsUp, down: ThumbsDown };

  let { sessionIds }: { sessionIds: string[] } = $props();
  let shown = $state<'label' | 'queue' | null>(null);
  let last = $state.raw<{ label: Label; on: boolean; count: number } | null>(null);
  let error = $state<string | null>(null);

  async function apply(label: Label, on: boolean): Promise<boolean> {
    try {
      const targets = sessionIds.map((sessionId) => ({ sessionId }));
      last = { label, on, ...(await api.put('/api/labels', { ...label, on, targets })) };
      error = null;
    } catch (failure) {
      error = messageOf(failure);
    }
    return error === null;
  }

  function open() {
    [shown, last, error] = ['label', null, null];
  }
</script>

<Button needs="curate" icon={Tag} onclick={open}>Label</Button>

<Dialog
  open={shown === 'label'}
  onclose={() => (shown = null)}
  title="Label {plural(sessionIds.length, 'session')}"
  width={440}
>
  <div class="stack">
    <div class="row">
      {#each Object.entries(THUMBS) as [value, Thumb] (value)}
        <Choice onchoose={() => apply({ name: FEEDBACK, value }, true)}>
          <Thumb size={14} /> Thumbs {value}
        </Choice>
      {/each}
    </div>
    <LabelForm draftId="selection" onlabel={apply} />
    {#if error}
      <Note tone="danger" role="alert">{error}</Note>
    {:else if last}
      {const { label, on, count } = $derived(last)}
      <Note tone="success" role="status">
        {on ? 'Gave' : 'Removed'} “{formatValue(label.value)}” {on ? 'to' : 'from'}
        {plural(count, 'session')}.
        {#if on}<button type="button" class="link" onclick={() => apply(label, false)}>Remove it</button>{/if}
      </Note>
    {/if}
  </div>
  {#snippet footer()}
    <Button icon={ListChecks} onclick={() => (shown = 'queue')}>Review one by one, with a rubric</Button>
  {/snippet}
</Dialog>

{#if shown === 'queue'}<QueueDialog {sessionIds} onclose={() => (shown = null)} />{/if}
