<script lang="ts">
  import { SvelteMap } from 'svelte/reactivity';
  import { Drafts } from '$lib/client/drafts.svelte.js';
  import { getMe } from '$lib/client/me.svelte.js';
  import { MAX_REASON_LENGTH } from '$lib/protocol/review-rules.js';
  import type { BallotTurn, Side } from '$lib/protocol/review.js';
  import Button from '$lib/ui/Button.svelte';
  import Kbd from '$lib/ui/Kbd.svelte';
  import { useShortcuts } from '$lib/ui/shortcuts.svelte.js';
  import { singleClick } from '$lib/ui/single-click.js';
  import { toastError } from '$lib/ui/toast.svelte.js';
  import AnswerPair from './AnswerPair.svelte';
  import BallotQuestion from './BallotQuestion.svelte';
  import type { CastVote, Verdict } from './poll.svelte.js';
  import RatedAnswers from './RatedAnswers.svelte';

  const CHOICES: { side: Side; label: string; keys: [string, string] }[] = [
    { side: 'left', label: 'Left is better', keys: ['ArrowLeft', '1'] },
    { side: 'tie', label: 'Tie', keys: ['t', '2'] },
    { side: 'right', label: 'Right is better', keys: ['ArrowRight', '3'] },
  ];

  interface Props {
    current: BallotTurn;
    /** The turns before it, whose messages give the context. */
    earlier: BallotTurn[];
    vote: CastVote | undefined;
    numberOf: (turn: number) => number;
    /** Until the promise is fulfilled, the reason is kept as a draft. */
    oncast: (verdict: Verdict, reason: string) => Promise<unknown> | void;
    /** The reason for an existing vote was changed. */
    onreason: (reason: string) => Promise<unknown> | void;
  }

  let { current, earlier, vote, numberOf, oncast, onreason }: Props = $props();

  const reasons = new Drafts({ page: location.pathname, personId: getMe().actor?.id ?? '', kind: 'reason' });
  const reason = $derived(reasons.get(current.version)?.text ?? vote?.reason ?? '');
  let reasonBox: HTMLInputElement;

  function typeReason(text: string) {
    reasons.set(current.version, { title: `Reason for your vote on turn ${numberOf(current.turn)}`, text });
  }

  async function submit(send: (reason: string) => Promise<unknown> | void) {
    const [{ version }, text] = [current, reason];
    try {
      await send(text);
      if (reasons.get(version)?.text === text) reasons.delete(version);
    } catch (error) {
      toastError(error);
    }
  }

  const choose = (choice: Side) => submit((text) => oncast({ choice }, text));

  // Ratings that are not sent yet, by ballot version, so that stepping to another turn does not lose them.
  const unsent = new SvelteMap<string, (number | null)[]>();
  const ratings = $derived(
    [unsent.get(current.version), vote?.ratings].find((given) => given?.length === current.answers?.length) ??
      current.answers?.map(() => null) ??
      [],
  );
  const given = $derived(ratings.filter((rating) => rating !== null));
  const isRated = $derived(current.answers !== undefined && given.length === ratings.length);
  const sendRatings = () => submit((text) => oncast({ ratings: given }, text));

  function saveReason() {
    if (vote && reason.trim() !== (vote.reason ?? '')) void submit(onreason);
  }

  function leaveReason(event: KeyboardEvent) {
    if (!event.isComposing && (event.key === 'Enter' || event.key === 'Escape')) reasonBox.blur();
  }

  useShortcuts('Voting', [
    ...CHOICES.map(({ side, label, keys }) => ({
      keys,
      label,
      once: true,
      when: () => !current.answers,
      run: () => choose(side),
    })),
    { keys: 's', label: 'Send your ratings', once: true, when: () => isRated, run: sendRatings },
    { keys: 'r', label: 'Give a reason', run: () => reasonBox.focus() },
  ]);
</script>

{#if current.answers}
  {#key current.version}
    <BallotQuestion {current} {earlier} {numberOf} />
    <RatedAnswers answers={current.answers} {ratings} onrate={(next) => unsent.set(current.version, next)} />
  {/key}
{:else}
  <AnswerPair {current} {earlier} choice={vote?.choice} {numberOf} />
{/if}

<div class="decide card" {@attach singleClick}>
  <label class="row">
    <input
      class="grow"
      aria-label="Reason"
      placeholder="Why? Optional, and shown after the reveal"
      maxlength={MAX_REASON_LENGTH}
      bind:this={reasonBox}
      bind:value={() => reason, typeReason}
      onblur={saveReason}
      onkeydown={leaveReason}
    />
    <span class="wide-only"><Kbd keys="r" /></span>
  </label>
  {#if current.answers}
    <Button size="lg" variant="primary" aria-keyshortcuts="s" disabled={!isRated} onclick={sendRatings}>
      {isRated
        ? vote
          ? 'Change your ratings'
          : 'Send your ratings'
        : `${given.length} of ${ratings.length} rated`}
      {#if isRated}<span class="wide-only" aria-hidden="true"><Kbd keys="s" /></span>{/if}
    </Button>
  {:else}
    <div class="choices" role="group" aria-label="Your vote on turn {numberOf(current.turn)}">
      {#each CHOICES as { side, label, keys } (side)}
        <Button
          size="lg"
          tone={vote?.choice === side ? 'accent' : undefined}
          aria-pressed={vote?.choice === side}
          aria-keyshortcuts={keys.join(' ')}
          onclick={() => choose(side)}
        >
          {label}
          <span class="wide-only" aria-hidden="true"><Kbd keys={keys[0]} /></span>
        </Button>
      {/each}
    </div>
  {/if}
</div>

<style>
  .decide {
    position: sticky;
    bottom: var(--space-3);
    display: grid;
    gap: var(--space-2);
    padding: var(--space-3);
    box-shadow: var(--shadow);
  }
  .choices {
    display: grid;
    grid-template-columns: 2fr 1fr 2fr;
    gap: var(--space-2);
  }
</style>
