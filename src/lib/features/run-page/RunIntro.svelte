<script lang="ts">
  import GitFork from '@lucide/svelte/icons/git-fork';
  import { links } from '$lib/client/links.js';
  import { capitalize } from '$lib/domain/format.js';
  import { differencesOf, uncheckedNote } from '$lib/domain/replay-differences.js';
  import { CONTROL_ALONE } from '$lib/domain/run-wording.js';
  import { failedToolsWarning } from '$lib/domain/tool-failures.js';
  import Fold from '$lib/ui/Fold.svelte';
  import Note from '$lib/ui/Note.svelte';
  import OnDemand from '$lib/ui/OnDemand.svelte';
  import VariantChanges from './VariantChanges.svelte';
  import { DIMENSION_LABELS } from '$lib/features/config-form/labels.js';
  import ReplayDifferencesFold from '$lib/run/ReplayDifferencesFold.svelte';
  import { getOpenRun } from '$lib/run/open-run.svelte.js';

  const openRun = getOpenRun();
  const { run } = openRun;
  const { control } = run.setups;
  const shown = $derived(openRun.shownVariant);
  const unchecked = uncheckedNote(run);
  const isPending = $derived(run.status === 'pending');
  const toolsWarning = $derived(failedToolsWarning(run));
</script>

<section class="stack" aria-label="What is compared">
  {#if run.parent}
    <p class="row muted">
      <GitFork />
      <span>
        Forked at turn {openRun.numberOf(run.parent.turn)} from
        {#if openRun.may('browse')}
          <a href={links.run(run.parent.runId, { turn: run.parent.turn })}>the parent run</a>.
        {:else}
          another run.
        {/if}
      </span>
    </p>
  {/if}
  <dl>
    {#if run.createdBy}
      <dt>Made by</dt>
      <dd dir="auto">{run.createdBy.name}</dd>
    {/if}
    {#if run.hypothesis}
      <dt>Hypothesis</dt>
      <dd class="plain-text" dir="auto">{run.hypothesis}</dd>
    {/if}
    {#if control && shown}
      <VariantChanges {control} variant={run.setups[shown]!} arm={shown} />
    {:else if control && !openRun.hasVariant}
      <dt>Variant</dt>
      <dd>None. {CONTROL_ALONE}</dd>
    {/if}
  </dl>
  {#if openRun.showsGrid}<OnDemand module={import('./VariantList.svelte')}>
      {#snippet children(VariantList)}
        <VariantList />
      {/snippet}
    </OnDemand>
  {/if}
  <ReplayDifferencesFold groups={differencesOf(run)} folded={!isPending} />
  {#if unchecked}<p class="small muted">{unchecked}</p>{/if}
  <Fold shareAs="setups" title="What each arm uses" open={isPending && !openRun.hasSeveralVariants}>
    <OnDemand module={import('./ArmSetups.svelte')}>
      {#snippet children(ArmSetups)}
        <ArmSetups />
      {/snippet}
    </OnDemand>
  </Fold>
  {#if toolsWarning}<Note tone="warning" role="alert">{toolsWarning}</Note>{/if}
  {#each openRun.arms as arm (arm)}
    {#each run.arms[arm]?.overrides ?? [] as { dimension, status, detail } (dimension)}
      {#if status === 'contradicted'}
        <Note
          tone="danger"
          role="alert"
          title="{capitalize(openRun.phraseOf(arm))} did not get its {DIMENSION_LABELS[
            dimension
          ].toLowerCase()}"
        >
          {detail} This comparison may not show what it claims to.
        </Note>
      {/if}
    {/each}
  {/each}
</section>

<style>
  section {
    padding: var(--space-4) var(--space-3) var(--space-1);
  }
  dl {
    display: grid;
    grid-template-columns: max-content minmax(0, 1fr);
    align-items: baseline;
    gap: var(--space-2) var(--space-4);

    :global(dt) {
      color: var(--text-3);
      font-weight: 500;
    }
  }

  @container turns (width < 680px) {
    section {
      padding-inline: 0;
    }
    dl {
      grid-template-columns: minmax(0, 1fr);
      gap: 2px;

      :global(dd) {
        margin-bottom: 6px;
      }
    }
  }
</style>
