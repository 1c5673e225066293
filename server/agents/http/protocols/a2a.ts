import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { Role, TaskState, type AgentCard, type Part, type SendMessageRequest } from '@a2a-js/sdk';
import {
  ClientFactory,
  DefaultAgentCardResolver,
  JsonRpcTransportFactory,
  RestTransportFactory,
  type Client,
} from '@a2a-js/sdk/client';
import { z } from 'zod';
import { json } from '../../../../src/lib/protocol/common.js';
import type { Json } from '../../../../src/lib/protocol/json.js';
import { isJsonObject } from '../../../../src/lib/domain/json.js';
import { unavailable } from '../../../util/failures.js';
import { ArmFailure } from '../../failures.js';
import { RefusedRequest, type Wire } from '../wire.js';
import { CONFIRMATION, TaskReader, textIn, toolPartOf } from './a2a-reader.js';
import {
  inlineImage,
  lastState,
  withFields,
  type PlayTurn,
  type ProtocolTurn,
  type UserMessage,
} from './protocol.js';

const POLL_MS = 500;
const INTERNAL_ERROR = -32603;
const CARD_PATH = '.well-known/agent-card.json';
/** Servers that speak version 0.3 are still common. */
const legacyCompat = { enabled: true };

const savedState = z.object({
  contextId: z.string(),
  /** Set if the turn ended with a task that needs input, which the next message gives. */
  waiting: z.object({ taskId: z.string(), shown: z.record(z.string(), z.string()) }).optional(),
});
const confirmation = z.object({
  originalFunctionCall: z.object({ id: z.string().optional(), name: z.string(), args: json.default(null) }),
});

const part = (content: Part['content'], more: Partial<Part> = {}): Part => ({
  content,
  metadata: undefined,
  filename: '',
  mediaType: '',
  ...more,
});

const userParts = ({ text, images }: Omit<UserMessage, 'id'>): Part[] => [
  part({ $case: 'text', value: text }),
  ...images.map((image) => {
    const inline = inlineImage(image);
    return inline
      ? part({ $case: 'raw', value: Buffer.from(inline.data, 'base64') }, { mediaType: inline.mediaType })
      : part({ $case: 'url', value: image.url }, { mediaType: image.mediaType ?? '' });
  }),
];

function cardAddresses(address: string): URL[] {
  const url = new URL(address);
  if (url.pathname.endsWith('.json')) return [url];
  const base = url.pathname.replace(/\/?$/, '/');
  const paths = new Set([base + CARD_PATH, `/${CARD_PATH}`, `${base}.well-known/agent.json`]);
  return [...paths].map((path) => new URL(url.origin + path + url.search));
}

/**
 * A card often names an address that only its own machine can reach, a default port, or production. So it gives the path,
 * and the setting gives the server.
 */
async function findCard({ url, name, wire }: ProtocolTurn): Promise<AgentCard> {
  const resolver = new DefaultAgentCardResolver({ fetchImpl: wire.fetch, legacyCompat });
  for (const address of cardAddresses(url)) {
    const card = await resolver.resolve(address.href, '').catch((error: unknown) => {
      if (!(error instanceof RefusedRequest) || ![404, 405].includes(error.status)) throw error;
    });
    if (!card) continue;
    if (!Array.isArray(card.supportedInterfaces))
      throw wire.unreadable('sent a reply that is not an agent card');
    const supportedInterfaces = card.supportedInterfaces.map((it) => {
      const { pathname, origin } = new URL(it.url, address);
      const isBehindProxy = origin !== address.origin && pathname === '/';
      const path = isBehindProxy ? address.pathname.replace(/(?:\.well-known\/)?[^/]*$/, '') : pathname;
      return { ...it, url: address.origin + path + address.search };
    });
    return { ...card, supportedInterfaces };
  }
  throw unavailable(`${name} has no agent card at ${CARD_PATH}. Set its url to the card's own address.`);
}

function clientOf(card: AgentCard, wire: Wire): Promise<Client> {
  const options = { fetchImpl: wire.fetch, legacyCompat };
  const transports = [new JsonRpcTransportFactory(options), new RestTransportFactory(options)];
  return new ClientFactory({ transports }).createFromAgentCard(card);
}

/** Finds the agent's JSON-RPC error in what the client threw. Anything else is left to be explained. */
function asReported({ wire }: ProtocolTurn, error: unknown): unknown {
  const reported = [error, error instanceof Error && error.cause].find(
    (it): it is Error & { envelopeCode: unknown } => it instanceof Error && 'envelopeCode' in it,
  );
  if (!reported) return error;
  // Only an internal error comes from the agent's own code. The others refuse the request.
  if (reported.envelopeCode === INTERNAL_ERROR) return wire.reported(reported.message);
  return unavailable(wire.reported(reported.message, 'refused the message').message);
}

