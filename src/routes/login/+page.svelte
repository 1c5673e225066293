<script lang="ts">
  import { afterNavigate, goto } from '$app/navigation';
  import { page } from '$app/state';
  import { messageOf } from '$lib/client/api.js';
  import { getMe } from '$lib/client/me.svelte.js';
  import { localUrl } from '$lib/features/members/enter.js';
  import LoginForm from '$lib/features/members/LoginForm.svelte';
  import Spinner from '$lib/ui/Spinner.svelte';

  const me = getMe();
  let busy = $state(true);
  let error = $state<string>();
  const next = $derived(localUrl(page.url.searchParams.get('next')));

  async function logInFromLink() {
    const token = new URLSearchParams(location.hash.slice(1)).get('token');
    try {
      if (!token) return void (busy = false);
      // The token must not stay in the address bar or the history.
      history.replaceState(history.state, '', location.pathname + location.search);
      await me.logIn(token);
      void goto(next, { replaceState: true });
    } catch (failure) {
      error = messageOf(failure);
      busy = false;
    }
  }

  afterNavigate(() => void logInFromLink());
</script>

<svelte:window onhashchange={logInFromLink} />

{#if busy}
  <Spinner label="Logging in" />
{:else}
  <LoginForm {next} linkError={error} />
{/if}
