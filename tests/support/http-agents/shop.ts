import type { IncomingHttpHeaders, ServerResponse } from 'node:http';
import { gate } from '../loopback.js';

// The agents in this folder all play one shop, each in its own protocol. What it does depends on the user's message:
// "order" looks an order up, "refund" needs approval, "ask" stops for input, "boom" throws, and "hang" never ends.
// Its answer lists the user's messages that it knows of, which shows whose conversation it has.

export const ORDER = { id: 'A-1', item: 'tent' };
export const QUESTION = 'Which order?';
export const THOUGHT = 'They want an order.';
export const EXCEPTION = "KeyError: 'order'";

export const heard = (texts: string[]) => `Heard: ${texts.join(' | ')}`;

export interface Seen {
  path: string;
  headers: IncomingHttpHeaders;
  body: any;
}

export function shopState() {
  return {
    /** The requests that carried a message. */
    requests: [] as Seen[],
    /** Opens when a hanging turn has been told to stop. */
    cancelled: gate(),
  };
}

export function eventStream(response: ServerResponse, headers = {}) {
  response.writeHead(200, { 'content-type': 'text/event-stream', ...headers });
  return (data: unknown, event?: string) =>
    response.write(`${event ? `event: ${event}\r\n` : ''}data: ${JSON.stringify(data)}\r\n\r\n`);
}
