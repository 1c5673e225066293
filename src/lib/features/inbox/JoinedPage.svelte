<script lang="ts">
  import { api } from '$lib/client/api.js';
  import { links } from '$lib/client/links.js';
  import { Resource } from '$lib/client/resource.svelte.js';
  import { ROLES } from '$lib/features/review/share/roles.js';
  import type { GuestRole } from '$lib/protocol/access.js';
  import type { JoinedPlace } from '$lib/protocol/inbox.js';
  import Badge from '$lib/ui/Badge.svelte';
  import EmptyState from '$lib/ui/EmptyState.svelte';
  import ErrorNote from '$lib/ui/ErrorNote.svelte';
  import PageHeader from '$lib/ui/PageHeader.svelte';
  import RelativeTime from '$lib/ui/RelativeTime.svelte';
  import Spinner from '$lib/ui/Spinner.svelte';

  const joined = new Resource((signal) => api.get('/api/joined', {}, signal))
    .refreshOn('access')
    .refreshOn('experiment-access');

  const experimentLink = ({ id, role }: JoinedPlace) =>
    role === 'blind' ? links.experimentReview(id) : links.experiment(id);
</script>

{#snippet list(heading: string, places: JoinedPlace[], linkTo: (place: JoinedPlace) => string)}
  {#if places.length > 0}
    <section class="stack" aria-label={heading}>
      <h2>{heading}</h2>
      <ul class="card">
        {#each places as place (place.id)}
          <li>
            <a class="row" href={linkTo(place)}>
              <span class="grow truncate" dir="auto">{place.title ?? 'Blind review'}</span>
              <Badge>{ROLES[place.role as GuestRole]?.label ?? place.role}</Badge>
              <span class="small muted"><RelativeTime time={place.createdAt} /></span>
            </a>
          </li>
        {/each}
      </ul>
    </section>
  {/if}
{/snippet}

<div class="page narrow">
  <PageHeader title="Your reviews" description="Everything that your links open." />
  <ErrorNote error={joined.error} onretry={() => joined.refresh()} />
  {#if joined.value}
    {const { experiments, runs } = $derived(joined.value)}
    {@render list('Experiments', experiments, experimentLink)}
    {@render list('Runs', runs, ({ id }) => links.run(id))}
    {#if experiments.length + runs.length === 0}
      <EmptyState title="You have joined nothing" description="Open a review link that you were sent." />
    {/if}
  {:else if !joined.error}
    <Spinner label="Loading your reviews" />
  {/if}
</div>

<style>
  ul {
    margin: 0;
    padding: 0;
    overflow: hidden;
    list-style: none;
  }
  li + li {
    border-top: 1px solid var(--border);
  }
  a {
    padding: var(--space-3);
    outline-offset: -2px;
  }
  a:hover {
    background: var(--surface-2);
  }
  .small {
    flex: none;
  }
</style>
