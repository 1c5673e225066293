import type { AgentCapabilities, AgentDescription } from '../../src/lib/protocol/agents.js';
import {
  armsOf,
  armTitle,
  hasSeveralVariants,
  type ArmChanges,
  type ArmSpec,
} from '../../src/lib/domain/arms.js';
import type { ConfigInput } from '../../src/lib/protocol/config.js';
import { sumKnown } from '../../src/lib/domain/measures.js';
import type { ModelRequest } from '../../src/lib/protocol/request.js';
import type { ArmName } from '../../src/lib/protocol/run.js';
import type { Agent, Forecast, Overrides } from '../agents/agent.js';
import type { Recording } from '../telemetry/recording.js';
import { describeChanges, type PlannedChange } from '../agents/describe-changes.js';
import { applyVariant, systemPromptOf } from '../agents/apply-variant.js';
import { capabilitiesOf } from '../agents/registry.js';
import { AppError } from '../util/errors.js';
import type { ArmPlan, ByArm } from '../store/run-store.js';
import { overridesOf, wholeOverrides } from './overrides.js';
import type { ReplayDeps } from './deps.js';
import type { Selection } from './select-recording.js';

/** None of a variant's changes applies to a session, so playing it would compare the control with itself. */
export class NothingToChange extends AppError {
  constructor(message: string) {
    super('invalid', message);
  }
}

export interface PlannedArm {
  name: ArmName;
  plan: ArmPlan;
  changes: PlannedChange[];
}

export interface PlanRequest extends Selection {
  config: ConfigInput;
  /** How many of the played turns a fork inherits. Only a stateful agent plays them again. */
  inherited?: number;
}

const FILES_LEFT_OUT = {
  kind: 'dropped',
  subject: 'attachments',
  message: 'The files that the user attached are not sent to this agent.',
} as const;

const isEdit = ({ promptEdits, removeTools }: ArmChanges) => !!(promptEdits?.length || removeTools?.length);

async function describe(agent: Agent, recording: Recording, changes: ArmChanges) {
  try {
    return { base: await agent.describe(recording), isKnown: true };
  } catch (error) {
    // An edit cannot be planned without the prompt or tools that it changes.
    if (!(error instanceof AppError) || error.kind !== 'unavailable' || isEdit(changes)) throw error;
    // Create the run anyway: the agent may be back before it starts, or another program may drive it.
    const base: AgentDescription = {
      model: null,
      systemPrompt: null,
      tools: [],
      parameters: {},
      models: [],
      supports: [],
      stateful: true,
      runsRealTools: true,
      notes: [`Its own settings are unknown, since it could not be asked: ${error.message}`],
    };
    return { base, isKnown: false };
  }
}

/** Writes an agent's settings as a request, so that `applyVariant` can treat them like a recorded one. */
function asRequest({ systemPrompt: text, tools, parameters }: AgentDescription): ModelRequest {
  const messages: ModelRequest['messages'] = text
    ? [{ role: 'system', parts: [{ type: 'text', text }] }]
    : [];
  return { api: null, messages, tools, parameters };
}

/** The forecast for an agent that makes its own requests. Assumes that a change applies to every turn, and every recorded call recurs. */
function forecastFromSettings(
  base: AgentDescription,
  { changes, baseModel }: ArmSpec,
  recording: Recording,
  turns: number[],
): Forecast {
  const { applied } = applyVariant(asRequest(base), changes);
  if (changes.model !== undefined && changes.model !== (baseModel ?? base.model)) applied.add('model:');
  if (changes.tools && base.tools.length === 0) applied.add('tools:');
  const model = changes.model ?? baseModel ?? base.model;
  const withFiles = turns.filter((turn) => recording.turns[turn]!.userFiles?.length);
  return {
    applied: new Map([...applied].map((key) => [key, new Set(turns)])),
    differences: withFiles.length > 0 ? [{ ...FILES_LEFT_OUT, turns: withFiles }] : [],
    calls: turns.flatMap((turn) =>
      recording.turns[turn]!.modelCalls.map(({ usage }) => ({ turn, model, usage })),
    ),
  };
}

