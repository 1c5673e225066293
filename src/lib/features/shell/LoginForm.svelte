<script lang="ts">
  import { messageOf } from '$lib/client/api.js';
  import { getMe } from '$lib/client/me.svelte.js';
  import Button from '$lib/ui/Button.svelte';
  import Field from '$lib/ui/Field.svelte';
  import PageHeader from '$lib/ui/PageHeader.svelte';

  let { error = $bindable(), onlogin }: { error?: string; onlogin?: () => void } = $props();

  const me = getMe();
  let pasted = $state('');
  let busy = $state(false);

  async function submit(event: SubmitEvent) {
    event.preventDefault();
    busy = true;
    try {
      const fromLink = new URLSearchParams(pasted.split('#')[1]).get('token');
      await me.logIn((fromLink ?? pasted).trim());
      onlogin?.();
    } catch (failure) {
      error = messageOf(failure);
    }
    busy = false;
  }
</script>

<form class="card stack" onsubmit={submit}>
  <PageHeader
    title="Log in"
    description="Open the link that the server printed when it started, or paste it here."
  />
  <Field label="Token or login link" {error}>
    <input type="password" autocomplete="current-password" required bind:value={pasted} />
  </Field>
  <Button type="submit" variant="primary" size="lg" {busy}>Log in</Button>
  <p class="small muted">
    Invited to a review? Open the link that you were sent. If it was revoked or has expired, ask for a new
    one.
  </p>
</form>

<style>
  form {
    gap: var(--space-4);
    width: min(400px, 100% - 24px);
    margin: 12dvh auto 0;
    padding: var(--space-6);
  }
</style>
