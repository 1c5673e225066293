import { SvelteMap } from 'svelte/reactivity';

/** What the reader has opened. It is kept outside the blocks, which a virtual list drops as they scroll away. */
export class Folds {
  readonly #chosen = new SvelteMap<string, boolean>();
  #allOpen = $state(false);

  get allOpen(): boolean {
    return this.#allOpen;
  }

  isOpen(key: string, unlessChosen = false): boolean {
    return this.#chosen.get(key) ?? (this.#allOpen || unlessChosen);
  }

  set(key: string, open: boolean | undefined): void {
    this.#chosen.set(key, Boolean(open));
  }

  setAll(open: boolean): void {
    this.#chosen.clear();
    this.#allOpen = open;
  }
}
