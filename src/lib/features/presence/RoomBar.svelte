<script lang="ts">
  import { goto } from '$app/navigation';
  import type { RoomId } from '$lib/protocol/presence.js';
  import type { Snippet } from 'svelte';
  import ConnectionBanner from './ConnectionBanner.svelte';
  import { addressOf } from './places.js';
  import { getPresence } from './presence.svelte.js';
  import PresenceControls from './PresenceControls.svelte';
  import PresenterBanner from './PresenterBanner.svelte';

  const LARGE_TYPE = '130%';

  interface Props {
    room: RoomId;
    /** False on a page that is one's own. */
    presentable?: boolean;
    children?: Snippet;
  }

  let { room, presentable = true, children }: Props = $props();
  const presence = getPresence();

  $effect(() => {
    if (!presence.large) return;
    document.documentElement.style.fontSize = LARGE_TYPE;
    return () => document.documentElement.style.removeProperty('font-size');
  });
</script>

{#if presentable}
  <div class="bar row">
    <span class="grow muted truncate">{@render children?.()}</span>
    <PresenceControls
      bind:large={presence.large}
      goToTurn={room.runId ? (turn) => goto(addressOf({ room, trace: null }, turn)) : undefined}
    />
  </div>
{/if}
<ConnectionBanner connection={presence.connection} what={room.runId ? 'run' : 'experiment'} />
<PresenterBanner {presentable} />

<style>
  .bar {
    flex: none;
    padding: var(--space-1) var(--gutter);
    border-bottom: 1px solid var(--border);
    background: var(--surface);
  }
</style>
