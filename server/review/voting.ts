import { setImmediate as nextTick } from 'node:timers/promises';
import type { VariantName } from '../../src/lib/protocol/arm-names.js';
import type { Actor } from '../../src/lib/protocol/access.js';
import type {
  Ballot,
  BallotOptions,
  EarlierVotes,
  OwnVote,
  VoteInput,
  VoteResults,
  Votes,
  VoteTurnout,
} from '../../src/lib/protocol/review.js';
import { hasVariant } from '../../src/lib/domain/run-totals.js';
import { CONTROL_ALONE } from '../../src/lib/domain/run-wording.js';
import type { Notice } from '../../src/lib/protocol/notices.js';
import type { AccessControl } from '../access/access-control.js';
import type { RunReader } from '../replay/run-reader.js';
import type { Channel } from '../util/channel.js';
import { AppError, found } from '../util/errors.js';
import { groupBy } from '../util/group-by.js';
import type { BallotScope, Reveal, StoredVote, VoteHistory, VoteStore } from '../store/review-store.js';
import { BallotPaper, differenceOf } from './ballot.js';
import { byBallot, earlierResults, resultsOf } from './tally.js';

const closed = () =>
  new AppError('conflict', 'The votes are revealed, so voting is closed. A driver can start a new round.');

export interface VotingDeps {
  store: VoteStore;
  runs: RunReader;
  accessControl: AccessControl;
  notices: Channel<Notice>;
  hasLinks(runId: string): Promise<boolean>;
  /** The key that shuffles each voter's sides and signs the answers' versions. */
  secret: string;
}

/** A run's current round, by arm. It is for the server's own use, and must not reach a voter before the reveal. */
export interface Standing {
  /** The turns that can be voted on. `differs` counts tool calls and their arguments as well as text. */
  turns: { turn: number; differs: boolean; difference: ReturnType<typeof differenceOf> }[];
  /** The same for each variant alone. */
  pairs: { turn: number; arm: VariantName; differs: boolean }[];
  /** The votes on the current answers: one for each variant that a voter compared with the control. */
  votes: StoredVote[];
  /** Who has voted on which turn. */
  ballots: Pick<StoredVote, 'turn' | 'voter'>[];
  /** How many more were cast in earlier rounds, or on answers that have been replaced. */
  earlierCount: number;
  revealed: boolean;
}

interface Round {
  paper: BallotPaper;
  history: VoteHistory;
  reveal: Reveal | null;
  /** This round's votes on the current answers. */
  votes: StoredVote[];
  turnout: VoteTurnout;
}

export class Voting {
  /** For each run that someone may be voting on, the fingerprint of the ballot that was last announced. */
  readonly #announced = new Map<string, string>();
  readonly #deps: VotingDeps;

  constructor(deps: VotingDeps) {
    this.#deps = deps;
  }

