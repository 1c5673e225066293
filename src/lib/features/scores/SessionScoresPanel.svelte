<script lang="ts">
  import { getMe } from '$lib/client/me.svelte.js';
  import { updateQuery } from '$lib/client/update-query.js';
  import type { Turn } from '$lib/protocol/conversation.js';
  import { FEEDBACK } from '$lib/protocol/score-rules.js';
  import type { Score } from '$lib/protocol/scores.js';
  import ErrorNote from '$lib/ui/ErrorNote.svelte';
  import { useShortcuts } from '$lib/ui/shortcuts.svelte.js';
  import LabelButtons from './LabelButtons.svelte';
  import ScoreList from './ScoreList.svelte';
  import type { SessionScores } from './session-scores.svelte.js';

  let { scores, turns }: { scores: SessionScores; turns: Turn[] } = $props();

  const me = getMe();
  const turnOfTrace = $derived(
    new Map(turns.flatMap(({ traceIds }, index) => traceIds.map((id) => [id, index]))),
  );
  /** A score whose trace is in no turn is listed with the session's own. */
  const [ofSession = [], ...ofTurns] = $derived.by(() => {
    const groups: Score[][] = Array.from({ length: turns.length + 1 }, () => []);
    for (const score of scores.all) groups[(turnOfTrace.get(score.traceId ?? '') ?? -1) + 1]?.push(score);
    return groups;
  });

  useShortcuts(
    'Labels',
    Object.entries({ up: '+', down: '-' }).map(([value, keys]) => ({
      keys,
      label: `Thumbs ${value} for the session`,
      once: true,
      when: () => me.may('curate'),
      run: () => scores.toggle({ name: FEEDBACK, value }),
    })),
  );
</script>

<div class="row">
  <h2 class="grow">Scores</h2>
  <LabelButtons {scores} />
</div>
<ErrorNote error={scores.loaded.error} onretry={() => scores.loaded.refresh()} />
<ScoreList scores={ofSession} label="Scores of the session" />
{#if ofTurns.some((own) => own.length > 0)}
  <div class="turns">
    {#each ofTurns as own, index (index)}
      {#if own.length > 0}
        <button type="button" class="link small" onclick={() => updateQuery({ turn: index }, 'replace')}>
          Turn {index + 1}
        </button>
        <ScoreList scores={own} label="Scores of turn {index + 1}" />
      {/if}
    {/each}
  </div>
{/if}
{#if scores.loaded.value?.length === 0}
  <p class="muted">None yet. Label this session or its turns, or send your users’ feedback to the API.</p>
{/if}

<style>
  .turns {
    display: grid;
    grid-template-columns: auto minmax(0, 1fr);
    align-items: start;
    gap: var(--space-1) var(--space-2);
    max-height: 240px;
    overflow-y: auto;
  }
  button {
    min-height: 24px;
  }
</style>
