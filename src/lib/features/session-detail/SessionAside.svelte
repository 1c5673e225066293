<script lang="ts">
  import { links } from '$lib/client/links.js';
  import { getMe } from '$lib/client/me.svelte.js';
  import type { SessionHead } from '$lib/protocol/previews.js';
  import type { RunSummary } from '$lib/protocol/run.js';
  import CopyButton from '$lib/ui/CopyButton.svelte';
  import DescriptionList from '$lib/ui/DescriptionList.svelte';
  import { formatDateTime, formatDuration, formatTokens, nanosToMs } from '$lib/ui/format.js';
  import SessionAnalysis from '../analysis/SessionAnalysis.svelte';
  import SimilarSessions from '../analysis/SimilarSessions.svelte';
  import type { SessionScores } from '../scores/session-scores.svelte.js';
  import SessionScoresPanel from '../scores/SessionScoresPanel.svelte';
  import AsideSection from './AsideSection.svelte';
  import { formatMeasure } from '$lib/domain/measure-kinds.js';
  import { inferredTokensNote, TOTALS } from './session.js';
  import RunLinks from './RunLinks.svelte';

  interface Props {
    session: SessionHead;
    scores: SessionScores;
    /** Undefined for a guest, who may not list them. */
    runs: RunSummary[] | undefined;
  }

  let { session, scores, runs }: Props = $props();

  const me = getMe();
  const sessionId = $derived(session.sessionId);
  const metrics = $derived(session.metrics);
  const unpriced = $derived(session.unpriced);
  const inferred = $derived(inferredTokensNote(session.inferredTokens));
  const tiers = $derived(session.serviceTiers.join(', '));
  const parameters = $derived(
    Object.entries(session.parameters).map(([name, value]): [string, string] => [name, String(value)]),
  );
</script>

<AsideSection title="Totals">
  <dl class="figures">
    {#each TOTALS as figure (figure.key)}
      <div>
        <dt class="eyebrow">{figure.label}</dt>
        <dd class={['num', { muted: metrics[figure.key] === null }]}>
          {figure.key === 'durationMs' && session.partialDuration ? '≥ ' : ''}{formatMeasure(figure, metrics)}
        </dd>
      </div>
    {/each}
  </dl>
  <DescriptionList
    facts={[
      ['Input tokens', formatTokens(metrics.inputTokens, metrics.partial)],
      ['of which cached', formatTokens(metrics.cachedInputTokens, metrics.partial)],
      ['Output tokens', formatTokens(metrics.outputTokens, metrics.partial)],
      ['Mean time to first token', formatDuration(metrics.timeToFirstTokenMs)],
      ['Service tier', tiers || null],
    ]}
  />
  {#if inferred}<p class="small muted">{inferred}</p>{/if}
  {#if unpriced && me.may('configure')}
    <p class="small muted">
      {const { model, serviceTier: tier } = $derived(unpriced)}
      {model ?? 'A model here'} has no known price{tier ? ` on the ${tier} tier` : ''}.
      <a class="link" href={links.settings()}>Set one</a>{tier && model
        ? ` under the name ${model}:${tier}`
        : ''}.
    </p>
  {/if}
</AsideSection>

{#if me.may('browse')}
  <AsideSection title="Scores" headed={false}>
    <SessionScoresPanel {scores} />
  </AsideSection>
{/if}

<AsideSection title="Analysis" headed={false}>
  <SessionAnalysis
    {sessionId}
    canRun={me.may('analyze')}
    suggestionHref={me.may('replay') ? links.compare(sessionId, { advisedSession: sessionId }) : null}
  >
    {#snippet title()}<h2>Analysis</h2>{/snippet}
  </SessionAnalysis>
</AsideSection>

{#if me.may('browse')}
  <AsideSection title="Similar sessions"><SimilarSessions {sessionId} /></AsideSection>
{/if}

{#if runs}
  <AsideSection title="Comparisons">
    {#if runs.length > 0}
      <RunLinks {runs} />
    {:else}
      <p class="muted">
        None yet. Compare this session to replay it with another model, prompt or set of tools.
      </p>
    {/if}
  </AsideSection>
{/if}

<AsideSection title="Recording">
  <DescriptionList
    facts={[
      ['Started', formatDateTime(nanosToMs(session.startTimeUnixNano))],
      ['Service', session.service],
      ['Environment', session.environment ?? null],
      ['Release', session.release ?? null],
      ['User', session.userId],
      ['Provider', session.provider],
      ['Read as', session.dialects.join(', ') || null],
      ...parameters,
    ]}
  />
  <div class="row">
    <span class="grow truncate mono muted" title={session.sessionId}>{session.sessionId}</span>
    <CopyButton text={session.sessionId} label="Copy the session id" />
  </div>
</AsideSection>

<style>
  .figures {
    display: grid;
    grid-template-columns: 1fr 1fr;
    gap: var(--space-3);
  }
  dd {
    font-size: 1.125rem;
    font-weight: 600;
    letter-spacing: -0.015em;
  }
</style>