/** Sends one message, and reads until its task has stopped. */
async function send(turn: ProtocolTurn, card: AgentCard, reader: TaskReader, parts: Part[], taskId: string) {
  const { wire, signal } = turn;
  const message = {
    ...{ messageId: randomUUID(), contextId: reader.contextId, taskId, role: Role.ROLE_USER, parts },
    ...{ metadata: undefined, extensions: [], referenceTaskIds: [] },
  };
  const request: SendMessageRequest = { tenant: '', message, configuration: undefined, metadata: undefined };
  reader.status = undefined;
  for await (const event of (await clientOf(card, wire)).sendMessageStream(withFields(request, turn.body))) {
    reader.read(event);
  }
  // An answer that the task is still working does not count as progress.
  const poller = reader.isUnderWay && (await clientOf(card, wire.with({ onData() {} })));
  while (poller && reader.isUnderWay) {
    await sleep(POLL_MS, undefined, { signal });
    reader.readTask(await poller.getTask({ tenant: '', id: reader.taskId }));
  }
  reader.finish();
}

function checkEnding({ name, wire }: ProtocolTurn, { status, hasMessage, cause }: TaskReader): void {
  const said = textIn(status?.message?.parts ?? []);
  switch (status?.state) {
    case TaskState.TASK_STATE_COMPLETED:
    case TaskState.TASK_STATE_INPUT_REQUIRED:
      return;
    case TaskState.TASK_STATE_FAILED:
      throw wire.reported(cause || said);
    case TaskState.TASK_STATE_REJECTED:
      throw new ArmFailure(`${name} rejected the task. ${wire.quote(said)}`.trim());
    case TaskState.TASK_STATE_CANCELED:
      throw unavailable(`${name} cancelled the turn itself.`);
    case TaskState.TASK_STATE_AUTH_REQUIRED:
      throw unavailable(`${name} needs credentials, which its headers must give. ${wire.quote(said)}`.trim());
    default:
      if (!hasMessage) throw wire.unreadable('sent neither a message nor a finished task');
  }
}

/** ADK asks for a confirmation, or for the result of a long-running tool, as a function call. */
async function answerCalls({ drivers }: ProtocolTurn, asked: Part[]): Promise<Part[]> {
  const answers: Part[] = [];
  for (const { id, name, args } of asked.flatMap((it) => toolPartOf(it, 'function_call') ?? [])) {
    const call = name === CONFIRMATION ? confirmation.safeParse(args).data?.originalFunctionCall : undefined;
    const result = call
      ? { confirmed: await drivers.approve(call.name, call.args, call.id) }
      : await drivers.runTool(id);
    const value = { id, name, response: isJsonObject(result) ? result : { result } };
    answers.push(part({ $case: 'data', value }, { metadata: { adk_type: 'function_response' } }));
  }
  return answers;
}

async function playTask(turn: ProtocolTurn): Promise<Json> {
  const { output, drivers } = turn;
  const card = await findCard(turn);
  const { contextId = turn.sessionId, waiting } = lastState(turn, savedState) ?? {};
  const reader = new TaskReader(output, contextId, waiting?.shown ?? {});
  turn.onCancel(async (wire) => {
    if (reader.taskId)
      await (await clientOf(card, wire)).cancelTask({ tenant: '', id: reader.taskId, metadata: undefined });
  });
  for (let parts = userParts(turn.user), taskId = waiting?.taskId ?? ''; ; drivers.countResume()) {
    await send(turn, card, reader, parts, taskId);
    checkEnding(turn, reader);
    if (reader.status?.state !== TaskState.TASK_STATE_INPUT_REQUIRED) return { contextId: reader.contextId };
    taskId = reader.taskId;
    const asked = reader.status.message?.parts ?? [];
    parts = await answerCalls(turn, asked);
    if (parts.length > 0) continue;
    if (turn.setting.interrupts === 'next-message') {
      if (!output.lastText.endsWith(textIn(asked))) output.text(textIn(asked), 'question');
      return { contextId: reader.contextId, waiting: { taskId, shown: reader.shown } };
    }
    const data = asked.flatMap(({ content }) => (content?.$case === 'data' ? [content.value as Json] : []));
    const text = await drivers.ask(
      textIn(asked) || undefined,
      data.length > 1 ? data : (data[0] ?? null),
      null,
    );
    parts = userParts({ text, images: [] });
  }
}

export const play: PlayTurn = (turn) =>
  playTask(turn).catch((error: unknown) => Promise.reject(asReported(turn, error)));