async function planArm(deps: ReplayDeps, request: PlanRequest, spec: ArmSpec): Promise<PlannedArm> {
  const { config, recording, sessionTurn, inherited = 0 } = request;
  const { firstTurn = 0 } = recording;
  const turns = [...recording.turns.keys()].slice(firstTurn);
  const agent = deps.agents.get(spec.agentId);
  const { base, isKnown } = await describe(agent, recording, spec.changes);
  const varied = applyVariant(asRequest(base), spec.changes).request;

  let overrides: Overrides = overridesOf(spec);
  if (!agent.forecast) overrides = wholeOverrides(agent.summary.name, overrides, base, varied);
  if (isKnown) agent.check(overrides, base);
  const runsOtherCode = !!spec.ref;
  const {
    applied,
    differences,
    calls,
    notes = [],
  } = (await agent.forecast?.({
    recording,
    overrides,
    baseModel: spec.baseModel,
    history: config.history ?? 'own',
    runsOtherCode,
  })) ?? forecastFromSettings(base, spec, recording, turns);

  const known = base.tools.map(({ name }) => name);
  // In a fork, a change counts only from the branching turn on. A typed turn uses the last recorded turn's request.
  const compared = turns.slice(Math.min(inherited, turns.length - 1));
  for (const where of applied.values()) for (const turn of where) if (turn < compared[0]!) where.delete(turn);
  const changes = describeChanges(spec.changes, { turns: compared, applied, tools: known });
  if (agent.summary.id !== deps.agents.get(config.agentId).summary.id) {
    changes.unshift({
      key: 'agentId:',
      kind: 'agent',
      summary: `Agent ${agent.summary.name}`,
      applies: true,
    });
  }
  const inSession = (indexes: number[]) => indexes.map((index) => index - firstTurn + sessionTurn);
  for (const change of changes) change.turns &&= inSession(change.turns);

  const price = await deps.pricer();
  const costFrom = (first: number) =>
    sumKnown(
      calls.map(({ turn, model, usage }) => (turn >= first && usage ? price(model, null, usage) : null)),
    );
  const unpriced = config.costCap != null && costFrom(0) === null;
  const { stateful, runsRealTools } = base;
  const setup: ArmPlan['setup'] = {
    agent: agent.summary,
    model: overrides.model ?? base.model,
    systemPrompt: systemPromptOf(varied.messages) ?? spec.changes.systemPrompt ?? null,
    tools:
      known.length > 0 || agent.forecast ? varied.tools : (overrides.tools ?? []).map((name) => ({ name })),
    parameters: varied.parameters,
    stateful,
    runsRealTools,
    notes: [
      ...base.notes.filter((note) => !differences.some(({ message }) => message === note)),
      ...notes,
      ...(unpriced ? ['No cost is known for this arm, so the cost cap for each run may not stop it.'] : []),
    ],
    likelyCost: costFrom(firstTurn + (stateful ? 0 : inherited)),
    label: spec.changes.label,
    changes: changes.map(({ key, missing, ...change }) => change),
    differences: differences.map((difference) => ({ ...difference, turns: inSession(difference.turns) })),
  };
  const baseline = { systemPrompt: base.systemPrompt, tools: known };
  return { name: spec.name, changes, plan: { setup, baseline, overrides } };
}

/** Works out what each arm will run on. Throws an `invalid` AppError for a config that could not be carried out. */
export async function planArms(deps: ReplayDeps, request: PlanRequest): Promise<PlannedArm[]> {
  if (request.config.onDrift === 'adapt' && !deps.models.analysis()) {
    throw new AppError('invalid', 'Adapting messages needs an analysis model. Set one in the settings.');
  }
  const plan = (spec: ArmSpec) =>
    planArm(deps, request, spec).catch((error: unknown) => {
      if (error instanceof AppError && error.kind === 'invalid')
        throw new AppError('invalid', aboutArm(request.config, spec.name, error.message));
      throw error;
    });
  return Promise.all(armsOf(request.config).map(plan));
}

