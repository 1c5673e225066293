<script lang="ts">
  import GitFork from '@lucide/svelte/icons/git-fork';
  import TurnNotes from '$lib/features/notes/TurnNotes.svelte';
  import Button from '$lib/ui/Button.svelte';
  import { getControls } from '$lib/run/controls.svelte.js';
  import { getOpenRun } from '$lib/run/open-run.svelte.js';
  import { describeSenders } from './senders.js';

  let { turn }: { turn: number } = $props();
  const openRun = getOpenRun();
  const controls = getControls();
  const arms = $derived(openRun.shownArms.filter((arm) => controls.playingArms.includes(arm)));
  const senders = $derived(
    describeSenders(arms.map((arm) => [openRun.nameOf(arm), openRun.turnOf(arm, turn)])),
  );
</script>

<footer class="row wrap">
  <TurnNotes {turn} />
  {#if controls.canFork}
    <Button
      variant="ghost"
      size="sm"
      icon={GitFork}
      aria-label="Fork at turn {openRun.numberOf(turn)}"
      onclick={() => (controls.dialog = { kind: 'fork', turn })}
    >
      Fork
    </Button>
  {/if}
  {#if senders}<span class="senders small muted">{senders}</span>{/if}
</footer>

<style>
  footer {
    gap: 0 2px;
    padding: 3px var(--space-1);
    border-top: 1px solid var(--border);

    &:not(:has(:global(*))) {
      display: none;
    }
    > :global(.btn) {
      color: var(--text-3);
      font-weight: 400;
    }
    > :global(section) {
      padding: var(--space-1) var(--space-2);
    }
  }
  .senders {
    margin-left: auto;
    padding: 3px var(--space-2);
    overflow-wrap: anywhere;
  }
</style>
