import type { Check } from '$lib/protocol/checks.js';

/** Each kind of check, as the editor offers it. */
export const KINDS: { label: string; blank: Check }[] = [
  { label: 'Says', blank: { type: 'contains', text: '' } },
  { label: 'Never says', blank: { type: 'not_contains', text: '' } },
  { label: 'Matches the pattern', blank: { type: 'matches', pattern: '' } },
  { label: 'Calls the tool', blank: { type: 'tool_called', tool: '' } },
  { label: 'Never calls the tool', blank: { type: 'tool_not_called', tool: '' } },
  { label: 'Calls in this order', blank: { type: 'tool_order', tools: [] } },
  { label: 'No tool fails', blank: { type: 'no_tool_error' } },
  { label: 'Fits the JSON schema', blank: { type: 'json_schema', schema: { type: 'object' } } },
  { label: 'Costs at most ($)', blank: { type: 'max_cost', dollars: 0.1 } },
  { label: 'Takes at most (s)', blank: { type: 'max_duration', ms: 60_000 } },
  { label: 'Meets the rubric', blank: { type: 'rubric', rubric: '' } },
  { label: 'Passes the scorer', blank: { type: 'scorer', scorer: '' } },
];

export const kindLabel = ({ type }: Check): string => KINDS.find(({ blank }) => blank.type === type)!.label;
