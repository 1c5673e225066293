import type { Finding } from '../../../src/lib/protocol/analysis.js';
import type { ToolCall } from '../../../src/lib/protocol/conversation.js';
import { isJsonObject } from '../../../src/lib/domain/json.js';
import { failureOf } from '../../../src/lib/domain/tool-failures.js';
import type { Json } from '../../../src/lib/protocol/json.js';
import { excerpt } from '../../util/failures.js';
import { digestOf } from '../digest.js';
import { findingAt, type ConversationTurn } from './conversation.js';

const MIN_LOOP_REPETITIONS = 3;
const MAX_CYCLE_LENGTH = 4;

interface Step {
  turn: ConversationTurn;
  call: ToolCall;
  /** A digest of the tool's name and input. */
  request: string;
  failure: string | null;
}

/** Sorts object keys, since models write them in any order. */
function withSortedKeys(value: Json): unknown {
  if (Array.isArray(value)) return value.map(withSortedKeys);
  if (!isJsonObject(value)) return value;
  return {
    entries: Object.keys(value)
      .sort()
      .map((key) => [key, withSortedKeys(value[key]!)]),
  };
}

/** Finds a short cycle of calls that starts at `start` and repeats within one turn. Returns all of its repetitions. */
function loopAt(steps: Step[], start: number): Step[] | null {
  for (let period = 1; period <= MAX_CYCLE_LENGTH; period++) {
    let end = start + period;
    while (steps[end]?.turn === steps[start]!.turn && steps[end]!.request === steps[end - period]!.request)
      end++;
    if (end - start >= period * MIN_LOOP_REPETITIONS) return steps.slice(start, end);
  }
  return null;
}

function loopFinding(loop: Step[]): Finding {
  const [{ turn, call, request }] = loop as [Step];
  const names = [...new Set(loop.map((step) => step.call.name))].join(' and ');
  const repetitions = loop.filter((step) => step.request === request).length;
  const message = `Called ${names} ${repetitions} times over with the same input.`;
  return findingAt(turn, { kind: 'loop', severity: 'error', message }, call);
}

function groupBy(steps: Step[], keyOf: (step: Step) => string): [Step, ...Step[]][] {
  const byKey = new Map<string, [Step, ...Step[]]>();
  for (const step of steps) {
    const key = keyOf(step);
    if (!byKey.get(key)?.push(step)) byKey.set(key, [step]);
  }
  return [...byKey.values()];
}

function failures(steps: Step[]): Finding[] {
  const lastSuccess = new Map(
    steps.filter(({ failure }) => failure === null).map((step) => [step.call.name, step]),
  );
  const order = new Map(steps.map((step, at) => [step, at]));
  const failed = steps.filter(({ failure }) => failure !== null);
  return groupBy(failed, ({ turn, call, failure }) => digestOf([turn.turn, call.name, failure])).map(
    (same) => {
      const [{ turn, call, failure }] = same;
      const success = lastSuccess.get(call.name);
      const recovered = success !== undefined && order.get(success)! > order.get(same.at(-1)!)!;
      const how = `${same.length > 1 ? ` ${same.length} times` : ''}${recovered ? ', and worked later' : ''}`;
      const message = `${call.name} failed${how}: ${excerpt(failure!) || 'no reason was recorded'}`;
      return findingAt(
        turn,
        { kind: 'tool_failed', severity: recovered ? 'warning' : 'error', message },
        call,
      );
    },
  );
}

/** Finds calls repeated with the same input and result. A repeat that got a new result is not a fault. */
function repeats(steps: Step[]): Finding[] {
  return groupBy(steps, ({ request, call }) => request + digestOf(call.output)).flatMap(
    ([first, second, ...more]) => {
      if (!second) return [];
      const message = `Called ${first.call.name} ${more.length + 2} times with the same input and the same result.`;
      const severity = first.turn === second.turn || more.length > 0 ? 'warning' : 'info';
      return findingAt(second.turn, { kind: 'repeated_call', severity, message }, second.call);
    },
  );
}

export function toolFindings(turns: ConversationTurn[]): Finding[] {
  const steps = turns.flatMap((turn) =>
    turn.toolCalls.map((call): Step => {
      return {
        turn,
        call,
        request: digestOf([call.name, withSortedKeys(call.input)]),
        failure: failureOf(call),
      };
    }),
  );
  // Calls with no recorded input are skipped, since they may differ while looking the same.
  const comparable = steps.filter(({ call }) => call.input !== null);
  const loops: Finding[] = [];
  const outsideLoops: Step[] = [];
  for (let at = 0; at < comparable.length;) {
    const loop = loopAt(comparable, at);
    if (loop) loops.push(loopFinding(loop));
    else outsideLoops.push(comparable[at]!);
    at += loop?.length ?? 1;
  }
  return [...failures(steps), ...loops, ...repeats(outsideLoops)];
}
