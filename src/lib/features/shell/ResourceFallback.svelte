<script lang="ts">
  import { links } from '$lib/client/links.js';
  import type { Resource } from '$lib/client/resource.svelte.js';
  import Button from '$lib/ui/Button.svelte';
  import EmptyState from '$lib/ui/EmptyState.svelte';
  import ErrorNote from '$lib/ui/ErrorNote.svelte';
  import Spinner from '$lib/ui/Spinner.svelte';
  import Search from '@lucide/svelte/icons/search';

  /** Shown in place of a page whose data is loading, missing or forbidden. */
  let { what, resource }: { what: string; resource: Resource<unknown> } = $props();
</script>

{#if resource.loading}
  <Spinner label="Loading the {what}" />
{:else if resource.error && resource.error.status !== 404}
  <div class="page narrow">
    <ErrorNote title="The {what} cannot be shown" error={resource.error} onretry={() => resource.refresh()} />
  </div>
{:else}
  <EmptyState
    icon={Search}
    title="There is no such {what}"
    description="It may have been deleted. If its telemetry is still on the way, it will appear here."
  >
    <Button needs="browse" href={links.sessions()}>All sessions</Button>
  </EmptyState>
{/if}
