export interface NoteStore {
  /** The committed texts of a run's notes document, by name: `decision`, `turn:0` and so on. */
  texts(runId: string): Promise<Record<string, string>>;
}
