import { isJsonObject, stringifyJson } from '../../../domain/json.js';
import type { CaseConversation } from '../../../protocol/case-conversation.js';
import type { Check } from '../../../protocol/checks.js';
import type { CaseDetail } from '../../../protocol/datasets.js';
import type { Json, JsonObject } from '../../../protocol/json.js';

export interface CaseDraft {
  id: string;
  required: boolean;
  note: string;
  checks: Check[];
  conversation: CaseConversation;
  /** A list, so that a key can be typed. */
  attributes: [key: string, value: string][];
  /** The whole conversation as JSON, while it is edited that way. */
  json: string | null;
  revision: string | undefined;
}

export function draftOf(stored: CaseDetail | null): CaseDraft {
  const { id = '', required = false, note = '', checks = [], revision } = stored ?? {};
  const conversation: CaseConversation = stored?.conversation ?? {
    messages: [{ role: 'user', content: '' }],
  };
  const attributes = Object.entries(conversation.attributes ?? {});
  return { id, required, note, checks, conversation, attributes, json: null, revision };
}

export const conversationOf = ({ conversation, attributes }: CaseDraft): CaseConversation => ({
  ...conversation,
  userId: conversation.userId || undefined,
  model: conversation.model || undefined,
  attributes: attributes.length > 0 ? Object.fromEntries(attributes) : undefined,
});

/** One text of a message, which is edited in place as `owner[key]`. Without a `key` it is only shown. */
export interface MessageText {
  label: string;
  owner: JsonObject;
  key?: string;
  isCode?: boolean;
}

const objectsIn = (value: Json | undefined) => (Array.isArray(value) ? value.filter(isJsonObject) : []);
const ROLES: Record<string, string> = {
  system: 'System',
  developer: 'System',
  user: 'User',
  assistant: 'Agent',
  tool: 'Tool result',
};

export const roleLabel = ({ role }: JsonObject): string => ROLES[String(role)] ?? 'Message';

export function textsOf(message: JsonObject): MessageText[] {
  const label = roleLabel(message);
  const content =
    typeof message.content === 'string'
      ? [{ label, owner: message, key: 'content', isCode: message.role === 'tool' }]
      : [];
  const parts = [...objectsIn(message.parts), ...objectsIn(message.content)].map((part) =>
    part.type === 'text'
      ? { label, owner: part, key: 'text' }
      : { label: `${label}: ${String(part.type).replace('_', ' ')}`, owner: part },
  );
  const calls = objectsIn(message.tool_calls).map(({ function: call }) => {
    const owner = isJsonObject(call) ? call : {};
    return {
      label: `Agent calls ${String(owner.name)}`,
      owner,
      key: typeof owner.arguments === 'string' ? 'arguments' : undefined,
      isCode: true,
    };
  });
  return [...content, ...parts, ...calls];
}

const SHOWN_LENGTH = 300;

export const briefly = (part: JsonObject): string =>
  (typeof part.text === 'string' ? part.text : stringifyJson({ ...part, type: undefined })).slice(
    0,
    SHOWN_LENGTH,
  );

export const toolNamesIn = ({ tools }: CaseConversation): string[] =>
  objectsIn(tools).flatMap(({ name }) => (typeof name === 'string' ? name : []));
