<script lang="ts">
  import Eye from '@lucide/svelte/icons/eye';
  import Users from '@lucide/svelte/icons/users';
  import { describeCoverage, describeVoteCount } from '$lib/domain/review-wording.js';
  import { MAX_VOTES_PER_TURN } from '$lib/protocol/experiment-limits.js';
  import type { ReviewProgress } from '$lib/protocol/experiment-review.js';
  import Button from '$lib/ui/Button.svelte';
  import Dialog from '$lib/ui/Dialog.svelte';
  import { plural } from '$lib/ui/format.js';
  import Note from '$lib/ui/Note.svelte';
  import Switch from '$lib/ui/Switch.svelte';
  import { toastError } from '$lib/ui/toast.svelte.js';
  import AssignPanel from './AssignPanel.svelte';
  import { getOpenReview } from './open-review.svelte.js';

  const COUNTS = Array.from({ length: MAX_VOTES_PER_TURN }, (_, index) => index + 1);

  let { progress }: { progress: ReviewProgress } = $props();
  const review = getOpenReview();
  let assigning = $state(false);
  let confirming = $state(false);

  function reveal() {
    confirming = false;
    review.reveal().catch(toastError);
  }
</script>

{#if progress.toolOnlyCount > 0 && !progress.toolCalls}
  <Note tone="warning">
    On {plural(progress.toolOnlyCount, 'turn')} the arms differ only in their tool calls, which voters cannot see
    until you show them.
  </Note>
{/if}
<div class="controls row wrap">
  <label class="row">
    Votes for each turn
    <select
      value={progress.votesPerTurn ?? 0}
      onchange={({ currentTarget }) =>
        review.configure({ votesPerTurn: Number(currentTarget.value) || null }).catch(toastError)}
    >
      <option value={0}>Everyone’s</option>
      {#each COUNTS as count (count)}<option value={count}>{count}</option>{/each}
    </select>
  </label>
  <Switch
    label="Show tool calls"
    checked={progress.toolCalls}
    onchange={(toolCalls) => review.configure({ toolCalls }).catch(toastError)}
  />
  <div class="buttons row">
    <Button icon={Users} onclick={() => (assigning = true)}>Assign turns…</Button>
    <Button icon={Eye} onclick={() => (confirming = true)}>Reveal votes</Button>
  </div>
</div>

<Dialog
  bind:open={assigning}
  title="Assign turns"
  description="Assigned turns come first in a person’s queue, and they are told in their inbox."
  width={680}
>
  <AssignPanel {progress} />
</Dialog>

<Dialog bind:open={confirming} title="Reveal the votes?">
  <p>
    This closes voting in every run, with {describeVoteCount(progress)} and
    {describeCoverage(progress, progress.votesPerTurn)}. Everyone will see who voted for what, and blind
    voters will be able to open the experiment and its runs.
  </p>
  {#if progress.playing}<Note tone="warning">The experiment is still playing.</Note>{/if}
  {#snippet footer()}
    <Button onclick={() => (confirming = false)}>Keep voting</Button>
    <Button variant="primary" onclick={reveal}>Reveal</Button>
  {/snippet}
</Dialog>

<style>
  .controls {
    gap: var(--space-2) var(--space-4);
  }
  label {
    white-space: nowrap;
  }
  select {
    width: auto;
  }
  .buttons {
    margin-left: auto;
  }
</style>
