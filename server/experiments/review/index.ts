import type { Actor } from '../../../src/lib/protocol/access.js';
import type {
  Assigned,
  AssignmentInput,
  Assignments,
  ExperimentVotes,
  QueueItem,
  ReviewProgress,
  ReviewSettings,
} from '../../../src/lib/protocol/experiment-review.js';
import type { Notice } from '../../../src/lib/protocol/notices.js';
import type { AccessControl } from '../../access/access-control.js';
import type { Exclusively } from '../../cluster/locks.js';
import type { Inbox } from '../../inbox/index.js';
import type { Voting } from '../../review/voting.js';
import type { Assignment } from '../../store/experiment-review-store.js';
import type { ExperimentStore } from '../../store/experiment-store.js';
import { Channel, type Unsubscribe } from '../../util/channel.js';
import { AppError } from '../../util/errors.js';
import type { Experiments } from '../index.js';
import { assignChosen, queueFor, spreadEvenly, votesLacking, type ReviewTurn } from './dealing.js';
import { progressByPerson, reviewTurns, turnoutOf } from './progress.js';
import { SecondOpinion, type SecondOpinionDeps } from './second-opinion.js';
import { Standings } from './standings.js';
import { verdictsOf } from './verdicts.js';

export interface ExperimentReviewsDeps extends SecondOpinionDeps {
  experiments: Experiments;
  experimentStore: ExperimentStore;
  voting: Voting;
  accessControl: AccessControl;
  inbox: Pick<Inbox, 'assigned'>;
  /** Two requests to spread the turns must not both see them as unassigned. */
  exclusively: Exclusively;
}

/** People's review of experiments: who votes on which turns, how far they are, and what they conclude. */
export class ExperimentReviews {
  /** The progress of an experiment may have changed. Null stands for any experiment. */
  readonly changes = new Channel<string | null>();
  readonly #deps: ExperimentReviewsDeps;
  readonly #standings: Standings;
  readonly #secondOpinion: SecondOpinion;
  readonly #subscriptions: Unsubscribe[];
  /** Who may vote in each experiment. Cached, because it takes a permission check for each person. Assigning reads it afresh, to find new members. */
  readonly #voters = new Map<string, Promise<Actor[]>>();

