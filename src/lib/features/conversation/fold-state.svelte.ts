import { SvelteMap } from 'svelte/reactivity';
import { sharePart } from '$lib/ui/shared-parts.svelte.js';

/** Tracks which blocks are expanded. The blocks cannot hold this, because a virtual list unmounts them off screen. */
export class FoldState {
  readonly #toggled = new SvelteMap<string, boolean>();
  #allOpen = $state(false);

  get allOpen(): boolean {
    return this.#allOpen;
  }

  isOpen(key: string, openByDefault = false): boolean {
    return this.#toggled.get(key) ?? (this.#allOpen || openByDefault);
  }

  set(key: string, open: boolean | undefined): void {
    this.#toggled.set(key, Boolean(open));
  }

  /** Lets followers see the presenter's folds. Call it while a component initialises. */
  shareAs(name: string): this {
    sharePart(
      () => `all-folds:${name}`,
      () => this.#allOpen,
      (open) => (this.#allOpen = open === true),
    );
    sharePart(
      () => `folds:${name}`,
      () => [...this.#toggled].map(([key, open]) => (open ? '+' : '-') + key),
      (toggled) => {
        this.#toggled.clear();
        for (const entry of Array.isArray(toggled) ? toggled : [])
          this.set(entry.slice(1), entry.startsWith('+'));
      },
    );
    return this;
  }

  setAll(open: boolean): void {
    this.#toggled.clear();
    this.#allOpen = open;
  }
}
