<script lang="ts">
  import Check from '@lucide/svelte/icons/check';
  import { stringifyJson } from '$lib/domain/json.js';
  import type { BallotCall, BallotTurn, Side } from '$lib/protocol/review.js';
  import Badge from '$lib/ui/Badge.svelte';

  import BallotAnswer from './BallotAnswer.svelte';
  import BallotQuestion from './BallotQuestion.svelte';

  const SIDES = [
    { side: 'left', label: 'Left' },
    { side: 'right', label: 'Right' },
  ] as const;

  interface Props {
    current: BallotTurn;
    earlier: BallotTurn[];
    choice?: Side;
    numberOf: (turn: number) => number;
  }

  let { current, earlier, choice, numberOf }: Props = $props();

  const actionsOf = (calls: BallotCall[] = []) =>
    stringifyJson(calls.map(({ name, input }) => [name, input]));
  const sameness = $derived.by(() => {
    const { left, right, leftCalls, rightCalls } = current;
    if (left !== right) return null;
    if (!leftCalls) return 'The two answers are the same, word for word. Tool calls are not on this ballot.';
    return actionsOf(leftCalls) === actionsOf(rightCalls)
      ? 'The two answers are the same, word for word and call for call.'
      : 'The words are the same, but the tool calls differ.';
  });
</script>

{#key current.version}
  <BallotQuestion {current} {earlier} {numberOf} />
  {#if sameness}<p class="muted">{sameness}</p>{/if}
  <div class="answers">
    {#each SIDES as { side, label } (side)}
      <section class={['card pad stack', { chosen: choice === side }]} aria-label="{label} answer">
        <div class="heading row">
          <h3 class="eyebrow grow">{label}</h3>
          {#if choice === side}<Badge tone="accent" icon={Check}>Your vote</Badge>{/if}
        </div>
        <BallotAnswer text={current[side]} calls={current[`${side}Calls`]} />
      </section>
    {/each}
  </div>
{/key}

<style>
  .answers {
    display: grid;
    grid-template-columns: repeat(2, minmax(0, 1fr));
    gap: var(--space-3);
    font-size: var(--text-lg);
  }
  section {
    --gap: var(--space-1);
  }
  .heading {
    min-height: 22px;
  }
  .chosen {
    border-color: var(--accent);
  }
  @media (max-width: 720px) {
    .answers {
      grid-template-columns: minmax(0, 1fr);
    }
  }
</style>
