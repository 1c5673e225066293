import type { AgentDescription, Dimension } from '../../protocol/agents.js';
import { armsOf, type ArmChanges } from '../../domain/arms.js';
import type { Config, ConfigInput, PromptEdit, Replacement, Variant } from '../../protocol/config.js';
import { GIT_REF, GIT_REF_ADVICE } from '../../protocol/git-ref.js';
import { applyEdit, applyEdits } from '../../domain/text-edits.js';
import type { Advice } from './advice.js';
import { eitherCan, takesRefs, type AgentPair, type DescribedAgent } from './agents.js';
import { parameterChangesOf, typedParameters, type TypedParameters } from './parameters.js';

/**
 * The form's fields. They hold only changes, not a copy of the agent's setup, so they stay valid when the
 * agent or session changes.
 */
export interface Draft {
  /** An empty agent or model means the arm's default. */
  agentId: string;
  variantAgentId: string;
  controlModel: string;
  variantModel: string;
  /** An empty ref means the working tree. */
  controlRef: string;
  variantRef: string;
  hasVariant: boolean;
  promptEdits: PromptEdit[];
  /** Whether `wholePrompt` is sent in place of the edits. */
  replacesPrompt: boolean;
  /** Null until the user has written one. */
  wholePrompt: string | null;
  messageEdits: Replacement[];
  removeTools: string[];
  /**
   * The tools to keep. The user types them for an agent that lists none. They may also come from an earlier
   * config, and then last until a tool is ticked or unticked.
   */
  keepTools: string[] | null;
  toolDescriptions: [tool: string, description: string][];
  parameters: TypedParameters;
  hypothesis: string;
  history: NonNullable<Config['history']>;
  onToolMiss: NonNullable<Config['onToolMiss']>;
  onDrift: NonNullable<Config['onDrift']>;
  costCap: number | null;
}

export const DIMENSION_LABELS: Record<Dimension, string> = {
  model: 'Model',
  system_prompt: 'System prompt',
  tools: 'Tools',
  parameters: 'Parameters',
  tool_descriptions: 'Tool descriptions',
};

type Policy = 'history' | 'onToolMiss' | 'onDrift';

export const POLICY_LABELS: { [Key in Policy]: Record<Draft[Key], string> } = {
  history: { own: 'Each arm’s own answers', recorded: 'The recorded answers' },
  onToolMiss: {
    error: 'Tell the model there is no result',
    ask: 'Ask a person for the result',
    simulate: 'Have a model make one up',
  },
  onDrift: { continue: 'Mark the turn and go on', pause: 'Pause the arm', adapt: 'Have a model adapt it' },
};

export const toolNames = ({ tools }: Pick<AgentDescription, 'tools'>): string[] =>
  tools.map((tool) => tool.name);

/** Converts a config to form fields. */
export function draftFor(from: ConfigInput | null): Draft {
  const [control, variant] = armsOf(from ?? { variants: [{}] });
  const changes: ArmChanges = variant?.changes ?? {};
  const { systemPrompt, promptEdits = [] } = changes;
  return {
    agentId: control?.agentId ?? '',
    variantAgentId: changes.agentId ?? '',
    controlModel: control?.baseModel ?? '',
    variantModel: changes.model ?? '',
    controlRef: control?.ref ?? '',
    variantRef: variant?.ref ?? '',
    hasVariant: variant !== undefined,
    promptEdits: systemPrompt === undefined ? promptEdits : [],
    replacesPrompt: systemPrompt !== undefined,
    wholePrompt: systemPrompt === undefined ? null : applyEdits(systemPrompt, promptEdits),
    messageEdits: changes.messageEdits ?? [],
    removeTools: changes.removeTools ?? [],
    keepTools: changes.tools ?? null,
    toolDescriptions: Object.entries(changes.toolDescriptions ?? {}),
    parameters: typedParameters(changes.parameters),
    hypothesis: from?.hypothesis ?? '',
    history: from?.history ?? 'own',
    onToolMiss: from?.onToolMiss ?? 'error',
    onDrift: from?.onDrift ?? 'continue',
    costCap: from?.costCap ?? null,
  };
}

/** Keeps the agents, refs, models and policies, and drops changes that were written for one session's prompt or tools. */
export function withoutEdits(draft: Draft): Draft {
  const { agentId, variantAgentId, controlModel, variantModel, history, onToolMiss, onDrift, costCap } =
    draft;
  const { controlRef, variantRef } = draft;
  const arms = { agentId, variantAgentId, controlRef, variantRef, controlModel, variantModel };
  return { ...draftFor(null), ...arms, history, onToolMiss, onDrift, costCap };
}

/** Applies a suggested change to the fields. */
export function advisedDraft(from: Draft, { suggestion, onVariant }: Advice): Draft {
  const draft = onVariant
    ? { ...from }
    : { ...withoutEdits(from), variantAgentId: '', variantRef: from.controlRef, variantModel: '' };
  const { hypothesis, instruction, replaces, removeTools } = suggestion;
  if (instruction && draft.replacesPrompt) {
    const whole = draft.wholePrompt ?? '';
    const isFound = replaces && whole.includes(replaces);
    draft.wholePrompt = applyEdit(
      whole,
      isFound ? { find: replaces, replace: instruction } : { append: instruction },
    );
  } else if (instruction) {
    const edit = replaces ? { find: replaces, replace: instruction } : { append: instruction };
    draft.promptEdits = [...draft.promptEdits, edit];
  }
  const removed = [...new Set([...draft.removeTools, ...removeTools])];
  return { ...draft, hasVariant: true, removeTools: removed, hypothesis };
}

