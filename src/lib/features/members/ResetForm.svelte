<script lang="ts">
  import { api } from '$lib/client/api.js';
  import { Resource } from '$lib/client/resource.svelte.js';
  import Button from '$lib/ui/Button.svelte';
  import ErrorNote from '$lib/ui/ErrorNote.svelte';
  import Field from '$lib/ui/Field.svelte';
  import Spinner from '$lib/ui/Spinner.svelte';
  import { enter } from './enter.js';
  import LoginCard from './LoginCard.svelte';
  import NewPasswordField from './NewPasswordField.svelte';
  import { Submission } from './submission.svelte.js';

  let { token }: { token: string } = $props();

  const target = new Resource(async () => {
    if (!token) throw new Error('Part of this link is missing. Check that all of it was copied.');
    return api.post('/api/password-reset/preview', { token });
  });
  const submission = new Submission();
  let password = $state('');
</script>

{#if target.error}
  <LoginCard title="This link does not open" description={target.error.message}>
    <Button href="/login">Log in</Button>
  </LoginCard>
{:else if target.value}
  <LoginCard title="Set a new password" description="This logs {target.value.name} out everywhere else.">
    <ErrorNote error={submission.error} />
    <form
      class="stack"
      onsubmit={submission.of(() => api.post('/api/password-reset', { token, password }).then(() => enter()))}
    >
      <Field label="Email"><input readonly autocomplete="username" value={target.value.email} /></Field>
      <NewPasswordField bind:value={password} />
      <Button type="submit" variant="primary" size="lg" busy={submission.busy}>Set password</Button>
    </form>
  </LoginCard>
{:else}
  <Spinner label="Opening the link" />
{/if}
