import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { deserialize } from 'node:v8';
import type { Batch } from '../../../src/lib/protocol/records.js';
import type { Settings } from '../../../src/lib/protocol/settings.js';
import type { NewSessionSet, SessionSet } from '../../../src/lib/protocol/telemetry.js';
import type { TelemetryDatabase } from '../../store/sql/telemetry/database.js';
import { claimTrace } from '../../store/sql/telemetry/replay-marks.js';
import { deleteSet, saveSet } from '../../store/sql/telemetry/session-sets.js';
import { markAsReplay } from '../../store/sql/telemetry/sessions.js';
import { saveVector } from '../../store/sql/telemetry/search/upkeep.js';
import type {
  IngestReceipt,
  OtlpPayload,
  SessionVector,
  TelemetryChange,
  TelemetryWrites,
} from '../../store/telemetry-store.js';
import { isOutage } from '../../util/errors.js';
import { log } from '../../util/log.js';
import { MIB } from '../limits.js';
import { commitGroup, type WaitingRequest } from './commit-group.js';
import { Maintenance } from './maintenance.js';
import { cannotStoreNow, Preparer, type PreparedRequest } from './prepare.js';
import { Writer } from './writer.js';

/** What the write worker calls on the main thread. */
export interface WriteEvents {
  publish(change: TelemetryChange): void;
  /** Asks for the disk's reserve. Resolves to whether that freed any space. */
  makeRoom(): Promise<boolean>;
}

interface WriteServiceDeps extends WriteEvents {
  open(): Promise<TelemetryDatabase>;
  idSecret?: string;
  settings: Settings;
}

interface Request extends Omit<WaitingRequest, 'prepared'> {
  prepare(): Promise<PreparedRequest>;
  /** Once prepared, a request may be held over for the next commit. */
  prepared?: PreparedRequest;
}
type Command = { run(): Promise<void> };

// A commit accepts no more requests once it holds this much. That bounds memory, and the first request's latency.
const GROUP_RECORDS = 2000;
const GROUP_BYTES = 16 * MIB;
const QUIET_MS = 500;
/** How long a deletion waits for its text to be erased from the file. Erasing then continues in the background. */
const ERASE_WAIT_MS = 2000;

function sizeOf({ batch: { spans, logs, texts } }: PreparedRequest): number {
  let size = 0;
  for (const { body } of texts) size += body.length;
  for (const records of [spans, logs])
    for (const it of records) size += it.template.length + 8 * it.texts.length;
  return size;
}

