import { fillMissing } from '../content/values.js';
import { withoutWhitespace } from '../fingerprint.js';
import { toMs } from '../time.js';
import { lastAnswer, partsFrom } from '../trace/history.js';
import type { Call } from './steps.js';

/** The instrumentation scope of the spans that Lockstep's gateway writes. */
export const GATEWAY_SCOPE = 'lockstep.gateway';

/** How far apart in time two records of a call may be, if they agree on its answer or its tokens. */
const SLACK_MS = 2000;

interface Timed {
  call: Call;
  start: number;
  end: number;
  answer: string;
}

function timed(calls: Call[]): Timed[] {
  const answerOf = ({ output }: Call) =>
    withoutWhitespace(lastAnswer(output)) +
    partsFrom(output, 'assistant').flatMap((part) => (part.type === 'tool_call' ? part.name : []));
  return calls
    .map((call) => ({
      call,
      start: toMs(call.start),
      end: toMs(call.end),
      answer: answerOf(call),
    }))
    .sort((a, b) => a.start - b.start);
}

/** How many signs there are that two records are of one call. The agent's span encloses the gateway's. */
function agreement(own: Timed, passed: Timed): number {
  const [a, b] = [own.call.usage, passed.call.usage];
  const signs = [
    own.answer !== '' && own.answer === passed.answer,
    !!a && a.inputTokens === b?.inputTokens && a.outputTokens === b.outputTokens,
    own.start <= passed.end && passed.start <= own.end && !(passed.call.error && own.answer !== ''),
  ];
  return signs.filter(Boolean).length;
}

/** The agent knows who made the call and why. The gateway knows what was really sent, and what it cost. */
export function mergePlayed(own: Call, passed: Call): Call {
  const { model, responseModel, setup, usage = own.usage } = passed;
  const output = own.output.length > 0 ? own.output : passed.output;
  const cost = model === own.model ? own.cost : undefined;
  const records = [...(own.records ?? [own]), passed];
  return fillMissing({ ...own, model, responseModel, setup, usage, output, cost, records }, passed);
}

/** The gateway writes its spans in the trace of the turn that is being played. */
export const asPlayed = (call: Call): Call => ({ ...call, playedIn: call.traceId });

/**
 * Merges each call that passed the gateway with the agent's own record of it, so that it counts once. The two may
 * differ in model and prompt, and in tokens if the agent estimates them or sums several calls.
 */
export function withGatewayCalls(own: Call[], fromGateway: Call[]): Call[] {
  const passed = fromGateway.map(asPlayed);
  if (passed.length === 0 || own.length === 0) return [...own, ...passed];
  const records = timed(own.filter(({ isEmbedding }) => !isEmbedding));
  const unclaimed = new Set(timed(passed));
  const merged = new Map<Call, Call>();
  // The surest pairs go first, so that a doubtful one cannot take another call's partner.
  for (const needed of [3, 2, 1]) {
    const candidates = [...unclaimed];
    let first = 0;
    for (const record of records) {
      if (merged.has(record.call)) continue;
      while (first < candidates.length && candidates[first]!.end < record.start - SLACK_MS) first++;
      let best: Timed | undefined;
      const distance = (other: Timed) => Math.abs(other.end - record.end);
      for (let at = first; at < candidates.length && candidates[at]!.start <= record.end + SLACK_MS; at++) {
        const other = candidates[at]!;
        if (!unclaimed.has(other) || agreement(record, other) < needed) continue;
        if (!best || distance(other) < distance(best)) best = other;
      }
      if (!best) continue;
      unclaimed.delete(best);
      merged.set(record.call, mergePlayed(record.call, best.call));
    }
  }
  return [...own.map((call) => merged.get(call) ?? call), ...[...unclaimed].map(({ call }) => call)];
}
