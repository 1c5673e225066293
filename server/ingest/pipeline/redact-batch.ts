import type { Attributes, Batch } from '../../../src/lib/protocol/records.js';
import type { Redactor } from '../../redaction/redactor.js';

/** Redacts every value and name that a sender chose. Ids and times stay. */
export function redactBatch({ spans, logs }: Batch, redactor: Redactor): Batch {
  // Every call repeats the messages of those before it, so each is redacted once.
  const cache = new Map<string, string>();
  const clean = (attributes: Attributes) => redactor.json(attributes, cache) as Attributes;
  return {
    spans: spans.map((span) => ({
      ...span,
      name: redactor.text(span.name),
      status_message: redactor.text(span.status_message),
      attributes: clean(span.attributes),
      resource_attributes: clean(span.resource_attributes),
      events: span.events.map((event) => ({
        ...event,
        name: redactor.text(event.name),
        attributes: clean(event.attributes),
      })),
      links: span.links.map((link) => ({ ...link, attributes: clean(link.attributes) })),
    })),
    logs: logs.map((log) => ({
      ...log,
      event_name: redactor.text(log.event_name),
      body: redactor.json(log.body, cache),
      attributes: clean(log.attributes),
      resource_attributes: clean(log.resource_attributes),
    })),
  };
}
