import type { Json } from '../../../src/lib/protocol/json.js';
import type { MaybeJson } from '../content/values.js';

/** The fields of a record that can be long. */
export const CONTENT_FIELDS = ['input', 'output', 'system', 'tools'] as const;
export type ContentField = (typeof CONTENT_FIELDS)[number];

/**
 * One of those fields. A view is something that was read from its value, such as the end of a history. Views are
 * small, so they are kept after the value is dropped.
 */
export interface Content {
  value?: Json;
  views?: Record<string, object>;
}

export const contentOf = (value: MaybeJson): Content | null | undefined =>
  value == null ? value : { value };

/** Reads views of content, each once, and notes those for which a value has to be loaded again. */
export class ContentReader {
  /** The contents that had neither a value nor the view that was asked for, each with what reads those views. */
  readonly missing = new Map<Content, Map<string, (value: MaybeJson) => object>>();

  /** With `readsAhead`, it also reads the views that are likely to be needed once more of the trace has arrived. */
  constructor(readonly readsAhead = false) {}

  /** `name` must tell `read` from every other way of reading the value. If the view is missing, the result is empty. */
  view<View extends object>(
    content: Content | null | undefined,
    name: string,
    read: (value: MaybeJson) => View,
  ): View {
    if (!content) return read(undefined);
    const known = content.views?.[name];
    if (known) return known as View;
    if (content.value !== undefined) return ((content.views ??= {})[name] = read(content.value));
    this.missing.set(content, (this.missing.get(content) ?? new Map<string, typeof read>()).set(name, read));
    return read(undefined);
  }

  /** Reads the missing views of a content from its value. */
  supply(content: Content, value: MaybeJson): void {
    for (const [name, read] of this.missing.get(content) ?? []) (content.views ??= {})[name] = read(value);
    this.missing.delete(content);
  }
}
