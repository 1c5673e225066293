<script lang="ts">
  import Check from '@lucide/svelte/icons/check';
  import { stringifyJson } from '$lib/domain/json.js';
  import type { BallotCall, BallotTurn, Side } from '$lib/protocol/review.js';
  import Badge from '$lib/ui/Badge.svelte';
  import ShowMore from '$lib/ui/ShowMore.svelte';
  import { plural } from '$lib/ui/format.js';
  import BallotAnswer from './BallotAnswer.svelte';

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
  <div class="question stack">
    {#if earlier.length > 0}
      <details class="small">
        <summary class="muted">{plural(earlier.length, 'earlier message')} from the user</summary>
        <ol>
          {#each earlier as { turn, userInput } (turn)}
            <li class="plain-text" value={numberOf(turn)} dir="auto">{userInput}</li>
          {/each}
        </ol>
      </details>
    {/if}
    <h2 class="eyebrow">Turn {numberOf(current.turn)}: the user said</h2>
    <ShowMore height={160}><p class="plain-text" dir="auto">{current.userInput}</p></ShowMore>
  </div>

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
  .question {
    --gap: var(--space-1);
    padding: var(--space-3) var(--space-4);
    border-radius: var(--radius-lg);
    background: var(--surface-3);
    font-size: var(--text-lg);
  }
  summary {
    padding-block: 3px;
    cursor: pointer;
  }
  ol {
    margin: var(--space-1) 0 var(--space-2);
    color: var(--text-2);
  }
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
