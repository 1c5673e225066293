import { toastError } from '$lib/ui/toast.svelte.js';

type TextDiff = typeof import('./text-diff.js');

let library = $state.raw<TextDiff>();
let loading: Promise<unknown> | undefined;

/** The diff functions, fetched on first use. Reactive: undefined until they have arrived. */
export function loadDiff(): TextDiff | undefined {
  loading ??= import('./text-diff.js').then((loaded) => (library = loaded), toastError);
  return library;
}
