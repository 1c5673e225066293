<script lang="ts">
  import { untrack } from 'svelte';
  import { goto } from '$app/navigation';
  import { api, apiUrl } from '$lib/client/api.js';
  import { links } from '$lib/client/links.js';
  import { getMe } from '$lib/client/me.svelte.js';
  import { Resource } from '$lib/client/resource.svelte.js';
  import { DIMENSION_LABELS } from '$lib/features/config-form/labels.js';
  import { armLabel, dimensionsOf, variantsOf } from '$lib/domain/arms.js';
  import { experimentFor } from '$lib/domain/comparisons.js';
  import type { VariantName } from '$lib/protocol/arm-names.js';
  import AsVariant from '$lib/run/AsVariant.svelte';
  import { chooseVariant, chosenVariant } from '$lib/run/chosen-variant.js';
  import VariantPicker from '$lib/run/VariantPicker.svelte';
  import { describeCommits } from '$lib/domain/code-version.js';
  import { describeCostCaps } from '$lib/domain/experiment-wording.js';
  import DatasetLink from '$lib/features/datasets/DatasetLink.svelte';
  import Badge from '$lib/ui/Badge.svelte';
  import ErrorNote from '$lib/ui/ErrorNote.svelte';
  import { formatCost, formatCount, plural } from '$lib/ui/format.js';
  import ModelName from '$lib/ui/ModelName.svelte';
  import PageHeader from '$lib/ui/PageHeader.svelte';
  import Progress from '$lib/ui/Progress.svelte';
  import RelativeTime from '$lib/ui/RelativeTime.svelte';
  import Spinner from '$lib/ui/Spinner.svelte';
  import ExperimentActions from './ExperimentActions.svelte';
  import { STATUS_BADGES } from '$lib/ui/badges.js';
  import ChangesPanel from './results/ChangesPanel.svelte';
  import ChecksPanel from './results/ChecksPanel.svelte';
  import Conclusion from './results/Conclusion.svelte';
  import MeasuresPanel from './results/MeasuresPanel.svelte';
  import Ranking from './results/Ranking.svelte';
  import SessionChart from './results/SessionChart.svelte';
  import SessionsPanel from './results/SessionsPanel.svelte';
  import DecisionPanel from './review/DecisionPanel.svelte';
  import { OpenReview, setOpenReview } from './review/open-review.svelte.js';
  import ReviewDenied from './review/ReviewDenied.svelte';
  import ReviewPanel from './review/ReviewPanel.svelte';

  const COUNTED = ['running', 'waiting', 'failed', 'interrupted', 'cancelled'] as const;

  let { id }: { id: string } = $props();
  const loaded = new Resource((signal) =>
    api.get(apiUrl('/api/experiments/:id', { id }), {}, signal),
  ).refreshOn('experiments', (notice) => notice.id === id);
  const me = getMe();
  const review = setOpenReview(new OpenReview(untrack(() => id)));
  const isBlind = $derived(review.can('open') && !review.can('watch'));

  $effect(() => {
    if (isBlind) void goto(links.experimentReview(id), { replaceState: true });
  });

  let details = $state<HTMLElement>();

  function showDetails(arm: VariantName) {
    chooseVariant(arm);
    details?.scrollIntoView({ block: 'start' });
  }
</script>

