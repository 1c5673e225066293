<script lang="ts">
  import Scale from '@lucide/svelte/icons/scale';
  import { api, apiUrl } from '$lib/client/api.js';
  import { links } from '$lib/client/links.js';
  import { getMe } from '$lib/client/me.svelte.js';
  import { Resource } from '$lib/client/resource.svelte.js';
  import {
    describeSourceAgreement,
    FAVOURED,
    SOURCE_LABELS,
    VERDICT_SOURCES,
  } from '$lib/domain/review-wording.js';
  import {
    describeTally,
    formatKappa,
    KAPPA_EXPLAINED,
    PREFERENCE_LABELS,
  } from '$lib/domain/vote-wording.js';
  import TallyBar from '$lib/features/review/votes/TallyBar.svelte';
  import VariantTallies from '$lib/features/review/votes/VariantTallies.svelte';
  import type { VariantName } from '$lib/protocol/arm-names.js';
  import AsVariant from '$lib/run/AsVariant.svelte';
  import { chooseVariant } from '$lib/run/chosen-variant.js';
  import Badge from '$lib/ui/Badge.svelte';
  import Button from '$lib/ui/Button.svelte';
  import ErrorNote from '$lib/ui/ErrorNote.svelte';
  import { formatCount, formatShare, plural } from '$lib/ui/format.js';
  import Spinner from '$lib/ui/Spinner.svelte';
  import { toastError } from '$lib/ui/toast.svelte.js';
  import { untrack } from 'svelte';
  import { verdictBadge } from '../badges.js';
  import { getOpenReview } from './open-review.svelte.js';

  const PAGE_SIZE = 20;

  /** Of several variants, the one whose verdicts are shown in full. */
  let { shownArm }: { shownArm: VariantName } = $props();

  const review = getOpenReview();
  const me = getMe();
  const { id } = review;
  const votes = new Resource((signal) => api.get(apiUrl('/api/experiments/:id/votes', { id }), {}, signal));
  votes.refreshOn('experiments', (notice) => notice.id === id);
  $effect(() => void (review.progress && untrack(() => votes.refresh())));

  const whole = $derived(votes.value?.revealed ? votes.value : null);
  const arm = $derived(whole?.variants ? shownArm : undefined);
  const results = $derived(whole && { ...whole, ...whole.variants?.find((variant) => variant.arm === arm) });
  const sources = $derived(VERDICT_SOURCES.filter((source) => results?.verdicts[source]));
  let shown = $state(PAGE_SIZE);

  const askJudge = () => api.post(apiUrl('/api/experiments/:id/judge', { id })).catch(toastError);
</script>

