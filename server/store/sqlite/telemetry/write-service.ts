import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import type { Batch } from '../../../../src/lib/protocol/records.js';
import type { Settings } from '../../../../src/lib/protocol/settings.js';
import type { NewSessionSet, SessionSet } from '../../../../src/lib/protocol/telemetry.js';
import { AppError, messageOf } from '../../../util/errors.js';
import { log } from '../../../util/log.js';
import { redactorFor, type Redactor } from '../../../redaction/redactor.js';
import type {
  FoundScores,
  IngestReceipt,
  OtlpPayload,
  SessionVector,
  TelemetryChange,
  TelemetryWrites,
} from '../../telemetry-store.js';
import type { ImportedPart } from '../../imported.js';
import { Maintenance } from './maintenance.js';
import { saveVector } from './similarity-rows.js';
import { redactBatch } from './redact-batch.js';
import { removeReplaced, importedState, type Replacement } from './replace-imported.js';
import { claimTrace } from './replay-traces.js';
import { findSession, markAsReplay } from './session-rows.js';
import { deleteSet, saveSet } from './session-sets.js';
import { writeState } from './state.js';
import { Writer } from './writer.js';

export interface Decoded {
  batch: Batch;
  rejected: number;
  warnings: string[];
}

export interface WriteServiceOptions {
  path: string;
  idSecret?: string;
  settings: Settings;
}

/** What the write worker calls on the main thread. */
export interface WriteEvents {
  publish(change: TelemetryChange): void;
  /** Asks for the disk's reserve. Resolves to whether that freed any space. */
  makeRoom(): Promise<boolean>;
}

interface WriteServiceDeps extends WriteServiceOptions, WriteEvents {
  decodePayload(payload: OtlpPayload): Decoded;
  findScores(batch: Batch, settings: Pick<Settings, 'sessionKeys'>): FoundScores | undefined;
}

interface Deferred<Value> {
  resolve(value: Value): void;
  reject(error: unknown): void;
}

type Request = Deferred<IngestReceipt> & { decode(): Decoded; bytes: number; imported?: ImportedPart };
type Command = { run(): Promise<void> };

// A commit accepts no more requests once it holds this much. That bounds memory, and the first request's latency.
const GROUP_RECORDS = 2000;
const GROUP_BYTES = 16 * 1024 * 1024;
const QUIET_MS = 500;
const IDLE_MS = 60_000;
/** How long a deletion waits for its text to be erased from the file. Erasing then continues in the background. */
const ERASE_WAIT_MS = 2000;

/** Runs in the write worker. It queues writes, commits them in groups, and runs maintenance between commits. */
export class WriteService implements TelemetryWrites {
  readonly #queue: (Request | Command)[] = [];
  #settings: Settings;
  #database: { writer: Writer; maintenance: Maintenance } | undefined;
  #redactor: Promise<Redactor | null> | undefined;
  /** The settings last applied to the writer and to maintenance. */
  #appliedSettings: Settings | undefined;
  /** Calls of `configure` that are not answered yet. */
  #configuring = 0;
  #working = false;
  #closed = false;
  #timer: NodeJS.Timeout | undefined;
  readonly #deps: WriteServiceDeps;

  constructor(deps: WriteServiceDeps) {
    this.#deps = deps;
    this.#settings = deps.settings;
  }

  /** Resolves once the database is open and the settings apply. */
  async configure(settings: Settings): Promise<void> {
    this.#settings = settings;
    this.#redactor = redactorFor(settings, this.#deps.idSecret);
    // The server's start waits for this answer, so no maintenance step, which could kill the worker, may precede it.
    this.#configuring += 1;
    try {
      await Promise.all([this.#redactor, this.#command(() => {})]);
    } finally {
      setImmediate(() => {
        this.#configuring -= 1;
        void this.#work();
      });
    }
  }

  ingest(payload: OtlpPayload): Promise<IngestReceipt> {
    return this.#request(() => this.#deps.decodePayload(payload), payload.body.byteLength, payload.imported);
  }

  write(batch: Batch): Promise<IngestReceipt> {
    return this.#request(() => ({ batch, rejected: 0, warnings: [] }), 0);
  }

  markAsReplay(sessionId: string): Promise<void> {
    return this.#command((writer) => {
      writer.transact(() => markAsReplay(writer.sql, sessionId));
      this.#deps.publish({ sessionIds: [sessionId], traceIds: [], deleted: [] });
    });
  }

  claimTrace(traceId: string, sessionId: string): Promise<void> {
    return this.#command((writer) => writer.transact(() => claimTrace(writer.sql, traceId, sessionId)));
  }

  saveSet(set: NewSessionSet): Promise<SessionSet> {
    return this.#command((writer) => writer.transact(() => saveSet(writer.sql, set)));
  }

  saveVector(sessionId: string, vector: SessionVector): Promise<void> {
    return this.#command((writer) => saveVector(writer.sql, sessionId, vector));
  }

  deleteSet(setId: string): Promise<boolean> {
    return this.#command((writer) => deleteSet(writer.sql, setId));
  }

