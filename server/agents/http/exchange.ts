import { randomBytes, randomUUID } from 'node:crypto';
import { parseJson, stringifyJson } from '../../../src/lib/domain/json.js';
import { UNKNOWN_MEASURES } from '../../../src/lib/domain/measures.js';
import type { AgentExchange } from '../../../src/lib/protocol/agents.js';
import type { TelemetryStore } from '../../store/telemetry-store.js';
import type { Recording } from '../../telemetry/recording.js';
import { AppError, messageOf } from '../../util/errors.js';
import { unavailable } from '../../util/failures.js';
import type { AgentEvent, ExchangeRequest, ToolUpdate } from '../agent.js';
import type { ArmOpening } from './arm-program.js';
import { assertFillable, attributesOf, contextNotes, recordedPlaceholders } from './context.js';
import type { HttpSession } from './session.js';
import type { HttpAgentSetting } from './setting.js';
import type { Logged } from './wire.js';

export const EXCHANGE_SECONDS = 60;
const MAX_SHOWN_CHARS = 20_000;
const MAX_SHOWN_ITEMS = 20;
const SAMPLE = 'lockstep-test';

export interface ExchangeDeps {
  name: string;
  setting: HttpAgentSetting;
  telemetry: Pick<TelemetryStore, 'attributes' | 'markAsReplay' | 'claimTrace'>;
  open(opening: ArmOpening, log: Logged[]): Promise<HttpSession>;
}

const sampleRecording = (keys: string[]): Recording => ({
  ...{ sessionId: SAMPLE, userId: SAMPLE, inferred: false, service: null, dialects: [] },
  ...{ startTimeUnixNano: '0', endTimeUnixNano: '0', model: null, provider: null, systemPrompt: null },
  ...{ parameters: {}, tools: [], turns: [], metrics: UNKNOWN_MEASURES, gaps: [] },
  attributes: Object.fromEntries(keys.map((key) => [key, SAMPLE])),
});

/** Masks every text in a value. */
function masked<Value>(value: Value, mask: (text: string) => string): Value {
  if (typeof value === 'string') return mask(value).toWellFormed() as Value;
  if (Array.isArray(value)) return value.map((item: unknown) => masked(item, mask)) as Value;
  if (typeof value !== 'object' || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, masked(item, mask)])) as Value;
}

/** Sends an agent one message as an arm would, and gives what was sent, what came back and what was read from it. */
export async function exchange(deps: ExchangeDeps, request: ExchangeRequest): Promise<AgentExchange> {
  const { name, setting, telemetry } = deps;
  const [keys, given] = [attributesOf(setting), request.recording];
  const recording = given
    ? { ...given, attributes: await telemetry.attributes(given.sessionId, keys) }
    : sampleRecording(keys);
  const sampled = given ? [] : recordedPlaceholders(setting).map((placeholder) => `{${placeholder}}`);
  const notes = new Set(contextNotes(name, setting, given && recording));
  if (sampled.length > 0)
    notes.add(`With no session chosen, "${SAMPLE}" was sent for ${sampled.join(', ')}.`);

  const requests: Logged[] = [];
  const read = { text: '', reasoning: '', question: null as string | null };
  const calls = new Map<string, ToolUpdate>();
  function emit(event: AgentEvent): void {
    if (event.type === 'text' || event.type === 'reasoning') {
      read[event.type] = (read[event.type] + event.text).slice(0, MAX_SHOWN_CHARS);
    }
    if (event.type === 'warning') notes.add(event.text);
    if (event.type !== 'tool') return;
    const update = parseJson(stringifyJson(event.update)) as Partial<ToolUpdate>;
    calls.set(event.update.id, { id: event.update.id, ...calls.get(event.update.id), ...update });
  }

  const stop = new AbortController();
  const { signal } = stop;
  let session: HttpSession | undefined;
  let timer: NodeJS.Timeout | undefined;
  let error: string | null = null;
  try {
    assertFillable(name, setting, recording);
    const opening = {
      runId: randomUUID(),
      arm: 'test',
      overrides: {},
      recording,
      resumeSessionId: null,
      signal,
    };
    session = await deps.open(opening, requests);
    const traceId = randomBytes(16).toString('hex');
    await Promise.all([telemetry.markAsReplay(session.id), telemetry.claimTrace(traceId, session.id)]);
    const timeout = unavailable(`${name} did not finish its answer within ${EXCHANGE_SECONDS} s.`);
    timer = setTimeout(() => stop.abort(timeout), EXCHANGE_SECONDS * 1000);
    await session.send({
      ...{ turn: 0, text: request.message, images: [], history: [], traceId, signal, emit },
      async ask(question) {
        read.question = question.kind === 'tool_result' ? `The result of ${question.tool}` : question.title;
        stop.abort();
        throw signal.reason;
      },
    });
  } catch (cause) {
    if (read.question === null && !(cause instanceof AppError)) throw cause;
    if (read.question === null) error = messageOf(cause);
  } finally {
    clearTimeout(timer);
    await session?.close();
  }
  const toolCalls = [...calls.values()]
    .slice(0, MAX_SHOWN_ITEMS)
    .map(({ name = 'tool', input = null, error, output = error ?? null }) => ({ name, input, output }));
  const shown = {
    requests: requests.slice(0, MAX_SHOWN_ITEMS),
    read: { ...read, toolCalls },
    notes: [...notes],
  };
  return masked({ ok: error === null, error, ...shown }, session?.mask ?? String);
}
