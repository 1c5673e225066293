<script lang="ts">
  import { describeCoverage, describeVoteCount } from '$lib/domain/review-wording.js';
  import type { ReviewProgress } from '$lib/protocol/experiment-review.js';
  import Avatar from '$lib/ui/Avatar.svelte';
  import { formatCount, plural } from '$lib/ui/format.js';
  import Progress from '$lib/ui/Progress.svelte';

  let { progress }: { progress: ReviewProgress } = $props();
  const people = $derived(
    Object.values(progress.people).sort((a, b) => a.person.name.localeCompare(b.person.name)),
  );
</script>

<div class="stack" role="group" aria-label="Everyone’s progress">
  <Progress label="Turns with all their votes" value={progress.coveredCount} max={progress.turnCount} />
  <p class="small muted">
    {describeCoverage(progress, progress.votesPerTurn)}{progress.playing ? ' so far' : ''} · {describeVoteCount(
      progress,
    )}
  </p>
  {#if people.length > 0}
    <ul class="small">
      {#each people as { person, votes, assigned, assignedDone } (person.id)}
        <li class="row">
          <span class="row" aria-hidden="true"><Avatar name={person.name} id={person.id} size={20} /></span>
          <span class="truncate" dir="auto">{person.name}</span>
          <span class="muted num">
            {assigned
              ? `${formatCount(assignedDone)} of ${formatCount(assigned)} assigned turns done`
              : plural(votes, 'vote')}
            {#if assigned && votes > assignedDone}and {formatCount(votes - assignedDone)} more{/if}
          </span>
        </li>
      {/each}
    </ul>
  {/if}
</div>

<style>
  div {
    --gap: var(--space-2);
  }
  ul {
    display: flex;
    flex-wrap: wrap;
    gap: var(--space-2) var(--space-5);
    margin: 0;
    padding: 0;
    list-style: none;
  }
</style>
