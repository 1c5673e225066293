<script lang="ts">
  import { untrack } from 'svelte';
  import Button from '$lib/ui/Button.svelte';
  import Note from '$lib/ui/Note.svelte';
  import { singleClick } from '$lib/ui/single-click.js';
  import UnsentDrafts from '$lib/ui/UnsentDrafts.svelte';
  import OnDemand from '$lib/ui/OnDemand.svelte';
  import { getControls } from '$lib/run/controls.svelte.js';
  import { getOpenRun } from '$lib/run/open-run.svelte.js';
  import FinishedBar from './FinishedBar.svelte';
  import MessageEditor from './MessageEditor.svelte';

  const openRun = getOpenRun();
  const { run, view } = openRun;
  const controls = getControls();
  const isOver = $derived(run.status === 'completed');
  const questionIds = $derived(
    Object.values(run.arms).flatMap(({ waiting }) => (waiting && 'id' in waiting ? [waiting.id] : [])),
  );
  const lateAnswers = $derived(
    controls.canDrive && !openRun.arms.some((arm) => controls.isBusy(`answer:${arm}`))
      ? controls.answerDrafts.all.filter(({ name }) => !questionIds.includes(name))
      : [],
  );

  // An editor that was opened and left unchanged closes for good when the run moves on.
  $effect(() => {
    if (!controls.messageDraft) untrack(() => controls.discardMessage());
  });
</script>

<section
  class={['dock stack', { away: view.large && isOver && !controls.messageDraft }]}
  aria-label="Replay"
  {@attach singleClick}
>
  {#if controls.error}
    <Note tone="warning" role="alert">
      {controls.error}
      {#snippet actions()}
        <Button size="sm" onclick={() => (controls.error = null)}>Dismiss</Button>
      {/snippet}
    </Note>
  {/if}
  <UnsentDrafts drafts={lateAnswers} reason="The agent is no longer waiting for it." />
  {#if controls.undoableSkip !== null}
    {const turn = $derived(controls.undoableSkip)}
    <p class="row small muted">
      Turn {openRun.numberOf(turn)} was skipped.
      <button type="button" class="link" aria-label="Undo the skip" onclick={() => controls.unskip(turn)}>
        Undo
      </button>
    </p>
  {/if}
  {#if run.status === 'pending'}
    <OnDemand module={import('./StartBar.svelte')}>
      {#snippet children(StartBar)}
        <StartBar />
      {/snippet}
    </OnDemand>
  {:else if controls.stagedTurn !== null}
    {const turn = $derived(controls.stagedTurn)}
    <OnDemand module={import('./StagedTurnBar.svelte')}>
      {#snippet children(StagedTurnBar)}
        <StagedTurnBar {turn} />
      {/snippet}
    </OnDemand>
  {:else if run.status === 'completed'}
    <FinishedBar />
  {:else if run.status === 'cancelled'}
    <p class="muted">This run was cancelled. What it had finished is kept.</p>
  {:else}
    <p class="muted">Another program drives this run, and last reported it as {run.status}.</p>
  {/if}
  {#if controls.messageDraft && controls.canDrive}<MessageEditor draft={controls.messageDraft} />{/if}
</section>

<style>
  .dock {
    --gap: var(--space-2);
    flex: none;
    max-height: 55%;
    padding: var(--space-3) var(--gutter);
    overflow-y: auto;
    border-top: 1px solid var(--border);
    background: var(--surface);
  }
  /* Large type is for projectors, where space is short, so hide the bar once the run has finished. */
  .away {
    display: none;
  }
</style>
