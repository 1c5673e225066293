import { isJsonObject } from '../../../src/lib/domain/json.js';
import type { Json } from '../../../src/lib/protocol/json.js';
import { roleOf } from '../content/messages.js';
import { asObject, asText, parseIfJson, type MaybeJson } from '../content/values.js';
import type { ParsedRecord } from './dialect.js';

/** Spares the parsing of histories that other integrations wrote. */
const MAY_BE_LANGCHAIN = /"additional_kwargs"|"role": ?"tool", ?"content": ?\{/;

function isToolDefinition(item: Json): boolean {
  const { role, content, tool_call_id } = asObject(item);
  if (role !== 'tool' || tool_call_id !== undefined || !isJsonObject(content)) return false;
  return typeof content.type === 'string' || 'input_schema' in content || 'parameters' in content;
}

/** The JavaScript handler gives a tool's result the tool's name as its role. */
function withToolRole(item: Json): Json {
  if (!isJsonObject(item) || roleOf(item) || !asText(item.role) || !item.additional_kwargs) return item;
  return { ...item, role: 'tool', name: item.role ?? null };
}

/** Reads the input of a generation from Langfuse's LangChain handlers. Python's appends the tools as messages. */
export function readLangChainInput(input: MaybeJson): Pick<ParsedRecord, 'input' | 'tools'> {
  const items = typeof input !== 'string' || MAY_BE_LANGCHAIN.test(input) ? parseIfJson(input) : undefined;
  if (!Array.isArray(items)) return { input };
  const end = items.findLastIndex((item) => !isToolDefinition(item)) + 1;
  const tools = items.slice(end).map((item) => asObject(item).content ?? null);
  return { input: items.slice(0, end).map(withToolRole), tools: tools.length > 0 ? tools : undefined };
}
