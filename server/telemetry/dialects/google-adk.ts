import type { Message } from '../../../src/lib/protocol/conversation.js';
import { readProviderUsage } from '../content/usage.js';
import { asObject, type MaybeJson } from '../content/values.js';
import type { Dialect } from './dialect.js';

/** ADK writes `{}` where content is switched off. */
const content = (raw: MaybeJson) => (raw === '{}' ? undefined : raw);

/** After a transfer, ADK inserts the other agent's work as a user message. It must not start a turn. */
const cleanHistory = (messages: Message[]): Message[] =>
  messages.map((message) => {
    const [first] = message.parts;
    const isTransferContext =
      message.role === 'user' && first?.type === 'text' && first.text === 'For context:';
    return isTransferContext ? { role: 'tool', parts: [] } : message;
  });

export const googleAdk: Dialect = {
  name: 'google-adk',
  missingContentFix: 'Set ADK_CAPTURE_MESSAGE_CONTENT_IN_SPANS=true.',
  sessionKeys: ['gcp.vertex.agent.session_id'],
  userKeys: ['kagent.user_id'],

  readSpan({ attributes }) {
    const args = attributes['gcp.vertex.agent.tool_call_args'];
    if (args !== undefined) {
      if (attributes['gen_ai.tool.name'] === '(merged tools)') return null;
      return { kind: 'tool', input: args, output: content(attributes['gcp.vertex.agent.tool_response']) };
    }
    const request = attributes['gcp.vertex.agent.llm_request'];
    if (request === undefined) return null;
    const output = content(attributes['gcp.vertex.agent.llm_response']);
    const usage = readProviderUsage(asObject(output).usage_metadata);
    return { kind: 'model', input: content(request), output, usage, cleanHistory };
  },
};
