<script lang="ts">
  import { links } from '$lib/client/links.js';
  import { formatShare, turnNumber } from '$lib/domain/format.js';
  import type { VariantName } from '$lib/protocol/arm-names.js';
  import type { EarlierVotes, TurnVotes, VotedAnswers, PairResults } from '$lib/protocol/review.js';
  import {
    describeTally,
    formatKappa,
    KAPPA_EXPLAINED,
    PREFERENCE_LABELS,
    PREFERENCES,
  } from '$lib/domain/vote-wording.js';
  import Fold from '$lib/ui/Fold.svelte';
  import BallotAnswer from './BallotAnswer.svelte';
  import TallyBar from './TallyBar.svelte';
  import VoteList from './VoteList.svelte';

  const GROUPS = [
    { key: 'tally', label: 'Everyone' },
    { key: 'blind', label: 'Blind' },
    { key: 'sighted', label: 'Sighted' },
  ] as const;

  interface Props {
    runId: string;
    results: PairResults | EarlierVotes;
    /** Given for one of several variants. */
    arm?: VariantName;
    firstTurn?: number;
  }

  let { runId, results, arm, firstTurn }: Props = $props();
  const turns: (TurnVotes & { answers?: VotedAnswers | null })[] = $derived(results.turns);
  const agreement = $derived(results.agreement);
</script>

<div class="summary">
  <section class="card pad stack" aria-label="Tally">
    <h2>{describeTally(results.tally)}</h2>
    <TallyBar tally={results.tally} height={12} />
    <table class="table">
      <thead>
        <tr>
          <th>Voters</th>
          {#each PREFERENCES as each (each)}
            <th class="num" style:color={each === 'tie' ? null : `var(--${each})`}>
              {PREFERENCE_LABELS[each]}
            </th>
          {/each}
        </tr>
      </thead>
      <tbody>
        {#each GROUPS as { key, label } (key)}
          <tr>
            <th scope="row">{label}</th>
            {#each PREFERENCES as each (each)}<td class="num">{results[key][each]}</td>{/each}
          </tr>
        {/each}
      </tbody>
    </table>
    <p class="small muted">Sighted voters could have seen which arm wrote which answer.</p>
  </section>

  <section class="card pad stack" aria-label="Agreement">
    {#if agreement}
      <h2>Voters agreed {formatShare(agreement.observed)} of the time</h2>
      <table class="table">
        <thead>
          <tr><th>Pair</th><th class="num">Turns</th><th class="num">Agreed</th><th class="num">κ</th></tr>
        </thead>
        <tbody>
          {#each agreement.pairs as { voters, turns, observed, kappa }, index (index)}
            <tr>
              <th scope="row" class="plain-text">{voters.map(({ name }) => name).join(' and ')}</th>
              <td class="num">{turns}</td>
              <td class="num">{formatShare(observed)}</td>
              <td class="num">{formatKappa(kappa)}</td>
            </tr>
          {/each}
        </tbody>
      </table>
      <p class="small muted">The mean κ is {formatKappa(agreement.kappa)}. {KAPPA_EXPLAINED}</p>
    {:else}
      <h2>No agreement to measure</h2>
      <p class="muted">That takes two people who voted on the same turn.</p>
    {/if}
  </section>
</div>

{#if results.turns.length > 0}
  <section class="card" aria-label="Votes by turn">
    {#each turns as { turn, tally, votes, answers }, index (index)}
      <div class="turn">
        <div class="verdict stack">
          <h3>
            <a class="link" href={links.run(runId, { turn, arm })}>Turn {turnNumber({ firstTurn }, turn)}</a>
          </h3>
          <TallyBar {tally} />
          <span class="small muted">{describeTally(tally)}</span>
        </div>
        <div class="stack">
          <VoteList {votes} />
          {#if answers}
            <Fold title="The answers that were voted on">
              <div class="stack">
                {#each ['control', 'variant'] as const as side (side)}
                  <span class="eyebrow" style:color="var(--{side})">{PREFERENCE_LABELS[side]}</span>
                  <BallotAnswer {...answers[side]} />
                {/each}
              </div>
            </Fold>
          {/if}
        </div>
      </div>
    {/each}
  </section>
{/if}

<style>
  .summary {
    display: grid;
    grid-template-columns: repeat(auto-fit, minmax(min(360px, 100%), 1fr));
    gap: var(--space-4);
  }
  .table :is(th, td):first-child {
    padding-left: 0;
  }
  .table :is(th, td):last-child {
    padding-right: 0;
  }
  .turn {
    display: grid;
    grid-template-columns: 200px minmax(0, 1fr);
    gap: var(--space-3) var(--space-6);
    padding: var(--space-4);
  }
  .turn + .turn {
    border-top: 1px solid var(--border);
  }
  .verdict {
    --gap: 6px;
  }
  @media (max-width: 720px) {
    .turn {
      grid-template-columns: minmax(0, 1fr);
    }
  }
</style>
