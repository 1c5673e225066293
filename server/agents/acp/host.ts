import { randomUUID } from 'node:crypto';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { AcpAgentSetting } from './setting.js';
import type { AgentSession, OpenRequest } from '../agent.js';
import { unavailable } from '../../util/failures.js';
import { withinSeconds } from '../../util/timeouts.js';
import { openSession, type OpenedSession } from './handshake.js';
import { prepareLaunch, type LaunchRequest } from './launch.js';
import type { AcpConnection } from './connection.js';
import { AcpSession, type ConnectedSession } from './session.js';

export const START_SECONDS = 90;
/** A probe starts the agent's program, which takes seconds, so its result is cached for this long. */
const PROBE_CACHE_MS = 5 * 60_000;

const folderName = (text: string) => text.replace(/[^\w-]/g, '_') || '_';

export interface AcpHostDeps {
  /** The folder that holds every arm's working folder. */
  root: string;
  otlpUrl: () => string | null;
}

/** Starts ACP agents, each arm in folders of its own, and ends any that are left when the server stops. */
export class AcpHost {
  readonly #connections = new Set<AcpConnection>();
  readonly #probes = new Map<string, Promise<OpenedSession>>();
  #closed = false;
  readonly #root: string;
  readonly #otlpUrl: () => string | null;

  constructor({ root, otlpUrl }: AcpHostDeps) {
    this.#root = root;
    this.#otlpUrl = otlpUrl;
  }

  async open(setting: AcpAgentSetting, request: OpenRequest): Promise<AgentSession> {
    const { runId, arm, overrides, resumeSessionId, signal } = request;
    const folder = join(this.#root, folderName(runId), folderName(arm));
    const connect = (sessionId: string | null, cancelled: AbortSignal) =>
      this.#connect(
        { setting, folder, overrides, fresh: !sessionId, otlpUrl: this.#otlpUrl() },
        sessionId,
        cancelled,
      );
    const connected = await connect(resumeSessionId, signal);
    return new AcpSession(setting, connected, (cancelled) => connect(connected.opened.id, cancelled));
  }

  /** Opens a throwaway session to learn the agent's models and capabilities, or returns a cached result. */
  cachedProbe(setting: AcpAgentSetting): Promise<OpenedSession> {
    const key = JSON.stringify(setting);
    let probe = this.#probes.get(key);
    if (!probe) {
      const forget = () => this.#probes.delete(key);
      this.#probes.set(key, (probe = this.#probe(setting)));
      probe.then(() => setTimeout(forget, PROBE_CACHE_MS).unref(), forget);
    }
    return probe;
  }

  forgetProbe(setting: AcpAgentSetting): void {
    this.#probes.delete(JSON.stringify(setting));
  }

  removeFolders(runId: string): Promise<void> {
    return rm(join(this.#root, folderName(runId)), { recursive: true, force: true });
  }

  async close(): Promise<void> {
    this.#closed = true;
    await Promise.all([...this.#connections].map((connection) => connection.close()));
    await Promise.allSettled(this.#probes.values());
  }

  async #probe(setting: AcpAgentSetting): Promise<OpenedSession> {
    const folder = join(this.#root, `probe-${randomUUID()}`);
    try {
      const { connection, opened } = await this.#connect(
        { setting, folder, overrides: {}, fresh: true, otlpUrl: null },
        null,
      );
      await connection.close();
      return opened;
    } finally {
      await rm(folder, { recursive: true, force: true });
    }
  }

  async #connect(
    request: LaunchRequest,
    resumeSessionId: string | null,
    signal?: AbortSignal,
  ): Promise<ConnectedSession> {
    const { setting, overrides } = request;
    const name = setting.name ?? setting.id;
    const [{ AcpConnection }, launch] = await Promise.all([
      import('./connection.js'),
      prepareLaunch(name, request),
    ]);
    if (this.#closed) throw unavailable('Lockstep is stopping.');
    const connection: AcpConnection = new AcpConnection(name, setting, launch, () =>
      this.#connections.delete(connection),
    );
    this.#connections.add(connection);
    try {
      const opened = await withinSeconds(START_SECONDS, name, signal, () =>
        openSession({ connection, launch, overrides, setting, resumeSessionId }),
      );
      return { connection, opened, exportsTelemetry: launch.exportsTelemetry };
    } catch (error) {
      await connection.close();
      throw error;
    }
  }
}
