import type { LeftOut } from '../../../src/lib/protocol/ingest.js';
import type { Json } from '../../../src/lib/protocol/json.js';
import type { ImportedVersion } from '../../store/imported.js';
import { MAX_LEFT_OUT_KINDS } from '../limits.js';

/** A score as a file gives it. It is checked where it is stored. */
export interface FoundScore {
  sessionId?: string;
  traceId?: string;
  spanId?: string;
  name: string;
  value: Json;
  label?: string;
  comment?: string;
  /** The same in each import of the file, so that a score is replaced and not repeated. */
  key: string;
}

/** What reading a file gives besides its records. */
export class Findings {
  readonly formats = new Set<string>();
  /** Whoever stores the records empties these two lists as it goes. */
  readonly scores: FoundScore[] = [];
  readonly versions: ImportedVersion[] = [];
  readonly #leftOut = new Map<string, number>();

  leaveOut(what: string, count = 1): void {
    if (count === 0) return;
    const kind = this.#leftOut.has(what) || this.#leftOut.size < MAX_LEFT_OUT_KINDS ? what : 'Other things';
    this.#leftOut.set(kind, (this.#leftOut.get(kind) ?? 0) + count);
  }

  get leftOut(): LeftOut[] {
    return [...this.#leftOut].map(([what, count]) => ({ what, count }));
  }
}
