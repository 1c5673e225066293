import { stringifyJson } from '../../../src/lib/domain/json.js';
import type { Batch } from '../../../src/lib/protocol/records.js';
import type {
  ModelRequest,
  RecordedCall,
  RequestDifference,
  RequestPart,
} from '../../../src/lib/protocol/request.js';
import type { Fragment } from '../fragment.js';
import { inOrder } from '../session/assemble.js';
import { byTime, modelOf, stepsOf, type Call } from '../session/steps.js';
import { draftTurns } from '../session/draft-turns.js';
import { analyseTrace } from '../trace/read-trace.js';
import type { ReadOptions } from '../trace/session-ids.js';
import { gapsOf } from './gaps.js';
import { HistoryBuilder } from './history-builder.js';
import { HistoryReader } from './history-reader.js';
import { Interner } from './interner.js';
import { readSentCall, type SentCall } from './sent-call.js';
import { SessionTranscript } from './session-transcript.js';

/** A call that appears only in a log has no span id, so its times identify it. */
const keyOf = ({ traceId, spanId, start, end }: Pick<Call, 'traceId' | 'spanId' | 'start' | 'end'>) =>
  `${traceId} ${spanId ?? `${start} ${end}`}`;

const NO_MESSAGES: RequestDifference = {
  kind: 'not_recorded',
  subject: 'messages',
  message: 'The telemetry does not hold the messages that the model was sent.',
};

/** Reads one trace at a time and interns the content, so that memory holds each distinct value once. */
function readSentCalls(
  calls: Call[],
  recordsOf: (traceId: string) => Batch,
  options: ReadOptions,
  interner: Interner,
) {
  const reports = calls.flatMap((call) => call.reports ?? call);
  const wanted = new Set(reports.map(keyOf));
  const reader = new HistoryReader({ interner });
  const sent = new Map<string, SentCall>();
  for (const traceId of new Set(reports.map((report) => report.traceId))) {
    for (const node of analyseTrace(recordsOf(traceId), options).calls.nodes) {
      const key = keyOf({ ...node, traceId, spanId: node.span?.span_id ?? null });
      if (wanted.has(key) && !sent.get(key)?.history.length) sent.set(key, readSentCall(node, reader));
    }
  }
  return sent;
}

/** Picks the most complete record when several instrumentations recorded one call. */
function mostComplete(reports: SentCall[]): SentCall | undefined {
  const weight = ({ history, isComplete, setup }: SentCall) =>
    4 * Math.sign(history.length) + 2 * Number(isComplete) + Math.sign(setup.tools.length);
  return reports.toSorted((a, b) => weight(b) - weight(a))[0];
}

/** A truncated call may also have lost its prompt and tools, so it borrows those of the call before. */
function withSetupOf(before: SentCall | undefined, sent: SentCall): SentCall {
  if (!sent.isCut || !before) return sent;
  const { tools } = sent.setup.tools.length > 0 ? sent.setup : before.setup;
  const hasOwnSystem = before.system.length > 0 && sent.system.length > 0;
  return { ...sent, system: hasOwnSystem ? sent.system : before.system, setup: { ...sent.setup, tools } };
}

const BUILT_IN_NAME =
  /^(?:web_search(?:_preview)?|file_search|code_interpreter|code_execution|google_search)$/;

/**
 * In a list of bare names, a provider's built-in tool looks like a function. This drops the names of known
 * built-in tools, unless the agent executed a tool with that name.
 */
function withoutBuiltInNames(sent: SentCall, executed: Set<string>): SentCall {
  const { tools } = sent.setup;
  if (sent.isComplete || tools.some((tool) => tool.parameters ?? tool.description)) return sent;
  const builtIn = tools.filter(({ name }) => BUILT_IN_NAME.test(name) && !executed.has(name));
  const gaps = builtIn.map(({ name }): RequestDifference => ({
    kind: 'not_recorded',
    subject: 'builtInTools',
    message: `${sent.library.name} records only the name of ${name}. It is taken to be the provider's own tool, and left out.`,
  }));
  const setup = { ...sent.setup, tools: tools.filter((tool) => !builtIn.includes(tool)) };
  return { ...sent, setup, gaps: [...sent.gaps, ...gaps] };
}

