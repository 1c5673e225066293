import type { Guess, Message } from '../../../src/lib/protocol/conversation.js';
import type { Json } from '../../../src/lib/protocol/json.js';
import { asId, asText, unquote, type MaybeJson } from '../content/values.js';
import type { Dialect, ParsedRecord } from './dialect.js';

const CONTENT_LOG = /^Chat Model (Prompt Content|Completion):\r?\n/;

/** Spring AI joins texts as `["a", "b"]` without escaping them, so the list is not JSON. */
function textsIn(raw: MaybeJson): string[] | undefined {
  if (raw === '[]') return [];
  const isList = typeof raw === 'string' && raw.startsWith('["') && raw.endsWith('"]');
  return isList ? raw.slice(2, -2).split('", "') : undefined;
}

const isBlank = (text: string | undefined) => text === '' || text === 'null';

const ROLES_GUESS: Guess = {
  kind: 'unknown_role',
  message:
    "Spring AI records messages without their roles. The last text before any tool call is taken to be the user's.",
};

const withoutResults = (messages: Message[]): Message[] =>
  messages.map((message) => (message.role === 'tool' ? { ...message, parts: [] } : message));

/**
 * The texts have no roles, and chat memory may put the system prompt in their middle. So only the current turn is
 * read: the user's message, and after it a pair for each round of tools, in which the result is blank.
 */
function readPrompt(raw: MaybeJson): ParsedRecord {
  const texts = textsIn(raw);
  if (!texts) return {};
  const input: Json[] = [];
  while (texts.length > 2 && isBlank(texts.at(-1))) {
    const [request = ''] = texts.splice(-2);
    input.unshift(
      { role: 'assistant', content: isBlank(request) ? '' : request },
      { role: 'tool', content: '' },
    );
  }
  const isPartial = input.length > 0 || texts.length > 2;
  input.unshift({ role: 'user', content: texts.at(-1) ?? '' });
  if (texts.length === 2) input.unshift({ role: 'system', content: texts[0] ?? '' });
  return {
    input,
    isPartial,
    cleanedBy: springAi.name,
    guess: texts.length > 1 ? ROLES_GUESS : undefined,
  };
}

const readCompletion = (raw: MaybeJson): ParsedRecord => ({
  output: textsIn(raw)
    ?.slice(0, 1)
    .map((content) => ({ role: 'assistant', content })),
});

export const springAi: Dialect = {
  name: 'spring-ai',
  missingContentFix:
    'Set spring.ai.chat.observations.log-prompt and log-completion to true, and export the logs with an OpenTelemetry appender.',
  cleanHistory: withoutResults,
  sessionKeys: ['spring.ai.chat.client.conversation.id'],

  readSpan({ attributes, scope }) {
    switch (attributes['spring.ai.kind']) {
      case 'chat_client':
        return { kind: 'chain' };
      case 'tool_call':
        return {
          kind: 'tool',
          name: asText(attributes['spring.ai.tool.definition.name']),
          toolCallId: asId(attributes['spring.ai.tool.call.id']),
          input: attributes['spring.ai.tool.call.arguments'],
          output: unquote(attributes['spring.ai.tool.call.result']),
        };
      case 'vector_store':
        return {
          kind: 'retrieval',
          input: attributes['db.vector.query.content'],
          output: textsIn(attributes['db.vector.query.response.documents']),
        };
      case 'advisor':
        return { kind: 'other' };
    }
    const isChat =
      scope.name.startsWith('org.springframework') && attributes['gen_ai.operation.name'] === 'chat';
    if (!isChat) return null;
    const tools = textsIn(attributes['spring.ai.model.request.tool.names']);
    return {
      ...readPrompt(attributes['gen_ai.prompt']),
      ...readCompletion(attributes['gen_ai.completion']),
      tools,
      usageCovers: 'earlier calls',
    };
  },

  readEvent({ body }) {
    const [heading, side] = CONTENT_LOG.exec(asText(body) ?? '') ?? [];
    const texts = heading && asText(body)?.slice(heading.length);
    if (!texts) return null;
    return {
      kind: 'content',
      ...(side === 'Completion' ? readCompletion(texts) : readPrompt(texts)),
    };
  },
};
