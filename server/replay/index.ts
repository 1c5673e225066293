import { randomUUID } from 'node:crypto';
import type { AgentDescription } from '../../src/lib/protocol/agents.js';
import { armsOf } from '../../src/lib/domain/arms.js';
import type { Config, ConfigInput } from '../../src/lib/protocol/config.js';
import type { ImagePart } from '../../src/lib/protocol/conversation.js';
import type { Preview, PreviewInput, ReplayScope } from '../../src/lib/protocol/preview.js';
import type {
  ArmName,
  ArmToolCall,
  LiveRun,
  ProviderRequest,
  RunDetail,
  RunSummary,
} from '../../src/lib/protocol/run.js';
import { LeasedWork } from '../leases/leased-work.js';
import { Outbox } from '../leases/outbox.js';
import { Channel, type Unsubscribe } from '../util/channel.js';
import { found } from '../util/errors.js';
import { log } from '../util/log.js';
import type { RunFilter, RunRecord } from '../store/run-store.js';
import { currentAttempts } from './attempts.js';
import { pinCommits } from './commits.js';
import { normalizeConfig } from './configs.js';
import { HeldRun } from './held-run.js';
import {
  newRun,
  newFork,
  newReview,
  readRecording,
  type RunOptions,
  type ForkOptions,
  type RecordingSource,
} from './new-runs.js';
import type { ReplayDeps } from './deps.js';
import { previewConfig, validateConfig } from './preview.js';
import { isStreaming } from './queue-state.js';
import { armSessionIds } from './released-names.js';
import type { RunCommand } from './run-controls.js';
import { RunFollower } from './run-follower.js';
import type { Snapshot } from './run-ticks.js';
import { detailOf, liveRunOf, recordedTurns, summaryOf, toolCallsOf } from './run-view.js';
import type { RunChange, RunEvent, RunReader } from './run-reader.js';
import { StoredRuns } from './stored-runs.js';

const MAX_RUNS_SEARCHED = 1000;

/**
 * Configs and runs: making, reading, steering and deleting them. A command goes to the node that holds the run's lease.
 * A read asks that node too, and turns to the store if there is none or it does not answer.
 */
export class Replay implements RunReader {
  readonly changes = new Channel<RunChange>();
  readonly #deps: ReplayDeps;
  readonly #held: LeasedWork<HeldRun>;
  readonly #stored: StoredRuns;
  /** The runs whose folders `delete` is about to remove. */
  readonly #deleting = new Set<string>();
  readonly #subscriptions: Unsubscribe[];

