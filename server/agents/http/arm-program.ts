import type { OverrideReport } from '../../../src/lib/protocol/agents.js';
import { REPLAY_ATTRIBUTE } from '../../telemetry/index.js';
import { AppError } from '../../util/errors.js';
import type { OpenRequest } from '../agent.js';
import { ArmFailure } from '../failures.js';
import type { Gateway, GatewayArm } from '../gateway/index.js';
import type { ProgramLease, Programs } from '../programs/index.js';
import type { HttpAgentSetting } from './setting.js';

const MAX_OUTPUT_CHARS = 1500;

export type ArmOpening = Omit<OpenRequest, 'config'> & Partial<Pick<OpenRequest, 'config'>>;

export interface Started {
  lease: ProgramLease<Gateway>;
  gateway: GatewayArm;
}

/** Marks all that the program exports as a replay's, even if it continues no trace and names no session. */
function markedAsReplay(setting: HttpAgentSetting): HttpAgentSetting {
  if (setting.telemetry === false) return setting;
  const inherited = setting.inheritEnv === false ? undefined : process.env.OTEL_RESOURCE_ATTRIBUTES;
  const own = setting.env?.OTEL_RESOURCE_ATTRIBUTES ?? inherited;
  const OTEL_RESOURCE_ATTRIBUTES = `${own ? `${own},` : ''}${REPLAY_ATTRIBUTE}=true`;
  return { ...setting, env: { ...setting.env, OTEL_RESOURCE_ATTRIBUTES } };
}

/** The process that serves one arm, behind its gateway. It is started again if it ends or hangs. */
export class ArmProgram {
  #started: Started | null = null;
  /** After a cancel the process may still be working, so no other run may have it. */
  #isReusable = true;
  #isNew = false;
  readonly #programs: Programs<Gateway>;
  readonly #setting: HttpAgentSetting;
  readonly #opened: ArmOpening;
  readonly #sessionId: string;

  constructor(programs: Programs<Gateway>, setting: HttpAgentSetting, opened: ArmOpening, sessionId: string) {
    this.#programs = programs;
    this.#setting = markedAsReplay(setting);
    this.#opened = opened;
    this.#sessionId = sessionId;
  }

  get overrides(): OverrideReport[] {
    return this.#started?.gateway.overrides ?? [];
  }

  /** Rejects with the program's last output if it cannot be started. */
  async start(signal: AbortSignal): Promise<Started> {
    if (this.#started && !this.#started.lease.ended.aborted) return this.#started;
    this.release();
    const lease = await this.#programs.acquire(this.#setting, { ...this.#opened, signal });
    try {
      this.#started = { lease, gateway: lease.gateway.attach(this.#opened, this.#sessionId) };
    } catch (error) {
      lease.release();
      throw error;
    }
    this.#isReusable = true;
    this.#isNew = !lease.continues;
    return this.#started;
  }

  /** Whether the process has yet to serve this arm. Each process says so once. */
  takeIsNew(): boolean {
    const isNew = this.#isNew;
    this.#isNew = false;
    return isNew;
  }

  /** Gives a failed turn's error its likely cause: the process's end, or else what it last printed. */
  async explain(error: unknown): Promise<unknown> {
    const lease = this.#started?.lease;
    const cause = lease ? await lease.explain(error) : error;
    const output = lease?.lastOutput().trim().slice(-MAX_OUTPUT_CHARS).toWellFormed();
    if (lease?.ended.aborted || !output || !(cause instanceof AppError)) return cause;
    const message = `${cause.message}\nIts last output:\n${output}`;
    return cause instanceof ArmFailure ? new ArmFailure(message) : new AppError(cause.kind, message);
  }

  keepFromOthers(): void {
    this.#isReusable = false;
  }

  release(): void {
    this.#started?.gateway.detach();
    this.#started?.lease.release({ reuse: this.#isReusable });
    this.#started = null;
  }
}
