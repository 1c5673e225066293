import type { Json } from '../../src/lib/protocol/json.js';
import type { AgentEvent, AgentSession } from '../agents/agent.js';
import { ArmFailure } from '../agents/failures.js';
import { messageOf } from '../util/errors.js';
import type { Redactor } from '../redaction/redactor.js';

/** A session whose output is redacted before the run sees any of it. */
export function withRedaction(session: AgentSession, redactor: Redactor): AgentSession {
  const json = <T>(value: T) => (value === undefined ? value : (redactor.json(value as Json) as T));
  const text = (value: string | undefined) => value && redactor.text(value);

  function redact(event: AgentEvent): AgentEvent {
    if (event.type === 'request')
      return { ...event, request: { ...event.request, body: json(event.request.body) } };
    if (event.type === 'overrides') {
      const reports = event.reports.map((one) => ({
        ...one,
        detail: one.detail && redactor.text(one.detail),
      }));
      return { ...event, reports };
    }
    if (event.type === 'plan') {
      return {
        ...event,
        entries: event.entries.map((entry) => ({ ...entry, content: redactor.text(entry.content) })),
      };
    }
    if (event.type === 'warning') return { ...event, text: redactor.text(event.text) };
    if (event.type === 'notice') return { ...event, text: event.text && redactor.text(event.text) };
    if (event.type !== 'tool') return event;
    const { name, input, output, error } = event.update;
    return {
      ...event,
      update: {
        ...event.update,
        name: text(name),
        input: json(input),
        output: json(output),
        error: text(error),
      },
    };
  }

  return {
    id: session.id,
    overrides: session.overrides,
    close: () => session.close(),
    async send(request) {
      const streams = { text: redactor.stream(), reasoning: redactor.stream() };
      const flush = () => {
        for (const type of ['reasoning', 'text'] as const)
          request.emit({ type, text: streams[type].flush() });
      };
      try {
        const { messages, state } = await session.send({
          ...request,
          ask: (question) => {
            const title = question.kind !== 'tool_result' && { title: redactor.text(question.title) };
            return request.ask({ ...question, ...title, input: json(question.input) });
          },
          emit(event) {
            if (event.type === 'text' || event.type === 'reasoning') {
              return request.emit({ ...event, text: streams[event.type].push(event.text) });
            }
            // Text before a new tool call must be shown before it.
            if (event.type === 'tool' && event.update.name) flush();
            request.emit(redact(event));
          },
        });
        return { messages: json(messages), state: json(state) };
      } catch (cause) {
        const message = redactor.text(messageOf(cause));
        throw cause instanceof ArmFailure ? new ArmFailure(message) : new Error(message, { cause });
      } finally {
        flush();
      }
    },
  };
}
