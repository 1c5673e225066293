/** The notes of runs, or those of experiments, kept as Yjs updates. Each write is durable when it resolves. */
export interface NoteStore {
  /** The committed texts of a notes document, by name: `decision`, `turn:0` and so on. */
  texts(id: string): Promise<Record<string, string>>;
  /** Oldest first. */
  load(id: string): Promise<Uint8Array[]>;
  append(id: string, update: Uint8Array): Promise<void>;
  /** Merges the stored updates into one, without the text that was deleted. */
  compact(id: string): Promise<void>;
}
