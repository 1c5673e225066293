<script lang="ts">
  import { goto } from '$app/navigation';
  import { api, runUrl } from '$lib/client/api.js';
  import { draftsOn } from '$lib/client/drafts.svelte.js';
  import { links } from '$lib/client/links.js';
  import { getMe } from '$lib/client/me.svelte.js';
  import { Resource } from '$lib/client/resource.svelte.js';
  import Button from '$lib/ui/Button.svelte';
  import EmptyState from '$lib/ui/EmptyState.svelte';
  import ErrorNote from '$lib/ui/ErrorNote.svelte';
  import Spinner from '$lib/ui/Spinner.svelte';
  import UnsentDrafts from '$lib/ui/UnsentDrafts.svelte';
  import RunPage from './RunPage.svelte';

  let { runId }: { runId: string } = $props();
  const me = getMe();

  const loaded = new Resource(async (signal) => {
    const access = await api.get(runUrl(runId, '/access'), {}, signal);
    if (access.permissions.includes('watch'))
      return { access, run: await api.get(runUrl(runId, ''), {}, signal) };
    await goto(links.ballot(runId), { replaceState: true });
  });
</script>

{#if loaded.error}
  <UnsentDrafts drafts={draftsOn(links.run(runId))} reason="The run cannot be opened." inset />
{/if}
{#if loaded.value && me.actor}
  <RunPage {...loaded.value} actor={me.actor} />
{:else if loaded.error?.status === 404}
  <EmptyState title="There is no such run" description="It may have been deleted.">
    {#if me.may('browse')}<Button href={links.runs()}>See all runs</Button>{/if}
  </EmptyState>
{:else if loaded.error}
  <div class="page narrow">
    <ErrorNote error={loaded.error} title="This run could not be opened" onretry={() => loaded.refresh()} />
  </div>
{:else}
  <Spinner label="Opening the run" />
{/if}