/** Runs in the write worker. It queues writes, commits them in groups, and runs maintenance between commits. */
export class WriteService implements TelemetryWrites {
  readonly #queue: (Request | Command)[] = [];
  readonly #preparer: Preparer;
  #settings: Settings;
  #open: { writer: Writer; maintenance: Maintenance } | undefined;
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
    this.#preparer = new Preparer(deps.idSecret);
  }

  /** Resolves once the database is open and the settings apply. Earlier requests are stored under the old ones. */
  async configure(settings: Settings): Promise<void> {
    // The server's start waits for this answer, so no maintenance step, which could kill the worker, may precede it.
    this.#configuring += 1;
    try {
      await this.#inTurn(async () => {
        this.#settings = settings;
        await this.#ready();
        await this.#preparer.redactor(settings);
      });
    } finally {
      setImmediate(() => {
        this.#configuring -= 1;
        void this.#work();
      });
    }
  }

  ingest(payload: OtlpPayload): Promise<IngestReceipt> {
    return this.#request(() => this.#preparer.prepare(payload, this.#settings));
  }

  write(batch: Batch): Promise<IngestReceipt> {
    return this.#request(() => this.#preparer.prepare(batch, this.#settings));
  }

  /** Stores what a prepare worker has serialized. */
  store(serialized: Uint8Array): Promise<IngestReceipt> {
    return this.#request(async () => {
      const prepared = deserialize(serialized) as PreparedRequest;
      // Only a writer that has just replaced a dead one can be ahead of the settings of a request.
      if (isDeepStrictEqual(prepared.sessionKeys, this.#settings.sessionKeys ?? [])) return prepared;
      throw cannotStoreNow('The settings have just changed.');
    });
  }

  markAsReplay(sessionId: string): Promise<void> {
    return this.#command(async (writer) => {
      await writer.transact((tx) => markAsReplay(tx, sessionId));
      this.#deps.publish({ sessionIds: [sessionId], traceIds: [], deleted: [] });
    });
  }

  claimTrace(traceId: string, sessionId: string): Promise<void> {
    return this.#command(({ database }) => claimTrace(database.sql, traceId, sessionId));
  }

  saveSet(set: NewSessionSet): Promise<SessionSet> {
    return this.#command(({ database }) => database.sql.transaction((tx) => saveSet(tx, set)));
  }

  saveVector(sessionId: string, vector: SessionVector): Promise<void> {
    return this.#command((writer) =>
      writer.transact(async (tx) => {
        await tx.lock('session', [sessionId]);
        await saveVector(tx.sql, sessionId, vector);
      }),
    );
  }

  deleteSet(setId: string): Promise<boolean> {
    return this.#command(({ database }) => deleteSet(database.sql, setId));
  }

  deleteSession(sessionId: string): Promise<boolean> {
    return this.#command(async (writer) => {
      const existed = await writer.deleteSession(sessionId);
      if (existed) await this.#erase(writer);
      return existed;
    });
  }

  reset(): Promise<void> {
    return this.#command(async (writer) => {
      await writer.reset();
      await this.#erase(writer);
    });
  }

  close(): Promise<void> {
    return this.#inTurn(async () => {
      this.#closed = true;
      await this.#open?.writer.database.close();
    });
  }

  #request(prepare: Request['prepare']): Promise<IngestReceipt> {
    return new Promise((resolve, reject) => this.#enqueue({ prepare, resolve, reject }));
  }

  #command<Result>(work: (writer: Writer) => Promise<Result>): Promise<Result> {
    return this.#inTurn(() => this.#ready().then(work));
  }

  #inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
    return new Promise((resolve, reject) => this.#enqueue({ run: () => work().then(resolve, reject) }));
  }

  #enqueue(item: Request | Command): void {
    this.#queue.push(item);
    void this.#work();
  }

  /** Opens the database and applies the settings. After a failure, such as a full disk, the next write tries again. */
  async #ready(): Promise<Writer> {
    if (!this.#open) {
      const writer = new Writer(await this.#deps.open(), this.#deps.publish);
      this.#open = { writer, maintenance: new Maintenance(writer, () => void this.#retryWithRoom()) };
    }
    const settings = this.#settings;
    if (this.#appliedSettings !== settings) {
      this.#open.maintenance.applySettings(settings);
      await this.#open.writer.applySettings(settings);
      this.#appliedSettings = settings;
    }
    return this.#open.writer;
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
      busy = (await this.#maintain()) || this.#queue.length > 0;
    }
    this.#working = false;
    if (!this.#closed) this.#timer = setTimeout(() => void this.#checkpointWhenIdle(), QUIET_MS);
  }

  async #maintain(): Promise<boolean> {
    if (this.#closed || this.#configuring > 0 || !this.#open || !this.#appliedSettings) return false;
    // Settings that could not be saved during an outage are tried again, though no write may come.
    if (this.#appliedSettings !== this.#settings) await this.#ready().catch(() => {});
    return this.#open.maintenance.step();
  }

  async #retryWithRoom(): Promise<void> {
    if (await this.#deps.makeRoom()) await this.#work();
  }

  async #checkpointWhenIdle(): Promise<void> {
    const database = this.#open?.writer.database;
    if (!database) return;
    const emptied = await this.#tryCleanup(async () => database.file?.checkpoint());
    this.#timer = setTimeout(() => void this.#work(), emptied === false ? QUIET_MS : database.idleMs);
  }

  async #erase({ database: { file } }: Writer): Promise<void> {
    const deadline = Date.now() + ERASE_WAIT_MS;
    await this.#tryCleanup(async () => {
      while ((await file?.eraseStep()) && Date.now() < deadline);
      await file?.checkpoint();
    });
  }

  /** Runs cleanup after a commit. A failure is only logged, because the commit itself succeeded. */
  async #tryCleanup<Result>(work: () => Promise<Result>): Promise<Result | undefined> {
    try {
      return await work();
    } catch (err) {
      log.warn({ err }, 'the telemetry database could not be tidied');
      return undefined;
    }
  }

  async #commitGroup(): Promise<void> {
    let writer: Writer;
    try {
      writer = await this.#ready();
    } catch (cause) {
      return (this.#queue.shift() as Request).reject(isOutage(cause) ? cause : cannotStoreNow(cause));
    }
    const group: WaitingRequest[] = [];
    for (let records = 0, bytes = 0; records < GROUP_RECORDS && bytes < GROUP_BYTES; this.#queue.shift()) {
      const [request] = this.#queue;
      if (!request || 'run' in request) break;
      try {
        const prepared = (request.prepared ??= await request.prepare());
        // An import removes what it replaces before anything is added, so it comes first in its group.
        if (prepared.imported && group.length > 0) break;
        group.push({ ...request, prepared });
        records += prepared.batch.spans.length + prepared.batch.logs.length;
        bytes += sizeOf(prepared);
      } catch (error) {
        request.reject(error);
      }
    }
    await commitGroup(writer, group, this.#settings.retention);
  }
}
