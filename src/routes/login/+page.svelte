<script lang="ts">
  import { afterNavigate, goto } from '$app/navigation';
  import { messageOf } from '$lib/client/api.js';
  import { getMe } from '$lib/client/me.svelte.js';
  import LoginForm from '$lib/features/shell/LoginForm.svelte';
  import Spinner from '$lib/ui/Spinner.svelte';

  const me = getMe();
  let busy = $state(true);
  let error = $state<string>();

  function proceed() {
    const next = URL.parse(new URLSearchParams(location.search).get('next') ?? '/', location.origin);
    void goto(next?.origin === location.origin ? next : '/', { replaceState: true });
  }

  async function logInFromLink() {
    const token = new URLSearchParams(location.hash.slice(1)).get('token');
    try {
      if (!token) return void (busy = false);
      // The token must not stay in the address bar or the history.
      history.replaceState(history.state, '', location.pathname + location.search);
      await me.logIn(token);
      proceed();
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
  <LoginForm bind:error onlogin={proceed} />
{/if}
