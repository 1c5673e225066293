import { stringifyJson } from '../../../../src/lib/domain/json.js';
import type { Usage } from '../../../../src/lib/protocol/conversation.js';
import type { Json, JsonObject } from '../../../../src/lib/protocol/json.js';
import { readProviderUsage } from '../../../telemetry/content/usage.js';
import { asList } from '../../../telemetry/content/values.js';
import { textOf } from '../../otlp/decode/json-values.js';
import type { Format } from '../reading.js';
import { AgentLog, type LoggedSession } from './agent-log.js';
import { derivedId, objectIn } from './fields.js';
import { isMessageItem, readEntries } from './message-items.js';

// Reads the rollout files in ~/.codex/sessions. Their `response_item` lines are what the model was sent and said.
// `event_msg` lines repeat those for the screen, and add the token counts.

const NOT_TYPED = 'Text that Codex added for the model';
const LINE_TYPES = ['session_meta', 'turn_context', 'response_item', 'event_msg', 'compacted'];
const ADDED_TEXT =
  /^\s*(?:<\/?(?:environment_context|user_instructions|user_shell_command|turn_aborted|subagent_notification|skill|image)\b|# AGENTS\.md instructions)/;

/** Codex's editors put open files and selections above this heading, and what was typed below it. */
const REQUEST_HEADING = /^## My request for Codex:/m;

class CodexLog extends AgentLog {
  #session: LoggedSession | undefined;
  /** Counts the model's calls, so that the items of each make one answer. */
  #call = 0;
  #lastTotal = '';
  /** Older releases log a call's counts before its items. */
  #earlyUsage: Usage | undefined;

  read(line: JsonObject): void {
    const payload = objectIn(line.payload);
    if (line.type === 'session_meta') return this.#begin(payload);
    const session = (this.#session ??= this.session(`codex-${derivedId(6, line)}`));
    if (line.type === 'turn_context') session.context.model = textOf(payload.model) || undefined;
    else if (line.type === 'response_item' && isMessageItem(payload))
      this.#addItem(session, payload, line.timestamp);
    else if (payload.type === 'token_count') this.#addUsage(session, objectIn(payload.info));
    else if (payload.type === 'thread_rolled_back')
      this.reading.warnOnce('The user took back some turns here. They were imported with the others.');
    else this.reading.findings.leaveOut("Lines of Codex's bookkeeping, which hold no new message");
  }

  #begin(meta: JsonObject): void {
    this.#session = this.session(textOf(meta.id) || `codex-${derivedId(6, meta)}`);
    this.#lastTotal = '';
    this.#earlyUsage = undefined;
    this.#session.context = {
      setup: { instructions: objectIn(meta.base_instructions).text ?? meta.instructions ?? null },
      attributes: { 'metadata.cwd': meta.cwd, 'service.version': meta.cli_version },
    };
  }

  /** Codex sends its context in the user's name. Newer releases say which parts the user typed. */
  #typed(item: JsonObject): Json[] {
    const kinds = asList(objectIn(item.internal_chat_message_metadata_passthrough).content_item_kinds).map(
      textOf,
    );
    const parts = asList(item.content);
    const typed = parts.filter((part, at) => {
      const text = textOf(typeof part === 'string' ? part : objectIn(part).text);
      const kind = (text && kinds[at]) || 'unknown';
      return !ADDED_TEXT.test(text) && (kind === 'unknown' || kind.startsWith('user.'));
    });
    this.reading.findings.leaveOut(NOT_TYPED, parts.length - typed.length);
    return typed.map((part) => {
      const text = textOf(objectIn(part).text);
      const heading = REQUEST_HEADING.exec(text);
      if (!heading) return part;
      this.reading.findings.leaveOut(NOT_TYPED);
      return { ...objectIn(part), text: text.slice(heading.index + heading[0].length).trim() };
    });
  }

  #addItem(session: LoggedSession, payload: JsonObject, timestamp: Json = null): void {
    const item: JsonObject = { ...payload, timestamp };
    if (item.role === 'user') item.content = this.#typed(item);
    if (item.role === 'user' && asList(item.content).length === 0) return;
    if (item.type === 'local_shell_call' || item.type === 'web_search_call')
      Object.assign(item, {
        type: 'function_call',
        name: item.type.replace('_call', ''),
        arguments: item.action,
      });
    for (const entry of readEntries([item], this.reading)) {
      if (entry.message.role !== 'assistant') {
        this.#call++;
        this.add(session, entry);
        continue;
      }
      this.addToAnswer(session, { ...entry, usage: this.#earlyUsage }, String(this.#call));
      this.#earlyUsage = undefined;
    }
  }

  #addUsage(session: LoggedSession, info: JsonObject): void {
    // The last counts are logged again whenever the rate limits change.
    const total = stringifyJson(info.total_token_usage ?? null);
    if (!info.last_token_usage || total === this.#lastTotal) return;
    this.#lastTotal = total;
    const counts = objectIn(info.last_token_usage);
    const usage = readProviderUsage({ ...counts, reasoning_tokens: counts.reasoning_output_tokens ?? null });
    if (session.answer && !session.answer.entry.usage) session.answer.entry.usage = usage;
    else this.#earlyUsage = usage;
    this.#call++;
  }
}

export const codex: Format = {
  name: 'Codex log',
  matches: (line) => 'payload' in line && LINE_TYPES.includes(textOf(line.type)),
  read: (line, reading) => reading.gatherer(CodexLog).read(line),
};

/** Codex's other lines. Each release adds kinds, so this is tried after every other format. */
export const codexBookkeeping: Format = {
  matches: (line) => 'payload' in line && 'timestamp' in line && typeof line.type === 'string',
  read: (_line, { findings }) => findings.leaveOut("Lines of Codex's bookkeeping, which hold no new message"),
};
