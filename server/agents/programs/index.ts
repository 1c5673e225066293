import { createHash } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import type { CodeVersion, Config } from '../../../src/lib/protocol/config.js';
import type { Redactor } from '../../redaction/redactor.js';
import { unavailable } from '../../util/failures.js';
import { log } from '../../util/log.js';
import type { Environment } from '../process/environment.js';
import { AgentRepository } from './agent-repository.js';
import { Checkouts } from './checkouts.js';
import { CommitStore } from './commit-store.js';
import { fingerprintOf, namedFiles, workingTreeFingerprint } from './fingerprint.js';
import { ProgramFolders, within } from './folders.js';
import { FAILED_SETUP_MS, IDLE_MS, MAX_PROGRAMS, PLACE_WAIT_MS } from './limits.js';
import { envFilesOf } from './place.js';
import { findRepository, type Repository } from './repository.js';
import { RunningProgram, type ProgramGateway } from './running-program.js';
import { nameOf, type ProgramSetting } from './setting.js';

export type { AgentRepository, ProgramGateway };
export { programFields, type ProgramSetting } from './setting.js';

export interface ProgramsDeps<Gateway> {
  /** The data folder. */
  workRoot: string;
  otlpUrl: () => string | null;
  /** Opens the gateway for one process. `env` is what the program would have had without it. */
  openGateway: (env: Environment) => Promise<Gateway>;
  /** Null unless redaction is set. */
  redactor?: () => Promise<Redactor | null>;
  limits?: { programs?: number; idleMs?: number; placeWaitMs?: number; failedSetupMs?: number };
}

export interface ProgramRequest {
  runId: string;
  arm: string;
  config?: Pick<Config, 'commits'>;
  signal: AbortSignal;
}

/** The sole use of one process, by one arm of one run. */
export interface ProgramLease<Gateway> {
  readonly port: number;
  readonly gateway: Gateway;
  /** True if this process has served this arm of this run before, and so may remember its conversation. */
  readonly continues: boolean;
  /** Aborts when the process ends, with an error that gives the cause and the last output. */
  readonly ended: AbortSignal;
  /** Call this when a connection drops. Gives the error of the process's end if it has ended, or else `error`. */
  explain(error: unknown): Promise<unknown>;
  lastOutput(): string;
  /** Give `reuse: false` if the process may still be working, as after a cancel. */
  release(options?: { reuse?: boolean }): void;
}

interface Pooled<Gateway extends ProgramGateway> {
  program: RunningProgram<Gateway>;
  /** The agent, the arm and its commit. */
  role: string;
  /** Stands for all that the process read when it started. Null if that cannot be told. */
  version: string | null;
  runs: Set<string>;
  idleTimer?: NodeJS.Timeout;
}

/** Where an arm's code comes from, if it is not the user's own folder. */
type Source = { code: CodeVersion; repository: Repository } | undefined;

/** Starts agents' programs, lends each process to one arm at a time, and keeps it for the next run of that arm. */
export class Programs<Gateway extends ProgramGateway> {
  readonly #running = new Set<Pooled<Gateway>>();
  /** The one that has been idle longest comes first. */
  readonly #idle = new Set<Pooled<Gateway>>();
  /** Starts and stops that are under way. */
  readonly #pending = new Set<Promise<unknown>>();
  #starting = 0;
  readonly #places = new EventEmitter().setMaxListeners(0);
  readonly #closing = new AbortController();
  readonly #deps: ProgramsDeps<Gateway>;
  readonly #limits: Required<NonNullable<ProgramsDeps<Gateway>['limits']>>;
  readonly #folders: ProgramFolders;
  readonly #store: CommitStore;
  readonly #checkouts: Checkouts;

