<script lang="ts">
  import { api } from '$lib/client/api.js';
  import { Resource } from '$lib/client/resource.svelte.js';
  import { MAX_NAME_LENGTH } from '$lib/protocol/review-rules.js';
  import Button from '$lib/ui/Button.svelte';
  import ErrorNote from '$lib/ui/ErrorNote.svelte';
  import Field from '$lib/ui/Field.svelte';
  import Note from '$lib/ui/Note.svelte';
  import Spinner from '$lib/ui/Spinner.svelte';
  import { enter, startSingleSignOn } from './enter.js';
  import LoginCard from './LoginCard.svelte';
  import NewPasswordField from './NewPasswordField.svelte';
  import { MEMBER_ROLES } from './roles.js';
  import { Submission } from './submission.svelte.js';

  let { token }: { token: string } = $props();

  const loaded = new Resource(async () => {
    if (!token) throw new Error('Part of this link is missing. Check that all of it was copied.');
    const [invite, ways] = await Promise.all([
      api.post('/api/signup/preview', { token }),
      api.get('/api/login'),
    ]);
    return { ...invite, ...ways };
  });
  const submission = new Submission();
  let name = $derived(loaded.value?.guestName ?? '');
  let email = $state('');
  let password = $state('');

  const signUp = submission.of(() =>
    api.post('/api/signup', { token, name, email, password }).then(() => enter()),
  );
</script>

{#if loaded.error}
  <LoginCard title="This invitation does not open" description={loaded.error.message}>
    <Button href="/login">Log in</Button>
  </LoginCard>
{:else if loaded.value}
  {const { invitedBy, role, oidc, guestName } = $derived(loaded.value)}
  <LoginCard
    title="{invitedBy} invited you to Lockstep"
    description="{MEMBER_ROLES[role].label}: {MEMBER_ROLES[role].may.toLowerCase()}."
  >
    {#if guestName}
      <Note>This browser is the guest “{guestName}”. Their comments and votes become yours.</Note>
    {/if}
    <ErrorNote error={submission.error} />
    {#if oidc}
      <Button
        size="lg"
        disabled={submission.busy}
        onclick={submission.of(() => startSingleSignOn({ invite: token }))}
      >
        Continue with {oidc.label ?? 'single sign-on'}
      </Button>
    {/if}
    <form class="stack" onsubmit={signUp}>
      <Field label="Your name">
        <input required autocomplete="name" maxlength={MAX_NAME_LENGTH} bind:value={name} />
      </Field>
      <Field label="Email" hint="You log in with it. Lockstep sends no mail.">
        <input type="email" autocomplete="username" required bind:value={email} />
      </Field>
      <NewPasswordField label="Password" bind:value={password} />
      <Button type="submit" variant="primary" size="lg" busy={submission.busy}>Create account</Button>
    </form>
  </LoginCard>
{:else}
  <Spinner label="Opening the invitation" />
{/if}
