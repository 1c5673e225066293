<script lang="ts">
  import { page } from '$app/state';
  import { api } from '$lib/client/api.js';
  import { links } from '$lib/client/links.js';
  import { Resource } from '$lib/client/resource.svelte.js';
  import type { ReplayScope } from '$lib/protocol/preview.js';
  import ErrorNote from '$lib/ui/ErrorNote.svelte';
  import { plural } from '$lib/ui/format.js';
  import PageHeader from '$lib/ui/PageHeader.svelte';
  import Spinner from '$lib/ui/Spinner.svelte';
  import { loadAdvice } from './advice.js';
  import CompareForm from './CompareForm.svelte';
  import { advisedDraft } from './draft.js';
  import { loadInitialDraft } from './initial-draft.js';

  interface Props {
    sessionId: string;
    /** The config to start from; by default the last one. */
    configId: string | null;
    scope: ReplayScope;
  }

  let { sessionId, configId, scope }: Props = $props();
  const { turn, spanId } = $derived(scope);
  const query = new URLSearchParams(page.url.search);

  const loaded = new Resource(async (signal) => {
    const [outline, ofCall, draft, advice] = await Promise.all([
      api.get('/api/session-outline', { sessionId }, signal),
      spanId ? api.get('/api/session-matches', { sessionId, spanId }, signal) : null,
      loadInitialDraft({ configId, sessionIds: [sessionId], spanId }, signal),
      loadAdvice(query, signal),
    ]);
    const callTurn = ofCall?.turns[0];
    const only = callTurn ?? turn;
    const played = outline.flatMap(({ hasInput }, index) =>
      hasInput && index === (only ?? index) ? index : [],
    );
    const first =
      played.length > 0
        ? await api.get('/api/session-turns', { sessionId, offset: played[0], limit: 1 }, signal)
        : null;
    return {
      start: advice ? advisedDraft(draft, advice) : draft,
      turnCount: played.length,
      firstMessage: first?.turns[0]?.userInput || 'An image',
      callTurn,
    };
  });
  const shownTurn = $derived(turn ?? loaded.value?.callTurn);
  const title = $derived.by(() => {
    if (spanId)
      return shownTurn === undefined ? 'Replay a model call' : `Replay a model call of turn ${shownTurn + 1}`;
    return turn === undefined ? 'Compare this session' : `Replay turn ${turn + 1}`;
  });
  const description = $derived.by(() => {
    if (spanId)
      return 'The control sends the call as recorded, and the variant with what you change here. No tool is run.';
    const history = turn ? ' Both go on from the recorded conversation.' : '';
    return `The control is the agent as it is. The variant is the same but for what you change here.${history}`;
  });
</script>

<div class="page narrow">
  <PageHeader {title} {description} back={{ href: links.session(sessionId, shownTurn), label: 'Session' }} />
  {#if loaded.error}
    <ErrorNote error={loaded.error} onretry={() => loaded.refresh()} />
  {:else if !loaded.value}
    <Spinner label="Loading the session" />
  {:else if loaded.value.turnCount === 0 && !spanId}
    <ErrorNote
      title="There is nothing to replay"
      error="No user message was recorded here. Switch on content capture in the agent’s telemetry, and record again."
    />
  {:else}
    {const { turnCount, firstMessage, start } = $derived(loaded.value)}
    {#if turnCount > 0}
      <p class="session card row">
        <span class="grow truncate" dir="auto">{firstMessage}</span>
        <span class="small muted num">{spanId ? '1 call' : plural(turnCount, 'turn')}</span>
      </p>
    {/if}
    <CompareForm {sessionId} {scope} {start} draftKey="compare?{query}" />
  {/if}
</div>

<style>
  .page {
    padding-bottom: 0;
  }
  .session {
    padding: 10px var(--space-3);
    font-weight: 500;
  }
</style>
