import { SvelteMap } from 'svelte/reactivity';
import { isJsonObject, tryParseJson } from '../domain/json.js';

const PREFIX = 'lockstep-unsent:';

/** Something that a person has typed and the server does not have. A feature adds the fields that it needs. */
export interface Draft {
  /** Says what the text is, for when it has to be shown away from its box. */
  title: string;
  text: string;
  /** An IndexedDB database that also holds the text. It is deleted when the last draft that names it is discarded. */
  database?: string;
}

type Key = [page: string, personId: string, name: string];

/** Holds every draft in this browser. It is module state, because drafts outlive components and pages. */
class DraftStorage {
  readonly entries = new SvelteMap<string, Draft>();
  /** False if the browser refused the latest draft, which then lasts only until a reload. */
  isWorking = $state(true);

  constructor() {
    this.#attempt(() => Object.keys(localStorage).forEach((key) => this.#read(key)));
    addEventListener('storage', ({ key }) => key && this.#read(key));
  }

  set(key: string, draft: Draft): void {
    this.entries.set(key, draft);
    // A box that is open but empty is not worth opening again after a reload.
    this.#attempt(() =>
      draft.text ? localStorage.setItem(key, JSON.stringify(draft)) : localStorage.removeItem(key),
    );
  }

  delete(key: string): void {
    if (this.entries.delete(key)) this.#attempt(() => localStorage.removeItem(key));
  }

  discard(key: string): void {
    const database = this.entries.get(key)?.database;
    this.delete(key);
    if (database && ![...this.entries.values()].some((other) => other.database === database))
      indexedDB.deleteDatabase(database);
  }

  #read(key: string): void {
    if (!key.startsWith(PREFIX) || !Array.isArray(tryParseJson(key.slice(PREFIX.length)))) return;
    const draft = tryParseJson(localStorage.getItem(key) ?? '');
    if (isJsonObject(draft) && typeof draft.text === 'string')
      this.entries.set(key, draft as unknown as Draft);
    else this.entries.delete(key);
  }

  #attempt(action: () => void): void {
    try {
      action();
      this.isWorking = true;
    } catch {
      this.isWorking = false;
    }
  }
}

const storage = new DraftStorage();

export const draftsAreStored = (): boolean => storage.isWorking;

export interface ListedDraft<Value extends Draft = Draft> {
  key: string;
  personId: string;
  name: string;
  value: Value;
  discard(): void;
}

/** Every draft that was written on the page with this path, by anyone who has used this browser. */
export function draftsOn(path: string): ListedDraft[] {
  return [...storage.entries].flatMap(([key, value]) => {
    const [page, personId, name] = JSON.parse(key.slice(PREFIX.length)) as Key;
    return page === path ? [{ key, personId, name, value, discard: () => storage.discard(key) }] : [];
  });
}

/** One person's drafts of one kind on one page, each under an id. They last until they are deleted. */
export class Drafts<Value extends Draft = Draft> {
  readonly #page: string;
  readonly #personId: string;
  readonly #prefix: string;

  constructor({ page, personId, kind }: { page: string; personId: string; kind: string }) {
    this.#page = page;
    this.#personId = personId;
    this.#prefix = `${kind}:`;
  }

  get(id: string): Value | undefined {
    return storage.entries.get(this.#key(id)) as Value | undefined;
  }

  set(id: string, draft: Value): void {
    storage.set(this.#key(id), draft);
  }

  delete(id: string): void {
    storage.delete(this.#key(id));
  }

  /** Each one's `name` is its id. */
  get all(): ListedDraft<Value>[] {
    return (draftsOn(this.#page) as ListedDraft<Value>[])
      .filter(({ personId, name }) => personId === this.#personId && name.startsWith(this.#prefix))
      .map((draft) => ({ ...draft, name: draft.name.slice(this.#prefix.length) }));
  }

  #key(id: string): string {
    return PREFIX + JSON.stringify([this.#page, this.#personId, this.#prefix + id] satisfies Key);
  }
}
