import type { RequestDifference, RequestMessage } from '../../../src/lib/protocol/request.js';
import { historyIn, isMessageList, readRecentRequest, readRequest } from '../content/request-response.js';
import { readMessages } from '../content/messages.js';
import { textOf } from '../content/parts.js';
import { readSystemMessage } from '../content/setup.js';
import { asList, asObject, asText, type MaybeJson } from '../content/values.js';
import { withoutWhitespace } from '../fingerprint.js';
import type { TraceNode } from '../trace/tree.js';
import type { HistoryReader } from './history-reader.js';
import { IMPORTED } from './imported.js';
import type { Library } from './library.js';
import type { RequestSources } from './sources.js';

export interface SentMessages {
  /** A system prompt that was sent as a separate field. */
  system: RequestMessage[];
  history: RequestMessage[];
  isCut: boolean;
}

const REASONING_MODEL = /^(?:o\d|gpt-[5-9](?!.*-chat))/;
const MISLABELLED_JPEG = /data:image\/jpeg;base64,(?:iVBOR|R0lGOD|UklGR)/;

/** Splits a history into its leading system messages and the rest. */
export function splitSystem(messages: RequestMessage[]): [RequestMessage[], RequestMessage[]] {
  const conversation = messages.findIndex(({ role }) => role !== 'system');
  return conversation === -1
    ? [messages, []]
    : [messages.slice(0, conversation), messages.slice(conversation)];
}

function readSeparateSystem(
  { attributes, parsed }: TraceNode,
  { body, system }: RequestSources,
  history: RequestMessage[],
) {
  if (attributes[IMPORTED.system] !== undefined)
    return readMessages(attributes[IMPORTED.system], 'system', true);
  const separate = readSystemMessage(system ?? parsed.system);
  if (history[0]?.role !== 'system' || (system != null && 'model' in body)) return separate;
  // Avoid a duplicate: libraries copy the prompt into the history, and an agent's span has only its initial
  // prompt.
  const isOwn = system != null || attributes['gen_ai.system_instructions'] !== undefined;
  const inHistory = textOf(history.flatMap(({ role, parts }) => (role === 'system' ? parts : [])));
  const isCopy = withoutWhitespace(inHistory).includes(withoutWhitespace(textOf(separate[0]?.parts ?? [])));
  return isOwn && !isCopy ? separate : [];
}

/** Gives smolagents' observations the role `tool` if the model was offered tools, so that an arm's own can replace them. */
function withObservations(history: RequestMessage[], listed: MaybeJson, tools: MaybeJson): RequestMessage[] {
  const items = asList(listed).map(asObject);
  if (asList(tools).length === 0 || items.length !== history.length) return history;
  return history.map((message, at) =>
    items[at]?.role === 'tool-response' ? { ...message, role: 'tool' } : message,
  );
}

function readHistory(
  { attributes, dialect, parsed }: TraceNode,
  { body, input }: RequestSources,
  { hasToolsAsText }: Library,
  reader: HistoryReader,
) {
  const listed = historyIn(body) ?? input;
  if (!isMessageList(listed)) {
    const { messages, isOpaque, isCut = false } = readRequest(input);
    // An application's own data is not what the model was sent.
    return { history: isOpaque ? [] : messages, isCut };
  }
  const history = reader.read(listed);
  if (hasToolsAsText) return { history: withObservations(history, listed, parsed.tools), isCut: false };
  if (dialect !== 'mastra' || body.messages === undefined) return { history, isCut: false };
  // Mastra recorded this history before its last changes to the prompt. The call's own history is lossy, but
  // has the final system messages.
  const [system] = splitSystem(readRecentRequest(attributes['gen_ai.input.messages']).messages);
  return { history: system.length > 0 ? [...system, ...splitSystem(history)[1]] : history, isCut: false };
}

/** Reads the messages in a call's own records. */
export function readSentMessages(
  call: TraceNode,
  sources: RequestSources,
  library: Library,
  reader: HistoryReader,
): SentMessages {
  const { attributes, parsed, span } = call;
  const read = readHistory(call, sources, library, reader);
  const history: RequestMessage[] = [
    ...readMessages(attributes[IMPORTED.skipped], 'user', true),
    ...read.history,
  ];
  const system = readSeparateSystem(call, sources, history);
  const isRenamed =
    library.renamesSystemRole &&
    REASONING_MODEL.test(parsed.model ?? '') &&
    /^(?:openai|azure)/.test(parsed.provider ?? '');
  const asSent = (messages: RequestMessage[]) =>
    reader.interner.internAll(
      messages.map((message) => {
        if (isRenamed && message.role === 'system') return { ...message, isDeveloper: true };
        const { role, parts } = message;
        return library.dropsResultNames && role === 'tool' ? { role, parts } : message;
      }),
    );
  const isDropped = history.length === 0 && (span?.dropped_attributes_count ?? 0) > 0;
  return {
    system: asSent(system),
    history: asSent(history),
    isCut: read.isCut || parsed.isCut === true || parsed.isPartial === true || isDropped,
  };
}

/** Reports images that were labelled JPEG but are not. They are read as the type that their bytes show. */
export function relabelledImages({ nodes }: RequestSources, { name }: Library): RequestDifference[] {
  if (!nodes.some(({ parsed }) => MISLABELLED_JPEG.test(asText(parsed.input) ?? ''))) return [];
  const message = `${name} recorded an image as a JPEG that is none. It is sent under its real type.`;
  return [{ kind: 'changed', subject: 'attachments', message }];
}
