<script lang="ts">
  import Eye from '@lucide/svelte/icons/eye';
  import Lock from '@lucide/svelte/icons/lock';
  import { untrack } from 'svelte';
  import { draftsOn } from '$lib/client/drafts.svelte.js';
  import { links } from '$lib/client/links.js';
  import Button from '$lib/ui/Button.svelte';
  import EmptyState from '$lib/ui/EmptyState.svelte';
  import ErrorNote from '$lib/ui/ErrorNote.svelte';
  import PageHeader from '$lib/ui/PageHeader.svelte';
  import Spinner from '$lib/ui/Spinner.svelte';
  import UnsentDrafts from '$lib/ui/UnsentDrafts.svelte';
  import { OpenReview, setOpenReview } from './open-review.svelte.js';
  import QueueBallot from './QueueBallot.svelte';
  import ReviewControls from './ReviewControls.svelte';
  import ReviewDenied from './ReviewDenied.svelte';
  import TeamProgress from './TeamProgress.svelte';

  let { id }: { id: string } = $props();
  const review = setOpenReview(new OpenReview(untrack(() => id)));
  const { progress } = $derived(review);
</script>

<div class="page">
  <PageHeader
    title="Which answer is better?"
    back={review.can('watch') ? { href: links.experiment(id), label: 'Open the experiment' } : undefined}
  >
    {#snippet meta()}
      <span>Sides are shuffled for every turn and person. Votes stay hidden until the reveal.</span>
    {/snippet}
  </PageHeader>

  {#if review.isDenied}
    <ReviewDenied />
  {:else if !review.details.value}
    <ErrorNote error={review.details.error} onretry={() => review.details.refresh()} />
    {#if !review.details.error}<Spinner label="Loading the review" />{/if}
  {:else}
    {#if review.revealed && !progress?.openCount}
      <EmptyState
        icon={Eye}
        title="The votes are revealed"
        description="Voting is closed. People’s verdict is on the experiment’s page."
      >
        <Button variant="primary" href={links.experiment(id)}>See the verdicts</Button>
      </EmptyState>
      <UnsentDrafts
        drafts={draftsOn(links.experimentReview(id))}
        reason="Voting on those answers has closed."
      />
    {:else if review.can('vote')}
      <QueueBallot />
    {:else}
      <EmptyState
        icon={Lock}
        title="Voting is under way"
        description="You may watch, but not vote. Ask for a reviewer’s link to take part."
      />
    {/if}
    {#if progress}
      <section class="card pad stack" aria-label="People’s review">
        <h2>Everyone’s progress</h2>
        <TeamProgress {progress} />
        {#if review.can('drive') && !review.revealed}<ReviewControls {progress} />{/if}
      </section>
    {/if}
  {/if}
</div>

<style>
  .page {
    max-width: 1120px;
  }
</style>
