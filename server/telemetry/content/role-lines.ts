import type { Message } from '../../../src/lib/protocol/conversation.js';
import { readMessages } from './messages.js';

const ROLE_LINE = /^(system|developer|user|human|assistant|ai|tool|function):(?: |$)/gim;
/** How a flattened list begins, and its labels. Each keeps to one spelling, so any other is a message's own text. */
const FLATTENED = [
  { start: /^(?:system|developer|user): /, label: new RegExp(ROLE_LINE.source, 'gm') },
  { start: /^System: /, label: /^(System|Human|AI|Tool|Function):(?: |$)/gm },
];
const CUE = /\n(?:assistant|ai):$/i;
/** OpenLIT writes a count for a reply that had only tool calls. Older versions print the whole list, as the user. */
const CALLS_PLACEHOLDER = /^\[(?:\d+ tool call\(s\)|\{'role': .*)\]$/;

/** Text before the first role becomes a system message. Null unless the user says something. */
function split(text: string, label = ROLE_LINE): Message[] | null {
  const [preamble = '', ...pieces] = text.split(label);
  const lines = preamble.trim() ? [{ role: 'system', content: preamble.trim() }] : [];
  for (let at = 0; at < pieces.length; at += 2) {
    const content = (pieces[at + 1] ?? '').trim();
    lines.push(
      CALLS_PLACEHOLDER.test(content)
        ? { role: 'assistant', content: '' }
        : { role: pieces[at] ?? '', content },
    );
  }
  const messages = readMessages(lines);
  return messages.some(({ role }) => role === 'user') ? messages : null;
}

const endsInCue = (text: string) => CUE.test(text.trimEnd().slice(-12));

/** Splits a list of messages that an instrumentation recorded as `role: text` lines. The model got the list. */
export function splitFlattened(text: string): Message[] | null {
  const form = FLATTENED.find(({ start }) => start.test(text));
  return form && !endsInCue(text) ? split(text, form.label) : null;
}

/**
 * Splits a conversation that an application wrote into one prompt. The model got the prompt. It ends in a cue
 * such as `AI:`, which sets it apart from a transcript that a user pasted.
 */
export const splitPrompt = (text: string): Message[] | null =>
  endsInCue(text) ? (split(text)?.slice(0, -1) ?? null) : null;
