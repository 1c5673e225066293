<script lang="ts">
  import { page } from '$app/state';
  import { api } from '$lib/client/api.js';
  import { links } from '$lib/client/links.js';
  import { Resource } from '$lib/client/resource.svelte.js';
  import { updateQuery } from '$lib/client/update-query.js';
  import { knownDuration } from '$lib/domain/clock.js';
  import Badge from '$lib/ui/Badge.svelte';
  import Button from '$lib/ui/Button.svelte';
  import EmptyState from '$lib/ui/EmptyState.svelte';
  import ErrorNote from '$lib/ui/ErrorNote.svelte';
  import { formatCount, formatDuration, msBetween, nanosToMs, plural } from '$lib/ui/format.js';
  import RelativeTime from '$lib/ui/RelativeTime.svelte';
  import Spinner from '$lib/ui/Spinner.svelte';
  import ListTree from '@lucide/svelte/icons/list-tree';
  import { PAGE_SIZE, pageOf } from '../session-list/filter.js';

  const number = $derived(pageOf(page.url.searchParams));
  // Fetch one extra row to find out whether there is another page.
  const traces = new Resource((signal) =>
    api.get('/api/traces', { limit: PAGE_SIZE + 1, offset: (number - 1) * PAGE_SIZE }, signal),
  ).refreshOn('sessions');
  const hasOlder = $derived((traces.value?.length ?? 0) > PAGE_SIZE);
</script>

<ErrorNote error={traces.error} onretry={() => traces.refresh()} />
{#if traces.value?.length}
  <div class="card">
    <table class="table hover" aria-label="Traces">
      <thead>
        <tr>
          <th class="name">Trace</th>
          <th class="wide-only">Session</th>
          <th class="num wide-only">Spans</th>
          <th class="num">Duration</th>
          <th class="num">Started</th>
        </tr>
      </thead>
      <tbody>
        {#each traces.value.slice(0, PAGE_SIZE) as trace (trace.trace_id)}
          <tr>
            <th scope="row">
              <a class="row" href={links.trace(trace.trace_id)}>
                <span class="truncate">{trace.name || trace.trace_id}</span>
                <span class="truncate small muted wide-only">{trace.service_name}</span>
                {#if trace.error_count > 0}<Badge tone="danger">
                    {plural(trace.error_count, 'error')}
                  </Badge>{/if}
              </a>
            </th>
            <td class="truncate muted wide-only">
              {#if trace.session_ids[0]}<a href={links.session(trace.session_ids[0])}>
                  {trace.session_ids[0]}
                </a>{:else}none{/if}
            </td>
            <td class="num wide-only">{formatCount(trace.span_count)}</td>
            <td class="num">
              {formatDuration(
                trace.untimed
                  ? null
                  : knownDuration(msBetween(trace.start_time_unix_nano, trace.end_time_unix_nano)),
              )}
            </td>
            <td class="num muted"><RelativeTime time={nanosToMs(trace.start_time_unix_nano)} /></td>
          </tr>
        {/each}
      </tbody>
    </table>
  </div>
{:else if traces.value}
  <EmptyState
    icon={ListTree}
    title="No traces here"
    description="They appear as soon as an exporter sends spans."
  >
    <Button needs="ingest" href={links.connect()}>Connect an agent</Button>
  </EmptyState>
{:else if traces.loading}
  <Spinner label="Loading traces" />
{/if}
{#if number > 1 || hasOlder}
  <nav class="row" aria-label="Pages">
    <Button disabled={number === 1} onclick={() => updateQuery({ page: number - 1 })}>Newer</Button>
    <Button disabled={!hasOlder} onclick={() => updateQuery({ page: number + 1 })}>Older</Button>
  </nav>
{/if}

<style>
  .card {
    overflow: clip;
  }
  table {
    table-layout: fixed;
  }
  .name {
    width: 45%;
  }
  thead .num {
    width: 100px;
  }
  a:hover {
    color: var(--accent);
  }
</style>
