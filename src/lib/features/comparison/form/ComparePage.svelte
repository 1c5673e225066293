<script lang="ts">
  import { page } from '$app/state';
  import { api, path } from '$lib/client/api.js';
  import { links } from '$lib/client/links.js';
  import { Resource } from '$lib/client/resource.svelte.js';
  import type { Config } from '$lib/protocol/config.js';
  import type { Turn } from '$lib/protocol/conversation.js';
  import ErrorNote from '$lib/ui/ErrorNote.svelte';
  import { plural } from '$lib/ui/format.js';
  import PageHeader from '$lib/ui/PageHeader.svelte';
  import Spinner from '$lib/ui/Spinner.svelte';
  import { createRun } from '../create-run.js';
  import { loadAdvice } from './advice.js';
  import ConfigForm from './ConfigForm.svelte';

  interface Props {
    sessionId: string;
    /** The config to start from; by default the last one. */
    configId: string | null;
    turn?: number;
  }

  let { sessionId, configId, turn }: Props = $props();

  const loaded = new Resource(async (signal) => {
    const configUrl = configId ? path`/api/comparison-config/${configId}` : '/api/comparison-config';
    const [turns, initial, advice] = await Promise.all([
      api.get<Turn[]>('/api/session-conversation', { sessionId }, signal),
      api.get<Config | null>(configUrl, {}, signal),
      loadAdvice(page.url.searchParams, signal),
    ]);
    const played = turn === undefined ? turns : turns.slice(turn, turn + 1);
    return { initial, advice, messages: played.flatMap(({ userInput }) => userInput || []) };
  });
</script>

<div class="page narrow">
  <PageHeader
    title={turn === undefined ? 'Compare this session' : `Replay turn ${turn + 1}`}
    description="The control is the agent as it is. The variant is the same but for what you change here."
    back={{ href: links.session(sessionId, turn), label: 'Session' }}
  />
  {#if loaded.error}
    <ErrorNote error={loaded.error} onretry={() => loaded.refresh()} />
  {:else if !loaded.value}
    <Spinner label="Loading the session" />
  {:else if loaded.value.messages.length === 0}
    <ErrorNote
      title="There is nothing to replay"
      error="No user message was recorded here. Switch on content capture in the agent’s telemetry, and record again."
    />
  {:else}
    {const { messages, initial, advice } = $derived(loaded.value)}
    <p class="session card row">
      <span class="grow truncate" dir="auto">{messages[0]}</span>
      <span class="small muted num">{plural(messages.length, 'turn')}</span>
    </p>
    <ConfigForm
      {sessionId}
      {initial}
      {advice}
      modelOnly={turn !== undefined}
      action="Create comparison"
      onsubmit={(configId) => createRun({ sessionId, configId, turn })}
    />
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
