<script lang="ts">
  import { goto } from '$app/navigation';
  import { api, apiUrl } from '$lib/client/api.js';
  import { links } from '$lib/client/links.js';
  import { pageOffset, PAGE_SIZE, pageLink } from '$lib/client/paged-list.svelte.js';
  import { Resource } from '$lib/client/resource.svelte.js';
  import Badge from '$lib/ui/Badge.svelte';
  import Button from '$lib/ui/Button.svelte';
  import ErrorNote from '$lib/ui/ErrorNote.svelte';
  import { plural } from '$lib/ui/format.js';
  import PageHeader from '$lib/ui/PageHeader.svelte';
  import Progress from '$lib/ui/Progress.svelte';
  import RelativeTime from '$lib/ui/RelativeTime.svelte';
  import Spinner from '$lib/ui/Spinner.svelte';
  import { toastError } from '$lib/ui/toast.svelte.js';
  import { STATUS_BADGES } from '$lib/ui/badges.js';
  import { describeProgress, OUTCOME_BADGES } from '../wording.js';
  import FailureGroups from './FailureGroups.svelte';

  let { id }: { id: string } = $props();
  const url = $derived(apiUrl('/api/analysis-jobs/:id', { id }));
  const loaded = new Resource((signal) =>
    api.get(url, { limit: PAGE_SIZE, offset: pageOffset() }, signal),
  ).refreshOn('jobs', (notice) => notice.id === id);

  const cancel = () => api.post(apiUrl('/api/analysis-jobs/:id/cancel', { id })).catch(toastError);
  const remove = () => api.delete(url).then(() => goto(links.analyses()), toastError);
</script>

<div class="page narrow">
  <ErrorNote error={loaded.error} onretry={() => loaded.refresh()} />
  {#if loaded.value}
    {const { status, progress, results, createdAt } = $derived(loaded.value)}
    <PageHeader
      title="Analysis of {plural(progress.total, 'session')}"
      back={{ href: links.analyses(), label: 'Analyses' }}
    >
      {#snippet meta()}
        <Badge tone={STATUS_BADGES[status].tone} dot>{STATUS_BADGES[status].label}</Badge>
        <span role="status">{describeProgress(progress)}</span>
        <RelativeTime time={createdAt} />
      {/snippet}
      {#if status === 'running'}
        <Button needs="analyze" onclick={cancel}>Cancel</Button>
      {:else}
        <Button needs="delete" title="Each session keeps its analysis" onclick={remove}>
          Remove from the list
        </Button>
      {/if}
    </PageHeader>
    {#if status === 'running'}<Progress
        label="Sessions done"
        value={progress.done}
        max={progress.total}
      />{/if}
    {#if progress.done === progress.total && progress.completed > 0}<FailureGroups {id} />{/if}
    <div class="card">
      <table class="table hover">
        <thead><tr><th>Session, worst first</th><th>Result</th></tr></thead>
        <tbody>
          {#each results as result (result.session_id)}
            {const badge = $derived(
              result.success ? OUTCOME_BADGES[result.outcome ?? 'unknown'] : STATUS_BADGES[result.status],
            )}
            <tr>
              <th scope="row" class="truncate">
                <a href={links.session(result.session_id)} title={result.session_id} dir="auto">
                  {result.firstMessage || result.session_id}
                </a>
              </th>
              <td>
                {#if result.error}
                  <Badge tone="warning">Not analysed</Badge> {result.error}
                {:else}
                  {#if badge}<Badge tone={badge.tone}>{badge.label}</Badge>{/if}
                  {#if result.success}<span class={{ muted: !result.findingCount }}>
                      {plural(result.findingCount ?? 0, 'finding')}
                    </span>{/if}
                {/if}
              </td>
            </tr>
          {/each}
        </tbody>
      </table>
    </div>
    <nav class="row" aria-label="Pages">
      {#if pageOffset() > 0}<Button href={pageLink(-1)}>Previous</Button>{/if}
      {#if pageOffset() + PAGE_SIZE < progress.total}<Button href={pageLink(1)}>Next</Button>{/if}
    </nav>
  {:else if !loaded.error}
    <Spinner label="Loading" />
  {/if}
</div>

<style>
  table {
    table-layout: fixed;
    overflow-wrap: anywhere;
  }
</style>