  constructor(deps: ProgramsDeps<Gateway>) {
    this.#deps = deps;
    this.#limits = {
      programs: MAX_PROGRAMS,
      idleMs: IDLE_MS,
      placeWaitMs: PLACE_WAIT_MS,
      failedSetupMs: FAILED_SETUP_MS,
      ...deps.limits,
    };
    this.#folders = new ProgramFolders(deps.workRoot);
    this.#store = new CommitStore(this.#folders);
    this.#checkouts = new Checkouts(this.#folders.checkouts, this.#store, this.#limits);
  }

  repositoryOf(setting: ProgramSetting): AgentRepository {
    return new AgentRepository(setting, this.#store);
  }

  /** Rejects with the cause and the program's last output if it cannot be started. */
  acquire(setting: ProgramSetting, request: ProgramRequest): Promise<ProgramLease<Gateway>> {
    const signal = AbortSignal.any([request.signal, this.#closing.signal]);
    return this.#track(this.#acquire(setting, { ...request, signal }));
  }

  /** Ends every process, and deletes every checkout. */
  async close(): Promise<void> {
    this.#closing.abort(unavailable('Lockstep is stopping.'));
    while (this.#running.size + this.#pending.size > 0) {
      for (const pooled of this.#running) this.#stop(pooled);
      await Promise.allSettled(this.#pending);
    }
    await this.#checkouts.close();
  }

  async #acquire(setting: ProgramSetting, request: ProgramRequest): Promise<ProgramLease<Gateway>> {
    const { runId, arm, config, signal } = request;
    signal.throwIfAborted();
    const code = config?.commits?.[arm];
    const source = code && { code, repository: await findRepository(setting) };
    const role = JSON.stringify([setting.id, arm, code?.snapshot ?? code?.commit]);
    const version = await this.#versionOf(setting, source);
    const pooled =
      (await this.#takeIdle(role, version, runId)) ??
      (await this.#start(setting, request, source, { role, version }));
    return this.#lend(pooled, runId);
  }

  async #versionOf(setting: ProgramSetting, source: Source): Promise<string | null> {
    const files = source
      ? await fingerprintOf([
          ...(await envFilesOf(setting, source.repository)),
          ...namedFiles(setting).filter((path) => within(source.repository.root, path) === null),
        ])
      : await workingTreeFingerprint(setting, this.#folders);
    const all = JSON.stringify([setting, files, process.env, this.#deps.otlpUrl()]);
    return files && createHash('sha256').update(all).digest('hex');
  }

  async #takeIdle(role: string, version: string | null, runId: string): Promise<Pooled<Gateway> | null> {
    for (;;) {
      const alike = [...this.#idle].filter((pooled) => pooled.role === role);
      const pooled = alike.find(({ runs }) => runs.has(runId)) ?? alike.at(-1);
      if (!pooled) return null;
      this.#idle.delete(pooled);
      clearTimeout(pooled.idleTimer);
      if (pooled.version === version && (await pooled.program.isServing())) return pooled;
      this.#stop(pooled);
    }
  }

  async #start(
    setting: ProgramSetting,
    { arm, signal }: ProgramRequest,
    source: Source,
    identity: Pick<Pooled<Gateway>, 'role' | 'version'>,
  ): Promise<Pooled<Gateway>> {
    await this.#claimPlace(setting, signal);
    let checkout: Awaited<ReturnType<Checkouts['use']>> | undefined;
    try {
      const redactor = await this.#deps.redactor?.();
      const redact = (text: string) => redactor?.text(text) ?? text;
      checkout = source && (await this.#checkouts.use({ setting, arm, redact, ...source }, signal));
      const program = await RunningProgram.start({
        setting,
        place: checkout?.place ?? { checkout: null },
        otlpUrl: this.#deps.otlpUrl(),
        openGateway: this.#deps.openGateway,
        redact,
        signal,
      });
      const pooled = { program, ...identity, runs: new Set<string>() };
      this.#running.add(pooled);
      program.ended.addEventListener('abort', () => this.#cleanUpAfter(pooled, checkout?.release));
      return pooled;
    } catch (error) {
      checkout?.release();
      throw error;
    } finally {
      this.#starting--;
      this.#places.emit('change');
    }
  }

  /** Makes room for one more process, by stopping an idle one or else by waiting a little. */
  async #claimPlace(setting: ProgramSetting, signal: AbortSignal): Promise<void> {
    const { programs, placeWaitMs } = this.#limits;
    const deadline = Date.now() + placeWaitMs;
    while (this.#running.size + this.#starting >= programs) {
      const [longestIdle] = this.#idle;
      if (longestIdle) {
        this.#stop(longestIdle);
        continue;
      }
      const timeout = AbortSignal.timeout(Math.max(0, deadline - Date.now()));
      await once(this.#places, 'change', { signal: AbortSignal.any([signal, timeout]) }).catch(() => {});
      signal.throwIfAborted();
      if (timeout.aborted) {
        throw unavailable(
          `${nameOf(setting)} was not started: ${programs} programs are serving other runs, which is the limit. Finish or cancel some of them.`,
        );
      }
    }
    this.#starting++;
  }

  #lend(pooled: Pooled<Gateway>, runId: string): ProgramLease<Gateway> {
    const { program, runs } = pooled;
    const continues = runs.has(runId);
    if (runs.size > 0) program.output.clear();
    runs.add(runId);
    let isReleased = false;
    return {
      port: program.port,
      gateway: program.gateway,
      continues,
      ended: program.ended,
      explain: (error) => program.explain(error),
      lastOutput: () => program.output.read(),
      release: ({ reuse = true } = {}) => {
        if (isReleased) return;
        isReleased = true;
        if (!reuse || pooled.version === null || program.ended.aborted) return this.#stop(pooled);
        this.#idle.add(pooled);
        pooled.idleTimer = setTimeout(() => this.#stop(pooled), this.#limits.idleMs).unref();
        this.#places.emit('change');
      },
    };
  }

  /** This aborts `program.ended`, whose listener does the rest. */
  #stop({ program }: Pooled<Gateway>): void {
    program.stop().catch(() => {});
  }

  #cleanUpAfter(pooled: Pooled<Gateway>, releaseCheckout?: () => void): void {
    this.#running.delete(pooled);
    this.#idle.delete(pooled);
    clearTimeout(pooled.idleTimer);
    this.#places.emit('change');
    this.#track(pooled.program.stop().finally(releaseCheckout)).catch((err: unknown) =>
      log.warn({ err }, 'a program was not stopped cleanly'),
    );
  }

  #track<T>(work: Promise<T>): Promise<T> {
    const tracked = work.finally(() => this.#pending.delete(tracked));
    this.#pending.add(tracked);
    return tracked;
  }
}
