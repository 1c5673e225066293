import type { Step } from '../fragment.js';
import { compareTimes, earliest } from '../time.js';
import { emptyTurn, type TurnDraft } from './draft.js';
import { asksForTool } from './side-calls.js';
import { invocationKeyOf, openingKey, timeOf, type Call, type InTrace, type Steps } from './steps.js';

/** Returns a search for the last of `turns` that starts by a time, or else the first. Their starts need not ascend. */
function searchByStart(turns: TurnDraft[]): (time: string) => TurnDraft {
  const earliestFrom = turns.map(({ start }) => start);
  for (let at = turns.length - 2; at >= 0; at--) earliestFrom[at] = earliest(earliestFrom.slice(at, at + 2));
  return (time) => {
    let [low, high] = [0, turns.length - 1];
    while (low < high) {
      const middle = (low + high + 1) >> 1;
      if (compareTimes(earliestFrom[middle]!, time) <= 0) low = middle;
      else high = middle - 1;
    }
    return turns[low]!;
  };
}

/**
 * Finds the turn in which a step took place: by its invocation, else by its trace, else by its time alone.
 */
function turnFinder(turns: TurnDraft[]): (step: InTrace<Step>) => TurnDraft {
  const index = new Map<string | undefined, TurnDraft[]>();
  for (const turn of turns) {
    const steps = [...turn.calls, ...turn.invocations, ...(turn.prompt ? [turn.prompt] : [])];
    const keys = [
      ...steps.map((step) => step.traceId),
      ...turn.calls.map(invocationKeyOf),
      ...turn.invocations.map(openingKey),
    ];
    for (const key of new Set(keys.filter(Boolean))) {
      if (!index.has(key)) index.set(key, []);
      index.get(key)?.push(turn);
    }
  }
  const searches = new Map<TurnDraft[], (time: string) => TurnDraft>();
  return (step) => {
    const candidates = index.get(invocationKeyOf(step)) ?? index.get(step.traceId) ?? turns;
    if (candidates.length === 1) return candidates[0]!;
    if (candidates.length > 1) {
      if (!searches.has(candidates)) searches.set(candidates, searchByStart(candidates));
      return searches.get(candidates)!(timeOf(step));
    }
    const first = emptyTurn(step.start);
    turns.push(first);
    return first;
  };
}

/**
 * Gives the side calls that passed the gateway to the turns in which they were played, and returns the other calls.
 * A turn may have nothing else, as when a guardrail stops it.
 */
function placePlayedCalls(turns: TurnDraft[], sideCalls: Call[]): Call[] {
  if (!sideCalls.some(({ playedIn }) => playedIn)) return sideCalls;
  const played = new Map<string | undefined, TurnDraft>();
  for (const turn of turns) {
    for (const { traceId } of turn.invocations) played.set(traceId, turn);
    for (const { playedIn } of turn.calls) played.set(playedIn, turn);
  }
  for (const call of sideCalls) {
    if (!call.playedIn) continue;
    if (!played.has(call.playedIn)) {
      const turn = emptyTurn(call.start);
      played.set(call.playedIn, turn);
      turns.splice(turns.findLastIndex(({ start }) => compareTimes(start, turn.start) <= 0) + 1, 0, turn);
    }
    played.get(call.playedIn)!.otherCalls.push(call);
  }
  return sideCalls.filter(({ playedIn }) => !playedIn);
}

/** Gives each tool, retrieval and call outside the conversation to the turn in which it took place. */
export function placeSteps(turns: TurnDraft[], { calls, tools, retrievals }: Steps): void {
  const unplaced = placePlayedCalls(turns, calls);
  const turnOf = turnFinder(turns);
  for (const call of unplaced) turnOf(call).otherCalls.push(call);
  for (const tool of tools) turnOf(tool).tools.push(tool);
  const following = new Map(turns.map((turn, index) => [turn, turns[index + 1]]));
  for (const retrieval of turns.length > 0 ? retrievals : []) {
    const turn = turnOf(retrieval);
    const last = turn.calls.at(-1);
    // Outside an invocation, a search after a turn's answer is for the next question.
    const isEarly =
      !retrieval.run && last && !asksForTool(last) && compareTimes(last.end, retrieval.start) <= 0;
    ((isEarly && following.get(turn)) || turn).retrievals.push(retrieval);
  }
}
