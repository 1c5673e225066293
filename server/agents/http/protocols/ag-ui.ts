import { randomUUID } from 'node:crypto';
import {
  HttpAgent,
  type AgentStateMutation,
  type AgentSubscriber,
  type Interrupt,
  type Message,
  type ResumeEntry,
  type RunAgentParameters,
  type ToolMessage,
} from '@ag-ui/client';
import { z } from 'zod';
import { isJsonObject, parseJson, stringifyJson } from '../../../../src/lib/domain/json.js';
import { json } from '../../../../src/lib/protocol/common.js';
import type { Json } from '../../../../src/lib/protocol/json.js';
import { fromText, toText } from '../../../telemetry/content/values.js';
import { unavailable } from '../../../util/failures.js';
import { fromTyped, JSON_HINT, titleOf } from '../drivers.js';
import {
  inlineImage,
  lastState,
  sentHistory,
  valueAt,
  withFields,
  type EarlierTurn,
  type PlayTurn,
  type ProtocolTurn,
  type UserMessage,
} from './protocol.js';

const CARRIAGE_RETURN = 13;

/** The messages that followed the user's, and the state that the agent shares with its client. */
const savedState = z.object({ messages: z.array(z.custom<Message>()), shared: json });

function userMessage({ id, text, images }: UserMessage): Message {
  if (images.length === 0) return { id, role: 'user', content: text };
  const parts = images.map((image) => {
    const inline = inlineImage(image);
    const source = inline
      ? { type: 'data' as const, value: inline.data, mimeType: inline.mediaType }
      : { type: 'url' as const, value: image.url };
    return { type: 'image' as const, source };
  });
  return { id, role: 'user', content: [{ type: 'text', text }, ...parts] };
}

const answerMessages = ({ user, answer, state }: EarlierTurn): Message[] =>
  savedState.safeParse(state).data?.messages ?? [
    { id: `${user.id}-answer`, role: 'assistant', content: answer },
  ];

const afterUser = (messages: readonly Message[]) =>
  messages.slice(messages.findLastIndex(({ role }) => role === 'user') + 1);

function showResult({ output }: ProtocolTurn, result: Pick<ToolMessage, 'toolCallId' | 'content' | 'error'>) {
  const { toolCallId: id, content, error } = result;
  const value = typeof content === 'string' ? fromText(content) : (content as Json);
  output.tool({ id, output: value, status: error ? 'failed' : 'completed', error });
}

/** Shows what came only in a snapshot of the messages, and not as events. */
function showRest(turn: ProtocolTurn, messages: Message[], hasStreamedText: boolean): void {
  const { output } = turn;
  for (const message of messages) {
    if (message.role === 'tool' && output.call(message.toolCallId)?.status === 'running') {
      showResult(turn, message);
    }
    if (message.role !== 'assistant') continue;
    if (!hasStreamedText) output.text(message.content ?? '', message.id);
    for (const { id, function: call } of message.toolCalls ?? []) {
      if (!output.call(id)) output.tool({ id, name: call.name, input: fromText(call.arguments) });
    }
  }
}

interface RunEnding {
  finished: boolean;
  hasText: boolean;
  error?: unknown;
  interrupts: Interrupt[];
  /** The value of an interrupt as LangGraph's adapter sent them before AG-UI had its own. */
  customInterrupt?: Json;
}

function subscriberFor(turn: ProtocolTurn, ending: RunEnding): AgentSubscriber {
  const { output, wire, name } = turn;
  const runId = randomUUID();
  return {
    onTextMessageContentEvent({ event }) {
      // A sub-agent's words are its work, and not the answer.
      if (event.subagentRunId) return output.reasoning(event.delta, event.messageId);
      ending.hasText = true;
      output.text(event.delta, event.messageId);
    },
    onReasoningMessageContentEvent: ({ event }) => output.reasoning(event.delta, event.messageId),
    onToolCallStartEvent: ({ event }) => output.tool({ id: event.toolCallId, name: event.toolCallName }),
    onToolCallEndEvent: ({ event, toolCallArgs }) =>
      output.tool({ id: event.toolCallId, input: toolCallArgs as Json }),
    onToolCallResultEvent: ({ event }) => showResult(turn, event),
    onCustomEvent({ event }) {
      const value = (event.value ?? null) as Json;
      if (event.name === 'on_interrupt')
        ending.customInterrupt = typeof value === 'string' ? fromText(value) : value;
    },
    onRunFinishedEvent(finish) {
      ending.finished = true;
      for (const [index, used] of (finish.event.usage ?? []).entries()) {
        const { inputTokens, outputTokens, cachedInputTokens, reasoningTokens } = used;
        output.usage(`${runId} ${index}`, { inputTokens, outputTokens, cachedInputTokens, reasoningTokens });
      }
      if (finish.outcome === 'interrupt') ending.interrupts = finish.interrupts;
      if (finish.outcome === 'cancelled') ending.error ??= unavailable(`${name} cancelled the turn itself.`);
    },
    onRunErrorEvent({ event: { message, code } }) {
      ending.error ??= wire.reported(code ? `${message} (${code})` : message);
    },
    // Unless it is told to stop here, the client prints the error on the server's console.
    onRunFailed({ error }): AgentStateMutation {
      ending.error ??= error;
      return { stopPropagation: true };
    },
  };
}

