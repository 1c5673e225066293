<script lang="ts">
  import Note from '$lib/ui/Note.svelte';
  import { getRoom } from '../room.svelte.js';
  import Answer from './Answer.svelte';
  import Cell from './Cell.svelte';
  import SentInstead from './SentInstead.svelte';

  let { turn }: { turn: number } = $props();
  const room = getRoom();
  const original = $derived(room.run.original[turn]);
</script>

<Cell {turn} column="original" traceId={original?.traceId} hasAnswer={Boolean(original)}>
  {#if original}
    {#if original.userInput !== room.run.script[turn]?.text}
      <SentInstead label="Recorded message" text={original.userInput} />
    {/if}
    <Answer {turn} column="original" answer={original} whenEmpty="No answer was recorded." />
    {#if original.error}<Note tone="danger" title="Recorded error">{original.error}</Note>{/if}
  {:else}
    <p class="muted">Past the end of the recording.</p>
  {/if}
</Cell>
