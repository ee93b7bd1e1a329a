import {
  type Address,
  blocks,
  type Exports,
  type Guest,
  type GuestTask,
  hostFunction,
  int,
  limitReached,
  named,
  ptr,
  sizeT,
  uint64,
} from "@premain/phase/guest";

type Comparator = (a: Address, b: Address) => GuestTask<number>;

const MOST_ELEMENTS = 2 ** 27;
const TWO_POINTERS = [ptr, ptr] as const;

function functionComparator(guest: Guest, compare: Address): Comparator {
  return (a, b) => guest.call(compare, TWO_POINTERS, int, a, b);
}

function blockComparator(guest: Guest, block: Address): Comparator {
  return (a, b) => blocks(guest).invoke(block, TWO_POINTERS, int, a, b);
}

/** A stable merge sort. It orders indices, so the comparator sees the elements where they lie in the array. */
function* sort(
  { memory }: Guest,
  base: Address,
  count: number,
  size: number,
  compare: Comparator,
): GuestTask<number> {
  if (count < 2 || size === 0) return 0;
  if (count > MOST_ELEMENTS) limitReached(`qsort was given more than ${MOST_ELEMENTS} elements`);
  let order = new Uint32Array(count).map((_zero, index) => index);
  let merged = new Uint32Array(count);
  for (let run = 1; run < count; run *= 2) {
    for (let start = 0; start < count; start += 2 * run) {
      const middle = Math.min(start + run, count);
      const end = Math.min(middle + run, count);
      for (let next = start, left = start, right = middle; next < end; next++) {
        const takesLeft =
          right === end ||
          (left < middle && (yield* compare(base + order[left] * size, base + order[right] * size)) <= 0);
        merged[next] = order[takesLeft ? left++ : right++];
      }
    }
    [order, merged] = [merged, order];
  }
  const array = memory.writable(base, count * size);
  const before = array.slice();
  for (let index = 0; index < count; index++)
    for (let byte = 0; byte < size; byte++) array[index * size + byte] = before[order[index] * size + byte];
  return 0;
}

function* search(
  key: Address,
  base: Address,
  count: number,
  size: number,
  compare: Comparator,
): GuestTask<Address> {
  for (let low = 0, high = count; low < high; ) {
    const middle = Math.floor((low + high) / 2);
    const order = yield* compare(key, base + middle * size);
    if (order === 0) return base + middle * size;
    if (order < 0) high = middle;
    else low = middle + 1;
  }
  return 0;
}

function family(suffix: string, comparator: (guest: Guest, code: Address) => Comparator): Exports {
  return {
    ...named(
      "qsort mergesort heapsort psort".replace(/\w+/g, `$&${suffix}`),
      hostFunction([ptr, sizeT, sizeT, ptr], int, (guest, base, count, size, code) =>
        sort(guest, base, count, size, comparator(guest, code)),
      ),
    ),
    [`bsearch${suffix}`]: hostFunction(
      [ptr, ptr, sizeT, sizeT, ptr],
      ptr,
      (guest, key, base, count, size, code) => search(key, base, count, size, comparator(guest, code)),
    ),
  };
}

/** Sorting and searching in `<stdlib.h>`. */
export const sortHeader: Exports = {
  ...family("", functionComparator),
  ...family("_b", blockComparator),
  // BSD puts the context first, both here and in the comparator.
  ...named(
    "qsort_r psort_r",
    hostFunction([ptr, sizeT, sizeT, uint64, ptr], int, (guest, base, count, size, context, compare) =>
      sort(guest, base, count, size, (a, b) => guest.call(compare, [uint64, ptr, ptr], int, context, a, b)),
    ),
  ),
};
