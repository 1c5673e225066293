/** How the store knows the spans that an import made, which a later import may replace. */
export const IMPORTED_VERSION = {
  /** On the root of each turn of a conversation: a hash of the conversation as the file had it. */
  revision: 'lockstep.import.revision',
  /** Set beside it if the file gave the conversation's time. */
  dated: 'lockstep.import.dated',
  /** Ends the scope of a span that was rebuilt from another tool's export. */
  exportSuffix: '-export',
} as const;

/** A conversation as one file has it. */
export interface ImportedVersion {
  sessionId: string;
  firstTraceId: string;
  revision: string;
  /** From when to when, in milliseconds, if the file says so. */
  period: [number, number] | null;
}

/** Comes with a request that was made from a file. */
export interface ImportedPart {
  /** The conversations that begin in this request. Each replaces its earlier imports. */
  versions: ImportedVersion[];
  /** The revisions of those sessions that are in the same file, and so must stay. */
  keep: string[];
}

export interface ImportOutcome {
  /** Sessions of which an earlier import was replaced. */
  replaced: string[];
  /** Spans that were not stored, since a different one has the same ids. */
  conflicts: number;
  /** Sessions in whose records no turn was found. */
  withoutTurns: string[];
  /** Sessions that ended before the retention limit, and that limit. */
  expired: string[];
  maxAgeDays?: number;
  /** The store's size limit, if it is over it. */
  exceededSizeMb?: number;
}
