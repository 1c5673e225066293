import { MAX_IMPORT_WARNINGS } from '../limits.js';

/** Collects an import's warnings. The list stays short however many problems the file has. */
export class Warnings {
  readonly #listed: string[] = [];
  #unlisted = 0;

  get isFull(): boolean {
    return this.#unlisted > 0;
  }

  add(warning: string): void {
    if (this.#listed.length < MAX_IMPORT_WARNINGS) this.#listed.push(warning);
    else this.#unlisted++;
  }

  list(): string[] {
    return this.#unlisted > 0 ? [...this.#listed, `And ${this.#unlisted} more.`] : [...this.#listed];
  }
}
