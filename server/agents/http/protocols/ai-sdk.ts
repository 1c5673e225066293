import { randomUUID } from 'node:crypto';
import {
  DefaultChatTransport,
  getToolName,
  isToolUIPart,
  readUIMessageStream,
  type UIMessage,
  type UIMessageChunk,
} from 'ai';
import { z } from 'zod';
import { CALL_REJECTED } from '../../../../src/lib/domain/tool-failures.js';
import type { Json } from '../../../../src/lib/protocol/json.js';
import { unavailable } from '../../../util/failures.js';
import {
  CUT_SHORT,
  mediaTypeOf,
  sentHistory,
  withFields,
  type EarlierTurn,
  type PlayTurn,
  type ProtocolTurn,
  type UserMessage,
} from './protocol.js';

/** The assistant's message goes back as `useChat` would send it, with the signatures that providers expect. */
const savedState = z.object({ message: z.custom<UIMessage>((value) => value !== undefined) });

const userMessage = ({ id, text, images }: UserMessage): UIMessage => ({
  id,
  role: 'user',
  parts: [
    ...images.map((image) => ({ type: 'file' as const, url: image.url, mediaType: mediaTypeOf(image) })),
    ...(text ? [{ type: 'text' as const, text }] : []),
  ],
});

const answerMessage = ({ user, answer, state }: EarlierTurn): UIMessage =>
  savedState.safeParse(state).data?.message ?? {
    id: `${user.id}-answer`,
    role: 'assistant',
    parts: [{ type: 'text', text: answer }],
  };

function show({ output, wire, name }: ProtocolTurn, chunk: UIMessageChunk, step: string): void {
  switch (chunk.type) {
    case 'text-delta':
      return output.text(chunk.delta, `${step} ${chunk.id}`);
    case 'reasoning-delta':
      return output.reasoning(chunk.delta, `${step} ${chunk.id}`);
    case 'tool-input-start':
      return output.tool({ id: chunk.toolCallId, name: chunk.toolName });
    case 'tool-input-available':
      return output.tool({ id: chunk.toolCallId, name: chunk.toolName, input: chunk.input as Json });
    case 'tool-input-error': {
      const { toolCallId: id, toolName, input, errorText: error } = chunk;
      return output.tool({ id, name: toolName, input: input as Json, status: 'failed', error });
    }
    case 'tool-output-available': {
      const status = chunk.preliminary ? 'running' : 'completed';
      return output.tool({ id: chunk.toolCallId, output: chunk.output as Json, status });
    }
    case 'tool-output-error':
      return output.tool({ id: chunk.toolCallId, status: 'failed', error: chunk.errorText });
    case 'tool-output-denied':
      return output.tool({ id: chunk.toolCallId, status: 'failed', error: CALL_REJECTED });
    case 'file':
      return output.warn('The agent also sent a file, which is not shown.');
    case 'finish':
      return chunk.finishReason === 'length' ? output.warn(CUT_SHORT) : undefined;
    case 'abort':
      throw unavailable(`${name} cancelled the turn itself.`);
    case 'error':
      throw wire.reported(chunk.errorText);
  }
}

/** The SDK copies the whole message for every chunk that it reads, so the deltas are joined first. */
function keep(chunks: UIMessageChunk[], chunk: UIMessageChunk): void {
  const last = chunks.at(-1);
  if (chunk.type === 'tool-input-delta') return;
  if ('delta' in chunk && last?.type === chunk.type && last.id === chunk.id && !chunk.providerMetadata) {
    last.delta += chunk.delta;
  } else chunks.push({ ...chunk });
}

/** Shows one reply as it streams, and returns the assistant's message with that reply added. */
async function read(turn: ProtocolTurn, reply: ReadableStream<UIMessageChunk>, before: UIMessage) {
  const chunks: UIMessageChunk[] = [];
  let step = randomUUID();
  for await (const chunk of reply) {
    if (chunk.type === 'start-step') step = randomUUID();
    show(turn, chunk, step);
    keep(chunks, chunk);
  }
  if (chunks.length === 0) throw turn.wire.unreadable('sent a reply that is not an AI SDK UI message stream');
  if (!turn.wire.sawDone && !chunks.some(({ type }) => type === 'finish')) {
    throw turn.wire.unreadable('ended its stream in the middle of the answer');
  }
  const stream = new ReadableStream<UIMessageChunk>({
    start(controller) {
      for (const chunk of chunks) controller.enqueue(chunk);
      controller.close();
    },
  });
  let message = before;
  for await (message of readUIMessageStream({ message: before, stream, terminateOnError: true }));
  return message;
}

/** Answers the approvals and the client-side tools that a message waits for. Null if it waits for none. */
async function answered({ drivers }: ProtocolTurn, message: UIMessage): Promise<UIMessage | null> {
  const parts = [...message.parts];
  for (const [index, part] of parts.entries()) {
    if (!isToolUIPart(part)) continue;
    if (part.state === 'approval-requested') {
      const approved = await drivers.approve(getToolName(part), part.input as Json, part.toolCallId);
      parts[index] = { ...part, state: 'approval-responded', approval: { ...part.approval, approved } };
    } else if (part.state === 'input-available' && !part.providerExecuted) {
      parts[index] = { ...part, state: 'output-available', output: await drivers.runTool(part.toolCallId) };
    }
  }
  return parts.some((part, index) => part !== message.parts[index]) ? { ...message, parts } : null;
}

export const play: PlayTurn = async (turn) => {
  const isLastOnly = turn.setting.history === 'last';
  const transport = new DefaultChatTransport({
    api: turn.url,
    fetch: turn.wire.fetch,
    prepareSendMessagesRequest({ id, messages, trigger, messageId }) {
      // Routes that store their chats take the new message as `message`, as the SDK's guide does.
      const sent = isLastOnly ? { message: messages.at(-1), messages: messages.slice(-1) } : { messages };
      return { body: withFields({ id, ...sent, trigger, messageId }, turn.body) };
    },
  });
  const earlier = sentHistory(turn).flatMap((it) => [userMessage(it.user), answerMessage(it)]);
  const messages = [...earlier, userMessage(turn.user)];
  for (let resumed: UIMessage | undefined; ; turn.drivers.countResume()) {
    const reply = await transport.sendMessages({
      chatId: turn.sessionId,
      trigger: 'submit-message',
      messages: resumed ? [...messages, resumed] : messages,
      messageId: resumed?.id,
      abortSignal: turn.signal,
    });
    const message = await read(turn, reply, resumed ?? { id: randomUUID(), role: 'assistant', parts: [] });
    const next = await answered(turn, message);
    if (!next) return message.parts.length > 0 ? ({ message } as unknown as Json) : undefined;
    resumed = next;
  }
};
