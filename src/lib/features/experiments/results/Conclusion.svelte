<script lang="ts">
  import { isSimulatedModel } from '$lib/domain/simulated.js';
  import { describeControl, describeUnpassedChecks } from '$lib/domain/experiment-wording.js';
  import type { Experiment } from '$lib/protocol/experiment.js';
  import { isFarFromOriginal } from '$lib/domain/reproduction.js';
  import Note from '$lib/ui/Note.svelte';
  import { plural } from '$lib/ui/format.js';
  import { OUTCOME_BADGES, summaryBadges } from '../badges.js';
  import NoResultNote from './NoResultNote.svelte';

  const DECIDED_BY = {
    checks: 'Each run goes to the arm that passed more checks.',
    judge: 'Each run was judged by the analysis model, in both orders.',
    none: 'With no check and no analysis model, only an arm’s own failure decides a run.',
  };

  /** With `part`, it concludes about one of several variants, below the conclusion about them all. */
  let { experiment, part }: { experiment: Experiment; part?: boolean } = $props();
  const { results, status, models } = $derived(experiment);
  const tally = $derived([
    { ...OUTCOME_BADGES.win, count: results.wins, text: plural(results.wins, 'win') },
    { ...OUTCOME_BADGES.tie, count: results.ties, text: plural(results.ties, 'tie') },
    { ...OUTCOME_BADGES.loss, count: results.losses, text: plural(results.losses, 'loss', 'losses') },
  ]);
  const isPair = $derived(results.variants.length === 1);
  const isFinal = $derived(status !== 'running');
  const control = $derived(describeControl(experiment));
  const isFar = $derived(results.reproduction !== null && isFarFromOriginal(results.reproduction));
  // Caveats are about one variant each, so with several they appear under that variant.
  const caveats = $derived(
    results.variants.length > 1
      ? []
      : results.caveats.filter(
          (caveat) => part || !results.noResult.causes.some(({ sentence }) => sentence === caveat),
        ),
  );
  const notes = $derived(
    part
      ? caveats
      : [
          ...caveats,
          ...(isFinal ? new Set(describeUnpassedChecks(experiment)) : []),
          ...(control && !isFar ? [control] : []),
          ...(models.some(isSimulatedModel)
            ? ['These answers come from simulated models, so they say nothing about a real one.']
            : []),
        ],
  );
</script>

<section
  class="card pad stack"
  aria-label={part ? 'This variant' : 'Conclusion'}
  data-tone={isFinal ? summaryBadges(experiment)[0]!.tone : 'neutral'}
>
  {#if part}<h3>{results.sentence}</h3>{:else}<div>
      <p class="eyebrow">
        {isFinal ? 'Conclusion' : 'So far. Wait for the end: stopping at a good moment flatters the variant.'}
      </p>
      <h2>{results.headline}</h2>
    </div>{/if}
  {#if isPair}
    <div class="bar" aria-hidden="true">
      {#each tally as { label, tone, count } (label)}
        {#if count}<span data-tone={tone} style:flex-grow={count}></span>{/if}
      {/each}
    </div>
    <div class="row wrap small">
      {#each tally as { label, tone, text } (label)}<strong class="count num" data-tone={tone}>
          {text}
        </strong>{/each}
      <span class="muted">{DECIDED_BY[results.decidedBy]} A session’s repeats count as one.</span>
    </div>
  {/if}
  {#if results.noResult.runs > 0 && !part}<NoResultNote {experiment} />{/if}
  {#if isFar && !part}<Note tone="warning"><p class="small">{control}</p></Note>{/if}
  {#if notes.length}
    <ul class="small">
      {#each notes as note (note)}<li>{note}</li>{/each}
    </ul>
  {/if}
</section>

<style>
  section {
    background: linear-gradient(100deg, var(--tone-soft), var(--surface) 70%);
  }
  h2 {
    margin-top: 2px;
    font-size: var(--text-2xl);
    line-height: 1.3;
  }
  h3 {
    font-size: var(--text-xl);
  }

  .bar {
    display: flex;
    gap: 2px;
    height: 8px;
    overflow: hidden;
    border-radius: 4px;

    &:empty {
      background: var(--surface-3);
    }
    span {
      background: var(--tone);
    }
    [data-tone='neutral'] {
      background: var(--border-strong);
    }
  }
  .count {
    margin-right: var(--space-2);
    color: var(--tone);
  }
  ul {
    margin: 0;
    padding-left: var(--space-4);
    color: var(--text-2);
  }
</style>
