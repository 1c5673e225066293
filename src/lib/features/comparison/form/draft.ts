import type { AgentDescription, AgentSummary, Dimension } from '../../../protocol/agents.js';
import type { Config, ConfigInput } from '../../../protocol/config.js';
import type { ModelParameters } from '../../../protocol/conversation.js';
import type { Advice } from './advice.js';

/** The form's fields. Those of the variant start as the agent is, and whatever differs becomes a dimension. */
export interface Draft {
  /** An empty model is the one that the arm would have anyway. */
  controlModel: string;
  variantModel: string;
  systemPrompt: string;
  /** Null keeps the agent's own, even where it does not list them. */
  tools: string[] | null;
  toolDescriptions: Record<string, string>;
  temperature: number | null;
  reasoningEffort: string;
  hypothesis: string;
  history: NonNullable<Config['history']>;
  onToolMiss: NonNullable<Config['onToolMiss']>;
  onDrift: NonNullable<Config['onDrift']>;
  costCap: number | null;
}

export interface DescribedAgent extends AgentDescription {
  id: string;
  kind: AgentSummary['kind'];
}

/** The agents of the two arms: usually the same one. */
export interface AgentPair {
  control: DescribedAgent;
  variant: DescribedAgent;
}

export const DIMENSION_LABELS: Record<Dimension, string> = {
  model: 'Model',
  system_prompt: 'System prompt',
  tools: 'Tools',
  parameters: 'Parameters',
  tool_descriptions: 'Tool descriptions',
};

export const toolNames = ({ tools }: Pick<AgentDescription, 'tools'>): string[] =>
  tools.map((tool) => tool.name);

/** The fields for these agents, with the changes of `from` that the variant's agent can apply. */
export function draftFor({ control, variant }: AgentPair, from?: Partial<ConfigInput> | null): Draft {
  const changed = <T>(dimension: Dimension, value: T) =>
    from?.dimensions?.includes(dimension) && variant.supports.includes(dimension) ? value : undefined;
  const controlModel = (control.supports.includes('model') && from?.controlModel) || '';
  const parameters = { ...variant.parameters, ...changed('parameters', from?.variantParameters) };
  const descriptions = changed('tool_descriptions', from?.variantToolDescriptions);
  const known = toolNames(variant);
  const tools = changed('tools', from?.variantTools);
  return {
    controlModel,
    variantModel: changed('model', from?.variantModel) ?? '',
    systemPrompt: changed('system_prompt', from?.variantSystemPrompt) ?? variant.systemPrompt ?? '',
    tools: tools?.filter((name) => known.length === 0 || known.includes(name)) ?? null,
    toolDescriptions: Object.fromEntries(
      variant.tools.map(({ name, description }) => [name, ownValue(descriptions, name) ?? description ?? '']),
    ),
    temperature: parameters.temperature ?? null,
    reasoningEffort: parameters.reasoningEffort ?? '',
    hypothesis: from?.hypothesis ?? '',
    history: from?.history ?? 'own',
    onToolMiss: from?.onToolMiss ?? 'error',
    onDrift: from?.onDrift ?? 'continue',
    costCap: from?.costCap ?? null,
  };
}

/** The fields with a suggested change made, as far as the variant's agent can apply it. */
export function advisedDraft(
  agents: AgentPair,
  from: Config | null,
  { suggestion, onVariant }: Advice,
): Draft {
  const draft = draftFor(agents, onVariant ? from : { ...from, dimensions: [] });
  const { hypothesis, instruction, replaces, removeTools } = suggestion;
  const { supports } = agents.variant;
  if (instruction && supports.includes('system_prompt')) {
    draft.systemPrompt =
      replaces && draft.systemPrompt.includes(replaces)
        ? draft.systemPrompt.replace(replaces, () => instruction)
        : [draft.systemPrompt.trimEnd(), instruction].filter(Boolean).join('\n\n');
  }
  const tools = draft.tools ?? toolNames(agents.variant);
  if (supports.includes('tools') && tools.some((name) => removeTools.includes(name))) {
    draft.tools = tools.filter((name) => !removeTools.includes(name));
  }
  return { ...draft, hypothesis };
}

// A tool may be called "constructor".
const ownValue = (record: Record<string, string> | null | undefined, key: string) =>
  record && Object.hasOwn(record, key) ? record[key] : undefined;

const unlessEmpty = <T extends object>(value: T) => (Object.keys(value).length ? value : undefined);

function changedParameters(draft: Draft, own: ModelParameters): ModelParameters | undefined {
  const { temperature, reasoningEffort } = draft;
  return unlessEmpty({
    ...(temperature !== null && temperature !== own.temperature && { temperature }),
    ...(reasoningEffort !== '' && reasoningEffort !== own.reasoningEffort && { reasoningEffort }),
  });
}

function changedTools({ tools }: Draft, agent: AgentDescription): string[] | undefined {
  const own = toolNames(agent);
  const isSame = own.length > 0 && own.length === tools?.length && own.every((name) => tools.includes(name));
  return isSame ? undefined : (tools ?? undefined);
}

function changedDescriptions(draft: Draft, agent: AgentDescription): Record<string, string> | undefined {
  const edited = agent.tools
    .filter(({ name }) => draft.tools?.includes(name) ?? true)
    .filter(({ name, description = '' }) => draft.toolDescriptions[name] !== description);
  return unlessEmpty(
    Object.fromEntries(edited.map(({ name }) => [name, draft.toolDescriptions[name] ?? ''])),
  );
}

/** The model that the variant runs on unless it is given another. */
export function inheritedModel(draft: Draft, { control, variant }: AgentPair): string {
  const chosen = draft.controlModel.trim();
  return chosen && chosen !== control.model ? chosen : (variant.model ?? '');
}

export const playsModel = ({ control, variant }: AgentPair): boolean =>
  control.kind === 'model' || variant.kind === 'model';

/** The config that the fields spell. */
export function configOf(draft: Draft, agents: AgentPair): ConfigInput {
  const { control, variant } = agents;
  const [controlModel, variantModel] = [draft.controlModel.trim(), draft.variantModel.trim()];
  const changes = {
    model: variantModel && variantModel !== inheritedModel(draft, agents) ? variantModel : undefined,
    system_prompt: draft.systemPrompt === (variant.systemPrompt ?? '') ? undefined : draft.systemPrompt,
    tools: changedTools(draft, variant),
    parameters: changedParameters(draft, variant.parameters),
    tool_descriptions: changedDescriptions(draft, variant),
  };
  return {
    agentId: control.id,
    variantAgentId: variant.id === control.id ? undefined : variant.id,
    dimensions: (Object.keys(changes) as Dimension[]).filter((key) => changes[key] !== undefined),
    controlModel: controlModel && controlModel !== control.model ? controlModel : undefined,
    variantModel: changes.model,
    variantSystemPrompt: changes.system_prompt,
    variantTools: changes.tools,
    variantParameters: changes.parameters,
    variantToolDescriptions: changes.tool_descriptions,
    hypothesis: draft.hypothesis.trim() || undefined,
    ...(playsModel(agents) && { history: draft.history, onToolMiss: draft.onToolMiss }),
    onDrift: draft.onDrift,
    costCap: draft.costCap ?? undefined,
  };
}
