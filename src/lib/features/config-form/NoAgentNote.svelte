<script lang="ts">
  import { links } from '$lib/client/links.js';
  import Button from '$lib/ui/Button.svelte';
  import Note from '$lib/ui/Note.svelte';

  /** Says what can be done while no agent is set. */
  let { hasProvider }: { hasProvider: boolean } = $props();
</script>

<Note
  tone={hasProvider ? 'neutral' : 'warning'}
  title={hasProvider ? 'No agent of your own is set' : 'There is nothing to replay against yet'}
>
  <p>
    {#if hasProvider}
      Lockstep will send the recorded requests to a model itself, and answer tool calls from the recording. To
      run your real code and tools, add your agent’s HTTP address.
    {:else}
      Add your agent’s HTTP address to run your real code and tools. Or add a model provider, and Lockstep
      sends the recorded requests to it with no agent at all.
    {/if}
  </p>
  <div class="row wrap">
    <Button needs="configure" size="sm" href={links.settings()}>Add your agent</Button>
    {#if !hasProvider}<Button needs="configure" size="sm" href={links.settings()}>Add a provider</Button>{/if}
  </div>
</Note>

<style>
  div {
    margin-top: var(--space-2);
  }
</style>