  async ballot(runId: string, voter: Actor): Promise<Ballot> {
    const paper = await this.#paper(runId);
    const options = await this.#optionsFor(runId, paper);
    const turns = paper.turnsFor(voter.id, options);
    await this.#deps.store.recordShown(runId, voter.id, turns);
    if (!this.#announced.has(runId)) this.#announced.set(runId, paper.fingerprint);
    return { turns, ...(options.toolCalls && { toolCalls: true as const }) };
  }

  async optionsOf(scope: BallotScope): Promise<BallotOptions> {
    return (await this.#deps.store.options(scope)) ?? { toolCalls: false };
  }

  /** An experiment's options hold for each of its runs that has none of its own. */
  async setOptions(scope: BallotScope, options: BallotOptions): Promise<BallotOptions> {
    await this.#deps.store.setOptions(scope, options);
    if ('runId' in scope) this.#deps.notices.publish({ topic: 'ballot', runId: scope.runId });
    return options;
  }

  async cast(runId: string, voter: Actor, input: VoteInput): Promise<OwnVote> {
    const { turn } = input;
    const { store, accessControl } = this.#deps;
    const { paper, reveal, turnout } = await this.#round(runId);
    const open = paper.turns.get(turn);
    // Once the answers that were voted on have been replaced, the first vote on the new ones starts a round.
    if (reveal && !(turnout.replacedCount && open?.pairs.some(({ startedAt }) => startedAt > reveal.at)))
      throw closed();
    if (paper.isControlAlone) throw new AppError('conflict', CONTROL_ALONE);
    if (!open)
      throw new AppError('conflict', `Turn ${turn} is not on the ballot: it needs two finished answers.`);
    const { version } = open;
    if ((input.version ?? (await store.shown(runId, voter.id, turn)) ?? version) !== version) {
      throw new AppError(
        'conflict',
        'These answers have changed. Fetch the ballot again, and vote on the new ones.',
      );
    }

    const options = await this.#optionsFor(runId, paper);
    const preferences = paper.interpret(voter.id, open, input, options);
    if (reveal) await this.#startRound(runId);
    const reason = input.reason || null;
    const blind = await accessControl.isBlind(voter, runId);
    const votes = preferences.map((preference) => ({ ...preference, voter, turn, reason, blind }));
    if (!(await store.cast(runId, votes, new Date().toISOString()))) throw closed();
    this.#deps.notices.publish({ topic: 'votes', runId });
    return paper.ownVote(voter.id, open, votes, options)!;
  }

  async reveal(runId: string, by: Actor): Promise<Votes> {
    const run = found(await this.#deps.runs.get(runId), `run ${runId}`);
    if (run.kind === 'review') {
      throw new AppError('conflict', 'This room has no arms, so it has no votes to reveal.');
    }
    if (!hasVariant(run)) throw new AppError('conflict', CONTROL_ALONE);
    await this.revealAll([runId], by);
    this.#deps.accessControl.changes.publish({ runId });
    return this.votes(runId, by);
  }

  /** Reveals several runs in one commit. The caller announces the change of access. */
  async revealAll(runIds: string[], by: Actor): Promise<void> {
    const runs = [];
    for (const runId of runIds) {
      // Loading thousands of runs must not hold up other requests.
      await nextTick();
      const run = await this.#deps.runs.get(runId);
      if (run) runs.push({ runId, versions: [...new BallotPaper(run, this.#deps.secret).versions()] });
    }
    await this.#deps.store.reveal(runs, { by, at: new Date().toISOString() });
    for (const { runId } of runs) this.#announce(runId);
  }

  /** Opens the voting again after a reveal. The revealed votes are kept, as an earlier round. */
  async startRound(runId: string, by: Actor): Promise<Votes> {
    if (!(await this.#round(runId)).reveal) {
      throw new AppError('conflict', 'This round is still open. Reveal its votes before starting another.');
    }
    await this.#startRound(runId);
    return this.votes(runId, by);
  }

  /** Before the reveal this returns only the turnout and the asker's own votes, by side and never by arm. */
  async votes(runId: string, asker: Actor): Promise<Votes> {
    const round = await this.#round(runId);
    const { paper, reveal, votes } = round;
    const maySeeArms = await this.#deps.accessControl.may(asker, 'watch', runId);
    const earlier = maySeeArms ? await this.#earlier(runId, round) : [];
    const options = await this.#optionsFor(runId, paper);
    const own = groupBy(
      votes.filter(({ voter }) => voter.id === asker.id),
      ({ turn }) => turn,
    );
    const common = {
      mine: [...own].flatMap(([turn, cast]) => {
        const open = paper.turns.get(turn);
        return (open && paper.ownVote(asker.id, open, cast, options)) ?? [];
      }),
      ...round.turnout,
      ...(earlier.length > 0 && { earlier }),
      ...(paper.firstTurn > 0 && { firstTurn: paper.firstTurn }),
      ...(paper.isControlAlone && { controlAlone: true as const }),
    };
    return reveal && maySeeArms
      ? { revealed: true, ...common, ...resultsOf(votes, reveal, paper.variants) }
      : { revealed: false, ...common };
  }

  /** The votes on the current answers, by arm and turn. Null until the reveal. */
  async results(runId: string): Promise<VoteResults | null> {
    const { paper, reveal, votes } = await this.#round(runId);
    return reveal && resultsOf(votes, reveal, paper.variants);
  }

  /** All that a report may say of the votes. */
  async summary(
    runId: string,
  ): Promise<{ votes: VoteResults | null; turnout: VoteTurnout; earlierVotes: EarlierVotes[] }> {
    const round = await this.#round(runId);
    const { paper, reveal, votes, turnout } = round;
    return {
      votes: reveal && resultsOf(votes, reveal, paper.variants),
      turnout,
      earlierVotes: await this.#earlier(runId, round),
    };
  }

  /** Null if there is no such run. */
  async standing(runId: string): Promise<Standing | null> {
    const run = await this.#deps.runs.get(runId);
    if (!run) return null;
    const { paper, votes, reveal, history } = await this.#round(
      runId,
      new BallotPaper(run, this.#deps.secret),
    );
    const open = [...paper.turns.values()];
    const turns = open.map(({ turn, pairs }) => {
      const differences = pairs.map(({ answers }) => differenceOf(answers));
      const difference = (['text', 'tools'] as const).find((kind) => differences.includes(kind)) ?? null;
      return { turn, differs: difference !== null, difference };
    });
    const pairs = open.flatMap(({ turn, pairs }) =>
      pairs.map(({ arm, answers }) => ({ turn, arm, differs: differenceOf(answers) !== null })),
    );
    // Someone who rated the answers is asked again if a variant has given a new one since.
    const ballots = byBallot(votes)
      .filter((cast) => !cast[0]!.ratings || cast.length === paper.turns.get(cast[0]!.turn)?.pairs.length)
      .map(([vote]) => ({ turn: vote!.turn, voter: vote!.voter }));
    const current = new Set(votes);
    const earlierCount = byBallot(history.votes.filter((vote) => !current.has(vote))).length;
    return { turns, pairs, votes, ballots, earlierCount, revealed: reveal !== null };
  }

  async discardVotesOf(personId: string): Promise<void> {
    for (const runId of await this.#deps.store.discardBy(personId)) this.#announce(runId);
  }

  /**
   * Notifies voters only when the ballot itself changes, because a notice for each arm would show which is
   * faster.
   */
  async runChanged(runId: string): Promise<void> {
    if (!this.#announced.has(runId) && !(await this.#deps.hasLinks(runId))) return;
    const run = await this.#deps.runs.get(runId);
    if (!run) return void this.#announced.delete(runId);
    const { fingerprint } = new BallotPaper(run, this.#deps.secret);
    if (fingerprint === (this.#announced.get(runId) ?? '')) return;
    this.#announced.set(runId, fingerprint);
    this.#deps.notices.publish({ topic: 'ballot', runId });
  }

  async #paper(runId: string): Promise<BallotPaper> {
    return new BallotPaper(found(await this.#deps.runs.get(runId), `run ${runId}`), this.#deps.secret);
  }

  async #optionsFor(runId: string, { experimentId }: BallotPaper): Promise<BallotOptions> {
    const own = await this.#deps.store.options({ runId });
    return own ?? (experimentId ? this.optionsOf({ experimentId }) : { toolCalls: false });
  }

  async #round(runId: string, known?: BallotPaper): Promise<Round> {
    const paper = known ?? (await this.#paper(runId));
    const history = await this.#deps.store.history(runId);
    const { round } = history;
    const versions = paper.versions();
    const cast = history.votes.filter((vote) => vote.round === round);
    const votes = cast.filter(({ version }) => versions.has(version));
    const replaced = cast.filter(({ version }) => !versions.has(version));
    const turnout = {
      count: byBallot(votes).length,
      voterCount: new Set(votes.map(({ voter }) => voter.id)).size,
      ...(round > 1 && { round }),
      ...(replaced.length > 0 && { replacedCount: byBallot(replaced).length }),
    };
    return { paper, history, reveal: history.reveals[round - 1] ?? null, votes, turnout };
  }

  async #earlier(runId: string, { paper, history, turnout }: Round): Promise<EarlierVotes[]> {
    if (history.round === 1 && !turnout.replacedCount) return [];
    return earlierResults(
      history,
      paper.versions(),
      await this.#deps.store.answers(runId),
      paper.variants !== null,
    );
  }

  async #startRound(runId: string): Promise<void> {
    await this.#deps.store.startRound(runId);
    this.#announce(runId);
  }

  #announce(runId: string): void {
    this.#deps.notices.publish({ topic: 'ballot', runId });
    this.#deps.notices.publish({ topic: 'votes', runId });
  }
}