/** Puts the results of failed calls in the form that the library sent, which its record of the history lacks. */
function withWrappedFailures(
  sent: SentCall,
  failed: Set<string | null | undefined>,
  interner: Interner,
): SentCall {
  if (!sent.library.wrapsFailures || failed.size === 0) return sent;
  const hasFailed = (part: RequestPart) =>
    part.type === 'tool_result' && part.id !== null && failed.has(part.id);
  const asSent = (part: RequestPart): RequestPart => {
    if (part.type !== 'tool_result' || !hasFailed(part)) return part;
    const hasFlag = sent.setup.api === 'anthropic' || sent.setup.api === 'bedrock';
    return hasFlag
      ? { ...part, isError: true }
      : { ...part, exactText: stringifyJson({ error: part.output }) };
  };
  const history = sent.history.map((message) =>
    message.parts.some(hasFailed)
      ? interner.intern({ ...message, parts: message.parts.map(asSent) })
      : message,
  );
  return { ...sent, history };
}

/** Lists every model call of a session, with its whole request read from the raw records. */
export function readCalls(
  fragments: Fragment[],
  recordsOf: (traceId: string) => Batch,
  options: ReadOptions = {},
): RecordedCall[] {
  const drafts = draftTurns(stepsOf(inOrder(fragments)));
  const callsInOrder = drafts
    .flatMap(({ calls, otherCalls }, turn) => [
      ...calls.map((call) => ({ call, turn, inConversation: true })),
      ...otherCalls.map((call) => ({ call, turn, inConversation: false })),
    ])
    .filter(({ call }) => !call.isEmbedding)
    .sort((a, b) => byTime(a.call, b.call));

  const interner = new Interner();
  const sentCalls = readSentCalls(
    callsInOrder.map(({ call }) => call),
    recordsOf,
    options,
    interner,
  );
  const historyBuilder = new HistoryBuilder({ transcript: new SessionTranscript(drafts), interner });
  const executed = new Set(drafts.flatMap(({ tools }) => tools.map(({ name }) => name)));
  const failed = new Set(
    drafts.flatMap(({ tools }) => tools.flatMap(({ id, error }) => (error ? [id] : []))),
  );
  let latest: SentCall | undefined;

  function requestOf(call: Call, inConversation: boolean): Pick<RecordedCall, 'request' | 'gaps'> {
    const own = mostComplete(
      (call.reports ?? [call]).flatMap((report) => sentCalls.get(keyOf(report)) ?? []),
    );
    const whole = own && (inConversation ? withSetupOf(latest, own) : own);
    const sent = whole && withWrappedFailures(withoutBuiltInNames(whole, executed), failed, interner);
    if (inConversation) latest = sent;
    const history = sent && historyBuilder.next(call, sent, inConversation);
    if (!sent || !history) return { request: null, gaps: [NO_MESSAGES] };
    const request: ModelRequest = { ...sent.setup, messages: [...sent.system, ...history.messages] };
    const gaps = interner.internAll([...history.gaps, ...sent.gaps, ...gapsOf(sent, request)]);
    return { request, gaps: [...new Set(gaps)] };
  }

  return callsInOrder.map(({ call, turn, inConversation }) => ({
    traceId: call.traceId,
    spanId: call.spanId,
    turn,
    inConversation,
    agent: call.agent ?? call.subAgent?.name ?? null,
    model: modelOf(call),
    provider: call.provider ?? null,
    output: interner.internAll(call.output),
    error: call.error ?? null,
    ...requestOf(call, inConversation),
  }));
}
