<script lang="ts">
  import { links } from '$lib/client/links.js';
  import type { Column } from '$lib/run/anchors.js';
  import ColumnLabel from '$lib/run/ColumnLabel.svelte';
  import { getOpenRun } from '$lib/run/open-run.svelte.js';
  import type { Finding, SessionAnalysis as Analysis } from '$lib/protocol/analysis.js';
  import ComparisonAnalysis from './ComparisonAnalysis.svelte';
  import SessionAnalysis from './SessionAnalysis.svelte';

  const openRun = getOpenRun();
  const { run } = openRun;

  const sessionOf = (column: Column) =>
    column === 'original' ? run.sourceSessionId : run.arms[column]?.sessionId;

  /**
   * Maps a finding to a turn of the run. Skips, retries and forks make the session's turn numbers differ from
   * the run's, so this matches by trace id.
   */
  function turnIn(column: Column, { turn, traceId }: Finding, source: Analysis['source']): number | null {
    if (source === 'transcript') return turn;
    const turns = column === 'original' ? run.original : (run.arms[column]?.turns ?? []);
    const matching = turns.flatMap((each, index) => (traceId && each?.traceId === traceId ? [index] : []));
    return matching.length === 1 ? matching[0]! : null;
  }
</script>

<section class="card" aria-label="Analysis">
  {#if openRun.hasVariant}<div class="whole"><ComparisonAnalysis /></div>{/if}
  <div class={['columns', { wrapped: openRun.showsGrid }]}>
    {#each openRun.columns as column (column)}
      {const sessionId = $derived(sessionOf(column))}
      <div role="group" aria-label="Analysis of {openRun.titleOf(column)}">
        {#if sessionId}
          {const from = $derived({
            ...openRun.scope,
            config: run.configId,
            advisedSession: sessionId,
            onVariant: column !== 'original' && column !== 'control',
            arm: openRun.hasSeveralVariants ? column : undefined,
          })}
          <SessionAnalysis
            {sessionId}
            canRun={openRun.can('drive')}
            suggestionHref={openRun.may('replay') ? links.compare(run.sourceSessionId, from) : null}
            inRun={{
              runId: run.id,
              firstTurn: run.firstTurn,
              turnOf: (finding, source) => turnIn(column, finding, source),
            }}
          >
            {#snippet title()}
              {#if openRun.arms.length > 0}<ColumnLabel {column} config={run.config} />{:else}<h2>
                  Analysis
                </h2>{/if}
            {/snippet}
          </SessionAnalysis>
        {/if}
      </div>
    {/each}
  </div>
</section>

<style>
  section {
    margin-top: var(--space-2);
  }
  .whole {
    padding: var(--space-3);
    border-bottom: 1px solid var(--border);
  }
  .columns {
    display: grid;
    grid-template-columns: var(--columns);

    > div {
      padding: var(--space-3);
    }
    > div + div {
      border-left: 1px solid var(--border);
    }
  }
  .columns.wrapped {
    overflow: clip;

    > div {
      border: 0;
      box-shadow:
        1px 0 var(--border),
        0 1px var(--border),
        1px 1px var(--border);
    }
  }

  @container turns (width < 680px) {
    .columns {
      display: block;

      > div + div {
        border-top: 1px solid var(--border);
        border-left: 0;
      }
    }
  }
</style>
