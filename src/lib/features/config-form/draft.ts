import type { Dimension } from '../../protocol/agents.js';
import { VARIANT_NAMES } from '../../protocol/arm-names.js';
import { armsOf, type ArmSpec } from '../../domain/arms.js';
import type { Config, ConfigInput, PromptEdit, Replacement, Variant } from '../../protocol/config.js';
import { GIT_REF, GIT_REF_ADVICE } from '../../protocol/git-ref.js';
import { applyEdit, applyEdits } from '../../domain/text-edits.js';
import type { Advice } from './advice.js';
import { allAgents, eitherCan, takesRefs, type AgentPair, type DescribedAgent } from './agents.js';
import { cellsOf, labelOf, modelsOf, rowsOf, withOnlyCell, withoutModel } from './grid.js';
import { toolNames } from './labels.js';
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
  /** The grid's columns after the first, which is `variantModel`. */
  moreModels: string[];
  /** The fields above hold the row that is being edited. These are the grid's other rows, and its place among them. */
  otherRows: Row[];
  rowIndex: number;
  /** The row's name. */
  label: string;
  /** The columns, by position, in which the row is not played. */
  skippedColumns: number[];
}

/** One row of the grid: a prompt, with whatever else its variants change apart from the model. */
export type Row = Pick<
  Draft,
  | 'label'
  | 'skippedColumns'
  | 'variantAgentId'
  | 'variantRef'
  | 'promptEdits'
  | 'replacesPrompt'
  | 'wholePrompt'
  | 'messageEdits'
  | 'removeTools'
  | 'keepTools'
  | 'toolDescriptions'
  | 'parameters'
>;

export function rowFor({ changes, ref }: Pick<ArmSpec, 'changes' | 'ref'>): Row {
  const { systemPrompt, promptEdits = [] } = changes;
  return {
    label: changes.label ?? '',
    skippedColumns: [],
    variantAgentId: changes.agentId ?? '',
    variantRef: ref ?? '',
    promptEdits: systemPrompt === undefined ? promptEdits : [],
    replacesPrompt: systemPrompt !== undefined,
    wholePrompt: systemPrompt === undefined ? null : applyEdits(systemPrompt, promptEdits),
    messageEdits: changes.messageEdits ?? [],
    removeTools: changes.removeTools ?? [],
    keepTools: changes.tools ?? null,
    toolDescriptions: Object.entries(changes.toolDescriptions ?? {}),
    parameters: typedParameters(changes.parameters),
  };
}

/** Lays any variants out as a grid. Those that differ only in their model share a row. */
function gridFor(variants: ArmSpec[]): { rows: Row[]; models: string[] } {
  const models = [...new Set(variants.map(({ changes }) => changes.model ?? ''))];
  const rows: { key: string; row: Row }[] = [];
  for (const { changes, ref } of variants) {
    const { model = '', label = '' } = changes;
    const column = models.indexOf(model);
    const row = rowFor({ ref, changes: { ...changes, label: withoutModel(label, model) } });
    const key = JSON.stringify(row);
    let place = rows.find((it) => it.key === key && it.row.skippedColumns.includes(column));
    if (!place) rows.push((place = { key, row: { ...row, skippedColumns: [...models.keys()] } }));
    place.row.skippedColumns = place.row.skippedColumns.filter((it) => it !== column);
  }
  return { rows: rows.map(({ row }) => row), models };
}

/** Converts a config to form fields. */
export function draftFor(from: ConfigInput | null): Draft {
  const [control, ...variants] = armsOf(from ?? { variants: [{}] });
  const { rows, models } = gridFor(variants);
  return {
    agentId: control?.agentId ?? '',
    controlModel: control?.baseModel ?? '',
    controlRef: control?.ref ?? '',
    hasVariant: variants.length > 0,
    ...(rows[0] ?? rowFor({ changes: {}, ref: null })),
    otherRows: rows.slice(1),
    rowIndex: 0,
    variantModel: models[0] ?? '',
    moreModels: models.slice(1),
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
  const { controlRef, variantRef, moreModels } = draft;
  const arms = { agentId, variantAgentId, controlRef, variantRef, controlModel, variantModel, moreModels };
  return { ...draftFor(null), ...arms, history, onToolMiss, onDrift, costCap };
}

/** Applies a suggested change to the fields. */
export function advisedDraft(from: Draft, { suggestion, onVariant, arm = 'variant' }: Advice): Draft {
  const draft = onVariant
    ? { ...withOnlyCell(from, VARIANT_NAMES.indexOf(arm)) }
    : {
        ...withoutEdits(from),
        variantAgentId: '',
        variantRef: from.controlRef,
        variantModel: '',
        moreModels: [],
      };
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
export const hasBadRef = (draft: Draft, agents: AgentPair): boolean =>
  (takesRefs(agents.control) && refProblem(draft.controlRef) !== null) ||
  playedCells(draft, agents).some(
    ([cell, { variant }]) => takesRefs(variant) && refProblem(cell.variantRef) !== null,
  );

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

function unsupportedBy(agent: DescribedAgent, draft: Draft): string[] {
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

/** Each ticked cell of the grid, as the fields and agents of a form that has only that variant. */
function playedCells(draft: Draft, agents: AgentPair): [Draft, AgentPair][] {
  const [rows, models] = [rowsOf(draft), modelsOf(draft)];
  return cellsOf(draft).map((cell) => {
    const row = rows[cell.row]!;
    const variant =
      cell.row === draft.rowIndex
        ? agents.variant
        : (allAgents(agents).find(({ id }) => id === row.variantAgentId) ?? agents.control);
    return [
      { ...draft, ...row, label: labelOf(draft, cell), variantModel: models[cell.column]! },
      { ...agents, variant },
    ];
  });
}

/** Describes the changes in the form that a variant's agent does not support. */
export const unsupportedChanges = (draft: Draft, agents: AgentPair): string[] => [
  ...new Set(playedCells(draft, agents).flatMap(([cell, pair]) => unsupportedBy(pair.variant, cell))),
];

/** Converts form fields to a config. */
export function configOf(draft: Draft, agents: AgentPair): ConfigInput {
  return {
    agentId: agents.control.id,
    controlModel: controlModelOf(draft, agents),
    controlRef: refOf(draft.controlRef, agents.control),
    variants: playedCells(draft, agents).map(([cell, pair]) => ({
      ...(cell.label && { label: cell.label }),
      ...variantOf(cell, pair),
    })),
    hypothesis: draft.hypothesis.trim() || undefined,
    ...(eitherCan(agents, 'takesRecordedHistory') && { history: draft.history }),
    ...(eitherCan(agents, 'takesRecordedToolResults') && { onToolMiss: draft.onToolMiss }),
    onDrift: draft.onDrift,
    costCap: draft.costCap ?? undefined,
  };
}
