import { expect, test } from 'vitest';
import { capabilitiesOf } from '../../server/agents/registry.js';
import type { DescribedAgent } from '../../src/lib/features/config-form/agents.js';
import {
  advisedDraft,
  configOf,
  draftFor,
  rowFor,
  unsupportedChanges,
  withoutEdits,
} from '../../src/lib/features/config-form/draft.js';
import { withModels, withoutColumn, withoutRow, withRows } from '../../src/lib/features/config-form/grid.js';
import { PARAMETER_NAMES } from '../../src/lib/features/config-form/parameters.js';
import { configInput, type ConfigInput } from '../../src/lib/protocol/config.js';
import { modelParameters } from '../../src/lib/protocol/conversation.js';

const TOWN = capabilitiesOf({ id: 'other', name: 'Other', kind: 'town' });
const agent: DescribedAgent = {
  id: 'model',
  capabilities: capabilitiesOf({ id: 'model', name: 'Direct', kind: 'model' }),
  model: 'small',
  systemPrompt: 'Be kind.',
  prompts: [{ text: 'Be kind.', agent: null, turns: [0] }],
  tools: [{ name: 'lookup', description: 'Finds' }, { name: 'constructor' }],
  parameters: { temperature: 1, topP: 0.5 },
  models: [],
  supports: ['model', 'system_prompt', 'tools', 'parameters', 'tool_descriptions'],
  stateful: false,
  runsRealTools: false,
  notes: [],
  variesBySession: false,
};
const pair = (variant = agent) => ({ control: agent, variant });
const edited = (changes: object, agents = pair()) => configOf({ ...draftFor(null), ...changes }, agents);

const policies = { history: 'recorded', onToolMiss: 'ask', onDrift: 'pause', costCap: 2 } as const;
const everything: ConfigInput = {
  agentId: 'model',
  controlModel: 'medium',
  variants: [
    {
      model: 'large',
      promptEdits: [{ find: 'kind', replace: 'curt' }, { append: 'Sign off.' }],
      messageEdits: [{ find: 'shipped', replace: 'lost' }],
      removeTools: ['constructor'],
      parameters: { temperature: 0, topP: null, reasoningEffort: 'high', stopSequences: ['\n\n', 'a\\n,b'] },
      toolDescriptions: { lookup: 'Finds an order' },
    },
  ],
  hypothesis: 'Better',
  ...policies,
};

test('an untouched form, or one set back to the agent’s values, changes nothing', () => {
  expect(edited({}).variants).toEqual([{}]);
  const same = { variantModel: ' small ', parameters: { temperature: '1.0', seed: null, topP: '' } };
  expect(edited({ ...same, replacesPrompt: true, wholePrompt: 'Be kind.' }).variants).toEqual([{}]);
});

test('a config survives the form, as does one with no variant', () => {
  expect(configInput.parse(configOf(draftFor(everything), pair()))).toEqual(everything);
  expect(configOf(draftFor({ variants: [] }), pair()).variants).toEqual([]);
});

test('every parameter has a field', () => {
  expect(PARAMETER_NAMES.toSorted()).toEqual(Object.keys(modelParameters.shape).toSorted());
});

test('a released config becomes a whole prompt and removals', () => {
  const released: ConfigInput = {
    dimensions: ['system_prompt', 'tools'],
    variantSystemPrompt: '',
    variantTools: ['lookup'],
    variantModel: 'not among the dimensions',
  };
  const config = configOf(draftFor(released), pair());
  expect(config.variants).toEqual([{ systemPrompt: '', removeTools: ['constructor'] }]);
  expect(config).not.toHaveProperty('dimensions');
});

test('the agent’s own model is a change once the control has another', () => {
  expect(edited({ controlModel: 'large', variantModel: 'small' })).toMatchObject({
    controlModel: 'large',
    variants: [{ model: 'small' }],
  });
});

test('among many sessions, a value is not dropped for being the first one’s', () => {
  const many = { ...agent, variesBySession: true };
  const fields = { controlModel: 'small', parameters: { temperature: '1', seed: null } };
  expect(edited(fields, { control: many, variant: many })).toMatchObject({
    controlModel: 'small',
    variants: [{ parameters: { temperature: 1, seed: null } }],
  });
});

