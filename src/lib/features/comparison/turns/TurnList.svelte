<script lang="ts">
  import { getRoom } from '../room.svelte.js';
  import { holdStill } from './hold-still.js';
  import { followRows } from './scrolling.js';
  import TurnSlot from './TurnSlot.svelte';

  /** In a longer run only the rows near the screen are drawn. */
  const MOST_ROWS_ALWAYS_DRAWN = 40;

  const room = getRoom();
  const count = $derived(room.run.script.length);
  const lazy = $derived(count > MOST_ROWS_ALWAYS_DRAWN);
  const newest = $derived(room.newestTurn);
</script>

<ol aria-label="Turns" {@attach lazy && room.scroller && holdStill(room.scroller)} {@attach followRows(room)}>
  {#each { length: count }, turn (turn)}
    <TurnSlot {turn} {newest} {lazy} />
  {/each}
</ol>

<style>
  ol {
    margin: 0;
    padding: 13px 0 0;
    list-style: none;
  }
</style>
