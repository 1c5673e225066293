<script lang="ts">
  import { page } from '$app/state';
  import { api } from '$lib/client/api.js';
  import { Resource } from '$lib/client/resource.svelte.js';
  import { updateQuery } from '$lib/client/update-query.js';
  import { termsOf } from '$lib/domain/search-text.js';
  import Button from '$lib/ui/Button.svelte';
  import EmptyState from '$lib/ui/EmptyState.svelte';
  import ErrorNote from '$lib/ui/ErrorNote.svelte';
  import { plural } from '$lib/ui/format.js';
  import SearchBox from '$lib/ui/SearchBox.svelte';
  import { useShortcuts } from '$lib/ui/shortcuts.svelte.js';
  import Switch from '$lib/ui/Switch.svelte';
  import { toastError } from '$lib/ui/toast.svelte.js';
  import CircleAlert from '@lucide/svelte/icons/circle-exclamation-point';
  import { onMount, untrack } from 'svelte';
  import { FoldState } from '../conversation/fold-state.svelte.js';
  import type { SessionScores } from '../scores/session-scores.svelte.js';
  import { highlightMatches, matches } from './find.js';
  import LazyTurn from './LazyTurn.svelte';
  import { following, type OpenSession } from './live-session.svelte.js';
  import SessionPreamble from './SessionPreamble.svelte';
  import TurnList from './TurnList.svelte';

  let { session, scores }: { session: OpenSession; scores: SessionScores } = $props();
  let list = $state<TurnList>();

  const folds = new FoldState().shareAs('session');
  const sessionId = $derived(session.head.sessionId);
  const query = $derived(page.url.searchParams.get('find') ?? '');
  const terms = $derived(termsOf(query));
  const startsOpen = $derived(terms.length > 0 ? (text: string) => matches(terms, text) : undefined);

  const search = following(
    () => sessionId,
    new Resource(async (signal) => ({
      query,
      ...(terms.length > 0
        ? await api.get('/api/session-matches', { sessionId, q: query }, signal)
        : { turns: [], excerpts: [] }),
    })),
  );
  /** Undefined while the server is searching. */
  const found = $derived(search.value?.query === query ? search.value : undefined);
  const failed = $derived(session.head.failedTurns);

  /** Goes to the next of `turns`, starting over after the last. */
  function visit(turns: number[] = [], backwards = false) {
    const here = list?.position() ?? -1;
    const next = backwards
      ? (turns.findLast((turn) => turn < here) ?? turns.at(-1))
      : (turns.find((turn) => turn > here) ?? turns[0]);
    if (next !== undefined) list?.show(next);
  }

  /** The search whose first match is shown once it is known. A link that names a turn stays there. */
  let awaitedQuery = $state(page.url.searchParams.has('turn') ? null : page.url.searchParams.get('find'));

  $effect(() => {
    if (!found || found.query !== awaitedQuery) return;
    const [first] = found.turns;
    awaitedQuery = null;
    if (first !== undefined) untrack(() => list?.show(first));
  });

  function find(text: string) {
    awaitedQuery = text;
    updateQuery({ find: text, turn: null }, 'replace');
  }

  /** A trace's page that was opened on its own knows its trace, but not the number of its turn. */
  async function showTrace(traceId: string, named: string | null) {
    const { turns } = await api.get('/api/session-matches', { sessionId, traceId });
    const turn = turns.find((index) => String(index) === named) ?? turns[0];
    if (page.url.searchParams.get('trace') === traceId) updateQuery({ trace: null, turn }, 'replace');
  }

  onMount(() => {
    const params = page.url.searchParams;
    const traceId = params.get('trace');
    if (traceId) showTrace(traceId, params.get('turn')).catch(toastError);
  });

  useShortcuts('Conversation', [
    { keys: 'e', label: 'Next turn with an error', run: () => visit(failed) },
    { keys: 'n', label: 'Next match', run: () => visit(found?.turns) },
    { keys: 'o', label: 'Expand or fold everything', run: () => folds.setAll(!folds.allOpen) },
  ]);
</script>

<div class="tools row wrap">
  <SearchBox
    label="Find in this session"
    value={query}
    onsearch={find}
    onnext={(backwards) => visit(found?.turns, backwards)}
  />
  {#if query.trim()}
    <Button
      variant="ghost"
      disabled={!found?.turns.length}
      title="Go to the next match"
      onclick={() => visit(found?.turns)}
    >
      {found ? `In ${plural(found.turns.length, 'turn')}` : search.error ? 'Not searched' : 'Searching…'}
    </Button>
  {/if}
  <span class="spacer wide-only"></span>
  {#if failed.length > 0}
    <Button
      size="sm"
      tone="danger"
      icon={CircleAlert}
      title="Go to the next one"
      onclick={() => visit(failed)}
    >
      {plural(failed.length, 'turn')} with errors
    </Button>
  {/if}
  <Switch label="Expand all" checked={folds.allOpen} onchange={(open) => folds.setAll(open)} />
</div>

<ErrorNote error={search.error} title="The search failed" onretry={() => search.refresh()} />

<div class="turns fill" {@attach (root) => (terms.length > 0 ? highlightMatches(root, terms) : undefined)}>
  <TurnList
    bind:this={list}
    count={session.head.turnCount}
    width={880}
    load={(index) => session.turns.load(index)}
  >
    {#snippet header()}
      <SessionPreamble session={session.head} />
      {#if session.head.turnCount === 0}
        <EmptyState
          title="No turns yet"
          description="This session's telemetry holds no model call or message so far."
        />
      {/if}
    {/snippet}
    {#snippet turn(index, onretry)}
      <LazyTurn
        turns={session.turns}
        {index}
        {folds}
        {scores}
        {onretry}
        {startsOpen}
        excerpts={found?.excerpts}
      />
    {/snippet}
  </TurnList>
</div>

<style>
  .tools {
    --search-width: 260px;
    flex: none;
    gap: var(--space-1) var(--space-3);
    padding: var(--space-2) var(--gutter);
    border-bottom: 1px solid var(--border);
  }
  .turns {
    flex: 1;
  }
  .turns :global(::highlight(found)) {
    background-color: var(--highlight);
    color: var(--text);
  }
  .spacer {
    margin-left: auto;
  }
</style>
