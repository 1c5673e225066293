import {
  dimension,
  type AgentDescription,
  type RecordedPrompt,
  type ReplayDifference,
} from '../../../src/lib/protocol/agents.js';
import { plural } from '../../../src/lib/domain/format.js';
import { stringifyJson } from '../../../src/lib/domain/json.js';
import type { RequestDifference } from '../../../src/lib/protocol/request.js';
import type { Environment, Provider } from '../../providers/catalogue.js';
import { API_NAMES } from '../../providers/choose-api.js';
import { vendorOf } from '../../providers/resolve.js';
import { claudeLimits, traitsOf } from '../../providers/traits.js';
import { textOf } from '../../telemetry/content/parts.js';
import type { Recording } from '../../telemetry/recording.js';
import { AppError } from '../../util/errors.js';
import type { Forecast, ForecastRequest, Overrides } from '../agent.js';
import { promptLength, systemPromptOf, type ChangeKey } from '../apply-variant.js';
import { VENDOR_OF, type Destination } from './choose-model.js';
import { labelOf, type KnownCall } from './recorded-calls.js';
import { Roles } from './roles.js';
import { routesOf, type Route } from './routes.js';
import { targetOf, varyRequest, type VariedRequest } from './vary-request.js';

const USUAL_API = { openai: 'openai-chat', anthropic: 'anthropic', google: 'google', bedrock: null } as const;

export const UNCHECKED: RequestDifference = {
  kind: 'not_recorded',
  subject: 'system',
  message:
    'A change names a text or tool that the recording does not show. The run will tell whether the program has it.',
};

function promptsOf({ main, calls }: Roles): RecordedPrompt[] {
  const prompts = new Map<string, RecordedPrompt>();
  for (const { request, agent, turns } of main ? [main, ...calls] : []) {
    const { messages } = request;
    const later = messages.slice(promptLength(messages)).filter(({ role }) => role === 'system');
    for (const text of [systemPromptOf(messages), ...later.map(({ parts }) => textOf(parts))]) {
      if (!text) continue;
      const known = prompts.get(text) ?? { text, agent, turns: [] };
      prompts.set(text, { ...known, turns: [...new Set([...known.turns, ...turns])].sort((a, b) => a - b) });
    }
  }
  return [...prompts.values()];
}

type Described = Pick<
  AgentDescription,
  'model' | 'systemPrompt' | 'prompts' | 'tools' | 'parameters' | 'supports'
>;

/** Describes an agent behind the gateway by what it sent in a recording. The main prompt comes first. */
export function describeRecorded(recording: Recording | null): Described {
  const roles = recording && new Roles(recording);
  const tools = new Map(
    roles?.calls.flatMap(({ request }) => request.tools).map((tool) => [tool.name, tool]),
  );
  return {
    model: roles?.main?.model ?? recording?.model ?? null,
    systemPrompt: systemPromptOf(roles?.main?.request.messages ?? []),
    prompts: roles ? promptsOf(roles) : [],
    tools: [...tools.values()].map(({ name, description, parameters }) => ({
      name,
      description,
      parameters,
    })),
    parameters: roles?.main?.request.parameters ?? {},
    supports: dimension.options,
  };
}

function destinationOf({ request, model }: KnownCall, routes: Route[]): Destination {
  const owner = vendorOf(model ?? '');
  const api = request.api === 'bedrock' ? null : (request.api ?? (owner ? USUAL_API[owner] : null));
  return { api, model, route: routes.find(({ vendor }) => vendor === VENDOR_OF[api ?? 'openai-chat'])! };
}

export interface DryRunCall extends VariedRequest {
  call: KnownCall;
  to: Destination;
  isReached: boolean;
}

/** Takes each recorded call through the gateway's own function. It sends nothing. */
export function dryRun(
  roles: Roles,
  overrides: Overrides,
  routes: Route[],
  providers: Provider[],
): DryRunCall[] {
  return roles.calls.map((call) => {
    const [to, reach] = [destinationOf(call, routes), roles.reachOf(call)];
    return {
      ...varyRequest(call.request, to, { overrides, reach, providers }),
      call,
      to,
      isReached: reach.settings,
    };
  });
}

function forcedToolRefusal({ request: { toolChoice }, to, model, applied }: DryRunCall): string | null {
  const isForced = toolChoice === 'required' || typeof toolChoice === 'object';
  const traits = traitsOf(targetOf({ ...to, model }));
  const isRefused =
    applied.has('model:') && traits.family === 'claude' && !claudeLimits(traits).takesForcedTool;
  return isForced && isRefused ? `The agent forces a tool call, which ${model} does not allow.` : null;
}

