<script lang="ts">
  import { api } from '$lib/client/api.js';
  import { getMe } from '$lib/client/me.svelte.js';
  import { Resource } from '$lib/client/resource.svelte.js';
  import { updateQuery } from '$lib/client/update-query.js';
  import { FEEDBACK } from '$lib/protocol/score-rules.js';
  import type { Score } from '$lib/protocol/scores.js';
  import ErrorNote from '$lib/ui/ErrorNote.svelte';
  import { useShortcuts } from '$lib/ui/shortcuts.svelte.js';
  import LabelButtons from './LabelButtons.svelte';
  import ScoreList from './ScoreList.svelte';
  import type { SessionScores } from './session-scores.svelte.js';

  let { scores }: { scores: SessionScores } = $props();

  const me = getMe();
  const namesTraces = $derived(scores.all.some(({ traceId }) => traceId));
  const outline = new Resource(async (signal) =>
    namesTraces ? api.get('/api/session-outline', { sessionId: scores.sessionId }, signal) : undefined,
  ).refreshOn('sessions', ({ sessionIds }) => sessionIds?.includes(scores.sessionId) ?? true);
  const turns = $derived(outline.value);
  const turnOfTrace = $derived(
    new Map(turns?.flatMap(({ traceIds }, index) => traceIds.map((id) => [id, index]))),
  );
  /** A score whose trace is in no turn is listed with the session's own. */
  const [ofSession = [], ...ofTurns] = $derived.by(() => {
    if (!turns) return [scores.on()];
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
<ErrorNote error={outline.error} onretry={() => outline.refresh()} />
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
