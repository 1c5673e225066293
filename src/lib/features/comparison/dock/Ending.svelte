<script lang="ts">
  import CircleCheck from '@lucide/svelte/icons/circle-check';
  import NotebookPen from '@lucide/svelte/icons/notebook-pen';
  import Plus from '@lucide/svelte/icons/plus';
  import Vote from '@lucide/svelte/icons/vote';
  import { links } from '$lib/client/links.js';
  import Button from '$lib/ui/Button.svelte';
  import { getControls } from '../controls.svelte.js';
  import { getRoom } from '../room.svelte.js';
  import { describeOutcome, differingTurns } from '$lib/protocol/totals.js';
  import Bar from './Bar.svelte';
  import MessageEditor from './MessageEditor.svelte';

  const room = getRoom();
  const controls = getControls();
  const next = $derived(room.run.script.length);

  const firstDifference = $derived(differingTurns(room.run)[0]);

  async function add(message: string) {
    if (await controls.addTurn(message)) controls.editing = null;
  }
</script>

{#if controls.editing === next}
  <MessageEditor
    label="Message for turn {next + 1}"
    action="Add turn"
    busy={controls.isBusy('add-turn')}
    onsubmit={add}
    oncancel={() => (controls.editing = null)}
  />
{:else}
  <Bar>
    <p class="done row"><CircleCheck /><strong>Both arms have finished. Which did better?</strong></p>
    <p class="muted">
      {describeOutcome(room.run)}
      {#if firstDifference !== undefined}<button
          type="button"
          class="link"
          onclick={() => room.goToTurn(firstDifference)}
        >
          See the first difference
        </button>{/if}
    </p>
    {#snippet actions()}
      {#if controls.allowed}
        <Button variant="ghost" icon={Plus} onclick={() => (controls.editing = next)}>Add a turn</Button>
      {/if}
      <Button icon={NotebookPen} onclick={() => (room.view.panel = 'decision')}>
        {room.can('review') ? 'Write the decision' : 'Read the decision'}
      </Button>
      {#if room.can('vote')}
        <Button variant="primary" icon={Vote} href={links.ballot(room.run.id)}>Vote on the answers</Button>
      {/if}
    {/snippet}
  </Bar>
{/if}

<style>
  .done {
    gap: 6px;
    font-size: var(--text-lg);

    :global(svg) {
      color: var(--success);
    }
  }
</style>
