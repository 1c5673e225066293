import { z } from 'zod';
import type { OverrideReport } from '../../../src/lib/protocol/agents.js';
import { isJsonObject } from '../../../src/lib/domain/json.js';
import type { Json } from '../../../src/lib/protocol/json.js';
import type { AgentSession, TurnRequest, TurnResult } from '../agent.js';
import { LeaseLost } from '../../store/lease-store.js';
import { unavailable } from '../../util/failures.js';
import { CANCEL_GRACE_MS, TurnWatch } from '../limits.js';
import { settlesWithin, unlessAborted } from '../../util/timeouts.js';
import { UpdateReader } from '../session-updates.js';
import { TurnEnding } from '../turn-ending.js';
import type { TownClient } from './client.js';

/** Some servers send the stream's headers only with its first event. */
const HEADERS_WAIT_MS = 1000;
/** Updates arrive on the event stream and can trail the prompt's response, so a turn ends once the stream is quiet. */
const QUIET_MS = 250;
const QUIET_WHILE_EXPECTING_MS = 2000;

const promptResult = z
  .object({
    stopReason: z.string().optional(),
    /** How many updates the turn had. If the agent reports this, we need not wait for the stream to go quiet. */
    _meta: z.object({ updateCount: z.number().optional() }).nullish().catch(null),
  })
  .nullable();

interface Stream {
  ready: Promise<unknown>;
  /** Resolves if the agent ends it cleanly. */
  ended: Promise<void>;
  close(): void;
}

export class TownSession implements AgentSession {
  #stream: Stream | null = null;
  /** Set during a turn. Updates that arrive between turns are dropped. */
  #onUpdate: ((update: Json | undefined) => void) | null = null;
  #watch: TurnWatch | null = null;
  readonly #client: TownClient;
  readonly #stallSeconds: number;

  constructor(
    client: TownClient,
    readonly id: string,
    readonly overrides: OverrideReport[],
    stallSeconds: number,
  ) {
    this.#client = client;
    this.#stallSeconds = stallSeconds;
  }

  async send(turn: TurnRequest): Promise<TurnResult> {
    const watch = (this.#watch = new TurnWatch(this.#client.name, this.#stallSeconds, turn));
    try {
      const stream = (this.#stream ??= this.#listen());
      await unlessAborted(stream.ready, watch.signal);
      const ending = new TurnEnding(this.#client.name, turn.emit);
      ending.check(await this.#play({ ...turn, emit: ending.emit }, stream, watch));
      return { messages: [] };
    } catch (error) {
      this.#stream?.close();
      throw error;
    } finally {
      this.#onUpdate = this.#watch = null;
      watch.stop();
    }
  }

  async close(): Promise<void> {
    this.#watch?.fail(unavailable(`The session with ${this.#client.name} was closed.`));
    this.#stream?.close();
  }

  /** Returns the agent's stop reason. */
  async #play(turn: TurnRequest, stream: Stream, watch: TurnWatch): Promise<string | undefined> {
    const { name } = this.#client;
    const reader = new UpdateReader(name);
    const received = { updates: 0, text: false, wake: () => {} };
    this.#onUpdate = (update) => {
      watch.resetStall();
      for (const event of reader.read(update)) {
        received.text ||= event.type === 'text';
        turn.emit(event);
      }
      received.updates++;
      received.wake();
    };

    const result = await this.#prompt(turn.text, stream, watch.signal);
    if (result?.stopReason === 'cancelled') throw unavailable(`${name} cancelled the turn itself.`);

    const expectedUpdates = result?._meta?.updateCount;
    while (expectedUpdates === undefined || received.updates < expectedUpdates) {
      const isExpectingMore = expectedUpdates !== undefined || !received.text;
      const next = new Promise<boolean>((resolve) => (received.wake = () => resolve(true)));
      const step = Promise.race([next, stream.ended.then(() => false)]);
      const settled = await unlessAborted(
        settlesWithin(step, isExpectingMore ? QUIET_WHILE_EXPECTING_MS : QUIET_MS),
        watch.signal,
      );
      if (settled && (await step)) continue;
      if (expectedUpdates === undefined) break;
      throw unavailable(
        `Only ${received.updates} of the ${expectedUpdates} updates that ${name} sent arrived.`,
      );
    }
    return result?.stopReason;
  }

  async #prompt(text: string, stream: Stream, signal: AbortSignal): Promise<z.infer<typeof promptResult>> {
    const post = new AbortController();
    // A prompt that has yet to leave must not, once another node has the run.
    signal.throwIfAborted();
    const onAbort = () => signal.reason instanceof LeaseLost && post.abort(signal.reason);
    signal.addEventListener('abort', onAbort);
    const params = { sessionId: this.id, prompt: [{ type: 'text', text }] };
    let answered = false;
    const answer = this.#client
      .call('session/prompt', params, promptResult, post.signal)
      .finally(() => (answered = true));
    // An agent may close the stream just before it responds. If it closes any earlier, text may be missing.
    const endedEarly = stream.ended.then(async () => {
      if (await settlesWithin(answer, QUIET_MS)) return answer;
      throw unavailable(`${this.#client.name} closed its event stream in the middle of the turn.`);
    });
    try {
      return await unlessAborted(Promise.race([answer, endedEarly]), signal);
    } catch (error) {
      this.#onUpdate = null;
      if (!answered && !(error instanceof LeaseLost)) {
        const cancelSent = this.#client.notify('session/cancel', { sessionId: this.id }, post.signal);
        await settlesWithin(Promise.allSettled([cancelSent, answer]), CANCEL_GRACE_MS);
      }
      throw error;
    } finally {
      // Node keeps a combined signal for as long as it has a listener, and with it the whole run.
      signal.removeEventListener('abort', onAbort);
      post.abort();
    }
  }

  #listen(): Stream {
    const closing = new AbortController();
    let open = () => {};
    const opened = new Promise<void>((resolve) => (open = resolve));
    const ended = this.#client.listen(this.id, closing.signal, {
      open,
      message: (message) => {
        if (!isJsonObject(message) || message.method !== 'session/update') return;
        const params = isJsonObject(message.params) ? message.params : {};
        if ((params.sessionId ?? this.id) === this.id) this.#onUpdate?.(params.update);
      },
    });
    const first = Promise.race([opened, ended]);
    const stream: Stream = {
      ready: settlesWithin(first, HEADERS_WAIT_MS).then((settled) => (settled ? first : undefined)),
      ended,
      close: () => {
        if (this.#stream === stream) this.#stream = null;
        closing.abort();
      },
    };
    ended.then(stream.close, stream.close);
    return stream;
  }
}
