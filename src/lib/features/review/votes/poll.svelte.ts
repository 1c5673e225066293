import { SvelteMap } from 'svelte/reactivity';
import { api, runUrl } from '$lib/client/api.js';
import { Resource } from '$lib/client/resource.svelte.js';
import { socket } from '$lib/client/socket.js';
import type { RunPermission, RunAccess } from '$lib/protocol/access.js';
import { turnNumber } from '$lib/domain/format.js';
import type { Ballot, BallotTurn, OwnVote, VoteInput, Votes } from '$lib/protocol/review.js';

/** A choice between two answers, or a rating of each of several. */
export type Verdict = Pick<VoteInput, 'choice' | 'ratings'>;
export type CastVote = Verdict & Pick<OwnVote, 'turn' | 'reason'>;

/** One person's voting in one run. It calls only routes that a blind voter may use. */
export class Poll {
  readonly access: Resource<RunAccess>;
  readonly ballot: Resource<Ballot>;
  readonly votes: Resource<Votes>;
  /** How many votes are on their way to the server. */
  sending = $state(0);

  /** Votes cast on this page, by round and ballot version. They are shown optimistically, so that voting need not wait. */
  readonly #cast = new SvelteMap<string, CastVote>();
  #queue: Promise<unknown> = Promise.resolve();

  constructor(readonly runId: string) {
    const isThisRun = (notice: { runId: string }) => notice.runId === runId;
    const mayVote = $derived(this.can('vote'));

    this.access = new Resource(() => api.get(runUrl(runId, '/access')));
    this.access.refreshOn('ballot', isThisRun).refreshOn('access', isThisRun);
    this.ballot = new Resource(async () => (mayVote ? api.get(runUrl(runId, '/ballot')) : { turns: [] }));
    this.ballot.refreshOn('ballot', isThisRun);
    this.votes = new Resource(() => api.get(runUrl(runId, '/votes')));
    this.votes.refreshOn('ballot', isThisRun).refreshOn('votes', isThisRun);

    // The server closes the socket when a link is revoked, so check access after a disconnection.
    $effect(() => {
      const recheck = () => void this.access.refresh();
      const connection = socket().on('disconnect', recheck);
      return () => void connection.off('disconnect', recheck);
    });
  }

  get turns(): BallotTurn[] {
    return this.ballot.value?.turns ?? [];
  }

  numberOf(turn: number): number {
    return turnNumber(this.votes.value, turn);
  }

  can(permission: RunPermission): boolean {
    return this.access.value?.permissions.includes(permission) ?? false;
  }

  voteOn({ turn, version }: BallotTurn): CastVote | undefined {
    return this.#cast.get(this.#keyOf(version)) ?? this.votes.value?.mine.find((vote) => vote.turn === turn);
  }

  /** Sends votes one at a time, so that a changed vote cannot arrive before the one it replaces. */
  async cast({ turn, version }: BallotTurn, { choice, ratings }: Verdict, reason: string): Promise<void> {
    const vote = { turn, ...(ratings ? { ratings } : { choice }), reason: reason.trim() || null };
    const key = this.#keyOf(version);
    this.#cast.set(key, vote);
    this.sending++;
    const sent = this.#queue.then(() => api.post(runUrl(this.runId, '/votes'), { ...vote, version }));
    this.#queue = sent.catch(() => {});
    try {
      await sent;
    } catch (error) {
      if (this.#cast.get(key) === vote) this.#cast.delete(key);
      void this.ballot.refresh();
      throw error;
    } finally {
      this.sending--;
      void this.votes.refresh();
    }
  }

  async reveal(): Promise<void> {
    await this.#queue;
    this.votes.set(await api.post(runUrl(this.runId, '/reveal')));
  }

  async startRound(): Promise<void> {
    this.votes.set(await api.post(runUrl(this.runId, '/rounds')));
  }

  async includeToolCalls(toolCalls: boolean): Promise<void> {
    await api.put(runUrl(this.runId, '/ballot'), { toolCalls });
    await this.ballot.refresh();
  }

  #keyOf(version: string): string {
    return `${this.votes.value?.round ?? 1}:${version}`;
  }
}
