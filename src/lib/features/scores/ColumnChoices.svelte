<script lang="ts">
  import { updateQuery } from '$lib/client/update-query.js';
  import ErrorNote from '$lib/ui/ErrorNote.svelte';
  import { MAX_SCORE_COLUMNS, NO_COLUMNS } from './columns.js';
  import { loadScoreNames } from './score-names.js';

  let { columns }: { columns: string[] } = $props();

  const loaded = loadScoreNames();
  const names = $derived([...new Set([...(loaded.value ?? []).map(({ name }) => name), ...columns])]);

  function show(name: string, on: boolean) {
    const next = on ? [...columns, name] : columns.filter((other) => other !== name);
    updateQuery({ column: next.length > 0 ? next : NO_COLUMNS }, 'replace');
  }
</script>

<div class="stack" role="group" aria-label="Scores to show as columns">
  <p class="small muted">Show up to {MAX_SCORE_COLUMNS} scores as columns.</p>
  <ErrorNote error={loaded.error} onretry={() => loaded.refresh()} />
  {#each names as name (name)}
    {const isShown = $derived(columns.includes(name))}
    <label class="row">
      <input
        type="checkbox"
        checked={isShown}
        disabled={!isShown && columns.length >= MAX_SCORE_COLUMNS}
        onchange={(event) => show(name, event.currentTarget.checked)}
      />
      <span class="truncate">{name}</span>
    </label>
  {/each}
</div>

<style>
  div {
    --gap: var(--space-2);
    width: 240px;
    max-height: 50vh;
    overflow-y: auto;
    color: var(--text);
    font-size: var(--text-md);
    font-weight: 400;
  }
</style>