<div class="page">
  {#if loaded.error?.status === 403 && !loaded.value}
    {#if review.isDenied}<ReviewDenied />{/if}
  {:else}
    <ErrorNote error={loaded.error} onretry={() => loaded.refresh()} />
  {/if}
  {#if loaded.value}
    {const experiment = $derived(loaded.value)}
    {const { status, progress, config } = $derived(experiment)}
    {const counts = $derived({ ...progress, cancelled: progress.cancelled - progress.unchanged })}
    {const played = $derived(progress.total - progress.unchanged)}
    <PageHeader
      title={experiment.name}
      description={config.hypothesis && config.hypothesis !== experiment.name ? config.hypothesis : undefined}
      back={me.may('browse') ? { href: links.experiments(), label: 'Experiments' } : undefined}
    >
      {#snippet meta()}
        <Badge tone={STATUS_BADGES[status].tone} dot>{STATUS_BADGES[status].label}</Badge>
        {#each new Set(variantsOf(config).flatMap(dimensionsOf)) as dimension (dimension)}<Badge
            tone="variant"
          >
            {DIMENSION_LABELS[dimension]}
          </Badge>{/each}
        {#each describeCommits(config) as code (code)}<span>{code}</span>{/each}
        {#each experiment.models as model (model)}<ModelName {model} />{/each}
        <span>{plural(experiment.sessionCount, 'session')} × {plural(experiment.repeats, 'repeat')}</span>
        {#if experiment.dataset}<DatasetLink dataset={experiment.dataset} />{/if}
        {#if progress.spent > 0}<span>{formatCost(progress.spent)} spent</span>{/if}
        {#each describeCostCaps(experiment) as cap (cap)}<span>{cap}</span>{/each}
        {#if experiment.createdBy}<span>by <bdi>{experiment.createdBy.name}</bdi></span>{/if}
        <RelativeTime time={experiment.createdAt} />
      {/snippet}
      <ExperimentActions {experiment} />
    </PageHeader>

    {#if progress.completed < played}
      <div class="stack" style:--gap="var(--space-2)">
        {#if status === 'running'}<Progress
            label="Runs done"
            value={progress.done}
            max={progress.total}
          />{/if}
        <div class="row wrap small" role="status">
          <span class="num">
            {formatCount(progress.completed)} of {plural(played, 'run')} complete{experiment.results.variants
              .length > 1
              ? ' in every arm'
              : ''}
          </span>
          {#each COUNTED.filter((key) => counts[key] > 0) as key (key)}
            <Badge tone={STATUS_BADGES[key].tone}>
              {STATUS_BADGES[key].label}: {formatCount(counts[key])}
            </Badge>
          {/each}
        </div>
      </div>
    {/if}

    {const { variants } = $derived(experiment.results)}
    {const shownArm = $derived(variants.length > 1 ? chosenVariant(variants).arm : 'variant')}
    {const pair = $derived(experimentFor(experiment, shownArm))}
    <Conclusion {experiment} />
    {#if variants.length > 1}<Ranking {experiment} {shownArm} onchoose={showDetails} />{:else}<ChangesPanel
        {experiment}
      />{/if}
    {#if review.details.value}
      {#if variants.length > 0}<ReviewPanel {shownArm} />{/if}
      <DecisionPanel room={review.details.value.notesRoom} />
    {/if}
    {#if variants.length === 1}<MeasuresPanel {experiment} />{/if}
    <ChecksPanel {experiment} />
    {#if variants.length > 1}
      <div class="details" bind:this={details}></div>
      <div class="picker">
        <h2><bdi>{armLabel(config, shownArm)}</bdi> against the control</h2>
        <VariantPicker {config} value={shownArm} onchange={chooseVariant} />
      </div>
      {#key shownArm}
        <AsVariant arm={shownArm}>
          <Conclusion experiment={pair} part />
          <ChangesPanel experiment={pair} />
          <MeasuresPanel experiment={pair} variants={variants.length} />
          <SessionChart experiment={pair} />
          <SessionsPanel experiment={pair} arm={shownArm} />
        </AsVariant>
      {/key}
    {:else}
      <SessionChart {experiment} />
      <SessionsPanel {experiment} />
    {/if}
  {:else if !loaded.error}
    <Spinner label="Loading the experiment" />
  {/if}
</div>

<style>
  /* The picker sticks to the top, so it cannot itself be scrolled to. */
  .details {
    margin-bottom: calc(-1 * var(--space-4));
  }

  .picker {
    position: sticky;
    z-index: 2;
    top: 0;
    display: grid;
    gap: var(--space-1);
    margin-inline: -2px;
    padding-block: var(--space-2);
    background: var(--bg);
  }

  h2 {
    padding-inline: 2px;
    overflow-wrap: anywhere;
  }
</style>
