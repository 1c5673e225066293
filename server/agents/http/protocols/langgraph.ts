import { Client } from '@langchain/langgraph-sdk';
import { z } from 'zod';
import { isJsonObject, stringifyJson } from '../../../../src/lib/domain/json.js';
import { json } from '../../../../src/lib/protocol/common.js';
import type { Json, JsonObject } from '../../../../src/lib/protocol/json.js';
import { toText } from '../../../telemetry/content/values.js';
import { unavailable } from '../../../util/failures.js';
import { fromTyped, JSON_HINT, titleOf } from '../drivers.js';
import { RefusedRequest, type Wire } from '../wire.js';
import { GraphMessages } from './langgraph-messages.js';
import { lastState, valueAt, withFields, type PlayTurn, type ProtocolTurn } from './protocol.js';

const interrupt = z.object({ id: z.string().nullish(), value: json.optional() });
type Interrupt = z.infer<typeof interrupt>;

const paused = z.object({ __interrupt__: z.array(interrupt) });
/** What LangChain's human-in-the-loop middleware asks for. */
const reviewRequest = z.object({ action_requests: z.array(z.object({ name: z.string(), args: json })) });
const jsReviewRequest = z.object({ actionRequests: reviewRequest.shape.action_requests });
const runError = z.object({ error: z.string(), message: z.string() });
const savedState = z.object({
  assistantId: z.string(),
  /** Set if the turn ended at an interrupt, which the next message answers. */
  waiting: z.object({ id: z.string().nullable(), shown: z.array(z.string()) }).optional(),
});

/** The setting's `body` is in the server's own field names, so it is added after the client has built a run's request. */
function clientOf({ url, body }: ProtocolTurn, wire: Wire): Client {
  const { input, ...fields } = isJsonObject(body) ? body : {};
  const fetch = (address: string, init: RequestInit) => {
    if (!address.endsWith('/runs/stream')) return wire.fetch(address, init);
    const sent = withFields(JSON.parse(init.body as string) as Json, fields);
    return wire.fetch(address, { ...init, body: stringifyJson(sent) });
  };
  // A null key stops the client from sending the server's own LANGSMITH_API_KEY.
  return new Client({ apiUrl: url, apiKey: null, callerOptions: { fetch, maxRetries: 0 } });
}

async function onlyGraph(client: Client, { name, wire }: ProtocolTurn): Promise<string> {
  const assistants = await client.assistants.search({ limit: 100 });
  const graphs = [...new Set(assistants.map(({ graph_id }) => graph_id))];
  if (graphs.length === 1) return graphs[0]!;
  const names = wire.quote(graphs.join(', ')) || 'none';
  throw unavailable(`Set "assistantId" for ${name}, to say which graph to run. Its server has: ${names}.`);
}

function firstInput({ user: { id, text, images }, body = {} }: ProtocolTurn): JsonObject {
  const pictures = images.map(({ url }) => ({ type: 'image_url', image_url: { url } }));
  const content = pictures.length > 0 ? [{ type: 'text', text }, ...pictures] : text;
  // A retry has the same id, so it replaces the message that a failed attempt left in the thread.
  return withFields({ messages: [{ id, role: 'user', content }] }, valueAt(body, 'input'));
}

type Start = { input: JsonObject | null } | { command: { resume: Json } };

const resumeWith = (id: string | null | undefined, answer: Json): Start => ({
  // The server takes a bare false or empty text for no answer at all.
  command: { resume: id && !answer ? { [id]: answer } : answer },
});

/** Streams one run. Returns the graph's last state, and its interrupts if it paused. */
async function run(
  turn: ProtocolTurn,
  client: Client,
  assistantId: string,
  start: Start,
  messages: GraphMessages,
) {
  const { sessionId, wire } = turn;
  const ending: { state?: Json; interrupts?: Map<string, Interrupt> } = {};
  const events = client.runs.stream(sessionId, assistantId, {
    ...start,
    streamMode: ['messages-tuple', 'values', 'updates'],
    streamSubgraphs: true,
    multitaskStrategy: 'interrupt',
    onDisconnect: 'cancel',
    streamIdleReconnect: 0,
    maxReconnectAttempts: 0,
    signal: turn.signal,
    onRunCreated: ({ run_id }) =>
      turn.onCancel((other) => clientOf(turn, other).runs.cancel(sessionId, run_id)),
  }) as AsyncIterable<{ event: string; data: Json }>;
  for await (const { event, data } of events) {
    const [mode, ...path] = event.split('|');
    if (mode === 'error') {
      const known = runError.safeParse(data).data;
      throw wire.reported(known ? `${known.error}: ${known.message}` : toText(data));
    }
    // A graph that runs inside a tool is that tool's own business.
    if (path.some((node) => node.startsWith('tools:'))) continue;
    if (mode === 'messages') messages.readChunk(data);
    if (mode === 'values') messages.readState(data, path.length === 0);
    if (path.length > 0 || (mode !== 'values' && mode !== 'updates')) continue;
    const interrupts = paused.safeParse(data).data?.__interrupt__;
    if (mode === 'values' && !(interrupts && Object.keys(data ?? {}).length === 1)) ending.state = data;
    if (interrupts) ending.interrupts ??= new Map();
    for (const it of interrupts ?? []) ending.interrupts!.set(it.id ?? stringifyJson(it.value), it);
  }
  turn.signal.throwIfAborted();
  return { state: ending.state, interrupts: ending.interrupts && [...ending.interrupts.values()] };
}

