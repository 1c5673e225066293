import { api } from '$lib/client/api.js';
import { Resource } from '$lib/client/resource.svelte.js';
import type { Preview, PreviewInput } from '$lib/protocol/preview.js';

const DEBOUNCE_MS = 350;

export type PreviewedChange = Preview['arms'][number]['changes'][number];

/** A preview of the form's config, refetched after each pause in typing. Create it while a component initialises. */
export class LivePreview {
  readonly #input: () => PreviewInput;
  readonly #resource: Resource<{ inputJson: string; preview: Preview }>;
  readonly #inputJson = $derived.by(() => JSON.stringify(this.#input()));

  constructor(input: () => PreviewInput) {
    this.#input = input;
    let hasLoaded = false;
    this.#resource = new Resource(async (signal) => {
      const inputJson = this.#inputJson;
      if (hasLoaded) await new Promise((resolve) => setTimeout(resolve, DEBOUNCE_MS));
      hasLoaded = true;
      return { inputJson, preview: await this.#load(inputJson, signal) };
    });
  }

  /** The latest preview. It is out of date while `isLoading`. */
  get value(): Preview | undefined {
    return this.#resource.error ? undefined : this.#resource.value?.preview;
  }

  get isLoading(): boolean {
    return this.#resource.loading;
  }

  get error(): Error | null {
    return this.isLoading ? null : this.#resource.error;
  }

  retry(): void {
    void this.#resource.refresh();
  }

  /** The preview of the current fields, fetched now if the latest one is out of date. */
  async current(): Promise<Preview> {
    const last = this.#resource.value;
    return last?.inputJson === this.#inputJson ? last.preview : this.#load(this.#inputJson);
  }

  #load(inputJson: string, signal?: AbortSignal): Promise<Preview> {
    return api.post('/api/comparison-preview', JSON.parse(inputJson) as PreviewInput, signal);
  }
}

/** The variants' changes. One that several of them make is listed once, with their numbers. */
export function changesIn(preview: Preview | undefined): (PreviewedChange & { variants: number[] })[] {
  const listed: Record<string, PreviewedChange & { variants: number[] }> = {};
  for (const [index, { changes }] of (preview?.arms.slice(1) ?? []).entries())
    for (const change of changes)
      (listed[JSON.stringify(change)] ??= { ...change, variants: [] }).variants.push(index + 1);
  return Object.values(listed);
}

const MATCHING_KINDS = ['prompt_edit', 'message_edit', 'tools', 'tool_description'];

/**
 * Whether the change refers to text or a tool that no session has. Setting a value to the recorded one does
 * not count.
 */
export const findsNothing = ({ kind, sessions }: PreviewedChange): boolean =>
  sessions === 0 && MATCHING_KINDS.includes(kind);

export const unmatchedChanges = (preview: Preview | undefined): PreviewedChange[] =>
  preview?.sessions ? changesIn(preview).filter(findsNothing) : [];
