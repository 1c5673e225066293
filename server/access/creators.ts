import type { Actor } from '../../src/lib/protocol/access.js';
import type { CreatorStore } from '../store/member-store.js';

interface Made {
  id: string;
  experimentId?: string | null;
}

/** Who made each run and experiment. The name is looked up on each read, so it follows a rename. */
export class Creators {
  readonly #store: CreatorStore;

  constructor({ store }: { store: CreatorStore }) {
    this.#store = store;
  }

  /** Returns `id`. Only the first maker counts, since opening a session's room twice gives the same room. */
  async record(id: string, by: Actor): Promise<string> {
    await this.#store.add(id, by.id);
    return id;
  }

  /** An experiment's runs are made by whoever made the experiment. */
  async name<Item extends Made>(item: Item): Promise<Item & { createdBy: Actor | null }> {
    const own = await this.#store.get(item.id);
    return {
      ...item,
      createdBy: own ?? (item.experimentId ? await this.#store.get(item.experimentId) : null),
    };
  }

  nameEach<Item extends Made>(items: Item[]): Promise<(Item & { createdBy: Actor | null })[]> {
    return Promise.all(items.map((item) => this.name(item)));
  }
}
