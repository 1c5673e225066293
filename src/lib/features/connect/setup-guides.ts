import { GENERAL_GUIDES } from './guides/general.js';
import { JAVASCRIPT_GUIDES } from './guides/javascript.js';
import { PYTHON_GUIDES } from './guides/python.js';
import type { SetupGuide } from './guides/steps.js';

export type { OtlpEndpoint } from './guides/steps.js';

export interface GuideGroup {
  value: string;
  label: string;
  /** Explains the names that the code uses and does not define. */
  note?: string;
  guides: SetupGuide[];
}

const yours = (id: string) =>
  `In the code, ${id} is your id for the conversation, question is the user's text, and messages is a list of chat messages.`;

export const GUIDE_GROUPS: GuideGroup[] = [
  { value: 'general', label: 'Any language', guides: GENERAL_GUIDES },
  { value: 'python', label: 'Python', note: yours('conversation_id'), guides: PYTHON_GUIDES },
  { value: 'javascript', label: 'JavaScript', note: yours('conversationId'), guides: JAVASCRIPT_GUIDES },
];

/** The guide of this name with its group, or else the first of all. */
export function findGuide(name: string | null): { group: GuideGroup; guide: SetupGuide } {
  const all = GUIDE_GROUPS.flatMap((group) => group.guides.map((guide) => ({ group, guide })));
  return all.find(({ guide }) => guide.value === name) ?? all[0]!;
}
