<script lang="ts">
  import Note from '$lib/ui/Note.svelte';
  import OnDemand from '$lib/ui/OnDemand.svelte';
  import { getOpenRun } from '$lib/run/open-run.svelte.js';
  import { getRecordingScores } from '../../scores/recording-scores.js';
  import Answer from './Answer.svelte';
  import AnswerCell from './AnswerCell.svelte';
  import SubstitutedMessage from './SubstitutedMessage.svelte';

  let { turn }: { turn: number } = $props();
  const openRun = getOpenRun();
  const original = $derived(openRun.run.original[turn]);
  const recorded = getRecordingScores();
  const scores = $derived(recorded.all.filter(({ traceId }) => traceId && traceId === original?.traceId));
  // A link to a case's run does not open the session that the case was copied from.
  const traceId = $derived(openRun.run.isCase && !openRun.may('browse') ? null : original?.traceId);
</script>

<AnswerCell {turn} column="original" {traceId} hasAnswer={Boolean(original)}>
  {#if original}
    {#if original.userInput !== openRun.run.script[turn]?.text}
      <SubstitutedMessage label="Recorded message" text={original.userInput} />
    {/if}
    <Answer {turn} column="original" answer={original} whenEmpty="No answer was recorded." />
    {#if original.error}<Note tone="danger" title="Recorded error">{original.error}</Note>{/if}
    {#if scores.length > 0}<OnDemand module={import('../../scores/ScoreList.svelte')}>
        {#snippet children(ScoreList)}
          <ScoreList {scores} label="Scores of the recorded turn" />
        {/snippet}
      </OnDemand>{/if}
  {:else}
    <p class="muted">Past the end of the recording.</p>
  {/if}
</AnswerCell>
