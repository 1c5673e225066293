<script lang="ts">
  import { links } from '$lib/client/links.js';
  import { getMe } from '$lib/client/me.svelte.js';
  import { updateQuery } from '$lib/client/update-query.js';
  import Button from '$lib/ui/Button.svelte';
  import PageHeader from '$lib/ui/PageHeader.svelte';
  import Switch from '$lib/ui/Switch.svelte';
  import ArrowLeftRight from '@lucide/svelte/icons/arrow-left-right';
  import { FoldState } from '../conversation/fold-state.svelte.js';
  import { SessionScores } from '../scores/session-scores.svelte.js';
  import LazyTurn from './LazyTurn.svelte';
  import { liveSession } from './live-session.svelte.js';
  import SessionPicker from './SessionPicker.svelte';
  import SessionPreamble from './SessionPreamble.svelte';
  import SideSummary from './SideSummary.svelte';
  import TurnList from './TurnList.svelte';

  let { left, right }: { left: string; right: string } = $props();
  let choosing = $state<string | null>(null);

  const me = getMe();
  const folds = new FoldState();
  const loaded = { left: liveSession(() => left), right: liveSession(() => right) };
  const [leftScores, rightScores] = [new SessionScores(() => left), new SessionScores(() => right)];
  const sides = $derived(
    Object.entries(loaded).map(([key, { value, error }]) => ({
      key,
      label: key === 'left' ? 'Left' : 'Right',
      error,
      scores: key === 'left' ? leftScores : rightScores,
      session: error ? null : value && value.head,
      turns: value?.turns,
    })),
  );
  const count = $derived(Math.max(...sides.map(({ session }) => session?.turnCount ?? 0)));

  function pick(sessionId: string) {
    updateQuery({ [choosing!]: sessionId });
    choosing = null;
  }
</script>

<div class="sides fill">
  <TurnList {count} width={1600} load={(index) => Promise.all(sides.map(({ turns }) => turns?.load(index)))}>
    {#snippet header()}
      <div class="head stack">
        <PageHeader
          title="Side by side"
          back={me.may('browse') ? { href: links.sessions(), label: 'Sessions' } : undefined}
        >
          <Switch label="Expand all" checked={folds.allOpen} onchange={(open) => folds.setAll(open)} />
          <Button icon={ArrowLeftRight} href={links.sideBySide(right, left)}>Swap</Button>
        </PageHeader>
        <div class="pair summaries">
          {#each sides as { key, label, session, error } (key)}
            <div class="side">
              <SideSummary
                side={label}
                {session}
                {error}
                against={key === 'right' ? sides[0]?.session?.metrics : undefined}
                onchoose={() => (choosing = key)}
              />
              <div>
                {#if session}<SessionPreamble {session} />{/if}
              </div>
            </div>
          {/each}
        </div>
      </div>
    {/snippet}
    {#snippet turn(index, onretry)}
      <div class="pair">
        {#each sides as { key, label, session, turns, scores } (key)}
          <div class="stack" role="group" aria-label={label}>
            <span class="label eyebrow">{label}</span>
            {#if session && turns && index < session.turnCount}
              <LazyTurn {turns} {index} {folds} {scores} {onretry} />
            {:else if session}
              <p class="ended muted">This session has no turn {index + 1}.</p>
            {/if}
          </div>
        {/each}
      </div>
    {/snippet}
  </TurnList>
</div>

{#if choosing}<SessionPicker onpick={pick} onclose={() => (choosing = null)} />{/if}

<style>
  .sides {
    background: var(--surface);
  }
  .head {
    padding-top: var(--space-4);
  }
  .pair {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    gap: var(--space-3) var(--space-5);
  }
  .side {
    --preamble-indent: var(--space-3);
    display: grid;
    grid-row: span 2;
    grid-template: subgrid / minmax(0, 1fr);
    gap: 0;
  }
  .ended {
    padding: 10px var(--space-3);
    border: 1px dashed var(--border-strong);
    border-radius: var(--radius-lg);
  }
  @media (min-width: 721px) {
    .pair {
      grid-template-columns: repeat(2, minmax(0, 1fr));
    }
    .summaries {
      padding-left: 36px;
    }
    .label {
      display: none;
    }
  }
</style>
