import { api, apiUrl } from '../../client/api.js';
import { draftFor, withoutEdits, type Draft } from './draft.js';
import { rowsOf } from './grid.js';

/**
 * Loads the form's initial fields from the named config, or else from the last one. The last config's edits
 * were written for a particular session, so they are kept only if that session is among these.
 */
export async function loadInitialDraft(
  { configId, sessionIds, spanId }: { configId: string | null; sessionIds: string[]; spanId?: string },
  signal: AbortSignal,
): Promise<Draft> {
  if (configId)
    return draftFor(await api.get(apiUrl('/api/comparison-config/:configId', { configId }), {}, signal));
  const [last, [run], { suggestion }] = await Promise.all([
    api.get('/api/comparison-config', {}, signal),
    api.get('/api/comparison-runs', { limit: 1 }, signal),
    api.get('/api/demo', {}, signal),
  ]);
  const isOwn = [
    run && run.spanId === spanId && { configId: run.configId, sessionId: run.sourceSessionId },
    spanId === undefined && suggestion,
  ].some((use) => use && use.configId === last?.id && sessionIds.includes(use.sessionId));
  const draft = draftFor(last);
  // One session's whole prompt or list of tools would overwrite those of the others.
  const overwrites =
    sessionIds.length > 1 && rowsOf(draft).some((row) => row.replacesPrompt || row.keepTools !== null);
  return isOwn && !overwrites ? draft : withoutEdits(draft);
}
