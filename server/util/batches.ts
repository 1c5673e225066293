/** Splits a list into batches that reach `limit` in size, or hold the rest. Without `sizeOf`, each item counts as 1. */
export function* batchesOf<Item>(
  items: readonly Item[],
  limit: number,
  sizeOf: (item: Item) => number = () => 1,
): Generator<Item[]> {
  for (let from = 0, to = 0; from < items.length; from = to) {
    for (let size = 0; to < items.length && size < limit; to++) size += sizeOf(items[to]!);
    yield items.slice(from, to);
  }
}
