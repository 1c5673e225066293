<script lang="ts">
  import { api } from '$lib/client/api.js';
  import { Resource } from '$lib/client/resource.svelte.js';
  import type { Member } from '$lib/protocol/members.js';
  import Button from '$lib/ui/Button.svelte';
  import ErrorNote from '$lib/ui/ErrorNote.svelte';
  import Field from '$lib/ui/Field.svelte';
  import { toast, toastError } from '$lib/ui/toast.svelte.js';
  import { startSingleSignOn } from './enter.js';
  import NewPasswordField from './NewPasswordField.svelte';
  import { Submission } from './submission.svelte.js';

  let { member }: { member: Member } = $props();
  const ways = new Resource((signal) => api.get('/api/login', {}, signal));
  const submission = new Submission();
  let current = $state('');
  let password = $state('');

  const change = submission.of(async () => {
    await api.post('/api/me/password', { current, password });
    [current, password] = ['', ''];
    toast('Your password is changed, and your other logins have ended');
  });
</script>

<section class="card pad stack" aria-label="Your account">
  <p>You log in as <strong>{member.email}</strong>{member.hasOidc ? ', by single sign-on' : ''}.</p>
  {#if ways.value?.oidc}
    {#if !member.hasOidc}
      <div>
        <Button onclick={() => startSingleSignOn({ next: location.href }).catch(toastError)}>
          Connect single sign-on
        </Button>
      </div>
    {/if}
  {/if}
  {#if member.hasPassword}
    <form class="stack" onsubmit={change}>
      <Field label="Current password">
        <input type="password" autocomplete="current-password" required bind:value={current} />
      </Field>
      <NewPasswordField bind:value={password} />
      <ErrorNote error={submission.error} />
      <div><Button type="submit" variant="primary" busy={submission.busy}>Change password</Button></div>
    </form>
  {/if}
</section>

<style>
  form {
    max-width: 340px;
  }
</style>