<ErrorNote error={votes.error} onretry={() => votes.refresh()} />
{#if results}
  {const { verdicts, judging, agreement, disagreements } = $derived(results)}
  {#if results.variants}
    <VariantTallies variants={results.variants} chosen={shownArm} onchoose={chooseVariant}>
      {#snippet children(name)}
        {const badge = $derived(verdictBadge(results.variants!.find((variant) => variant.arm === name)!))}
        <span class="people"><Badge tone={badge.tone}>{badge.label}</Badge></span>
      {/snippet}
    </VariantTallies>
  {/if}
  <AsVariant arm={arm ?? 'variant'}>
    <div class="verdicts">
      {#each VERDICT_SOURCES as source (source)}
        {const verdict = $derived(verdicts[source])}
        <div class="verdict stack" role="group" aria-label={SOURCE_LABELS[source]}>
          <div class="row">
            <h3 class="grow">{SOURCE_LABELS[source]}</h3>
            {#if verdict}<Badge tone={verdictBadge(verdict).tone}>{verdictBadge(verdict).label}</Badge>{/if}
          </div>
          {#if verdict}
            <TallyBar tally={{ control: verdict.losses, tie: verdict.ties, variant: verdict.wins }} />
            <p>{verdict.sentence}</p>
          {:else if source === 'checks'}
            <p class="muted">This experiment has no checks.</p>
          {:else}
            <p class="muted">{judging ? 'It has not been asked.' : 'No analysis model is set.'}</p>
          {/if}
          {#if source === 'people' && results.count > 0}
            <p class="small muted">
              Votes: {describeTally(results.tally)}, with {plural(results.tally.tie, 'tie')}.
            </p>
          {:else if source === 'judge' && judging && judging.remaining > 0}
            {#if judging.error}<p class="small plain-text" role="alert">
                The judge failed: {judging.error}
              </p>{/if}
            {#if judging.running}
              <p class="small muted" role="status">Judging, with {plural(judging.remaining, 'run')} to go</p>
            {:else if me.may('analyze')}
              <div>
                <Button size="sm" icon={Scale} onclick={askJudge}>
                  Ask the judge about {plural(judging.remaining, 'run')}
                </Button>
              </div>
              <p class="small muted">
                Up to two model calls {arm ? 'for each variant of ' : ''}a run, which no cost cap counts.
              </p>
            {/if}
          {/if}
        </div>
      {/each}
    </div>

    <ul class="small" aria-label="Agreement and caveats">
      {#each results.sourceAgreement as each (each.between.join())}
        <li title={KAPPA_EXPLAINED}><strong>{describeSourceAgreement(each)}</strong></li>
      {/each}
      {#if agreement}
        <li title={KAPPA_EXPLAINED}>
          Two people who voted on the same turn agreed {formatShare(agreement.observed)} of the time (mean κ {formatKappa(
            agreement.kappa,
          )}).
        </li>
      {/if}
      {#each results.caveats as caveat (caveat)}<li>{caveat}</li>{/each}
    </ul>
    {#if results.hiddenCount > 0 && review.can('drive')}
      <div><Button onclick={() => review.reveal().catch(toastError)}>Reveal the later votes</Button></div>
    {/if}

    {#if disagreements.length > 0}
      <table class="table hover" aria-label="Where they differ">
        <thead>
          <tr>
            <th>Where they differ</th>
            {#each sources as source (source)}<th class="source">{SOURCE_LABELS[source]}</th>{/each}
          </tr>
        </thead>
        <tbody>
          {#each disagreements.slice(0, shown) as found (found.sessionId)}
            <tr>
              <th scope="row" class="truncate">
                <a
                  class="link"
                  dir="auto"
                  href={links.run(found.runId, { turn: found.turn ?? undefined, arm })}
                >
                  {found.firstUserMessage || found.sessionId}
                </a>
              </th>
              {#each sources as source (source)}
                {const arm = $derived(found[source] && FAVOURED[found[source]])}
                <td>
                  {#if arm}<Badge tone={arm === 'tie' ? 'neutral' : arm}>{PREFERENCE_LABELS[arm]}</Badge>{/if}
                </td>
              {/each}
            </tr>
          {/each}
        </tbody>
      </table>
      {#if disagreements.length > shown}
        <div>
          <Button onclick={() => (shown += PAGE_SIZE)}>
            Show more of the other {formatCount(disagreements.length - shown)}
          </Button>
        </div>
      {/if}
    {/if}
  </AsVariant>
{:else if !votes.error}
  <Spinner label="Loading the verdicts" />
{/if}

<style>
  .verdicts {
    display: grid;
    grid-template-columns: repeat(auto-fit, minmax(min(240px, 100%), 1fr));
    gap: var(--space-3);
  }
  .people {
    flex: 0 0 7.5em;
  }

  .verdict {
    --gap: var(--space-2);
    padding: var(--space-3);
    border: 1px solid var(--border);
    border-radius: var(--radius);
  }
  ul {
    margin: 0;
    padding-left: var(--space-4);
    color: var(--text-2);
  }
  table {
    table-layout: fixed;
  }
  .source {
    width: clamp(68px, 10vw, 120px);
  }
  td,
  th.source {
    padding-inline: var(--space-1);
  }
  th:first-child {
    padding-left: 0;
  }
</style>
