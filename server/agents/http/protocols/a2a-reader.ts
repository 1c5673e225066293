import {
  Role,
  TaskState,
  type Artifact,
  type Message,
  type Part,
  type StreamResponse,
  type Task,
  type TaskStatus,
} from '@a2a-js/sdk';
import { z } from 'zod';
import { stringifyJson } from '../../../../src/lib/domain/json.js';
import { json } from '../../../../src/lib/protocol/common.js';
import type { Json } from '../../../../src/lib/protocol/json.js';
import type { TurnOutput } from '../turn-output.js';

// A2A has no parts for tools, reasoning or usage. Google's ADK, and kagent which is built on it, mark them in metadata.

type Metadata = Record<string, unknown> | undefined;

const marked = (metadata: Metadata, key: string) => metadata?.[`adk_${key}`] ?? metadata?.[`kagent_${key}`];

const toolPart = z.object({
  id: z.string().nullish(),
  name: z.string(),
  args: json.optional(),
  response: json.optional(),
});
const count = z.number().optional();
const usageMetadata = z.object({
  promptTokenCount: count,
  cachedContentTokenCount: count,
  candidatesTokenCount: count,
  thoughtsTokenCount: count,
});

export const CONFIRMATION = 'adk_request_confirmation';
const PROGRESS_CHARS = 200;

export function toolPartOf(
  { content, metadata }: Part,
  type: 'function_call' | 'function_response',
): (z.infer<typeof toolPart> & { id: string }) | undefined {
  const found = content?.$case === 'data' && marked(metadata, 'type') === type;
  const tool = found ? toolPart.safeParse(content.value).data : undefined;
  return tool && { ...tool, id: tool.id ?? tool.name };
}

export const textIn = (parts: Part[]): string =>
  parts.map(({ content }) => (content?.$case === 'text' ? content.value : '')).join('');

const isUnderWay = (state: TaskState | undefined) =>
  state === TaskState.TASK_STATE_WORKING || state === TaskState.TASK_STATE_SUBMITTED;

/**
 * Reads the events of one turn. The answer is a task's artifacts and its last message. What it says while it works may
 * be progress or the answer itself, so that is held until the next event shows which.
 */
export class TaskReader {
  taskId = '';
  /** Undefined if the agent answered with a message, or has sent nothing. */
  status: TaskStatus | undefined;
  hasMessage = false;
  /** The cause of a failure, which ADK sends ahead of the status. */
  cause = '';
  #held: string[] = [];
  #hasArtifact = false;
  #streamed = '';
  #pieces = 0;
  readonly #messages = new Set<string>();
  readonly #artifacts: Map<string, string>;
  readonly #output: TurnOutput;

  /** `shown` holds the text of each artifact that an earlier turn of the same task has shown. */
  constructor(
    output: TurnOutput,
    public contextId: string,
    shown: Record<string, string>,
  ) {
    this.#output = output;
    this.#artifacts = new Map(Object.entries(shown));
  }

  get shown(): Record<string, string> {
    return Object.fromEntries(this.#artifacts);
  }

  get isUnderWay(): boolean {
    return isUnderWay(this.status?.state);
  }

  read({ payload }: StreamResponse): void {
    if (!payload) return;
    this.contextId = payload.value.contextId || this.contextId;
    if (payload.$case === 'task') return this.readTask(payload.value);
    if (payload.$case === 'message') {
      this.hasMessage = true;
      return this.#readMessage(payload.value, 'answer');
    }
    this.taskId = payload.value.taskId;
    const { metadata } = payload.value;
    if (payload.$case === 'statusUpdate') this.#readStatus(payload.value.status, metadata);
    else if (payload.value.artifact) this.#readArtifact(payload.value.artifact, payload.value.append);
    this.#readUsage(
      metadata,
      payload.$case === 'statusUpdate' ? payload.value.status?.message?.messageId : undefined,
    );
  }

  readTask({ id, history, artifacts, status }: Task): void {
    this.taskId = id;
    const recent = history.slice(history.findLastIndex(({ role }) => role === Role.ROLE_USER) + 1);
    for (const message of recent) {
      if (message.messageId !== status?.message?.messageId) this.#readMessage(message, 'working');
    }
    for (const artifact of artifacts) this.#readArtifact(artifact, false);
    this.#readStatus(status, undefined);
  }

  /** Call this when the task has stopped. Held text is the answer if nothing else was. */
  finish(): void {
    this.#release(this.#hasArtifact ? 'reasoning' : 'text');
  }

