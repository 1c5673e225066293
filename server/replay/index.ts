import { randomUUID } from 'node:crypto';
import type { AgentDescription } from '../../src/lib/protocol/agents.js';
import { armsOf } from '../../src/lib/domain/arms.js';
import type { Config, ConfigInput } from '../../src/lib/protocol/config.js';
import type { ImagePart } from '../../src/lib/protocol/conversation.js';
import type { Preview, PreviewInput, ReplayScope } from '../../src/lib/protocol/preview.js';
import type {
  ArmName,
  ArmToolCall,
  ProviderRequest,
  RunDetail,
  RunSummary,
} from '../../src/lib/protocol/run.js';
import { Channel, type Unsubscribe } from '../util/channel.js';
import { found } from '../util/errors.js';
import { log } from '../util/log.js';
import type { RunFilter, RunRecord } from '../store/run-store.js';
import { ActiveRuns } from './active-runs.js';
import { currentAttempts } from './attempts.js';
import { pinCommits } from './commits.js';
import { normalizeConfig } from './configs.js';
import type { Dispatcher } from './dispatcher.js';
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
import { armSessionIds } from './released-names.js';
import { RunControls } from './run-controls.js';
import { recordedTurns, summaryOf } from './run-view.js';
import type { RunChange, RunEvent, RunReader } from './run-reader.js';
import { transcriptOf } from './transcript.js';

const MAX_RUNS_SEARCHED = 1000;

/** Configs and runs: making, reading, steering and deleting them. */
export class Replay implements RunReader {
  readonly changes = new Channel<RunChange>();
  readonly #deps: ReplayDeps;
  readonly #active: ActiveRuns;
  readonly #unsubscribe: Unsubscribe;

  constructor(deps: ReplayDeps) {
    this.#deps = deps;
    this.#active = new ActiveRuns(deps);
    this.#active.commits.subscribe(({ record }) => this.#announce(record));
    this.#unsubscribe = deps.telemetry.changes.subscribe(({ sessionIds }) => {
      this.#joinTelemetry(sessionIds ?? []).catch((err: unknown) =>
        log.warn({ err }, 'telemetry was not joined'),
      );
    });
  }

  /** Called when the server starts. Marks turns that were cut off, and lets auto-run go on with turns that were never sent. */
  async resume(): Promise<void> {
    for (const runId of await this.#deps.store.unsettled()) {
      await (await this.#open(runId)).run.update((draft) => draft.command({ type: 'resume' }));
    }
  }

  /** Leaves every unfinished run waiting for a person. Returns how many there were. */
  async pauseAll(): Promise<number> {
    const runIds = await this.#deps.store.unsettled();
    for (const runId of runIds) {
      await (
        await this.#open(runId)
      ).run.update((draft) => draft.command({ type: 'interrupt', pause: true }));
    }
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

  /** `by` is the name under which the commands are recorded. */
  async controls(runId: string, by: string): Promise<RunControls> {
    return new RunControls({ dispatcher: await this.#open(runId), telemetry: this.#deps.telemetry, by });
  }

  async delete(runId: string): Promise<void> {
    const dispatcher = await this.#open(runId);
    await this.#active.delete(dispatcher);
    this.#announce(dispatcher.run.record, true);
    await this.#deps.agents.forget(runId);
  }

  async get(runId: string): Promise<RunDetail | null> {
    return (await this.#active.get(runId))?.run.detail() ?? null;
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

  async watch(
    runId: string,
    open: (run: RunDetail) => (event: RunEvent) => void,
  ): Promise<Unsubscribe | null> {
    const run = (await this.#active.get(runId))?.run;
    return run ? run.events.subscribe(open(run.detail())) : null;
  }

  /** A turn's tool calls with their inputs and outputs unclipped. */
  async toolCalls(runId: string, column: ArmName | 'original', turn: number): Promise<ArmToolCall[]> {
    const record = await this.#record(runId);
    if (column !== 'original') return currentAttempts(record, column)[turn]?.turn.toolCalls ?? [];
    const recorded = recordedTurns(record.inputs)[turn];
    return recorded ? transcriptOf(recorded).toolCalls : [];
  }

  async requests(runId: string, arm: ArmName, index: number): Promise<ProviderRequest[]> {
    const { run } = await this.#open(runId);
    const { turn } = found(currentAttempts(run.record, arm)[index], `turn ${index + 1} in the ${arm} arm`);
    await run.save();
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
    this.#unsubscribe();
    await this.#active.close();
  }

  #announce({ inputs: { id, experimentId } }: RunRecord, deleted = false): void {
    this.changes.publish({ runId: id, experimentId, deleted });
  }

  async #open(runId: string): Promise<Dispatcher> {
    return found(await this.#active.get(runId), `run "${runId}"`);
  }

  async #record(runId: string): Promise<RunRecord> {
    return (await this.#open(runId)).run.record;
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

  async #joinTelemetry(sessionIds: string[]): Promise<void> {
    for (const runId of await this.#deps.store.withArmSession(sessionIds)) {
      void (await this.#active.get(runId))?.syncTelemetry(sessionIds);
    }
  }
}
