<script lang="ts">
  import { api } from '$lib/client/api.js';
  import { links } from '$lib/client/links.js';
  import { getMe } from '$lib/client/me.svelte.js';
  import { Resource } from '$lib/client/resource.svelte.js';
  import { nanosToMs, plural } from '$lib/ui/format.js';
  import ModelName from '$lib/ui/ModelName.svelte';
  import PageHeader from '$lib/ui/PageHeader.svelte';
  import RelativeTime from '$lib/ui/RelativeTime.svelte';
  import Tabs from '$lib/ui/Tabs.svelte';
  import QueueBar from '../scores/queues/QueueBar.svelte';
  import { SessionScores } from '../scores/session-scores.svelte.js';
  import SessionBadges from '../session-list/SessionBadges.svelte';
  import ResourceFallback from '../shell/ResourceFallback.svelte';
  import Conversation from './Conversation.svelte';
  import { liveSession } from './live-session.svelte.js';
  import { titleOf } from './session.js';
  import SessionActions from './SessionActions.svelte';
  import SessionAside from './SessionAside.svelte';

  const PANES = [
    { value: 'conversation', label: 'Conversation' },
    { value: 'details', label: 'Details' },
  ];

  let { id }: { id: string } = $props();
  let pane = $state('conversation');

  const me = getMe();
  const loaded = liveSession(() => id);
  const scores = new SessionScores(() => id);
  const runs = new Resource(async (signal) =>
    me.may('browse')
      ? api.get('/api/comparison-runs', { sourceSessionId: id, limit: 1000 }, signal)
      : undefined,
  ).refreshOn('runs');
  const open = $derived(loaded.error?.status === 404 || loaded.error?.status === 403 ? null : loaded.value);
</script>

{#if open}
  {const session = $derived(open.head)}
  <div class="session fill" data-pane={pane}>
    <div class="head">
      <PageHeader
        title={titleOf(session)}
        back={me.may('browse') ? { href: links.sessions(), label: 'Sessions' } : undefined}
      >
        {#snippet meta()}
          <ModelName model={session.model} />
          <span>{plural(session.turnCount, 'turn')}</span>
          <RelativeTime time={nanosToMs(session.startTimeUnixNano)} />
          <SessionBadges inferred={session.inferred} partial={session.metrics.partial} />
        {/snippet}
        {#if me.may('browse')}<SessionActions {session} />{/if}
      </PageHeader>
    </div>
    {#if scores.queueId && me.may('browse')}<QueueBar {scores} queueId={scores.queueId} />{/if}
    <div class="panes"><Tabs label="Part of the session" options={PANES} bind:value={pane} /></div>
    <div class="body">
      <div class="conversation fill grow"><Conversation session={open} {scores} /></div>
      <aside aria-label="Details"><SessionAside {session} {scores} runs={runs.value} /></aside>
    </div>
  </div>
{:else}
  <ResourceFallback what="session" resource={loaded} />
{/if}

<style>
  .session {
    background: var(--surface);
  }
  .head {
    padding: var(--space-3) var(--gutter);
    border-bottom: 1px solid var(--border);
  }
  .panes {
    display: none;
  }
  .body {
    display: flex;
    flex: 1;
    min-height: 0;
  }
  aside {
    flex: none;
    width: 340px;
    overflow-y: auto;
    border-left: 1px solid var(--border);
    background: var(--bg);
  }
  @media (max-width: 900px) {
    .head {
      padding-bottom: 0;
      border: 0;
    }
    .panes {
      display: block;
      padding-inline: var(--gutter);
      box-shadow: inset 0 -1px var(--border);
    }
    aside {
      width: 100%;
      border: 0;
    }
    [data-pane='conversation'] aside,
    [data-pane='details'] .conversation {
      display: none;
    }
  }
</style>
