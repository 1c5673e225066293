import pLimit from 'p-limit';

/** Few at a time, so that thousands of sockets do not take every connection to the database. */
const PEOPLE_AT_ONCE = 4;

export interface AccessSweepDeps {
  personIds(): string[];
  /** Never rejects: a socket whose access cannot be read is closed. */
  recheck(personId: string): Promise<unknown>;
}

/** Checks the access of everyone who has a socket on this node, for when a revocation may have been missed. */
export class AccessSweep {
  readonly #deps: AccessSweepDeps;
  readonly #limit = pLimit(PEOPLE_AT_ONCE);
  readonly #waiting = new Set<string>();

  constructor(deps: AccessSweepDeps) {
    this.#deps = deps;
  }

  request(): void {
    for (const personId of this.#deps.personIds()) {
      if (this.#waiting.has(personId)) continue;
      this.#waiting.add(personId);
      void this.#limit(() => this.#waiting.delete(personId) && this.#deps.recheck(personId));
    }
  }

  close(): void {
    this.#waiting.clear();
  }
}
