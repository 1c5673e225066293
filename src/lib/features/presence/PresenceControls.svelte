<script lang="ts">
  import Button from '$lib/ui/Button.svelte';
  import { useShortcuts } from '$lib/ui/shortcuts.svelte.js';
  import ALargeSmall from '@lucide/svelte/icons/a-large-small';
  import Presentation from '@lucide/svelte/icons/presentation';
  import PeoplePopover from './PeoplePopover.svelte';
  import { getPresence } from './presence.svelte.js';

  let { large = $bindable(), goToTurn }: { large: boolean; goToTurn?: (turn: number) => void } = $props();

  const presence = getPresence();
  const mayStart = $derived(
    presence.self?.mayPresent === true && !presence.presenting && !presence.presentation?.presenterId,
  );

  useShortcuts('Presenting', [
    {
      keys: 'P',
      label: 'Start or stop presenting',
      when: () => mayStart || presence.presenting,
      run: () => presence.command(mayStart ? 'presenter:start' : 'presenter:stop'),
    },
    {
      keys: 'F',
      label: 'Follow the presenter, or stop',
      when: () => presence.presentation !== null && !presence.presenting,
      run: () => (presence.following ? presence.stopFollowing() : presence.follow()),
    },
    { keys: 'L', label: 'Large type', run: () => (large = !large) },
  ]);
</script>

<div class="row controls">
  <PeoplePopover {goToTurn} />
  <Button
    variant="ghost"
    icon={ALargeSmall}
    class="wide-only"
    label="Large type"
    aria-pressed={large}
    onclick={() => (large = !large)}
  />
  {#if mayStart}
    <Button icon={Presentation} aria-label="Present" onclick={() => presence.command('presenter:start')}>
      <span class="wide-only">Present</span>
    </Button>
  {/if}
</div>

<style>
  .controls {
    flex: none;
  }
</style>
