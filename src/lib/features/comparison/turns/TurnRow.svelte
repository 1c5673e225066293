<script lang="ts">
  import TurnNotes from '$lib/features/notes/TurnNotes.svelte';
  import { loadDiff } from '../diff/load.svelte.js';
  import { getRoom } from '../room.svelte.js';
  import ArmCell from './ArmCell.svelte';
  import OriginalCell from './OriginalCell.svelte';
  import TurnHeader from './TurnHeader.svelte';

  let { turn, isUpcoming }: { turn: number; isUpcoming: boolean } = $props();
  const room = getRoom();

  // Only whole answers are compared: against half of one, nearly every word would be marked.
  const words = $derived.by(() => {
    if (!room.view.diff) return null;
    const [control, variant] = [room.turnOf('control', turn), room.turnOf('variant', turn)];
    if (control?.status !== 'completed' || variant?.status !== 'completed') return null;
    const diff = loadDiff()?.diffWords(control.output, variant.output);
    return diff ? { control: diff.before, variant: diff.after } : null;
  });
</script>

<article class="card" aria-label="Turn {turn + 1}">
  <TurnHeader {turn} {isUpcoming} />
  <div class="columns">
    <OriginalCell {turn} />
    {#each room.arms as arm (arm)}
      <ArmCell {turn} {arm} pieces={words?.[arm]} />
    {/each}
  </div>
  <div class="notes row wrap"><TurnNotes {turn} /></div>
</article>

<style>
  .columns {
    display: grid;
    grid-template: 1fr auto / var(--columns);
  }
  .notes:has(:global(*)) {
    padding: 2px 6px;
    border-top: 1px solid var(--border);
  }
  @container turns (width < 680px) {
    .columns {
      display: block;
    }
  }
</style>