const actionsOf = ({ value }: Interrupt) =>
  reviewRequest.safeParse(value).data?.action_requests ??
  jsReviewRequest.safeParse(value).data?.actionRequests;

async function answer({ drivers, output }: ProtocolTurn, asked: Interrupt): Promise<Json> {
  const actions = actionsOf(asked);
  const { value = null } = asked;
  if (!actions)
    return fromTyped(await drivers.ask(titleOf(value), typeof value === 'string' ? null : value, JSON_HINT));
  const decisions: Json[] = [];
  for (const { name, args } of actions) {
    const call = output
      .runningCalls()
      .find((it) => it.name === name && stringifyJson(it.input) === stringifyJson(args));
    decisions.push({ type: (await drivers.approve(name, args, call?.id)) ? 'approve' : 'reject' });
  }
  return { decisions };
}

async function resumption(turn: ProtocolTurn, interrupts: Interrupt[]): Promise<Start | null> {
  // A breakpoint, such as `interrupt_before`, asks nothing. The graph goes on when it is run with no input.
  if (interrupts.length === 0) {
    const calls = turn.output.runningCalls().map(({ name = '', input = null }) => ({ name, input }));
    const goesOn = await turn.drivers.approve('Go on from a breakpoint', calls.length > 0 ? calls : null);
    return goesOn ? { input: null } : null;
  }
  const answers: [string, Json][] = [];
  for (const it of interrupts) answers.push([it.id ?? '', await answer(turn, it)]);
  return answers.length === 1
    ? resumeWith(...answers[0]!)
    : { command: { resume: Object.fromEntries(answers) } };
}

function showAnswer(
  { name, setting: { answer }, output, wire }: ProtocolTurn,
  state: Json | undefined,
  hasMessages: boolean,
) {
  if (state === undefined && output.isEmpty)
    throw wire.unreadable("sent a reply that is not a LangGraph run's");
  if (answer === undefined && (hasMessages || !output.isEmpty)) return;
  const value = answer === undefined ? undefined : valueAt(state ?? null, answer);
  if (value == null) {
    const keys = wire.quote(Object.keys(isJsonObject(state) ? state : {}).join(', '));
    throw unavailable(
      `${name} has no "${answer ?? 'messages'}" in its state. Set "answer" to one of: ${keys}`,
    );
  }
  if (!output.lastText.endsWith(toText(value))) output.text(toText(value), 'answer');
}

/** A thread that is gone must not be made again, or the arm would go on without its earlier turns. */
async function openThread(client: Client, { name, history, sessionId }: ProtocolTurn): Promise<void> {
  if (history.length === 0) await client.threads.create({ threadId: sessionId, ifExists: 'do_nothing' });
  else {
    await client.threads.get(sessionId).catch((error: unknown) => {
      if (!(error instanceof RefusedRequest) || error.status !== 404) throw error;
      throw unavailable(`${name} has lost this arm's thread (session not found). Restart the arm.`);
    });
  }
}

export const play: PlayTurn = async (turn): Promise<Json> => {
  const { setting, output } = turn;
  const client = clientOf(turn, turn.wire);
  const { waiting, ...saved } = lastState(turn, savedState) ?? {};
  const assistantId =
    setting.assistantId ?? ('assistantId' in saved ? saved.assistantId : await onlyGraph(client, turn));
  await openThread(client, turn);
  const messages = new GraphMessages(output, waiting?.shown ?? []);
  let start: Start | null = waiting ? resumeWith(waiting.id, turn.user.text) : { input: firstInput(turn) };
  for (; start; turn.drivers.countResume()) {
    const { state, interrupts } = await run(turn, client, assistantId, start, messages);
    if (!interrupts) {
      showAnswer(turn, state, messages.hasMessages);
      return { assistantId };
    }
    const [only] = interrupts;
    if (setting.interrupts === 'next-message' && only && interrupts.length === 1 && !actionsOf(only)) {
      output.text(titleOf(only.value) ?? toText(only.value ?? ''), 'interrupt');
      for (const { id } of output.runningCalls()) output.tool({ id, status: 'completed' });
      return { assistantId, waiting: { id: only.id ?? null, shown: messages.shown } };
    }
    start = await resumption(turn, interrupts);
  }
  output.warn('The graph was left at a breakpoint.');
  return { assistantId };
};
