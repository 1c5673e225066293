<script lang="ts">
  import Lock from '@lucide/svelte/icons/lock';
  import { api, messageOf } from '$lib/client/api.js';
  import { links } from '$lib/client/links.js';
  import { Resource } from '$lib/client/resource.svelte.js';
  import { MAX_NAME_LENGTH } from '$lib/protocol/review-rules.js';
  import Badge from '$lib/ui/Badge.svelte';
  import Button from '$lib/ui/Button.svelte';
  import EmptyState from '$lib/ui/EmptyState.svelte';
  import Field from '$lib/ui/Field.svelte';
  import RelativeTime from '$lib/ui/RelativeTime.svelte';
  import Spinner from '$lib/ui/Spinner.svelte';
  import { ROLES } from './roles.js';

  let { token }: { token: string } = $props();

  let name = $state('');
  let busy = $state(false);
  let error = $state<string | null>(null);

  async function join(as?: string) {
    const { role, runId, experimentId = '' } = await api.post('/api/join', { token, name: as });
    // A full page load removes the token from the history, and reopens the sockets with the new cookie.
    if (runId) location.replace(role === 'blind' ? links.ballot(runId) : links.run(runId));
    else
      location.replace(
        role === 'blind' ? links.experimentReview(experimentId) : links.experiment(experimentId),
      );
  }

  const invitation = new Resource(async () => {
    if (!token) throw new Error('Part of this link is missing. Check that all of it was copied.');
    const details = await api.post('/api/invitation', { token });
    if (details.me) await join();
    return details;
  });

  function submit(event: SubmitEvent) {
    event.preventDefault();
    busy = true;
    join(name).catch((failure) => {
      error = messageOf(failure);
      busy = false;
    });
  }
</script>

<svelte:head><title>Join a review · Lockstep</title></svelte:head>

{#if invitation.error}
  <div class="page narrow">
    <h1 class="sr-only">Join a review</h1>
    <EmptyState icon={Lock} title="This link does not open" description={invitation.error.message} />
  </div>
{:else if !invitation.value || invitation.value.me}
  <Spinner label="Opening the link" />
{:else}
  <form class="card stack" onsubmit={submit}>
    <h1>
      {invitation.value.invitedBy} invited you to {invitation.value.experimentId
        ? 'review an experiment'
        : 'a review'}
    </h1>
    <div class="role stack">
      <div class="row wrap">
        <Badge tone="accent">{ROLES[invitation.value.role].label}</Badge>
        {#if invitation.value.expiresAt}
          <span class="small muted">expires <RelativeTime time={invitation.value.expiresAt} /></span>
        {/if}
      </div>
      <p>{ROLES[invitation.value.role].may}.</p>
    </div>
    <Field label="Your name" hint="The others will see it. You need no account." {error}>
      <input
        required
        autocomplete="name"
        maxlength={MAX_NAME_LENGTH}
        bind:value={name}
        {@attach (input) => input.focus()}
      />
    </Field>
    <Button type="submit" variant="primary" size="lg" {busy}>Join</Button>
  </form>
{/if}

<style>
  form {
    --gap: var(--space-4);
    width: min(420px, 100% - 24px);
    margin: 12dvh auto 0;
    padding: var(--space-6);
  }
  h1 {
    overflow-wrap: anywhere;
  }
  .role {
    --gap: 6px;
    padding: var(--space-3);
    border-radius: var(--radius);
    background: var(--surface-2);
  }
</style>
