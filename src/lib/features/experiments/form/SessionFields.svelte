<script lang="ts">
  import Plus from '@lucide/svelte/icons/plus';
  import { links } from '$lib/client/links.js';
  import SessionPicker from '$lib/features/session-detail/SessionPicker.svelte';
  import Button from '$lib/ui/Button.svelte';
  import { formatCount } from '$lib/ui/format.js';
  import ChosenSession from './ChosenSession.svelte';

  const PAGE_SIZE = 12;

  let { sessionIds = $bindable() }: { sessionIds: string[] } = $props();
  let shown = $state(PAGE_SIZE);
  let picking = $state(false);

  function add(ids: string[]) {
    sessionIds = [...new Set([...sessionIds, ...ids])];
    picking = false;
  }
</script>

{#if sessionIds.length}
  <ul class="card" aria-label="Chosen sessions">
    {#each sessionIds.slice(0, shown) as sessionId (sessionId)}
      <ChosenSession
        {sessionId}
        onremove={() => (sessionIds = sessionIds.filter((id) => id !== sessionId))}
      />
    {/each}
  </ul>
{:else}
  <p class="muted">
    None yet. Add some here, or select many at once in <a href={links.sessions()}>the list of sessions</a>.
  </p>
{/if}
<div class="row wrap">
  <Button size="sm" icon={Plus} onclick={() => (picking = true)}>Add a session</Button>
  {#if sessionIds.length > shown}
    <Button size="sm" variant="ghost" onclick={() => (shown += 4 * PAGE_SIZE)}>
      Show more of the other {formatCount(sessionIds.length - shown)}
    </Button>
  {/if}
</div>
{#if picking}<SessionPicker onpick={(id) => add([id])} onclose={() => (picking = false)} />{/if}

<style>
  ul {
    margin: 0;
    padding: 0;
    box-shadow: none;
  }
  a {
    text-decoration: underline;
  }
</style>
