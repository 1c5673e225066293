import type { Turn } from '../../../src/lib/protocol/conversation.js';
import type { ValuePath } from '../../../src/lib/protocol/previews.js';

export const isInline = (url: string): boolean => /^data:[^,]*;base64,/.test(url);

/** The URLs of a turn's images and other files. */
export function attachmentsOf(turn: Turn): { path: ValuePath; url: string }[] {
  const lists: [ValuePath, object[]][] = [
    [['userImages'], turn.userImages],
    [['userFiles'], turn.userFiles ?? []],
  ];
  const addMessages = (path: ValuePath, messages: Turn['agentMessages']) =>
    messages.forEach(({ parts }, index) => lists.push([[...path, index, 'parts'], parts]));
  addMessages(['agentMessages'], turn.agentMessages);
  turn.subAgents.forEach(({ messages }, index) => addMessages(['subAgents', index, 'messages'], messages));
  return lists.flatMap(([path, parts]) =>
    parts.flatMap((part, index) =>
      'url' in part && typeof part.url === 'string' ? { path: [...path, index, 'url'], url: part.url } : [],
    ),
  );
}
