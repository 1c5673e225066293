import type { Draft } from '$lib/client/drafts.svelte.js';
import type { Actor } from '$lib/protocol/access.js';
import type { CommentAnchor } from '$lib/protocol/review.js';

/** The id of the draft that starts a thread. A reply's or an edit's id is that of the comment that it is for. */
export const NEW_THREAD = 'new';

export interface CommentDraft extends Draft {
  labels: string[];
  typedLabel?: string;
  /** Those who were picked from the list, which tells apart people with one name. */
  mentions: Actor[];
  /** What a new thread is about. */
  anchor?: CommentAnchor;
  /** The last try at sending it, which may have arrived although no answer came. */
  sent?: { key: string; text: string };
}

export const blankDraft = (title: string): CommentDraft => ({ title, text: '', labels: [], mentions: [] });

/** A label that was typed counts, even if Enter was never pressed. */
export const labelsOf = ({ labels, typedLabel = '' }: CommentDraft): string[] =>
  typedLabel.trim() ? [...labels, typedLabel] : labels;

/**
 * The idempotency key to send a draft under. The server replaces the text of a comment whose key it knows, so the
 * last key is reused only if that would lose nothing.
 */
export function keyFor({ text, sent }: CommentDraft): string {
  // Not `randomUUID`, which is missing on a page that is served over plain HTTP.
  return sent && text.includes(sent.text.trim())
    ? sent.key
    : crypto.getRandomValues(new Uint32Array(4)).join('-');
}

/** What was typed, labelled or asked for while `posted` was on its way is the start of another comment. */
export function draftAfter(posted: CommentDraft, latest: CommentDraft): CommentDraft | undefined {
  const text = latest.text.startsWith(posted.text) ? latest.text.slice(posted.text.length) : latest.text;
  const labels = latest.labels.filter((label) => !labelsOf(posted).includes(label));
  // Asking for a new thread clears `sent`.
  if (latest.sent && !text.trim() && labels.length === 0) return undefined;
  return { ...latest, text, labels, typedLabel: '', sent: undefined };
}

/** Forgets those whose `@name` has been deleted. Of several with one name, the latest picks stay. */
export function stillMentioned(text: string, picked: Actor[]): Actor[] {
  return picked.filter(({ name }, index) => {
    const pickedLater = picked.slice(index + 1).filter((other) => other.name === name).length;
    return text.split(`@${name}`).length - 1 > pickedLater;
  });
}
