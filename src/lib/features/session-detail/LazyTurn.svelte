<script lang="ts">
  import type { SessionMatches } from '$lib/protocol/previews.js';
  import ErrorNote from '$lib/ui/ErrorNote.svelte';
  import type { FoldState } from '../conversation/fold-state.svelte.js';
  import type { SessionScores } from '../scores/session-scores.svelte.js';
  import type { LoadedTurns } from './loaded-turns.svelte.js';
  import TurnView from './TurnView.svelte';

  interface Props {
    turns: LoadedTurns;
    index: number;
    folds: FoldState;
    scores: SessionScores;
    onretry: () => void;
    startsOpen?: (text: string) => boolean;
    /** What a search found in the session's shortened values. */
    excerpts?: SessionMatches['excerpts'];
  }

  let { turns, index, onretry, excerpts = [], ...rest }: Props = $props();

  const source = $derived(turns);
  const loaded = $derived(source.at(index));

  $effect(() => source.want(index));

  $effect(() => {
    const own = new Map(
      excerpts.filter(({ turn }) => turn === index).map(({ path, text }) => [String(path), text]),
    );
    for (const value of loaded?.longValues.all ?? []) value.excerpt = own.get(String(value.facts.path));
  });
</script>

{#if loaded}
  <TurnView sessionId={turns.sessionId} turn={loaded.turn} {index} {...rest} />
{:else if turns.error}
  <ErrorNote error={turns.error} title="This turn could not be loaded" {onretry} />
{:else}
  <p class="waiting muted small" aria-busy="true">Loading the turn…</p>
{/if}

<style>
  .waiting {
    /* With its row's padding, this is the height that the list expects of a turn. */
    height: 216px;
    padding: 10px var(--space-3);
    border-radius: var(--radius-lg);
    background: var(--surface-2);
  }
</style>