async function answer({ drivers, output }: ProtocolTurn, interrupt: Interrupt): Promise<ResumeEntry> {
  const { id: interruptId, toolCallId, reason, message, responseSchema } = interrupt;
  const schema = (responseSchema ?? null) as Json;
  const call = toolCallId === undefined ? undefined : output.call(toolCallId);
  const approve = () => drivers.approve(call?.name ?? message ?? reason, call?.input ?? null, toolCallId);
  const resolved = (payload: Json) => ({ interruptId, status: 'resolved' as const, payload });
  if (valueAt(schema, 'type') === 'boolean') return resolved(await approve());
  const isApproval = schema ? valueAt(schema, 'properties.approved') : call || reason === 'confirmation';
  if (isApproval) return resolved({ approved: await approve() });
  if (valueAt(schema, 'type') === 'string') return resolved(await drivers.ask(message, null, null));
  const typed = await drivers.ask(message, schema && { responseSchema: schema }, JSON_HINT);
  const isNumber =
    /^(?:number|integer)$/.test(toText(valueAt(schema, 'type') ?? '')) && /^-?\d+(?:\.\d+)?$/.test(typed);
  return resolved(isNumber ? Number(typed) : fromTyped(typed));
}

/** What the next run needs to go on with the turn, or null if the turn is over. */
async function resumption(turn: ProtocolTurn, agent: HttpAgent, ending: RunEnding) {
  const { drivers, output, body = {} } = turn;
  const { interrupts, customInterrupt: value } = ending;
  if (interrupts.length > 0) {
    const resume: ResumeEntry[] = [];
    for (const interrupt of interrupts) resume.push(await answer(turn, interrupt));
    return { resume };
  }
  if (value !== undefined) {
    const typed = await drivers.ask(titleOf(value), typeof value === 'string' ? null : value, JSON_HINT);
    return { forwardedProps: { command: { resume: fromTyped(typed) } } };
  }
  // The setting's `tools` are the client's to run. The agent ran any other call, though it may not send the result.
  const declared = valueAt(body, 'tools');
  const names = Array.isArray(declared) ? declared.map((tool) => isJsonObject(tool) && tool.name) : [];
  const own = output.runningCalls().filter(({ name = '' }) => names.includes(name));
  for (const { id: toolCallId } of own) {
    const content = toText(await drivers.runTool(toolCallId));
    agent.addMessage({ id: randomUUID(), role: 'tool', toolCallId, content });
  }
  return own.length > 0 ? {} : null;
}

/** The client splits events only at line feeds, and Python's sse-starlette ends its lines with CRLF. */
function withLineFeeds(response: Response): Response {
  if (!response.body || !response.headers.get('content-type')?.includes('event-stream')) return response;
  const withoutReturns = new TransformStream<Uint8Array, Uint8Array>({
    transform: (bytes, stream) => stream.enqueue(bytes.filter((byte) => byte !== CARRIAGE_RETURN)),
  });
  return new Response(response.body.pipeThrough(withoutReturns), response);
}

export const play: PlayTurn = async (turn) => {
  const { wire, output } = turn;
  const earlier = sentHistory(turn).flatMap((it) => [userMessage(it.user), ...answerMessages(it)]);
  // The setting's state is where the conversation starts. After that it is the agent's to change.
  const { state: firstState = {}, ...fields } = isJsonObject(turn.body) ? turn.body : {};
  const agent = new HttpAgent({
    url: turn.url,
    threadId: turn.sessionId,
    initialMessages: [...earlier, userMessage(turn.user)],
    initialState: lastState(turn, savedState)?.shared ?? firstState,
    async fetch(url, init) {
      const body = stringifyJson(withFields(parseJson(init.body as string), fields));
      return withLineFeeds(await wire.fetch(url, { ...init, body }));
    },
  });
  for (let next: RunAgentParameters | null = {}; next;) {
    const ending: RunEnding = { finished: false, hasText: false, interrupts: [] };
    const { newMessages } = await agent
      .runAgent(next, subscriberFor(turn, ending))
      .catch((error: unknown) => {
        ending.error ??= error;
        return { newMessages: [] };
      });
    if (ending.error) throw ending.error;
    if (!ending.finished) throw wire.unreadable('did not finish an AG-UI run');
    const isNew = new Set(newMessages.map(({ id }) => id));
    showRest(
      turn,
      afterUser(agent.messages).filter(({ id }) => isNew.has(id)),
      ending.hasText,
    );
    next = await resumption(turn, agent, ending);
    if (next) turn.drivers.countResume();
  }
  for (const { id } of output.runningCalls()) output.tool({ id, status: 'completed' });
  return { messages: afterUser(agent.messages), shared: agent.state as Json } as unknown as Json;
};
