<script lang="ts">
  import { messageOf } from '$lib/client/api.js';
  import { finishSingleSignOn } from '$lib/features/members/enter.js';
  import LoginCard from '$lib/features/members/LoginCard.svelte';
  import Button from '$lib/ui/Button.svelte';
  import Spinner from '$lib/ui/Spinner.svelte';

  let error = $state<string>();
  finishSingleSignOn().catch((failure) => (error = messageOf(failure)));
</script>

{#if error}
  <LoginCard title="You are not logged in" description={error}>
    <Button href="/login">Back to the login</Button>
  </LoginCard>
{:else}
  <Spinner label="Logging in" />
{/if}
