<script lang="ts">
  import Route from '@lucide/svelte/icons/chart-no-axes-gantt';
  import type { Snippet } from 'svelte';
  import { links } from '$lib/client/links.js';
  import { givenLabel } from '$lib/domain/arms.js';
  import { contrastAt } from '$lib/domain/run-totals.js';
  import Badge from '$lib/ui/Badge.svelte';
  import CommentButton from '$lib/features/review/CommentButton.svelte';
  import Button from '$lib/ui/Button.svelte';
  import { anchors, type Column } from '$lib/run/anchors.js';
  import ColumnLabel from '$lib/run/ColumnLabel.svelte';
  import { getOpenRun } from '$lib/run/open-run.svelte.js';
  import TurnMeasures from './TurnMeasures.svelte';

  interface Props {
    turn: number;
    column: Column;
    traceId?: string | null;
    /** Whether there is anything to comment on. */
    hasAnswer: boolean;
    busy?: boolean;
    children: Snippet;
    actions?: Snippet;
  }

  let { turn, column, traceId, hasAnswer, busy, children, actions }: Props = $props();
  const openRun = getOpenRun();
  const label = $derived(givenLabel(openRun.run.config, column));
  const contrast = $derived(
    column === 'original' || column === 'control' ? null : contrastAt(openRun.run, turn, column),
  );
</script>

<div
  class={['cell', { wrapped: openRun.showsGrid }]}
  role="group"
  aria-label="{openRun.titleOf(column)}, turn {openRun.numberOf(turn)}"
  aria-busy={busy}
  data-anchor={anchors.cell(turn, column)}
>
  <div class="body stack">
    {#if openRun.arms.length}<span class="label row small">
        <ColumnLabel {column} config={openRun.run.config} />
        {#if label}<span class="truncate muted" dir="auto" title={label}>{label}</span>{/if}
        {#if openRun.hasSeveralVariants && contrast === 'same'}<Badge
            title="The same words and tools as the control"
          >
            Same
          </Badge>
        {:else if openRun.hasSeveralVariants && contrast === 'tools'}<Badge
            tone="accent"
            title="It did not call the same tools as the control"
          >
            Other tools
          </Badge>{/if}
      </span>{/if}
    {@render children()}
  </div>
  {#if hasAnswer}
    <footer>
      <TurnMeasures {turn} {column} />
      <div class="actions">
        <CommentButton {turn} {column} />
        {@render actions?.()}
        {#if traceId}
          <Button
            variant="ghost"
            size="sm"
            icon={Route}
            label="Open the {openRun.nameOf(column)} trace of turn {openRun.numberOf(turn)}"
            href={links.trace(traceId, { run: openRun.run.id })}
          />
        {/if}
      </div>
    </footer>
  {/if}
</div>

<style>
  .cell {
    position: relative;
    display: grid;
    grid-row: span 2;
    grid-template: subgrid / minmax(0, 1fr);

    &:not(:first-child) {
      border-left: 1px solid var(--border);
    }
  }
  .body {
    --gap: var(--space-2);
    padding: var(--space-3) var(--space-3) var(--space-2);
  }
  .label {
    display: none;
  }
  /* Any cell may start or end a row of the grid, so each draws lines that the row's frame clips at its edge. */
  .cell.wrapped {
    border: 0;
    box-shadow:
      1px 0 var(--border),
      0 1px var(--border),
      1px 1px var(--border);

    .label {
      display: flex;
    }
  }

  footer {
    display: flex;
    align-items: flex-start;
    gap: var(--space-1);
    padding: 0 6px 6px var(--space-3);
  }
  .actions {
    display: flex;
    margin-left: auto;
  }
  @container turns (width < 680px) {
    .cell {
      display: block;

      &:not(:first-child) {
        border-top: 1px solid var(--border);
        border-left: 0;
      }
    }
    .label {
      display: flex;
    }
  }
</style>
