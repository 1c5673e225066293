<script lang="ts">
  import { api } from '$lib/client/api.js';
  import { Resource } from '$lib/client/resource.svelte.js';
  import Button from '$lib/ui/Button.svelte';
  import ErrorNote from '$lib/ui/ErrorNote.svelte';
  import Field from '$lib/ui/Field.svelte';
  import Spinner from '$lib/ui/Spinner.svelte';
  import { enter, startSingleSignOn } from './enter.js';
  import LoginCard from './LoginCard.svelte';
  import { Submission } from './submission.svelte.js';

  /** `linkError` says why the link that the page was opened with did not log in. */
  let { next, linkError }: { next: string; linkError?: string } = $props();

  const ways = new Resource((signal) => api.get('/api/login', {}, signal));
  const submission = new Submission();
  let email = $state('');
  let password = $state('');
  let pasted = $state('');
  let adoptGuest = $state(true);
  let wantsToken = $state(false);

  const hasAccounts = $derived(Boolean(ways.value?.password || ways.value?.oidc));
  const usesToken = $derived(wantsToken || !hasAccounts);

  const withPassword = submission.of(() =>
    api.post('/api/login', { email, password, adoptGuest }).then(() => enter(next)),
  );
  const withProvider = submission.of(() => startSingleSignOn({ next, adoptGuest }));
  const withToken = submission.of(async () => {
    const token = new URLSearchParams(pasted.split('#')[1]).get('token') ?? pasted;
    await api.post('/api/login', { token: token.trim() });
    enter(next);
  });
</script>

{#if ways.loading}
  <Spinner label="Loading" />
{:else}
  <LoginCard
    title="Log in"
    description={usesToken
      ? 'Open the link that the server printed when it started, or paste it here.'
      : undefined}
  >
    <ErrorNote error={submission.error ?? linkError ?? ways.error} />
    {#if usesToken}
      <form class="stack" onsubmit={withToken}>
        <Field label="Token or login link">
          <input type="password" autocomplete="current-password" required bind:value={pasted} />
        </Field>
        <Button type="submit" variant="primary" size="lg" busy={submission.busy}>Log in</Button>
      </form>
    {:else if ways.value}
      {const { oidc, guestName } = $derived(ways.value)}
      {#if guestName}
        <label class="row">
          <input type="checkbox" bind:checked={adoptGuest} />
          <span>Move the comments and votes of the guest “{guestName}” to my account</span>
        </label>
      {/if}
      {#if oidc}
        <Button
          size="lg"
          variant={ways.value.password ? 'default' : 'primary'}
          disabled={submission.busy}
          onclick={withProvider}
        >
          Continue with {oidc.label ?? 'single sign-on'}
        </Button>
      {/if}
      {#if ways.value.password}
        <form class="stack" onsubmit={withPassword}>
          <Field label="Email">
            <input type="email" autocomplete="username" required bind:value={email} />
          </Field>
          <Field label="Password" hint="Forgotten it? Ask an admin for a reset link.">
            <input type="password" autocomplete="current-password" required bind:value={password} />
          </Field>
          <Button type="submit" variant="primary" size="lg" busy={submission.busy}>Log in</Button>
        </form>
      {/if}
    {/if}
    <p class="small muted">
      Invited to a review? Open the link that you were sent. If it was revoked or has expired, ask for a new
      one.
    </p>
    {#if hasAccounts}
      <Button variant="ghost" size="sm" onclick={() => (wantsToken = !wantsToken)}>
        {wantsToken ? 'Use an account' : 'Use the server’s token'}
      </Button>
    {/if}
  </LoginCard>
{/if}
