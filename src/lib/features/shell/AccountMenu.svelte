<script lang="ts">
  import { api } from '$lib/client/api.js';
  import { getMe } from '$lib/client/me.svelte.js';
  import type { Actor } from '$lib/protocol/access.js';
  import Avatar from '$lib/ui/Avatar.svelte';
  import Button from '$lib/ui/Button.svelte';
  import Field from '$lib/ui/Field.svelte';
  import Popover from '$lib/ui/Popover.svelte';
  import { toastError } from '$lib/ui/toast.svelte.js';
  import OnDemand from '$lib/ui/OnDemand.svelte';

  let { actor }: { actor: Actor } = $props();
  let name = $derived(actor.name);
  const me = getMe();
  const hasAccount = $derived(me.may('account'));
  let warning = $state(false);

  async function rename() {
    await api.patch('/api/me', { name });
    await me.refresh();
  }

  async function logOut() {
    await api.post('/api/logout');
    // A full page load also closes the sockets and discards all data loaded with this login.
    location.assign('/login');
  }
</script>

<Popover align="end">
  {#snippet trigger(props)}
    <button type="button" class="person row" aria-label="Account: {actor.name}" {...props}>
      <Avatar name={actor.name} id={actor.id} size={22} />
      {#if !hasAccount}<span class="truncate">{actor.name}</span>{/if}
    </button>
  {/snippet}
  {#snippet children(close)}
    <form
      class="stack"
      onsubmit={(event) => {
        event.preventDefault();
        rename().then(close, toastError);
      }}
    >
      <Field label="Your name" hint="Others see it beside what you do. Your role is {me.access?.role}.">
        <input required bind:value={name} />
      </Field>
      <div class="row">
        <Button type="submit" variant="primary" disabled={name === actor.name}>Save</Button>
        <span class="grow"></span>
        <Button variant="ghost" onclick={() => (hasAccount ? logOut().catch(toastError) : (warning = true))}>
          Log out
        </Button>
      </div>
    </form>
  {/snippet}
</Popover>

{#if warning}
  <OnDemand module={import('./GuestLogoutDialog.svelte')}>
    {#snippet children(GuestLogoutDialog)}
      <GuestLogoutDialog
        name={actor.name}
        onlogout={() => logOut().catch(toastError)}
        onclose={() => (warning = false)}
      />
    {/snippet}
  </OnDemand>
{/if}

<style>
  .person {
    padding: var(--space-1);
    border-radius: var(--radius);
  }
  form {
    width: 240px;
  }
</style>
