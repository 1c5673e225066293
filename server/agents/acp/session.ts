import { setTimeout as sleep } from 'node:timers/promises';
import type { RequestPermissionRequest, RequestPermissionResponse } from '@agentclientprotocol/sdk';
import { z } from 'zod';
import type { OverrideReport } from '../../../src/lib/protocol/agents.js';
import type { ImagePart, Usage } from '../../../src/lib/protocol/conversation.js';
import type { Json } from '../../../src/lib/protocol/json.js';
import type { AcpAgentSetting } from './setting.js';
import type { AgentSession, TurnRequest, TurnResult } from '../agent.js';
import { LeaseLost } from '../../store/lease-store.js';
import { unavailable } from '../../util/failures.js';
import { AGENT_STALL_SECONDS, CANCEL_GRACE_MS, TurnWatch } from '../limits.js';
import { settlesWithin, unlessAborted } from '../../util/timeouts.js';
import { UpdateReader } from '../session-updates.js';
import { TurnEnding } from '../turn-ending.js';
import { inlineImage } from '../../telemetry/content/images.js';
import type { OpenedSession } from './handshake.js';
import type { AcpConnection } from './connection.js';
import { presetOf } from './presets.js';

/** Agents export telemetry in batches and not all flush on exit, so closing waits this long after a turn. */
const TELEMETRY_FLUSH_MS = 1500;

const count = z.number().min(0);
const reportedUsage = z.object({
  totalTokens: count,
  inputTokens: count,
  outputTokens: count,
  thoughtTokens: count.nullish(),
  cachedReadTokens: count.nullish(),
  cachedWriteTokens: count.nullish(),
});
const promptResult = z.object({ stopReason: z.string(), usage: reportedUsage.nullish().catch(null) });

/** Agents disagree on whether the input and output counts include thoughts and cached tokens. The total shows which. */
function toUsage(usage: z.infer<typeof reportedUsage>): Usage {
  const uncounted = Math.max(0, usage.totalTokens - usage.inputTokens - usage.outputTokens);
  const thoughts = (usage.thoughtTokens ?? 0) <= uncounted ? (usage.thoughtTokens ?? 0) : 0;
  return {
    inputTokens: usage.inputTokens + uncounted - thoughts,
    outputTokens: usage.outputTokens + thoughts,
    cachedInputTokens: usage.cachedReadTokens ?? null,
    cacheWriteTokens: usage.cachedWriteTokens ?? null,
    reasoningTokens: usage.thoughtTokens ?? null,
  };
}

function imageBlock(image: ImagePart): object {
  const inline = inlineImage(image);
  if (inline) return { type: 'image', mimeType: inline.mediaType, data: inline.base64 };
  return { type: 'resource_link', name: 'image', uri: image.url };
}

export interface ConnectedSession {
  connection: AcpConnection;
  opened: OpenedSession;
  exportsTelemetry: boolean;
}

export class AcpSession implements AgentSession {
  readonly id: string;
  readonly overrides: OverrideReport[];
  #connected: ConnectedSession;
  #flushedAt = 0;
  readonly #setting: AcpAgentSetting;
  readonly #reconnect: (signal: AbortSignal) => Promise<ConnectedSession>;

  /** `reconnect` starts the agent again and loads this session. */
  constructor(
    setting: AcpAgentSetting,
    connected: ConnectedSession,
    reconnect: (signal: AbortSignal) => Promise<ConnectedSession>,
  ) {
    this.#setting = setting;
    this.#reconnect = reconnect;
    this.#connected = connected;
    this.id = connected.opened.id;
    this.overrides = connected.opened.reports;
  }

  async send(turn: TurnRequest): Promise<TurnResult> {
    if (this.#connected.connection.lost) {
      await this.#connected.connection.close();
      this.#connected = await this.#reconnect(turn.signal);
    }
    const { connection, exportsTelemetry } = this.#connected;
    const watch = new TurnWatch(connection.name, this.#setting.stallSeconds ?? AGENT_STALL_SECONDS, turn);
    const reader = new UpdateReader(connection.name, presetOf(this.#setting)?.nameInCallId);
    const ending = new TurnEnding(connection.name, turn.emit);
    const read = (update: unknown) => {
      if (watch.signal.aborted) return;
      watch.resetStall();
      try {
        reader.read(update).forEach(ending.emit);
      } catch (error) {
        watch.fail(error);
      }
    };
    connection.listener = {
      update: (sessionId, update) => sessionId === this.id && read(update),
      permission: (request) => {
        read(reader.updateFromPermission(request.toolCall));
        return this.#answerPermission(request, turn, watch).catch(() => null);
      },
    };
    try {
      ending.check(await this.#prompt(turn, watch.signal));
      return { messages: [] };
    } finally {
      connection.listener = null;
      watch.stop();
      if (exportsTelemetry) this.#flushedAt = Date.now() + TELEMETRY_FLUSH_MS;
    }
  }

  async close(): Promise<void> {
    const { connection } = this.#connected;
    if (!connection.lost) await sleep(Math.max(0, this.#flushedAt - Date.now()));
    await connection.close();
  }

  /** Returns the agent's stop reason. */
  async #prompt({ text, images, emit }: TurnRequest, signal: AbortSignal): Promise<string> {
    const { connection, opened } = this.#connected;
    signal.throwIfAborted();
    const prompt = [
      { type: 'text', text },
      ...(opened.capabilities.takesImages ? images.map(imageBlock) : []),
    ];
    const answer = connection.request('session/prompt', { sessionId: this.id, prompt }, promptResult);
    const { stopReason, usage } = await unlessAborted(answer, signal).catch(async (error: unknown) => {
      const stopped =
        !signal.aborted ||
        (!(error instanceof LeaseLost) &&
          (await settlesWithin(Promise.allSettled([connection.cancel(this.id), answer]), CANCEL_GRACE_MS)));
      // An agent that ignores the cancel would keep running tools, and its output would leak into the next turn.
      if (!stopped || connection.lost) void connection.close();
      throw error;
    });
    if (usage && !presetOf(this.#setting)?.partialUsage) emit({ type: 'usage', usage: toUsage(usage) });
    if (stopReason === 'cancelled') throw unavailable(`${connection.name} cancelled the turn itself.`);
    return stopReason;
  }

  async #answerPermission(
    { toolCall, options }: RequestPermissionRequest,
    turn: TurnRequest,
    watch: TurnWatch,
  ): Promise<RequestPermissionResponse> {
    watch.signal.throwIfAborted();
    const policy = this.#setting.permissions ?? 'ask';
    // A policy never picks "always", which the agent would save for other sessions. If there is no "once" option, a
    // person decides.
    const byPolicy = options.find(({ kind }) => kind === `${policy}_once`)?.optionId;
    const ask = () =>
      turn.ask({
        kind: 'permission',
        title: toolCall.title ?? 'Run a tool',
        input: (toolCall.rawInput ?? toolCall.content ?? null) as Json,
        options: options.map(({ optionId, name, kind }) => ({ id: optionId, name, kind })),
      });
    return { outcome: { outcome: 'selected', optionId: byPolicy ?? (await watch.pauseDuring(ask)) } };
  }
}
