<script lang="ts">
  import { page } from '$app/state';
  import { updateQuery } from '$lib/client/update-query.js';
  import { termsOf } from '$lib/domain/search-text.js';
  import { failureOf } from '$lib/domain/tool-failures.js';
  import type { Session, Turn } from '$lib/protocol/conversation.js';
  import Button from '$lib/ui/Button.svelte';
  import EmptyState from '$lib/ui/EmptyState.svelte';
  import { plural } from '$lib/ui/format.js';
  import SearchBox from '$lib/ui/SearchBox.svelte';
  import { useShortcuts } from '$lib/ui/shortcuts.svelte.js';
  import Switch from '$lib/ui/Switch.svelte';
  import CircleAlert from '@lucide/svelte/icons/circle-exclamation-point';
  import { onMount } from 'svelte';
  import { FoldState } from '../conversation/fold-state.svelte.js';
  import type { SessionScores } from '../scores/session-scores.svelte.js';
  import { highlightMatches, matches, turnsMatching } from './find.js';
  import SessionPreamble from './SessionPreamble.svelte';
  import TurnList from './TurnList.svelte';
  import TurnView from './TurnView.svelte';

  let { session, scores }: { session: Session; scores: SessionScores } = $props();
  let list = $state<TurnList>();

  const folds = new FoldState().shareAs('session');
  const query = $derived(page.url.searchParams.get('find') ?? '');
  const terms = $derived(termsOf(query));
  const found = $derived(turnsMatching(session.turns, terms));
  const startsOpen = $derived(terms.length > 0 ? (text: string) => matches(terms, text) : undefined);

  const hasError = (turn: Turn) =>
    [turn, ...turn.modelCalls].some(({ error }) => error !== null) ||
    turn.toolCalls.some((call) => failureOf(call) !== null);
  const failed = $derived(session.turns.flatMap((turn, index) => (hasError(turn) ? [index] : [])));

  /** Goes to the next of `turns`, starting over after the last. */
  function visit(turns: number[], backwards = false) {
    const here = list?.position() ?? -1;
    const next = backwards
      ? (turns.findLast((turn) => turn < here) ?? turns.at(-1))
      : (turns.find((turn) => turn > here) ?? turns[0]);
    if (next !== undefined) list?.show(next);
  }

  function search(find: string) {
    updateQuery({ find, turn: turnsMatching(session.turns, termsOf(find))[0] }, 'replace');
  }

  onMount(() => {
    const params = page.url.searchParams;
    const traceId = params.get('trace');
    if (traceId) {
      // A trace's page that was opened on its own knows its trace, but not the number of its turn.
      const inTrace = session.turns.flatMap((turn, index) => (turn.traceIds.includes(traceId) ? index : []));
      const turn = inTrace.find((index) => String(index) === params.get('turn')) ?? inTrace[0];
      updateQuery({ trace: null, turn }, 'replace');
    } else if (found.length > 0 && !params.has('turn')) search(query);
  });

  useShortcuts('Conversation', [
    { keys: 'e', label: 'Next turn with an error', run: () => visit(failed) },
    { keys: 'n', label: 'Next match', run: () => visit(found) },
    { keys: 'o', label: 'Expand or fold everything', run: () => folds.setAll(!folds.allOpen) },
  ]);
</script>

<div class="tools row wrap">
  <SearchBox
    label="Find in this session"
    value={query}
    onsearch={search}
    onnext={(backwards) => visit(found, backwards)}
  />
  {#if query.trim()}
    <Button
      variant="ghost"
      disabled={found.length === 0}
      title="Go to the next match"
      onclick={() => visit(found)}
    >
      In {plural(found.length, 'turn')}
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

<div class="turns fill" {@attach (root) => (terms.length > 0 ? highlightMatches(root, terms) : undefined)}>
  <TurnList bind:this={list} count={session.turns.length} width={880}>
    {#snippet header()}
      <SessionPreamble {session} />
      {#if session.turns.length === 0}
        <EmptyState
          title="No turns yet"
          description="This session's telemetry holds no model call or message so far."
        />
      {/if}
    {/snippet}
    {#snippet turn(index)}
      {#if session.turns[index]}
        <TurnView
          sessionId={session.sessionId}
          turn={session.turns[index]}
          {index}
          {folds}
          {scores}
          {startsOpen}
        />
      {/if}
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
