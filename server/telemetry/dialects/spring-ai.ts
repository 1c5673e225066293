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

/** The texts have no roles. From the end: a tool's result is blank, and otherwise the speakers alternate. */
function withRoles(texts: string[]): Json[] {
  const messages: Json[] = [];
  let role = 'user';
  for (let at = texts.length - 1; at >= 0; at--) {
    const content = texts[at] ?? '';
    if (role === 'user' && isBlank(content) && at > 1) {
      const request = texts[--at] ?? '';
      messages.push(
        { role: 'tool', parts: [] },
        { role: 'assistant', content: isBlank(request) ? '' : request },
      );
      continue;
    }
    messages.push({ role: at === 0 && role === 'assistant' ? 'system' : role, content });
    role = role === 'user' ? 'assistant' : 'user';
  }
  return messages.reverse();
}

function readContent(prompt: MaybeJson, completion: MaybeJson): ParsedRecord {
  const [input, output] = [textsIn(prompt), textsIn(completion)];
  const message = 'Spring AI records messages without their roles, so those were inferred from their order.';
  return {
    input: input && withRoles(input),
    output: output?.slice(0, 1).map((content) => ({ role: 'assistant', content })),
    guess: input && input.length > 1 ? { kind: 'unknown_role', message } : undefined,
  };
}

export const springAi: Dialect = {
  name: 'spring-ai',
  missingContentFix:
    'Set spring.ai.chat.observations.log-prompt and log-completion to true, and export the logs with an OpenTelemetry appender.',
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
    return isChat ? readContent(attributes['gen_ai.prompt'], attributes['gen_ai.completion']) : null;
  },

  readEvent({ body }) {
    const [heading, side] = CONTENT_LOG.exec(asText(body) ?? '') ?? [];
    const texts = heading && asText(body)?.slice(heading.length);
    if (!texts) return null;
    return {
      kind: 'content',
      ...(side === 'Completion' ? readContent(null, texts) : readContent(texts, null)),
    };
  },
};
