import type { AgentDescription, Dimension } from '../../protocol/agents.js';
import type { Draft } from './draft.js';

// These are apart from the form's logic, so that a page can show them without loading it.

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