test('what the variant’s agent cannot apply is left out, and named', () => {
  const agents = pair({ ...agent, id: 'other', capabilities: TOWN, supports: ['model'] });
  expect(configOf(draftFor(everything), agents).variants).toEqual([{ agentId: 'other', model: 'large' }]);
  expect(unsupportedChanges(draftFor(everything), agents)).toHaveLength(5);
  expect(unsupportedChanges(draftFor(everything), pair())).toEqual([]);
});

test('an agent that does not tell its prompt gets a whole one or none', () => {
  const silent = { ...agent, capabilities: TOWN, prompts: [] };
  const agents = { control: silent, variant: silent };
  expect(edited({ promptEdits: [{ append: 'More.' }], wholePrompt: '' }, agents).variants).toEqual([{}]);
  expect(edited({ wholePrompt: 'All new.' }, agents).variants).toEqual([{ systemPrompt: 'All new.' }]);
});

test('only agents, models and policies go on to another session', () => {
  expect(configOf(withoutEdits(draftFor(everything)), pair())).toEqual({
    agentId: 'model',
    controlModel: 'medium',
    variants: [{ model: 'large' }],
    ...policies,
  });
});

test('advice is an edit, on top of the variant or of the agent as it is', () => {
  const suggestion = { hypothesis: 'Why', instruction: 'Be exact.', replaces: 'Be', removeTools: ['lookup'] };
  const advised = (onVariant: boolean) =>
    configOf(advisedDraft(draftFor(everything), { suggestion, onVariant }), pair()).variants![0]!;
  const edit = { find: 'Be', replace: 'Be exact.' };
  expect(advised(false)).toEqual({ promptEdits: [edit], removeTools: ['lookup'] });
  expect(advised(true).promptEdits).toEqual([...everything.variants![0]!.promptEdits!, edit]);
});

test('a grid plays each prompt on each model, and comes back from its config', () => {
  const rows = [[], [{ append: 'Be brief.' }]].map((promptEdits) =>
    rowFor({ changes: { promptEdits }, ref: null }),
  );
  rows[1].label = 'Brief';
  rows[0].skippedColumns = [0];
  const draft = withModels(withRows(draftFor(null), rows, 1), ['', 'large', 'huge']);
  const config = configOf(draft, pair());
  const promptEdits = rows[1].promptEdits;
  expect(config.variants).toEqual([
    { label: 'Prompt A · large', model: 'large' },
    { label: 'Prompt A · huge', model: 'huge' },
    { label: 'Brief', promptEdits },
    { label: 'Brief · large', model: 'large', promptEdits },
    { label: 'Brief · huge', model: 'huge', promptEdits },
  ]);
  expect(configOf(draftFor(config), pair()).variants).toEqual(expect.arrayContaining(config.variants!));
  expect(configOf(withoutColumn(draft, 0), pair()).variants).toHaveLength(4);
  expect(configOf(withoutRow(draft, 1), pair()).variants).toEqual([
    { label: 'large', model: 'large' },
    { label: 'huge', model: 'huge' },
  ]);

  const suggestion = { hypothesis: 'Rest', instruction: 'Rest.', replaces: null, removeTools: [] };
  expect(
    configOf(advisedDraft(draft, { suggestion, onVariant: true, arm: 'variant4' }), pair()).variants,
  ).toEqual([{ label: 'Brief', model: 'large', promptEdits: [...promptEdits, { append: 'Rest.' }] }]);
});

test('variants that are no grid keep all their changes in the form', () => {
  const other = { ...agent, id: 'other' };
  const variants = [
    {},
    {},
    { removeTools: ['lookup'], model: 'large' },
    { agentId: 'other' },
    { parameters: { temperature: 0 } },
  ];
  const again = configOf(draftFor({ variants }), { ...pair(), others: [other] }).variants!;
  expect(again.map(({ label, ...changes }) => changes)).toEqual(variants);
});
