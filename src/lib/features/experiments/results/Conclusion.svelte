<script lang="ts">
  import { isSimulatedModel } from '$lib/protocol/simulated.js';
  import type { Experiment } from '$lib/protocol/experiment.js';
  import { plural } from '$lib/ui/format.js';
  import { OUTCOME_LOOKS, VERDICT_LOOKS } from '../looks.js';

  const DECIDED_BY = {
    checks: 'Each run goes to the arm that passed more checks.',
    judge: 'Each run was judged by the analysis model, in both orders.',
    none: 'With no check and no analysis model, only a failure decides a run.',
  };

  let { experiment }: { experiment: Experiment } = $props();
  const { results, status, models } = $derived(experiment);
  const tally = $derived([
    { ...OUTCOME_LOOKS.win, count: results.wins, text: plural(results.wins, 'win') },
    { ...OUTCOME_LOOKS.tie, count: results.ties, text: plural(results.ties, 'tie') },
    { ...OUTCOME_LOOKS.loss, count: results.losses, text: plural(results.losses, 'loss', 'losses') },
  ]);
  const isFinal = $derived(status !== 'running');
</script>

<section
  class="card pad stack"
  aria-label="Conclusion"
  data-tone={isFinal ? VERDICT_LOOKS[results.verdict].tone : 'neutral'}
>
  <div>
    <p class="eyebrow">
      {isFinal ? 'Conclusion' : 'So far. Wait for the end: stopping at a good moment flatters the variant.'}
    </p>
    <h2>{results.sentence}</h2>
  </div>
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
  {#if results.caveats.length || models.some(isSimulatedModel)}
    <ul class="small">
      {#each results.caveats as caveat (caveat)}<li>{caveat}</li>{/each}
      {#if models.some(isSimulatedModel)}
        <li>These answers come from simulated models, so they say nothing about a real one.</li>
      {/if}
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