  constructor(deps: ExperimentReviewsDeps) {
    const { accessControl, runs, notices, experimentStore, voting } = deps;
    this.#deps = deps;
    this.#standings = new Standings({ experiments: experimentStore, voting });
    this.#secondOpinion = new SecondOpinion(deps);
    this.#subscriptions = [
      deps.bus.share('review-progress', this.changes),
      ...[this.changes, runs.changes, notices, accessControl].map((source) =>
        source.onMissed(() => this.#forgetAll()),
      ),
      runs.changes.subscribe(
        ({ runId, experimentId }) => experimentId && this.#runChanged(experimentId, runId),
      ),
      // Links go with their experiment, so the sockets that were opened through them are checked again.
      deps.experiments.deletions.subscribeOwn((experimentId) =>
        accessControl.changes.publish({ experimentId }),
      ),
      notices.subscribe((notice) => this.#onNotice(notice)),
      accessControl.changes.subscribe(({ experimentId }) => experimentId && this.#peopleChanged()),
      accessControl.renames.subscribe(({ id }) => this.#personChanged(id)),
      accessControl.personChanges.subscribe((id) => this.#personChanged(id)),
    ];
  }

  async exists(id: string): Promise<boolean> {
    return (await this.#deps.experimentStore.record(id)) !== null;
  }

  async settings(id: string): Promise<ReviewSettings & { revealed: boolean }> {
    const { votesPerTurn, reveal } = await this.#deps.store.state(id);
    const { toolCalls } = await this.#deps.voting.optionsOf({ experimentId: id });
    return { votesPerTurn, toolCalls, revealed: reveal !== null };
  }

  async configure(id: string, { votesPerTurn, toolCalls }: Partial<ReviewSettings>): Promise<void> {
    const { experiments, store, voting } = this.#deps;
    await experiments.record(id);
    if (votesPerTurn !== undefined) await store.setVotesPerTurn(id, votesPerTurn);
    if (toolCalls !== undefined) await voting.setOptions({ experimentId: id }, { toolCalls });
    this.changes.publish(id);
  }

  async queue(id: string, person: Actor): Promise<QueueItem[]> {
    const { turns, votesPerTurn } = await this.#read(id);
    return queueFor(person.id, turns, votesPerTurn);
  }

  async progress(id: string): Promise<ReviewProgress> {
    const { runs, turns, voters, votesPerTurn } = await this.#read(id);
    return {
      ...turnoutOf(runs, turns, votesPerTurn),
      ...(await this.settings(id)),
      toolOnlyCount: runs.flatMap((run) => run.turns).filter((turn) => turn.difference === 'tools').length,
      openCount: turns.filter(({ closed }) => !closed).length,
      playing: (await this.#deps.experiments.record(id)).status === 'running',
      people: progressByPerson(runs, turns, voters),
    };
  }

  async assignments(id: string): Promise<Assignments> {
    this.#voters.delete(id);
    const { runs, turns, voters } = await this.#read(id);
    const rows = new Map<string, Assignments['runs'][number]>(
      runs.map(({ runId, sessionId, firstUserMessage }) => [
        runId,
        { runId, sessionId, firstUserMessage, turns: [] },
      ]),
    );
    for (const { runId, turn, voterIds, assigneeIds } of turns) {
      rows.get(runId)!.turns.push({ turn, voterIds: [...voterIds], assigneeIds: [...assigneeIds] });
    }
    return { people: voters, runs: [...rows.values()].filter((row) => row.turns.length > 0) };
  }

  assign(id: string, input: AssignmentInput, by: Actor): Promise<Assigned> {
    return this.#deps.exclusively('assignments', async () => {
      this.#distrustIfAlone();
      this.#voters.delete(id);
      const { turns, voters, votesPerTurn } = await this.#read(id);
      const personIds = [...new Set(input.personIds)];
      const stranger = personIds.find((personId) => !voters.some((voter) => voter.id === personId));
      if (stranger) throw new AppError('invalid', `personIds: ${stranger} may not vote in this experiment.`);
      const added = input.turns
        ? assignChosen(personIds, input.turns, turns)
        : spreadEvenly(personIds, turns, votesPerTurn);
      await this.#deps.store.assign(id, added);
      const after = await this.#announceAssignments(id, added, by);
      const unassigned = after.reduce((sum, turn) => sum + votesLacking(turn, votesPerTurn), 0);
      return { assigned: added.length, unassigned };
    });
  }

  /** Takes back one person's assignments, or everyone's. Votes stay. */
  unassign(id: string, personId: string | undefined, by: Actor): Promise<void> {
    return this.#deps.exclusively('assignments', async () => {
      const { store } = this.#deps;
      const removed = (await store.assignments(id)).filter((it) => it.personId === (personId ?? it.personId));
      await store.unassign(id, personId);
      await this.#announceAssignments(id, removed, by);
    });
  }

  /** Closes the voting in every run. Revealing again adds the votes of later runs and rounds. */
  async reveal(id: string, by: Actor): Promise<ExperimentVotes> {
    const { store, voting, accessControl, notices } = this.#deps;
    this.#distrustIfAlone();
    const open = (await this.#standings.of(id)).filter(({ revealed }) => !revealed);
    // The runs come first: after a crash in between, voting is closed and reviewers are still blind.
    await voting.revealAll(
      open.map(({ runId }) => runId),
      by,
    );
    await store.reveal(id, { by, at: new Date().toISOString() });
    accessControl.changes.publish({ experimentId: id });
    notices.publish({ topic: 'experiments', id });
    return this.votes(id);
  }

  /** Before the reveal this is only the turnout. */
  async votes(id: string): Promise<ExperimentVotes> {
    const { runs, turns, votesPerTurn, reveal } = await this.#read(id);
    const turnout = turnoutOf(runs, turns, votesPerTurn);
    if (!reveal) return { revealed: false, ...turnout };
    const experiment = await this.#deps.experiments.get(id);
    const { judged, judging } = await this.#secondOpinion.read(experiment);
    const verdicts = verdictsOf(experiment, runs, judged);
    return { revealed: true, revealedAt: reveal.at, revealedBy: reveal.by, ...turnout, ...verdicts, judging };
  }

  async askJudge(id: string): Promise<number> {
    return this.#secondOpinion.start(await this.#deps.experiments.get(id));
  }

  async close(): Promise<void> {
    for (const unsubscribe of this.#subscriptions) unsubscribe();
    await this.#secondOpinion.close();
    this.#standings.clear();
  }

  async #read(id: string) {
    const { store } = this.#deps;
    const runs = await this.#standings.of(id);
    const voters = await this.#votersIn(id);
    const turns = reviewTurns(runs, await store.assignments(id), voters);
    return { runs, turns, voters, ...(await store.state(id)) };
  }

  #votersIn(id: string): Promise<Actor[]> {
    const { accessControl } = this.#deps;
    const read = async () => {
      const voters: Actor[] = [];
      for (const person of await accessControl.peopleIn(id)) {
        if ((await accessControl.permissionsOn(person)).allowsInExperiment('vote', id)) voters.push(person);
      }
      return voters;
    };
    const voters = this.#voters.get(id) ?? read();
    this.#voters.set(id, voters);
    voters.catch(() => this.#voters.delete(id));
    return voters;
  }

  async #announceAssignments(experimentId: string, changed: Assignment[], by: Actor): Promise<ReviewTurn[]> {
    this.changes.publish(experimentId);
    const { turns } = await this.#read(experimentId);
    for (const personId of new Set(changed.map((assignment) => assignment.personId))) {
      const left = turns.filter(
        (it) => it.assigneeIds.has(personId) && !it.voterIds.has(personId) && !it.closed,
      );
      await this.#deps.inbox.assigned({ experimentId, personId, by, count: left.length });
    }
    return turns;
  }

  #onNotice(notice: Notice): void {
    if (notice.topic === 'votes')
      this.#runChanged(this.#standings.holderOf(notice.runId) ?? null, notice.runId);
    else if (notice.topic === 'experiments') {
      this.#standings.trialsChanged(notice.id);
      this.changes.deliver(notice.id);
    }
  }

  /** `experimentId` is null for a run that is not cached, which may still belong to an open progress document. */
  #runChanged(experimentId: string | null, runId: string): void {
    if (experimentId) this.#standings.runChanged(experimentId, runId);
    this.changes.deliver(experimentId);
  }

  /** Cached votes name their voter, who may have been renamed or merged into a member. */
  #personChanged(personId: string): void {
    this.#standings.voterChanged(personId);
    this.#peopleChanged();
  }

  #peopleChanged(): void {
    this.#voters.clear();
    this.changes.deliver(null);
  }

  #forgetAll(): void {
    this.#standings.clear();
    this.#peopleChanged();
  }

  /** Without Redis the caches can be seconds behind, which a command must not be. */
  #distrustIfAlone(): void {
    if (!this.#deps.bus.reachesAll) this.#forgetAll();
  }
}
