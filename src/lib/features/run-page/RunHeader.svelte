<script lang="ts">
  import PanelRight from '@lucide/svelte/icons/panel-right';
  import { api, apiUrl } from '$lib/client/api.js';
  import { links } from '$lib/client/links.js';
  import { Resource } from '$lib/client/resource.svelte.js';
  import PresenceBar from '$lib/features/presence/PresenceBar.svelte';
  import { getReview } from '$lib/features/review/review.svelte.js';
  import ReviewActions from '$lib/features/review/ReviewActions.svelte';
  import Button from '$lib/ui/Button.svelte';
  import { describeScope, plural } from '$lib/ui/format.js';
  import Switch from '$lib/ui/Switch.svelte';
  import OnDemand from '$lib/ui/OnDemand.svelte';
  import { getControls } from '$lib/run/controls.svelte.js';
  import { getOpenRun } from '$lib/run/open-run.svelte.js';
  import RunMenu from './RunMenu.svelte';
  import RunStatusBadge from '$lib/run/RunStatusBadge.svelte';

  const MAX_TITLE_LENGTH = 200;

  const openRun = getOpenRun();
  const controls = getControls();
  const { run, view } = openRun;
  const { discussion } = getReview();
  // A link to this run alone does not open its experiment, and the experiment may have been deleted.
  const experiment = new Resource(
    async () => run.experimentId && api.get(apiUrl('/api/experiments/:id/review', { id: run.experimentId })),
  );
  const unread = $derived(view.panel === null && discussion.unreadCount > 0);
  const title = run.firstUserMessage.slice(0, MAX_TITLE_LENGTH);
  const counter = $derived.by(() => {
    const last = openRun.numberOf(run.script.length - 1);
    if (run.spanId !== undefined) return describeScope(run);
    if (!run.firstTurn) {
      return controls.stagedTurn === null
        ? plural(last, 'turn')
        : `Turn ${controls.stagedTurn + 1} of ${last}`;
    }
    const first = openRun.numberOf(controls.stagedTurn ?? 0);
    return controls.stagedTurn === null && first < last ? `Turns ${first}–${last}` : `Turn ${first}`;
  });
</script>

<svelte:head><title>{title} · Lockstep</title></svelte:head>

<div class="header">
  <div class="title row">
    {#if run.experimentId && experiment.value}
      {const experimentId = $derived(run.experimentId)}
      <a class="muted" href={links.experiment(experimentId)}>Experiment</a><OnDemand
        module={import('./ExperimentSteps.svelte')}
      >
        {#snippet children(ExperimentSteps)}
          <ExperimentSteps {experimentId} runId={run.id} />
        {/snippet}
      </OnDemand>
      <span class="muted" aria-hidden="true"> / </span>
    {:else if openRun.may('browse')}
      <a class="muted wide-only" href={links.runs()}>Runs</a><span class="muted wide-only" aria-hidden="true">
        /
      </span>
    {/if}
    <h1 class="truncate" dir="auto">{title}</h1>
    <div class="progress row" role="status" aria-label="Progress">
      <RunStatusBadge {run} />
      <span class="small muted num">{counter}</span>
    </div>
  </div>
  <div class="actions row">
    {#if openRun.hasVariant}<Switch label="Diff" name="Word diff" bind:checked={view.diff} />{/if}
    <PresenceBar />
    <ReviewActions />
    <Button
      variant="ghost"
      icon={PanelRight}
      class={{ unread }}
      label={unread ? 'Side panel, with new comments' : 'Side panel'}
      aria-pressed={view.panel !== null}
      onclick={() => (view.panel = view.panel ? null : unread ? 'comments' : 'summary')}
    />
    <RunMenu />
  </div>
</div>

<style>
  .header {
    display: flex;
    flex: none;
    flex-wrap: wrap;
    align-items: center;
    gap: 6px var(--space-5);
    padding: 9px var(--gutter);
    border-bottom: 1px solid var(--border);
    background: var(--surface);
  }
  .title {
    flex: 1 1 340px;
  }
  h1 {
    font-size: var(--text-lg);
    letter-spacing: -0.006em;
  }
  a:hover {
    color: var(--text);
  }
  .progress {
    flex: none;
  }
  .actions {
    flex-wrap: wrap;
    justify-content: flex-end;
    gap: 6px;
    margin-left: auto;

    :global(.unread) {
      background-image: radial-gradient(circle at 80% 20%, var(--accent) 3.5px, transparent 4px);
    }
  }
</style>