/** An agent that does not report its prompt cannot take edits, only a whole prompt. */
export const replacesPrompt = (draft: Draft, agent: DescribedAgent): boolean =>
  draft.replacesPrompt || agent.prompts.length === 0;

export function removedTools({ removeTools, keepTools }: Draft, agent: DescribedAgent): string[] {
  const unkept = keepTools ? toolNames(agent).filter((name) => !keepTools.includes(name)) : [];
  return [...new Set([...removeTools, ...unkept])];
}

/** Why a typed ref cannot be sent, if it cannot. */
export const refProblem = (typed: string): string | null =>
  typed.trim() === '' || GIT_REF.test(typed.trim()) ? null : `${GIT_REF_ADVICE}.`;

const refOf = (typed: string, agent: DescribedAgent) =>
  (takesRefs(agent) && !refProblem(typed) && typed.trim()) || undefined;

/** Whether a ref field that the form shows holds something that is no ref. */
export const hasBadRef = (
  { controlRef, variantRef, hasVariant }: Draft,
  { control, variant }: AgentPair,
): boolean =>
  (takesRefs(control) && refProblem(controlRef) !== null) ||
  (hasVariant && takesRefs(variant) && refProblem(variantRef) !== null);

const ownModel = (agent: DescribedAgent) => (agent.variesBySession ? null : agent.model);

function controlModelOf(draft: Draft, { control }: AgentPair): string | undefined {
  const chosen = control.supports.includes('model') ? draft.controlModel.trim() : '';
  return chosen && chosen !== ownModel(control) ? chosen : undefined;
}

/** The model that the variant runs on unless it is given another. Null if that is not one known model. */
export const inheritedModel = (draft: Draft, agents: AgentPair): string | null =>
  controlModelOf(draft, agents) ?? ownModel(agents.variant);

function promptChangeOf(draft: Draft, agent: DescribedAgent): Variant {
  if (!replacesPrompt(draft, agent)) return { promptEdits: draft.promptEdits };
  const { wholePrompt } = draft;
  const { prompts, variesBySession } = agent;
  const isSame = prompts.length
    ? !variesBySession && prompts.every(({ text }) => text === wholePrompt)
    : !draft.replacesPrompt && !wholePrompt;
  return wholePrompt === null || isSame ? {} : { systemPrompt: wholePrompt };
}

/** The changes that the variant's agent can apply. */
export function variantOf(draft: Draft, agents: AgentPair): Variant {
  const { control, variant: agent } = agents;
  const model = draft.variantModel.trim();
  const ref = refOf(draft.variantRef, agent);
  const removeTools = removedTools(draft, agent);
  const described = draft.toolDescriptions.filter(([name]) => !removeTools.includes(name));
  const byDimension: Record<Dimension, Variant> = {
    model: model && model !== inheritedModel(draft, agents) ? { model } : {},
    system_prompt: promptChangeOf(draft, agent),
    tools: agent.tools.length === 0 && draft.keepTools ? { keepTools: draft.keepTools } : { removeTools },
    parameters: {
      parameters: parameterChangesOf(draft.parameters, agent.variesBySession ? null : agent.parameters),
    },
    tool_descriptions: { toolDescriptions: Object.fromEntries(described) },
  };
  const changes: Variant[] = [
    agent.id === control.id ? {} : { agentId: agent.id },
    ref ? { ref } : {},
    ...agent.supports.map((dimension) => byDimension[dimension]),
    agent.capabilities.takesMessageEdits ? { messageEdits: draft.messageEdits } : {},
  ];
  const isGiven = (value: unknown) => typeof value === 'string' || Object.keys(value as object).length > 0;
  return Object.fromEntries(changes.flatMap(Object.entries).filter(([, value]) => isGiven(value)));
}

/** Describes the changes in the form that the variant's agent does not support. */
export function unsupportedChanges(draft: Draft, { variant: agent }: AgentPair): string[] {
  const lacks = (dimension: Dimension) => !agent.supports.includes(dimension);
  const changesPrompt = draft.replacesPrompt || draft.promptEdits.length > 0 || Boolean(draft.wholePrompt);
  const typed = {
    'a git ref': !takesRefs(agent) && draft.variantRef.trim() !== '',
    'another model': lacks('model') && draft.variantModel.trim() !== '',
    'another prompt': lacks('system_prompt') && changesPrompt,
    'edits of messages': !agent.capabilities.takesMessageEdits && draft.messageEdits.length > 0,
    'other tools': lacks('tools') && (draft.removeTools.length > 0 || draft.keepTools !== null),
    'other tool descriptions': lacks('tool_descriptions') && draft.toolDescriptions.length > 0,
    'other parameters': lacks('parameters') && Object.values(draft.parameters).some((text) => text !== ''),
  };
  return Object.entries(typed).flatMap(([words, isTyped]) => (isTyped ? [words] : []));
}

/** Converts form fields to a config. */
export function configOf(draft: Draft, agents: AgentPair): ConfigInput {
  return {
    agentId: agents.control.id,
    controlModel: controlModelOf(draft, agents),
    controlRef: refOf(draft.controlRef, agents.control),
    variants: draft.hasVariant ? [variantOf(draft, agents)] : [],
    hypothesis: draft.hypothesis.trim() || undefined,
    ...(eitherCan(agents, 'takesRecordedHistory') && { history: draft.history }),
    ...(eitherCan(agents, 'takesRecordedToolResults') && { onToolMiss: draft.onToolMiss }),
    onDrift: draft.onDrift,
    costCap: draft.costCap ?? undefined,
  };
}
