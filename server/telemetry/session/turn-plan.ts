// A turn is stored as a plan: a list of which steps it has. Their content stays in the fragments.

import type { Fragment, Step } from '../fragment.js';
import { redraftTurn } from './draft-turns.js';
import { isCall, type TurnDraft } from './draft.js';
import {
  callAt,
  mergeCalls,
  mergeTools,
  openingAt,
  retrievalAt,
  toolAt,
  type InTrace,
  type StepRef,
} from './steps.js';

/**
 * A record is named by `index * (number of the turn's traces) + (which of them)`, and a step that has several records
 * by a list of those.
 */
type Ref = number | number[];

/** In `steps`, an opening's number is written as its complement, which is negative. */
export type TurnPlan = [
  steps: Ref[],
  invocations: Ref[],
  otherCalls: Ref[],
  tools: Ref[],
  retrievals: Ref[],
  repeated: number,
];

const stepsIn = (draft: TurnDraft): InTrace<Step>[] => [
  ...draft.steps,
  ...draft.invocations,
  ...draft.otherCalls,
  ...draft.tools,
  ...draft.retrievals,
];

/** The traces that hold the records of a turn. */
export function tracesOf(draft: TurnDraft): string[] {
  const traceIds = new Set<string>();
  for (const step of stepsIn(draft)) {
    traceIds.add(step.traceId);
    step.records?.forEach(({ traceId }) => traceIds.add(traceId));
  }
  return [...traceIds];
}

/** `traceIds` are those of `tracesOf`. */
export function planOf(draft: TurnDraft, traceIds: string[]): TurnPlan {
  const slots = new Map(traceIds.map((traceId, slot) => [traceId, slot]));
  const numberOf = ({ traceId, index }: StepRef) => index * slots.size + slots.get(traceId)!;
  const refOf = (step: InTrace<Step>): Ref => step.records?.map(numberOf) ?? numberOf(step);
  return [
    draft.steps.map((step) => (isCall(step) ? refOf(step) : ~numberOf(step))),
    draft.invocations.map(refOf),
    draft.otherCalls.map(refOf),
    draft.tools.map(refOf),
    draft.retrievals.map(refOf),
    draft.repeated ?? 0,
  ];
}

/** The draft that a plan was made from, but for its `nextCall`. `fragments` are in the order of its traces. */
export function draftOf(plan: TurnPlan, fragments: Fragment[]): TurnDraft {
  const [steps, invocations, otherCalls, tools, retrievals, repeated] = plan;
  const recordsAt = <T>(ref: Ref, stepAt: (fragment: Fragment, index: number) => T): T[] =>
    [ref].flat().map((at) => stepAt(fragments[at % fragments.length]!, Math.floor(at / fragments.length)));
  const callOf = (ref: Ref) => mergeCalls(recordsAt(ref, callAt));
  const draft = redraftTurn(
    steps.flatMap<TurnDraft['steps'][number]>((ref) =>
      typeof ref === 'number' && ref < 0 ? recordsAt(~ref, openingAt) : callOf(ref),
    ),
    invocations.flatMap((ref) => recordsAt(ref, openingAt)),
    repeated,
  );
  draft.otherCalls = otherCalls.map(callOf);
  draft.tools = tools.map((ref) => recordsAt(ref, toolAt).reduce(mergeTools));
  draft.retrievals = retrievals.flatMap((ref) => recordsAt(ref, retrievalAt));
  return draft;
}
