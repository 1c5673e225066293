<script lang="ts">
  import { api } from '$lib/client/api.js';
  import { Resource } from '$lib/client/resource.svelte.js';
  import Button from '$lib/ui/Button.svelte';
  import CopyButton from '$lib/ui/CopyButton.svelte';
  import Dialog from '$lib/ui/Dialog.svelte';
  import ErrorNote from '$lib/ui/ErrorNote.svelte';

  let { name, onlogout, onclose }: { name: string; onlogout: () => void; onclose: () => void } = $props();
  const returnLink = new Resource(() => api.post('/api/me/return-link'));
</script>

<Dialog open title="Log out as {name}?" {onclose}>
  <p>
    You have no account, so only this browser knows who you are. If you log out and open the review link
    again, you join as someone new: your comments and votes are no longer yours, and you could be counted
    twice.
  </p>
  <p>To come back as yourself, here or on another device, keep this link. Whoever has it can act as you.</p>
  {#if returnLink.value}
    <div class="row">
      <input class="grow mono" readonly aria-label="Your return link" value={returnLink.value.url} />
      <CopyButton text={returnLink.value.url} showLabel />
    </div>
  {/if}
  <ErrorNote error={returnLink.error} />
  {#snippet footer()}
    <Button onclick={onclose}>Stay</Button>
    <Button tone="danger" onclick={onlogout}>Log out anyway</Button>
  {/snippet}
</Dialog>