export const plansOf = (arms: PlannedArm[]): ByArm<ArmPlan> =>
  Object.fromEntries(arms.map(({ name, plan }) => [name, plan]));

export const changesNothing = ({ changes }: PlannedArm): boolean =>
  changes.some(({ missing }) => missing) && !changes.some(({ applies }) => applies);

/** Whether playing a session would only compare the control with itself. */
export const nothingChanges = ([, ...variants]: PlannedArm[]): boolean =>
  variants.length > 0 && variants.every(changesNothing);

/** Starts a message about one arm with its title, where there are several variants that it could be about. */
export const aboutArm = (config: ConfigInput, arm: ArmName, message: string): string =>
  hasSeveralVariants(config) && arm !== 'control' ? `${armTitle(config, arm)}: ${message}` : message;

/** Throws if a change matches nothing in the session. In an experiment, throws only if no variant changes anything. */
export function assertChangesApply(arms: PlannedArm[], config: ConfigInput, inExperiment: boolean): void {
  if (inExperiment && !nothingChanges(arms)) return;
  if (!inExperiment) assertKeptToolsExist(arms, config);
  for (const arm of arms) {
    const missing = arm.changes.flatMap(({ missing }) => missing ?? []).join(' ');
    if (changesNothing(arm))
      throw new NothingToChange(
        aboutArm(config, arm.name, `The variant would change nothing in this session. ${missing}`),
      );
    if (missing) throw new AppError('invalid', aboutArm(config, arm.name, missing));
  }
}

/** The tools that a variant keeps but this session lacks. An agent that makes its own requests does this check itself. */
export const unknownKeptTools = ({ plan: { overrides, baseline, setup } }: PlannedArm): string[] =>
  setup.stateful && !capabilitiesOf(setup.agent).usesGateway
    ? []
    : (overrides?.tools ?? []).filter((name) => !baseline.tools.includes(name));

/** In an experiment, a kept tool may exist only in other sessions. In a single run, an unknown tool is a mistake. */
function assertKeptToolsExist(arms: PlannedArm[], config: ConfigInput): void {
  for (const arm of arms) {
    const { baseline, setup } = arm.plan;
    const [unknown] = unknownKeptTools(arm);
    if (unknown === undefined) continue;
    const message =
      baseline.tools.length === 0
        ? 'The recording has no tools to choose from.'
        : `${setup.agent.name} has no tool "${unknown}". It has ${baseline.tools.join(', ')}.`;
    throw new AppError('invalid', aboutArm(config, arm.name, message));
  }
}

/** The capabilities of each arm's agent. An unknown agent has none here, and is reported when its arm is planned. */
function armCapabilities({ agents }: ReplayDeps, config: ConfigInput): Partial<AgentCapabilities>[] {
  const all = agents.list();
  return armsOf(config).map(
    ({ agentId }) =>
      all.find(({ id, isDefault }) => (agentId == null ? isDefault : id === agentId))?.capabilities ?? {},
  );
}

export const needsRecordedRequests = (deps: ReplayDeps, config: ConfigInput): boolean =>
  armCapabilities(deps, config).some(({ replaysRequests, usesGateway }) => replaysRequests || usesGateway);

/** Not every agent can start in mid-conversation. One that can does so from the recorded history. */
export function forPartOfSession<Config extends ConfigInput>(deps: ReplayDeps, config: Config): Config {
  if (!armCapabilities(deps, config).every(({ replaysPartOfSession }) => replaysPartOfSession)) {
    const able = deps.agents.list().filter(({ capabilities }) => capabilities.replaysPartOfSession);
    const ids = able.map(({ id }) => `"${id}"`).join(' or ');
    throw new AppError('invalid', `Only the ${ids} agent can replay a single turn or model call.`);
  }
  return { ...config, history: 'recorded' };
}
