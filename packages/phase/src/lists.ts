export function sum<Item>(items: readonly Item[], amount: (item: Item) => number | undefined): number {
  return items.reduce((total, item) => total + (amount(item) ?? 0), 0);
}

/** `Map.groupBy`, which Node 20 lacks. */
export function groupBy<Item, Key>(items: Iterable<Item>, keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return groups;
}

/** The index of the last of some ascending numbers that does not exceed `value`, or -1. */
export function lastAtMost(ascending: ArrayLike<number>, value: number): number {
  let low = 0;
  for (let high = ascending.length; low < high; ) {
    const middle = (low + high) >>> 1;
    if (ascending[middle] <= value) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}
