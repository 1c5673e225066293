import { toast } from './toast.svelte.js';

/** Waits for code that the page fetches when it first needs it. If the fetch fails, it says so and gives undefined. */
export const onDemand = <Module>(fetching: Promise<Module>): Promise<Module | undefined> =>
  fetching.catch(() => void toast('Part of this page could not be loaded. Reload it to go on.', 'danger'));
