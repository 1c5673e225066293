<script lang="ts">
  import ChevronLeft from '@lucide/svelte/icons/chevron-left';
  import ChevronRight from '@lucide/svelte/icons/chevron-right';
  import CircleCheck from '@lucide/svelte/icons/circle-check';
  import Hourglass from '@lucide/svelte/icons/hourglass';
  import { replaceState } from '$app/navigation';
  import { page } from '$app/state';
  import { links } from '$lib/client/links.js';
  import Ballot from '$lib/features/review/votes/Ballot.svelte';
  import Badge from '$lib/ui/Badge.svelte';
  import Button from '$lib/ui/Button.svelte';
  import EmptyState from '$lib/ui/EmptyState.svelte';
  import ErrorNote from '$lib/ui/ErrorNote.svelte';
  import { formatCount, plural } from '$lib/ui/format.js';
  import Note from '$lib/ui/Note.svelte';
  import Progress from '$lib/ui/Progress.svelte';
  import { useShortcuts } from '$lib/ui/shortcuts.svelte.js';
  import Spinner from '$lib/ui/Spinner.svelte';
  import { getOpenReview } from './open-review.svelte.js';
  import { TurnQueue } from './turn-queue.svelte.js';

  // Browsers limit how often the URL may be rewritten.
  const URL_DEBOUNCE_MS = 300;

  const review = getOpenReview();
  const query = new URLSearchParams(location.search);
  const runId = query.get('run');
  const queue = new TurnQueue(review, runId ? { runId, turn: Number(query.get('turn')) } : null);

  const { items, shown, position } = $derived(queue);
  const done = $derived(items.filter((item) => item.done).length);
  const left = $derived(items.length - done);
  const shownUrl = $derived(
    shown && links.experimentReview(review.id, { run: shown.runId, turn: shown.turn }),
  );
  let top = $state<HTMLElement>();

  $effect(() => {
    if (!shownUrl) return;
    if (top && top.getBoundingClientRect().top < 0) top.scrollIntoView();
    const timer = setTimeout(() => replaceState(shownUrl, page.state), URL_DEBOUNCE_MS);
    return () => clearTimeout(timer);
  });

  function whyEmpty(): string {
    const { playing, turnCount } = review.progress ?? {};
    if (playing)
      return 'A turn appears here as soon as both of its answers are finished. You can leave this page open.';
    return turnCount
      ? 'Every turn has its votes, or is assigned to someone else.'
      : 'There is no turn on which both arms finished and did something different.';
  }

  useShortcuts('Queue', [
    { keys: 'j', label: 'Next turn', run: () => queue.step(1) },
    { keys: 'k', label: 'Previous turn', run: () => queue.step(-1) },
    { keys: 'n', label: 'Next turn without your vote', run: () => queue.skipToUnvoted() },
  ]);
</script>

<section class="stack" aria-label="Your queue" bind:this={top}>
  <ErrorNote error={queue.error} onretry={() => queue.retry()} />
  {#if shown}
    {const { poll, pair } = $derived(shown)}
    {const vote = $derived(poll.voteOn(pair))}
    <div class="row">
      <Button
        size="sm"
        icon={ChevronLeft}
        label="Previous turn"
        disabled={position === 0}
        onclick={() => queue.step(-1)}
      />
      <Button
        size="sm"
        icon={ChevronRight}
        label="Next turn"
        disabled={position === items.length - 1}
        onclick={() => queue.step(1)}
      />
      {#if position >= 0}<strong class="num">
          {formatCount(position + 1)} of {formatCount(items.length)}
        </strong>{/if}
      {#if items[position]?.assigned}<Badge tone="accent">Assigned to you</Badge>{/if}
      <div class="grow"><Progress label="Your votes" value={done} max={items.length} /></div>
      <span class="small muted num" role="status">{formatCount(done)} voted</span>
    </div>
    {#if left === 0 && queue.sending === 0}
      <Note tone="success" icon={CircleCheck} role="status" title="Your votes are in">
        You can change them until the reveal.
        {#if review.progress?.playing}More turns will appear as the experiment goes on.{/if}
      </Note>
    {:else if position === -1}
      <Note role="status">
        This turn no longer needs your vote. <button class="link" onclick={() => queue.skipToUnvoted()}>
          Go to the next
        </button>
      </Note>
    {:else if vote && !queue.isMoving && left > 0}
      <Note>
        You have voted on this turn.
        <button class="link" onclick={() => queue.skipToUnvoted()}>
          Go on with the {plural(left, 'turn')} left
        </button>
      </Note>
    {/if}
    {#if pair.left === pair.right && !poll.ballot.value?.toolCalls}
      <Note tone="warning" title="These answers differ only in their tool calls">
        Ballots do not show those yet. {review.can('drive')
          ? 'Turn on “Show tool calls” in the review’s settings.'
          : 'Skip this turn, or ask whoever invited you to show them.'}
      </Note>
    {/if}
    <div class="stack ballot" aria-busy={queue.isMoving}>
      <Ballot
        current={pair}
        earlier={poll.turns.filter(({ turn }) => turn < pair.turn)}
        {vote}
        numberOf={(turn) => poll.numberOf(turn)}
        oncast={(verdict, reason) => queue.cast(verdict, reason)}
        onreason={(reason) => vote && poll.cast(pair, vote, reason)}
      />
    </div>
  {:else if queue.dealt.value && review.progress && items.length === 0}
    <EmptyState icon={Hourglass} title="Nothing for you to vote on" description={whyEmpty()} />
  {:else if !queue.error}
    <Spinner label="Loading your queue" />
  {/if}
</section>

<style>
  .ballot[aria-busy='true'] {
    opacity: 0.5;
    transition: opacity 0.1s 0.15s;
  }
</style>
