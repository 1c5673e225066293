<script lang="ts">
  import Eye from '@lucide/svelte/icons/eye';
  import Hourglass from '@lucide/svelte/icons/hourglass';
  import Lock from '@lucide/svelte/icons/lock';
  import { untrack } from 'svelte';
  import { draftsOn } from '$lib/client/drafts.svelte.js';
  import { links } from '$lib/client/links.js';
  import { CONTROL_ALONE } from '$lib/domain/run-wording.js';
  import { describeEarlier, describeTally, describeTurnout } from '$lib/domain/vote-wording.js';
  import AsVariant from '$lib/run/AsVariant.svelte';
  import Button from '$lib/ui/Button.svelte';
  import Dialog from '$lib/ui/Dialog.svelte';
  import EmptyState from '$lib/ui/EmptyState.svelte';
  import ErrorNote from '$lib/ui/ErrorNote.svelte';
  import Fold from '$lib/ui/Fold.svelte';
  import Note from '$lib/ui/Note.svelte';
  import PageHeader from '$lib/ui/PageHeader.svelte';
  import RelativeTime from '$lib/ui/RelativeTime.svelte';
  import Spinner from '$lib/ui/Spinner.svelte';
  import Switch from '$lib/ui/Switch.svelte';
  import { toastError } from '$lib/ui/toast.svelte.js';
  import UnsentDrafts from '$lib/ui/UnsentDrafts.svelte';
  import BallotForm from './BallotForm.svelte';
  import { Poll } from './poll.svelte.js';
  import RevealedResults from './RevealedResults.svelte';
  import ResultsByVariant from './ResultsByVariant.svelte';

  let { runId }: { runId: string } = $props();

  const poll = new Poll(untrack(() => runId));
  const resources = [poll.access, poll.votes, poll.ballot];
  const votes = $derived(poll.votes.value);
  const error = $derived(resources.find((resource) => resource.error)?.error ?? null);
  const isDenied = $derived([401, 403, 404].includes(poll.access.error?.status ?? 0));
  const turnout = $derived(votes && describeTurnout(votes));
  /** Every revealed vote is on answers that have been replaced. */
  const isOutdated = $derived(votes?.revealed && votes.count === 0 && Boolean(votes.replacedCount));
  const results = $derived(votes?.revealed ? votes : null);
  const lateReasons = $derived(
    draftsOn(links.ballot(runId)).filter(
      ({ name }) =>
        isDenied ||
        results ||
        (poll.ballot.value && !poll.turns.some(({ version }) => name.endsWith(version))),
    ),
  );
  let confirming = $state(false);

  function reveal() {
    confirming = false;
    poll.reveal().catch(toastError);
  }
</script>

<div class="page">
  <PageHeader
    title={votes?.revealed ? 'Results' : 'Which answer is better?'}
    back={poll.can('watch') && !isDenied ? { href: links.run(runId), label: 'Open the run' } : undefined}
  >
    {#snippet meta()}
      {#if votes?.revealed}
        <span>{turnout}, revealed by {votes.revealedBy.name} <RelativeTime time={votes.revealedAt} /></span>
      {:else if !votes?.controlAlone}
        <span>
          {poll.turns[0]?.answers ? 'Answers' : 'Sides'} are shuffled for every turn and person. Votes stay hidden
          until the reveal.
        </span>
      {/if}
    {/snippet}
    {#if votes && !votes.revealed && !votes.controlAlone && poll.can('watch')}
      <span class="muted">{turnout}</span>
      {#if poll.can('drive')}
        <Switch
          label="Tool calls"
          name="Include tool calls for all voters"
          checked={poll.ballot.value?.toolCalls ?? false}
          onchange={(on) => poll.includeToolCalls(on).catch(toastError)}
        />
        <Button icon={Eye} onclick={() => (confirming = true)}>Reveal votes</Button>
      {/if}
    {:else if results && poll.can('drive')}
      <Button
        variant={isOutdated ? 'primary' : 'default'}
        onclick={() => poll.startRound().catch(toastError)}
      >
        Start a new round
      </Button>
    {/if}
  </PageHeader>
  <UnsentDrafts drafts={lateReasons} reason="Voting on those answers has closed." />

  {#if isDenied}
    <EmptyState
      icon={Lock}
      title="This ballot is not open to you"
      description="Your link was revoked or has expired, or the run is gone. Ask for a new link."
    />
  {:else}
    <ErrorNote {error} onretry={() => resources.forEach((resource) => resource.refresh())} />
    {#if !votes || !poll.access.value || poll.ballot.loading}
      {#if !error}<Spinner label="Loading the ballot" />{/if}
    {:else if votes.controlAlone}
      <EmptyState title="There is nothing to vote on" description={CONTROL_ALONE} />
    {:else if isOutdated}
      <Note title="An arm has played again since these votes">
        They are kept below, as votes on the earlier answers. A driver can start a new round on the new ones.
      </Note>
    {:else if votes.revealed && votes.variants}
      <ResultsByVariant {runId} variants={votes.variants} firstTurn={votes.firstTurn} />
    {:else if votes.revealed}
      <RevealedResults {runId} results={votes} firstTurn={votes.firstTurn} />
    {:else if !poll.can('vote')}
      <EmptyState
        icon={Lock}
        title="Voting is under way"
        description="Your link lets you watch, but not vote. The results will appear here after the reveal."
      />
    {:else if poll.turns.length === 0}
      <EmptyState
        icon={Hourglass}
        title="Nothing to vote on yet"
        description="A turn appears here as soon as both of its answers are finished. You can leave this page open."
      />
    {:else}
      <BallotForm {poll} />
    {/if}
    {#each votes?.earlier ?? [] as earlier, index (index)}
      <Fold
        title={describeEarlier(earlier)}
        preview={describeTally(earlier.tally)}
        open={isOutdated && index === 0}
      >
        <div class="stack">
          <AsVariant arm={earlier.arm ?? 'variant'}>
            <RevealedResults {runId} results={earlier} arm={earlier.arm} firstTurn={votes?.firstTurn} />
          </AsVariant>
        </div>
      </Fold>
    {/each}
  {/if}
</div>

<Dialog bind:open={confirming} title="Reveal the votes?">
  <p>
    This closes the round. {turnout}. Everyone will see who voted for what, and blind voters will be able to
    open the run.
  </p>
  {#snippet footer()}
    <Button onclick={() => (confirming = false)}>Keep voting</Button>
    <Button variant="primary" onclick={reveal}>Reveal</Button>
  {/snippet}
</Dialog>

<style>
  .page {
    max-width: 1120px;
  }
</style>
