<script lang="ts">
  import { links } from '$lib/client/links.js';
  import { getOpenRun } from '$lib/run/open-run.svelte.js';
  import {
    ANALYSIS_CHANGE_LABELS,
    describeAgreement,
    DIFFERENCE_LABELS,
  } from '$lib/domain/analysis-wording.js';
  import type { PairAnalysis } from '$lib/protocol/analysis.js';
  import type { VariantName } from '$lib/protocol/arm-names.js';
  import type { Preference } from '$lib/protocol/review.js';
  import { PREFERENCE_LABELS } from '$lib/domain/vote-wording.js';
  import Badge from '$lib/ui/Badge.svelte';
  import Fold from '$lib/ui/Fold.svelte';
  import Note from '$lib/ui/Note.svelte';
  import SuggestedChange from './SuggestedChange.svelte';

  /** `arm` is given for one of several variants. */
  let { analysis, arm }: { analysis: PairAnalysis; arm?: VariantName } = $props();
  const openRun = getOpenRun();
  const { run } = openRun;

  const points = $derived([
    ...(analysis.hypothesisOutcome
      ? [[`Hypothesis ${analysis.hypothesisOutcome}`, analysis.hypothesisReason]]
      : []),
    ['Control against the original', analysis.reproduction.summary],
    ...(['tools', 'cost', 'time'] as const).map((key) => [
      ANALYSIS_CHANGE_LABELS[key],
      analysis.changes[key],
    ]),
    ...(analysis.agreement ? [['Against the votes', describeAgreement(analysis.agreement)]] : []),
    ['What next', analysis.nextStep],
  ]);
  const suggestionHref = $derived(
    openRun.may('replay')
      ? links.compare(run.sourceSessionId, {
          ...openRun.scope,
          config: run.configId,
          advisedRun: run.id,
          onVariant: true,
          arm,
        })
      : null,
  );
</script>

{#snippet winner(verdict: Preference)}
  <Badge tone={verdict === 'tie' ? 'neutral' : verdict} dot>{PREFERENCE_LABELS[verdict]}</Badge>
{/snippet}

<div>
  <p class="row wrap">
    {#if analysis.verdict}{@render winner(analysis.verdict)}{/if}
    <strong>{analysis.summary}</strong>
  </p>
  {#if analysis.reason}<p dir="auto">{analysis.reason}</p>{/if}
</div>
<dl>
  {#each points as [name, text] (name)}
    <div>
      <dt class="eyebrow">{name}</dt>
      <dd dir="auto">{text}</dd>
    </div>
  {/each}
</dl>
{#if analysis.model}
  <Fold shareAs="judge" title="The judge, turn by turn">
    <ol class="stack">
      {#each analysis.turns as { turn, verdict, reason, difference, drifted } (turn)}
        <li>
          <p class="row wrap">
            <button type="button" class="link" onclick={() => openRun.goToTurn(turn)}>
              Turn {openRun.numberOf(turn)}
            </button>
            {#if verdict}{@render winner(verdict)}{:else}<Badge>Not judged</Badge>{/if}
            {#if drifted}<Badge tone="warning">After a drift</Badge>{/if}
          </p>
          <p dir="auto">{reason ?? DIFFERENCE_LABELS[difference]}</p>
        </li>
      {/each}
    </ol>
  </Fold>
{/if}
{#if analysis.suggestion}<SuggestedChange suggestion={analysis.suggestion} href={suggestionHref} />{/if}
{#if analysis.caveats.length}<Note>{analysis.caveats.join(' ')}</Note>{/if}

<style>
  dl {
    display: grid;
    grid-template-columns: repeat(auto-fill, minmax(min(260px, 100%), 1fr));
    gap: var(--space-3) var(--space-5);
  }
  ol {
    margin: 0;
    padding: 0;
    list-style: none;
  }
</style>
