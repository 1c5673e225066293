export type Kind = 'run' | 'notes';

export interface RoomName {
  kind: Kind;
  runId: string;
  /** Only a run document has one. Notes are loaded from their binary state, so any copy of them merges. */
  epoch?: string;
}

export const runRoomName = (runId: string, epoch: string): string => `run.${epoch}.${runId}`;
export const notesRoomName = (runId: string): string => `notes.${runId}`;

export function parseRoomName(name: string): RoomName | null {
  const [, epoch, runId] = /^(?:run\.(\w+)|notes)\.([\w-]+)$/.exec(name) ?? [];
  return runId ? { kind: epoch ? 'run' : 'notes', runId, epoch } : null;
}
