import { onDestroy, untrack } from 'svelte';
import { SvelteMap, SvelteSet } from 'svelte/reactivity';
import { api, apiUrl } from '$lib/client/api.js';
import { Resource } from '$lib/client/resource.svelte.js';
import { Poll, type Verdict } from '$lib/features/review/votes/poll.svelte.js';
import type { QueueItem, TurnRef } from '$lib/protocol/experiment-review.js';
import type { BallotTurn } from '$lib/protocol/review.js';
import type { OpenReview } from './open-review.svelte.js';

const keyOf = ({ runId, turn }: TurnRef) => `${runId}/${turn}`;

/** One person's way through an experiment's turns. It holds the ballots of the current run and the next. */
export class TurnQueue {
  readonly dealt: Resource<{ items: QueueItem[] }>;
  /**
   * The pair on the screen. Only the person moves it on, and it stays until the next has loaded, so that a key or a
   * tap meant for one pair never votes on another.
   */
  shown = $state.raw<(TurnRef & { poll: Poll; pair: BallotTurn }) | null>(null);
  /** Votes on their way to the server. */
  sending = $state(0);

  #wanted = $state.raw<TurnRef | null>(null);
  /** Turns voted on here, which the server's list may not show as done yet. */
  readonly #voted = new SvelteSet<string>();
  readonly #polls = new SvelteMap<string, { poll: Poll; close(): void }>();

  /** `start` is the turn that the URL names, if any. */
  constructor(review: OpenReview, start: TurnRef | null) {
    this.dealt = new Resource(async (signal) => {
      const dealt = await api.get(apiUrl('/api/experiments/:id/queue', { id: review.id }), {}, signal);
      if (this.sending === 0) for (const item of dealt.items) if (item.done) this.#voted.delete(keyOf(item));
      return dealt;
    });

    // Other people's votes change this queue only when a turn needs a limited number of them.
    const inputs = $derived.by(() => {
      const { turnCount, coveredCount, count, votesPerTurn, people = {} } = review.progress ?? {};
      const assigned = Object.values(people).map((it) => it.assigned && `${it.person.id}:${it.assigned}`);
      return [
        turnCount,
        coveredCount,
        votesPerTurn && count,
        votesPerTurn,
        ...assigned.filter(Boolean),
      ].join();
    });
    $effect(() => void (inputs && untrack(() => this.dealt.refresh())));

    const toolCalls = $derived(review.progress?.toolCalls);
    $effect(() => {
      if (toolCalls !== undefined) untrack(() => this.#polls.forEach(({ poll }) => poll.ballot.refresh()));
    });

    $effect(() => {
      if (this.#wanted) return;
      const named = start && this.items.find((item) => keyOf(item) === keyOf(start));
      this.#wanted = named ?? this.items.find(({ done }) => !done) ?? this.items[0] ?? null;
    });
    $effect(() => {
      const runIds = [this.shown?.runId, this.#wanted?.runId, this.#upcoming?.runId];
      untrack(() => this.#keepPolls(runIds.filter((runId) => runId !== undefined)));
    });
    $effect(() => this.#showWanted());
    onDestroy(() => this.#keepPolls([]));
  }

  readonly items = $derived.by(() =>
    (this.dealt.value?.items ?? []).map((item) =>
      this.#voted.has(keyOf(item)) ? { ...item, done: true } : item,
    ),
  );

  /** The place of the wanted turn in `items`. It is -1 once other people have given that turn all its votes. */
  readonly position = $derived.by(() => {
    const key = this.#wanted && keyOf(this.#wanted);
    return this.items.findIndex((item) => keyOf(item) === key);
  });

  /** The next turn without a vote, going round to those that were skipped. */
  readonly #upcoming = $derived.by(() => {
    const others = [
      ...this.items.slice(this.position + 1),
      ...this.items.slice(0, Math.max(this.position, 0)),
    ];
    return others.find(({ done }) => !done);
  });

  /** The wanted turn is not on the screen yet, or its answers are being replaced. */
  get isMoving(): boolean {
    const { shown } = this;
    return !shown || keyOf(shown) !== keyOf(this.#wanted ?? shown) || !shown.poll.turns.includes(shown.pair);
  }

  get error(): Error | null {
    const poll = this.#wantedPoll;
    return this.dealt.error ?? poll?.access.error ?? poll?.ballot.error ?? poll?.votes.error ?? null;
  }

  retry(): void {
    const poll = this.#wantedPoll;
    for (const resource of [this.dealt, poll?.access, poll?.ballot, poll?.votes]) void resource?.refresh();
  }

  step(by: 1 | -1): void {
    this.#wanted = (this.position === -1 ? this.#upcoming : this.items[this.position + by]) ?? this.#wanted;
  }

  skipToUnvoted(): void {
    this.#wanted = this.#upcoming ?? this.#wanted;
  }

  /** Votes on the pair that is shown, and moves on at once. A vote that fails puts its turn back in the queue. */
  async cast(verdict: Verdict, reason: string): Promise<void> {
    const { shown } = this;
    if (!shown || this.isMoving)
      throw new Error('That vote was not counted, because the next turn is still loading.');
    const sent = shown.poll.cast(shown.pair, verdict, reason);
    this.#voted.add(keyOf(shown));
    this.skipToUnvoted();
    this.sending++;
    try {
      await sent;
    } catch (error) {
      this.#voted.delete(keyOf(shown));
      throw error;
    } finally {
      this.sending--;
      void this.dealt.refresh();
    }
  }

  get #wantedPoll(): Poll | undefined {
    return this.#polls.get(this.#wanted?.runId ?? '')?.poll;
  }

  #showWanted(): void {
    const [wanted, poll] = [this.#wanted, this.#wantedPoll];
    if (!wanted || !poll?.votes.value) return;
    const pair = poll.turns.find(({ turn }) => turn === wanted.turn);
    if (pair) this.shown = { runId: wanted.runId, turn: wanted.turn, poll, pair };
  }

  #keepPolls(runIds: string[]): void {
    for (const [runId, { close }] of this.#polls) {
      if (runIds.includes(runId)) continue;
      this.#polls.delete(runId);
      close();
    }
    for (const runId of runIds) {
      if (this.#polls.has(runId)) continue;
      let poll!: Poll;
      const close = $effect.root(() => void (poll = new Poll(runId)));
      this.#polls.set(runId, { poll, close });
    }
  }
}
