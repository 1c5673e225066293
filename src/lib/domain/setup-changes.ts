import { armsOf } from './arms.js';
import { describeCode } from './code-version.js';
import type { ModelParameters } from '../protocol/conversation.js';
import type { ArmName, ArmSetup, RunDetail, VariantChange } from '../protocol/run.js';
import { isSimulatedModel } from './simulated.js';

/** A `value` is shown whole on both sides, a `text` as a diff, and a `set` as what only each side has. */
export interface Change {
  label: string;
  kind: 'value' | 'text' | 'set';
  before: string;
  after: string;
}

export function describeParameters(parameters: ModelParameters): string {
  const entries = Object.entries(parameters).sort(([a], [b]) => a.localeCompare(b));
  return entries.map(([name, value]) => `${name} ${String(value)}`).join(', ') || 'defaults';
}

function describeModel({ model }: ArmSetup): string {
  if (model === null) return 'the agent’s own';
  return isSimulatedModel(model) ? `${model} (simulated)` : model;
}

function onlyIn(arm: string, { tools }: ArmSetup, other: ArmSetup): string {
  const names = tools
    .map(({ name }) => name)
    .filter((name) => !other.tools.some((tool) => tool.name === name));
  return names.length ? `Only the ${arm} has ${names.join(', ')}` : '';
}

/** Lists every difference between the settings of two arms. */
export function changesBetween(control: ArmSetup, variant: ArmSetup): Change[] {
  const compare = (label: string, kind: Change['kind'], read: (setup: ArmSetup) => string): Change => ({
    label,
    kind,
    before: read(control),
    after: read(variant),
  });
  const descriptionOf = (name: string) => (setup: ArmSetup) =>
    setup.tools.find((tool) => tool.name === name)?.description ?? '';
  const shared = control.tools.filter(({ name }) => variant.tools.some((tool) => tool.name === name));
  const haveSameName = control.agent.name === variant.agent.name;

  const all: Change[] = [
    compare('Agent', 'value', ({ agent }) => (haveSameName ? agent.id : agent.name)),
    compare(CHANGE_LABELS.code, 'value', ({ code }) => (code ? describeCode(code) : 'as it is')),
    compare('Model', 'value', describeModel),
    compare('Parameters', 'value', ({ parameters }) => describeParameters(parameters)),
    {
      label: 'Tools',
      kind: 'set',
      before: onlyIn('control', control, variant),
      after: onlyIn('variant', variant, control),
    },
    compare(CHANGE_LABELS.system_prompt, 'text', ({ systemPrompt }) => systemPrompt ?? ''),
    ...shared.map(({ name }) => compare(`Tool ${name}`, 'text', descriptionOf(name))),
  ];
  return all.filter(({ before, after }) => before !== after);
}

export const CHANGE_LABELS: Record<VariantChange['kind'], string> = {
  agent: 'Agent',
  model: 'Model',
  system_prompt: 'System prompt',
  prompt_edit: 'Prompt edit',
  message_edit: 'Message edit',
  tools: 'Tools',
  tool_description: 'Tool description',
  parameter: 'Parameter',
  code: 'Code',
};

function summarise({ label, kind, before, after }: Change): string {
  if (kind === 'text') return `${label} changed`;
  return kind === 'value' ? `${label}: ${after}` : [before, after].filter(Boolean).join('. ');
}

/** Summarises each change of an arm in a few words. For an arm without changes, one line says so. */
export function summariseArm(
  run: Pick<RunDetail, 'setups' | 'config' | 'originalModel'>,
  arm: ArmName,
): string[] {
  const { control, [arm]: setup } = run.setups;
  if (!control || !setup) return ['Its settings are not known'];
  const summaries = setup.changes
    ? setup.changes.map(({ summary, applies }) => (applies ? summary : `${summary} (changes nothing here)`))
    : changesBetween(control, setup).map(summarise);
  if (summaries.length > 0) return summaries;
  if (arm !== 'control') return ['The same as the control'];
  const chosen = run.config && armsOf(run.config)[0]?.baseModel;
  const isRecordedModel = chosen === run.originalModel || chosen?.endsWith(`/${run.originalModel}`);
  const model = isRecordedModel ? null : chosen;
  if (setup.code) return [`Runs ${describeCode(setup.code)}${model ? `, on ${model}` : ''}`];
  return [model ? `Unchanged but for its model, ${model}` : 'Unchanged'];
}
