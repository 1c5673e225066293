import { createContext } from 'svelte';
import type { SessionScores } from './session-scores.svelte.js';

/** The scores of the session that the open run replays. */
export const [getRecordingScores, setRecordingScores] = createContext<SessionScores>();
