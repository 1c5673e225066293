import { isJsonObject, parseJson, stringifyJson, tryParseJson } from '../domain/json.js';

const PREFIX = 'lockstep-draft:';

/**
 * Saves a form's fields in `sessionStorage` from the first change until they are submitted, so that they
 * survive a reload or a closed dialog. Create it while a component initialises.
 */
export class StoredForm<Fields extends object> {
  value: Fields;
  /** False if the browser refused to store the latest change. */
  isStored = $state(true);

  readonly #key: string;

  constructor(key: string, initial: Fields) {
    this.#key = PREFIX + key;
    const initialJson = stringifyJson(initial);
    const stored = tryParseJson(this.#withStorage((storage) => storage.getItem(this.#key)) ?? '');
    this.value = $state({ ...(parseJson(initialJson) as Fields), ...(isJsonObject(stored) && stored) });
    $effect(() => {
      const text = stringifyJson(this.value);
      if (text === initialJson) this.discard();
      else this.#withStorage((storage) => storage.setItem(this.#key, text));
    });
  }

  discard(): void {
    this.#withStorage((storage) => storage.removeItem(this.#key));
  }

  #withStorage<T>(action: (storage: Storage) => T): T | undefined {
    try {
      const result = action(sessionStorage);
      this.isStored = true;
      return result;
    } catch {
      this.isStored = false;
    }
  }
}