function assertDeliverable(name: string, overrides: Overrides, { main }: Roles, calls: DryRunCall[]): void {
  const refuse = (message: string) => new AppError('invalid', message);
  if (overrides.messageEdits?.length)
    throw refuse(`${name} writes its own messages, so they cannot be edited. Direct replay can edit them.`);
  if (main?.request.api === 'bedrock' && calls.some(({ applied }) => applied.size > 0))
    throw refuse(`${name} was recorded calling ${API_NAMES.bedrock}, which the gateway cannot change.`);
  const [refusal] = calls.flatMap((call) => call.refusal ?? forcedToolRefusal(call) ?? []);
  if (refusal) throw refuse(refusal);

  for (const [parameter, value] of Object.entries(overrides.parameters ?? {})) {
    if (value == null || calls.some(({ held }) => held.has(`parameters:${parameter}`))) continue;
    const why = calls.flatMap(({ differences }) => differences).find(({ subject }) => subject === parameter);
    if (why)
      throw refuse(`The gateway cannot set ${parameter} ${stringifyJson(value)} for ${name}. ${why.message}`);
  }
}

/** The changes that name a text or a tool which the program may have, though the recording does not show it. */
function uncheckable({ overrides, runsOtherCode }: ForecastRequest, { main }: Roles): ChangeKey[] {
  const { promptEdits = [], removeTools = [], toolDescriptions = {} } = overrides;
  const lacksPrompt = runsOtherCode || !systemPromptOf(main?.request.messages ?? []);
  const lacksTools =
    runsOtherCode ||
    !main?.request.tools.length ||
    main.gaps?.some(({ message }) => /not list the tools/.test(message));
  return [
    ...(lacksPrompt ? promptEdits.map((_, index) => `promptEdits:${index}` as const) : []),
    ...(lacksTools ? removeTools.map((tool) => `removeTools:${tool}` as const) : []),
    ...(lacksTools ? Object.keys(toolDescriptions).map((tool) => `toolDescriptions:${tool}` as const) : []),
  ];
}

/** Says which of the recorded roles a change of the model, the parameters or the main prompt does not reach. */
function leftAloneNotes(
  roles: Roles,
  { model, parameters = {}, systemPrompt, promptEdits = [] }: Overrides,
): string[] {
  const changesSettings = model !== undefined || Object.keys(parameters).length > 0;
  const changesPrompt = systemPrompt !== undefined || promptEdits.some((edit) => 'append' in edit);
  const note = (what: string, others: KnownCall[]) =>
    others.length > 0
      ? [
          `${what} not reach the calls with ${plural(others.length, 'other prompt')}: ${others.map((call) => labelOf(call)).join(', ')}.`,
        ]
      : [];
  const { others } = roles;
  return [
    ...(changesSettings
      ? note(
          'The model and parameters do',
          others.filter((call) => !roles.reachOf(call).settings),
        )
      : []),
    ...(changesPrompt
      ? note(
          'A new or added prompt does',
          others.filter((call) => !roles.reachOf(call).prompt),
        )
      : []),
  ];
}

export interface GatewaySite {
  /** The agent's name, for messages. */
  name: string;
  /** The environment that its program would have without the gateway. */
  env: Environment;
  providers(): Provider[];
}

/** An address with a placeholder is known only when the program starts. */
const withoutPlaceholders = (env: Environment): Environment =>
  Object.fromEntries(Object.entries(env).filter(([, value]) => !/\{(port|env:\w+)\}/.test(value ?? '')));

/** Throws an `invalid` error for a change that the gateway cannot make. */
export function forecastGateway(request: ForecastRequest, { name, env, providers }: GatewaySite): Forecast {
  const { recording, overrides, baseModel } = request;
  const roles = new Roles(recording);
  const calls = dryRun(roles, overrides, routesOf(withoutPlaceholders(env)), providers());
  assertDeliverable(name, overrides, roles, calls);

  const applied = new Map<ChangeKey, Set<number>>();
  const differences = new Map<string, ReplayDifference>();
  const note = (difference: RequestDifference, turns: number[]) => {
    const known = differences.get(difference.message)?.turns ?? [];
    differences.set(difference.message, { ...difference, turns: [...new Set([...known, ...turns])] });
  };
  for (const { call, held, ...varied } of calls) {
    if (baseModel !== null && held.has('model:'))
      varied.applied[overrides.model === baseModel ? 'delete' : 'add']('model:');
    for (const key of varied.applied) applied.set(key, new Set([...(applied.get(key) ?? []), ...call.turns]));
    for (const difference of varied.differences) note(difference, call.turns);
  }
  const turns = [...recording.turns.keys()];
  for (const key of uncheckable(request, roles)) {
    if (calls.some(({ held }) => held.has(key))) continue;
    applied.set(key, new Set(turns));
    note(UNCHECKED, turns);
  }

  // A step that was rebuilt from the transcript has no span, so it stands for every call with its model.
  const reached = calls.filter(({ isReached }) => isReached);
  const switched = new Map(reached.map(({ call, model }) => [call.spanId ?? call.model, model]));
  return {
    applied,
    differences: [...differences.values()],
    notes: leftAloneNotes(roles, overrides),
    calls: recording.turns.flatMap(({ modelCalls }, turn) =>
      modelCalls.map(({ spanId, model, usage }) => ({
        turn,
        usage,
        model: (spanId && switched.get(spanId)) ?? switched.get(model) ?? model,
      })),
    ),
  };
}
