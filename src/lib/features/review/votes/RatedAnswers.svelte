<script lang="ts">
  import { MAX_RATING } from '$lib/protocol/review-rules.js';
  import type { BallotTurn } from '$lib/protocol/review.js';
  import ShowMore from '$lib/ui/ShowMore.svelte';
  import { useShortcuts } from '$lib/ui/shortcuts.svelte.js';
  import BallotAnswer from './BallotAnswer.svelte';

  const SCALE = Array.from({ length: MAX_RATING }, (_, index) => index + 1);

  interface Props {
    answers: NonNullable<BallotTurn['answers']>;
    /** One for each answer, and null where there is none yet. */
    ratings: (number | null)[];
    onrate: (ratings: (number | null)[]) => void;
  }

  let { answers, ratings, onrate }: Props = $props();

  let current = $state(0);
  const cards: HTMLElement[] = $state([]);
  const letterOf = (index: number) => String.fromCharCode(65 + index);

  function moveTo(index: number) {
    current = Math.max(0, Math.min(index, answers.length - 1));
    cards[current]?.scrollIntoView({ block: 'nearest' });
  }

  function rate(index: number, rating: number) {
    onrate(ratings.with(index, rating));
    current = Math.min(index + 1, answers.length - 1);
  }

  useShortcuts('Rating', [
    ...SCALE.map((rating) => ({
      keys: String(rating),
      label: `Rate the answer ${rating}`,
      once: true,
      run: () => {
        rate(current, rating);
        moveTo(current);
      },
    })),
    { keys: 'ArrowRight', label: 'Next answer', run: () => moveTo(current + 1) },
    { keys: 'ArrowLeft', label: 'Previous answer', run: () => moveTo(current - 1) },
  ]);
</script>

<p class="muted">
  {answers.length > 1 ? 'Rate each answer' : 'Every arm gave this answer. Rate it'} from 1 (bad) to {MAX_RATING}
  (good).
  {#if answers.length > 1}One of them is the control’s, and each of the others is compared with it. An answer
    that several arms gave appears once.{/if}
</p>
<div class="answers">
  {#each answers as answer, index (index)}
    <section
      class={['card pad stack', { current: index === current }]}
      aria-label="Answer {letterOf(index)}"
      bind:this={cards[index]}
    >
      <h3 class="eyebrow">Answer {letterOf(index)}</h3>
      <div class="grow">
        <ShowMore height={320}><div class="stack"><BallotAnswer {...answer} /></div></ShowMore>
      </div>
      <div class="scale" role="group" aria-label="Rating of answer {letterOf(index)}">
        {#each SCALE as rating (rating)}
          <button
            type="button"
            class="num"
            aria-label="Rate answer {letterOf(index)} {rating}"
            aria-pressed={ratings[index] === rating}
            onclick={() => rate(index, rating)}
          >
            {rating}
          </button>
        {/each}
      </div>
    </section>
  {/each}
</div>

<style>
  .answers {
    display: grid;
    grid-template-columns: repeat(auto-fit, minmax(min(320px, 100%), 1fr));
    gap: var(--space-3);
    font-size: var(--text-lg);
  }

  section {
    --gap: var(--space-2);
    /* The bar with the vote button covers the bottom of the window. */
    scroll-margin-bottom: 130px;
  }

  .current {
    border-color: var(--accent);
  }

  .scale {
    display: flex;
    gap: var(--space-1);
  }

  button {
    flex: 1;
    height: 34px;
    border: 1px solid var(--border-strong);
    border-radius: var(--radius);
    font-weight: 500;
    text-align: center;

    &:hover {
      background: var(--surface-2);
    }

    &[aria-pressed='true'] {
      border-color: transparent;
      background: var(--accent);
      color: var(--on-solid);
    }
  }
</style>
