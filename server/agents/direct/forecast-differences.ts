import { setImmediate as yieldToOthers } from 'node:timers/promises';
import type { ReplayDifference } from '../../../src/lib/protocol/agents.js';
import type { ModelRequest, RequestDifference } from '../../../src/lib/protocol/request.js';
import { stringifyJson } from '../../../src/lib/domain/json.js';
import { AppError } from '../../util/errors.js';
import type { Forecast, ForecastRequest, Overrides } from '../agent.js';
import { fullName, type ModelRef } from '../../providers/catalogue.js';
import { fitRequest } from '../../providers/fitting/index.js';
import type { RecordedStep } from '../../telemetry/recording.js';
import { applyVariant, type ChangeKey } from '../apply-variant.js';
import { AgentFlow } from './flow.js';
import { isAgentMessage, toolsCalledIn } from './messages.js';
import { playedSteps } from './steps.js';

export type ModelFinder = (step: RecordedStep, model: string | undefined) => ModelRef;

/** A long session takes seconds, so other requests get a turn after this many steps. */
const STEPS_AT_ONCE = 200;

const changed = (subject: string, message: string): RequestDifference => ({
  kind: 'changed',
  subject,
  message,
});

const PIPELINE = changed(
  'calls',
  'The agent’s own code called a model again after an answer. The replay makes those calls too, whatever the arm answers.',
);
const HISTORY_NOT_OWN = changed(
  'messages',
  'The recorded request does not hold the turn before as messages, so the arm’s own answer to it is not sent. Any summary of it is the original’s.',
);

function flowDifferences(flow: AgentFlow, turn: number, ownHistory: boolean) {
  const steps = flow.steps[turn]!;
  const differences: RequestDifference[] = [];
  if (steps.slice(0, -1).some(({ answer }) => toolsCalledIn(answer).length === 0)) differences.push(PIPELINE);
  if (ownHistory && turn > 0) {
    const places = flow.locator.locate(steps[0]!.request.messages, turn);
    if (!places.some((place) => place.turn === turn - 1)) differences.push(HISTORY_NOT_OWN);
  }
  return differences;
}

/** Refuses a parameter that every call would drop, since both arms would then be the same. */
function assertParametersAreSent(
  { parameters = {} }: Overrides,
  calls: { target: ModelRef; fitted: RequestDifference[] }[],
) {
  for (const [name, value] of Object.entries(parameters)) {
    const drops = calls.map(({ fitted }) =>
      fitted.find(({ kind, subject }) => kind === 'dropped' && subject === name),
    );
    if (value === null || !drops[0] || drops.includes(undefined)) continue;
    const model = fullName(calls[0]!.target);
    throw new AppError(
      'invalid',
      `${model} does not take ${name} ${stringifyJson(value)}. ${drops[0].message}`,
    );
  }
}

/** Drops the recorded tool calls from the end of a mid-turn request. The arm will have its own calls there. */
const withoutOwnCalls = (request: ModelRequest): ModelRequest => ({
  ...request,
  messages: request.messages.slice(
    0,
    request.messages.findLastIndex((message) => !isAgentMessage(message)) + 1,
  ),
});

/** Applies an arm's changes to every recorded request that it will play, and fits each to its model. Sends nothing. */
export async function forecast(request: ForecastRequest, modelOf: ModelFinder): Promise<Forecast> {
  const { recording, overrides, baseModel, history } = request;
  const flow = new AgentFlow(recording);
  const applied = new Map<ChangeKey, Set<number>>();
  const differences = new Map<string, ReplayDifference>();
  const calls: Forecast['calls'] = [];
  const fittings: Parameters<typeof assertParametersAreSent>[1] = [];
  const note = (turn: number, difference: RequestDifference) => {
    const key = `${difference.subject} ${difference.message}`;
    if (!differences.has(key)) differences.set(key, { ...difference, turns: [] });
    const { turns } = differences.get(key)!;
    if (turns.at(-1) !== turn) turns.push(turn);
  };

  for (const { turn, step } of playedSteps(recording)) {
    const target = modelOf(step, overrides.model);
    const varied = applyVariant(step.request, overrides);
    const unchanged = modelOf.bind(null, step, baseModel ?? undefined);
    if (overrides.model !== undefined && !isModel(unchanged, target)) varied.applied.add('model:');
    for (const key of varied.applied) applied.set(key, (applied.get(key) ?? new Set()).add(turn));

    const isFirst = step === flow.steps[turn]![0];
    const { differences: fitted, refusal } = fitRequest(
      isFirst ? varied.request : withoutOwnCalls(varied.request),
      target,
    );
    if (refusal) throw new AppError('invalid', refusal);
    fittings.push({ target, fitted });
    if (fittings.length % STEPS_AT_ONCE === 0) await yieldToOthers();
    for (const difference of [...step.gaps, ...fitted]) note(turn, difference);
    if (isFirst) {
      for (const difference of flowDifferences(flow, turn, history !== 'recorded')) note(turn, difference);
    }
    if (overrides.model === baseModel && step.model && ![target.model, baseModel].includes(step.model)) {
      note(turn, changed('model', `The original ran on ${step.model}, and this arm runs on ${baseModel}.`));
    }
    const { modelCalls } = recording.turns[turn]!;
    const own = modelCalls.filter(({ spanId }) => spanId !== null && spanId === step.spanId);
    // A step rebuilt from the transcript matches no single call, so the first step gets all of the turn's calls.
    const recorded = step.spanId === null && isFirst ? modelCalls : own;
    calls.push(...recorded.map(({ usage }) => ({ turn, model: overrides.model ?? step.model, usage })));
  }
  assertParametersAreSent(overrides, fittings);
  return { applied, differences: [...differences.values()], calls };
}

/** Returns false if `find` fails, since no configured provider may offer the recorded model. */
function isModel(find: () => ModelRef, target: ModelRef): boolean {
  try {
    return fullName(find()) === fullName(target);
  } catch (error) {
    if (error instanceof AppError) return false;
    throw error;
  }
}