  constructor(deps: ReplayDeps) {
    const { store, leases, telemetry, agents } = deps;
    this.#deps = deps;
    this.#stored = new StoredRuns(store);
    this.#held = new LeasedWork({
      kind: 'run',
      leases,
      open: async (runId, lease) => {
        const record = await this.#stored.take(runId);
        return (
          record &&
          HeldRun.open({
            ...deps,
            record,
            lease,
            onCommit: (sameTurns) => this.#announce(record, false, sameTurns),
          })
        );
      },
      remove: async ({ record }, lease) => {
        await lease.commit((fence) => store.delete(record.inputs.id, fence));
        this.#announce(record, true);
      },
    });
    const toRuns = new Outbox({
      what: 'An arm’s telemetry',
      send: (runId, sessionIds) => this.#held.call(runId, 'joinTelemetry', sessionIds),
    });
    const arrivals = new Outbox({
      what: 'An arm’s telemetry',
      async send(_, sessionIds) {
        for (const runId of await store.withArmSession(sessionIds)) toRuns.add(runId, sessionIds);
      },
    });
    this.#subscriptions = [
      leases.bus.share('runs', this.changes),
      telemetry.changes.subscribeOwn(({ sessionIds }) => arrivals.add('all', sessionIds ?? [])),
      // Any node may have played the run at some time, and kept its working folders.
      this.changes.subscribe(({ runId, deleted }) => {
        if (!deleted) return;
        this.#stored.forget(runId);
        if (this.#deleting.has(runId)) return;
        agents.forget(runId).catch((err: unknown) => log.warn({ err }, 'a run’s folders were not deleted'));
      }),
      () => [arrivals, toRuns].forEach((outbox) => outbox.close()),
    ];
  }

  /** Called when the server starts. Marks turns that were cut off, and lets auto-run go on with turns that were never sent. */
  async resume(): Promise<void> {
    await this.#held.resume(await this.#deps.store.unsettled());
  }

  /** Leaves every unfinished run waiting for a person. Returns how many there were. */
  async pauseAll(): Promise<number> {
    const runIds = await this.#deps.store.unsettled();
    for (const runId of runIds) await this.#held.call(runId, 'pause');
    return runIds.length;
  }

  async saveConfig(input: ConfigInput): Promise<Config> {
    const { store, agents } = this.#deps;
    const { id = randomUUID() } = input;
    const [saved, latest] = await Promise.all([store.config(id), store.latestConfig()]);
    const fields = normalizeConfig(
      input,
      [saved, latest].filter((config) => config !== null),
    );
    for (const { agentId } of armsOf(fields)) if (agentId) agents.get(agentId);
    const updatedAt = new Date().toISOString();
    const config = { id, ...fields, createdAt: saved?.createdAt ?? updatedAt, updatedAt };
    await store.saveConfig(config);
    return config;
  }

  async config(configId: string): Promise<Config> {
    return found(await this.#deps.store.config(configId), `config "${configId}"`);
  }

  latestConfig(): Promise<Config | null> {
    return this.#deps.store.latestConfig();
  }

  /** Fixes a config's git refs to commits, for all the runs that are then created from the result. */
  pinCommits(config: Config): Promise<Config> {
    return pinCommits(this.#deps, config);
  }

  /** Creates a pending run, and sends nothing. */
  async create(sessionId: string, config: Config, options: RunOptions = {}): Promise<RunSummary> {
    return this.#add(await newRun(this.#deps, sessionId, config, options));
  }

  validate(sessionIds: string[], config: Config, recordings?: RecordingSource): Promise<void> {
    return validateConfig({ ...this.#deps, recordings }, sessionIds, config);
  }

  preview(
    input: PreviewInput & { sessionIds: string[] },
    signal?: AbortSignal,
    recordings?: RecordingSource,
  ): Promise<Preview> {
    return previewConfig({ ...this.#deps, recordings }, input, signal);
  }

  /** Describes the settings with which an agent would play this part of a session. */
  async describe(
    agentId: string | undefined,
    sessionId: string,
    scope: ReplayScope,
    recordings?: RecordingSource,
  ): Promise<AgentDescription> {
    const agent = this.#deps.agents.get(agentId);
    const { recording, sessionTurn } = await readRecording(
      { ...this.#deps, recordings },
      sessionId,
      scope,
      !!agent.forecast || !!scope.spanId,
    );
    const { prompts, ...description } = await agent.describe(recording);
    const offset = sessionTurn - (recording.firstTurn ?? 0);
    return {
      ...description,
      prompts: prompts?.map((prompt) => ({ ...prompt, turns: prompt.turns.map((turn) => turn + offset) })),
    };
  }

  async fork(runId: string, options: ForkOptions): Promise<RunSummary> {
    return this.#add(await newFork(this.#deps, await this.#record(runId), options));
  }

  /** The run, with no arms, in which a recorded session is reviewed. It is reused until the session gains a turn. */
  async reviewRun(sessionId: string): Promise<RunSummary> {
    const recording = await this.#recording(sessionId);
    const runs = await this.list({ sourceSessionId: sessionId, limit: MAX_RUNS_SEARCHED, offset: 0 });
    const existing = runs.find(
      ({ kind, turnCount }) => kind === 'review' && turnCount === recording.turns.length,
    );
    return existing ?? this.#add(newReview(recording));
  }

  /** Resolves once the change is committed. `by` is the name under which it is recorded. */
  command(runId: string, command: RunCommand, by: string): Promise<void> {
    return this.#held.call(runId, 'command', command, by);
  }

  async delete(runId: string): Promise<void> {
    this.#deleting.add(runId);
    await this.#held.delete(runId).finally(() => this.#deleting.delete(runId));
    await this.#deps.agents.forget(runId);
  }

  async get(runId: string): Promise<RunDetail | null> {
    const held = await this.#held.ask(runId, 'detail');
    if (held) return held;
    const record = await this.#readRecord(runId);
    return record && detailOf(record, {});
  }

  summary(runId: string): Promise<RunSummary | null> {
    return this.#deps.store.summary(runId);
  }

  list(filter: RunFilter): Promise<RunSummary[]> {
    return this.#deps.store.list(filter);
  }

  async sessionIds(runId: string): Promise<string[] | null> {
    const run = await this.summary(runId);
    // A link to a case's run must not open the session, which may hold what was edited out of the case.
    return run && [...(run.isCase ? [] : [run.sourceSessionId]), ...armSessionIds(run)];
  }

  async watch(runId: string, open: (run: LiveRun) => (event: RunEvent) => void): Promise<Unsubscribe | null> {
    const follower = new RunFollower({ ...this.#deps, runId, snapshot: () => this.#snapshot(runId) });
    let isFollowing = false;
    try {
      isFollowing = await follower.start(open);
      return isFollowing ? () => follower.close() : null;
    } finally {
      if (!isFollowing) follower.close();
    }
  }

  /** A turn's tool calls with their inputs and outputs unclipped. */
  async toolCalls(runId: string, column: ArmName | 'original', turn: number): Promise<ArmToolCall[]> {
    const held = await this.#held.ask(runId, 'toolCalls', column, turn);
    return held ?? toolCallsOf(await this.#record(runId), column, turn);
  }

  async requests(runId: string, arm: ArmName, index: number): Promise<ProviderRequest[]> {
    await this.#held.ask(runId, 'save');
    const attempts = currentAttempts(await this.#record(runId), arm);
    const { turn } = found(attempts[index], `turn ${index + 1} in the ${arm} arm`);
    return this.#deps.store.requests(runId, { arm, index, attempt: turn.attempt });
  }

  /** The run's own copy of what it replays. */
  async recording(runId: string): Promise<RunRecord['inputs']['recording']> {
    return (await this.#record(runId)).inputs.recording;
  }

  async userImages(runId: string, turn: number): Promise<ImagePart[]> {
    return recordedTurns((await this.#record(runId)).inputs)[turn]?.userImages ?? [];
  }

  async close(): Promise<void> {
    await this.#held.close();
    for (const unsubscribe of this.#subscriptions.splice(0)) unsubscribe();
  }

  #announce({ inputs: { id, experimentId } }: RunRecord, deleted = false, sameTurns = false): void {
    this.changes.publish({ runId: id, experimentId, deleted, ...(sameTurns && { sameTurns }) });
  }

  /** The run without what is streaming on another node. */
  async #readRecord(runId: string): Promise<RunRecord | null> {
    const local = this.#held.local(runId);
    if (local) return local.record;
    const record = await this.#stored.read(runId);
    // A turn that streams on no node was cut off, and taking the lease marks it so.
    const streams = record && Object.values(record.head.queue.arms).some(isStreaming);
    return (streams && (await this.#held.claim(runId))?.record) || record;
  }

  async #record(runId: string): Promise<RunRecord> {
    return found(await this.#readRecord(runId), `run "${runId}"`);
  }

  async #snapshot(runId: string): Promise<Snapshot | null> {
    const held = await this.#held.ask(runId, 'follow');
    if (held) return held;
    const record = await this.#readRecord(runId);
    return record && { run: liveRunOf(record, {}), updatedAt: record.head.updatedAt, position: null };
  }

  async #recording(sessionId: string) {
    return found(await this.#deps.telemetry.session(sessionId), `session "${sessionId}"`);
  }

  async #add(record: RunRecord): Promise<RunSummary> {
    const summary = summaryOf(record);
    await this.#deps.store.create(record, summary);
    this.changes.publish({
      runId: summary.id,
      experimentId: summary.experimentId,
      created: true,
      deleted: false,
    });
    return summary;
  }
}
