import { MAX_IMPORT_WARNINGS } from '../limits.js';

/** Collects an import's warnings. The list stays short however many problems the file has. */
export class Warnings {
  readonly #listed: string[] = [];
  #unlisted = 0;
  readonly #skipped = new Map<string, number>();

  get isFull(): boolean {
    return this.#unlisted > 0;
  }

  add(warning: string): void {
    if (this.#listed.length < MAX_IMPORT_WARNINGS) this.#listed.push(warning);
    else this.#unlisted++;
  }

  /** Warns of text that never became a record, and counts it under `what`. */
  skip(what: string, warning: string): void {
    this.#skipped.set(what, (this.#skipped.get(what) ?? 0) + 1);
    this.add(warning);
  }

  get skipped(): ReadonlyMap<string, number> {
    return this.#skipped;
  }

  list(): string[] {
    return this.#unlisted > 0 ? [...this.#listed, `And ${this.#unlisted} more.`] : [...this.#listed];
  }
}
