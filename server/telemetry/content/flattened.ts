import type { Json, JsonObject } from '../../../src/lib/protocol/json.js';

type Branch = Map<string, Branch | Json>;

const INDEX = /^\d+$/;
const MAX_SEGMENTS = 16;

function toJson(node: Branch | Json): Json {
  if (!(node instanceof Map)) return node;
  const entries = [...node];
  if (entries.every(([key]) => INDEX.test(key))) {
    return entries.sort(([a], [b]) => Number(a) - Number(b)).map(([, child]) => toJson(child));
  }
  return Object.fromEntries(entries.map(([key, child]) => [key, toJson(child)]));
}

/** The list that keys such as `prefix.0.role` spell, or undefined if there are none. */
export function unflatten(attributes: JsonObject, prefix: string): Json[] | undefined {
  const opening = `${prefix}.`;
  const root: Branch = new Map();
  for (const [key, value] of Object.entries(attributes)) {
    if (!key.startsWith(opening)) continue;
    const path = key.slice(opening.length).split('.', MAX_SEGMENTS);
    if (!INDEX.test(path[0] ?? '')) continue;
    const leaf = path.pop() ?? '';
    let branch = root;
    for (const segment of path) {
      const child = branch.get(segment);
      const next: Branch = child instanceof Map ? child : new Map();
      branch.set(segment, next);
      branch = next;
    }
    if (!(branch.get(leaf) instanceof Map)) branch.set(leaf, value);
  }
  return root.size > 0 ? (toJson(root) as Json[]) : undefined;
}
