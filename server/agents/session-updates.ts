import { z } from 'zod';
import { json } from '../../src/lib/protocol/common.js';
import { isJsonObject } from '../../src/lib/domain/json.js';
import type { Json } from '../../src/lib/protocol/json.js';
import { validate } from '../util/validate.js';
import type { AgentEvent, ToolUpdate } from './agent.js';
import { fromText, toText } from '../telemetry/content/values.js';

const tokens = z.number().min(0).nullish().catch(null);
const tokenUsage = z.object({ inputTokens: tokens, cachedInputTokens: tokens, outputTokens: tokens });

const chunk = z.object({
  content: z.object({ type: z.string(), text: z.string().optional() }).nullish(),
  _meta: z.object({ tokenUsage: tokenUsage.nullish().catch(null) }).nullish(),
});

const namedTool = z.object({ toolName: z.string().optional() });
const toolChange = z.object({
  sessionUpdate: z.string(),
  toolCallId: z.string(),
  name: z.string().nullish(),
  title: z.string().nullish(),
  status: z.string().nullish(),
  rawInput: json.optional(),
  rawOutput: json.optional(),
  content: json.optional(),
  error: json.optional(),
  _meta: namedTool.extend({ claudeCode: namedTool.optional() }).nullish().catch(null),
});

const plan = z.object({ entries: z.array(z.object({ content: z.string(), status: z.string() })) });

function textOfBlock(block: Json): string | null {
  if (!isJsonObject(block)) return null;
  if (block.type === 'content') return textOfBlock(block.content ?? null);
  return block.type === 'text' && typeof block.text === 'string' ? block.text : null;
}

/** Converts text blocks to their text, parsed if it is JSON. Other content, such as a diff, is returned as it is. */
function outputOfContent(content: Json | undefined): Json | undefined {
  if (!Array.isArray(content)) return content ?? undefined;
  if (content.length === 0) return undefined;
  const texts = content.map(textOfBlock);
  if (texts.includes(null)) return content;
  return fromText(texts.join('\n'));
}

function statusOf({ status, sessionUpdate }: z.infer<typeof toolChange>): ToolUpdate['status'] {
  if (status === 'completed' || status === 'failed') return status;
  if (sessionUpdate === 'tool_output') return 'completed';
  return status ? 'running' : undefined;
}

/** Reads one turn's `session/update` notifications, which have the same format for Town and ACP agents. */
export class UpdateReader {
  /** Ids of calls that have a name. Later updates retitle a call ("Writing a.txt"), and we keep the first name. */
  readonly #named = new Set<string>();
  readonly #hasInput = new Set<string>();
  readonly #hasRawOutput = new Set<string>();
  readonly #failed = new Set<string>();
  readonly #agentName: string;
  readonly #nameInCallId: RegExp | undefined;

  constructor(agentName: string, nameInCallId?: RegExp) {
    this.#agentName = agentName;
    this.#nameInCallId = nameInCallId;
  }

  /** Ignores updates that say nothing about the turn. Throws if any other update is malformed. */
  read(update: unknown): AgentEvent[] {
    const what = `${this.#agentName} sent an update that makes no sense`;
    const { sessionUpdate } = validate(z.object({ sessionUpdate: z.string() }), update, what);
    switch (sessionUpdate) {
      case 'agent_message_chunk':
        return chunkEvents('text', validate(chunk, update, what));
      case 'agent_thought_chunk':
        return chunkEvents('reasoning', validate(chunk, update, what));
      case 'plan':
        return [{ type: 'plan', entries: validate(plan, update, what).entries }];
      case 'tool_call':
      case 'tool_call_update':
      case 'tool_output':
        return [{ type: 'tool', update: this.#toolUpdate(validate(toolChange, update, what)) }];
      default:
        return [];
    }
  }

  /** Turns a permission request's call into an update. opencode puts a diff where the call's own input was. */
  updateFromPermission(toolCall: { toolCallId: string }): object {
    const keepInput = this.#hasInput.has(toolCall.toolCallId) && { rawInput: undefined };
    return { ...toolCall, ...keepInput, sessionUpdate: 'tool_call_update' };
  }

  #toolUpdate(change: z.infer<typeof toolChange>): ToolUpdate {
    const id = change.toolCallId;
    const update: ToolUpdate = { id };
    const given =
      change.name ??
      change._meta?.toolName ??
      change._meta?.claudeCode?.toolName ??
      this.#nameInCallId?.exec(id)?.[0];
    const name = given ?? (this.#named.has(id) ? null : change.title);
    if (name) {
      update.name = name;
      this.#named.add(id);
    }
    if (change.rawInput != null) update.input = change.rawInput;
    if (Object.keys(change.rawInput ?? {}).length > 0) this.#hasInput.add(id);

    if (change.rawOutput != null) this.#hasRawOutput.add(id);
    const output =
      change.rawOutput ?? (this.#hasRawOutput.has(id) ? undefined : outputOfContent(change.content));
    if (output !== undefined) update.output = output;

    const status = statusOf(change);
    if (status && !this.#failed.has(id)) update.status = status;
    if (status === 'failed') {
      this.#failed.add(id);
      update.error = toText(
        change.error ?? (isJsonObject(output) ? output.error : null) ?? output ?? 'The tool failed.',
      );
    }
    return update;
  }
}

function chunkEvents(type: 'text' | 'reasoning', { content, _meta }: z.infer<typeof chunk>): AgentEvent[] {
  const events: AgentEvent[] = [];
  if (content?.type === 'text' && content.text) events.push({ type, text: content.text });
  if (_meta?.tokenUsage) {
    const { inputTokens = null, cachedInputTokens = null, outputTokens = null } = _meta.tokenUsage;
    const usage = {
      inputTokens,
      cachedInputTokens,
      outputTokens,
      cacheWriteTokens: null,
      reasoningTokens: null,
    };
    events.push({ type: 'usage', usage });
  }
  return events;
}
