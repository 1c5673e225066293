<script lang="ts">
  import CircleCheck from '@lucide/svelte/icons/circle-check';
  import { untrack } from 'svelte';
  import type { BallotTurn } from '$lib/protocol/review.js';
  import Note from '$lib/ui/Note.svelte';
  import { useShortcuts } from '$lib/ui/shortcuts.svelte.js';
  import Ballot from './Ballot.svelte';
  import type { Poll, Verdict } from './poll.svelte.js';
  import TurnStepper from './TurnStepper.svelte';

  let { poll }: { poll: Poll } = $props();

  const unvoted = $derived(poll.turns.filter((turn) => !poll.voteOn(turn)));
  // Only the user changes the turn shown, so that a key press meant for one pair of answers never votes on
  // another.
  let shownTurn = $state(untrack(() => (unvoted[0] ?? poll.turns[0])?.turn));
  const current = $derived(poll.turns.find(({ turn }) => turn === shownTurn) ?? poll.turns[0]!);
  const vote = $derived(poll.voteOn(current));
  let form: HTMLElement;

  function show(turn: BallotTurn | undefined) {
    if (!turn) return;
    shownTurn = turn.turn;
    if (form.getBoundingClientRect().top < 0) form.scrollIntoView();
  }

  function cast(verdict: Verdict, reason: string) {
    const on = current;
    const sent = poll.cast(on, verdict, reason);
    show(unvoted.find(({ turn }) => turn > on.turn) ?? unvoted[0]);
    return sent;
  }

  const step = (by: number) => show(poll.turns[poll.turns.indexOf(current) + by]);

  useShortcuts('Voting', [
    { keys: 'j', label: 'Next turn', run: () => step(1) },
    { keys: 'k', label: 'Previous turn', run: () => step(-1) },
  ]);
</script>

<div class="stack" bind:this={form}>
  <TurnStepper {poll} {current} onselect={show} />
  {#if unvoted.length === 0 && poll.sending === 0}
    <Note tone="success" icon={CircleCheck} role="status" title="Your votes are in">
      You can change them until the reveal. More turns appear here if the run goes on.
    </Note>
  {/if}
  <Ballot
    {current}
    earlier={poll.turns.filter(({ turn }) => turn < current.turn)}
    {vote}
    numberOf={(turn) => poll.numberOf(turn)}
    oncast={cast}
    onreason={(reason) => vote && poll.cast(current, vote, reason)}
  />
</div>
