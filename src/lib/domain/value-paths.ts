import type { ValuePath } from '../protocol/previews.js';

type Holder = Record<string | number, unknown>;

/** The object or list that has the value at `path`. */
export const holderOf = (root: object, path: ValuePath): Holder =>
  path.slice(0, -1).reduce((holder, key) => holder[key] as Holder, root as Holder);

/** A copy of `root` with other values at these paths. It shares what they do not lead through. */
export function withValuesAt<Root extends object>(root: Root, values: [ValuePath, unknown][]): Root {
  const copies = new Set<unknown>();
  function own(original: unknown): Holder {
    if (copies.has(original)) return original as Holder;
    const copy = Array.isArray(original) ? [...original] : { ...(original as object) };
    copies.add(copy);
    return copy as Holder;
  }
  const result = own(root);
  for (const [path, value] of values) {
    const holder = path.slice(0, -1).reduce((parent, key) => (parent[key] = own(parent[key])), result);
    holder[path.at(-1)!] = value;
  }
  return result as Root;
}
