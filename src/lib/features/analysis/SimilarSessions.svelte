<script lang="ts">
  import Flask from '@lucide/svelte/icons/flask-conical';
  import { SvelteSet } from 'svelte/reactivity';
  import { api } from '$lib/client/api.js';
  import { links } from '$lib/client/links.js';
  import { Resource } from '$lib/client/resource.svelte.js';
  import { formatShare } from '$lib/domain/format.js';
  import Button from '$lib/ui/Button.svelte';
  import ErrorNote from '$lib/ui/ErrorNote.svelte';
  import { plural } from '$lib/ui/format.js';

  const SHOWN = 10;
  /** A session starts ticked if its score is at least this fraction of the best score. */
  const PRESELECT_RATIO = 0.4;

  let { sessionId }: { sessionId: string } = $props();
  const toggled = new SvelteSet<string>();

  const found = new Resource((signal) =>
    api.get('/api/similar-sessions', { sessionId, limit: SHOWN }, signal),
  ).refreshOn('analysis', ({ sessionIds }) => sessionIds.includes(sessionId));
  const rows = $derived(found.value?.similar ?? []);
  const chosen = $derived(
    rows
      .filter(
        ({ session_id, score }) => score >= rows[0]!.score * PRESELECT_RATIO !== toggled.has(session_id),
      )
      .map(({ session_id }) => session_id),
  );
</script>

<ErrorNote error={found.error} onretry={() => found.refresh()} />
{#if rows.length > 0}
  <Button needs="replay" icon={Flask} href={links.newExperiment({ session: [sessionId, ...chosen] })}>
    Experiment on {plural(chosen.length + 1, 'session')}
  </Button>
  <ul>
    {#each rows as { session_id, first_message, score } (session_id)}
      {const title = $derived(first_message ?? session_id)}
      <li class="row">
        <input
          type="checkbox"
          aria-label="Include {title}"
          checked={chosen.includes(session_id)}
          onchange={() => toggled.delete(session_id) || toggled.add(session_id)}
        />
        <a class="grow truncate" href={links.session(session_id)} {title} dir="auto">{title}</a>
        <span class="small muted num">{formatShare(score)}</span>
      </li>
    {/each}
  </ul>
  <p class="small muted">
    The experiment takes this session and those ticked. Matched by words and tool use{found.value?.usedVectors
      ? ', and by vectors'
      : ''}.
  </p>
{:else if found.value}
  <p class="muted">No other session is like this one.</p>
{/if}

<style>
  ul {
    margin: 0;
    padding: 0;
    list-style: none;
  }
  li {
    min-height: 28px;
  }
  a:hover {
    text-decoration: underline;
  }
</style>
