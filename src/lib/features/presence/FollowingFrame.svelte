<script lang="ts">
  import { personColor } from '$lib/domain/person-color.js';
  import { getPresence } from './presence.svelte.js';

  const presence = getPresence();
</script>

{#if presence.followedView && presence.presentation}
  <div style:border-color={personColor(presence.presentation.presenter.id)}></div>
{/if}

<style>
  div {
    position: absolute;
    z-index: 4;
    inset: 0;
    border: 2px solid;
    pointer-events: none;
  }
</style>
