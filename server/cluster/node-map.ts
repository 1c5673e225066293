import type { Bus } from './bus.js';
import { Replica } from './replica.js';

type Entries<Key, Value> = [Key, Value | undefined][];

/** A map in which each node has its own value for a key, and can read those of the others. */
export class NodeMap<Key, Value> {
  readonly #own = new Map<Key, Value>();
  readonly #byNode = new Map<string, Map<Key, Value>>();
  readonly #replica: Replica<Entries<Key, Value>>;
  readonly #onChange: (key: Key) => void;

  /** `onChange` is called when another node may have changed its value for a key. */
  constructor(bus: Bus, name: string, onChange: (key: Key) => void = () => {}) {
    this.#onChange = onChange;
    this.#replica = new Replica<Entries<Key, Value>>(bus, name, {
      whole: () => [...this.#own],
      apply: (entries, from, isWhole) => this.#apply(entries, from, isWhole),
      forget: (nodeId) => this.#apply([], nodeId, true),
    });
  }

  own(key: Key): Value | undefined {
    return this.#own.get(key);
  }

  others(key: Key): Value[] {
    return [...this.#byNode.values()].flatMap((values) => (values.has(key) ? [values.get(key)!] : []));
  }

  /** Undefined deletes this node's value. */
  set(key: Key, value: Value | undefined): void {
    if (value === undefined) this.#own.delete(key);
    else this.#own.set(key, value);
    this.#replica.send([[key, value]]);
  }

  close(): void {
    this.#replica.close();
  }

  #apply(entries: Entries<Key, Value>, from: string, isWhole: boolean): void {
    const values = this.#byNode.get(from) ?? new Map<Key, Value>();
    const changed = new Set(isWhole ? values.keys() : []);
    if (isWhole) values.clear();
    for (const [key, value] of entries) {
      changed.add(key);
      if (value === undefined) values.delete(key);
      else values.set(key, value);
    }
    if (values.size > 0) this.#byNode.set(from, values);
    else this.#byNode.delete(from);
    for (const key of changed) this.#onChange(key);
  }
}