  #readStatus(status: TaskStatus | undefined, metadata: Metadata): void {
    this.status = status ?? this.status;
    const message = status?.message;
    if (!message) return;
    if (marked(metadata, 'error_code') ?? marked(message.metadata, 'error_code'))
      this.cause = textIn(message.parts);
    else if (status.state === TaskState.TASK_STATE_COMPLETED) this.#readMessage(message, 'answer');
    else if (!isUnderWay(status.state)) this.#readMessage(message, 'stopped');
    else this.#readMessage(message, marked(metadata, 'partial') === true ? 'partial' : 'working');
  }

  #readMessage(message: Message, phase: 'working' | 'partial' | 'answer' | 'stopped'): void {
    if (message.role === Role.ROLE_USER || (phase !== 'partial' && this.#messages.has(message.messageId)))
      return;
    if (message.messageId) this.#messages.add(message.messageId);
    const text = this.#readParts(message.parts, phase === 'answer');
    if (phase === 'partial') this.#write(text, 'partial');
    if (phase === 'answer' && text && ![...this.#artifacts.values()].includes(text))
      this.#answer(text, message.messageId);
    if (phase === 'working' && text && !this.#streamed.endsWith(text)) {
      this.#held.push(text);
      this.#output.notice(text.slice(0, PROGRESS_CHARS).toWellFormed());
    }
    this.#readTools(message.parts);
  }

  #readArtifact({ artifactId, parts }: Artifact, append: boolean): void {
    const text = this.#readParts(parts, true);
    const before = this.#artifacts.get(artifactId) ?? '';
    this.#artifacts.set(artifactId, append ? before + text : text);
    this.#hasArtifact ||= text !== '';
    if (before && append) this.#write(text, artifactId);
    else if (before && text.startsWith(before)) this.#write(text.slice(before.length), artifactId);
    else if (text) this.#answer(text, artifactId);
    this.#readTools(parts);
  }

  /** Shows a piece of the answer, unless it repeats what was streamed. What was held before it is progress. */
  #answer(text: string, id: string): void {
    const joined = this.#held.join('').trim();
    if (joined === text.trim()) this.#held = [];
    else if (this.#held.at(-1)?.trim() === text.trim()) this.#held.pop();
    this.#release('reasoning');
    if (!this.#streamed.endsWith(text)) this.#write(text, id);
  }

  #write(text: string, id: string): void {
    this.#streamed += text;
    this.#output.text(text, `${this.#pieces} ${id}`);
  }

  #release(as: 'text' | 'reasoning'): void {
    const held = this.#held.splice(0);
    if (held.length === 0) return;
    // Tokens bring their own spaces, and whole sentences do not.
    const text = held.join(held.some((piece) => /^\s|\s$/.test(piece)) ? '' : '\n\n');
    this.#output[as](text, `held ${++this.#pieces}`);
    this.#output.notice(null);
  }

  /** Shows the reasoning among some parts, and returns their text. */
  #readParts(parts: Part[], withData: boolean): string {
    let text = '';
    for (const { content, metadata } of parts) {
      if (content?.$case === 'text' && marked(metadata, 'thought')) this.#output.reasoning(content.value);
      else if (content?.$case === 'text') text += content.value;
      else if (content?.$case !== 'data')
        this.#output.warn('The agent also sent a file, which is not shown.');
      else if (withData && !marked(metadata, 'type')) text += stringifyJson(content.value as Json);
    }
    return text;
  }

  #readTools(parts: Part[]): void {
    for (const part of parts) {
      const [call, result] = [toolPartOf(part, 'function_call'), toolPartOf(part, 'function_response')];
      if (call && call.name !== CONFIRMATION && !this.#output.call(call.id)) {
        this.#release('text');
        this.#streamed = '';
        this.#pieces++;
        this.#output.tool({ id: call.id, name: call.name, input: call.args });
      }
      if (result && result.name !== CONFIRMATION) {
        this.#output.tool({ id: result.id, name: result.name, output: result.response, status: 'completed' });
      }
    }
  }

  #readUsage(metadata: Metadata, messageId: string | undefined): void {
    const usage = usageMetadata.safeParse(marked(metadata, 'usage_metadata')).data;
    // The events that end a task repeat the usage of its last call.
    if (!usage || !messageId || !this.isUnderWay || marked(metadata, 'partial') === true) return;
    const { candidatesTokenCount: answered, thoughtsTokenCount: thought } = usage;
    this.#output.usage(messageId, {
      inputTokens: usage.promptTokenCount,
      cachedInputTokens: usage.cachedContentTokenCount,
      outputTokens: answered === undefined ? undefined : answered + (thought ?? 0),
      reasoningTokens: thought,
    });
  }
}
