import type { Session } from '../../../src/lib/protocol/conversation.js';
import { sumMeasures } from '../../../src/lib/domain/measures.js';
import type { Fragment, Setup } from '../fragment.js';
import type { Pricer } from '../prices.js';
import { compareText, compareTimes, earliestPlausible, latest } from '../time.js';
import { findGaps } from './content-gaps.js';
import { draftTurns } from './draft-turns.js';
import { finishTurn } from './finish-turn.js';
import { modelOf, stepsOf } from './steps.js';

export const inOrder = (fragments: Fragment[]): Fragment[] =>
  fragments.toSorted(
    (a, b) => compareTimes(a.startTimeUnixNano, b.startTimeUnixNano) || compareText(a.traceId, b.traceId),
  );

const varies = <T>(values: T[], isSame: (a: T, b: T) => boolean = Object.is) =>
  values.some((value) => !isSame(value, values[0] as T));

const haveSameToolNames = ({ tools: a }: Setup, { tools: b }: Setup) =>
  a.length === b.length && a.every((tool, index) => tool.name === b[index]?.name);

/** Builds a session from its fragments. The result does not depend on their order. */
export function assembleSession(sessionId: string, unordered: Fragment[], pricer: Pricer): Session {
  const fragments = inOrder(unordered);
  const steps = stepsOf(fragments);
  const drafts = draftTurns(steps);
  const conversation = drafts.flatMap((draft) => draft.calls);
  const hasSeveralAgents = varies(conversation.flatMap((call) => call.agent ?? []));
  const turns = drafts.map((draft, index) => finishTurn(draft, drafts[index + 1], pricer, hasSeveralAgents));

  const setups = conversation.filter((call) => call.history).map((call) => call.setup);
  const withTools = conversation.find((call) => call.setup.tools.length > 0);
  const mainCall = withTools ?? conversation.find(modelOf) ?? conversation[0];
  const withPrompt = mainCall?.setup.systemPrompt
    ? mainCall
    : conversation.find((call) => call.setup.systemPrompt);
  const tools = withTools?.setup.tools ?? [];
  const mainFragment = fragments.find((fragment) => fragment.traceId === mainCall?.traceId) ?? fragments[0];
  const [environment, release] = (['environment', 'release'] as const).map(
    (key) => mainFragment?.[key] ?? fragments.find((fragment) => fragment[key])?.[key],
  );

  return {
    sessionId,
    inferred: fragments.length > 0 && fragments.every((fragment) => fragment.sessionId === null),
    service: mainFragment?.service ?? null,
    userId: fragments.find((fragment) => fragment.userId !== null)?.userId ?? null,
    ...(environment && { environment }),
    ...(release && { release }),
    dialects: [...new Set(fragments.flatMap((fragment) => fragment.dialects))].sort(),
    startTimeUnixNano:
      fragments.length > 0 ? earliestPlausible(fragments.map((it) => it.startTimeUnixNano)) : '0',
    endTimeUnixNano: latest(['0', ...fragments.map((fragment) => fragment.endTimeUnixNano)]),
    model: mainCall ? modelOf(mainCall) : null,
    provider: mainCall?.provider ?? null,
    systemPrompt: withPrompt?.setup.systemPrompt ?? null,
    parameters: mainCall?.setup.parameters ?? {},
    tools,
    ...(varies(setups.map((setup) => setup.systemPrompt)) && { systemPromptVaries: true }),
    ...(varies(setups, haveSameToolNames) && { toolsVary: true }),
    turns,
    metrics: sumMeasures(turns.map((turn) => turn.metrics)),
    gaps: findGaps(turns, steps.calls, tools),
  };
}
