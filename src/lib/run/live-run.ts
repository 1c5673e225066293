// The parts of an open run that need Yjs. The page fetches them after it has shown the run as it was loaded.
export { LiveDocument } from '$lib/client/live-document.js';
export { mirrorMap } from './yjs-mirror.svelte.js';
