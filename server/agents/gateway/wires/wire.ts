import type { ModelParameters } from '../../../../src/lib/protocol/conversation.js';
import { isJsonObject } from '../../../../src/lib/domain/json.js';
import type { Json, JsonObject } from '../../../../src/lib/protocol/json.js';
import type {
  ProviderApi,
  RequestMessage,
  RequestPart,
  RequestTool,
} from '../../../../src/lib/protocol/request.js';
import { asList, asObject, asText, type MaybeJson } from '../../../telemetry/content/values.js';
import { getAt, setAt } from '../json-edits.js';

export type GatewayApi = Exclude<ProviderApi, 'bedrock'>;

/** `applyVariant` copies what it changes with all its fields, so `raw` leads from its result back to the body. */
export interface WireMessage extends RequestMessage {
  parts: (RequestPart & { raw?: Json })[];
  /** Absent for a prompt that has a field of its own, and for one that the variant added. */
  raw?: Json;
}

/** Gives a tool's new definition, or null to remove it. */
export type ToolEdit = (definition: JsonObject) => JsonObject | null;

/** Where one API keeps the things that a variant can change. Writing returns a copy, which shares all the rest. */
export interface Wire {
  api: GatewayApi;
  path: RegExp;
  /** The system messages, with an empty message in place of each of the others. */
  readMessages(body: JsonObject): WireMessage[];
  writeMessages(body: JsonObject, messages: WireMessage[]): JsonObject;
  /** Passes each named tool through `edit`, and takes the removed ones out of the tool choice. */
  editTools(body: JsonObject, edit: ToolEdit): JsonObject;
  /** The path of each parameter. Of several, the one that the body has is used, or else the first. */
  parameters: Partial<Record<keyof ModelParameters, string[]>>;
  /** Whether `thinkingBudget` is in Anthropic's `thinking` object. */
  hasThinking?: boolean;
  /** Joins the events of a streamed answer into the body of a whole one. */
  joinEvents(events: JsonObject[]): JsonObject;
  /** Why the answer ended. Undefined if it has not. */
  finishOf(answer: JsonObject): string | undefined;
}

export function readContent(content: MaybeJson): WireMessage['parts'] {
  return asList(content).map((raw) => {
    if (typeof raw === 'string') return { type: 'text', text: raw };
    const { text, cache_control: cacheControl } = asObject(raw);
    return typeof text === 'string' ? { type: 'text', text, cacheControl, raw } : { type: 'unknown', raw };
  });
}

/** `blank` holds the fields of a new text block. */
export function writeBlocks(parts: WireMessage['parts'], blank: JsonObject): Json[] {
  return parts.map((part) => {
    if (part.type !== 'text') return part.raw ?? null;
    const block = isJsonObject(part.raw) ? part.raw : setAt(blank, 'cache_control', part.cacheControl);
    return setAt(block, 'text', part.text);
  });
}

/** Keeps the form that the content had: a string or a list of blocks. */
export function writeContent(parts: WireMessage['parts'], was: MaybeJson, type: string): Json {
  const [first] = parts;
  const isPlain = !Array.isArray(was) && parts.length === 1 && first?.type === 'text';
  return isPlain ? first.text : writeBlocks(parts, { type });
}

/** Reads an item of OpenAI's or Anthropic's list of messages. */
export function readListed(raw: Json): WireMessage {
  const { role, content } = asObject(raw);
  const isSystem = role === 'system' || role === 'developer';
  return isSystem ? { role: 'system', parts: readContent(content), raw } : { role: 'user', parts: [], raw };
}

export function writeListed({ role, parts, raw = { role } }: WireMessage, type: string): Json {
  if (role !== 'system') return raw;
  return setAt(asObject(raw), 'content', writeContent(parts, asObject(raw).content, type));
}

/** For an API whose prompt is the field `field`, and whose list of messages may hold more system messages. */
export function promptField(
  field: string,
  list: string,
  type: string,
): Pick<Wire, 'readMessages' | 'writeMessages'> {
  const itemsOf = (body: JsonObject) => (Array.isArray(body[list]) ? body[list] : []);
  return {
    readMessages: (body) => [
      ...(body[field] ? [{ role: 'system' as const, parts: readContent(body[field]) }] : []),
      ...itemsOf(body).map(readListed),
    ],
    writeMessages(body, messages) {
      const prompt = messages.find(({ raw }) => raw === undefined);
      const written = setAt(body, field, prompt && writeContent(prompt.parts, body[field], type));
      if (!Array.isArray(body[list])) return written;
      const listed = messages.filter((message) => message !== prompt);
      return { ...written, [list]: listed.map((message) => writeListed(message, type)) };
    },
  };
}

/** Edits the list at `path`, and removes it if that empties it, since providers refuse an empty one. */
export function editList(body: JsonObject, path: string, edit: ToolEdit): JsonObject {
  const before = asList(getAt(body, path));
  const after = before.flatMap((item) => (isJsonObject(item) ? (edit(item) ?? []) : [item]));
  if (after.length === before.length && after.every((item, at) => item === before[at])) return body;
  return setAt(body, path, after.length > 0 ? after : undefined);
}

/** Applies `edit` to a tool, whose definition Chat nests in `function` or `custom`. */
export function editNamed(tool: JsonObject, edit: ToolEdit): JsonObject | null {
  const key = ['function', 'custom'].find((name) => isJsonObject(tool[name]));
  if (!key) return typeof tool.name === 'string' ? edit(tool) : tool;
  const edited = edit(asObject(tool[key]));
  return edited && setAt(tool, key, edited);
}

/** `editTools` for OpenAI and Anthropic. A request cannot demand a tool that it does not offer. */
export function editListedTools(
  body: JsonObject,
  edit: ToolEdit,
  list = 'tools',
  choice = 'tool_choice',
): JsonObject {
  const edited = editList(body, list, (tool) => editNamed(tool, edit));
  if (edited === body) return body;
  const withoutChoice = setAt(edited, choice, undefined);
  if (!edited[list]) return setAt(withoutChoice, 'parallel_tool_calls', undefined);
  const ifKept: ToolEdit = (named) => editNamed(named, edit) && named;
  if (!ifKept(asObject(edited[choice]))) return withoutChoice;
  const allowed = [`${choice}.tools`, `${choice}.allowed_tools.tools`].find((path) => getAt(edited, path));
  if (!allowed) return edited;
  const narrowed = editList(edited, allowed, ifKept);
  return getAt(narrowed, allowed) ? narrowed : withoutChoice;
}

export function readTools(wire: Wire, body: JsonObject): RequestTool[] {
  const tools = new Map<string, RequestTool>();
  wire.editTools(body, (definition) => {
    const name = String(definition.name);
    tools.set(name, { name, description: asText(definition.description) });
    return definition;
  });
  return [...tools.values()];
}
