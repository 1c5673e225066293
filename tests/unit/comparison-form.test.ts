import { expect, test } from 'vitest';
import { configOf, draftFor, type DescribedAgent } from '../../src/lib/features/comparison/form/draft.js';
import { configInput, type ConfigInput } from '../../src/lib/protocol/config.js';

const agent: DescribedAgent = {
  id: 'model',
  kind: 'model',
  model: 'small',
  systemPrompt: 'Be kind.',
  tools: [{ name: 'lookup', description: 'Finds' }, { name: 'constructor' }],
  parameters: { temperature: 1 },
  models: [],
  supports: ['model', 'system_prompt', 'tools', 'parameters', 'tool_descriptions'],
  stateful: false,
  runsRealTools: false,
  notes: [],
};
const pair = (variant = agent) => ({ control: agent, variant });
const edited = (changes: object, agents = pair()) => configOf({ ...draftFor(agents), ...changes }, agents);

const everything: ConfigInput = {
  agentId: 'model',
  dimensions: ['model', 'system_prompt', 'tools', 'parameters', 'tool_descriptions'],
  controlModel: 'medium',
  variantModel: 'large',
  variantSystemPrompt: '',
  variantTools: ['lookup'],
  variantParameters: { temperature: 0, reasoningEffort: 'high' },
  variantToolDescriptions: { lookup: 'Finds an order' },
  hypothesis: 'Better',
  history: 'recorded',
  onToolMiss: 'ask',
  onDrift: 'pause',
  costCap: 2,
};

test('an untouched form, or one set back to the agent’s values, changes nothing', () => {
  expect(edited({}).dimensions).toEqual([]);
  expect(
    edited({ variantModel: ' small ', tools: ['constructor', 'lookup'], temperature: 1 }).dimensions,
  ).toEqual([]);
});

test('a config survives the form', () => {
  expect(configInput.parse(configOf(draftFor(pair(), everything), pair()))).toEqual(everything);
});

test('the agent’s own model is a change once the control has another', () => {
  expect(edited({ controlModel: 'large', variantModel: 'small' })).toMatchObject({
    dimensions: ['model'],
    controlModel: 'large',
    variantModel: 'small',
  });
});

test('a remembered config keeps only what the variant’s agent can apply', () => {
  const agents = pair({ ...agent, id: 'other', kind: 'town', supports: ['model'] });
  expect(configOf(draftFor(agents, everything), agents)).toMatchObject({
    variantAgentId: 'other',
    dimensions: ['model'],
  });
});

test('having no tools at all is a change', () => {
  expect(edited({ tools: [] })).toMatchObject({ dimensions: ['tools'], variantTools: [] });
});