  deleteSession(sessionId: string): Promise<boolean> {
    return this.#command((writer) => {
      if (findSession(writer.sql, sessionId) === undefined) return false;
      writer.withRoomInLog(() =>
        writer.changeRecords((tx) => {
          tx.removeSessions([sessionId]);
          writeState(writer.sql, 'scrub', 'due');
        }),
      );
      this.#erase();
      return true;
    });
  }

  reset(): Promise<void> {
    return this.#command((writer) => {
      writer.withRoomInLog(() => writer.reset());
      this.#erase();
    });
  }

  close(): Promise<void> {
    return new Promise((resolve) => {
      const run = async () => {
        this.#closed = true;
        this.#database?.writer.sql.db.close();
        resolve();
      };
      this.#enqueue({ run });
    });
  }

  #request(decode: () => Decoded, bytes: number, imported?: ImportedPart): Promise<IngestReceipt> {
    return new Promise((resolve, reject) => this.#enqueue({ decode, bytes, imported, resolve, reject }));
  }

  #command<Result>(work: (writer: Writer) => Result): Promise<Result> {
    return new Promise((resolve, reject) =>
      this.#enqueue({ run: () => this.#ready().then(work).then(resolve, reject) }),
    );
  }

  #enqueue(item: Request | Command): void {
    this.#queue.push(item);
    void this.#work();
  }

  /** Opens the database and applies the settings. After a failure, such as a full disk, the next write tries again. */
  async #ready(): Promise<Writer> {
    if (!this.#database) {
      const writer = new Writer(this.#deps.path, this.#deps.publish);
      this.#database = { writer, maintenance: new Maintenance(writer, () => void this.#retryWithRoom()) };
    }
    const settings = this.#settings;
    if (this.#appliedSettings !== settings) {
      this.#database.maintenance.applySettings(settings);
      await this.#database.writer.applySettings(settings);
      this.#appliedSettings = settings;
    }
    return this.#database.writer;
  }

  async #work(): Promise<void> {
    if (this.#working) return;
    this.#working = true;
    clearTimeout(this.#timer);
    for (let busy = true; busy && !this.#closed;) {
      // Yield to the event loop, so that requests that arrived during the last commit join the next one.
      await yieldToEventLoop();
      const [next] = this.#queue;
      if (next && 'run' in next) {
        this.#queue.shift();
        await next.run();
      } else if (next) await this.#commitGroup();
      const didMaintenance =
        !this.#closed &&
        this.#configuring === 0 &&
        this.#appliedSettings !== undefined &&
        this.#database?.maintenance.step();
      busy = Boolean(didMaintenance) || this.#queue.length > 0;
    }
    this.#working = false;
    if (!this.#closed) this.#timer = setTimeout(() => this.#checkpointWhenIdle(), QUIET_MS);
  }

  async #retryWithRoom(): Promise<void> {
    if (await this.#deps.makeRoom()) await this.#work();
  }

  #checkpointWhenIdle(): void {
    const emptied = this.#tryCleanup(() => this.#database?.writer.checkpoint());
    this.#timer = setTimeout(() => void this.#work(), emptied === false ? QUIET_MS : IDLE_MS);
  }

  #erase(): void {
    const deadline = Date.now() + ERASE_WAIT_MS;
    this.#tryCleanup(() => {
      while (this.#database?.maintenance.erase() && Date.now() < deadline);
      this.#database?.writer.checkpoint();
    });
  }

  /** Runs cleanup after a commit. A failure is only logged, because the commit itself succeeded. */
  #tryCleanup<Result>(work: () => Result): Result | undefined {
    try {
      return work();
    } catch (err) {
      log.warn({ err }, 'the telemetry database could not be tidied');
      return undefined;
    }
  }

  async #commitGroup(): Promise<void> {
    let writer: Writer, redactor: Redactor | null;
    try {
      writer = await this.#ready();
      redactor = await (this.#redactor ??= redactorFor(this.#settings, this.#deps.idSecret));
    } catch (cause) {
      // The request is valid but must not be stored unredacted, so tell its sender to retry.
      const error = new AppError('unavailable', `Telemetry cannot be stored now. ${messageOf(cause)}`, {
        cause,
      });
      return (this.#queue.shift() as Request).reject(error);
    }
    const group: (Request & Decoded)[] = [];
    for (let records = 0, bytes = 0; records < GROUP_RECORDS && bytes < GROUP_BYTES;) {
      const [request] = this.#queue;
      // An import removes what it replaces before anything is added, so it comes first in its group.
      if (!request || 'run' in request || (request.imported && group.length > 0)) break;
      this.#queue.shift();
      try {
        const decoded = request.decode();
        const batch = redactor ? redactBatch(decoded.batch, redactor) : decoded.batch;
        group.push({ ...request, ...decoded, batch });
        records += batch.spans.length + batch.logs.length;
        bytes += request.bytes;
      } catch (error) {
        request.reject(error);
      }
    }
    this.#commit(writer, group);
  }

  #commit(writer: Writer, group: (Request & Decoded)[]): void {
    try {
      const [first] = group;
      let replacement: Replacement | undefined;
      const sessionIds = writer.addAll(
        group.map(({ batch }) => batch),
        (tx) => {
          replacement = first?.imported && removeReplaced(tx, first.batch, first.imported);
        },
      );
      const imported = replacement && {
        ...replacement,
        ...importedState(writer.sql, sessionIds[0] ?? [], this.#settings.retention),
      };
      group.forEach(({ batch: { spans, logs }, rejected, warnings, resolve }, at) => {
        const found = this.#deps.findScores({ spans, logs }, this.#settings);
        resolve({
          spans: spans.length,
          logs: logs.length,
          rejected,
          warnings,
          sessionIds: sessionIds[at] ?? [],
          ...(found && { found }),
          ...(at === 0 && imported && { imported }),
        });
      });
    } catch (error) {
      // Retry the requests one by one, so that one bad request does not fail the others.
      if (group.length > 1) for (const request of group) this.#commit(writer, [request]);
      else group[0]?.reject(error);
    }
  }
}
