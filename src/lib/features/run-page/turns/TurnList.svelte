<script lang="ts">
  import { getOpenRun } from '$lib/run/open-run.svelte.js';
  import { setRecordingScores } from '../../scores/recording-scores.js';
  import { SessionScores } from '../../scores/session-scores.svelte.js';
  import { anchorScroll } from './scroll-anchoring.js';
  import { autoScroll } from './auto-scroll.js';
  import TurnSlot from './TurnSlot.svelte';

  /** In a longer run only the rows near the screen are drawn. */
  const MAX_EAGER_ROWS = 40;

  const openRun = getOpenRun();
  const sessionId = $derived(openRun.run.sourceSessionId);
  setRecordingScores(new SessionScores(() => sessionId));
  const count = $derived(openRun.run.script.length);
  const lazy = $derived(count > MAX_EAGER_ROWS);
  const newest = $derived(openRun.newestTurn);
</script>

<ol
  aria-label="Turns"
  {@attach lazy && openRun.scroller && anchorScroll(openRun.scroller)}
  {@attach autoScroll(openRun)}
>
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
