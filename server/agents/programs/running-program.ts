import { unavailable } from '../../util/failures.js';
import { settlesWithin } from '../../util/timeouts.js';
import { reportedFailure } from '../failures.js';
import type { Environment } from '../process/environment.js';
import { startProgram, type Program } from '../process/index.js';
import { variablesInFiles } from './env-files.js';
import { START_SECONDS } from './limits.js';
import { LastOutput } from './output.js';
import { launchAt, type Place } from './place.js';
import { accepts, reservePort, untilOpen, type ReservedPort } from './ports.js';
import { nameOf, type ProgramSetting } from './setting.js';

/** A dropped connection is noticed before the exit that caused it. */
const EXIT_WAIT_MS = 1000;

/** What a program needs of the gateway that stands between it and its model provider. */
export interface ProgramGateway {
  /** The variables that point the program at the gateway. */
  readonly env: Environment;
  withoutKeys(text: string): string;
  close(): Promise<void>;
}

export interface StartRequest<Gateway> {
  setting: ProgramSetting;
  place: Place;
  otlpUrl: string | null;
  openGateway(env: Environment): Promise<Gateway>;
  /** Hides what the settings say to redact. */
  redact(text: string): string;
  signal: AbortSignal;
}

/** One process of an agent's program, with its port and its gateway. */
export class RunningProgram<Gateway extends ProgramGateway> {
  readonly port: number;
  readonly output: LastOutput;
  readonly #ending = new AbortController();
  readonly #reserved: ReservedPort;
  readonly #program: Program;
  readonly #reported: Promise<void>;
  #isReady = false;
  #stopped: Promise<void> | undefined;

  /** Resolves when the program's port accepts a connection. Otherwise rejects, and leaves nothing running. */
  static async start<Gateway extends ProgramGateway>(
    request: StartRequest<Gateway>,
  ): Promise<RunningProgram<Gateway>> {
    const { setting, place, otlpUrl, signal } = request;
    const reserved = await reservePort();
    let running: RunningProgram<Gateway> | undefined;
    try {
      const { secrets, env, ...launch } = await launchAt(setting, place, { port: reserved.port, otlpUrl });
      signal.throwIfAborted();
      // Our variables will hide a base URL in the program's `.env`, so the gateway must forward to that one.
      const gateway = await request.openGateway({ ...(await variablesInFiles(launch.cwd)), ...env });
      const program = startProgram({ ...launch, env: { ...env, ...gateway.env }, needsSignal: true });
      const output = new LastOutput(program, secrets, (text) => request.redact(gateway.withoutKeys(text)));
      running = new RunningProgram(nameOf(setting), reserved, gateway, program, output);
      await running.#untilReady(setting.startSeconds ?? START_SECONDS, signal);
      return running;
    } catch (error) {
      if (running) await running.stop();
      else reserved.release();
      throw error;
    }
  }

  constructor(
    readonly name: string,
    reserved: ReservedPort,
    readonly gateway: Gateway,
    program: Program,
    output: LastOutput,
  ) {
    this.port = reserved.port;
    this.#reserved = reserved;
    this.#program = program;
    this.output = output;
    this.#reported = program.ended.then(() => this.#reportExit());
  }

  /** Aborts when the process ends, with an error that gives the cause and the last output. */
  get ended(): AbortSignal {
    return this.#ending.signal;
  }

  /** False also for a process that lives on after its server has died, as one under a file watcher does. */
  async isServing(): Promise<boolean> {
    return (await accepts(this.port)) && !this.ended.aborted;
  }

  /** The error of the process's end if it has just ended, since that is the real cause. Otherwise `error`. */
  async explain(error: unknown): Promise<unknown> {
    if (await settlesWithin(this.#program.ended, EXIT_WAIT_MS)) await this.#reported;
    return this.ended.aborted ? this.ended.reason : error;
  }

  stop(): Promise<void> {
    this.#stopped ??= this.#program
      .stop()
      .then(() => this.gateway.close())
      .finally(() => this.#reserved.release());
    this.#ending.abort(unavailable(`${this.name} was stopped.`));
    return this.#stopped;
  }

  async #untilReady(seconds: number, signal: AbortSignal): Promise<void> {
    const timeout = AbortSignal.timeout(seconds * 1000);
    const given = AbortSignal.any([signal, this.ended]);
    await untilOpen(this.port, AbortSignal.any([given, timeout]));
    given.throwIfAborted();
    if (timeout.aborted) {
      const advice = 'Give it {port} in "args" or "env", or raise "startSeconds".';
      throw unavailable(
        this.output.after(`${this.name} did not open port ${this.port} within ${seconds} s. ${advice}`),
      );
    }
    this.#isReady = true;
  }

  async #reportExit(): Promise<void> {
    const { cause, crashed } = await this.#program.exitReason();
    const when = this.#isReady || cause.startsWith('could not') ? '' : ' before it opened its port';
    const message = this.output.after(`${this.name} ${cause}${when}.`);
    // A program that never started has answered nothing, so it cannot lose a comparison.
    this.#ending.abort(
      this.#isReady && crashed ? reportedFailure(message, this.output.read()) : unavailable(message),
    );
  }
}
